"""The widest model that has the answer to a question, where weights are unspecified sequences.

A model asks all its weights and self-loops to be positive, so that it has one graph. Most answers
need less, and should then take formulas such as q_k = 1 - p_k, or λ_k = kλ, in `subs`.
"""

from dataclasses import replace

import sympy as sp

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE, POSITIVE, Cube
from exactmarkov.algebra.substitution import substitute
from exactmarkov.algebra.unspecified import LeastSign, Term, sequences_among
from exactmarkov.model.birth_death import BirthDeath, validated
from exactmarkov.model.countable import Countable
from exactmarkov.model.parametric import Parametric
from exactmarkov.solve.question import Question
from exactmarkov.solve.questions import hitting, longrun

#: The questions to which it does not matter how a path goes on from its target.
_STOPPED = (hitting.HittingProbability, hitting.MeanHittingTime, hitting.HittingLaw)
#: Those whose answers do not turn on the period, and so hold without self-loops too.
_WITHOUT_PERIOD = (
    *(hitting.HittingProbability, hitting.MeanHittingTime, hitting.TotalReward),
    *(hitting.ReturnProbability, hitting.MeanReturnTime),
    *(hitting.ExpectedVisits, hitting.ExpectedTimeIn),
    *(hitting.AbsorptionProbabilities, hitting.MeanAbsorptionTime),
    *(longrun.Stationary, longrun.InvariantMeasure, longrun.TimeAverage, longrun.AverageReward),
)


def widest(model: Parametric, question: Question[object]) -> Parametric:
    """Return a model with the same answer that asks less of the sequences, or else this one."""
    if not isinstance(model, BirthDeath | Countable) or not sequences_among(model.domain.symbols):
        return model
    wide = model
    if isinstance(question, _STOPPED) and isinstance(model, BirthDeath):
        wide = _stopped(model) if model.lowest in (*question.target, *question.avoid) else model
    if wide.discrete and isinstance(question, _WITHOUT_PERIOD):
        return wide.answers.remember("any self-loops", lambda: _with_any_loops(wide))
    return wide


def _stopped(model: BirthDeath) -> BirthDeath:
    """Make the lowest state absorbing, if its weight up is an unspecified term."""
    if not substitute(model.up, {K: model.lowest}).has(Term):
        return model
    up = sp.Piecewise((0, sp.Eq(K, model.lowest)), (model.up, True))
    arguments = model.discrete, model.premises, model.coordinates, model.lowest
    stopped = validated(up, model.down, model.capacity, *arguments)
    if not isinstance(stopped, BirthDeath) or stopped.domain.symbols != model.domain.symbols:
        return model
    return stopped


def _with_any_loops(chain: BirthDeath | Countable) -> Parametric:
    """Keep what the weights need as the rates of a process, and let all other terms be 0."""
    domain: Region | None = chain.scaled(1, False, chain.premises).domain
    if domain is None or set(domain.symbols) != set(chain.domain.symbols):
        return chain
    domain = domain.meet_all(_weak(chain.domain.facts))
    for clause in chain.domain.clauses:
        domain = domain and domain.either(list(map(_weak, clause)))
    return chain if domain is None else replace(chain, domain=domain)


def _weak(cube: Cube) -> Cube:
    return tuple(
        (fact, NONNEGATIVE if isinstance(fact, LeastSign) and signs == POSITIVE else signs)
        for fact, signs in cube
    )
