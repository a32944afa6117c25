"""Methods for finite models.

The graph comes first: classes, and the zeros, ones and infinities of hitting, are read from it,
so every linear system that is solved is non-singular on the whole domain.
"""

from exactmarkov.solve.finite import (  # noqa: F401  (they register their methods)
    classes,
    derived,
    evolution,
    hitting,
    longrun,
    matrices,
    mixing,
    quasi_stationary,
    spectrum,
    structure,
)
from exactmarkov.solve.finite.solver import FINITE

__all__ = ["FINITE"]
