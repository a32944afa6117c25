"""Validated descriptions of models, and the reading of their states, functions and parameters.

A chain's P - I and a process's Q are both *weights*: non-negative off the diagonal, with rows
that sum to zero. A description holds the off-diagonal weights and says which kind of time it has.
"""
