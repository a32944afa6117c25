"""The chain of the frequencies in an observed sequence of states."""

import re
from collections import Counter
from collections.abc import Mapping
from io import IOBase
from itertools import islice, pairwise
from typing import Any

from exactmarkov import limits
from exactmarkov.algebra.printing import mentioned
from exactmarkov.errors import InvalidModelError
from exactmarkov.model.finite import Finite
from exactmarkov.model.tables import from_triples, in_proportion_to, labels
from exactmarkov.syntax.reader import is_collection, is_hashable


def from_sequence(observed: Any) -> Finite:
    """Count the moves. A state that is seen only at the end is never left."""
    if isinstance(observed, str) and re.search(r"[\s,;]|->|→", observed):
        raise InvalidModelError(
            "the states may be the words of this text or its characters; "
            "give text.split() or list(text)"
        )
    is_ordered = is_collection(observed) and not isinstance(
        observed, Mapping | set | frozenset | IOBase
    )
    if not (is_ordered or isinstance(observed, str | tuple)) or getattr(observed, "ndim", 1) > 1:
        raise InvalidModelError("give the states in the order in which they were seen, as one list")
    path = list(islice(observed, limits.OBSERVATIONS + 1))
    limits.require(len(path), limits.OBSERVATIONS, "the length of a sequence")
    if len(path) < 2:
        raise InvalidModelError("a sequence needs two states or more, to show a move")
    if not all(map(is_hashable, path)):
        raise InvalidModelError("give one sequence of states; a state with parts is a tuple")
    states = labels(list(dict.fromkeys(path)))
    for state in states:
        if state is None or (str(state) in ("nan", "<NA>", "NaT") and not isinstance(state, str)):
            raise InvalidModelError(f"the sequence has {mentioned(state)}; is a state missing?")
    return in_proportion_to(
        from_triples(
            ((a, b, n) for (a, b), n in Counter(pairwise(path)).items()), states, both_ways=False
        ),
        None,
    )
