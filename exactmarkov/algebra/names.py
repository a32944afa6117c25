"""Spellings of names: λ, lambda and lamda are one parameter."""

import re
import unicodedata
import zlib
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from itertools import chain, count

from sympy import Basic, Dummy, Symbol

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


def dummy(name: str, role: str, **assumptions: bool) -> Dummy:
    """Return the library's own symbol for a role. It is the same in every run, and so pickles."""
    return Dummy(name, dummy_index=7_300_000_000_000 + zlib.crc32(role.encode()), **assumptions)


#: The index of every sequence, and the state in every rate.
K = dummy("k", "index", integer=True, nonnegative=True)
#: The state in a function that has been read. Unlike K it may be negative, or a fraction.
STATE = dummy("k", "state")

_NAME = re.compile(r"(\D.*?)(?:_(.+)|(\d+))?", re.DOTALL)


@lru_cache(maxsize=2_000)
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


def unused(choices: Sequence[str], formulas: Iterable[Basic], **assumptions: bool) -> Symbol:
    """Return the first of some names that occurs in none of the formulas, or else a numbered one.

    Examples
    --------
    >>> unused("jk", [Symbol("j") + 1]), unused(["sigma"], [Symbol("σ")])
    (k, sigma1)
    """
    taken = {parts(symbol.name) for formula in formulas for symbol in formula.atoms(Symbol)}
    return Symbol(first_free(choices, taken), **assumptions)


def first_free(choices: Sequence[str], taken: Container[tuple[str, str]]) -> str:
    """Return the first name whose `parts` are not taken; then come numbered ones of the first."""
    numbered = (f"{choices[0]}{n}" for n in count(1))
    return next(name for name in chain(choices, numbered) if parts(name) not in taken)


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
    return stem, len(subscript), subscript, name.dummy_index if name.is_Dummy else 0
