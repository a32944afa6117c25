"""Kendall's notation, and what it refuses."""

import pickle

import pytest
import sympy as sp

from exactmarkov import InvalidModelError, queue


@pytest.mark.parametrize(
    ("notation", "rates", "words"),
    [
        ("M/M", {}, "Kendall"),
        (None, {}, "Kendall"),
        ("M/M/0", {}, "servers"),
        ("M/M/1.5", {}, "whole number"),
        ("M/M/3/2", {}, "counts those in service"),
        ("M/M/1/5/3", {}, "population"),
        ("M/M/1", {"arrival": 2, "service": 2}, "unstable"),
        ("M/M/1", {"arrival": -1}, "not positive"),
    ],
)
def test_refusals(notation, rates, words):
    with pytest.raises(InvalidModelError, match=words):
        queue(notation, **rates)


def test_stability_is_part_of_the_domain():
    lamda, mu = sp.symbols("lamda mu")
    domain = queue("M/M/2").domain
    assert domain.subs({lamda: 3, mu: 2}) and not domain.subs({lamda: 4, mu: 2})


def test_a_queue_can_be_pickled():
    assert pickle.loads(pickle.dumps(queue("M/M/1", 1, 2))).mean_number() == 1
