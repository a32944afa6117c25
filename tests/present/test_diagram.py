"""Diagrams say what the model says, keep users' text as text, and compile without overlaps."""

import re
import shutil
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import pytest

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, TooLargeError

WEATHER = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4})
MM1 = MarkovProcess.birth_death("λ", "μ")
ODD = ["R&D_1", "50%", 'say "a\\n"', "<b>$x$", "&lt;", "a]{b", "end\\"]
AWKWARD = MarkovChain(dict.fromkeys(zip(ODD, [*ODD[1:], ODD[0]], strict=True), 0.5))
TANDEM = {"(i, j) -> (i + 1, j)": "λ", "(i, j) -> (i - 1, j + 1)": "μ", "(i, j) -> (i, j - 1)": 3}
GALLERY = {
    "weather": WEATHER.diagram(),
    "awkward": AWKWARD.diagram(),
    "embedded": MM1.diagram(embedded=True),
    "servers": MarkovProcess.birth_death("λ", "min(k, c)*μ").diagram(),
    "moran": MarkovChain.birth_death("k*(N-k)/N^2", "k*(N-k)/N^2", "N").diagram(classes=True),
    "long": MarkovChain.birth_death("p", "q", 14).diagram(),
    "complete": MarkovChain([["1/5"] * 5] * 5).diagram(),
    "tandem": MarkovProcess.from_rules(TANDEM, where="i <= 2, j <= 2").diagram(),
    "wide": MarkovProcess({(0, 1): "+".join(f"a{n}" for n in range(70)), (1, 0): 1}).diagram(),
    "alone": MarkovChain([[1]]).diagram(),
}


def names(diagram):
    return dict(re.findall(r'(s\d+) \[label="(.*?)", shape', diagram.dot()))


def arrows(diagram):
    name = names(diagram)
    found = re.findall(r'(s\d+) -> (s\d+) \[label="(.*)"\]', diagram.dot())
    return {(name[a], name[b], weight) for a, b, weight in found}


def test_a_chain_has_its_implied_loops():
    moves = {("S", "R", "1/5"), ("R", "S", "2/5")}
    assert arrows(WEATHER.diagram()) == moves | {("S", "S", "4/5"), ("R", "R", "3/5")}
    assert arrows(WEATHER.diagram(loops=False)) == moves


def test_a_birth_death_model_is_a_line_with_its_general_state():
    diagram = MarkovProcess.birth_death("λ", "n*μ").diagram()
    assert list(names(diagram).values()) == ["0", "1", "2", "⋯", "n", "⋯"]
    assert {("2", "1", "2μ"), ("⋯", "2", "3μ"), ("n", "⋯", "λ")} <= arrows(diagram)
    assert set(re.findall(r"at \(.*?, (.*?)\)", diagram.tikz())) == {"0"}


def test_a_symbolic_capacity_ends_the_line():
    ruin = MarkovChain.birth_death({0: 0, ...: "p"}, {"N": 0, ...: "1 - p"}, "N").diagram()
    assert list(names(ruin).values())[-1] == "N"
    assert {move for move in arrows(ruin) if move[0] in "0N"} == {("0", "0", "1"), ("N", "N", "1")}


def test_a_state_with_a_rate_of_its_own_is_drawn():
    assert ("40", "41", "7") in arrows(MarkovProcess.birth_death({40: 7, ...: 1}, 2).diagram())


def test_the_general_state_is_not_named_after_a_parameter():
    assert "j" in names(MarkovProcess.birth_death("λ", "μ", "k").diagram()).values()


def test_a_finite_path_is_a_line_in_any_order():
    path = MarkovProcess([[-2, 1, 1], [1, -1, 0], [1, 0, -1]]).diagram().tikz()
    (x0, y0), (x1, y1), (x2, y2) = re.findall(r"at \((.*?), (.*?)\)", path)
    assert y0 == y1 == y2
    assert float(x1) < float(x0) < float(x2)


def test_the_embedded_chain_has_holding_rates():
    diagram = MarkovProcess({("a", "b"): 1, ("a", "c"): 3, ("b", "a"): 5}).diagram(embedded=True)
    expected = {("a", "b", "1/4"), ("a", "c", "3/4"), ("b", "a", "1"), ("c", "c", "1")}
    assert arrows(diagram) == expected
    assert re.findall(r'xlabel="ν = (\d)"', diagram.dot()) == ["4", "5", "0"]
    with pytest.raises(InvalidModelError, match="only a process"):
        WEATHER.diagram(embedded=True)


def test_classes_share_a_colour():
    chain = MarkovChain({(0, 1): 0.5, (1, 0): 0.5, (1, 2): 0.5, (2, 3): 1, (3, 2): 1})
    a, b, c, d = re.findall(r'fillcolor="(.*?)"', chain.diagram(classes=True).dot())
    assert a == b != c == d
    assert "fill" not in chain.diagram().tikz()


def test_a_huge_model_is_refused():
    with pytest.raises(TooLargeError, match="truncated"):
        MarkovProcess.birth_death(1, 2, 2000).diagram()


def test_text_stays_text_in_svg():
    pytest.importorskip("matplotlib")
    assert set(ODD) <= set(ElementTree.fromstring(AWKWARD.diagram().svg()).itertext())


def test_text_stays_text_through_graphviz():
    graph = pytest.importorskip("pygraphviz").AGraph(string=AWKWARD.diagram().dot())
    assert set(ODD) <= set(ElementTree.fromstring(graph.draw(format="svg", prog="dot")).itertext())


@pytest.mark.parametrize(
    ("suffix", "opening"),
    [("tex", b"%"), ("dot", b"digraph"), ("svg", b"<svg"), ("PNG", b"\x89PNG"), ("pdf", b"%PDF")],
)
def test_save(tmp_path, suffix, opening):
    pytest.importorskip("matplotlib")
    MM1.diagram().save(path := tmp_path / f"queue.{suffix}")
    assert path.read_bytes().startswith(opening)


def test_an_unknown_format_writes_nothing(tmp_path):
    with pytest.raises(InvalidModelError, match=r"\.svg"):
        MM1.diagram().save(tmp_path / "queue.bmp")
    assert not list(tmp_path.iterdir())


def test_tikz_and_dot_need_no_optional_package(monkeypatch):
    for package in ("matplotlib", "pygraphviz"):
        monkeypatch.setitem(sys.modules, package, None)
    diagram = AWKWARD.diagram()
    assert diagram.tikz().count(r"\path") == diagram.dot().count("->") == 14
    assert diagram._repr_svg_() is None
    with pytest.raises(ImportError, match="pip install matplotlib"):
        diagram.svg()


# TeX itself reports the corners of each node and label.
MEASURING = r"""
\documentclass{article}\usepackage{amsmath,tikz}
\usetikzlibrary{automata,arrows.meta,positioning}
\newcounter{seen}
\tikzset{every node/.append style={/utils/exec=\stepcounter{seen}, alias=seen\theseen}}
\newcommand\report[1]{\foreach \n in {1,...,\theseen} {\foreach \c in {west,south,east,north} {
  \pgfpointanchor{seen\n}{\c}\pgfgetlastxy\x\y\typeout{SIDE #1 \x\space\y}}}\setcounter{seen}{0}}
\begin{document}
"""


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_pictures_compile_fit_the_page_and_have_no_overlaps(tmp_path):
    end = r"\end{tikzpicture}"
    pictures = (
        r"\noindent" + diagram.tikz().replace(end, rf"\report{{{name}}}{end}")
        for name, diagram in GALLERY.items()
    )
    (tmp_path / "all.tex").write_text(MEASURING + "\n\n".join(pictures) + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert run.returncode == 0, run.stdout
    assert "Overfull" not in run.stdout
    for name, diagram in GALLERY.items():
        sides = re.findall(rf"SIDE {name} (\S+)pt (\S+)pt", run.stdout)
        boxes = [
            [float(sides[n + side][side % 2]) for side in range(4)] for n in range(0, len(sides), 4)
        ]
        states = len(names(diagram))
        assert len(boxes) >= states + diagram.dot().count("->")
        for group in (boxes[:states], boxes[states:]):
            for a, b in combinations(group, 2):
                shared = [min(a[k + 2], b[k + 2]) - max(a[k], b[k]) for k in (0, 1)]
                assert min(shared) < 1, name
