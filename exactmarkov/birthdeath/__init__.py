"""Methods for birth-death models. Importing the package registers them as `questions`.

With w_0 = 1 and w_{k+1} = w_k·up_k/down_{k+1}, a class is an electrical line: state k has mass
w_k, and the edge from k to k + 1 has resistance 1/(w_k·up_k). Every answer is a sum over these.
"""

from exactmarkov.birthdeath import (
    classify,
    derived,
    duration,
    longrun,
    passage,
    structure,
    transient,
)

__all__ = ["classify", "derived", "duration", "longrun", "passage", "structure", "transient"]
