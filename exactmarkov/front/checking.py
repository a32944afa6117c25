"""Checking an answer that was worked out by hand."""

from exactmarkov.front.base import Base


class Checking(Base):
    """Checking."""
