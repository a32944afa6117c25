"""The solver for rules with levels and phases."""

from exactmarkov.model.countable import Countable
from exactmarkov.solve.solver import Solver, described_as

LEVELS = Solver("rules with levels and phases", described_as(Countable))
