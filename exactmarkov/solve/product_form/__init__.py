"""Rules in several coordinates whose stationary law is a product: Jackson's networks.

Each coordinate is a node, whose *marginal* is the birth-death model with the node's total inflow
as its weight up and its service as its weight down. A node that exchanges nothing with the others
may be any birth-death model.

The product w of the marginals' invariant measures solves the balance equations. Its flows are
sums of short cycles x → x + e_i → … → x + e_j → x, so the model's capacities lie within constant
factors of those of the marginals run independently, and the two are recurrent or transient
together.
"""

from exactmarkov.solve.product_form.solver import PRODUCT_FORM

__all__ = ["PRODUCT_FORM"]
