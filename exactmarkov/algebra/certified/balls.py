"""Formulas evaluated in FLINT's ball arithmetic, where each result holds the true value.

A value is an exact fraction for as long as it is short, and a complex ball after that. So with
enough precision a rational formula is exact, and its ties and zeros are seen as such.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, reduce
from threading import RLock
from typing import Any, Protocol, TypeAlias, runtime_checkable

import sympy as sp
from flint import acb, acb_poly, arb, ctx, fmpq, fmpq_poly, fmpz
from sympy import Basic, Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra.atoms import outermost
from exactmarkov.algebra.field import coefficients_in
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.signs import SIGNS, Signs
from exactmarkov.algebra.unspecified import INDEX, LeastSign
from exactmarkov.errors import UndecidedError

#: An `fmpq` or an `acb`; FLINT's stubs do not know that the two mix.
Value: TypeAlias = Any
Valuation: TypeAlias = Mapping[Symbol, Value]
Evaluator: TypeAlias = Callable[[Valuation], Value]

_LOCK = RLock()  # FLINT has one working precision for all threads
_EXACT_SHARE = 4  # for speed: a fraction is exact up to so many times the precision in length
_CENTRED_ABOVE = 15  # for speed: the degree past which roots are sought around their mean
_SUMMED_UP_TO = 10**5  # for speed: on ₁F₁(1; 251; 240), FLINT's own choice takes seconds and fails

_CIRCULAR = (sp.sin, sp.cos, sp.tan, sp.cot, sp.sinh, sp.cosh, sp.tanh, sp.coth)
_INVERSES = (sp.asin, sp.acos, sp.atan, sp.asinh, sp.acosh, sp.atanh)
#: Functions of one argument, with the name of the method that both `arb` and `acb` have for each.
METHODS = {kind: kind.__name__ for kind in (*_CIRCULAR, *_INVERSES, sp.erf, sp.erfc, sp.erfi)}


class ImpreciseError(Exception):
    """The balls are too wide to go on; a higher precision may do."""


@runtime_checkable
class Enclosable(Protocol):
    """A kind of expression that finds its own ball."""

    def enclosure(self, point: Valuation) -> Value:
        """Return the value at a point, at the working precision."""


@contextmanager
def precision(bits: int) -> Iterator[None]:
    """Set the working precision. All ball arithmetic happens in such a block."""
    with _LOCK, ctx.workprec(bits):
        yield


def ball(expr: Expr, point: Valuation | None = None) -> acb:
    """Return a ball around a constant, or around a formula at a point, at the working precision.

    Raises ZeroDivisionError if it has no finite value, and ImpreciseError.

    Examples
    --------
    >>> with precision(30):
    ...     print(ball(sp.sqrt(2)))
    [1.4142136 +/- 4...e-8]
    """
    return acb(formula(expr)(point or {}))


@lru_cache(maxsize=2_000)
def formula(expr: Basic) -> Evaluator:
    """Return a function from the values of the symbols to that of a formula or a condition."""
    if expr.is_Rational:
        constant = fmpq(expr.p, expr.q)
        return lambda _: _short(constant)
    if expr.is_Symbol:
        return operator.itemgetter(expr)
    if expr.is_Float:
        return formula(sp.Rational(expr))
    if function := _FUNCTIONS.get(sp.Add if expr.is_Add else type(expr)):
        parts = [formula(argument) for argument in expr.args]
        return lambda point: function(*[part(point) for part in parts])
    if not expr.is_Pow and isinstance(expr, Enclosable):
        return expr.enclosure
    for kind, build in _FORMS:
        if isinstance(expr, kind):
            return build(expr)
    return lambda point: _worked_out(expr, point)


def substituted(expr: Basic, point: Valuation) -> Basic:
    """Put the values of a point, which must be exact, into an expression."""
    symbols = expr.free_symbols
    if not all(isinstance(point[symbol], fmpq) for symbol in symbols):
        raise ImpreciseError
    return expr.xreplace({symbol: rational(point[symbol]) for symbol in symbols})


def _worked_out(expr: Basic, point: Valuation) -> Value:
    """Leave an unknown function to SymPy, which may write it in known ones at a point."""
    if expr.free_symbols:
        return formula(substituted(expr, point))({})
    raise UndecidedError(f"no proved digits are known for the function {type(expr).__name__}")


def _short(value: Value) -> Value:
    if type(value) is fmpq and value.height_bits() > _EXACT_SHARE * ctx.prec:
        return acb(value)
    return value


def whole(value: Value) -> int | None:
    """Return a value as an integer, if it is known to be one."""
    return int(value.p) if type(value) is fmpq and value.q == 1 else None


def sign(value: Value) -> int:
    """Return the sign of the real part; raise ImpreciseError if the ball does not show it."""
    real = value if type(value) is fmpq else value.real
    if not (real > 0 or real < 0 or real == 0):
        raise ImpreciseError
    return int(real > 0) - int(real < 0)


def _no_value() -> Value:
    raise ZeroDivisionError


def _power(base: Value, exponent: Value) -> Value:
    if base == 0:
        return fmpq(0) ** sign(exponent)
    if type(base) is fmpq and type(exponent) is fmpq:
        top, bottom = int(exponent.p), int(exponent.q)
        if base == 1 or (base == -1 and bottom == 1):
            return base ** (top % 2)
        if base.height_bits() * max(abs(top), bottom) <= _EXACT_SHARE * ctx.prec:
            if bottom == 1:
                return base**top
            root = base > 0 and fmpq(base.p.root(bottom), base.q.root(bottom))
            if root and root**bottom == base:
                return root**top
    return acb(base) ** exponent


def _gamma(x: Value) -> Value:
    count = whole(x)
    if count is not None and count <= 0:
        raise ZeroDivisionError
    if count is not None and count * count.bit_length() <= _EXACT_SHARE * ctx.prec:
        return fmpq(fmpz.fac_ui(x.p - 1))
    return acb(x).gamma()


def _over_gamma(x: Value) -> Value:
    try:
        return 1 / _gamma(x)
    except ZeroDivisionError:
        return fmpq(0)


def _rising(x: Value, length: Value) -> Value:
    count, start = whole(length), whole(x)
    if count is None or count < 0:
        return _gamma(x + length) * _over_gamma(x)
    if start is not None and start <= 0 < start + count:
        return fmpq(0)
    if type(x) is fmpq and count * (x.height_bits() + count.bit_length()) <= ctx.prec:
        return reduce(operator.mul, (x + n for n in range(count)), fmpq(1))
    return acb(x).rising(count)


def _binomial(top: Value, bottom: Value) -> Value:
    if (count := whole(bottom)) is not None and count < 0:
        return fmpq(0)
    return _rising(top - bottom + 1, bottom) * _over_gamma(bottom + 1)


def _harmonic(x: Value, order: Value = 1) -> Value:
    if x == 0:
        return x
    if order == 1:
        return acb(x + 1).digamma() + arb.const_euler()
    return acb(order).zeta() - acb(order).zeta(acb(x + 1))


def _floor(x: Value) -> Value:
    lower = x.floor() if type(x) is fmpq else x.real.floor().unique_fmpz()
    if lower is None:
        raise ImpreciseError
    return fmpq(lower)


def _extreme(pick: Callable[..., Value], of_balls: Callable[[arb, arb], arb]) -> Value:
    def extreme(*values: Value) -> Value:
        if all(type(value) is fmpq for value in values):
            return pick(values)
        return acb(reduce(of_balls, (acb(value).real for value in values)))

    return extreme


def _of_ball(method: Callable[[acb], Value]) -> Callable[[Value], Value]:
    return lambda x: acb(method(acb(x)))


def _comparison(signs: Signs) -> Callable[[Value, Value], bool]:
    return lambda left, right: sign(left - right) in signs


_FUNCTIONS: dict[type, Callable[..., Value]] = {
    sp.Add: lambda *terms: _short(reduce(operator.add, terms)),
    sp.Mul: lambda *factors: _short(reduce(operator.mul, factors)),
    sp.exp: lambda x: fmpq(1) if x == 0 else acb(x).exp(),
    sp.log: lambda x: _no_value() if x == 0 else acb(x).log(),
    sp.gamma: _gamma,
    sp.factorial: lambda x: _gamma(x + 1),
    sp.rf: _rising,
    sp.ff: lambda x, length: _rising(x - length + 1, length),
    sp.binomial: _binomial,
    sp.harmonic: _harmonic,
    sp.floor: _floor,
    sp.ceiling: lambda x: -_floor(-x),
    sp.Mod: lambda x, modulus: x - modulus * _floor(x / modulus),
    sp.Abs: lambda x: abs(x) if type(x) is fmpq else acb(abs(x)),
    sp.sign: lambda x: fmpq(sign(x)),
    sp.Min: _extreme(min, arb.min),
    sp.Max: _extreme(max, arb.max),
    sp.KroneckerDelta: lambda i, j: fmpq(int(sign(i - j) == 0)),
    sp.atan2: lambda y, x: acb(arb.atan2(acb(y).real, acb(x).real)),
    sp.zeta: lambda s, start=1: acb(s).zeta(acb(start)),
    sp.polygamma: lambda order, x: acb(x).polygamma(acb(order)),
    sp.polylog: lambda s, z: acb(z).polylog(acb(s)),
    sp.lerchphi: lambda z, s, start: acb(z).lerch_phi(acb(s), acb(start)),
    sp.besseli: lambda order, z: acb(z).bessel_i(acb(order)),
    sp.besselj: lambda order, z: acb(z).bessel_j(acb(order)),
    sp.lowergamma: lambda s, z: acb(z).gamma_lower(acb(s)),
    sp.uppergamma: lambda s, z: acb(z).gamma_upper(acb(s)),
    sp.LambertW: lambda z, branch=0: acb(z).lambertw(int(branch)),
    sp.UnevaluatedExpr: lambda x: x,
    **{relation: _comparison(signs) for relation, signs in SIGNS.items()},
    sp.Not: operator.not_,
    type(S.true): lambda: True,
    type(S.false): lambda: False,
    type(S.Pi): acb.pi,
    type(S.Exp1): lambda: acb(1).exp(),
    type(S.EulerGamma): lambda: acb(arb.const_euler()),
    type(S.Catalan): lambda: acb(arb.const_catalan()),
    type(S.GoldenRatio): lambda: (1 + acb(5).sqrt()) / 2,
    type(S.ImaginaryUnit): lambda: acb(0, 1),
    **dict.fromkeys(map(type, (S.NaN, S.ComplexInfinity, S.Infinity, -S.Infinity)), _no_value),
    sp.re: _of_ball(lambda x: x.real),
    sp.im: _of_ball(lambda x: x.imag),
    sp.conjugate: _of_ball(acb.conjugate),
    sp.arg: _of_ball(acb.arg),
    **{kind: _of_ball(operator.methodcaller(name)) for kind, name in METHODS.items()},
    sp.Ei: _of_ball(acb.ei),
    sp.loggamma: _of_ball(acb.lgamma),
}


def _of_power(power: Expr) -> Evaluator:
    if isinstance(power.base, sp.gamma | sp.factorial) and power.exp.is_negative:  # 1/(-1)! is 0
        shift = int(isinstance(power.base, sp.factorial))
        inner, times = formula(power.base.args[0] + shift), formula(-power.exp)
        return lambda point: _power(_over_gamma(inner(point)), times(point))
    base, exponent = map(formula, power.args)
    return lambda point: _power(base(point), exponent(point))


def _of_cases(cases: Expr) -> Evaluator:
    pairs = [(formula(value), formula(condition)) for value, condition in cases.args]

    def chosen(point: Valuation) -> Value:
        value = next((value for value, holds in pairs if holds(point)), None)
        return _no_value() if value is None else value(point)

    return chosen


def _of_connective(condition: Basic) -> Evaluator:
    """Stop at the first part that decides: a later one may have no value there."""
    join, parts = all if isinstance(condition, sp.And) else any, list(map(formula, condition.args))
    return lambda point: join(part(point) for part in parts)


def _of_hypergeometric(series: Expr) -> Evaluator:
    tops, bottoms = (list(map(formula, side)) for side in (series.ap, series.bq))
    argument = formula(series.argument)

    def summed(point: Valuation) -> Value:
        z, terms = acb(argument(point)), -1  # FLINT then chooses its method
        if len(tops) == len(bottoms) == 1 and z.imag.is_zero() and 0 < z.real < _SUMMED_UP_TO:
            terms = 3 * int(z.real.upper().ceil().unique_fmpz() or 0) + ctx.prec
        above: list[Value] = [acb(top(point)) for top in tops]
        below: list[Value] = [acb(bottom(point)) for bottom in bottoms]
        value = z.hypgeom(above, below, n=terms)
        is_sharp = terms < 0 or 2 * value.rel_accuracy_bits() > ctx.prec
        return value if is_sharp else z.hypgeom(above, below)

    return summed


class _Accumulation:
    """A finite sum or product. It keeps its partial results, for use inside another sum."""

    def __init__(self, node: Expr) -> None:
        self.index, first, last, body = outermost(node)
        self.symbols = list(body.free_symbols - {self.index})
        self.body, self.first, self.last = formula(body), formula(first), formula(last)
        self.adds = isinstance(node, sp.Sum)
        self.key: object = None
        self.partials: list[Value] = []

    def __call__(self, point: Valuation) -> Value:
        first, last = self.first(point), self.last(point)
        if (count := whole(last - first + 1)) is None:
            raise ZeroDivisionError
        if count >= 0:
            return self.partial(point, first, count)
        between = self.partial(point, last + 1, -count)  # SymPy's meaning of a reversed range
        return -between if self.adds else 1 / between

    def partial(self, point: Valuation, first: Value, count: int) -> Value:
        limits.require(count, limits.TERMS, "the number of terms in a sum or product")
        key = ctx.prec, first, [point[symbol] for symbol in self.symbols]
        if key != self.key:
            self.key, self.partials = None, [fmpq(0 if self.adds else 1)]
            self.key = key
        partials, join = self.partials, operator.add if self.adds else operator.mul
        for done in range(len(partials) - 1, count):
            term = self.body({**point, self.index: first + done})
            partials.append(_short(join(partials[-1], term)))
        return partials[count]


def _of_accumulation(node: Expr) -> Evaluator:
    if any(end.is_infinite for end in node.limits[-1]):
        raise UndecidedError("no proved digits are known for an infinite Sum or Product of SymPy's")
    return _Accumulation(node)


def _of_root_sum(total: Expr) -> Evaluator:
    (root,), body = total.fun.variables, formula(total.fun.expr)
    poly, x = total.expr, total.poly.gen

    def added(point: Valuation) -> Value:
        found = roots(coefficients(poly, x, point))
        return sum((body({**point, root: value}) for value in found), acb(0))

    return added


def _of_indexed_root(root: Expr) -> Evaluator:
    """SymPy counts the real roots upwards, and can say where any other one lies."""
    parts = [fmpq(part.p, part.q) for part in reversed(root.poly.all_coeffs())]

    def named(_: Valuation) -> Value:
        found = roots(parts)
        real = sorted((x for x in found if x.imag.is_zero()), key=lambda x: x.real.mid())
        if root.index < len(real):
            return real[root.index]
        for bits in range(ctx.prec):
            near = root.eval_rational(S.Half**bits).as_real_imag()
            around = acb(*(arb(fmpq(x.p, x.q), fmpq(1, 2**bits)) for x in near))
            if len(inside := [x for x in found if x.overlaps(around)]) == 1:
                return inside[0]
        raise ImpreciseError

    return named


def _of_least_sign(statement: LeastSign) -> Evaluator:
    """A rational function has its least sign at an end of a range, or beside a zero or a pole."""

    def least(point: Valuation) -> Value:
        there = substituted(statement, point)
        term, (first, last) = there.at(INDEX), there.ends
        places = {first, first + 1}
        for side in sp.fraction(sp.together(term)) if term.has(INDEX) else ():
            if coefficients_in(side, INDEX) is None:
                raise UndecidedError("only a rational function has its signs proved at a point")
            for root in roots(coefficients(side, INDEX, {})):
                middle = sp.floor(float(root.real.mid()))
                places |= {middle + step for step in range(-1, 3)}
        inside = (fmpq(int(k)) for k in places if first <= k <= last)
        return fmpq(min((sign(formula(term)({INDEX: k})) for k in inside), default=1))

    return least


_FORMS: list[tuple[Any, Callable[[Any], Evaluator]]] = [
    (sp.Pow, _of_power),
    (LeastSign, _of_least_sign),
    (sp.Piecewise, _of_cases),
    (sp.And | sp.Or, _of_connective),
    (sp.hyper, _of_hypergeometric),
    (sp.Sum | sp.Product, _of_accumulation),
    (sp.RootSum, _of_root_sum),
    (sp.CRootOf, _of_indexed_root),
]


def coefficients(poly: Expr, x: Symbol, point: Valuation) -> list[Value]:
    """Return the coefficients of a polynomial in x at a point, lowest first."""
    parts = [part(point) for part in _coefficients(poly, x)]
    while len(parts) > 1 and parts[-1] == 0:
        parts.pop()
    return parts


@lru_cache(maxsize=200)
def _coefficients(poly: Expr, x: Symbol) -> list[Evaluator]:
    """Keep rational coefficients exact, however long, so that their roots are cached."""
    parts = coefficients_in(poly, x) or []
    return list(map(_exactly if all(part.is_Rational for part in parts) else formula, parts))


def _exactly(number: Expr) -> Evaluator:
    value = fmpq(number.p, number.q)
    return lambda _: value


def roots(parts: Sequence[Value]) -> Sequence[acb]:
    """Return a ball around each root of a polynomial, given by its coefficients, lowest first.

    If those are exact, a real root has an imaginary part of exactly 0. If not, the roots must
    be simple.
    """
    if all(type(part) is fmpq for part in parts):
        return _rational_roots(tuple(parts), ctx.prec)
    poly: Any = acb_poly(list(parts))
    try:
        return poly.roots(tol=poly.root_bound() * arb(2) ** (-ctx.prec // 2), maxprec=4 * ctx.prec)
    except ValueError:
        raise ImpreciseError from None


@lru_cache(maxsize=200)
def _rational_roots(parts: tuple[fmpq, ...], bits: int) -> Sequence[acb]:
    """The search is some thirty times as fast at degree 400 if the roots lie around the origin."""
    poly: Any = fmpq_poly(list(parts))
    degree = poly.degree()
    if degree > _CENTRED_ABOVE:
        centre = fmpq((-16 * poly[degree - 1] / poly[degree] / degree).floor(), 16)
        with precision(bits + 64):
            moved = poly(fmpq_poly([centre, 1]))
            found = [root + centre for root, count in moved.complex_roots() for _ in range(count)]
        if all(root.rel_accuracy_bits() >= bits for root in found):
            return found
    return [root for root, count in poly.complex_roots() for _ in range(count)]
