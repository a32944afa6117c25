"""The law of a time: its transform, its moments, and its density where that is known."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from numbers import Integral

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra import names
from exactmarkov.algebra.field import Field, factored
from exactmarkov.algebra.printing import mentioned
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import answer, simplified
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.shown import Style
from exactmarkov.errors import InvalidModelError, NoClosedFormError, UndefinedError
from exactmarkov.model.description import read_time, read_variable
from exactmarkov.results import quantiles
from exactmarkov.results.formula import Formula, Scalar
from exactmarkov.results.public import Reasoned, Result
from exactmarkov.syntax.reader import Reader
from exactmarkov.transforms.inversion import FREQUENCY, original_at


@dataclass(frozen=True)
class TimeLaw(ABC):
    """What stands behind a `HittingTime`, of a number of steps or of a continuous time T."""

    discrete: bool
    region: Region

    @property
    def is_unbounded(self) -> bool:
        """Whether its finite values are known to have no bound."""
        return False

    @abstractmethod
    def transform(self, value: Expr) -> Expr:
        """Return E[z^T; T < ∞] or E[e^(-sT); T < ∞] at a value of z or s."""

    @abstractmethod
    def moment(self, order: int) -> Expr:
        """Return E[T^order], for an order of at least 1."""

    @abstractmethod
    def at(self, time: Expr, region: Region, cumulative: bool) -> Expr:
        """Return the mass or the density at a time, or the probability up to it."""

    def beyond(self, time: Expr, region: Region) -> Expr:
        """Return P(T > time)."""
        tail = 1 - (cdf := self.at(time, region, cumulative=True))
        return tail if S.One in sp.Add.make_args(cdf) else simplified(tail, region)

    def variance(self) -> Expr:
        """Return the variance of T."""
        if (mean := self.moment(1)) is S.Infinity:
            return mean
        second = self.moment(2)

        def compute(part: Region) -> Expr:
            square = part.resolve(second)
            return square if square is S.Infinity else square - part.resolve(mean) ** 2

        return answer(self.region, compute)


@dataclass(frozen=True)
class RationalTime(TimeLaw):
    """A time whose transform is a rational function, as in a finite model."""

    function: Expr  # E[e^(-sT)], or for a chain E[s^-T], on T < ∞, with `FREQUENCY` for s
    at_once: Expr  # P(T = 0)

    @property
    def is_unbounded(self) -> bool:
        """That is so if the transform has a pole other than 0."""
        below = factored(self.function)[1].items()
        poles = any(power < 0 and factor != FREQUENCY for factor, power in below)
        return poles and self.function.free_symbols == {FREQUENCY}

    def transform(self, value: Expr) -> Expr:
        """Put a value into the function."""
        if self.discrete and value == 0:
            return self.at_once
        region = self.region.declare(value.free_symbols, ANY if self.discrete else NONNEGATIVE)
        return tidy(self._derivative(0, 1 / value if self.discrete else value), region)

    def _derivative(self, order: int, s: Expr) -> Expr:
        """Return E[T^order·e^(-sT); T < ∞], or for a chain E[T^order·s^-T; T < ∞]."""
        field = Field([self.function, s, FREQUENCY])
        element, slot = field(self.function), field.slot(FREQUENCY)
        for _ in range(order):
            element = -element.derivative(slot) * (field(FREQUENCY) if self.discrete else 1)
        try:
            return field.expr(element.at(slot, field(s)))
        except ZeroDivisionError:
            raise UndefinedError("the transform diverges at this point") from None

    def moment(self, order: int) -> Expr:
        """Differentiate the transform, where T is finite."""
        undiscounted = sp.Integer(self.discrete)
        if self.region.known_sign(missed := 1 - self.transform(undiscounted)):
            return S.Infinity
        value = self._derivative(order, undiscounted)
        return answer(self.region, lambda part: value if part.vanishes(missed) else S.Infinity)

    def at(self, time: Expr, region: Region, cumulative: bool) -> Expr:
        """Invert the transform."""
        if cumulative and not self.discrete and self.at_once not in (0, S.NaN):
            return sp.piecewise_fold(1 - self.beyond(time, region))  # a wait, as 1 - ρ·e^(-at)
        if cumulative:
            function = self.function / (FREQUENCY - int(self.discrete))
        elif self.discrete:
            function = self.function / FREQUENCY
        else:
            function = self.function - self.at_once
        return original_at(function, time, self.discrete, region)

    def beyond(self, time: Expr, region: Region) -> Expr:
        """Invert the transform of the tail."""
        step = int(self.discrete)
        return original_at((1 - self.function) / (FREQUENCY - step), time, self.discrete, region)


@dataclass(frozen=True, eq=False, repr=False)
class HittingTime(Result, Reasoned):
    """The law of the first time in a target, or of a wait. It is defective if that may never end.

    Examples
    --------
    >>> wait = MarkovProcess({("up", "down"): "λ"}).hitting_time("down", "up")
    >>> wait.pdf("t"), wait.mean(), wait.variance()
    (λ·e^(−λt), 1/λ, 1/λ²)
    """

    _law: TimeLaw
    _domain: Region | None = None  # the parameters, if the law has other symbols too

    @property
    def discrete(self) -> bool:
        """Whether T counts the steps of a chain.

        Examples
        --------
        >>> MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).discrete
        True
        """
        return self._law.discrete

    def _only(self, discrete: bool, name: str, other: str) -> None:
        if discrete != self.discrete:
            kind = "chain" if self.discrete else "process"
            raise UndefinedError(f"the hitting time of a {kind} has no {name}; ask for {other}")

    def _at(self, given: object, cumulative: bool) -> Scalar:
        time, region = read_time(given, self.discrete, self._law.region, self._domain)
        return self._scalar(self._law.at(time, region, cumulative), region)

    def _transform(self, value: Expr) -> Scalar:
        region = self._law.region.declare(value.free_symbols, ANY if self.discrete else NONNEGATIVE)
        if self.discrete and not value.free_symbols <= set(self._law.region.symbols):
            region = region.meet_all([(1 + value, NONNEGATIVE), (1 - value, NONNEGATIVE)]) or region
        return self._scalar(self._law.transform(value), region)

    def probability(self) -> Scalar:
        """Return the probability that the target is ever hit.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 2, (0, 2): 1}).hitting_time(1, 0).probability()
        2/3
        """
        return self._transform(sp.Integer(self.discrete))

    def pmf(self, n: object) -> Scalar:
        """Return P(T = n), for a chain.

        Examples
        --------
        >>> MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).pmf(3)
        1/8
        """
        self._only(True, "pmf", "pdf(t)")
        return self._at(n, cumulative=False)

    def pdf(self, t: object) -> Scalar:
        """Return the density at t, for a process; a start inside the target adds an atom at 0.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 2}).hitting_time(1, 0).pdf("t")
        2·e^(−2t)
        """
        self._only(False, "pdf", "pmf(n)")
        return self._at(t, cumulative=False)

    def cdf(self, x: object) -> Scalar:
        """Return P(T ≤ x).

        Examples
        --------
        >>> MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).cdf(3)
        7/8
        """
        return self._at(self._last_time(x), cumulative=True)

    def survival(self, x: object) -> Scalar:
        """Return P(T > x).

        Examples
        --------
        >>> MarkovProcess({(0, 1): "λ"}).hitting_time(1, 0).survival("t")
        e^(−λt)
        """
        time, region = read_time(self._last_time(x), self.discrete, self._law.region, self._domain)
        return self._scalar(self._law.beyond(time, region), region)

    def _last_time(self, x: object) -> object:
        """Round a number down, if T counts steps."""
        if self.discrete and (value := Reader(self._law.region.symbols, [x]).formula(x)).is_number:
            return sp.floor(value)
        return x

    def quantile(self, level: object) -> Scalar:
        """Return the least x with P(T ≤ x) ≥ level; `oo` if there is none.

        Examples
        --------
        >>> MarkovProcess({(0, 1): "λ"}).hitting_time(1, 0).quantile("1/2")
        log(2)/λ
        """
        value, region = quantiles.read_level(level, self._law.region)
        cdf, mass = (
            partial(self._law.at, cumulative=True),
            self._law.transform(S(int(self.discrete))),
        )
        if self._law.is_unbounded and region.is_always_zero(mass - value):
            return S.Infinity
        if self.discrete:
            return self._scalar(
                quantiles.of_integers(cdf, mass, value, (S.Zero, S.Infinity), region), region
            )
        return self._scalar(quantiles.of_time(cdf, mass, value, region), region)

    def pgf(self, z: object) -> Scalar:
        """Return E[z^T; T < ∞], for a chain and |z| ≤ 1.

        Examples
        --------
        >>> MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).pgf("z")
        z/(2 − z)
        """
        self._only(True, "pgf", "laplace(s)")
        value = read_variable(z, self._law.region, "zs", "the transform's variable")
        if value.is_number and abs(value) > 1:
            raise InvalidModelError(
                "the generating function is given for |z| ≤ 1; pgf('z').expr is its formula"
            )
        return self._transform(value)

    def laplace(self, s: object) -> Scalar:
        """Return E[e^(-sT); T < ∞], for a process and s ≥ 0.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 2}).hitting_time(1, 0).laplace("s")
        2/(s + 2)
        """
        self._only(False, "Laplace transform", "pgf(z)")
        value = read_variable(s, self._law.region, "s", "the transform's variable")
        if value.is_number and value < 0:
            raise InvalidModelError(
                "the Laplace transform is given for s ≥ 0; laplace('s').expr is its formula"
            )
        return self._transform(value)

    def moment(self, order: int) -> Scalar:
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
        return self._scalar(self._law.moment(int(order)) if order else S.One, self._law.region)

    def mean(self) -> Scalar:
        """Return E[T].

        Examples
        --------
        >>> MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).mean()
        2
        """
        return self.moment(1)

    def variance(self) -> Scalar:
        """Return the variance of T.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 2}).hitting_time(1, 0).variance()
        1/4
        """
        return self._scalar(self._law.variance(), self._law.region)

    def written(self, style: Style) -> str:
        """Write the transform, which determines the law, or the mean if that has no formula."""
        x = names.unused("zwux" if self.discrete else "suwx", self._law.region.symbols)
        of = x ** sp.Symbol("T") if self.discrete else sp.exp(-sp.Symbol(f"{x}T"))
        try:
            value = self._law.transform(x)
        except NoClosedFormError:
            of, value = sp.Symbol("T"), self._law.moment(1)
        shown = Formula(
            value, self._law.region.declare([x]), S.true if self._stated is None else self._stated
        )
        return f"E[{style.formula(of)}] = {shown._written(style)}"
