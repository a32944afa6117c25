"""The order of terms and factors, which text and LaTeX share: 1 − ρ, never −ρ + 1."""

from collections.abc import Callable, Sequence
from itertools import permutations, product
from typing import ClassVar, Protocol, runtime_checkable

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.atoms import outermost
from exactmarkov.algebra.printers.letters import Letters
from exactmarkov.algebra.signs import ANY, NONNEGATIVE, SIGNS, goes_left
from exactmarkov.algebra.signs import relation as written_fact
from exactmarkov.algebra.unspecified import INDEX, STATEMENTS, Converges, LeastSign, Term

_TIME = sp.Symbol("t")
_LONG_SUM, _LONG_FACTOR = 200, 20  # for speed: from so many terms on, SymPy's sorting is skipped


@runtime_checkable
class _Respelled(Protocol):
    """A node that is worked with in one form, and printed in another."""

    def as_printed(self) -> Expr: ...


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


def _is_wholeness(condition: Boolean) -> bool:
    """Say whether a condition is mod(N, 1) = 0, which is how a domain says that N is an integer."""
    if not isinstance(condition, sp.Eq) or not isinstance(condition.lhs, sp.Mod):
        return False
    return bool(condition.lhs.args[1] == 1 and condition.rhs == 0)


def _clause_order(clause: Boolean) -> tuple[object, ...]:
    """Order the parts of a condition: equations first, then brackets, and N ∈ ℤ last."""
    compound, equation = isinstance(clause, sp.And | sp.Or), isinstance(clause, sp.Eq)
    return _is_wholeness(clause), compound, not equation, sp.default_sort_key(clause)


def _chained(parts: Sequence[Boolean]) -> list[list[Boolean]]:
    """Group the parts of a conjunction, so that c > 1 and c ≤ 2 become the chain 1 < c ≤ 2."""
    rising = {
        part: part.reversed if isinstance(part, sp.Gt | sp.Ge) else part
        for part in parts
        if isinstance(part, sp.Lt | sp.Le | sp.Gt | sp.Ge) and not part.has(*STATEMENTS)
    }
    for (part, low), (_, high) in permutations(list(rising.items()), 2):
        if low.args == (0, high.lhs + high.rhs):  # 0 ≤ j + n and j ≤ n are −n ≤ j ≤ n
            rising[part] = low.func(-high.rhs, high.lhs, evaluate=False)
    chains = [[part] for part in parts]

    def links(low: list[Boolean], high: list[Boolean]) -> bool:
        if low[-1] not in rising or high[0] not in rising:
            return False
        middle = rising[low[-1]].rhs
        return bool(middle == rising[high[0]].lhs and not middle.is_number)

    while pair := next((pair for pair in permutations(chains, 2) if links(*pair)), None):
        low, high = pair
        chains.remove(high)
        low.extend(high)
    return [[rising[part] for part in chain] if len(chain) > 1 else chain for chain in chains]


def _is_chain(condition: Boolean) -> bool:
    return isinstance(condition, sp.And) and len(_chained(condition.args)) == 1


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


def _is_all_minus(factor: Expr) -> bool:
    """Say whether a factor is a whole power of a sum such as −a − b."""
    base, power = factor.args if factor.is_Pow else (factor, S.One)
    return bool(base.is_Add and power.is_Integer and all(map(is_minus, base.args)))


def _signs_out(term: Expr) -> Expr:
    """Write x/(−a − b) as −x/(a + b), and (y − x)/(−a − b) as (x − y)/(a + b)."""
    if term.is_Add or not any(map(_is_all_minus, sp.Mul.make_args(term))):
        return term
    constant, factors = term.as_coeff_mul()
    turned = [factor for factor in factors if _is_all_minus(factor)]
    sign = (-1) ** sum(abs(int(factor.as_base_exp()[1])) for factor in turned)
    differences = [
        f for f in factors if f.is_Add and f not in turned and any(map(is_minus, f.args))
    ]
    if constant * sign < 0 and differences:
        turned, sign = [*turned, differences[0]], -sign
    powers = ((*f.as_base_exp(), f) for f in factors)
    return sp.Mul(constant * sign, *((-base) ** n if f in turned else f for base, n, f in powers))


def _terms(expr: Expr) -> list[Expr]:
    """Order a sum: rising powers after a leading constant, and a positive term first."""
    if expr.getO() is not None:  # a truncated series rises to its O(·)
        variables = expr.getO().variables
        return sorted(
            expr.args, key=lambda x: (x.is_Order, _degree(x.as_independent(*variables)[1]))
        )
    terms = expr.as_ordered_terms() if len(expr.args) < _LONG_SUM else list(expr.args)
    terms = list(map(_signs_out, terms))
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
    parts = (term.as_coeff_Mul()[1] for term in expr.args)
    return all(part.is_Rational or isinstance(part, sp.Symbol | Term) for part in parts)


def _common_denominator(expr: Expr) -> int:
    """Return d if a sum reads best as (…)/d."""
    denominators = {term.as_coeff_Mul()[0].as_numer_denom()[1] for term in expr.args}
    parts = [term.as_coeff_Mul()[1] for term in expr.args]
    tall = any(_is_tall(factor) for part in parts for factor in sp.Mul.make_args(part))
    plain = not tall and not any(_fraction(part)[1] for part in parts)
    return int(denominators.pop()) if len(denominators) == 1 and plain else 1


def _rank(factor: Expr) -> tuple[int, object]:
    """Order factors: numbers, symbols, sums, t and binomials, eˣ, other powers, functions, Σ."""
    base, exponent = factor.as_base_exp()
    if factor.is_number and exponent.is_Rational:
        rank = 0
    elif runs_on(factor):
        rank = 7
    elif isinstance(factor, sp.binomial | sp.rf):
        rank = 3
    elif exponent.is_Rational:
        is_letter = base.is_Symbol or isinstance(base, Term)
        rank = 3 if base == _TIME else 1 if is_letter else 2 if base.is_Add else 6
    else:
        rank = 4 if base is S.Exp1 else 5
    return rank, sp.default_sort_key(base) if len(base.args) < _LONG_FACTOR else ()


def is_decay(power: Expr) -> bool:
    """Say whether a power is one such as 2^-n, which reads better as (1/2)^n."""
    whole_base = power.is_Pow and power.base.is_Integer and power.base > 1
    return bool(whole_base and is_minus(power.exp) and not power.is_number)


def _roots_joined(factors: Sequence[Expr]) -> Sequence[Expr]:
    """Write √a·√b as √(ab), unless both may be imaginary."""
    roots = [f for f in factors if f.is_Pow and f.exp is S.Half and f.free_symbols]
    signed = [root for root in roots if any(n < 0 for n in root.base.atoms(sp.Number))]
    if len(roots) < 2 or len(signed) > 1:
        return factors
    joined = sp.Pow(sp.Mul(*(root.base for root in roots)), S.Half, evaluate=False)
    return [*(f for f in factors if f not in roots), joined]


def _fraction(expr: Expr) -> tuple[list[Expr], list[Expr]]:
    """Return the factors of a product above and below the line, without its sign."""
    constant, factors = expr.as_coeff_mul()
    factors = _roots_joined(factors)
    above, below = ([] if n == 1 else [n] for n in abs(constant).as_numer_denom())
    for factor in sorted(factors, key=_rank):
        inverse = factor.is_Pow and is_minus(factor.exp)
        if is_decay(factor) and all(f is factor or f.is_Add or f.is_number for f in factors):
            above.append(sp.Pow(1 / factor.base, -factor.exp, evaluate=False))
        elif inverse and (factor.exp.is_Rational or len(factors) > 1):
            below.append(factor.base if factor.exp == -1 else sp.Pow(factor.base, -factor.exp))
        else:
            above.append(factor)
    return above, below


def _is_tall(factor: Expr) -> bool:
    """Say whether a factor is too tall to stand above a fraction bar, as (2/3)^j or a sum is."""
    if factor.is_Pow and not factor.exp.is_Rational:
        return bool(factor.base.as_numer_denom()[1] != 1 or is_decay(factor))
    return runs_on(factor)


def leads_with_fraction(above: list[Expr], below: list[Expr]) -> bool:
    """Say whether to write (5/12)(2/3)^j and not 5(2/3)^j/12."""
    return bool(below and above and _is_tall(above[-1]))


class Arrangement:
    """What both printers share: the letters, and the layout of sums, products and conditions."""

    #: How the printer spells "-", "and", "<=" and so on, where not as they stand.
    _signs: ClassVar[dict[str, str]]
    letters: Letters
    _print: Callable[[object], str]
    _quotient: Callable[[list[Expr], list[Expr]], str]
    _bracketed: Callable[[str], str]

    def _sign(self, plain: str) -> str:
        return self._signs.get(plain, plain)

    def doprint(self, expr: object) -> str:
        """Write a whole formula."""
        if isinstance(expr, Expr):
            sums = (node for node in expr.atoms(sp.RootSum) if isinstance(node, _Respelled))
            expr = expr.xreplace({node: node.as_printed() for node in sums})
        self.letters = Letters(expr)
        return self._print(expr)

    def _print_Add(self, expr: Expr, order: object = None) -> str:
        if (denominator := _common_denominator(expr)) > 1:
            whole = sp.Add(*(term * denominator for term in expr.args))
            return self._quotient([whole], [sp.Integer(denominator)])
        words = []
        for term in _terms(expr):
            if is_minus(term):
                words += [self._sign("-"), self._operand(-term, is_sum(-term))]
            else:
                words += ["+", self._print(term)]
        return words[0].removeprefix("+") + " ".join(words[1:])

    def _print_Mul(self, expr: Expr) -> str:
        expr = _signs_out(expr)
        if not (expr.is_Mul or expr.is_Pow):
            return self._print(expr)
        minus = self._sign("-") if expr.as_coeff_mul()[0] < 0 else ""
        return minus + self._quotient(*_fraction(expr))

    def _operand(self, expr: Expr, in_brackets: bool) -> str:
        return self._bracketed(self._print(expr)) if in_brackets else self._print(expr)

    def _range(self, expr: Expr) -> tuple[str, str, str, str]:
        """Write the index, the two ends and the term of the outermost sum or product."""
        index, first, last, term = outermost(expr)
        ends = self._print(first), self._print(last)
        with self.letters.binding(index):
            body = self._quotient([term], [])
            return self._print(index), *ends, self._bracketed(body) if is_minus(term) else body

    def _roots(self, expr: sp.RootSum) -> tuple[str, str, str]:
        """Write the variable, the polynomial and the term of a sum over roots."""
        (root,) = expr.fun.variables
        with self.letters.binding(root):
            zero = self._print(expr.poly.as_expr(root))
            return self._print(root), zero, self._quotient([expr.fun.expr], [])

    def _print_ImaginaryUnit(self, _: Expr) -> str:
        taken = self.letters.is_taken("i")
        return self._print(sp.Pow(-1, S.Half, evaluate=False)) if taken else "i"

    def _print_Relational(self, relation: sp.Rel) -> str:
        if isinstance(relation.rhs, STATEMENTS):
            relation = relation.reversed
        if isinstance(relation.lhs, Converges):
            sign = "<" if 1 in SIGNS[type(relation)] else "=="
            return (
                f"{self._print(relation.lhs.args[0])} {self._sign(sign)} {self._print(S.Infinity)}"
            )
        if isinstance(relation.lhs, LeastSign):
            return self._for_all(relation.lhs, SIGNS[type(relation)])
        if _is_wholeness(relation):
            return self._print(relation.lhs.args[0]) + self._sign(" ∈ ℤ")
        if not isinstance(relation, sp.Eq) and goes_left(relation.rhs, relation.lhs):
            relation = relation.reversed  # undo the order that SymPy's Piecewise gives
        return f" {self._sign(relation.rel_op)} ".join(map(self._print, relation.args))

    def _for_all(self, statement: LeastSign, signs: frozenset[int]) -> str:
        """Write "p_k < 1 for k ≥ 0", or that this is not so."""
        if not signs <= NONNEGATIVE:
            return self._sign("not ") + self._bracketed(self._for_all(statement, ANY - signs))
        index, (first, last) = INDEX, statement.ends
        if first == last or not statement.at(index).has(index):
            return self._print(written_fact((statement.at(first), signs)))
        low, high, at_most = self._print(first), self._print(last), self._sign("<=")
        with self.letters.binding(index):
            claim, k = self._print(written_fact((statement.at(index), signs))), self._print(index)
        if last is S.Infinity:
            return f"{claim}{self._sign(' for ')}{k} {self._sign('>=')} {low}"
        return f"{claim}{self._sign(' for ')}{low} {at_most} {k} {at_most} {high}"

    def _print_And(self, condition: Boolean) -> str:
        word = self._sign(" and " if isinstance(condition, sp.And) else " or ")
        parts = sorted(condition.args, key=_clause_order)
        clauses = _chained(parts) if isinstance(condition, sp.And) else [[x] for x in parts]
        return word.join(map(self._clause, clauses))

    def _clause(self, links: list[Boolean]) -> str:
        """Write one part of a condition, or rising inequalities as a chain."""
        first, *others = links
        if not others:
            return self._operand(first, isinstance(first, sp.And | sp.Or) and not _is_chain(first))
        rest = (f"{self._sign(link.rel_op)} {self._print(link.rhs)}" for link in links)
        return " ".join([self._print(first.lhs), *rest])

    _print_Or = _print_And

    def _in_words(self, condition: Boolean) -> str:
        """Write a condition by "and" and "or" alone."""
        return self._print(sp.to_nnf(condition, simplify=False))

    _print_Xor = _print_Implies = _print_Equivalent = _print_ITE = _in_words

    def _print_Range(self, states: sp.Range) -> str:
        first, stop, step = states.args
        if first.is_infinite:
            ends = [None, 0, None] if stop.is_infinite else [None, stop - 2 * step, stop - step]
        else:
            ends = [first, first + step, None] if stop.is_infinite else [first, None, stop - step]
        if (stop - first).is_Integer and len(states) < len(ends):
            ends = list(states)
        words = (self._sign("…") if x is None else self._print(x) for x in ends)
        return self._sign("{%s}") % ", ".join(words)

    def _print_frozenset(self, members: frozenset[object]) -> str:
        written = sorted(map(self._print, members), key=lambda word: (len(word), word))
        return self._sign("{%s}") % ", ".join(written)

    def _print_Union(self, states: sp.Union) -> str:
        return self._sign(" ∪ ").join(map(self._print, states.args))

    def _print_Complement(self, states: sp.Complement) -> str:
        return self._sign(" ∖ ").join(map(self._print, states.args))

    def _print_Not(self, condition: Boolean) -> str:
        if sp.logic.boolalg.is_literal(condition):
            return self._sign("not ") + self._operand(condition.args[0], True)
        return self._in_words(condition)
