"""The order of terms and factors, which text and LaTeX share: 1 − ρ, never −ρ + 1."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.printers.letters import Letters
from exactmarkov.algebra.signs import goes_left

_TIME = sp.Symbol("t")


def is_sum(expr: Expr) -> bool:
    """Say whether an expression is printed as several terms."""
    return bool(expr.is_Add or (isinstance(expr, sp.UnevaluatedExpr) and is_sum(expr.args[0])))


def runs_on(expr: Expr) -> bool:
    """Say whether an expression is a Σ or a ∏, which would take in a factor that follows it."""
    return isinstance(expr, sp.Sum | sp.Product | sp.RootSum)


def enclosed(factors: list[Expr], position: int) -> bool:
    """Say whether a factor needs brackets: a sum of terms, or a Σ that others follow."""
    factor = factors[position]
    return is_sum(factor) or (runs_on(factor) and position < len(factors) - 1)


def turned(relation: Any) -> Any:
    """Undo the order that SymPy's Piecewise gives to the sides of an inequality."""
    return (
        relation.reversed
        if not isinstance(relation, sp.Eq) and goes_left(relation.rhs, relation.lhs)
        else relation
    )


def is_wholeness(condition: Boolean) -> bool:
    """Say whether a condition is mod(N, 1) = 0, which is how a domain says that N is an integer."""
    if not isinstance(condition, sp.Eq) or not isinstance(condition.lhs, sp.Mod):
        return False
    return bool(condition.lhs.args[1] == 1 and condition.rhs == 0)


def clauses(condition: Any) -> list[Any]:
    """Order the parts of a condition: equations first, then brackets, and N ∈ ℤ last."""
    return sorted(
        condition.args,
        key=lambda c: (
            is_wholeness(c),
            isinstance(c, sp.And | sp.Or),
            not isinstance(c, sp.Eq),
            sp.default_sort_key(c),
        ),
    )


def lead_in(conditions: Sequence[Boolean], position: int) -> str:
    """Return the words before the condition of a case, which holds only if no earlier one does."""
    if conditions[position] is S.true:
        return "otherwise"
    stands_alone = all(_exclusive(other, conditions[position]) for other in conditions[:position])
    return "if" if stands_alone else "else if"


def _exclusive(one: Boolean, other: Boolean) -> bool:
    """Say whether two conditions plainly contradict each other, as λ < μ and λ = μ do."""
    tests = ([x for x in sp.And.make_args(c) if x.is_Relational] for c in (one, other))
    pairs = (pair for a, b in product(*tests) for pair in ((a, b), (a, b.reversed), (b, a)))
    return any(_contradicts(*pair) for pair in pairs)


def _contradicts(first: sp.Rel, second: sp.Rel) -> bool:
    if first.args == second.args:
        return not any(first.func(sign, 0) and second.func(sign, 0) for sign in (-1, 0, 1))
    is_value = isinstance(first, sp.Eq) and first.lhs == second.lhs and first.rhs.is_Rational
    return bool(is_value and second.rhs.is_Rational and not second.func(first.rhs, second.rhs))


def is_minus(term: Expr) -> bool:
    """Say whether a term has a negative coefficient."""
    return bool(term.as_coeff_Mul()[0].is_negative)


def _terms(expr: Expr) -> list[Expr]:
    """Order a sum: rising powers after a leading constant, and a positive term first."""
    terms = expr.as_ordered_terms() if len(expr.args) < 200 else list(expr.args)
    constant = expr.as_coeff_Add()[0]
    if constant > 0 and (not _is_linear(expr) or any(map(is_minus, terms))):
        rest = [term for term in terms if term != constant]
        terms = [constant, *sorted(rest, key=_degree)]
    if all(_degree(term) < 0 for term in terms):
        terms = terms[::-1]
    if is_minus(terms[0]):
        terms = sorted(terms, key=is_minus)
    return list(terms)


def _degree(term: Expr) -> float:
    powers = [factor.as_base_exp()[1] for factor in sp.Mul.make_args(term) if not factor.is_number]
    return sum(float(power) if power.is_Rational else 100 for power in powers)


def _is_linear(expr: Expr) -> bool:
    return all(term.is_Rational or term.as_coeff_Mul()[1].is_Symbol for term in expr.args)


def _common_denominator(expr: Expr) -> int:
    """Return d if a sum reads best as (…)/d."""
    denominators = {term.as_coeff_Mul()[0].as_numer_denom()[1] for term in expr.args}
    parts = [term.as_coeff_Mul()[1] for term in expr.args]
    tall = any(_is_tall(factor) for part in parts for factor in sp.Mul.make_args(part))
    plain = not tall and not any(fraction(part)[2] for part in parts)
    return int(denominators.pop()) if len(denominators) == 1 and plain else 1


def _rank(factor: Expr) -> tuple[int, Any]:
    base, exponent = factor.as_base_exp()
    if factor.is_number and exponent.is_Rational:
        rank = 0
    elif runs_on(factor):
        rank = 7
    elif isinstance(factor, sp.binomial | sp.rf):
        rank = 3
    elif exponent.is_Rational:
        rank = 3 if base == _TIME else 1 if base.is_Symbol else 2 if base.is_Add else 6
    else:
        rank = 4 if base is S.Exp1 else 5
    return rank, sp.default_sort_key(base) if len(base.args) < 20 else ()


def is_decay(power: Expr) -> bool:
    """Say whether a power is one such as 2^-n, which reads better as (1/2)^n."""
    return bool(
        power.is_Pow
        and power.base.is_Integer
        and power.base > 1
        and is_minus(power.exp)
        and not power.is_number
    )


def fraction(expr: Expr) -> tuple[bool, list[Expr], list[Expr]]:
    """Return whether a product is negative, and the factors above and below the line."""
    constant, factors = expr.as_coeff_mul()
    roots = [f for f in factors if f.is_Pow and f.exp is S.Half and f.free_symbols]
    signed = [root for root in roots if any(n < 0 for n in root.base.atoms(sp.Number))]
    if len(roots) > 1 and len(signed) < 2:  # √a·√b is √(ab), unless both may be imaginary
        joined = sp.Pow(sp.Mul(*(root.base for root in roots)), S.Half, evaluate=False)
        factors = (*(f for f in factors if f not in roots), joined)
    above, below = [], []
    for factor in sorted(factors, key=_rank):
        if is_decay(factor) and all(f is factor or f.is_Add or f.is_number for f in factors):
            above.append(sp.Pow(1 / factor.base, -factor.exp, evaluate=False))
        elif (
            factor.is_Pow and is_minus(factor.exp) and (factor.exp.is_Rational or len(factors) > 1)
        ):
            below.append(factor.base if factor.exp == -1 else sp.Pow(factor.base, -factor.exp))
        else:
            above.append(factor)
    top, bottom = abs(constant).as_numer_denom()
    return bool(constant < 0), [top] * (top != 1) + above, [bottom] * (bottom != 1) + below


def _is_tall(factor: Expr) -> bool:
    """Say whether a factor is too tall to stand above a fraction bar, as (2/3)^j or a sum is."""
    if factor.is_Pow and not factor.exp.is_Rational:
        return bool(factor.base.as_numer_denom()[1] != 1 or is_decay(factor))
    return runs_on(factor)


def leads_with_fraction(above: list[Expr], below: list[Expr]) -> bool:
    """Say whether to write (5/12)(2/3)^j and not 5(2/3)^j/12."""
    return bool(below and above and _is_tall(above[-1]))


class Layout:
    """What both printers share: the letters, and the layout of sums and of negations."""

    minus: str
    _negation: str
    _braces: str
    _dots: str
    _union: str
    _without: str
    letters: Letters
    _print: Any
    _quotient: Any
    _bracketed: Callable[[str], str]

    def doprint(self, expr: object) -> str:
        """Write a whole formula."""
        self.letters = Letters(expr)
        return str(self._print(expr))

    def _print_Add(self, expr: Expr, order: object = None) -> str:
        if (denominator := _common_denominator(expr)) > 1:
            whole = sp.Add(*(term * denominator for term in expr.args))
            return str(self._quotient([whole], [sp.Integer(denominator)]))
        words = []
        for term in _terms(expr):
            if not is_minus(term):
                words += ["+", self._print(term)]
            elif is_sum(-term):
                words += [self.minus, self._bracketed(self._print(-term))]
            else:
                words += [self.minus, self._print(-term)]
        return (self.minus if words[0] != "+" else "") + " ".join(words[1:])

    def _range(self, expr: Expr) -> tuple[str, str, str, str]:
        """Write the index, the two ends and the term of the outermost sum or product."""
        *inner, (index, first, last) = expr.limits
        term = expr.func(expr.function, *inner) if inner else expr.function
        ends = self._print(first), self._print(last)
        with self.letters.binding(index):
            written = self._quotient([term], [])
            return (
                self._print(index),
                *ends,
                self._bracketed(written) if is_minus(term) else written,
            )

    def _roots(self, expr: sp.RootSum) -> tuple[str, str, str]:
        """Write the variable, the polynomial and the term of a sum over roots."""
        (root,) = expr.fun.variables
        with self.letters.binding(root):
            zero = self._print(expr.poly.as_expr(root))
            return self._print(root), zero, self._quotient([expr.fun.expr], [])

    def _print_ImaginaryUnit(self, _: Expr) -> str:
        return (
            self._print(sp.Pow(-1, S.Half, evaluate=False)) if self.letters.is_taken("i") else "i"
        )

    def _in_words(self, condition: Boolean) -> str:
        """Write a condition by "and" and "or" alone."""
        return str(self._print(sp.to_nnf(condition, simplify=False)))

    _print_Xor = _print_Implies = _print_Equivalent = _print_ITE = _in_words

    def _print_Range(self, states: sp.Range) -> str:
        first, stop, step = states.args
        if first.is_infinite:
            ends = [None, 0, None] if stop.is_infinite else [None, stop - 2 * step, stop - step]
        else:
            ends = [first, first + step, None] if stop.is_infinite else [first, None, stop - step]
        if (stop - first).is_Integer and len(states) < len(ends):
            ends = list(states)
        return self._braces % ", ".join(self._dots if x is None else self._print(x) for x in ends)

    def _print_frozenset(self, members: frozenset[object]) -> str:
        written = sorted(map(self._print, members), key=lambda word: (len(word), word))
        return self._braces % ", ".join(written)

    def _print_Union(self, states: sp.Union) -> str:
        return self._union.join(map(self._print, states.args))

    def _print_Complement(self, states: sp.Complement) -> str:
        return self._without.join(map(self._print, states.args))

    def _print_Not(self, condition: Boolean) -> str:
        if sp.logic.boolalg.is_literal(condition):
            return f"{self._negation}{self._bracketed(self._print(condition.args[0]))}"
        return self._in_words(condition)
