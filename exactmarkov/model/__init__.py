"""Validated descriptions of models, the questions that they answer, and the types of results.

A chain's P - I and a process's Q are both *weights*: non-negative off the diagonal, with rows
that sum to zero. A description holds the off-diagonal weights and says which kind of time it has.
"""
