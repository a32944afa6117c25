"""Calls of the public interface, as source lines, with odd values in the place of one argument."""

import io
import random
import re
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import openpyxl
import sympy as sp

import exactmarkov
from exactmarkov import MarkovChain, MarkovProcess


def namespace():
    """Return the names that the lines use."""
    return {name: getattr(exactmarkov, name) for name in exactmarkov.__all__} | {
        "MC": MarkovChain,
        "MP": MarkovProcess,
        "Decimal": Decimal,
        "Fraction": Fraction,
        "np": np,
        "from_file": from_file,
        "with_a_gap": lambda file, at: io.BytesIO(file.read(at) + file.read()[3:]),
        "workbook": workbook,
        "sp": sp,
        "x": sp.Symbol("x"),
        "C": MarkovChain({(0, 1): "1/3", (1, 0): "1/4", (1, 2): "1/2", (2, 0): 1}),
        "A": MarkovChain({(0, 1): "a", (1, 0): "b"}),
        "P": MarkovProcess({(0, 1): 2, (1, 0): 1}),
        "B": MarkovProcess.birth_death(1, 2),
        "W": MarkovChain.birth_death("1/3", "1/2"),
        "L": MarkovProcess.birth_death("λ", "μ", capacity="N"),
        "R": MarkovProcess.from_rules({"k -> k + 1": 1, "k -> max(k - 2, 0)": "μ"}),
        "G": exactmarkov.BranchingProcess({0: "1/4", 2: "3/4"}),
    }


def _lines(block):
    return block.strip().splitlines()


BUILDING = _lines("""
MC(@)
MC([[@, 0.5], [1, 0]])
MP({(0, 1): @, (1, 0): 1})
MC({(0, 1): @, (1, 0): 'p'})
MC([[0, 1], [1, 0]], states=@)
MC([[0, 1], [1, 0]], states=[@, 'z'])
MC({(0, 1): 'p'}, assume=@)
MC.random_walk(@)
MC.random_walk([(0, 1, @), (1, 2)])
MP.birth_death(@, 1)
MC.birth_death('1/3', @)
MP.birth_death(@, 1, capacity=3)
MP.birth_death({0: @, ...: 1}, 2)
MP.birth_death(1, 2, capacity=@)
MP.birth_death('k', 2, state=@)
MP.birth_death('λ', 'μ', assume=@)
MP.from_rules(@)
MP.from_rules({'k -> k + 1': @, 'k -> k - 2': 1})
MP.from_rules({'k -> k + 1': @}, where='k <= 3')
MP.from_rules({'k -> k + 1': 1, 'k -> k - 1': 2}, where=@)
MP.from_rules({'k -> k + 1': 1, 'k -> k - 1': 2}, start=@)
MP.from_embedded(C, @)
MP.from_embedded(W, @)
A.subs(@)
A.subs(a=@)
L.subs(N=@)
A.assuming(@)
queue(@, 1, 2)
queue('M/M/1', arrival=@, service=2)
queue('M/G/1', arrival=1, service=@)
queue('M/D/1', arrival=1, service=@)
jackson(@, [3, 4], [[0, 0.5], [0, 0]])
jackson([@, 1], [3, 4], [[0, 0.5], [0, 0]])
jackson([1, 1], [3, @], [[0, 0.5], [0, 0]])
jackson([1, 1], [3, 4], @)
jackson([1, 1], [3, 4], [[0, @], [0, 0]])
closed_network([1, 2], [[0, 1], [1, 0]], @)
closed_network(@, [[0, 1], [1, 0]], 2)
BranchingProcess(@)
BranchingProcess({0: @, 2: '1/2'})
SemiMarkovProcess(C, @)
SemiMarkovProcess(@, 1)
SemiMarkovProcess(C, [1, @, 2])
patterns(@, ['HT'])
patterns('HT', @)
patterns({'H': @, 'T': '1/2'}, ['HT'])
""")

ASKING = _lines("""
C.distribution(@, 0)
C.distribution(1, @)
C.distribution(1, {0: @, 1: '1/2'})
A.transition_matrix(@)
P.probability(0, 1, @)
W.probability(0, 1, @)
W.probability(@, 1, 2)
C.path_probability(@)
C.sample_path(@, 0, seed=1)
P.sample_path(@, 0, seed=1)
C.sample_path(3, 0, seed=@)
C.sample_path(3, 0, seed=1).at(@)
C.hitting_probability(@)
C.hitting_probability(0, 1, avoid=@)
B.hitting_probability(@, 1)
B.mean_hitting_time(0, @)
B.mean_hitting_time(@, 0)
B.mean_return_time(@)
C.hitting_time(2, 0).pmf(@)
C.hitting_time(2, 0).moment(@)
C.hitting_time(2, 0).pgf(@)
P.hitting_time(1, 0).cdf(@)
C.average_reward(@)
B.average_reward(@)
C.total_reward(@, 2, 0)
C.discounted_reward({0: 1}, @, 0)
C.accumulated_reward({0: 1}, @, 0)
C.ask(@)
C.ask('P(X_1 = 0)', @)
B.ask('E[T_3]', @)
C.total_reward({'0 -> 1': @}, 2, 0)
C.hitting_time(2, 0, avoid=@)
C.hitting_time(2, 0).quantile(@)
B.stationary().quantile(@)
B.stationary().given(@)
C.ask('law_0((X_1, X_2))').marginal(@)
C.limit()[@]
C.period(@)
B.classify(@)
B.classify().where(recurrence=@)
B.classify().where(zero_rate=@)
C.lumped(@)
C.censored(@)
C.truncated(@)
B.truncated(@)
R.truncated(@)
P.sampled(@)
P.uniformized(@)
R.holding_rate(@)
B.stationary()[@]
L.stationary()[@]
B.stationary().probability(@)
C.stationary().probability(@)
B.stationary().pgf(@)
C.stationary().evalf(@)
A.stationary().subs(a=@)
L.stationary().subs(N=@)
A.stationary().in_terms_of(@)
A.stationary().in_terms_of(r=@)
A.stationary().function(@)
numeric(@)
G.mean(@)
G.variance(@)
read(@)
read("examples/weather.toml", @)
read("examples/weather.toml", encoding=@)
read("examples/weather.csv", normalize=@)
read("examples/weather.csv", sheet=@)
read("examples/weather.csv", constants=@)
MC(@, normalize=True)
MC([[1, @], [2, 3]], normalize=True)
MC('1 0; 0 1', @)
MC.from_sequence(@)
MC.from_sequence([0, @, 1])
C.check.mean_hitting_time(3, 1, 0, places=@)
A.check.mean_hitting_time('1/q', 1, 0, q=@)
""")

VALUES = _lines("""
None
True
False
...
[]
[1]
[[1], [1, 0]]
[[[]]]
(1, [2])
()
{}
{1: None}
{0, 'a'}
object()
b'1'
1j
-1
0
0.5
float('nan')
float('inf')
-sp.oo
Decimal('sNaN')
Decimal('1e999999999')
1e308
10**12
10**18
10**5000
-10**5000
Fraction(1, 10**5000)
range(10**18)
np.array([1, 2])
np.array(0.5)
np.array([[0.5, 0.5]])
np.bool_(True)
sp.I
sp.zoo
sp.true
sp.Matrix([1])
x > 1
sp.Function('f')(x)
sp.Symbol('z', imaginary=True)
sp.Symbol('A', commutative=False)
sp.Pow(9, 9**12, evaluate=False)
sp.Symbol
sp.S.Naturals
sp.Float(10) ** 10**9
''
'x'
'1/0'
'oo'
'0^x'
'sqrt(-x)'
'x < 0'
'(1, 2)'
'k -> k'
'9^9^9^9'
'10^5000'
""")

_ATOMS = [*"kkkkpλN012239", "μ", "1/2", "0.3", "oo", "e", "π", "½", "10^12", "1e400", "-1"]
_FUNCTIONS = "abs exp log sqrt floor ceil factorial harmonic sin cos tan cosh".split()  # noqa: SIM905
_MARKS = [
    *"()[]{},.!%^*/+-<>=_ '\\\n\0²√∞λk09e",
    "->",
    " if ",
    " else ",
    " for ",
    " and ",
    "\ud800",
]


def formula(rng, depth=3):
    """Return text that the grammar accepts."""
    if depth == 0 or rng.random() < 0.25:
        return rng.choice(_ATOMS)
    a, b = formula(rng, depth - 1), formula(rng, depth - 1)
    return rng.choice(
        [
            f"({a} {rng.choice(['+', '-', '*', '/', 'mod'])} {b})",
            f"({a} {rng.choice('+-*/')} {b})",
            f"({a})^({b})",
            f"{rng.choice(_FUNCTIONS)}({a})",
            f"{rng.choice(['min', 'max', 'binomial', 'log'])}({a}, {b})",
            f"({a} if {condition(rng, depth - 1)} else {b})",
            rng.choice(
                [f"|{a}|", f"(Σ_{{j=1..{a}}} j*{b})", rf"\frac{{{a}}}{{{b}}}", f"({a})_({b})"]
            ),
        ]
    )


def condition(rng, depth=2):
    """Return a condition that the grammar accepts."""
    sign = rng.choice(["<", "<=", ">", ">=", "=", "!="])
    test = f"{formula(rng, depth)} {sign} {formula(rng, max(depth - 1, 0))}"
    if depth and rng.random() < 0.25:
        return f"{test} {rng.choice(['and', 'or', 'and not'])} {condition(rng, depth - 1)}"
    return test


def rule(rng):
    """Return a rule that the grammar accepts."""
    return rng.choice(
        [
            f"k -> {formula(rng, 2)}",
            f"k -> k + {formula(rng, 1)} if {condition(rng, 1)}",
            f"{formula(rng, 1)} -> {formula(rng, 1)}",
            f"k -> k + m for m {rng.choice(['<', '>=', '='])} {formula(rng, 1)}",
            f"k -> m for {formula(rng, 1)} <= m <= {formula(rng, 1)}",
        ]
    )


def _moment(rng, process):
    first = f"{rng.choice(['T', 'T+'])}_{{{rng.choice(['0', '1', '0, 2', 'X >= 1', '0 -> 1'])}}}"
    times = [*"0123nt", "n + m", "2n", "1/2", "-1", "oo", "10^12", first, first, f"{first} + 1"]
    return rng.choice([*times, "jump_time(2)" if process else "cover"])


def _along(rng, process, depth, index=None):
    """Return a formula along the path; inside a form its states are at the index."""
    if depth == 0 or rng.random() < 0.2:
        at = index or _moment(rng, process)
        state = f"X({at})" if process else f"X_{{{at}}}"
        return rng.choice([state, state, _moment(rng, process), rng.choice(_ATOMS)])
    a, b = (_along(rng, process, depth - 1, index) for _ in "ab")
    span = f"for {rng.choice(['', '', '1 <= '])}s {rng.choice(['<', '<=', '>='])} "
    span += _moment(rng, process)
    total, count = ("integral", "time") if process else ("sum", "count")
    return rng.choice(
        [
            f"({a} {rng.choice('+-*/')} {b})",
            f"({a})^({rng.choice(['2', b])})",
            f"{rng.choice(_FUNCTIONS)}({a})",
            f"{rng.choice(['min', 'max'])}({a}, {b})",
            f"{rng.choice([total, 'max', 'min'])}({_along(rng, process, depth - 1, 's')} {span})",
            f"{rng.choice([count, 'all', 'any'])}({_event(rng, process, depth - 1, 's')} {span})",
            f"({_event(rng, process, depth - 1, index)})",
        ]
    )


def _event(rng, process, depth, index=None):
    left, right = _along(rng, process, depth, index), _along(rng, process, 0, index)
    test = f"{left} {rng.choice(['<', '<=', '>', '=', '!='])} {right}"
    test = rng.choice([test, test, test, f"{left} in {{0, {right}}}", f"not {test}"])
    if depth and rng.random() < 0.25:
        return f"{test} {rng.choice(['and', 'or'])} {_event(rng, process, 0, index)}"
    return test


def sentence(rng, process):
    """Return a question about the path that the grammar accepts."""
    head, depth = rng.choice(["P", "P", "E", "E", "Var", "Cov", "law"]), rng.choice([0, 1, 1, 2])
    body = (_event if head == "P" else _along)(rng, process, depth)
    body += f", {_along(rng, process, 0)}" if head == "Cov" else ""
    body += f" | {_event(rng, process, 0)}" if rng.random() < 0.25 else ""
    start = rng.choice(["_0", "_1", "_2", "_1", "_i", "_stationary", ""])
    return f"{'lim ' if rng.random() < 0.1 else ''}{head}{start}({body})"


def mutated(rng, text):
    """Return the text with a slip of the keyboard."""
    at = rng.randrange(len(text) + 1)
    return text[:at] + rng.choice(["", *_MARKS]) + text[at + rng.randrange(3) :]


_FOR_TEXT = {
    formula: [
        "MP({(0, 1): @, (1, 0): 1})",
        "MC({(0, 1): @, (1, 0): 'p'})",
        "MP.birth_death(@, 1)",
        "MP.birth_death(@, 1, capacity=3)",
        "MP({(0, 1): @}).subs({})",
        "A.subs(a=@)",
        "queue('M/M/1', arrival=@, service=2)",
        "BranchingProcess(@)",
        "C.average_reward(@)",
        "P.probability(0, 1, @)",
    ],
    condition: [
        "MP({(0, 1): 'λ', (1, 0): 'μ*p'}, assume=@)",
        "MP.from_rules({'k -> k + 1': 1, 'k -> k - 1': 2}, where=@)",
        "C.stationary().probability(@)",
    ],
    rule: [
        "MP.from_rules({@: 1, 'k -> k - 1': 2})",
        "MP.from_rules({@: 1, 'k -> k - 1': 2}, where='k <= 4')",
        "MP.from_rules({@: 1, 'k -> k - 1': 2}, start=0)",
    ],
}


def with_odd_values():
    """Return every call with every odd value."""
    return [call.replace("@", f"({value})") for call in BUILDING + ASKING for value in VALUES]


def with_random_text(seed, count):
    """Return calls with text from the grammar, a fifth of it mutated."""
    rng, lines = random.Random(seed), []
    for _ in range(count):
        kind = rng.choice([formula, formula, condition, rule])
        text = mutated(rng, kind(rng)) if rng.random() < 0.2 else kind(rng)
        lines.append(rng.choice(_FOR_TEXT[kind]).replace("@", repr(text)))
    return lines


def with_random_sentences(seed, count):
    """Return questions about the path, a fifth of them mutated."""
    rng, lines = random.Random(seed), []
    for _ in range(count):
        model = rng.choice("CCCAPPBW")
        text = sentence(rng, process=model in "PB")
        lines.append(f"{model}.ask({mutated(rng, text) if rng.random() < 0.2 else text!r})")
    return lines


FILES = {
    "a.toml": 'kind = "chain"\nstates = ["a", "b"]\nmatrix = [[0.5, "1/2"], ["p", "1 - p"]]\n',
    "b.toml": 'kind = "process"\nassume = "λ < μ"\n[edges]\n"a -> b" = "λ"\nb = {a = "μ"}\n',
    "c.toml": 'kind = "process"\n[birth_death]\nup = {0 = 1, else = "k"}\ndown = 2\ncapacity = 4\n',
    "d.toml": 'kind = "process"\nwhere = "k < 4"\nstart = 0\n[rules]\n"k -> k + 1" = 1\n',
    "e.toml": '[queue]\nnotation = "M/G/1"\narrival = 0.5\nservice = {Uniform = [0, 1]}\n',
    "f.toml": "[network]\narrivals = [1, 0]\nservices = [2, 3]\nrouting = [[0, 1], [0, 0]]\n",
    "g.toml": '[branching]\noffspring = {0 = "1/4", 2 = "3/4"}\n',
    "h.toml": "holding_times = [1, 2]\nmatrix = [[0, 1], [1, 0]]\n",
    "i.csv": ",a,b\na,0.5,50%\nb,1/3,2/3\n",
    "j.csv": "from;to;rate\na;b;0,5\nb;a;λ\n",
    "k.tex": r"P = \frac12\begin{pmatrix} 1 & 1 \\ \frac{2}{3} & 2 - \tfrac{2}{3} \end{pmatrix}",
    "l.tex": r"\begin{array}{c|cc} & a & b \\ a & -\lambda & \lambda \\ b & 0 & 0 \end{array}",
    "m.txt": "P = [0.5 1/2; 1 - p p]",
    "n.txt": "array([[0.5, 0.5],\n       [1. , 0. ]], dtype=float32)",
    "o.txt": "     [,1] [,2]\n[1,]  0.8  0.2\n[2,]  0.4  0.6\n",
    "p.txt": "Q <- matrix(c(-1, 1, 2, -2), nrow = 2, byrow = TRUE)",
    "q.txt": "Markov chain with 2 states\nP │     S  R\nS │ 1 − a  a\nR │     1  0\nwhere a < 1",
    "r.md": "| | a | b |\n|---|---|---|\n| a | 0.5 | $\\frac12$ |\n| b | 1 | 0 |\n",
    "s.tex": r"P = \bordermatrix{ & a & b \cr a & 0 & 1 \cr b & 1 & 0 \cr}",
    "t.tex": r"\begin{tabular}{lcc} & \multicolumn{2}{c}{To} \\ From & a & b \\ a & 0 & 1 \\ "
    r"b & 1 & 0 \end{tabular}",
    "u.toml": "normalize = true\nmatrix = [[1, 2], [0, 0]]\n",
}
_IN_FILES = [
    *_MARKS[:-6],
    *'";&$#\t\r',
    *_lines("[]\n{}\n[[1]]\n{a = 1}\ntrue\nnan\ninf\n1e999\n-1\n\\frac\n\\\\\n\\end{\n1979-05-27"),
    "9" * 5000,
    "1e" + "9" * 30,
    "[" * 2000,
]


def damaged_files(seed, count, whole=FILES):
    """Return names and texts of files, each with a word or a mark replaced."""
    rng, files = random.Random(seed), []
    for _ in range(count):
        name, text = rng.choice(list(whole.items()))
        for _ in range(rng.choice([1, 1, 2])):
            pattern = rng.choice([r"(?s).", r"[\w.]+", r'"[^"]*"', r"(?<== ).*", r"\d+"])
            if spans := [match.span() for match in re.finditer(pattern, text)]:
                first, last = rng.choice(spans)
                text = text[:first] + rng.choice(["", *_IN_FILES]) + text[last:]
        files.append((name, text))
    return files


def with_damaged_files(seed, count):
    """Return calls that read damaged files."""
    return [f"from_file({name!r}, {text!r})" for name, text in damaged_files(seed, count)]


ANSWERS = {
    "C.check.stationary(@)": r"\pi = \frac{1}{15}\begin{pmatrix} 9 & 4 & 2 \end{pmatrix}",
    "C.check.stationary(@, places=2)": "π_0 = 3/5 ≈ 0.60, π_1 = 0.27 and π_2 = 1 - π_0 - π_1",
    "C.check.matrix(@)": "P = [8 4 0; 3 3 6; 12 0 0]/12 + [0 0 0; 0 0 0; 0 0 0]",
    "C.check.mean_hitting_time(@, 1, 0)": r"$E[T] = \sum_{k=0}^{2} |1| = 3 \text{ steps}$",
    "C.check.classify(@)": "irreducible, aperiodic and not transient",
    "C.check.communicating_classes(@)": "{0, 1, 2}",
    "A.check.eigenvalues(@)": "λ_1 = 1, λ_2 = 1 - a ± b",
    "A.check.is_reversible(@)": "yes, it is reversible if a < 1",
    "A.check.hitting_time(@, 1, 0)": "P(T = n) = a q^(n-1), n = 1, 2, …, where q = 1 - a",
    "A.check.mean_hitting_time(@, 1, 0)": r"\begin{cases} 1/a & a \neq b \\ H(1)/b & \text{else} "
    r"\end{cases}",
    "P.check.distribution(@, 1, 0)": "X ~ Bin(1, (2 - 2e^(-3))/3)",
}


def with_damaged_answers(seed, count):
    """Return calls that check damaged answers."""
    return [call.replace("@", repr(text)) for call, text in damaged_files(seed, count, ANSWERS)]


def workbook(rows=((None, "a", "b"), ("a", 0.5, 0.5), ("b", 1, 0)), old="", new="", times=1):
    """Return a workbook in which some of the sheet's XML is replaced by so many of another."""
    book, saved, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(saved)
    with ZipFile(saved) as source, ZipFile(changed, "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            content = source.read(name)
            if old and "sheet1" in name:
                content = content.replace(old.encode(), new.encode(errors="replace") * times, 1)
            target.writestr(name, content)
    return io.BytesIO(changed.getvalue())


def with_damaged_workbooks(seed, count):
    """Return calls that read workbooks with a fault in the archive, or in the sheet within it."""
    rng = random.Random(seed)
    parts = ["0.5", "B2", '"n"', 'r="2"', "</row>", "<v>", "sheetData", "A1:C3"]
    return [
        f"read(workbook(old={rng.choice(parts)!r}, new={rng.choice(_IN_FILES)!r}))"
        if rng.random() < 0.7
        else f"read(with_a_gap(workbook(), {rng.randrange(4000)}))"
        for _ in range(count)
    ]


def from_file(name, text):
    """Write a file and read it."""
    with TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(text.encode(errors="surrogatepass"))
        return exactmarkov.read(path)
