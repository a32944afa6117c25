"""Checking answers that were worked out by hand.

An answer to an `Asked` question is read in a `Scope` and set against the library's own as a list
of claims, each of which says that two formulas, or two conditions, are equal on a region. A claim
is proved by algebra or refuted at a point. For a wrong answer, the question's defining equations
say where it fails, and a table of mistakes says why.
"""
