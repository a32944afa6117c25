"""Moved to `exactmarkov.model.durations`."""

from exactmarkov.model.durations import named_duration

__all__ = ["named_duration"]
