"""Methods for countable rules. Importing the package registers them with `exactmarkov.questions`.

`methods.choose` picks one of a few general methods from the structure of the rules. Each solves
the defining equations identically, so an answer is proved and not guessed.
"""

from exactmarkov.solve.levels import classify, derived, hitting, hitting_law, longrun, rates

__all__ = ["classify", "derived", "hitting", "hitting_law", "longrun", "rates"]
