"""Spellings of names: λ, lambda and lamda are one parameter."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

from sympy import Dummy, Symbol

GREEK = dict(
    zip(
        "αβγδεζηθικλμνξοπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        """alpha beta gamma delta epsilon zeta eta theta iota kappa lamda mu nu xi omicron pi rho
        sigma tau upsilon phi chi psi omega Gamma Delta Theta Lamda Xi Pi Sigma Phi Psi
        Omega""".split(),  # noqa: SIM905
        strict=True,
    )
)
LETTERS = {name: letter for letter, name in GREEK.items()}
#: The letters that are read as a state which has no name, in order of preference.
STATE_NAMES = ("k", "j", "i", "n")
#: What a question may always call the state.
STATE_NAME = "X"

#: The index of every sequence, and the state in every rate. Its fixed identity survives pickling.
K = Dummy("k", integer=True, nonnegative=True, dummy_index=7_300_000_000_001)
#: The state in a function that has been read. Unlike K it may be negative, or a fraction.
STATE = Dummy("k", dummy_index=7_300_000_000_010)

_NAME = re.compile(r"(\D.*?)(?:_(.+)|(\d+))?", re.DOTALL)


def parts(name: str) -> tuple[str, str]:
    """Split a name into its stem, in SymPy's spelling, and its subscript.

    Examples
    --------
    >>> parts("λ₁"), parts("lambda_up"), parts("p12")
    (('lamda', '1'), ('lamda', 'up'), ('p', '12'))
    """
    match = _NAME.fullmatch(unicodedata.normalize("NFKC", name))
    if match is None:
        return name, ""
    stem = {"lambda": "lamda", "Lambda": "Lamda"}.get(match[1], match[1])
    return GREEK.get(stem, stem), match[2] or match[3] or ""


def symbol(name: str) -> Symbol:
    """Return the plain symbol for a name as it was typed."""
    stem, subscript = parts(name)
    return Symbol(stem + ("_" if subscript and "_" in name else "") + subscript)


def unused(letters: str, symbols: Iterable[Symbol]) -> Symbol:
    """Return the first of some letters that none of the symbols is called, or else a numbered one.

    Examples
    --------
    >>> unused("jk", [Symbol("j")]), unused("j", [Symbol("j")])
    (k, j1)
    """
    taken = {parts(symbol.name) for symbol in symbols}
    choices = chain(letters, (f"{letters[0]}{n}" for n in count(1)))
    return Symbol(next(name for name in choices if parts(name) not in taken))


def index(name: str) -> Symbol:
    """Return an index for a sum, which a mark tells from a user's integer Symbol of that name.

    Examples
    --------
    >>> index("k"), index("k") == Symbol("k", integer=True)
    (k, False)
    """
    return Symbol(name, integer=True, bound=True)


def order(name: Symbol) -> tuple[str, int, str, int]:
    """Sort symbols by name, the same in every run."""
    stem, subscript = parts(name.name)
    return stem, len(subscript), subscript, getattr(name, "dummy_index", 0)
