"""The solver for birth–death models."""

from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.solve.solver import Solver, described_as

BIRTH_DEATH = Solver("birth–death models", described_as(BirthDeath))
