"""Moved to `exactmarkov.api.semi_markov`."""

from exactmarkov.api.semi_markov import SemiMarkovProcess

__all__ = ["SemiMarkovProcess"]
