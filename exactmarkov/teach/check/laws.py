"""Laws by name, such as Poisson(λ/μ), as their formulas."""

import re
from collections.abc import Collection

from exactmarkov.algebra import names
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.splitting import split, unbracketed

_NAMED = re.compile(
    r"(?:[^~∼=]{1,20}[~∼=]\s*|an? )?(?P<name>[A-Za-z]+)(?: distribution| law)?\s*"
    r"(?:(?P<arguments>\(.*\))|with (?P<role>mean|rate|parameters?) (?P<value>.+))"
    r"(?P<rest>(?:,| if| for|\s*provided).*)?",
    re.DOTALL,
)
#: For each law: its names, the number of its parameters, and its formula at x.
_LAWS = [
    ("poisson pois poi po", 1, "exp(-({0}))*({0})^{x}/{x}! for {x} ≥ 0"),
    (
        "binomial binom bin b",
        2,
        "binomial({0}, {x})*({1})^{x}*(1 - ({1}))^(({0}) - {x}) for 0 ≤ {x} ≤ {0}",
    ),
    ("bernoulli bern ber", 1, "({0})^{x}*(1 - ({0}))^(1 - {x}) for 0 ≤ {x} ≤ 1"),
]
#: The laws whose names have two readings.
_DOUBTS = {
    "exponential expo exp": "may have that rate or that mean",
    "geometric geom geo": "may start at 0 or at 1",
}


def law_by_name(text: str, known: Collection[str], is_time: bool) -> str:
    """Return the formula of a law that is named, or else the text itself.

    With a variable in them, binomial(N, j) and exp(-t) are formulas already.

    Examples
    --------
    >>> law_by_name("X ~ Poisson(a)", ["a"], is_time=False)
    'exp(-(a))*(a)^j/j! for j ≥ 0'
    """
    if (match := _NAMED.fullmatch(text)) is None:
        return text
    name, inside = match["name"].lower(), unbracketed(match["arguments"] or f"({match['value']})")
    variables = set(
        re.findall("(?<![A-Za-z])[jkintsz](?![A-Za-z])", re.sub(r"\w+ *=", "", inside or ""))
    ) - set(known)
    if inside is None or (variables and name in ("exp", "binomial")):
        return text
    inside = re.sub(r"^(rate|mean) +(?!=)", r"\1=", inside)
    arguments = [part.rpartition("=")[2] for part in split(inside, r",|\band\b")]
    role = match["role"] or inside.partition("=")[0].strip()
    if name in ("exponential", "exp") and role in ("mean", "rate"):
        rate = arguments[0] if role == "rate" else f"1/({arguments[0]})"
        return f"({rate})*exp(-({rate})*t)"
    for spellings, doubt in _DOUBTS.items():
        if name in spellings.split() and match["name"] != "exp":
            raise InvalidModelError(f"{match['name']}({inside}) {doubt}; write the formula")
    for spellings, count, formula in _LAWS:
        if name in spellings.split() and len(arguments) == count:
            x = names.first_free("nk" if is_time else "jkin", set(map(names.parts, known)))
            return formula.format(*arguments, x=x) + (match["rest"] or "")
    return text
