"""The old place of `DiscRoot`, until its importers have moved."""

from exactmarkov.algebra.roots.disc import DiscRoot

__all__ = ["DiscRoot"]
