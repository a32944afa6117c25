"""A few seeds of each generator. `python -m random_models` runs as many as are asked for."""

from contextlib import nullcontext

import pytest
from random_models.trials import FAULTS, across_ways, against_truncations


def require_agreement(findings):
    assert [finding.report for finding in findings if finding.outcome in FAULTS] == []
    assert any(finding.outcome == "agreed" for finding in findings)


@pytest.mark.parametrize("seed", range(1, 17))
def test_every_answer_agrees_with_truncations(seed):
    require_agreement(list(against_truncations(seed, nullcontext)))


@pytest.mark.parametrize("seed", range(4))
def test_every_way_to_build_a_model_gives_the_same_answers(seed):
    require_agreement(list(across_ways(seed, nullcontext)))
