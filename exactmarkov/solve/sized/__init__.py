"""Sizes, thresholds, targets and ranges that are symbols."""

from exactmarkov.solve.sized import classes, hitting, longrun  # noqa: F401
from exactmarkov.solve.sized.solver import WITH_SIZES, ZONES
from exactmarkov.solve.sized.steps import FEW_STEPS

__all__ = ["FEW_STEPS", "WITH_SIZES", "ZONES"]
