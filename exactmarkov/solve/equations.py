"""The equations that define an answer, as data. q_ij is the weight from i to j, and ν_i = Σ q_ij.

For a chain the weights are the off-diagonal probabilities, so one form serves both kinds of time.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sympy import Expr, S, Symbol

from exactmarkov.model.description import StartLaw
from exactmarkov.model.functions import StateFunction
from exactmarkov.model.states import Place


class Balance(NamedTuple):
    """ν_j·x_j = Σ x_i·q_ij at every state."""

    is_law: bool  # whether the values also add up to 1


class Forward(NamedTuple):
    """x_j(n + 1) − x_j(n), or x_j'(t), is Σ x_i·q_ij − ν_j·x_j; and x(0) is the start."""

    time: Expr
    start: StartLaw  # empty, if every start is meant
    end: Place | None = None  # the one state whose probability is asked
    stops: Sequence[Place] = ()  # a path that meets one of these no longer counts


class Backward(NamedTuple):
    """x_i(n + 1) − x_i(n), or x_i'(t), is Σ q_ij·x_j − ν_i·x_i; and x(0) is a given function.

    The answer is x at one start: the mean of that function at the time.
    """

    time: Expr
    function: Expr
    start: Place


class FirstStep(NamedTuple):
    """(ν_i + discount)·x_i = reward_i + Σ q_ij·x_j, except on the boundary, where x is given.

    The solution that is meant is the mean of the reward that a path earns until it meets the
    boundary, plus the value there; a path that never does adds `otherwise` instead. Where all of
    these are non-negative and `otherwise` is 0, that is the minimal non-negative solution
    (Norris, *Markov Chains*, Theorems 4.2.3 and 4.2.4).
    """

    boundary: Mapping[Place, Expr]
    reward: StateFunction = StateFunction.constant(S.Zero)
    discount: Expr = S.Zero
    otherwise: Expr = S.Zero


class Totals(NamedTuple):
    """x solves a problem, and each of Gx, G²x, … is the total until the boundary of the one before.

    The answer is a formula in their means over the start.
    """

    problem: FirstStep
    means: tuple[Symbol, ...]
    answer: Expr


class FixedPoint(NamedTuple):
    """z = G(z), for a generating function in `Z`, which may be a `Sum` over `K` = 0, 1, ….

    The root that is meant is the limit of 0, G(0), G(G(0)), …, or one term of that sequence.
    """

    pgf: Expr
    iterations: Expr | None = None


class GivenTotal(NamedTuple):
    """x is the law of n at one node, where Π load^n is the weight of numbers with a given total."""

    loads: Sequence[Expr]
    total: Expr
    node: int


Equations = Balance | Forward | Backward | FirstStep | Totals | FixedPoint | GivenTotal
