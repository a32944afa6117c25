"""The eigenvalues and the gap, from the first structure that a model has."""

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import POSITIVE
from exactmarkov.algebra.spelling.piecewise import answer
from exactmarkov.errors import NoClosedFormError
from exactmarkov.results.spectrum import Spectrum
from exactmarkov.solve.questions.structure import Eigenvalues, SpectralGap
from exactmarkov.solve.solver import Solver
from exactmarkov.solve.spectra import path, ring, triangular
from exactmarkov.solve.spectra.modes import Modes, Segment

SPECTRA = Solver("a basis of known eigenvectors", Segment.of)
_STRUCTURES = (
    path.on_a_path,
    ring.on_a_ring,
    triangular.on_polynomials,
    triangular.by_sampling,
    triangular.on_the_states,
    triangular.to_all_alike,
)


def _modes(segment: Segment) -> Modes:
    structures = [ring.on_a_ring] if segment.model.rules.origin else _STRUCTURES
    for structure in structures:
        if (modes := structure(segment)) is not None:
            return modes
    raise NoClosedFormError(
        "no formula for the eigenvalues is known: this is no ring, no path with constant steps "
        "and plain ends, and it is not triangular on polynomials or on the states; subs with a "
        "number for its size gives a finite model"
    )


@SPECTRA.answers(Eigenvalues)
def _eigenvalues(segment: Segment, question: Eigenvalues) -> Spectrum:
    modes, domain = _modes(segment), question.region
    region = (domain.meet(segment.length, POSITIVE) if modes.needs_two_states else None) or domain
    return Spectrum(*modes[:4], region, describe(region, within=domain))


@SPECTRA.answers(SpectralGap)
def _spectral_gap(segment: Segment, question: SpectralGap) -> Expr:
    """A single state has the gap 1 in a chain and ∞ in a process, as a finite model has."""
    modes = _modes(segment)
    minima: dict[Expr, Expr] = {}  # of cosines, which read better than their cases would

    def compute(region: Region) -> Expr:
        if region.at_most(segment.length, S.Zero):
            return S.One if segment.model.discrete else S.Infinity
        gap = modes.gap(region)
        return minima.setdefault(gap, sp.Dummy()) if isinstance(gap, sp.Min) else gap

    return answer(question.region, compute).xreplace({name: x for x, name in minima.items()})
