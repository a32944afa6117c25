"""Sizes, thresholds, targets and ranges that are symbols."""

from exactmarkov.solve.sized import classes, hitting, longrun  # noqa: F401
from exactmarkov.solve.sized.solver import WITH_SIZES, ZONES

__all__ = ["WITH_SIZES", "ZONES"]
