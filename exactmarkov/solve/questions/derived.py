"""Questions whose answer is another model."""

from exactmarkov.model.description import Description
from exactmarkov.model.parametric import Family
from exactmarkov.solve.arguments import Kind
from exactmarkov.solve.question import Question, argument


class Derived(Question[Description]):
    """A model that is made from the one that is asked."""


class Embedded(Derived, name="embedded", what="the embedded chain", of=Family.PROCESS):
    """The chain of a process's jumps."""


class Sampled(Derived, name="sampled", what="the sampled-time chain", of=Family.PROCESS):
    """The chain I + δQ."""

    delta: object = argument(Kind.VERBATIM)


class Uniformized(Derived, name="uniformized", what="uniformization", of=Family.PROCESS):
    """The chain I + Q/rate."""

    rate: object = argument(Kind.VERBATIM, default=None)


class Truncated(Derived, name="truncated", what="a truncation"):
    """The model on the states up to one, without the moves beyond."""

    last: object = argument(Kind.VERBATIM)


class Reversed(Derived, name="reversed", what="the reversal"):
    """The model run backwards in its steady state."""


class Lumped(Derived, name="lumped", what="lumping"):
    """The model with each part of a partition as one state."""

    partition: object = argument(Kind.VERBATIM)


class Censored(Derived, name="censored", what="censoring"):
    """The model that is watched only while it is in some states."""

    states: object = argument(Kind.VERBATIM)


class CanonicalForm(Derived, name="canonical_form", what="the canonical form"):
    """The model with its transient states first, and then each closed class."""
