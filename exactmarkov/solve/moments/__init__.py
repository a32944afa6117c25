"""Means at a time from the generator, where its action on a function closes.

If finitely many functions f_i have L f_i = Σ a_ij·f_j, then by Dynkin's formula their means obey
the same linear equations: m′ = A·m for a process, and m(n + 1) − m(n) = A·m(n) for a chain. That
needs no formula for the law. A martingale is the case Lf = 0.
"""

from exactmarkov.solve.moments import lumping, martingales, means  # noqa: F401
from exactmarkov.solve.moments.solver import MOMENTS

__all__ = ["MOMENTS"]
