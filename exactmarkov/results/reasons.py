"""Why an answer is right, as data.

A solver returns its reasons with its answer, in the order of the argument. `teach.explain` has one
way to write each kind, and solves nothing itself, so a derivation cannot contradict the solver.
"""

from collections.abc import Callable, Iterable

from exactmarkov.frozen import Frozen


class Reason(Frozen):
    """One step of an argument. The fields of a subclass are what the solver found there."""


#: Reasons are lazy: they are worked out only for someone who asks for a derivation.
Reasons = Callable[[], Iterable[Reason]]
