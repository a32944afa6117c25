"""Markov chains and processes, solved exactly.

>>> MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).stationary()
π = (S: 2/3, R: 1/3)
"""

# SymPy loads this with its first sum, which from deep in our imports takes five times as long.
import sympy.tensor.tensor  # noqa: F401

from exactmarkov.algebra.printing import latex, text
from exactmarkov.api.branching import BranchingProcess
from exactmarkov.api.models import MarkovChain, MarkovProcess, patterns
from exactmarkov.api.network import Network, closed_network, jackson
from exactmarkov.api.queue import Queue, moments, queue
from exactmarkov.api.reading import read
from exactmarkov.api.semi_markov import SemiMarkovProcess
from exactmarkov.errors import (
    InvalidModelError,
    MarkovError,
    NoClosedFormError,
    NotUniqueError,
    ParameterDependentError,
    TooLargeError,
    UndecidedError,
    UndefinedError,
)
from exactmarkov.present.diagram import Diagram
from exactmarkov.results.by_start import StartMap
from exactmarkov.results.classification import Classification
from exactmarkov.results.criticality import Criticality
from exactmarkov.results.distribution import Distribution, Measure
from exactmarkov.results.formula import Formula
from exactmarkov.results.hitting_time import HittingTime
from exactmarkov.results.mapping import StateMap
from exactmarkov.results.numeric import numeric
from exactmarkov.results.quasi_stationary import QuasiStationary
from exactmarkov.results.series import Series
from exactmarkov.results.spectrum import Spectrum
from exactmarkov.solve.simulation import SamplePath
from exactmarkov.teach.check.verdict import Verdict
from exactmarkov.teach.explain.derivation import Derivation

__all__ = [
    "BranchingProcess",
    "Classification",
    "Criticality",
    "Derivation",
    "Diagram",
    "Distribution",
    "Formula",
    "HittingTime",
    "InvalidModelError",
    "MarkovChain",
    "MarkovError",
    "MarkovProcess",
    "Measure",
    "Network",
    "NoClosedFormError",
    "NotUniqueError",
    "ParameterDependentError",
    "QuasiStationary",
    "Queue",
    "SamplePath",
    "SemiMarkovProcess",
    "Series",
    "Spectrum",
    "StartMap",
    "StateMap",
    "TooLargeError",
    "UndecidedError",
    "UndefinedError",
    "Verdict",
    "closed_network",
    "jackson",
    "latex",
    "moments",
    "numeric",
    "patterns",
    "queue",
    "read",
    "text",
]
