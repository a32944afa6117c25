"""The public model classes: signatures, docstrings, and one call downwards."""

import exactmarkov.birthdeath
import exactmarkov.finite  # noqa: F401  (both register their methods)
