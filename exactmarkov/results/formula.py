"""A scalar answer with symbols, which knows the condition under which it holds."""

from __future__ import annotations

import operator
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, cmp_to_key
from inspect import ismethod
from typing import Any, TypeAlias

import sympy as sp
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from exactmarkov import limits
from exactmarkov.algebra.certified.enclosure import sign_of_number, to_decimal
from exactmarkov.algebra.certified.nested import with_proved_sums
from exactmarkov.algebra.numbers import exact_number
from exactmarkov.algebra.printers.layout import Arrangement
from exactmarkov.algebra.printing import mentioned, text
from exactmarkov.algebra.regions.conditions import assuming, describe, whole_number
from exactmarkov.algebra.regions.constraints import has_own_range
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import ANY, ZERO
from exactmarkov.algebra.substitution import has_infinite_value, substitute
from exactmarkov.algebra.unspecified import Term, is_sequence, numbered, sequences_among
from exactmarkov.document.shown import LATEX, TEXT, Style
from exactmarkov.errors import InvalidModelError, UndefinedError
from exactmarkov.model import domain
from exactmarkov.model.domain import Premises, Values
from exactmarkov.model.sequences import subscripted
from exactmarkov.results import calculus, solving
from exactmarkov.results.conditional import Conditional, combined, inverted, put, tidied
from exactmarkov.results.constants import Constants
from exactmarkov.results.numeric import numeric, read_count
from exactmarkov.results.plots import plot_formula
from exactmarkov.results.regions import both, closure, not_of, own_ranges, requirement, without
from exactmarkov.syntax.reader import Reader

_SIDES = {None: (1, -1), "+-": (1, -1), "+": (1,), "-": (-1,)}
_PRINT_HOOKS = ("_text", "_latex", "_pretty", "_sympystr", "_sympyrepr")


def _arithmetic(operation: Callable[[Expr, Expr], Expr]) -> tuple[Callable[..., Any], ...]:
    """Return an operator's method, and its reflection."""

    def forward(self: Formula, other: object) -> Any:
        return self._combined(other, operation)

    def reflected(self: Formula, other: object) -> Any:
        return self._combined(other, lambda mine, theirs: operation(theirs, mine))

    return forward, reflected


def _comparison(relation: Callable[[Expr, Expr], Boolean]) -> Callable[..., Any]:
    return lambda self, other: relation(self.expr, _plain(other))


@dataclass(frozen=True, eq=False, repr=False)
class Formula(Conditional):
    """An answer with symbols: `expr` is the SymPy expression, and `condition` says where it holds.

    It prints the part of the condition that a reader would not assume. Its methods take names as
    they were typed, and keep to the condition. It compares and hashes as `expr`, SymPy's
    functions take it as it is, and it forwards all other attributes to `expr`.

    Examples
    --------
    >>> length = MarkovProcess.birth_death("λ", "μ").stationary().mean()
    >>> length
    λ/(μ − λ), if λ < μ
    >>> length.expr, 1 + length
    (lamda/(-lamda + mu), μ/(μ − λ), if λ < μ)
    """

    expr: Expr
    _declared: Region  # it may lack some symbols of `expr`, which may then be any real numbers
    _stated: Boolean = S.true  # the proviso, in any form

    _op_priority = 10.0007  # above SymPy's expressions, so that x·F is one too; below its matrices

    @cached_property
    def _region(self) -> Region:
        return _declaring(self._declared, self.expr)

    @cached_property
    def _proviso(self) -> Boolean:
        if self._stated is S.true:
            return S.true
        premises = Premises.inherited(self._region)._replace(assumption=self._stated)
        return domain.unusual(premises.region(self._region.symbols))

    @property
    def _some_branch(self) -> Boolean:
        """The condition that one of the cases applies."""
        return sp.Or(*(c for _, c in self.expr.args)) if self.expr.is_Piecewise else S.true

    @cached_property
    def condition(self) -> Boolean:
        """All that must hold of the symbols, the model's domain included.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").stationary().mean().condition
        (lamda > 0) & (mu > 0) & (lamda < mu)
        """
        return domain.whole_domain(self._region) & own_ranges(self._region) & self._some_branch

    def _symbol(self, name: object) -> Symbol:
        """Read a parameter. As in SymPy, a Symbol need not occur; text that does not is a slip."""
        symbol = Reader(self._region.symbols).named(_plain(name))
        if isinstance(name, str) and symbol not in self._region.symbols:
            raise domain.not_a_parameter(name, domain.parameters(self._region))
        if is_sequence(symbol):
            raise InvalidModelError(f"{text(symbol)} is a sequence; give it a formula with subs")
        return symbol

    def _value(self, given: object) -> Expr:
        return Reader(self._region.symbols, [given]).formula(given)

    # Values for the parameters.

    def _substituted(self, pairs: list[tuple[Any, Any]]) -> Formula:
        """Follow SymPy: a part of the formula may be replaced, and a foreign Symbol is ignored."""
        result, known = self, []
        for old, new in pairs:
            if subscripted(part := _plain(old), self._region.symbols):
                known.append((part, new))
            elif isinstance(part, Expr) and not part.is_Symbol:
                result = replace(result, expr=result.expr.subs(part, self._value(new)))
                result = result._within(new) if isinstance(new, Formula) else result
            elif self._symbol(old) in self._region.symbols:
                known.append((part, new))
        return Conditional._substituted(result, known) if known else result

    def _require_no_order(self) -> None:
        if self.expr.has(sp.Order):
            raise InvalidModelError("a series has no value; drop its last term with removeO()")

    def _rebound(self, values: Values, signed: Collection[Symbol] = ()) -> Formula:
        if (rest := self.expr.getO()) is not None and rest.has(*values):
            self._require_no_order()
        region = self._region_after(values, signed)
        if substitute(self._some_branch, values) is S.false:
            raise self._fails_for(values, self._some_branch)
        stated = domain.restated(self._stated, self._region, values)
        return Formula(put(self.expr, values, region), region, stated)

    def _settled(self) -> Scalar:
        return scalar(self.expr, self._declared, self._stated)

    def evalf(self, n: int = 15, subs: Mapping[Any, object] | None = None, **_: object) -> Scalar:
        """Round the numbers to n digits, all of them right, after putting in `subs` exactly.

        Examples
        --------
        >>> MarkovProcess({(0, 1): 1}).probability(0, 1, "t").evalf(3, subs={"t": "10^-200"})
        1.00e-200
        """
        exact = self._substituted(list((subs or {}).items()))
        digits = read_count(n, "number of digits", limits.DIGITS)
        return replace(exact, expr=to_decimal(exact.expr, digits))._settled()

    n = evalf

    def __float__(self) -> float:
        raise TypeError(f"{text(self)} is not a number; give its parameters values with subs")

    def function(self, *parameters: str | Symbol) -> Callable[..., Any]:
        """Return a function of floats or arrays, right to 12 digits, and NaN outside `condition`.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", 1).stationary().mean().function("λ")([0.5, 2])
        array([ 1., nan])
        """
        return numeric(self, *parameters)

    def _guarded(self, symbols: Collection[Symbol]) -> list[Expr]:
        self._require_no_order()
        strict = (
            part
            for part in sp.And.make_args(requirement(self._region))
            if part.free_symbols <= set(symbols) and not isinstance(part, sp.Eq | sp.Le | sp.Ge)
        )
        valid = sp.And(*strict, closure(self._region, symbols))
        return [sp.Piecewise((self.expr, valid), evaluate=valid is S.true)]

    def plot(self, axes: Any = None, **ranges: object) -> Any:
        """Draw it over a range (low, high) of one parameter, with a number for each other.

        Examples
        --------
        >>> length = MarkovProcess.birth_death("λ", "μ").stationary().mean()
        >>> length.plot(λ=(0, 0.9), μ=1).get_xlabel()
        'λ'
        """
        given = {self._symbol(name): value for name, value in ranges.items()}
        return plot_formula(self.function(*given), given, self._region.integers, axes)

    # Calculus.

    def _freed(self, x: Symbol) -> Formula:
        """Use up the equations of the condition, such as p + q = 1, so that x can vary alone."""
        result = self
        while True:
            region = result._region
            if x in region.solved and region.solved[x].free_symbols:
                result = result._rebound(inverted(x, region.solved[x], region))
            elif tied := {s: value for s, value in region.solved.items() if value.has(x)}:
                result = result._rebound(tied)
            elif any(signs == ZERO and fact.has(x) for fact, signs in region.facts):
                raise UndefinedError(f"{text(x)} cannot vary alone, as {text(describe(region))}")
            else:
                return result

    def diff(self, *variables: Any, **_: object) -> Scalar:
        """Differentiate, as in `diff("λ")` or `diff("λ", 2)`; a kink is left without a value.

        Examples
        --------
        >>> MarkovProcess.birth_death("λ", "μ").stationary().mean().diff("λ")
        μ/(μ − λ)², if λ < μ
        """
        flat = [x for v in variables for x in (v if isinstance(v, tuple | sp.Tuple) else [v])]
        symbols: list[Symbol] = []
        for item in flat or [self._only_symbol()]:
            if isinstance(item, str | Symbol) or not symbols:
                symbols.append(self._symbol(item))
            else:
                times = read_count(item, "number of derivatives", limits.DEGREE, least=0)
                symbols += [symbols.pop()] * times
        result = self
        for x in symbols:
            free = result._freed(x)
            result = replace(free, expr=calculus.derivative(free.expr, x, free._region))
        return result._settled()

    def _only_symbol(self) -> Symbol:
        if len(symbols := self.expr.free_symbols) > 1:
            raise InvalidModelError("the formula has several parameters; say which one varies")
        return symbols.pop()

    def _approach(
        self, x: object, point: object, side: str | None
    ) -> tuple[Formula, calculus.Approach]:
        self._require_no_order()
        if side not in list(_SIDES):
            raise InvalidModelError(f"dir is '+', '-' or '+-', not {mentioned(side)}")
        symbol = self._only_symbol() if x is None else self._symbol(x)
        if (end := self._value(point)).has(symbol):
            raise InvalidModelError(f"{text(symbol)} cannot tend to {text(end)}")
        free = self._freed(symbol)
        return free, calculus.Approach(free._region, symbol, end, _SIDES[side])

    def limit(self, x: object, xlim: object, dir: str | None = None) -> Scalar:
        """Return the limit as x tends to `xlim` within the condition, in cases where need be.

        Examples
        --------
        >>> line = MarkovProcess.birth_death("λ", "μ", capacity="K")
        >>> line.stationary()[0].limit("K", "oo")
        (μ − λ)/μ if λ < μ; 0 otherwise
        """
        free, approach = self._approach(x, xlim, dir)
        if approach.x in free._region.integers and not approach.point.is_infinite:
            return free.subs(approach.x, approach.point)
        stated = not_of(approach.x, free._proviso) & free._unforeseen(approach)
        return scalar(approach.limit(free.expr), approach.others, stated)

    def _unforeseen(self, approach: calculus.Approach) -> Boolean:
        """Return what an approach needs of the other parameters, unless a reader assumes it."""
        is_plain = approach.point.is_number and not self._proviso.has(approach.x)
        return S.true if is_plain else approach.needs

    def leading_term(self, x: object = None, x0: object = 0) -> Scalar:
        """Return the first term as x tends to 0, or to `x0`.

        Examples
        --------
        >>> MarkovProcess({(0, 1): "λ", (1, 2): "μ"}).probability(0, 2, "t").leading_term("t")
        λμt²/2
        """
        free, approach = self._approach(x, x0, None)
        return free._expansion(approach.leading_term(free.expr), approach)

    def _expansion(self, expr: Expr, approach: calculus.Approach) -> Scalar:
        side = approach.side_taken(self.expr)
        region = self._region.declare(approach.point.free_symbols)
        region = assuming(region, side & approach.needs) or region
        return scalar(expr, region, self._stated & side & self._unforeseen(approach))

    def series(
        self, x: object = None, x0: object = 0, n: int = 6, dir: str | None = None
    ) -> Scalar:
        """Return the series about `x0`, with the terms from order n on as SymPy's `O`.

        Examples
        --------
        >>> MarkovProcess.birth_death("ρ", 1).stationary().mean().series("ρ", 0, 3)
        ρ + ρ² + O(ρ³), if ρ < 1
        """
        free, approach = self._approach(x, x0, dir)
        order = read_count(n, "number of terms", limits.DEGREE, least=0)
        return free._expansion(approach.series(free.expr, order), approach)

    def removeO(self) -> Scalar:
        """Drop the `O` of a series.

        Examples
        --------
        >>> MarkovProcess.birth_death("ρ", 1).stationary().mean().series("ρ", 0, 3).removeO()
        ρ² + ρ, if ρ < 1
        """
        return replace(self, expr=self.expr.removeO())._settled()

    def solve_for(self, x: object, value: object) -> list[Scalar]:
        """List the values of x within the condition at which the formula equals `value`.

        Numbers come in increasing order. A value with symbols says when it is a solution.

        Examples
        --------
        >>> length = MarkovProcess.birth_death("λ", "μ").stationary().mean()
        >>> length.solve_for("μ", 4), length.subs(μ=1).solve_for("λ", -2)
        ([5λ/4], [])
        """
        symbol, target = self._symbol(x), self._value(value)
        if has_infinite_value(target):
            raise InvalidModelError("solve for a finite value; the cases show where it is infinite")
        known = self._within(value) if isinstance(value, Formula) else self
        region = known._region.declare(target.free_symbols)
        gap = Formula(self.expr - target, region)._freed(symbol)
        others, found = without(gap._region, symbol), []
        for root, condition in solving.zeros(gap.expr, symbol, gap._region).items():
            if part := assuming(others, condition):
                stated = describe(part, within=others)
                found.append(Formula(tidied(root, part), part, stated)._settled())
        found = list(dict.fromkeys(found))
        numbers: list[Expr] = [root for root in found if not isinstance(root, Formula)]
        numbers.sort(key=cmp_to_key(_compared))
        return numbers + [root for root in found if isinstance(root, Formula)]

    # Arithmetic, and the ways of a SymPy expression.

    def _within(self, other: Conditional) -> Formula:
        stated = self._stated & Reader(self._region.symbols).adopt(other._proviso)
        return Formula(self.expr, both(self._region, other._region), stated)

    def _combined(self, other: object, operation: Callable[[Expr, Expr], Expr]) -> Any:
        operand = _plain(other) if isinstance(other, Formula | Expr) else exact_number(other)
        if isinstance(other, complex):
            operand = sp.sympify(other)
        if operand is None or operand.is_Matrix:
            return NotImplemented
        known = self._within(other) if isinstance(other, Formula) else self
        operands = [self.expr, Reader(known._region.symbols).adopt(operand)]
        region = _declaring(known._region, operands[1])
        return scalar(combined(operation, operands, region), region, known._stated)

    __add__, __radd__ = _arithmetic(operator.add)
    __sub__, __rsub__ = _arithmetic(operator.sub)
    __mul__, __rmul__ = _arithmetic(operator.mul)
    __truediv__, __rtruediv__ = _arithmetic(operator.truediv)
    __floordiv__, __rfloordiv__ = _arithmetic(operator.floordiv)
    __mod__, __rmod__ = _arithmetic(operator.mod)
    __pow__, __rpow__ = _arithmetic(operator.pow)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __neg__(self) -> Scalar:
        return self * -1

    def __pos__(self) -> Scalar:
        return self

    def __abs__(self) -> Scalar:
        return self._combined(0, lambda mine, _: abs(mine))

    def __eq__(self, other: object) -> bool:
        return bool(self.expr == (other.expr if isinstance(other, Formula) else other))

    def __hash__(self) -> int:
        return hash(self.expr)

    def _sympy_(self) -> Expr:
        return self.expr

    def _provided_(self) -> Boolean:
        """Return what a model that takes this as a value has to assume."""
        condition = self._proviso & self._some_branch
        return sp.And(condition, *map(whole_number, condition.free_symbols & self._region.integers))

    def __getattr__(self, name: str) -> Any:
        if name in _PRINT_HOOKS:
            return lambda printer, **_: _printed(self.expr, printer)
        if name.startswith("_") and name.endswith("code"):  # as `lambdify` asks for
            return lambda printer, **_: printer._print(self.expr)
        if name.startswith("_"):
            raise AttributeError(name)
        if not ismethod(member := getattr(self.expr, name)):
            return member
        return lambda *given, **named: member(*map(self._with_symbols, given), **named)

    def _with_symbols(self, given: object) -> object:
        """Read the names of parameters in an argument of SymPy's, as in `coeff("λ")`."""
        if type(given) is tuple:
            return tuple(map(self._with_symbols, given))
        with suppress(InvalidModelError):
            return self._symbol(given) if isinstance(given, str) else given
        return given

    def _written(self, style: Style) -> str:
        constants = Constants(self._region.symbols, sp.Tuple(self.expr, self._proviso))
        written, proviso = style.formula(constants(self.expr)), constants.within(self._proviso)
        if self.expr.is_Piecewise and proviso is not S.true:
            written += style.words(", provided that ") + style.formula(proviso)
        else:
            written += style.provided(proviso)
        return style.words(", ").join([written, *constants.rows(style)])

    def __repr__(self) -> str:
        return self._written(TEXT)

    def __format__(self, spec: str) -> str:
        return format(repr(self), spec)

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self._written(LATEX)}$"


#: A scalar answer: a `Formula` if it holds symbols, and else a SymPy number.
Scalar: TypeAlias = Formula | Expr


def scalar(expr: Expr, region: Region, stated: Boolean = S.true) -> Scalar:
    """Return a number as it is, and else a `Formula` that prints `stated` as its condition.

    If all its terms are at numbers, such as λ_0, they become parameters in their own right.
    """
    if sequences_among(region.symbols) and not (plain := numbered(expr)).has(Term):
        expr, region = plain, region.declare(plain.free_symbols - expr.free_symbols)
    return Formula(expr, region, stated) if _has_symbols(expr) else with_proved_sums(expr)


def _has_symbols(expr: Expr) -> bool:
    """Stop at the first symbol; `free_symbols` would read all of a long formula."""
    if expr.is_Add or expr.is_Mul or expr.is_Pow:
        return any(map(_has_symbols, expr.args))
    return bool(expr.free_symbols)


def _compared(one: Expr, other: Expr) -> int:
    return sign_of_number(one - other)


def _plain(value: Any) -> Any:
    return value.expr if isinstance(value, Formula) else value


def _declaring(region: Region, expr: Expr) -> Region:
    new = expr.free_symbols
    return region.declare(filter(has_own_range, new)).declare(new, ANY)


def _printed(expr: Expr, printer: Any) -> Any:
    """Print `expr` alone. This library's printers choose their letters as they begin."""
    return printer.doprint(expr) if isinstance(printer, Arrangement) else printer._print(expr)
