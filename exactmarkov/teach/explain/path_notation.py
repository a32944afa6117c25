"""Variables along the path, events and means, written as an exercise writes them."""

from __future__ import annotations

from collections.abc import Iterable

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.core.symbol import Str

from exactmarkov.algebra.printing import label, latex_label
from exactmarkov.algebra.roots.implicit import Implicit, Show
from exactmarkov.algebra.signs import RELATIONS, flipped
from exactmarkov.document.equations import Math, formula, letter
from exactmarkov.model.description import Description, StartLaw
from exactmarkov.model.events import Among, Event, Where, is_list
from exactmarkov.model.paths import times
from exactmarkov.model.paths.sentence import Mean
from exactmarkov.model.paths.times import NOW, Time
from exactmarkov.model.paths.variables import (
    INDEX,
    Holds,
    Peak,
    Total,
    Value,
    Variable,
    is_settled,
)
from exactmarkov.model.states import Place

_FIRST_TIME = Math("T", "T")


class _Worded(Implicit):
    """A piece of notation that stands in a formula."""

    def notation(self, show: Show) -> tuple[str, str]:
        return self.args[0].name, self.args[1].name


def as_atom(written: Math) -> Expr:
    """Return some notation as a part of a formula."""
    return _Worded(Str(written.text), Str(written.latex))


def filled(text: str, latex: str, *parts: Math) -> Math:
    """Put some notation into a pattern for each style, at each @."""

    def fill(pattern: str, words: list[str]) -> str:
        first, *gaps = pattern.split("@")
        return first + "".join(word + gap for word, gap in zip(words, gaps, strict=True))

    return Math(fill(text, [x.text for x in parts]), fill(latex, [x.latex for x in parts]))


def _listed(parts: Iterable[Math]) -> Math:
    parts = list(parts)
    return Math(", ".join(x.text for x in parts), r",\, ".join(x.latex for x in parts))


def _below(stem: Math, subscript: Math) -> Math:
    return filled("@_@" if subscript.text.isalnum() else "@_{@}", "@_{@}", stem, subscript)


class PathNotation:
    """The notation for one model; `index` is the letter for the time in a sum."""

    def __init__(self, model: Description, index: Symbol) -> None:
        self.model, self.index = model, index

    def _state(self, place: Place) -> Math:
        state = self.model.state(place)
        return Math(label(state), latex_label(state))

    def _states(self, places: Iterable[Place]) -> Math:
        return _listed(map(self._state, sp.ordered(places)))

    def _name(self, what: Symbol | None) -> Math:
        is_named = what is not None and len(self.model.variables) > 1
        return formula(what) if is_named else letter("X")

    def _at(self, what: Symbol | None, own: Value | None) -> Math:
        """Write the state or a coordinate at the time of a value, or by itself."""
        if own is None:
            return self._name(what)
        time = self.time(own.time)
        time = time if own.held is None else filled("@ − 1", "@ - 1", time)
        name = self._name(what)
        return _below(name, time) if self.model.discrete else filled("@(@)", "@(@)", name, time)

    def membership(self, event: Event, own: Value | None = None) -> Math:
        """Write that the state is in a set, at the time of a value."""
        if isinstance(event, Where):
            names = {x: as_atom(self._at(x, own)) for x in self.model.variables}
            with sp.evaluate(False):
                return formula(event.condition.xreplace(names))
        if len(event.places) == 1:
            patterns = ("@ = @", "@ = @") if event.inside else ("@ ≠ @", r"@ \neq @")
        else:
            patterns = (
                ("@ ∈ {@}", r"@ \in \{@\}") if event.inside else ("@ ∉ {@}", r"@ \notin \{@\}")
            )
        return filled(*patterns, self._at(None, own), self._states(event.places))

    def _target(self, event: Event) -> Math:
        return self._states(event.places) if is_list(event) else self.membership(event, None)

    def time(self, time: Time, stem: Math = _FIRST_TIME) -> Math:
        """Write a stopping time."""
        if isinstance(time, times.Hit):
            target = self._target(time.states)
            if time.avoid is not None:
                target = filled(
                    "@ before @", r"@ \text{ before } @", target, self._target(time.avoid)
                )
            return _below(stem, target)
        if isinstance(time, times.Crossing):
            target = time.moves.target
            end = (
                formula(target if len(target) > 1 else target[0])
                if isinstance(target, sp.Tuple)
                else self._state(target)
            )
            return _below(stem, filled("@ → @", r"@ \to @", self._target(time.moves.source), end))
        if isinstance(time, times.Cover):
            unseen = (i for i in range(time.unseen.bit_length()) if time.unseen >> i & 1)
            return _below(stem, filled("all of @", r"\text{all of } @", self._states(unseen)))
        if isinstance(time, times.Earliest):
            return filled("min(@)", r"\min(@)", _listed(self.time(x, stem) for x in time.times))
        if isinstance(time, times.Then):
            return self._then(time)
        if isinstance(time, times.Steps) and not self.model.discrete:
            return _below(letter("J"), formula(time.count))
        return formula(self._fixed(time))

    def _then(self, time: times.Then) -> Math:
        if isinstance(time.second, times.Delay | times.Steps):
            return filled("@ + @", "@ + @", self.time(time.first), self.time(time.second))
        if time.first == times.Steps(1):
            return self.time(time.second, Math("T⁺", "T^{+}"))
        return self.time(time.second, filled("T^(@)", "T^{(@)}", self.time(time.first)))

    def _fixed(self, time: Time) -> Expr:
        if isinstance(time, times.Deadline):
            return time.at
        if isinstance(time, times.Delay):
            return time.length
        if isinstance(time, times.Running):
            return self.index + time.ahead
        return (
            S(time.count)
            if isinstance(time, times.Steps)
            else S.Zero
            if time is NOW
            else S.Infinity
        )

    def _along(self, own: Total | Peak) -> Math:
        first, last, index = self.time(own.first), self.time(own.last), formula(self.index)
        if isinstance(own, Total) and own.is_clock:
            return last
        if isinstance(own, Total) and own.per_jump:
            return filled("jumps(@)", r"\operatorname{jumps}(@)", last)
        span = filled("@ ≤ @ < @", r"@ \leq @ < @", first, index, last)
        body = self.written(own.body).bracketed()
        if isinstance(own, Peak):
            peak = filled("max_{@} @", r"\max_{@} @", span, body)
            values = [*map(self.written, sp.ordered(own.seen)), peak]
            return filled("max(@)", r"\max(@)", _listed(values)) if own.seen else peak
        if self.model.discrete:
            return filled("Σ_{@} @", r"\sum_{@} @", span, body)
        return filled("∫_{@} @ d@", r"\int_{@} @ \, d@", span, body, index)

    def _event(self, factor: Expr) -> Math | None:
        """Write an indicator as its event."""
        if isinstance(factor, Holds):
            terms = sp.Add.make_args(factor.gap)
            left = sp.Add(*(x for x in terms if not x.could_extract_minus_sign()))
            right, signs = left - factor.gap, factor.signs
            if is_settled(left) or _is_fixed(left):
                left, right, signs = right, left, flipped(signs)
            sides = (as_atom(self.written(side)) for side in (left, right))
            return formula(RELATIONS[signs](*sides, evaluate=False))
        own = factor.quantity if isinstance(factor, Variable) else None
        if isinstance(own, Value) and isinstance(own.what, Among | Where):
            return self.membership(own.what, own)
        return None

    def _atom(self, part: Expr) -> Math:
        if (event := self._event(part)) is not None:
            return filled("1{@}", r"\mathbf{1}\{@\}", event)
        if isinstance(own := part.quantity, Value):
            return self._at(own.what if isinstance(own.what, Symbol) else None, own)
        if not isinstance(own, Total | Peak):
            return formula(S.Infinity)
        runs_on = isinstance(own, Peak) or not (own.is_clock or own.per_jump)
        return self._along(own).enclosed() if runs_on else self._along(own)

    def written(self, expr: Expr) -> Math:
        """Write a formula in variables."""
        if isinstance(expr, Variable) and isinstance(expr.quantity, Total | Peak):
            return self._along(expr.quantity)
        atoms = {part: as_atom(self._atom(part)) for part in expr.atoms(Holds, Variable)}
        return formula(expr.xreplace(atoms | {INDEX: self.index}))

    def events(self, expr: Expr) -> Math | None:
        """Write an indicator as events that all happen, or as a disjoint union of such."""
        ways = []
        for term in sp.Add.make_args(sp.expand_mul(expr, deep=False)):
            events = [self._event(factor) for factor in sp.Mul.make_args(term)]
            if None in events:
                return None
            ways.append(_listed(sorted(filter(None, events), key=lambda event: event.text)))
        return ways[0] if len(ways) == 1 else None

    def start(self, head: Math, start: StartLaw | None) -> Math:
        """Write an operator with its start."""
        (place, *others) = start or [None]
        if others or not isinstance(place, int | Expr | tuple):
            return head
        return _below(head, self._state(place))

    def mean(self, mean: Mean, value: Expr | None = None, head: str = "") -> Math:
        """Write a probability, a mean, a variance or a covariance, with its value."""
        values = list(dict.fromkeys(mean.values))
        event = self.events(values[0]) if len(mean.values) == 1 and not head else None
        inside = event or _listed(map(self.written, values))
        if mean.given != 1:
            given = self.events(mean.given) or filled("@ = 1", "@ = 1", self.written(mean.given))
            inside = filled("@ | @", r"@ \mid @", inside, given)
        head = head or (
            "P" if event else "E" if len(mean.values) == 1 else "Var" if len(values) == 1 else "Cov"
        )
        operator = self.start(Math(head, rf"\operatorname{{{head}}}"), mean.start)
        patterns = ("@[@]", r"@\left[@\right]") if head == "E" else ("@(@)", r"@\left(@\right)")
        return filled(*patterns, operator, inside).worth(value)


def _is_fixed(expr: Expr) -> bool:
    own = expr.quantity if isinstance(expr, Variable) else None
    return isinstance(own, Total) and own.is_clock and isinstance(own.last, times.Deadline)
