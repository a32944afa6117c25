"""The solver for finite models."""

from exactmarkov.model.finite import Finite
from exactmarkov.solve.solver import Solver, described_as

FINITE = Solver("finite models", described_as(Finite))
