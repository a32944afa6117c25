"""Random questions on random small chains, against the sum over their paths."""

import random
from fractions import Fraction

import pytest
from oracles import paths
from sympy import Rational, oo

from exactmarkov import MarkovChain, NoClosedFormError, UndefinedError

RARE = Fraction(1, 10**6)


def trial(seed, endless):
    """Return a question, the library's answer or its refusal, and the sum over the paths."""
    rng = random.Random(seed)
    size = rng.choice([4, 5]) if endless else 3
    rows = paths.ending_chain(rng, size, RARE) if endless else paths.any_chain(rng, size)
    start = rng.choice([{0: Fraction(1)}, {0: Fraction(1, 3), 1: Fraction(2, 3)}])
    text, answer = paths.Questions(rng, size, endless).question()
    weighted = (
        paths.paths(rows, start, paths.LONG, RARE**4) if endless else paths.paths(rows, start, 5)
    )
    try:
        expected = answer(list(weighted))
    except paths.NoValue:
        expected = None
    try:
        return text, MarkovChain(rows).ask(text, start), expected
    except (UndefinedError, NoClosedFormError) as error:
        return text, error, expected


@pytest.mark.parametrize("seed", range(120))
def test_questions_with_a_horizon(seed):
    text, got, expected = trial(seed, endless=False)
    if expected is None:
        assert isinstance(got, UndefinedError), text
    else:
        assert got == Rational(expected), text


@pytest.mark.parametrize("seed", range(120))
def test_questions_about_the_whole_path(seed):
    text, got, expected = trial(seed, endless=True)
    if isinstance(got, NoClosedFormError):  # the difference of two totals has no bound
        assert text.count("for") and "max(" in text, text
    elif expected is None:  # an event may be settled without the state that has no value
        assert isinstance(got, UndefinedError) or "X_{T" in text or "X_{cover" in text, text
    elif expected == paths.INF:
        assert got is oo, text
    else:
        assert abs(got - Rational(expected)) < 1e-5, text
