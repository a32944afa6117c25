"""Rules such as "k -> k + 1 if k < 5", and the bounds on the states that they act on."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

import sympy as sp
from sympy import Basic, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.compiled import in_python, in_sympy
from exactmarkov.algebra.field import coefficients_in
from exactmarkov.algebra.printing import label, mentioned, text
from exactmarkov.algebra.signs import NONNEGATIVE, SIGNS, flipped
from exactmarkov.algebra.substitution import checked_call, has_infinite_value, substitute
from exactmarkov.algebra.unspecified import sequences_among
from exactmarkov.errors import InvalidModelError, NoClosedFormError
from exactmarkov.model.domain import Premises, Values, incoming, read_premises
from exactmarkov.model.validation import has_decimals
from exactmarkov.syntax.builder import Rule
from exactmarkov.syntax.grammar import quoted
from exactmarkov.syntax.parser import parse
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.subscripts import refuse_sequences, sequences_in

Point = tuple[int, ...]
Bounds = tuple[Expr, Expr]

Compiled = Callable[[Point], Any]

_CORNER, _MOST_TRIED = 3, 300  # speed: values of each coordinate, and points, that are tried
_WRITTEN_OUT = 100  # for speed: the most moves of a `for` that are taken one by one


class Move(NamedTuple):
    """One rule in the model's coordinates; with `spread`, a move for each value of that symbol.

    `over` holds the conditions that have the spread in them, and `guard` the others.
    """

    text: str
    guard: Boolean
    target: tuple[Expr, ...]
    weight: Expr
    spread: Symbol | None = None
    over: Boolean = S.true

    def one_by_one(self) -> list[Move]:
        """Write out a `for` over a few numbers."""
        if self.spread is None or self.over.free_symbols != {self.spread}:
            return [self]
        ((low, high),) = bounds(self.over, [self.spread])
        if not (low.is_Integer and high.is_Integer and high - low < _WRITTEN_OUT):
            return [self]
        parts = sp.Tuple(self.over, self.weight, *self.target)
        each = (substitute(parts, {self.spread: S(n)}) for n in range(low, high + 1))
        return [Move(self.text, self.guard, tuple(end), w) for holds, w, *end in each if holds]

    def refuse_nonsense(self, coordinates: tuple[Symbol, ...]) -> None:
        """Refuse an infinite weight, and a target or a step that is no whole number."""
        if has_infinite_value(self.weight):
            raise InvalidModelError(f"the weight of {quoted(self.text)} is infinite")
        for coordinate, entry in zip(coordinates, self.target, strict=True):
            folded = sp.piecewise_fold(entry)
            for end in [v for v, _ in folded.args] if folded.is_Piecewise else [entry]:
                fixed = (x for x in (end, end - coordinate) if x.is_number)
                if has_no_value(end) or not all(x.is_Integer for x in fixed):
                    raise InvalidModelError(
                        f"{quoted(self.text)} leads to a state that is not whole: {mentioned(end)}"
                    )


@dataclass(frozen=True)
class Rules:
    """Moves on the integer points that satisfy `where`."""

    coordinates: tuple[Symbol, ...]
    moves: tuple[Move, ...]
    where: Boolean
    decimals: bool = False
    origin: tuple[Point, ...] = ()  # if given, only the states that these lead to count

    def __getstate__(self) -> dict[str, Any]:
        return {f.name: getattr(self, f.name) for f in fields(self)}  # compiled rules do not pickle

    def refuse_indices(self, constants: set[Symbol]) -> None:
        """Refuse a constant that has the name of the index of a `for`."""
        for move in self.moves:
            if move.spread is not None and move.spread.name in {s.name for s in constants}:
                raise _two_meanings(move.spread, move.text)

    def substituted(self, values: Values) -> Rules:
        """Put values in the place of parameters."""
        self.refuse_indices(incoming(values))
        moves = tuple(
            m._replace(
                guard=substitute(m.guard, values),
                target=tuple(substitute(t, values) for t in m.target),
                weight=substitute(m.weight, values),
                over=substitute(m.over, values),
            )
            for m in self.moves
        )
        return replace(self, moves=moves, where=substitute(self.where, values), decimals=False)

    @cached_property
    def sizes(self) -> frozenset[Symbol]:
        """The parameters that bear on which states and moves there are."""
        parts = (sp.Tuple(m.guard, m.over, *m.target).free_symbols - {m.spread} for m in self.moves)
        return frozenset(self.where.free_symbols.union(*parts) - set(self.coordinates))

    @property
    def parameters(self) -> frozenset[Symbol]:
        """The sizes, and the constants in the weights."""
        return self.sizes.union(*(m.weight.free_symbols - {*self.variables(m)} for m in self.moves))

    @cached_property
    def box(self) -> list[Bounds]:
        """The least and the greatest value of each coordinate."""
        return bounds(self.where, self.coordinates)

    @cached_property
    def is_box(self) -> bool:
        """Whether each condition of `where` is a bound on one coordinate."""
        parts = [part for part in sp.And.make_args(self.where) if part.has(*self.coordinates)]
        facts = (linear(part, list(self.coordinates)) for part in parts)
        return all(found and len(found[0].slopes) == 1 for found in facts)

    @property
    def is_listable(self) -> bool:
        """Whether the box is finite, and no size is a symbol."""
        return not self.sizes and bool(self.volume().is_Integer)

    def label(self, point: Sequence[Expr | int]) -> Any:
        """Return the state at a point: a number, or a tuple if there are several coordinates."""
        return point if len(self.coordinates) > 1 else point[0]

    def at(self, expr: Basic, point: Sequence[Expr | int]) -> Basic:
        """Return a formula or a condition at a point, which may hold symbols."""
        return substitute(expr, dict(zip(self.coordinates, map(sp.sympify, point), strict=True)))

    def where_at(self, point: Sequence[Expr | int]) -> Boolean:
        """Return the condition under which a point is a state."""
        return self.at(self.where, point)

    def variables(self, move: Move) -> tuple[Symbol, ...]:
        """Return the symbols that vary in a rule: the coordinates, and the index of its `for`."""
        return self.coordinates if move.spread is None else (*self.coordinates, move.spread)

    def shift(self, move: Move) -> tuple[Expr, ...]:
        """Return what a rule adds to each coordinate."""
        return tuple(map(operator.sub, move.target, self.coordinates))

    def within(self, condition: Boolean) -> Rules:
        """Keep the states that satisfy one more condition."""
        kept = [
            part
            for part in sp.And.make_args(self.where)
            if not any(_tightens(new, part) for new in sp.And.make_args(condition))
        ]
        return replace(self, where=sp.And(*kept, condition))

    def points(self) -> Iterator[Point]:
        """Yield the states of a finite box, in lexicographic order."""
        return filter(
            self.inside, itertools.product(*(range(low, high + 1) for low, high in self.box))
        )

    def corner(self) -> Iterator[Point]:
        """Yield a few points at a corner of the box, on which the rules may be tried."""
        side = _CORNER if len(self.box) < 4 else _CORNER - 1
        firsts = (
            low if low.is_Integer else high - side + 1 if high.is_Integer else 0
            for low, high in self.box
        )
        points = itertools.product(*(range(first, first + side) for first in firsts))
        return itertools.islice(points, _MOST_TRIED)

    def volume(self) -> Expr:
        """Return the number of points in the box."""
        return volume(self.box)

    @cached_property
    def _compiled(self) -> list[tuple[Move, Compiled, Compiled, Compiled]]:
        """Each rule, with functions for whether it applies, for its target and for its weight."""
        return [
            (
                move,
                _function(move.guard & move.over, xs),
                _function(sp.Tuple(*move.target), xs),
                in_sympy(move.weight, xs),
            )
            for move, xs in zip(self.moves, map(self.variables, self.moves), strict=True)
        ]

    @cached_property
    def _where(self) -> Compiled:
        return _function(self.where, self.coordinates)

    def inside(self, point: Point) -> bool | Boolean:
        """Say whether a point is a state; with a size that is a symbol, say when."""
        try:
            verdict = self._where(point)
        except ZeroDivisionError:
            verdict = S.NaN
        if verdict is S.NaN:
            raise InvalidModelError(f"where= has no value at {label(self.label(point))}")
        return verdict

    def weights(self, point: Point) -> dict[Point, Expr]:
        """Return the weight from a state to each state, itself too if a rule says so."""
        found: dict[Point, Expr] = {}
        for move, applies, target, weight in self._compiled:
            for extended in [point] if move.spread is None else self._spread(move, point):
                try:
                    if not applies(extended):
                        continue
                    end = target(extended)
                except ZeroDivisionError:
                    end = (math.nan,)
                if not all(type(x) is int for x in end):
                    end = self._whole(end, move, point)
                if self.inside(end) and (value := weight(extended)) is not S.Zero:
                    found[end] = found[end] + value if end in found else value
        return found

    def _whole(self, end: tuple[Any, ...], move: Move, point: Point) -> Point:
        if not all(x.is_Integer if isinstance(x, Expr) else x % 1 == 0 for x in end):
            raise InvalidModelError(
                f"{quoted(move.text)} leads from {label(self.label(point))} "
                "to a state that is not whole"
            )
        return tuple(map(int, end))

    def _spread(self, move: Move, point: Point) -> list[Point]:
        applies = move.over & move.guard & self.where_at(move.target)
        ((low, high),) = bounds(self.at(applies, point), [move.spread])
        if low <= high and not (low.is_Integer and high.is_Integer):
            raise InfiniteFanError(move.text)
        if low > high:
            return []
        limits.require(high - low + 1, limits.STATES, "the number of moves from one state")
        return [(*point, m) for m in range(low, high + 1)]


class InfiniteFanError(NoClosedFormError):
    """A rule, whose text is the argument, gives a state infinitely many moves."""

    def __str__(self) -> str:
        return (
            f"{quoted(self.args[0])} gives a state infinitely many moves, which cannot be "
            "followed one by one"
        )


def _tightens(new: Boolean, old: Boolean) -> bool:
    """Say whether one bound makes another idle, as k ≥ 2 does k ≥ 0."""
    alike = isinstance(new, sp.Ge) and isinstance(old, sp.Ge) and new.lhs == old.lhs
    return alike and (new.rhs - old.rhs).is_nonnegative is True


def _function(expr: Basic, variables: Sequence[Symbol]) -> Compiled:
    return in_python(expr, variables) or in_sympy(expr, variables)


def bounds(condition: Boolean, variables: Sequence[Symbol]) -> list[Bounds]:
    """Return a box around the integer points of a condition.

    Examples
    --------
    >>> from sympy.abc import i, j
    >>> bounds((i >= 0) & (abs(j) < 2) & (i + j <= 3), [i, j])
    [(0, 5), (-2, 2)]
    """
    if condition is S.false:
        return [(S.One, S.Zero) for _ in variables]
    box = {v: [S.NegativeInfinity, S.Infinity] for v in variables}
    facts = [fact for part in sp.And.make_args(condition) for fact in _facts(part, list(box))]
    for _ in range(len(box) + 1):
        for slopes, rest, strict in facts:
            for v, slope in slopes.items():
                others = (c * box[u][int(bool(c > 0))] for u, c in slopes.items() if u != v)
                if not (most := rest + sp.Add(*others)).has(S.Infinity):
                    side = int(bool(slope < 0))
                    new = _last_integer(most / abs(slope), strict) * (1 if side else -1)
                    old = box[v][side]
                    if len(slopes) > 1 and old.is_Integer and new.free_symbols:
                        continue  # a number is the plainer bound, and the box need not be tight
                    box[v][side] = new if old.is_infinite else (sp.Max, sp.Min)[side](old, new)
    return [(low, high) for low, high in box.values()]


def volume(box: Iterable[Bounds]) -> Expr:
    """Return the number of integer points in a box."""
    return math.prod((sp.Max(high - low + 1, 0) for low, high in box), start=S.One)


def _last_integer(edge: Expr, strict: bool) -> Expr:
    """Return the greatest integer up to an edge, or below it; sizes are integers."""
    sizes = {symbol: sp.Dummy(integer=True) for symbol in edge.free_symbols}
    if edge.xreplace(sizes).is_integer:
        return edge - int(strict)
    return checked_call(sp.ceiling, edge) - 1 if strict else checked_call(sp.floor, edge)


class Linear(NamedTuple):
    """The inequality Σ slope·variable + rest ≥ 0, or > 0."""

    slopes: dict[Symbol, Expr]
    rest: Expr
    strict: bool


def linear(part: Boolean, variables: list[Symbol]) -> list[Linear]:
    """Return the inequalities that a relation amounts to, or none if it is not linear."""
    if type(part) not in SIGNS or part.has(S.Infinity, S.NegativeInfinity):
        return []
    signs, gap = SIGNS[type(part)], part.lhs - part.rhs
    slopes = {v: cs[1] for v in variables if (cs := coefficients_in(gap, v)) and len(cs) == 2}
    rest = sp.expand(gap - sp.Add(*(slope * v for v, slope in slopes.items())))
    if rest.has(*variables) or not all(slope.is_Rational for slope in slopes.values()):
        return []
    return [
        Linear({v: side * slope for v, slope in slopes.items()}, side * rest, 0 not in signs)
        for side in (1, -1)
        if flipped(signs, side) <= NONNEGATIVE
    ]


def _facts(part: Boolean, variables: list[Symbol]) -> list[Linear]:
    """Return linear inequalities that follow from a condition."""
    if (facts := linear(part, variables)) or not part.has(*variables):
        return facts
    if isinstance(part, sp.Or):
        boxes = zip(*(bounds(branch, variables) for branch in part.args), strict=True)
        hull = [(sp.Min(*(a for a, _ in box)), sp.Max(*(b for _, b in box))) for box in boxes]
        sides = [(v >= low, v <= high) for v, (low, high) in zip(variables, hull, strict=True)]
        return [fact for pair in sides for side in pair for fact in linear(side, variables)]
    if isinstance(part, sp.Eq):
        halves = sp.Le(*part.args, evaluate=False), sp.Ge(*part.args, evaluate=False)
        return [fact for side in halves for fact in _term_by_term(side, variables)]
    return _term_by_term(part, variables) if isinstance(part, sp.Lt | sp.Le | sp.Gt | sp.Ge) else []


def _term_by_term(part: Boolean, variables: list[Symbol]) -> list[Linear]:
    """In a sum of terms that are never negative, such as |i| + j², each is at most the total."""
    facts = []
    real = {v: sp.Dummy(real=True) for v in variables}
    total, terms = (part.lts - part.gts).as_independent(*variables, as_Add=True)
    if not all(term.xreplace(real).is_nonnegative for term in sp.Add.make_args(terms)):
        return []
    for term in sp.Add.make_args(terms):
        factor, body = term.as_coeff_Mul()
        if isinstance(body, sp.Abs):
            inner, most = body.args[0], -total / factor
        elif body.is_Pow and body.exp.is_even and body.exp > 0 and total.is_nonpositive:
            inner, most = body.base, sp.ceiling(sp.root(-total / factor, body.exp))
        else:
            continue
        facts += [fact for side in (1, -1) for fact in linear(side * inner <= most, variables)]
    return facts


def read_rules(rules: object, where: object, assume: object) -> tuple[Rules, Premises]:
    """Read the arguments of `from_rules`."""
    if not isinstance(rules, Mapping) or not rules:
        raise InvalidModelError(
            "give the rules as a dict, such as {'k -> k + 1': 'λ', 'k -> k - 1': 'μ'}"
        )
    parsed = _parsed(rules)
    # The state is plain whatever a user's Symbol assumes: a positive k would never be 0.
    plain = [x for x in _coordinates(parsed, S.true) if not x.is_Dummy]
    sequences = _sequences(rules, parsed, plain)
    reader = Reader([*plain, *sequences], [*rules.values(), where, assume])
    adopted = {key: Rule(*(reader.adopt(part, key) for part in parsed[key])) for key in rules}
    condition = reader.condition(where)
    coordinates = _coordinates(adopted, condition)
    moves = tuple(
        rule_as_move(key, adopted[key], reader.formula(rules[key]), coordinates) for key in rules
    )
    premises = read_premises(reader, assume)
    parts = set(sp.And.make_args(condition))
    assumed = {part for part in parts if part.free_symbols and not part.has(*coordinates)}
    states = _bounded_below(sp.And(*(parts - assumed)), coordinates)
    read = Rules(coordinates, moves, states, has_decimals(rules.values()))
    _refuse_mixed_names(rules, adopted, read, condition & premises.assumption)
    return read, premises.adding(sp.And(*assumed)).counting(read.sizes)


def _parsed(keys: Iterable[object]) -> dict[str, Rule]:
    rules: dict[str, Rule] = {}
    for key in keys:
        if not isinstance(key, str) or not isinstance(rule := parse(key), Rule):
            raise InvalidModelError(f"{mentioned(key)} is not a rule, such as 'k -> k + 1'")
        rules[key] = rule
    width = len(_entries(next(iter(rules.values())).source))
    for key, rule in rules.items():
        for side in map(_entries, (rule.source, rule.target)):
            if len(side) != width or not all(isinstance(entry, Expr) for entry in side):
                raise InvalidModelError(
                    f"in {quoted(key)} both sides must be states with {width} coordinate(s), "
                    "as in the first rule"
                )
    return rules


def _sequences(
    given: Mapping[str, object], parsed: dict[str, Rule], coordinates: list[Symbol]
) -> list[Symbol]:
    """Return the sequences: the names with a letter that varies in their rule as a subscript."""
    found: dict[str, Symbol] = {}
    for key, rule in parsed.items():
        ranging = rule.spread.free_symbols & rule.target.free_symbols
        letters = {x.name for x in (*rule.source.free_symbols, *ranging) if not x.name.isupper()}
        for sequence in sequences_in([given[key]], letters | {x.name for x in coordinates}):
            found.setdefault(names.parts(sequence.name)[0], sequence)
    return list(found.values())


def _bounded_below(where: Boolean, coordinates: tuple[Symbol, ...]) -> Boolean:
    """Start each coordinate at 0, unless it has a lower bound, which may be -∞."""
    endless = (part for part in where.atoms(sp.Lt, sp.Gt, sp.Le, sp.Ge) if part.has(-sp.oo))
    unbounded = sp.Tuple(*endless).free_symbols
    lows = zip(coordinates, bounds(where, coordinates), strict=True)
    floors = (x >= 0 for x, (low, _) in lows if low.is_infinite and x not in unbounded)
    return finite_bounds([*sp.And.make_args(where), *floors])


def finite_bounds(conditions: Iterable[Boolean]) -> Boolean:
    """Join some conditions, without those that compare with ±∞."""
    return sp.And(*(part for part in conditions if not part.has(sp.oo, -sp.oo)))


def _refuse_mixed_names(
    given: Mapping[str, object], written: dict[str, Rule], rules: Rules, conditions: Boolean
) -> None:
    """Refuse λ_k and μ(k), and a letter that varies in one rule and is a constant elsewhere."""
    constants = (conditions.free_symbols | rules.parameters) - set(rules.coordinates)
    for move in rules.moves:
        varying = written[move.text].source.free_symbols - move.guard.free_symbols
        varying |= {*rules.variables(move)}
        if mixed := varying & constants:
            raise _two_meanings(min(mixed, key=names.order), move.text)
        letters = dict.fromkeys([*rules.coordinates, *sorted(varying, key=names.order)])
        indices = [x.name for x in letters]
        refuse_sequences([move.text], indices)
        refuse_sequences([given[move.text]], indices, sequences_among(constants))
    if sequences := sequences_among(rules.sizes):
        raise InvalidModelError(
            f"the sequence {text(sequences[0])} can be in a weight, but not in a bound or a move"
        )


def _two_meanings(letter: Symbol, rule: str) -> InvalidModelError:
    return InvalidModelError(
        f"{text(letter)} varies in {quoted(rule)}, so it cannot be a constant too; "
        "use another letter for one of them"
    )


def _entries(side: sp.Basic) -> tuple[Expr, ...]:
    return tuple(side) if isinstance(side, sp.Tuple) else (side,)


def _coordinates(rules: dict[str, Rule], where: Boolean) -> tuple[Symbol, ...]:
    """Name each coordinate by the first rule that names it, or else by `where`."""

    def rank(name: Symbol) -> tuple[bool, bool, bool]:
        """Prefer a usual letter, best one that `where` bounds, and then a letter that moves."""
        is_usual = name.name in names.STATE_NAMES
        moves = any(rule.source.has(name) and rule.target.has(name) for rule in rules.values())
        return is_usual and where.has(name), is_usual, moves and not is_usual

    found: list[Symbol | None] = []
    for column in zip(*(_entries(rule.source) for rule in rules.values()), strict=True):
        named = (entry for entry in column if entry.is_Symbol and entry not in found)
        found.append(max(named, key=rank, default=None))
    phases = {x.lts for x in where.atoms(sp.Le, sp.Lt, sp.Ge, sp.Gt) if x.gts.is_Integer}
    spare = sorted(
        where.free_symbols - set(found),
        key=lambda s: (s.name not in names.STATE_NAMES, s not in phases, names.order(s)),
    )
    return tuple(name or (spare.pop(0) if spare else sp.Dummy("k")) for name in found)


def rule_as_move(key: str, rule: Rule, weight: Expr, coordinates: tuple[Symbol, ...]) -> Move:
    """Write a rule in the model's coordinates."""
    renamed, tests = _matched(key, rule, coordinates)
    spread = None if rule.spread is S.true else _index(key, rule, {*renamed, *coordinates})
    target = tuple(entry.xreplace(renamed) for entry in _entries(rule.target))
    tests += sp.And.make_args((rule.guard & rule.spread).xreplace(renamed))
    ranging = [test for test in tests if spread and test.has(spread)]
    guard = sp.And(*(test for test in tests if test not in ranging))
    return Move(key, guard, target, weight.xreplace(renamed), spread, sp.And(*ranging))


def _matched(key: str, rule: Rule, coordinates: tuple[Symbol, ...]) -> tuple[Values, list[Boolean]]:
    """Match a rule's left side: a name stands for its coordinate, and anything else is a test."""
    renamed: Values = {}
    tests = []
    for entry, coordinate in zip(_entries(rule.source), coordinates, strict=True):
        new = entry.free_symbols - set(renamed)
        own = [s for s in new if s in coordinates or s.name in names.STATE_NAMES]
        if entry in new and not entry.name[0].isupper() and entry in rule.target.free_symbols:
            own = [entry]
        if not own:
            tests.append(sp.Eq(coordinate, entry.xreplace(renamed)))
        elif len(own) == 1 and not (offset := entry - own[0]).has(own[0]):
            renamed[own[0]] = coordinate - offset
        else:
            raise InvalidModelError(
                f"in {quoted(key)} the left side should be names or numbers, not {text(entry)}"
            )
    return renamed, tests


def _index(key: str, rule: Rule, taken: set[Symbol]) -> Symbol:
    """Return the index of a `for`: a small letter before a capital, and m in 1 ≤ m ≤ c."""
    new = (rule.spread.free_symbols & rule.target.free_symbols) - taken
    ranks = {s: (s.name[0].isupper(), -rule.spread.count(s)) for s in new}
    best = [s for s in new if ranks[s] == min(ranks.values())]
    if len(best) != 1:
        raise InvalidModelError(
            f"in {quoted(key)} 'for' must bound one new name that the right side uses, "
            "as in 'k -> k + m for m >= 1'"
        )
    return best[0]
