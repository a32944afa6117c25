"""Plots, drawn with matplotlib. Each takes the axes to draw on, or makes them, and returns them."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from itertools import combinations, pairwise
from typing import TYPE_CHECKING, Any, Protocol

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.certified.enclosure import sign_of_number, to_float
from exactmarkov.algebra.printing import label, text
from exactmarkov.algebra.signs import SIGNS
from exactmarkov.errors import InvalidModelError, UndecidedError
from exactmarkov.results.numeric import optional
from exactmarkov.syntax.reader import Reader

if TYPE_CHECKING:
    from exactmarkov.results.classification import ClassificationCase

# All for display.
_MOST_TICKS = 30
_FEWEST_BARS, _MOST_BARS = 21, 150
_MOST_SOUGHT = 300  # states, in the search for most of a law
_MOST_DOTS = 60
_GRID = 500  # points along an axis
_ZOOMS = 3  # times that a grid is refined around a zero
_OUTSIDE = -1  # in the place of the number of a case


class _Path(Protocol):
    """What is plotted of a `SamplePath`."""

    @property
    def states(self) -> Sequence[Hashable]: ...
    @property
    def times(self) -> Sequence[float]: ...
    @property
    def until(self) -> float: ...
    @property
    def discrete(self) -> bool: ...
    @property
    def exploded(self) -> bool: ...


def require_numbers(symbols: Iterable[Symbol]) -> None:
    """Refuse to plot what still depends on some symbols."""
    if listed := ", ".join(map(text, sorted(symbols, key=names.order))):
        raise InvalidModelError(f"a plot needs numbers: give {listed} a value with subs")


def _axes(axes: Any, **figure: Any) -> Any:
    if axes is None:
        optional("matplotlib")
        axes = optional("matplotlib.pyplot").subplots(layout="constrained", **figure)[1]
    return axes


def _words(state: object) -> str:
    """Write a state so that matplotlib does not take it for mathematics."""
    return label(state).replace("$", r"\$")


def _whole_numbers(axis: Any) -> None:
    axis.set_major_locator(optional("matplotlib.ticker").MaxNLocator(integer=True, min_n_ticks=1))


def _state_axis(axis: Any, states: Sequence[Hashable]) -> dict[Hashable, int]:
    """Mark an axis with states, and return the place of each; whole numbers are their own."""
    axis.set_label_text("state")
    numbers = {state: state for state in states if type(state) is int}
    if len(numbers) == len(states):
        _whole_numbers(axis)
        return dict(numbers.items())
    ticks = range(0, len(states), math.ceil(len(states) / _MOST_TICKS))
    axis.set_ticks(ticks, [_words(states[i]) for i in ticks])
    return {state: i for i, state in enumerate(states)}


def _time_axis(axes: Any, discrete: bool) -> None:
    axes.set_xlabel("step $n$" if discrete else "time $t$")
    if discrete:
        _whole_numbers(axes.xaxis)


def worth_plotting(values: Iterable[Expr]) -> int:
    """Return how many of infinitely many values to draw: 21, or enough for 99% of a law."""
    total = 0.0
    for count, value in enumerate(values, 1):
        require_numbers(value.free_symbols)
        total += abs(to_float(value))
        if count >= _MOST_SOUGHT or (count >= _FEWEST_BARS and total >= 0.99):
            break
    return count


def plot_values(
    values: Mapping[Hashable, Expr], name: str, goes_on: bool = False, axes: Any = None
) -> Any:
    """Draw a bar for each state, with "⋯" after the last if `goes_on`."""
    require_numbers(set().union(*(value.free_symbols for value in values.values())))
    axes = _axes(axes)
    places = _state_axis(axes.xaxis, list(values))
    bars = {places[s]: to_float(v) for s, v in values.items() if not v.is_infinite}
    if len(bars) <= _MOST_BARS:
        axes.bar(list(bars), list(bars.values()), width=0.7)
    else:
        axes.fill_between(*zip(*sorted(bars.items()), strict=True), step="mid")
    marks = {places[state]: text(value) for state, value in values.items() if value.is_infinite}
    for place, mark in (marks | ({max(places.values()) + 1: "⋯"} if goes_on else {})).items():
        axes.text(place, 0.03, mark, ha="center", size=14, transform=axes.get_xaxis_transform())
        axes.update_datalim([(place - 0.5, 0), (place + 0.5, 0)])
    axes.autoscale_view()
    if sum(len(tick.get_text()) + 2 for tick in axes.get_xticklabels()) > 70:
        for tick in axes.get_xticklabels():
            tick.set(rotation=45, ha="right", rotation_mode="anchor")
    axes.set_ylabel(name)
    return axes


def plot_curves(
    times: Sequence[float],
    curves: Mapping[Hashable, Sequence[float]],
    discrete: bool,
    axes: Any = None,
) -> Any:
    """Draw the probability of each of some states against the step or the time."""
    axes = _axes(axes)
    style = {"marker": "o", "ms": 4, "lw": 0.8} if discrete and len(times) <= _MOST_DOTS else {}
    lines = [axes.plot(times, ys, label=_words(state), **style)[0] for state, ys in curves.items()]
    _time_axis(axes, discrete)
    axes.set(ylabel="probability", ylim=(-0.03, 1.03))
    axes.legend(
        lines, list(map(_words, curves)), title="state", loc="upper left", bbox_to_anchor=(1, 1)
    )
    return axes


def plot_formula(
    function: Callable[..., Any], given: Mapping[Symbol, object], counts: Set[Symbol], axes: Any
) -> Any:
    """Draw a function of the `given` symbols, one of which has a range; a count gets dots."""
    varying = [symbol for symbol, value in given.items() if isinstance(value, tuple | list)]
    if len(varying) != 1:
        raise InvalidModelError("give one parameter a range (low, high), and each other a number")
    (x,) = varying
    low, high = map(to_float, _span(text(x), given[x]))
    numpy, axes = optional("numpy"), _axes(axes)
    if x in counts:
        xs = numpy.unique(numpy.linspace(math.ceil(low), math.floor(high), _GRID).round())
        _whole_numbers(axes.xaxis)
    else:
        xs = numpy.linspace(low, high, _GRID)
    point = (xs if s == x else to_float(Reader().formula(v)) for s, v in given.items())
    axes.plot(xs, function(*point), "o" if x in counts and len(xs) <= _MOST_DOTS else "-", ms=4)
    axes.set_xlabel(_words(x))
    return axes


def plot_path(path: _Path, axes: Any = None) -> Any:
    """Draw a sample path. Each stay of a process is a level line, marked with its holding time."""
    axes = _axes(axes)
    places = _state_axis(axes.yaxis, list(dict.fromkeys(path.states)))
    heights, few = [places[state] for state in path.states], len(path.states) <= _MOST_DOTS
    _time_axis(axes, path.discrete)
    axes.margins(y=0.12)
    if path.discrete:
        axes.plot(path.times, heights, "o:" if few else "-", lw=1)
        return axes
    end = path.times[-1] if path.exploded else path.until
    ends = [*path.times[1:], end]
    thin = {"ls": ":" if few else "-", "lw": 0.8}
    colour = axes.step([*path.times, end], [*heights, heights[-1]], where="post", **thin)[0].get_c()
    if few:
        axes.hlines(heights, path.times, ends, colour, lw=2)
        axes.plot(ends[:-1], heights[:-1], "o", c=colour, mfc="white", ms=4)
        axes.plot(path.times, heights, "o", c=colour, ms=4)
    above = {"xytext": (0, 4), "textcoords": "offset points", "ha": "center", "size": "small"}
    for height, (entry, exit_) in zip(heights, pairwise(path.times), strict=False):
        if exit_ - entry > end / 16:  # the last stay is cut short, and so has no holding time
            axes.annotate(
                f"{float(f'{exit_ - entry:.2g}'):g}", ((entry + exit_) / 2, height), **above
            )
    if path.exploded:
        axes.axvline(end, c="grey", ls="--", lw=1, label="explosion")
        axes.legend()
    return axes


class _Regions:
    """The cases of a classification, as functions of the signs of some expressions, the gaps."""

    def __init__(self, conditions: Sequence[Boolean], variables: Sequence[Symbol]) -> None:
        self.variables = variables
        self.numpy = optional("numpy")
        self.approximate: set[tuple[Expr, ...]] = set()  # gaps, with floats that stand for zeros
        signs: dict[Expr, Symbol] = {}
        by_signs = {}
        for relation in sp.ordered(sp.Tuple(*conditions).atoms(Relational)):
            gap = sp.expand(relation.lhs - relation.rhs).as_content_primitive()[1]
            side = -1 if gap.could_extract_minus_sign() else 1
            sign = signs.setdefault(side * gap, sp.Dummy())
            by_signs[relation] = sp.Or(*(sp.Eq(sign, side * s) for s in SIGNS[type(relation)]))
        self.gaps = {gap: sp.lambdify(variables, gap, "numpy", dummify=True) for gap in signs}
        truths = [condition.xreplace(by_signs) for condition in conditions]
        self._truths = sp.lambdify(list(signs.values()), truths, "numpy")

    def value(self, gap: Expr, *point: Any) -> Any:
        """Return a gap at arrays of points."""
        with self.numpy.errstate(all="ignore"):
            return self.gaps[gap](*map(self.numpy.asarray, point)) + 0.0 * sum(point)

    def case(self, *point: Any, forced: Mapping[Expr, int] | None = None) -> Any:
        """Return the number of the case at arrays of points, with the signs of some gaps forced."""
        values = {gap: self.value(gap, *point) for gap in self.gaps} | dict(forced or {})
        zero = self.numpy.zeros(self.numpy.shape(sum(point)))
        truths = self._truths(*(self.numpy.sign(value) + zero for value in values.values()))
        return self.numpy.select([t & (zero == 0) for t in truths], range(len(truths)), _OUTSIDE)

    def case_exactly(self, *point: Expr) -> int:
        """Return the number of the case at one point, which may lie on boundaries."""
        there = dict(zip(self.variables, point, strict=True))
        signs = {gap: 0 for gap in self.gaps if (gap, *point) in self.approximate}
        for gap in self.gaps.keys() - signs.keys():
            with suppress(UndecidedError):  # it has no real value there
                signs[gap] = sign_of_number(gap.xreplace(there))
        return int(self.case(*map(to_float, point), forced=signs))

    def zeros(self, gap: Expr, low: Expr, high: Expr) -> list[Expr]:
        """Return where a gap in one variable vanishes: exactly if it can, and else from a grid."""
        found = sp.solveset(gap, self.variables[0], sp.Interval(low, high))
        if found.is_FiniteSet or found is S.EmptySet:
            return list(found)
        brackets = [(to_float(low), to_float(high))]
        for _ in range(_ZOOMS):
            grids = [self.numpy.linspace(*ends, _GRID) for ends in brackets]
            changes = ((xs, self.numpy.diff(self.value(gap, xs) > 0).nonzero()[0]) for xs in grids)
            brackets = [(xs[i], xs[i + 1]) for xs, places in changes for i in places]
        zeros = [sp.Float(left) for left, _ in brackets]
        self.approximate |= {(gap, zero) for zero in zeros}
        return zeros

    def corners(self) -> list[tuple[Expr, ...]]:
        """Return the points where two boundaries of low degree meet."""
        low = [
            gap for gap in self.gaps if (p := gap.as_poly(*self.variables)) and p.total_degree() < 3
        ]
        found = (
            s for pair in combinations(low, 2) for s in sp.solve(pair, self.variables, dict=True)
        )
        points = (tuple(solution.get(v, v) for v in self.variables) for solution in found)
        return [point for point in points if all(x.is_number and x.is_real for x in point)]


def _verdicts(cases: Sequence[ClassificationCase]) -> list[str]:
    """Name each case, with its embedded chain if that is all that sets it apart."""
    heads = [case.nature.headline() for case in cases]
    return [
        head if heads.count(head) == 1 else f"{head}\n(embedded: {case.embedded_recurrence})"
        for head, case in zip(heads, cases, strict=True)
    ]


def _span(name: object, given: Any) -> tuple[Expr, Expr]:
    ends = list(map(Reader().formula, given)) if isinstance(given, tuple | list) else []
    if len(ends) != 2 or not all(x.is_number and x.is_real for x in ends) or ends[0] >= ends[1]:
        raise InvalidModelError(f"give {name} a range (low, high) of two numbers, not {given!r}")
    return ends[0], ends[1]


def plot_regions(
    cases: Sequence[ClassificationCase],
    ranges: Mapping[Any, Any],
    axes: Any = None,
    domain: Boolean = S.true,
) -> Any:
    """Draw where each case of a classification holds, for one parameter or two.

    `ranges` gives (low, high) for those, and a number for each other parameter. A boundary has the
    colour of the case that it belongs to, and what lies outside `domain` is left blank.
    """
    symbols = domain.free_symbols.union(*(case.condition.free_symbols for case in cases))
    reader = Reader(symbols)
    given = {reader.named(name): value for name, value in ranges.items()}
    fixed = {s: reader.formula(v) for s, v in given.items() if not isinstance(v, tuple | list)}
    spans = {s: _span(text(s), v) for s, v in given.items() if s not in fixed}
    needed = set().union(*(case.condition.free_symbols for case in cases)) - set(given)
    if needed or len(spans) not in (1, 2):
        listed = ", ".join(map(text, sorted(needed, key=names.order)))
        also = f"; the verdict also depends on {listed}" if needed else ""
        raise InvalidModelError(
            f"give a range (low, high) for one or two parameters, and a number for each other{also}"
        )
    bounds = [part for part in sp.And.make_args(domain) if part.free_symbols <= set(given)]
    conditions = [sp.And(case.condition, *bounds).subs(fixed).to_nnf() for case in cases]
    regions = _Regions(conditions, list(spans))
    if len(spans) == 1:
        axes = _axes(axes, figsize=(6.4, 2.6))
        _on_a_line(axes, regions, _verdicts(cases), *spans.values())
    else:
        axes = _axes(axes)
        _in_the_plane(axes, regions, _verdicts(cases), *spans.values())
    for axis, symbol in zip((axes.xaxis, axes.yaxis), spans, strict=False):
        axis.set_label_text(_words(symbol))
    return axes


def _on_a_line(axes: Any, regions: _Regions, verdicts: list[str], span: tuple[Expr, Expr]) -> None:
    """Give each case a row, with a full dot at an end that is included and a ring at any other."""
    zeros = {zero for gap in regions.gaps for zero in regions.zeros(gap, *span)}
    stops = sorted(zeros | set(span), key=float)
    between = [int(regions.case(float(a + b) / 2)) for a, b in pairwise(stops)]
    at_stops = list(map(regions.case_exactly, stops))
    rows = sorted({*between, *at_stops} - {_OUTSIDE})
    for (a, b), case in zip(pairwise(stops), between, strict=True):
        if case != _OUTSIDE:
            axes.hlines(rows.index(case), float(a), float(b), f"C{case}", lw=4)
    ticks = set(span)
    for n, stop in enumerate(stops):
        own, beside = at_stops[n], set(between[max(0, n - 1) : n + 1])
        if beside != {own}:
            ticks.add(stop)
            axes.axvline(float(stop), c="0.8", lw=0.8, zorder=0)
            for case in sorted((beside | {own}) - {_OUTSIDE}):
                inside = f"C{case}" if case == own else "white"
                axes.plot(
                    float(stop), rows.index(case), "o", c=f"C{case}", mfc=inside, ms=9, mew=1.5
                )
    marks = {float(t): text(t) if len(text(t)) < 12 else f"{float(t):.3g}" for t in ticks}
    axes.set_xticks(sorted(marks), [marks[place] for place in sorted(marks)])
    axes.set_yticks(range(len(rows)), [verdicts[case] for case in rows])
    axes.set_ylim(max(1, len(rows)) - 0.5, -0.5)


def _in_the_plane(
    axes: Any, regions: _Regions, verdicts: list[str], *spans: tuple[Expr, Expr]
) -> None:
    """Shade the cases that have an area, and draw the boundaries and the corners over them."""
    numpy, keys = regions.numpy, {}
    (left, right), (bottom, top) = ((float(low), float(high)) for low, high in spans)
    inner = (numpy.arange(_GRID) + 0.382) / _GRID, (numpy.arange(_GRID) + 0.707) / _GRID
    xs, ys = numpy.meshgrid(left + (right - left) * inner[0], bottom + (top - bottom) * inner[1])
    areas = regions.case(xs, ys)
    for case in sorted(set(numpy.unique(areas)) - {_OUTSIDE}):
        axes.contourf(xs, ys, areas == case, [0.5, 1.5], colors=[f"C{case}"], alpha=0.3)
        keys[case] = optional("matplotlib.patches").Patch(fc=f"C{case}", alpha=0.3)
    for gap in regions.gaps:
        for line in (
            optional("contourpy").contour_generator(xs, ys, regions.value(gap, xs, ys)).lines(0)
        ):
            below, on, above = (regions.case(*line.T, forced={gap: sign}) for sign in (-1, 0, 1))
            edge = (below != on) | (above != on)
            for case in sorted(set(on[edge])):
                part = numpy.where((edge & (on == case))[:, None], line, numpy.nan)
                if case == _OUTSIDE:
                    axes.plot(*part.T, c="grey", ls="--", lw=1)
                else:
                    keys.setdefault(case, axes.plot(*part.T, c=f"C{case}", lw=2.5)[0])
    for corner in regions.corners():
        (x, y), case = map(float, corner), regions.case_exactly(*corner)
        around = 1e-4 * numpy.exp(1j * numpy.arange(0.1, 6.3, 0.4))
        inside = case != _OUTSIDE and left <= x <= right and bottom <= y <= top
        if inside and (regions.case(x + around.real, y + around.imag) != case).any():
            keys.setdefault(case, axes.plot(x, y, "o", c=f"C{case}", ms=7)[0])
    axes.set(xlim=(left, right), ylim=(bottom, top))
    shown = sorted(keys)
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncols": 2, "frameon": False}
    axes.legend([keys[case] for case in shown], [verdicts[case] for case in shown], **place)
