"""Input past a limit is refused, nonsense is named, and long numbers are read and printed."""

import pytest
from stress.capped import outcomes

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, latex, text
from exactmarkov.cli import main

TOO_LARGE = """
MP({(0, 1): '9^9^9^9'})
MP({(0, 1): '(' * 20000 + '1' + ')' * 20000})
MP({(0, 1): '*'.join(['9^600000'] * 50)})
MP({(0, 1): '*'.join(f'(p{i} + q{i})' for i in range(40))})
MP({(0, 1): '(10^5000 + x)^10000'})
MP({(0, 1): 'sqrt(10^5000 + 1)'})
MP({(0, 1): 'exp(exp(exp(exp(9))))'})
MP({(0, 1): 'pi^pi^pi^pi^pi^pi'})
MP({(0, 1): 'cosh(1e400)'})
MP({(0, 1): 'binomial((2 if a > b else 1e400), a)'})
MP({(0, 1): 'max(a, 1e400)!'})
MP({(0, 1): '2 + sin(10^500000)'})
MP({(0, 1): 'binomial(pi, 10000)'})
MP({(0, 1): 'exp(-10^12*x) + exp(-x)'})
MP({(0, 1): sp.Pow(9, 9**12, evaluate=False)})
MP({(0, 1): sp.Float(10) ** 10**9})
MP({(0, 1): 'x^N'}, assume='2^N > x').subs(N=10**12)
MP({(0, 1): 'Σ_{j=1..10^9} 1/j'})
MP({(0, 1): 'Σ_{j=1..900} Σ_{m=1..j^2} 1/m'})
MP({(0, 1): 'harmonic(9000, 9000)'})
MP({(0, 1): '(a)_9000'})
MP({(0, 1): chr(92) + 'sqrt' + '{' * 20000})
MC('[' * 20000 + '1' + ']' * 20000)
MC('[' + '1;' * 6000 + ']')
MC('0 ' * 3_000_000)
MC.from_sequence(range(10**18))
read(workbook(old='</sheetData>', new='<row/>', times=30_000_000))
read(workbook(old='r="3"', new='r="999999999"'))
C.check.stationary('1,' * 2_000_000)
C.check.stationary('(' * 20000)
MP.birth_death(1, 2, capacity=10**18)
MP.birth_death('k^10000', 1, capacity=100000)
MP.from_rules({'(i, j) -> (i + 1, j)': 1}, where='i <= 4000, j <= 4000')
MP.from_rules({'k -> m for 0 <= m <= 10^12': 1})
MC([[0, 1], [1, 0]], states=range(10**18))
C.transition_matrix(10**15)
C.distribution(10**5000, 0)
C.hitting_probability(range(10**18))
C.stationary().evalf(10**12)
P.sample_path(10**12, 0)
B.stationary()[10**12]
MP.birth_death('(10^5000 + 1)^k', 1)
jackson([Fraction(1, 10**5000), 1], [3, 4], [[0, 0.5], [0, 0]])
L.stationary().subs(N=10**12)
queue('M/E1000000000000/1', 1, 2)
from_file('a.toml', 'matrix = [[1e' + '9' * 30 + ']]')
""".strip().splitlines()

NONSENSE = {
    "MC([[float('nan'), 1], [1, 0]])": "NaN",
    "MC([[1], [1, 0]])": "row 1 has 1 entries",
    "MP({(0, 1): 'sqrt(-2)'})": "complex",
    "MP({(0, 1): 'sqrt(-x)'})": "complex",
    "MP({(0, 1): sp.Symbol('z', imaginary=True)})": "not to be a real number",
    "A.subs(a='(-9)^(0.3 if k < 2 else 1/2) + 3')": "complex",
    "MP({(0, 1): True})": "True is not a real number",
    "MP({(0, 1): None})": "None is not a real number",
    "MP({(0, 1): [1]})": "[1] is not a real number",
    "MP({(0, 1): 'x^oo'})": "∞ can stand alone",
    "MP({(0, 1): 'ſin(1)'})": "not a known function",
    "MP({(0, 1): 'p'}, assume='p < 0')": "is negative",
    "MP.birth_death('oo', 1)": "infinite",
    "MP.from_rules({'k -> 1/2': 1})": "not whole",
    "MP.from_rules({'k -> k + π': 1}, start=0)": "not whole",
    "MP.from_rules({'k -> k + mod(1, k) if p < 2': 1})": "not whole",
    "MP.from_rules({'k -> k + 2': 1}, where='mod(N, k) < 2')": "no real value",
    "MP.from_rules({'k -> k + m for m < log(2, μ)': 1}, where='k <= 4')": "no real value",
    "MP.from_rules({'k -> Σ_{j=1..mod(1/2, k)} j': 1})": "not whole",
    "MP({(0, 1): 'mod(3, (0 if a <= a else a)) - 2'})": "the rate from 0 to 1",
    "MP.birth_death('(0)_k', 1)": "cannot tell the sign",
    "P.distribution(-1, 0)": "negative",
    "C.distribution(0.5, 0)": "whole steps",
    "C.distribution(1, 10**5000)": "is not a state",
    "C.hitting_probability(sp.S.Naturals)": "cannot be listed",
    "C.stationary().evalf(-1)": "not a number of digits",
    "C.stationary().probability([[1]])": "not a state",
    "A.subs(z=1)": "z is not a parameter",
    "L.subs({'λ': 1}, lamda=2)": "two values",
    "A.stationary().in_terms_of('a/b')": "by name",
    "read(None)": "not the path",
    "C.check.stationary('1' + ' ' * 90_000 + 'x')": "x is not one of the symbols",
    "C.check.stationary('1' + '[1]' * 5_000 + 'x')": "x is not one of the symbols",
    "C.check.stationary('1' + '₁' * 90_000)": "cannot read",
    "from_file('a.txt', '1' + chr(10) * 90_000 + 'x')": "row",
}

ANSWERED = [
    "P.sample_path(0.5, 0, seed=1)",
    "MP({(0, 1): '1e-400'}).sample_path(1, 0, seed=1)",
    "MP({(0, 1): '1e-7', (1, 2): 1}).distribution('t', 0).subs(t=2)",
    "MP({(0, 1): 'p^0.1234567', (1, 0): 1}).stationary()",
    "MC([[0, 1], [1, 0]], states=[10**5000, 'z'])",
    "C.hitting_probability(np.array([1, 2]))",
    "MP.birth_death('10^5000', 'μ').classify()",
]


@pytest.fixture(scope="module")
def found():
    return outcomes([*TOO_LARGE, *NONSENSE, *ANSWERED])


def test_input_past_a_limit_is_refused(found):
    assert [line for line in TOO_LARGE if found[line][0] != "TooLargeError"] == []


def test_nonsense_is_named(found):
    unnamed = {
        line: found[line]
        for line, words in NONSENSE.items()
        if found[line][0] == "ok" or words not in found[line][1]
    }
    assert unnamed == {}


def test_unusual_input_is_answered(found):
    assert {line: found[line] for line in ANSWERED if found[line][0] != "ok"} == {}


def test_long_numbers_are_read_and_printed(tmp_path, capsys):
    digits = "7" * 5000
    law = MarkovProcess({(0, 1): digits, (1, 0): "x"}).stationary()
    assert all(digits in write(law) for write in (repr, text, latex))
    with pytest.raises(InvalidModelError, match="is negative"):
        MarkovChain({(0, 1): "-" + digits})
    (path := tmp_path / "long.csv").write_text(f"-{digits},{digits}\n1,-1\n")
    assert not main(["solve", str(path)])
    assert capsys.readouterr().out


def test_text_is_never_evaluated(tmp_path):
    mark = tmp_path / "mark"
    code = f"open({str(mark)!r}, 'w')"
    calls = [
        "MP({(0, 1): @})",
        "MP.birth_death(1, 2, capacity=@)",
        "MP.from_rules({@: 1})",
        "A.assuming(@)",
        "A.subs(a=@)",
        "A.stationary().in_terms_of(r=@)",
        "B.stationary()[@]",
        "C.average_reward(@)",
        "C.hitting_time(2, 0).pgf(@)",
        "numeric(@)",
        "BranchingProcess(@)",
        "queue('M/M/1', @, 2)",
    ]
    results = outcomes([call.replace("@", repr(code)) for call in calls])
    assert all(kind != "ok" for kind, _ in results.values())
    assert not mark.exists()
