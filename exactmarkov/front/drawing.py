"""Diagrams and plots of a model."""

from exactmarkov.front.base import Base


class Drawing(Base):
    """Diagrams and plots."""
