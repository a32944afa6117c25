"""Abridging."""

from exactmarkov.solve.finite.classes import ends

__all__ = ["ends"]
