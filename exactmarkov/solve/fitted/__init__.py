"""Formulas for any size that are fitted to exact solutions of small sizes, and then proved.

The fit decides nothing. A formula is returned only if it satisfies the defining equations at a
general state and for general sizes, and the graph shows that they have no other solution.
"""

from exactmarkov.solve.fitted.laws import FITTED_LAW
from exactmarkov.solve.fitted.passages import FITTED, FITTED_ON_SETS

__all__ = ["FITTED", "FITTED_LAW", "FITTED_ON_SETS"]
