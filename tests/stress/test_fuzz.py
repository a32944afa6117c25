"""Whatever the input, the outcome is a result or a MarkovError: `outcomes` fails on any other."""

import random

import pytest
from marks import slow
from stress import calls
from stress.capped import outcomes


def kinds(lines):
    return {kind for kind, _ in outcomes(lines).values()}


def test_odd_values_in_every_argument():
    lines = random.Random(0).sample(calls.with_odd_values(), 1200)
    assert kinds(lines) >= {"ok", "InvalidModelError", "TooLargeError"}


@pytest.mark.parametrize("count", [15, *slow(100)])
def test_text_from_the_grammar(count):
    assert kinds(calls.with_random_text(seed=2, count=count)) >= {"ok", "InvalidModelError"}


@pytest.mark.parametrize("count", [90, *slow(200)])
def test_sentences_from_the_grammar(count):
    found = kinds(calls.with_random_sentences(seed=0, count=count))
    assert found >= {"ok", "InvalidModelError", "NoClosedFormError", "UndefinedError"}


def test_damaged_files():
    assert kinds(calls.with_damaged_files(seed=1, count=400)) >= {"ok", "InvalidModelError"}


@pytest.mark.parametrize("count", [150, *slow(2000)])
def test_damaged_answers_and_workbooks(count):
    lines = calls.with_damaged_answers(0, count) + calls.with_damaged_workbooks(0, count // 5)
    assert kinds(lines) >= {"ok", "InvalidModelError"}
