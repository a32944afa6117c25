"""Every displayed equation is true, the routes are a teacher's, and the LaTeX compiles."""

import shutil

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from oracles.derivations import compile_latex, false_equations

from exactmarkov import MarkovChain, MarkovProcess, read

WEATHER = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4})
ODD_LABELS = MarkovChain(
    {
        ("R&D_1", "50%"): "p",
        ("R&D_1", "$ #{x}"): "1 - p",
        ("50%", "R&D_1"): "1/3",
        ("50%", "~"): "1/3",
    }
)
REPAIR = MarkovProcess({(0, 1): "2λ", (1, 0): "μ", (1, 2): "λ", (2, 0): "μ"})
FAILURE = MarkovProcess({("new", "worn"): "a", ("worn", "broken"): "b"})
LONG = MarkovChain.birth_death("1/3", "1/2", capacity=40)
RING = MarkovChain.from_rules(
    {"k -> mod(k + 1, 12)": "1/2", "k -> mod(k + 5, 12)": "1/2"}, "k < 12"
)
MM1 = MarkovProcess.birth_death("λ", "μ")
RUIN = MarkovChain.birth_death({0: 0, ...: "p"}, {"N": 0, ...: "1 - p"}, capacity="N")

ASKS = [
    (WEATHER, "stationary", ()),
    (WEATHER, "distribution", (3, {"S": 0.5, "R": 0.5})),
    (WEATHER, "transition_matrix", (5,)),
    (WEATHER, "transition_matrix", ("n",)),
    (WEATHER, "probability", ("R", "S", "n")),
    (WEATHER, "mean_return_time", ("R",)),
    (ODD_LABELS, "absorption_probabilities", ("R&D_1",)),
    (ODD_LABELS, "mean_absorption_time", ()),
    (ODD_LABELS, "mean_hitting_time", ("~", "R&D_1", True)),
    (ODD_LABELS, "stationary", ()),
    (REPAIR, "stationary", ()),
    (REPAIR, "transition_rate", ()),
    (REPAIR, "hitting_probability", (2, 1, 0)),
    (REPAIR, "mean_hitting_time", (2, {0: "1/2", 1: "1/2"})),
    (FAILURE, "distribution", ("t", "new")),
    (LONG, "stationary", ()),
    (LONG, "mean_hitting_time", (0, 7)),
    (RING, "period", ()),
    (RING, "stationary", ()),
    (MM1, "stationary", ()),
    (MM1, "classify", ()),
    (MM1, "transition_rate", ()),
    (MM1, "mean_return_time", (1,)),
    (MM1, "mean_hitting_time", (0, 2)),
    (RUIN, "absorption_probabilities", (1,)),
    (MarkovProcess.birth_death("λ", "k*μ"), "probability", (0, "j", "t")),
    (MarkovChain.birth_death("1/4", "1/2"), "distribution", (2, 0)),
    (read("examples/rattled.toml"), "stationary", ()),
    (read("examples/hyperactive.toml"), "classify", ()),
]


@pytest.mark.parametrize(("model", "question", "arguments"), ASKS)
def test_every_displayed_equation_is_true(model, question, arguments):
    failures, tests = false_equations(model, getattr(model.explain, question)(*arguments))
    assert tests > 0
    assert failures == []


@given(st.lists(st.lists(st.integers(0, 3), min_size=4, max_size=4), min_size=4, max_size=4))
def test_substitution_by_hand_is_true_on_random_processes(rates):
    model = MarkovProcess(
        {(i, j): r for i, row in enumerate(rates) for j, r in enumerate(row) if i != j}
    )
    for worked in (
        model.explain.stationary(),
        model.explain.hitting_probability(0),
        model.explain.mean_hitting_time(3),
    ):
        assert false_equations(model, worked)[0] == []


def test_the_weather_chain_goes_by_substitution():
    written = WEATHER.explain.stationary().text()
    landmarks = ["π·P = π", "redundant", "π_S = 2·π_R", "3·π_R", "π_S = 2/3", "long run"]
    assert [written.index(mark) for mark in landmarks] == sorted(map(written.index, landmarks))


def test_mm1_goes_by_cuts_and_a_geometric_series():
    written = " ".join(MM1.explain.stationary().text().split())
    assert all(
        mark in written for mark in ("λ·p_j = μ·p_{j+1}", "geometric series", "exactly if λ < μ")
    )


def test_a_missing_steady_state_is_explained_and_not_raised():
    worked = read("examples/rattled.toml").explain.stationary()
    assert worked.result is None
    assert all(mark in worked.text() for mark in ("π_0 = 1/6", "Σ π_j/ν_j", "4/3 > 1", "zero rate"))


def test_the_notation_can_be_set():
    written = MM1.explain(law="π", index="n").stationary().latex()
    assert r"\pi_{n + 1}" in written
    assert "p_{" not in written


def test_a_large_model_is_abridged():
    assert len(LONG.explain.stationary().text().splitlines()) < 45


def test_markdown_keeps_labels_as_text():
    assert r"\text{R\&D\_1}" in ODD_LABELS.explain.classify("R&D_1").markdown()
    assert sp.latex(WEATHER.explain.period()) == WEATHER.explain.period().latex()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles(tmp_path):
    log = compile_latex(
        "\n\n".join(getattr(m.explain, q)(*args).latex() for m, q, args in ASKS), tmp_path
    )
    assert "\n!" not in log
    assert (tmp_path / "page.pdf").exists()
