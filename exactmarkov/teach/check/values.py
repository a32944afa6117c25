"""One value as a student writes it: after its working, with its unit, or as a rounded decimal."""

import re
from collections.abc import Collection
from decimal import ROUND_HALF_UP, Decimal
from numbers import Rational, Real

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.names import LETTERS
from exactmarkov.algebra.numbers import read_decimal
from exactmarkov.algebra.regions.points import differ
from exactmarkov.errors import InvalidModelError
from exactmarkov.syntax.grammar import quoted

_SINGULAR = (
    "step|second|sec|minute|min|hour|hr|day|week|month|year|yr|unit|time|customer|job|visit|toss"
    "|roll|game|round|move|jump|generation|person|people|children|child|dollar|euro|pound"
)
#: Plurals that are numbers or operations, and so no units.
_NO_UNITS = (
    r"(?!months)\w+ths|halves|thirds|quarters|tens|dozens|hundreds|thousands|\w+illions|less|plus"
    r"|minus|this|perhaps|roots|squares|unless|always|equals|is|as|was|has|cos|abs|\w*cents"
)
_UNIT = rf"(?:(?!(?:{_NO_UNITS})\b)[A-Za-z]{{2,}}s|{_SINGULAR})\b"
_PER = rf"(?:/ *|per +|an? +|each +|every +)(?:unit +(?:of +)?)?(?:{_UNIT}|[hs]\b)"
_UNITS = re.compile(
    r"(?:(?<=[\d%½-¾⅐-⅞]) *|(?<=[\w)\]}!]) +)"
    rf"(?:(?:(?:time|units of) +)?{_UNIT}(?: *{_PER})?|{_PER}|of +(?:the|all) +{_UNIT})"
    r"(?: +on average)?$|(?<=\d) +each$|(?<=\d) +(?:h|s|ms)$",
    re.IGNORECASE,
)
DOTS = r"(?:\.\.\.|\s*…)"
_ROUNDING = re.compile(r"\(?(?:to )?(?<!\d)\d+ ?(?:d\.? ?p|s\.? ?f|decimal places|places)\.?\)?$")
_ABOUT = re.compile(r"^(?:[≈≃~∼]|about\b|approx(?:imately|\.)?|roughly\b)\s*|^[$£€](?=[\d.])")
_POWER_OF_TEN = re.compile(r"^(\d\.\d+) *[×*·] *10\^[({]?(-?\d{1,3})[)}]?$")
_DECIMAL = re.compile(r"[-+−]?\s*(?P<digits>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?P<cent>%)?")
_MOST_PLACES = 60  # giving up: of a long decimal
_NOISE, _SOUND = 12, 8  # a decimal of more digits is a float, and is held to so many
_AGREEMENT = 6  # a decimal that is right to so many significant digits is rounded, and not wrong


def without_unit(text: str, known: Collection[str]) -> str:
    """Drop a unit or a remark on rounding from a value.

    Examples
    --------
    >>> [without_unit(x, ["s"]) for x in ("5 steps", "λ calls per hour", "2 thirds", "2 s")]
    ['5', 'λ', '2 thirds', '2 s']
    """
    text = _POWER_OF_TEN.sub(r"\1e\2", text.strip())
    text = _ROUNDING.sub("", _ABOUT.sub("", text.strip())).rstrip()
    text = re.sub(r"(?<!\s)\s*per ?cent\b", "%", re.sub(rf"(?<=\d){DOTS}$", "", text))
    if len(text) > 500 or (found := _UNITS.search(text)) is None:
        return text
    words = re.findall(r"[A-Za-z]+", found[0])
    return text if any(x in known or x in LETTERS for x in words) else text[: found.start()].strip()


def written_places(value: object) -> int | None:
    """Return the places of a decimal or a whole number as it is written; None for a formula.

    Examples
    --------
    >>> [written_places(x) for x in ("0.30", "31.6%", 0.25, "4", "1/2")]
    [2, 3, 2, 0, None]
    """
    if isinstance(value, Rational):
        return 0 if value.denominator == 1 else None
    if not isinstance(value, str | Real | Decimal | sp.Float):
        return None
    if (match := _DECIMAL.fullmatch(str(value).strip())) is None:
        return None
    digits = read_decimal(match["digits"])
    exponent = (
        (digits if isinstance(value, str | Decimal) else digits.normalize()).as_tuple().exponent
    )
    return max(0, 2 * bool(match["cent"]) - int(exponent))


def one_place_fewer(digits: str) -> str:
    """Round the first digits of a number, as those of 7.777…, to what they settle."""
    if (match := re.fullmatch(r"-?\d{0,12}\.(\d{1,12})", digits)) is None:
        return digits
    return f"{Decimal(digits).quantize(Decimal(10) ** (1 - len(match[1])), ROUND_HALF_UP):f}"


def _is_within(given: Expr, right: Expr, tolerance: Expr) -> bool:
    if not (right.is_number and right.is_finite) or right.has(S.ImaginaryUnit):
        return False
    return (
        sign_of_number(right - given - tolerance) <= 0 <= sign_of_number(right - given + tolerance)
    )


def _places_for(digits: int, given: Expr) -> int:
    """Return the places that give a number some significant digits; near 0, all is noise."""
    exponent = (Decimal(given.p) / given.q).adjusted()
    return min(digits - 1 - exponent, _NOISE) if exponent < -_NOISE else digits - 1 - exponent


def is_rounding(given: Expr, written: int, right: Expr, least: int = 0) -> bool:
    """Say whether a decimal, `written` with some places, is a number rounded to at `least` some.

    Examples
    --------
    >>> [is_rounding(S(n) / 1000, 3, S(2) / 3, 3) for n in (666, 667)]
    [False, True]
    """
    places = max(
        written if written <= _places_for(_NOISE, given) else _places_for(_SOUND, given), least
    )
    return _is_within(given, right, S.Half / S(10) ** places)


def is_exact_one(
    working: str, exact: Expr, last: str, final: Expr, is_about: bool, places: int | None
) -> bool:
    """Say whether some working is the answer, and the number after it only its decimal.

    Working with rounded numbers in it is not, where those are allowed. Two values that are
    said to be equal, and are not, are refused.
    """
    written = written_places(last)
    if (
        places is not None
        and re.search(r"[1-9]\.\d\d|\.\d{3}", working)
        and written_places(working) is None
    ):
        return False
    if written is not None and (is_about or (written and agreeing_places(final, written, exact))):
        return written_places(working) is None
    if not is_about and final.is_real and differ(exact, final):
        raise InvalidModelError(
            f"the answer has two values: {quoted(working)} is not {quoted(last)}"
        )
    return False


def agreeing_places(given: Expr, written: int, right: Expr) -> int | None:
    """Return the places to which a decimal is a number: rounded, cut, or worked out in floats."""
    half = S.Half / 10**written
    is_cut = written > 1 and _is_within(given + half * sp.sign(given), right, half)
    if is_cut or _is_within(given, right, half):
        return written
    fewest = max(_places_for(_AGREEMENT, given), 1)
    fewer = range(min(written - 1, fewest + _MOST_PLACES), fewest - 1, -1)
    return next((n for n in fewer if _is_within(given, right, S.Half / 10**n)), None)
