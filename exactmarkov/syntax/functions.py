"""The functions that text may call, and the short names under which textbooks print some."""

import math
from collections.abc import Callable
from typing import NamedTuple

import sympy as sp
from sympy import Expr


class Function(NamedTuple):
    """How a function is applied, and the fewest and the most arguments that it takes."""

    apply: Callable[..., Expr]
    fewest: int = 1
    most: float = 1


_OF_ONE = [sp.Abs, sp.floor, sp.ceiling, sp.factorial, sp.exp, sp.sqrt, sp.sin, sp.cos, sp.tan]
_OF_ONE += [sp.sinh, sp.cosh, sp.tanh, sp.atan, sp.acos, sp.asin, sp.erf, sp.erfc, sp.digamma]
#: The functions whose names, in either case, are never those of parameters.
FUNCTIONS = {f.__name__.lower(): Function(f) for f in _OF_ONE} | {
    "min": Function(sp.Min, 2, math.inf),
    "max": Function(sp.Max, 2, math.inf),
    "log": Function(sp.log, 1, 2),
    "ln": Function(sp.log),
    "ceil": Function(sp.ceiling),
    "arctan": Function(sp.atan),
    "arccos": Function(sp.acos),
    "arcsin": Function(sp.asin),
    "mod": Function(sp.Mod, 2, 2),
    "binomial": Function(sp.binomial, 2, 2),
    "choose": Function(sp.binomial, 2, 2),
    "harmonic": Function(sp.harmonic, 1, 2),
    "lambertw": Function(sp.LambertW, 1, 2),
    "lowergamma": Function(sp.lowergamma, 2, 2),
    "uppergamma": Function(sp.uppergamma, 2, 2),
    "polygamma": Function(sp.polygamma, 2, 2),
    "polylog": Function(sp.polylog, 2, 2),
    "besseli": Function(sp.besseli, 2, 2),
}
#: By stem and number of arguments, the names that are functions where they are no parameters.
SHORT = {
    ("C", 2): sp.binomial,
    ("H", 1): sp.harmonic,
    ("H", 2): sp.harmonic,
    ("W", 1): sp.LambertW,
    ("Gamma", 1): sp.gamma,
    ("Gamma", 2): sp.uppergamma,
    ("gamma", 2): sp.lowergamma,
    ("delta", 2): sp.KroneckerDelta,
    ("zeta", 1): sp.zeta,
    ("zeta", 2): sp.zeta,
    ("psi", 1): sp.digamma,
}
#: Those that may have their arguments as a subscript, as H_n has.
LOWERED = ("H", "delta")
#: Those that have their order as a subscript, as I_n(x) has.
OF_AN_ORDER = {"I": sp.besseli, "Li": sp.polylog}
#: Those that SymPy writes out at whole numbers, and how many of their arguments bear on the work.
SPECIAL = {sp.zeta: 2, sp.digamma: 1, sp.polygamma: 2, sp.polylog: 1}
SPECIAL |= {sp.lowergamma: 1, sp.uppergamma: 1}
