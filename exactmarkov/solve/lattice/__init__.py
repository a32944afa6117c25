"""Walks on Zᵈ for d ≥ 2, with finitely many constant steps: verdicts from drift and rank."""

from exactmarkov.solve.lattice.methods import ON_LATTICE

__all__ = ["ON_LATTICE"]
