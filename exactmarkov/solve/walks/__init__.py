"""Simple walks at a given time: steps of one with constant weights, free or beside walls.

The law of the free walk comes from its generating function, a wall from the reflection principle,
and two walls from the sines that vanish at both.
"""

from exactmarkov.solve.walks.methods import SIMPLE_WALK

__all__ = ["SIMPLE_WALK"]
