"""The public model classes: signatures, docstrings, and one call downwards."""

import exactmarkov.birthdeath
import exactmarkov.countable
import exactmarkov.finite  # noqa: F401  (these register their methods)
