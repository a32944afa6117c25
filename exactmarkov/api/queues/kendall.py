"""Moved to `exactmarkov.api.queue`."""

from exactmarkov.api.queue import queue

__all__ = ["queue"]
