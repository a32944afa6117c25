"""The public model classes: signatures, docstrings, and one call downwards."""
