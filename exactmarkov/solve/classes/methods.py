"""The questions that any solver answers once it has a view of the classes."""

from collections.abc import Callable
from typing import Any, TypeVar

from exactmarkov.solve.classes import longrun, structure
from exactmarkov.solve.classes.view import AnyClasses
from exactmarkov.solve.questions import longrun as of_long_run
from exactmarkov.solve.questions import structure as of_structure
from exactmarkov.solve.solver import Solver

M = TypeVar("M")
_Method = Callable[[AnyClasses, Any], object]
_METHODS: dict[type, _Method] = {
    of_structure.CommunicatingClasses: structure.communicating_classes,
    of_structure.RecurrentClasses: structure.recurrent_classes,
    of_structure.TransientStates: structure.transient_states,
    of_structure.AbsorbingStates: structure.absorbing_states,
    of_structure.IsIrreducible: structure.is_irreducible,
    of_structure.Period: structure.period,
    of_structure.Classify: structure.classify,
    of_long_run.Stationary: longrun.stationary,
    of_long_run.StationaryDistributions: longrun.stationary_distributions,
    of_long_run.InvariantMeasure: longrun.invariant_measure,
    of_long_run.TransitionRate: longrun.transition_rate,
    of_long_run.HoldingTimeSeries: longrun.holding_time_series,
}


def answer_from_classes(solver: Solver[M], view: Callable[[M], AnyClasses]) -> None:
    """Give a solver the methods that follow from its view of a model's classes."""

    def through_view(method: _Method) -> Callable[[M, Any], object]:
        return lambda model, question: method(view(model), question)

    solver.methods.update({kind: through_view(method) for kind, method in _METHODS.items()})
