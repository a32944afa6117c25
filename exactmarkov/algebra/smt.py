"""Whether sign conditions can hold together, asked of z3 under a resource limit."""

from collections.abc import Callable, Collection, Iterable
from functools import reduce
from operator import mul
from typing import Any

import sympy as sp
from sympy import Expr, Symbol

from exactmarkov.algebra.chart import Bounds
from exactmarkov.algebra.signs import ANY, Fact

_EFFORT = 300_000  # z3's own unit of work, so that the outcome does not depend on the clock
_LARGEST_DEGREE = 40


def may_hold(
    facts: Iterable[Fact], integers: Collection[Symbol], bounds: Callable[[Expr], Bounds | None]
) -> bool:
    """Return False only if z3 proves that no point satisfies all the facts."""
    facts = list(facts)
    if any(
        p.exp.is_Integer and abs(p.exp) > _LARGEST_DEGREE for f, _ in facts for p in f.atoms(sp.Pow)
    ):
        return True
    if not _Problem((), bounds).satisfiable(facts):
        return False
    whole = {symbol for fact, _ in facts for symbol in fact.free_symbols if symbol in integers}
    return not whole or _Problem(whole, bounds).satisfiable(facts)


class _Problem:
    def __init__(
        self, integers: Collection[Symbol], bounds: Callable[[Expr], Bounds | None]
    ) -> None:
        import z3

        self.z3, self.integers, self.bounds = z3, integers, bounds
        self.solver = z3.SimpleSolver() if integers else z3.SolverFor("QF_NRA")
        self.solver.set("rlimit", _EFFORT // 10 if integers else _EFFORT)
        self.atoms: dict[Expr, Any] = {}

    def satisfiable(self, facts: list[Fact]) -> bool:
        for expr, signs in facts:
            x = self.term(expr)
            for excluded in sorted(ANY - signs):
                self.solver.add((x >= 0, x != 0, x <= 0)[excluded + 1])
        return bool(self.solver.check() != self.z3.unsat)

    def term(self, expr: Expr) -> Any:
        if expr.is_Rational:
            return self.z3.Q(expr.p, expr.q)
        if expr.is_Add:
            return self.z3.Sum([self.term(argument) for argument in expr.args])
        if expr.is_Mul:
            return reduce(mul, map(self.term, expr.args))
        if expr.is_Pow and expr.exp.is_Rational:
            base = expr.base if expr.exp.is_Integer else sp.root(expr.base, expr.exp.q)
            power = reduce(
                mul, [self.term(base) if expr.exp.is_Integer else self.atom(base)] * abs(expr.exp.p)
            )
            if expr.exp > 0:
                return power
            self.solver.add(power != 0)
            return 1 / power
        return self.atom(expr)

    def atom(self, expr: Expr) -> Any:
        if expr in self.atoms:
            return self.atoms[expr]
        name = f"x{len(self.atoms)}"
        x = self.z3.ToReal(self.z3.Int(name)) if expr in self.integers else self.z3.Real(name)
        self.atoms[expr] = x
        if expr.is_Pow and expr.exp.is_Rational and expr.exp.p == 1 and expr.exp.q <= 6:
            self.solver.add(x >= 0, reduce(mul, [x] * expr.exp.q) == self.term(expr.base))
        elif isinstance(expr, sp.floor | sp.ceiling):
            gap = self.term(expr.args[0]) - x
            gap = gap if isinstance(expr, sp.floor) else -gap
            self.solver.add(gap >= 0, gap < 1)
        elif isinstance(expr, sp.Mod) and expr.args[1].is_Integer and self.integers:
            times = self.z3.ToReal(self.z3.Int(f"{name}q"))
            self.solver.add(x == self.term(expr.args[0]) - int(expr.args[1]) * times)
        if not expr.is_Symbol and (known := self.bounds(expr)):
            if known.lower is not None and known.upper is not None:
                self.solver.add((x - self.term(known.lower)) * (x - self.term(known.upper)) <= 0)
                self.solver.add(x != self.term(known.upper))
            gap = self.term(known.upper) - x if known.lower is None else x - self.term(known.lower)
            if known.lower is None or known.upper is None:
                self.solver.add(gap >= 0)
            if not known.attained:
                self.solver.add(gap != 0)
        return x
