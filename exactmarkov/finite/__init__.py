"""Methods for finite models. Importing the package registers them with `exactmarkov.questions`.

The graph comes first: classes, and the zeros, ones and infinities of hitting, are read from it,
so every linear system that is solved is non-singular on the whole domain.
"""

from exactmarkov.finite import derived, hitting, longrun, structure, transient

__all__ = ["derived", "hitting", "longrun", "structure", "transient"]
