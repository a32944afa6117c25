"""The public model classes: signatures, docstrings, and one call downwards."""

from exactmarkov.solve import birth_death, finite, levels  # noqa: F401
