"""Methods for birth-death models.

With w_0 = 1 and w_{k+1} = w_k·up_k/down_{k+1}, a class is an electrical line: state k has mass
w_k, and the edge from k to k + 1 has resistance 1/(w_k·up_k). Every answer is a sum over these.
"""

from exactmarkov.solve.birth_death import (  # noqa: F401  (they register their methods)
    classes,
    derived,
    duration,
    evolution,
    longrun,
    passage,
    structure,
)
from exactmarkov.solve.birth_death.solver import BIRTH_DEATH

__all__ = ["BIRTH_DEATH"]
