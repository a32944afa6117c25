"""Moved to `exactmarkov.api.branching`."""

from exactmarkov.api.branching import BranchingProcess

__all__ = ["BranchingProcess"]
