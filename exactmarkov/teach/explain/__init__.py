"""Worked derivations: each kind of reason that a solver gives, in a teacher's words.

Each piece of mathematics carries its value from the solver, so every displayed equation can be
tested.
"""
