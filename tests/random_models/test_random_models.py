"""Some seeds of each generator, whose models are quick. `python -m random_models` runs any."""

from contextlib import nullcontext

import pytest
from marks import slow
from random_models.sizes import against_numbers
from random_models.trials import FAULTS, across_ways, against_truncations


def require_agreement(findings):
    assert [finding.report for finding in findings if finding.outcome in FAULTS] == []
    assert any(finding.outcome == "agreed" for finding in findings)


@pytest.mark.parametrize("seed", [4, 6, 12, 15, 18, 24, *slow(3, 5, 8, 11, 19, 22, 28, 31)])
def test_every_answer_agrees_with_truncations(seed):
    require_agreement(list(against_truncations(seed, nullcontext)))


@pytest.mark.parametrize("seed", [27, *slow(9, 12)])
def test_every_way_to_build_a_model_gives_the_same_answers(seed):
    require_agreement(list(across_ways(seed, nullcontext)))


@pytest.mark.parametrize("seed", [4, *slow(3)])
def test_a_symbolic_size_agrees_with_each_number(seed):
    require_agreement(list(against_numbers(seed, nullcontext)))
