"""Rules in several coordinates whose stationary law is a product: Jackson's networks.

Each coordinate is a node, whose *marginal* is the birth-death model with the node's total inflow
as its weight up and its service as its weight down. A node that exchanges nothing with the others
may be any birth-death model.

The product w of the marginals' invariant measures solves the balance equations. Its flows are
sums of short cycles x → x + e_i → … → x + e_j → x, so the model's capacities lie within constant
factors of those of the marginals run independently, and the two are recurrent or transient
together.

Rules that are reversible, and closed networks, have an invariant measure that is one formula on
a polytope. `weights` proves it, and `on_polytope` sums it.
"""

from exactmarkov.solve.product_form.on_polytope import ON_A_POLYTOPE, WITH_LEVELS
from exactmarkov.solve.product_form.solver import PRODUCT_FORM

__all__ = ["ON_A_POLYTOPE", "PRODUCT_FORM", "WITH_LEVELS"]
