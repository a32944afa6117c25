"""A row that can sum to 1, but never to less, is not said to sum to more."""

import pytest

from exactmarkov import InvalidModelError, MarkovChain


@pytest.mark.parametrize(
    ("edges", "assume", "message"),
    [
        ({(0, 1): "min(1, a)", (1, 0): "min(1, 1/a)"}, None, "never below 1"),
        ({(0, 1): "p", (1, 0): 1}, "p >= 1", "never below 1"),
        ({(0, 1): "p", (1, 0): 1}, "p > 1", "more than 1"),
    ],
)
def test_the_message_is_true(edges, assume, message):
    with pytest.raises(InvalidModelError, match=message):
        MarkovChain(edges, assume=assume)
