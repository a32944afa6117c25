"""Settings for all tests: the names that docstring examples use, and seeded property tests."""

import gc
import os
from collections import Counter

import pytest
from hypothesis import HealthCheck, settings

import exactmarkov
from exactmarkov.solve import gate

gc.set_threshold(50_000)  # a long run has many live expressions, and little garbage in cycles
os.environ["MPLBACKEND"] = "Agg"
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=30,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Leave every third case of a sweep in the usual run."""
    seen = Counter()
    for item in items:
        if item.get_closest_marker("sweep"):
            if seen[item.function] % 3:
                item.add_marker("slow")
            seen[item.function] += 1


@pytest.fixture(autouse=True)
def _public_names(request, doctest_namespace):
    doctest_namespace.clear()
    if request.node.path.suffix == ".py":  # pages of the manual import what they use
        doctest_namespace.update({name: getattr(exactmarkov, name) for name in exactmarkov.__all__})


@pytest.fixture(autouse=True)
def _no_answer_fails_the_gate(monkeypatch):
    """A rejection would else pass for a refusal, or be hidden by the next solver's answer."""
    rejection = gate.rejection
    monkeypatch.setattr(gate, "rejection", lambda *fault: AssertionError(rejection(*fault)))
