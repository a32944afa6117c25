"""Moved to `exactmarkov.results.criticality`."""

from exactmarkov.results.criticality import Criticality

__all__ = ["Criticality"]
