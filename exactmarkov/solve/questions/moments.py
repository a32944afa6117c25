"""The mean of one function of the state, which solvers ask where they need no whole law."""

from sympy import Expr, Symbol

from exactmarkov.model.description import StartLaw
from exactmarkov.model.parametric import Parametric
from exactmarkov.model.states import Place
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.equations import Backward
from exactmarkov.solve.question import Question, argument


class MeanAt(Question[Expr], what="a mean at a given time"):
    """The mean of a formula in the model's `variables`, at a time, from one place."""

    function: Expr = argument(Kind.VERBATIM)
    at: Expr = argument(Kind.TIME)
    start: Place = argument(Kind.STATE)

    def equations(self, model: Parametric) -> Backward:
        """Return Kolmogorov's backward equations."""
        return Backward(self.at, self.function, self.start)


class LateMean(Question[Expr], what="a mean in the long run"):
    """The limit of that mean, as a time tends to ∞. It has a value where the mean comes to rest."""

    function: Expr = argument(Kind.VERBATIM)
    time: Symbol = argument(Kind.VERBATIM)
    start: StartLaw = argument(Kind.START)
