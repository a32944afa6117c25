"""Marks for single cases of a parametrised test."""

import pytest


def slow(*cases):
    """Return cases, of one argument each, that only `pytest -m slow` runs."""
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]


def slowly(*arguments):
    """Return one such case, of any number of arguments."""
    return pytest.param(*arguments, marks=pytest.mark.slow)
