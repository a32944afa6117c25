"""Whether sign conditions can hold together, asked of z3 under a resource limit."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterable
from functools import lru_cache
from typing import TYPE_CHECKING

import sympy as sp
from flint import fmpz
from sympy import Expr, Symbol

from exactmarkov.algebra.atoms import is_rational_function
from exactmarkov.algebra.regions.chart import Span
from exactmarkov.algebra.signs import ANY, Fact

if TYPE_CHECKING:
    import z3

# For giving up: past these, the facts are taken to be possible.
_EFFORT = 300_000  # z3's own unit of work, so that the outcome does not depend on the clock
_LARGEST_DEGREE, _DEEPEST_ROOT = 40, 6


def may_hold(
    facts: Iterable[Fact], integers: Collection[Symbol], bounds: Callable[[Expr], Span | None]
) -> bool:
    """Return False only if z3 proves that no point satisfies all the facts."""
    facts = list(facts)
    powers = (p.exp for fact, _ in facts for p in fact.atoms(sp.Pow) if p.exp.is_Integer)
    if any(abs(power) > _LARGEST_DEGREE for power in powers):
        return True
    symbols = {symbol for fact, _ in facts for symbol in fact.free_symbols}
    if _hold_at_ones(facts, symbols):
        return True
    whole = symbols.intersection(integers)
    is_counting = whole == symbols and all(_is_linear(fact) for fact, _ in facts)
    if not is_counting and not _Problem((), bounds).satisfiable(facts):
        return False
    return not whole or _Problem(whole, bounds).satisfiable(facts)


def _hold_at_ones(facts: list[Fact], symbols: set[Symbol]) -> bool:
    """Try the point where each symbol is 1. For speed: that often spares the import of z3."""
    if not all(is_rational_function(fact) for fact, _ in facts):
        return False
    ones = dict.fromkeys(symbols, sp.S.One)
    values = ((fact.xreplace(ones), signs) for fact, signs in facts)
    return all(value.is_Rational and sp.sign(value) in signs for value, signs in values)


def _is_linear(expr: Expr) -> bool:
    """Say whether the reals can add nothing to what z3 finds over the integers."""
    terms = (term.as_coeff_Mul()[1] for term in sp.Add.make_args(expr))
    return all(x.is_Atom or (isinstance(x, sp.Mod) and x.args[1].is_Integer) for x in terms)


class _Session(threading.local):
    """A context of z3 serves one thread, so each has its own, apart from the user's."""

    context: z3.Context | None = None


_SESSION = _Session()


@lru_cache(maxsize=2_000)
def _satisfiable(script: str, whole: bool) -> bool:
    """Ask z3. The main thread only waits for it, and so stays free to take Ctrl-C."""
    from concurrent.futures import ThreadPoolExecutor

    import z3

    context, _SESSION.context = _SESSION.context or z3.Context(), None  # not kept if interrupted
    if threading.current_thread() is not threading.main_thread():
        verdict = _check(script, whole, context)
    else:
        with ThreadPoolExecutor(1) as worker:
            try:
                verdict = worker.submit(_check, script, whole, context).result()
            except BaseException:
                context.interrupt()
                raise
    _SESSION.context = context
    return verdict


def _check(script: str, whole: bool, context: z3.Context) -> bool:
    import z3

    solver = z3.SimpleSolver(context) if whole else z3.SolverFor("QF_NRA", context)
    solver.set("rlimit", _EFFORT // 10 if whole else _EFFORT)
    solver.set("ctrl_c", False)  # or z3 takes the signal for itself, and answers "unknown"
    solver.from_string(script)
    return bool(solver.check() != z3.unsat)


def _applied(operator: str, operands: list[str]) -> str:
    return operands[0] if len(operands) == 1 else f"({operator} {' '.join(operands)})"


class _Problem:
    """Facts written in SMT-LIB, which z3 reads many times faster than its Python terms build."""

    def __init__(self, integers: Collection[Symbol], bounds: Callable[[Expr], Span | None]) -> None:
        self.integers, self.bounds = integers, bounds
        self.lines: list[str] = []
        self.atoms: dict[Expr, str] = {}

    def satisfiable(self, facts: list[Fact]) -> bool:
        for expr, signs in facts:
            x = self.term(expr)
            for excluded in sorted(ANY - signs):
                self.add((">=", "distinct", "<=")[excluded + 1], x)
        return _satisfiable("\n".join(self.lines), bool(self.integers))

    def add(self, relation: str, left: str, right: str = "0.0") -> None:
        self.lines.append(f"(assert ({relation} {left} {right}))")

    def variable(self, name: str, whole: bool) -> str:
        self.lines.append(f"(declare-const {name} {'Int' if whole else 'Real'})")
        return f"(to_real {name})" if whole else name

    def term(self, expr: Expr) -> str:
        if expr.is_Rational:
            size = f"{fmpz(abs(expr.p))}.0"
            size = size if expr.q == 1 else f"(/ {size} {fmpz(expr.q)}.0)"
            return f"(- {size})" if expr.p < 0 else size
        if expr.is_Add or expr.is_Mul:
            return _applied("+" if expr.is_Add else "*", list(map(self.term, expr.args)))
        if expr.is_Pow and expr.exp.is_Rational:
            whole = expr.exp.is_Integer
            base = self.term(expr.base) if whole else self.atom(sp.root(expr.base, expr.exp.q))
            power = f"(let ((base {base})) {_applied('*', ['base'] * abs(expr.exp.p))})"
            if expr.exp > 0:
                return power
            self.add("distinct", power)
            return f"(/ 1.0 {power})"
        return self.atom(expr)

    def atom(self, expr: Expr) -> str:
        """Make a variable, of which only true things are said; so "impossible" is a proof."""
        if expr in self.atoms:
            return self.atoms[expr]
        name = f"x{len(self.atoms)}"
        x = self.atoms[expr] = self.variable(name, expr in self.integers)
        if expr.is_Pow and expr.exp.is_Rational and expr.exp.p == 1 and expr.exp.q <= _DEEPEST_ROOT:
            self.add(">=", x)
            self.add("=", _applied("*", [x] * expr.exp.q), self.term(expr.base))
        elif isinstance(expr, sp.floor | sp.ceiling):
            exact = self.term(expr.args[0])
            gap = f"(- {exact} {x})" if isinstance(expr, sp.floor) else f"(- {x} {exact})"
            self.add(">=", gap)
            self.add("<", gap, "1.0")
        elif isinstance(expr, sp.Mod) and expr.args[1].is_Integer and self.integers:
            times, (value, modulus) = self.variable(f"{name}q", True), map(self.term, expr.args)
            self.add("=", x, f"(- {value} (* {modulus} {times}))")
        if not expr.is_Symbol and (known := self.bounds(expr)):
            self.bound(x, known)
        return x

    def bound(self, x: str, known: Span) -> None:
        lower, upper = (None if end is None else self.term(end) for end in known[:2])
        gap = f"(- {x} {lower})" if lower else f"(- {upper} {x})"
        if lower and upper:
            self.add("<=", f"(* {gap} (- {x} {upper}))")
            self.add("distinct", x, upper)
        else:
            self.add(">=", gap)
        if not known.attained:
            self.add("distinct", gap)
