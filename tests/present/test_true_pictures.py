"""A diagram loses no move, and a label stays text for every typesetter."""

import re
import shutil

import pytest
import sympy as sp
from oracles.derivations import compile_latex

from exactmarkov import MarkovChain, MarkovProcess, latex


def arrows(model):
    source = model.diagram().dot()
    nodes = dict(re.findall(r'^  (s\d+) \[label="([^"]*)"', source, re.MULTILINE))
    edges = re.findall(r'(s\d+) -> (s\d+) \[label="([^"]*)"', source)
    return [(nodes[a], nodes[b], sp.Rational(weight)) for a, b, weight in edges]


@pytest.mark.parametrize(
    ("rules", "state", "outflow"),
    [
        ({"k -> k + b for b >= 1": "2^-b", "k -> k - 1": 5}, "3", 6),
        ({"k -> k + 7": 1, "k -> k - 1": 9}, "5", 10),
        ({"k -> k - 1": 1, "0 -> j for j >= 1": "2^-j"}, "0", 1),
        (
            {"(a, b) -> (a + 1, b + 1)": 2, "(a, b) -> (a - 1, b)": 1, "(a, b) -> (a, b - 1)": 3},
            "(2, 2)",
            6,
        ),
    ],
)
def test_the_arrows_from_a_state_add_up_to_its_rate(rules, state, outflow):
    found = arrows(MarkovProcess.from_rules(rules))
    assert sum(weight for source, _, weight in found if source == state) == outflow
    assert "⋯" in [end for _, end, _ in found]


LABELS = [
    *"<>&%#_^~\\{}$|\"'`",
    *["<18", ">65", "", " ", "--", "a) = b + c", "λ=1", "H₂O", "CD4⁺", "é", r"\end{aligned}"],
]
#: What pdflatex, MathJax and KaTeX all know inside \text.
PORTABLE_TEXT = r"\\text\{(?:[^\\{}$&%#_^~<>|`]|\\[&%$#_{}])*\}"


def outputs(label):
    chain = MarkovChain({(label, "z"): "1/2", ("z", label): "1/3"})
    worked = chain.explain.stationary()
    return (
        chain,
        worked,
        [latex(chain), latex(chain.stationary()), latex(chain.check.stationary([1, 0]))],
    )


@pytest.mark.parametrize("label", LABELS)
def test_a_label_uses_only_commands_that_a_browser_knows(label):
    chain, worked, formulas = outputs(label)
    for source in (chain._repr_latex_(), worked.markdown(), *formulas):
        assert r"\text" not in re.sub(PORTABLE_TEXT, "", source)


def test_labels_that_differ_are_typeset_differently():
    assert len({latex(outputs(label)[0]) for label in LABELS}) == len(LABELS)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_awkward_labels_compile(tmp_path):
    parts = []
    for _, worked, formulas in map(outputs, LABELS):
        parts += [worked.latex(), *(f"${formula}$" for formula in formulas)]
    assert "\n!" not in compile_latex("\n\n".join(parts), tmp_path)
