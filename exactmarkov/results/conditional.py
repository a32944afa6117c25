"""What results with parameters share: they keep to their condition, and take new names."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Self

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra import names
from exactmarkov.algebra.atoms import has_no_value
from exactmarkov.algebra.field import cancel, coefficients_in
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.regions.conditions import assuming
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.degenerate import worked_out
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.algebra.substitution import substitute
from exactmarkov.algebra.unspecified import LeastSign, Term, gives_sequences
from exactmarkov.errors import InvalidModelError, TooLargeError, UndecidedError, UndefinedError
from exactmarkov.model.domain import Values, broken, incoming, read_values, rebound, spelled
from exactmarkov.model.sequences import subscripted
from exactmarkov.results.calculus import continued
from exactmarkov.results.regions import own_ranges, requirement
from exactmarkov.series.specified import value_of
from exactmarkov.series.sums import with_counted_sums
from exactmarkov.syntax.reader import Reader, named_pairs


class Renamable(ABC):
    """A model or a result, whose parameters can give way to new ones."""

    @property
    @abstractmethod
    def _region(self) -> Region:
        """The values of the parameters for which it is valid."""

    @abstractmethod
    def _rebound(self, values: Values, signed: Collection[Symbol] = ()) -> Self:
        """Put values in the place of parameters. New ones are positive, but for the `signed`."""

    def in_terms_of(
        self, definitions: Mapping[Any, object] | None = None, /, **named: object
    ) -> Self:
        """Rewrite with new parameters, each of which replaces one old one.

        Examples
        --------
        >>> line = MarkovProcess.birth_death("λ", "μ")
        >>> line.in_terms_of(rho="λ/μ").stationary()
        p(j) = (1 − ρ)·ρ^j   for j ≥ 0, if ρ < 1
        >>> line.stationary().mean().in_terms_of(rho="λ/μ")
        ρ/(1 − ρ), if ρ < 1
        """
        result = self
        done: Values = {}
        pairs = named_pairs(definitions, named, "in_terms_of(rho='λ/μ')")
        reader = Reader(self._region.symbols, pairs)
        for name, given in pairs:
            region = result._region
            new = reader.named(name)
            meaning = region.reduce(reader.formula(given).xreplace(done))
            if new in region.symbols:
                raise InvalidModelError(f"{text(new)} is a parameter already; choose a new name")
            if unknown := meaning.free_symbols - set(region.symbols):
                raise InvalidModelError(f"{text(min(unknown, key=names.order))} is not a parameter")
            values = inverted(new, meaning, region)
            result = result._rebound(values, [] if region.known_sign(meaning) == 1 else [new])
            done = {symbol: value.xreplace(values) for symbol, value in done.items()} | values
        return result


def inverted(new: Symbol, meaning: Expr, region: Region) -> Values:
    """Solve new = meaning for one old parameter, a real one of the numerator if possible."""
    top, bottom = cancel(meaning).as_numer_denom()
    for old in sorted(
        meaning.free_symbols,
        key=lambda s: (s in region.integers, not top.has(s), bottom.has(s), names.order(s)),
    ):
        parts = coefficients_in(top - new * bottom, old)
        if parts and len(parts) == 2:
            return {old: cancel(-parts[0] / parts[1])}
    raise InvalidModelError(f"cannot solve {text(new)} = {text(meaning)} for one of the parameters")


class Conditional(Renamable):
    """A result that holds on a region, of which it prints only the `_proviso`."""

    @property
    @abstractmethod
    def _proviso(self) -> Boolean:
        """The part of the condition that a reader would not assume."""

    @abstractmethod
    def _guarded(self, symbols: Collection[Symbol]) -> list[Expr]:
        """Return the exact values, as NaN where these symbols are outside the region."""

    @abstractmethod
    def _within(self, other: Conditional) -> Self:
        """Return the same result under the condition of another too."""

    def subs(self, *given: Any, simultaneous: bool = False, **named: object) -> Any:
        """Put values in the place of parameters, and tidy. They must satisfy `condition`.

        Give keywords, a dict, an old and a new value, or a list of such pairs to apply in turn.

        Examples
        --------
        >>> law = MarkovProcess.birth_death("λ", "μ").stationary()
        >>> law.subs(λ=1, μ=3)[2], law.mean().subs({"λ": 0.5})
        (2/27, 1/(2μ − 1), if μ > 1/2)
        """
        result = self
        for pairs in _steps(given, named, simultaneous):
            result = result._substituted(pairs)
        return result._settled()

    def _substituted(self, pairs: list[tuple[Any, Any]]) -> Self:
        reader = Reader(self._region.symbols)
        keys = (x if subscripted(x, self._region.symbols) else reader.named(x) for x, _ in pairs)
        if len(values := dict(zip(keys, (new for _, new in pairs), strict=True))) < len(pairs):
            raise InvalidModelError("a parameter is given two values")
        result = self._rebound(read_values(self._region, values, {}))
        for new in values.values():
            if isinstance(new, Conditional):
                result = result._within(new)
        return result

    def _settled(self) -> Any:
        """Return the result as the user gets it, after its last step."""
        return self

    def _region_after(self, values: Values, signed: Collection[Symbol]) -> Region:
        """Return the region after a substitution, or refuse values that lie outside it."""
        region = rebound(self._region, values, signed)
        if region := region and assuming(region, substitute(own_ranges(self._region), values)):
            return region
        if gives_sequences(values):
            condition = broken(self._region, values)
            if not condition.has(LeastSign):
                raise self._fails_for(values, condition)
            raise UndefinedError(
                f"{spelled(values)} is outside the domain, where {text(condition)}; if that fails "
                "only by an equality, substitute into the model and ask again"
            )
        if substitute(self._proviso, values) is S.false:
            raise self._fails_for(values, self._proviso)
        raise UndefinedError(
            f"{spelled(values)} is outside the domain, {text(requirement(self._region))}; "
            "on its boundary, substitute into the model and ask again"
        )

    @staticmethod
    def _fails_for(values: Values, condition: Boolean) -> UndefinedError:
        return UndefinedError(
            f"this result holds only if {text(condition)}, and not for {spelled(values)}"
        )


def _steps(
    given: Sequence[Any], named: Mapping[str, object], simultaneous: bool
) -> list[list[tuple[Any, Any]]]:
    """Sort the arguments of `subs` into steps, each of pairs that are put in at once."""
    example = "subs(p='1/2'), subs({'λ': 2}) or subs('λ', 2)"
    if len(given) == 2:
        return [[(given[0], given[1]), *named.items()]]
    if not given or (len(given) == 1 and isinstance(given[0], Mapping | sp.Dict)):
        return [named_pairs(dict(*given), named, example)]
    try:
        (listed,) = given
        pairs = [(old, new) for old, new in listed] + list(named.items())
    except (TypeError, ValueError):
        raise InvalidModelError(f"give values by name, as {example}") from None
    return [pairs] if simultaneous else [[pair] for pair in pairs]


def put(expr: Expr, values: Values, region: Region) -> Expr:
    """Return a formula after a substitution that leads into a region, in textbook form.

    At a removable singularity it is the limit.
    """
    result = substitute(expr, values)
    if result.is_Rational:
        return result
    if expr.has(Term) and not has_no_value(result):
        return answer(region, partial(_specified, result, values))
    if has_no_value(result) and not has_no_value(expr):
        if (result := continued(expr, values, region)) is S.NaN:
            raise UndefinedError(f"this formula has no value for {spelled(values)}")
        return result
    new = incoming(values)
    powers = (p for p in result.atoms(sp.Pow) if not p.exp.is_Rational and p.base.has(*new))
    result = result.xreplace({power: tidied(power.base, region) ** power.exp for power in powers})
    return tidied(with_counted_sums(result, region), region)


def _specified(expr: Expr, values: Values, region: Region) -> Expr:
    """A general answer has no case where there is no value, but also where none was found."""
    if (value := value_of(expr, region)) is S.NaN:
        raise UndefinedError(
            f"this result has no case for {spelled(values)}; "
            "substitute into the model and ask again"
        )
    return value


def tidied(expr: Expr, region: Region) -> Expr:
    """Put an exact formula in textbook form, if that can be done."""
    return combined(sp.Add, [expr], region)


def combined(operation: Callable[..., Expr], operands: list[Expr], region: Region) -> Expr:
    """Work case by case, so that ∞ - ∞ and 1/0 are left without a value, and tidy."""

    def compute(part: Region) -> Expr:
        return worked_out(operation(*map(part.resolve, operands)), part)

    if not sp.Tuple(*operands).has(sp.Float, sp.Order):
        with suppress(UndecidedError, TooLargeError, ZeroDivisionError):
            return answer(region, compute)
    return operation(*operands)
