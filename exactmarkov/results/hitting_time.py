"""The law of a hitting time."""

from dataclasses import dataclass
from numbers import Integral

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.field import Field
from exactmarkov.algebra.piecewise import simplified
from exactmarkov.algebra.reader import Reader
from exactmarkov.algebra.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE
from exactmarkov.algebra.textbook import tidy
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model.description import read_time
from exactmarkov.results.shown import Shown, Style
from exactmarkov.series.transforms import FREQUENCY, original_at


@dataclass(frozen=True, eq=False, repr=False)
class HittingTime(Shown):
    """The law of the first time in a target. It is defective if the target can be missed.

    Examples
    --------
    >>> wait = MarkovProcess({("up", "down"): "λ"}).hitting_time("down", "up")
    >>> wait.pdf("t"), wait.mean(), wait.variance()
    (lamda*exp(-lamda*t), 1/lamda, lamda**(-2))
    """

    _transform: Expr  # E[e^(-sT)], or for a chain E[s^-T], on T < ∞
    _discrete: bool
    _region: Region
    _at_once: Expr  # the probability of starting in the target

    def _only(self, discrete: bool, name: str, other: str) -> None:
        if discrete != self._discrete:
            kind = "chain" if self._discrete else "process"
            raise UndefinedError(f"the hitting time of a {kind} has no {name}; ask for {other}")

    def _original(self, transform: Expr, at: object) -> Expr:
        time, region = read_time(at, self._discrete, self._region)
        return original_at(transform, time, self._discrete, region)

    def _value(self, s: Expr, region: Region) -> Expr:
        field = Field([self._transform, s, FREQUENCY])
        try:
            return tidy(
                field.expr(field(self._transform).at(field.slot(FREQUENCY), field(s))), region
            )
        except ZeroDivisionError:
            raise UndefinedError("the transform diverges at this point") from None

    def probability(self) -> Expr:
        """Return the probability that the target is ever hit."""
        return self._value(sp.Integer(self._discrete), self._region)

    def pmf(self, n: object) -> Expr:
        """Return P(T = n), for a chain."""
        self._only(True, "pmf", "pdf(t)")
        return self._original(self._transform / FREQUENCY, n)

    def pdf(self, t: object) -> Expr:
        """Return the density at t, for a process; a start inside the target adds an atom at 0."""
        self._only(False, "pdf", "pmf(n)")
        return self._original(self._transform - self._at_once, t)

    def cdf(self, x: object) -> Expr:
        """Return P(T ≤ x)."""
        if self._discrete and (value := Reader(self._region.symbols, [x]).formula(x)).is_number:
            x = sp.floor(value)
        return self._original(self._transform / (FREQUENCY - int(self._discrete)), x)

    def pgf(self, z: object) -> Expr:
        """Return E[z^T; T < ∞], for a chain and |z| ≤ 1."""
        self._only(True, "pgf", "laplace(s)")
        value = Reader(self._region.symbols, [z]).formula(z)
        if value.is_number and abs(value) > 1:
            raise InvalidModelError(
                "the generating function is given for |z| ≤ 1; a symbol gives its formula"
            )
        return (
            self._at_once
            if value == 0
            else self._value(1 / value, self._region.declare(value.free_symbols, ANY))
        )

    def laplace(self, s: object) -> Expr:
        """Return E[e^(-sT); T < ∞], for a process and s ≥ 0."""
        self._only(False, "Laplace transform", "pgf(z)")
        value = Reader(self._region.symbols, [s]).formula(s)
        if value.is_number and value < 0:
            raise InvalidModelError(
                "the Laplace transform is given for s ≥ 0; a symbol gives its formula"
            )
        return self._value(value, self._region.declare(value.free_symbols, NONNEGATIVE))

    def moment(self, order: int) -> Expr:
        """Return E[T^order], which is `oo` if the target can be missed."""
        if not isinstance(order, Integral) or not 0 <= order <= 200:
            raise InvalidModelError(
                f"the order of a moment is a whole number from 0 to 200, not {order}"
            )
        if order and self.probability() != 1:
            return S.Infinity
        field = Field([self._transform, FREQUENCY])
        element, slot = field(self._transform), field.slot(FREQUENCY)
        for _ in range(order):
            element = -element.derivative(slot) * (field(FREQUENCY) if self._discrete else 1)
        return (
            tidy(field.expr(element.at(slot, int(self._discrete))), self._region)
            if order
            else S.One
        )

    def mean(self) -> Expr:
        """Return E[T]."""
        return self.moment(1)

    def variance(self) -> Expr:
        """Return the variance of T."""
        mean = self.mean()
        return mean if mean is S.Infinity else simplified(self.moment(2) - mean**2, self._region)

    def written(self, style: Style) -> str:
        """Write the transform, which determines the law."""
        used = {symbol.name for symbol in self._region.symbols}
        x = sp.Symbol(next(n for n in ("zwu" if self._discrete else "suw") + "x" if n not in used))
        power = x ** sp.Symbol("T") if self._discrete else sp.exp(-x * sp.Symbol("T"))
        value = self.pgf(x) if self._discrete else self.laplace(x)
        return f"E[{style.formula(power)}] = {style.formula(value)}"
