"""Moved to `exactmarkov.api.queue`."""

from exactmarkov.api.queue import Queue

__all__ = ["Queue"]
