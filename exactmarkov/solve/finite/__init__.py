"""Methods for finite models. Importing the package registers them with `exactmarkov.questions`.

The graph comes first: classes, and the zeros, ones and infinities of hitting, are read from it,
so every linear system that is solved is non-singular on the whole domain.
"""

from exactmarkov.solve.finite import derived, evolution, hitting, longrun, structure

__all__ = ["derived", "evolution", "hitting", "longrun", "structure"]
