"""A law on a line as a queueing text prints it: multiples of p₀, which is written out once."""

from itertools import permutations

import sympy as sp
from sympy import S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.field import cancel
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.size import size
from exactmarkov.algebra.spelling.piecewise import agrees
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.algebra.unspecified import sequences_among
from exactmarkov.document.equations import Math, formula, plus, span
from exactmarkov.document.shown import Style
from exactmarkov.results.entries import Entries
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.listed import Listed
from exactmarkov.series.sequence import Piece, Seq
from exactmarkov.series.terms import along, at

_LONG = 10  # for display: the size of a constant that is worth a name
_STATES = range(4, 41)  # for display: the lengths of a list that is written so


def normalised_rows(entries: Entries, name: str, style: Style) -> list[str] | None:
    """Write a law whose long constant would stand in several rows; for any other, return None."""
    region, constant = entries.region, Symbol(f"{name}_0")
    taken = {names.parts(symbol.name) for symbol in region.symbols}
    if not taken or names.parts(constant.name) in taken or sequences_among(region.symbols):
        return None
    if not (pieces := _multiples(entries)) or not all(_is_finite(x, region) for x in pieces):
        return None
    pieces, region, load = _with_load(pieces, region, name)
    j, rows = names.unused("jkil", region.symbols), []
    for first, last, (term,) in pieces:
        state, note = first, ""
        if first != last:
            state, note = j, style.gap + span(j, first, last)[1].written(style)
        value = formula(term := at(term, state)).bracketed().written(style)
        multiple = "" if term == 1 else style.pick("·", r" \cdot ") + value
        head = f"{style.formula(Symbol(name))}({style.formula(state)})"
        rows.append(f"{head} = {style.formula(constant)}{multiple}{note}")
    total = plus(_total(piece, region) for piece in pieces).written(style)
    rows.append(style.words("with ") + f"{style.formula(1 / constant)} = {total}")
    if load is not None:
        rows[-1] += style.words(" and ") + style.formula(load)
    return rows


def _multiples(entries: Entries) -> list[Piece] | None:
    """Return p(j)/p(0), if that is much shorter than p(j), and the same in every case."""
    if isinstance(entries, Listed):
        return _of_list(entries)
    if not isinstance(entries, Indexed) or entries.levels or entries.formula.first != 0:
        return None
    cases = sorted(entries.formula.cases, key=lambda case: len(case.region.solved))
    (region, seq), *others = cases
    if len(seq.pieces) < 2 or any(len(piece.terms) > 1 for piece in seq.pieces):
        return None
    first = at(seq.pieces[0].terms[0], S.Zero)
    if size(first := tidy(first, region)) < _LONG:
        return None
    indexed = along(entries.region)
    pieces = [p._replace(terms=(tidy(cancel(p.terms[0] / first), indexed),)) for p in seq.pieces]
    if any(2 * size(term) > 3 * size(first) or term.has(sp.Sum) for _, _, (term,) in pieces):
        return None
    shape = Seq(tuple(pieces))
    return (
        list(shape.spelled_out().pieces)
        if all(_has_shape(other, shape, part) for part, other in others)
        else None
    )


def _is_finite(piece: Piece, region: Region) -> bool:
    """Say whether a multiple divides by nothing that may be 0, as it would if p₀ could be."""
    inside = along(region, piece.first, piece.last)
    powers = piece.terms[0].atoms(sp.Pow)
    return all(inside.known_sign(x.base) for x in powers if -1 in inside.plain_signs(x.exp))


def _has_shape(seq: Seq, shape: Seq, region: Region) -> bool:
    j = sp.Dummy("j")

    def is_alike(part: Region) -> bool:
        return agrees(shape.at(j, part), seq.at(j, part) / seq.at(S.Zero, part), part)

    return (region.between(j, seq.first, seq.last) or region).everywhere(is_alike)


def _of_list(entries: Listed) -> list[Piece] | None:
    values = entries.values
    is_line = len(values) in _STATES and entries.labels == tuple(range(len(values)))
    if not is_line or entries.rest or size(values[0]) < _LONG:
        return None
    if not all(map(is_rational_function, values)) or size(values[0]) > _LONG * len(values) ** 2:
        return None
    ratios = [tidy(value / values[0], entries.region) for value in values]
    if 3 * sum(map(size, ratios)) > sum(map(size, values)):
        return None
    return [Piece(S(j), S(j), (ratio,)) for j, ratio in enumerate(ratios)]


def _with_load(
    pieces: list[Piece], region: Region, name: str
) -> tuple[list[Piece], Region, sp.Eq | None]:
    """Write the multiples in a = λ/μ, if two rates bear on them only by their quotient."""
    rates = sp.Tuple(*(piece.terms[0] for piece in pieces)).free_symbols - {K, *region.integers}
    if len(rates) != 2 or region.solved or any(region.known_sign(x) != 1 for x in rates):
        return pieces, region, None
    load, options = names.unused("aru", [*region.symbols, Symbol(name)]), []
    for top, bottom in permutations(sorted(rates, key=names.order)):
        plain = along(region.declare([load]))
        terms = [tidy(p.terms[0].xreplace({top: load * bottom}), plain) for p in pieces]
        if not sp.Tuple(*terms).has(bottom):
            options.append((sum(map(size, terms)), terms, top / bottom))
    if not options:
        return pieces, region, None
    _, terms, meaning = min(options, key=lambda option: option[0])
    lettered = [piece._replace(terms=(term,)) for piece, term in zip(pieces, terms, strict=True)]
    return lettered, region.declare([load]), sp.Eq(load, meaning, evaluate=False)


def _total(piece: Piece, region: Region) -> Math:
    """Write the sum of a piece: in closed form if it is a geometric series, and else as a Σ."""
    first, last, (term,) = piece
    indexed = along(region)
    if first == last:
        return formula(at(term, first))
    if last is S.Infinity and not (ratio := cancel(at(term, K + 1) / term, indexed)).has(K):
        return formula(tidy(at(term, first), region) / (1 - tidy(ratio, region)))
    k = names.unused("kmil", region.symbols)
    return formula(sp.Sum(at(term, k), (k, first, last)))
