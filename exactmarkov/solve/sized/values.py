"""The solution of some equations on zones, which must be known to have just one.

On the long zones it is the general solution of their recurrences. Its constants, and the values
at the points, then follow from the equations of the points and of the rims.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.field import Field
from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.linear.echelon import NoSolutionError, solved
from exactmarkov.series.operators import Operator, plus
from exactmarkov.series.recurrences import (
    Combination,
    Recurrence,
    SingularError,
    UnsolvedError,
    general_solution,
    total,
)
from exactmarkov.series.shifts import aligned
from exactmarkov.series.sums import evaluated, summed
from exactmarkov.series.terms import at
from exactmarkov.solve.sized.axis import LEVEL, OutOfReachError
from exactmarkov.solve.sized.cutting import Cutting
from exactmarkov.solve.sized.rows import Edge, Rows, Zone, at_level, image, inverse

_EFFORT = 4  # of a recurrence, for each order, beside that of writing it


class Track(NamedTuple):
    """A long zone, run through in one direction: its level is a formula ±K + c."""

    zone: Zone
    level: Expr

    def index_of(self, level: Expr) -> Expr:
        """Return the value of K at a level."""
        return sp.expand(at_level(inverse(at(self.level, LEVEL)), level))

    @property
    def ends(self) -> tuple[Expr, Expr]:
        """The first and the last value of K."""
        return image(inverse(at(self.level, LEVEL)), self.zone)

    def summed(self, term: Expr, region: Region) -> Expr:
        """Add up a formula in K over the zone."""
        return summed(term, *self.ends, region)


@dataclass(frozen=True)
class Values:
    """A value for each point, and a formula in K along a track for each long zone."""

    formulas: dict[Zone, Expr]
    tracks: dict[Zone, Track]

    def at(self, zone: Zone, level: Expr, region: Region) -> Expr:
        """Return the value at a level of a zone."""
        formula = region.reduce(self.formulas[zone])
        if zone.is_point:
            return formula
        return evaluated(formula, region.reduce(self.tracks[zone].index_of(level)), region)

    def general(self, zone: Zone) -> Expr:
        """Return the values on a zone as a formula in `LEVEL`."""
        formula = self.formulas[zone]
        return formula if zone.is_point else at(formula, self.tracks[zone].index_of(LEVEL))

    def total(self, zone: Zone, region: Region) -> Expr:
        """Return the sum of the values on a zone."""
        formula = self.formulas[zone]
        return formula if zone.is_point else self.tracks[zone].summed(formula, region)


def solution(
    cutting: Cutting, rows: Rows, side: Callable[[Zone], Expr], given: Mapping[Zone, Expr]
) -> Values:
    """Solve diagonal·x = Σ edges + side. On the other zones x is a `given` constant, or else 0."""
    system = _System(cutting, rows, side, given, {}, {})
    try:
        ties = [tie for zone in rows.general for tie in system.solve_along(zone)]
        equations = [system.equation(*node, edges) for node, edges in rows.particular.items()]
        equations += ties
        cutting.axis.spend(0, (entry for equation in equations for entry in equation.values()))
        values = system.values(equations)
        cutting.axis.spend(0, values.formulas.values())
        return values
    except SingularError as error:
        raise cutting.retry(rows, error.args[0]) from None
    except (NoSolutionError, ZeroDivisionError):
        raise cutting.retry(rows, "no solution of its recurrences meets the boundaries") from None
    except UnsolvedError as error:
        raise OutOfReachError(error.args[0]) from None


def _times(factor: Expr, terms: Combination) -> Combination:
    return {unknown: factor * term for unknown, term in terms.items()}


@dataclass(frozen=True)
class _System:
    """The unknowns are the points themselves, and the constants of the general solutions."""

    cutting: Cutting
    rows: Rows
    side: Callable[[Zone], Expr]
    given: Mapping[Zone, Expr]
    tracks: dict[Zone, Track]
    general: dict[Track, Combination]

    def solve_along(self, zone: Zone) -> Iterator[Combination]:
        """Solve the recurrences of a zone, and of those that they hold, with one index K.

        A reflection puts a zone on two tracks. The equations that make them agree are yielded:
        their difference solves the homogeneous recurrences, so it is 0 if it begins with zeros.
        """
        if zone in self.tracks:
            return
        region, tracks = self.cutting.region, self._linked(zone)
        system = [self._recurrence(track, tracks) for track in tracks]
        shifts = [s for row in system for operator in row.operators.values() for s in operator]
        width = max(shifts) - min(shifts)
        for track in tracks:
            self.cutting.require_length(track.zone, width)
        self.cutting.axis.spend(_EFFORT * len(tracks) * max(width, 1))
        firsts, lasts = zip(*(track.ends for track in tracks), strict=True)
        first = min(firsts, key=lambda end: end - firsts[0])
        last = max(lasts, key=lambda end: 0 if end.is_infinite else end - lasts[0])
        self.general.update(general_solution(system, tracks, first, last, region))
        for track in tracks:
            if (own := self.tracks.setdefault(track.zone, track)) != track:
                ends = [(own.zone.first + n, own.zone.last - n) for n in range(max(width, 1))]
                for level in (level for pair in ends for level in pair):
                    yield total(self._on(own, level), _times(S.NegativeOne, self._on(track, level)))

    def _linked(self, zone: Zone) -> list[Track]:
        """Return the tracks that the general equations join to a zone, in either direction."""
        links = [
            link
            for source, edges in self.rows.general.items()
            for edge in edges
            if edge.slope and edge.zone in self.rows.general
            for link in ((source, edge.zone, edge.level), (edge.zone, source, inverse(edge.level)))
        ]
        if zone.first.is_infinite:
            tracks = [Track(zone, zone.last - K)]
        elif self.cutting.region.plain_signs(zone.first) <= NONNEGATIVE:
            tracks = [Track(zone, K)]
        else:
            tracks = [Track(zone, zone.first + K)]
        for track in tracks:
            for source, target, level in links:
                new = Track(target, sp.expand(at_level(level, track.level)))
                if source == track.zone and _alike(new, tracks) is None:
                    shift = (new.ends[0] - tracks[0].ends[0]) * new.level.coeff(K)
                    tracks.append(new._replace(level=sp.expand(new.level + shift)))
        return tracks

    def _recurrence(self, track: Track, tracks: list[Track]) -> Recurrence:
        def along(expr: Expr) -> Expr:
            return at_level(expr, track.level)

        operators: dict[Hashable, Operator] = {track: {0: along(self.rows.diagonal[track.zone])}}
        side: Combination = {None: along(self.side(track.zone))}
        for edge in self.rows.general[track.zone]:
            if edge.zone not in self.rows.general:
                side = total(side, self._term(edge._replace(weight=along(edge.weight))))
                continue
            other = _alike(Track(edge.zone, along(edge.level)), tracks)
            assert other is not None
            operator, shift = (
                operators.setdefault(other, {}),
                int(other.index_of(along(edge.level)) - K),
            )
            operator[shift] = operator.get(shift, S.Zero) - along(edge.weight)
        plain = {f: plus(operator, {}, self.cutting.region) for f, operator in operators.items()}
        return Recurrence({f: operator for f, operator in plain.items() if operator}, side)

    def _on(self, track: Track, level: Expr) -> Combination:
        index, region = track.index_of(level), self.cutting.region
        return {c: evaluated(term, index, region) for c, term in self.general[track].items()}

    def _term(self, edge: Edge) -> Combination:
        """Return a term of an equation in the unknowns."""
        zone, level, weight = edge
        if zone not in self.rows.diagonal:
            return {None: weight * self.given.get(zone, S.Zero)}
        if zone.is_point:
            return {zone: weight}
        track, region = self.tracks[zone], self.cutting.region
        if level is not None:
            return _times(weight, self._on(track, level))
        terms = _times(at_level(weight, track.level), self.general[track])
        return {constant: track.summed(term, region) for constant, term in terms.items()}

    def equation(self, zone: Zone, level: Expr, edges: list[Edge]) -> Combination:
        """Return the equation of one state, as a combination that must be 0."""
        own = Edge(zone, level, -at_level(self.rows.diagonal[zone], level))
        return total({None: at_level(self.side(zone), level)}, *map(self._term, [own, *edges]))

    def values(self, equations: list[Combination]) -> Values:
        """Find the unknowns, and put them in."""
        region = self.cutting.region
        entries = aligned([entry for equation in equations for entry in equation.values()])
        if any(map(has_no_value, entries)):
            raise ZeroDivisionError
        field, elements = Field(entries, region), iter(entries)
        forms = [{c: field.normal(field(next(elements))) for c in each} for each in equations]
        formulas = {zone: self.general[track] for zone, track in self.tracks.items()}
        formulas |= {zone: {zone: S.One} for zone in self.rows.diagonal if zone.is_point}
        unknowns = {unknown for terms in formulas.values() for unknown in terms} - {None}
        found = solved(forms, unknowns, field(S.Zero))
        known = {None: S.One} | {c: field.expr(field.normal(x)) for c, x in found.items()}
        return Values(
            {
                zone: sp.Add(*(known[c] * term for c, term in terms.items()))
                for zone, terms in formulas.items()
            },
            self.tracks,
        )


def _alike(track: Track, tracks: list[Track]) -> Track | None:
    """Return the track that runs through the same zone in the same direction, if there is one."""
    slope = track.level.coeff(K)
    return next((t for t in tracks if t.zone == track.zone and t.level.coeff(K) == slope), None)
