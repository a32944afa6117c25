"""A mean on infinitely many states, in pieces that the other solvers find.

The *value* of a term at a place is its mean from there. After the last stage that solves a
first-step problem, and during a stage it is a mean under the law at a time.
"""
