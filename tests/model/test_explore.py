"""The one search for the places that some others lead to."""

import pytest

from exactmarkov import MarkovChain, NoClosedFormError
from exactmarkov.model.explore import explore

WALK = MarkovChain.from_rules({"k -> k + 2": "1/2", "k -> k - 1": "1/2"})._model


def visited(**options):
    return [k for (k,) in explore(WALK, [(3,)], WALK.domain, **options)]


def test_the_nearest_places_come_first():
    assert visited(steps=2) == [3, 5, 2, 7, 4, 1]


def test_a_stop_is_visited_and_not_left():
    assert sorted(visited(stops=[(1,), (5,), (6,)], budget=6)) == [1, 2, 3, 4, 5, 6]


def test_the_end_of_the_budget_is_a_refusal():
    with pytest.raises(NoClosedFormError):
        visited(budget=50)
