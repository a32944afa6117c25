"""The steps by which a mean is derived from the generator. Formulas are in the coordinates."""

from collections.abc import Mapping, Sequence

from sympy import Expr
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.regions.region import Region
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.reasons import Reason
from exactmarkov.solve.equations import FirstStep
from exactmarkov.solve.moments.growth import Plainly


class MomentEquations(Reason):
    """Functions with L f_i = Σ rows[i][j]·f_j, where K is the number of steps so far."""

    time: Expr  # that is asked
    region: Region
    case: Boolean  # of the parameters, for which the equations are written
    fixed: Sequence[tuple[Expr, Expr]]  # linear functions of the state, and their values
    functions: Sequence[Expr]
    rows: Sequence[dict[int, Expr]]
    bound: Plainly | Expr  # why the means are finite: plainly, or by a Lyapunov function


class WholeLaw(Reason):
    """The law that the equations for the indicator of a general state give."""

    law: Distribution


class Martingale(Reason):
    """A polynomial solves a first-step problem, and each path comes to rest."""

    problem: FirstStep
    spreads: Mapping[Expr, Expr]  # of functions whose drift has one sign
    solution: Expr
