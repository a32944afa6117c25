"""A field of Kendall's notation is a count, or it is refused."""

import pytest
from sympy import Rational as R

from exactmarkov import InvalidModelError, queue


@pytest.mark.parametrize(
    ("notations", "cause"),
    [
        ("M/M/2+G; M/M/c + D; M/M/1+M/K+M; M/M/2/5+D; M/M/c+E2; M/M/n+GI", "give up"),
        ("M/M/1/FCFS; M/M/1/∞/lifo; M/M/1-PS; M/M/1 LCFS; M/M/1/K/SIRO", "order of service"),
        ("M/M/1/prio; M/M/1/N-policy", "order of service"),
        ("M/M/2+3; M/M/2(5); M/M/1 queue; M/M/1K; M/M/1/K(N); M/M/1/50%; M/M/1//N", "not a count"),
        ("M/Exp/1; M/Erlang/1; Mn/M/1; M^X/M/1", "letters"),
    ],
)
def test_what_is_no_count_is_refused(notations, cause):
    for notation in notations.split("; "):
        with pytest.raises(InvalidModelError, match=cause):
            queue(notation)


@pytest.mark.parametrize("word", ["∞", "oo", "inf", "Inf", "infinity", r"\infty"])
def test_infinity_in_any_spelling(word):
    assert queue(f"M/M/{word}", 3, 2).mean_number() == R(3, 2)


def test_the_room_may_be_a_sum():
    # With equal rates, the three states of M/M/1/2 are equally likely.
    assert queue("M/M/c/c + r", 1, 1).subs(c=1, r=1).blocking_probability() == R(1, 3)
    assert queue("M/M/1/M/M", 1, 1).subs(M=1).mean_number() == R(1, 2)
