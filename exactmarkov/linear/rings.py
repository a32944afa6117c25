"""The few operations in which numbers and rational functions differ."""

from collections.abc import Callable
from typing import Any, NamedTuple

from flint import fmpq, fmpq_poly

from exactmarkov.algebra.field import Element
from exactmarkov.algebra.fraction import RationalFunction, coefficients


def cleared(entries: list[Element]) -> tuple[Element, list[Element]]:
    """Return the least common denominator of some entries, and the entries times it."""
    if isinstance(entries[0], fmpq):
        scale = fmpq_poly(entries).denom()
        return fmpq(scale), entries if scale == 1 else [entry * scale for entry in entries]
    common = entries[0].q
    for entry in entries:
        if entry.q != common and not entry.q.is_one():
            common = common * (entry.q / common.gcd(entry.q))
    whole = [RationalFunction.of(entry.p * (common / entry.q)) for entry in entries]
    return RationalFunction.of(common), whole


class Packing(NamedTuple):
    """Vectors kept as polynomials in one more variable, so that FLINT does their arithmetic."""

    pack: Callable[[list[Element], int], Any]  # entries, and the place of the first
    scalar: Callable[[Element], Any]
    unpack: Callable[[Any], list[Element]]  # up to a common factor, without trailing zeros


def packing(sample: Element) -> Packing:
    """Return the vector arithmetic for the field that an element is from."""
    if isinstance(sample, fmpq):
        return Packing(
            lambda entries, place: fmpq_poly(entries).left_shift(place),
            lambda entry: entry,
            lambda form: [fmpq(entry) for entry in form.numer().coeffs()],
        )
    inner = sample.p.context()
    outer, slot = inner.append_gens("place"), inner.nvars()
    marker = RationalFunction.of(outer.gen(slot))

    def scalar(entry: Element) -> RationalFunction:
        return RationalFunction(
            entry.p.project_to_context(outer), entry.q.project_to_context(outer)
        )

    def pack(entries: list[Element], place: int) -> RationalFunction:
        terms = (scalar(x) * marker**n for n, x in enumerate(entries, place) if x)
        return sum(terms, marker * 0)

    def unpack(form: RationalFunction) -> list[Element]:
        parts = coefficients(form.p, slot)
        return [RationalFunction.of(part.project_to_context(inner)) for part in parts]

    return Packing(pack, scalar, unpack)
