"""Classification and the long run, written once over the communicating classes of a structure."""

from exactmarkov.solve.classes import longrun, structure  # noqa: F401  (they register their methods)
from exactmarkov.solve.classes.view import BY_CLASSES

__all__ = ["BY_CLASSES"]
