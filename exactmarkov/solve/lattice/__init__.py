"""Walks on Zᵈ with finitely many constant steps: verdicts from drift and rank, and some laws."""

from exactmarkov.solve.lattice.methods import ON_LATTICE
from exactmarkov.solve.lattice.products import ALONG_LINES

__all__ = ["ALONG_LINES", "ON_LATTICE"]
