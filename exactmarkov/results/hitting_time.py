"""The law of a hitting time."""

from dataclasses import dataclass
from numbers import Integral

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.field import Field
from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NEGATIVE, NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.shown import Shown, Style
from exactmarkov.errors import InvalidModelError, NoClosedFormError, UndefinedError
from exactmarkov.model.description import read_time, read_variable
from exactmarkov.syntax.reader import Reader
from exactmarkov.transforms.inversion import FREQUENCY, original_at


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

    def _argument(self, given: object) -> Expr:
        """Read the argument of the transform."""
        letters = "zs" if self._discrete else "s"
        return read_variable(given, self._region, letters, "the transform's variable")

    def _at(self, at: object, cumulative: bool) -> Expr:
        """Return the mass or the density at a time, or the probability up to it."""
        if cumulative:
            transform = self._transform / (FREQUENCY - int(self._discrete))
        elif self._discrete:
            transform = self._transform / FREQUENCY
        else:
            transform = self._transform - self._at_once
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
        """Return the probability that the target is ever hit.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 2, (0, 2): 1}).hitting_time(1, 0).probability()
        2/3
        """
        return self._value(sp.Integer(self._discrete), self._region)

    def pmf(self, n: object) -> Expr:
        """Return P(T = n), for a chain.

        Examples
        --------
        >>> MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).pmf(3)
        1/8
        """
        self._only(True, "pmf", "pdf(t)")
        return self._at(n, cumulative=False)

    def pdf(self, t: object) -> Expr:
        """Return the density at t, for a process; a start inside the target adds an atom at 0.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 2}).hitting_time(1, 0).pdf("t")
        2*exp(-2*t)
        """
        self._only(False, "pdf", "pmf(n)")
        return self._at(t, cumulative=False)

    def cdf(self, x: object) -> Expr:
        """Return P(T ≤ x).

        Examples
        --------
        >>> MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).cdf(3)
        7/8
        """
        if self._discrete and (value := Reader(self._region.symbols, [x]).formula(x)).is_number:
            x = sp.floor(value)
        return self._at(x, cumulative=True)

    def pgf(self, z: object) -> Expr:
        """Return E[z^T; T < ∞], for a chain and |z| ≤ 1.

        Examples
        --------
        >>> MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).pgf("z")
        z/(2 - z)
        """
        self._only(True, "pgf", "laplace(s)")
        value = self._argument(z)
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
        """Return E[e^(-sT); T < ∞], for a process and s ≥ 0.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 2}).hitting_time(1, 0).laplace("s")
        2/(s + 2)
        """
        self._only(False, "Laplace transform", "pgf(z)")
        value = self._argument(s)
        if value.is_number and value < 0:
            raise InvalidModelError(
                "the Laplace transform is given for s ≥ 0; a symbol gives its formula"
            )
        return self._value(value, self._region.declare(value.free_symbols, NONNEGATIVE))

    def moment(self, order: int) -> Expr:
        """Return E[T^order], which is `oo` if the target can be missed.

        Examples
        --------
        >>> MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).moment(2)
        6
        """
        if not isinstance(order, Integral) or not 0 <= order <= 200:
            raise InvalidModelError(
                f"the order of a moment is a whole number from 0 to 200, not {mentioned(order)}"
            )
        return self._moment(int(order)) if order else S.One

    def _moment(self, order: int) -> Expr:
        missed = 1 - self.probability()
        if self._region.known_sign(missed):
            return S.Infinity
        field = Field([self._transform, FREQUENCY])
        element, slot = field(self._transform), field.slot(FREQUENCY)
        for _ in range(order):
            element = -element.derivative(slot) * (field(FREQUENCY) if self._discrete else 1)
        value = field.expr(element.at(slot, int(self._discrete)))
        if missed == 0:
            return tidy(value, self._region)
        return answer(self._region, lambda part: value if part.vanishes(missed) else S.Infinity)

    def mean(self) -> Expr:
        """Return E[T].

        Examples
        --------
        >>> MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).mean()
        2
        """
        return self.moment(1)

    def variance(self) -> Expr:
        """Return the variance of T.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 2}).hitting_time(1, 0).variance()
        1/4
        """
        mean = self.mean()
        if mean is S.Infinity:
            return mean
        second = self.moment(2)

        def compute(part: Region) -> Expr:
            first = part.resolve(mean)
            return first if first is S.Infinity else part.resolve(second) - first**2

        return answer(self._region, compute)

    def written(self, style: Style) -> str:
        """Write the transform, which determines the law."""
        x = names.unused("zwux" if self._discrete else "suwx", self._region.symbols)
        power = x ** sp.Symbol("T") if self._discrete else sp.exp(-sp.Symbol(f"{x}T"))
        value = self.pgf(x) if self._discrete else self.laplace(x)
        return f"E[{style.formula(power)}] = {style.formula(value)}"


class ComputedTime(HittingTime):
    """A law whose transform is not rational: it is the chance of a hit under discounting."""

    def _discounted(self, rate: Expr, region: Region) -> Expr:
        """Return E[e^(-rate·T); T < ∞], or for a chain E[(1 + rate)^-T; T < ∞]."""
        raise NotImplementedError

    def pgf(self, z: object) -> Expr:
        """Return E[z^T; T < ∞], for a chain; a symbol z lies between 0 and 1."""
        self._only(True, "pgf", "laplace(s)")
        value = self._argument(z)
        if value.is_number and not 0 <= value <= 1:
            raise NoClosedFormError(
                "the generating function is given from 0 to 1; a symbol gives its formula"
            )
        if value == 0:
            return self.cdf(0)
        region = self._region.declare(value.free_symbols)
        return self._discounted(1 / value - 1, region.meet(value - 1, NEGATIVE) or region)

    def laplace(self, s: object) -> Expr:
        """Return E[e^(-sT); T < ∞], for a process; a symbol s is positive."""
        self._only(False, "Laplace transform", "pgf(z)")
        value = self._argument(s)
        if value.is_number and value < 0:
            raise NoClosedFormError(
                "the Laplace transform is given for s ≥ 0; a symbol gives its formula"
            )
        return self._discounted(value, self._region.declare(value.free_symbols))

    def written(self, style: Style) -> str:
        """Write the transform, or the mean if that has no formula."""
        try:
            return super().written(style)
        except NoClosedFormError:
            return f"E[{style.formula(sp.Symbol('T'))}] = {style.formula(self.mean())}"
