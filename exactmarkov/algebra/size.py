"""How long a formula is on the page."""

from functools import lru_cache

from sympy import Basic


@lru_cache(maxsize=50_000)
def size(expr: Basic) -> int:
    """Count the operations that are written: a quick kin of SymPy's `count_ops`."""
    if expr.is_Rational:
        return int(expr.p < 0) + int(expr.q != 1)
    if expr.is_Add:
        minus = sum(term.as_coeff_mul()[0].p < 0 for term in expr.args)
        saved = minus - (minus == len(expr.args))
        return int(len(expr.args) - 1 + sum(map(size, expr.args)) - saved)
    if expr.is_Mul:
        constant, factors = expr.as_coeff_mul()
        below = [f.is_Pow and f.exp.is_Rational and f.exp.p < 0 for f in factors]
        count = len(factors) - 1 + int(constant.p < 0) + int(constant.q != 1)
        count += abs(constant.p) != 1 or all(below)
        return int(count + sum(size(f) - low for f, low in zip(factors, below, strict=True)))
    if expr.is_Pow and expr.exp.is_Rational:
        return size(expr.base) + int(expr.exp.p < 0) + int(abs(expr.exp) != 1)
    return 1 + sum(map(size, expr.args)) if expr.args else 0
