"""Worked derivations for branching and semi-Markov processes."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.document.equations import Math, equal, letter, over, plus, remark, times
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import read_time
from exactmarkov.results.entries import Z
from exactmarkov.teach.explain.derivation import Derivation, Notation, Page


@dataclass(frozen=True, repr=False)
class Worked:
    """Each method takes the arguments of the question with its name, and returns a `Derivation`."""

    _front: Any

    def __repr__(self) -> str:
        return "derivations of: " + ", ".join(n for n in dir(self) if not n.startswith("_"))

    def _page(self) -> Page:
        model: Any = None  # the steps below name no state of a description
        page = Page(self._front, model, Notation())
        page.reserve(self._front._region.symbols)
        return page

    def _letter(self, choices: Sequence[str], value: Any = None) -> Math:
        """Return the first of some letters that is not a parameter, with a value."""
        return self._page().unused(choices).worth(value)

    def _tidy(self, expr: Expr) -> Expr:
        return simplified(expr, self._front._region)


class BranchingExplainer(Worked):
    """Derivations for a branching process."""

    def _begin(self, generation: Expr = S.One) -> tuple[Page, Math]:
        page = self._page()
        page.reserve(generation.free_symbols)
        m = page.unused("mMa").worth(self._front.mean())
        page.say("The mean number of children is", show=page.cases(m, m.value))
        return page, m

    def extinction_probability(self) -> Derivation:
        """Condition on the first generation, and take the least root."""
        front, (page, m) = self._front, self._begin()
        result = front.extinction_probability()
        q, z = self._letter("qxu", result), sp.Symbol(self._letter("zsw").text)
        pgf = front._pgf.xreplace({Z: z})
        page.say(
            "Between 0 and 1, the number of children has the generating function",
            show=page.cases(letter("G").of(z), pgf, (z > 0) & (z < 1)),
        )
        at_root = sp.Piecewise(
            (0, sp.Eq(front.offspring[0], 0)), (1, m.value <= 1), (pgf.xreplace({z: result}), True)
        )
        page.say(
            "The line dies out exactly when the lines of all the children do, and these are "
            "independent. So its probability is the least solution in [0, 1] of",
            show=[equal(q, letter("G").of(q, at_root))],
        )
        page.say(
            "G is convex and G(1) = 1. So the least solution is 0 if everyone has children; "
            "otherwise it is 1 if ",
            m,
            " is at most 1, and else the one solution below 1:",
            show=page.cases(q, result),
        )
        return Derivation("Extinction probability", page.steps, result)

    def mean(self, generation: object = 1) -> Derivation:
        """Multiply by the mean number of children for each generation."""
        n = read_time(generation, True, self._front._region)[0]
        page, m = self._begin(n)
        result = self._front.mean(generation)
        page.say(
            "Each individual leaves ",
            m,
            " children on average, so each generation multiplies the mean size by ",
            m,
            ". From one ancestor,",
            show=page.cases(_moment("E", n), result),
        )
        return Derivation("Mean size of a generation", page.steps, result)

    def variance(self, generation: object = 1) -> Derivation:
        """Condition on the generation before."""
        front, n = self._front, read_time(generation, True, self._front._region)[0]
        (page, m), result = self._begin(n), front.variance(generation)
        v, j = page.unused("vVw").worth(front.variance()), page.symbol("jli")
        page.say("The variance of that number is", show=page.cases(v, v.value))
        now, before = (_moment("Var", at).worth(front.variance(at)) for at in (j + 1, j))
        parts = [
            times(v, _moment("E", j).worth(front.mean(j))),
            times(m.raised(2, m.value**2), before),
        ]
        finite = ~sp.Or(*(when for when in _infinite(v.value)))
        closing = "Then so is that of every generation after the ancestor:"
        if finite is not S.false:
            note = None if finite is S.true else remark("if", finite)
            page.say(
                "Given one generation, the next is a sum of independent families, so",
                show=[equal(now, plus(parts), condition=finite, note=note)],
            )
            closing = "Generation 0 has no variance, and the recurrence sums to"
        page.say(closing, show=page.cases(_moment("Var", n), result))
        return Derivation("Variance of the size of a generation", page.steps, result)


def _infinite(value: Expr) -> list[Any]:
    """Return the conditions under which a value is infinite."""
    found, earlier = [], S.false
    for branch, when in value.args if value.is_Piecewise else [(value, S.true)]:
        found += [when & ~earlier] if branch.is_infinite else []
        earlier |= when
    return found


def _moment(name: str, generation: Expr) -> Math:
    size = letter("Z").at(generation)
    return Math(f"{name}[{size.text}]", rf"\operatorname{{{name}}}[{size.latex}]")


class SemiMarkovExplainer(Worked):
    """Derivations for a semi-Markov process with finitely many states and one closed class."""

    def _begin(self) -> tuple[Page, dict[Hashable, tuple[Math, Math]], Math]:
        front, page = self._front, self._page()
        if not isinstance(front.states, tuple):
            raise NoClosedFormError("there is no worked derivation with infinitely many states")
        law = front._embedded_law()
        terms = {
            state: (
                Math("π", r"\pi").at(state, value=law[state]),
                letter("τ").at(state, value=front.mean_holding_time(state)),
            )
            for state in law
            if law[state] != 0
        }
        page.say(
            "In the long run, the embedded chain enters its recurrent states in the proportions",
            show=[equal(pi, pi.value) for pi, _ in terms.values()],
        )
        page.say(
            "The mean holding times, averaged over where the next move goes, are",
            show=[equal(tau, tau.value) for _, tau in terms.values()],
        )
        total = plus(times(*pair) for pair in terms.values())
        step = self._letter("TDU", self._tidy(total.value))
        page.say("So the mean time between transitions is", show=[equal(step, total, step.value)])
        return page, terms, step

    def stationary(self) -> Derivation:
        """Weight the embedded chain's law by the mean holding times."""
        (page, terms, step), result = self._begin(), self._front.stationary()
        share = self._letter("pPf")
        page.say(
            "Each state's share of time is its part of that mean:",
            show=[
                equal(share.at(state, value=result[state]), over(times(*pair), step), result[state])
                for state, pair in terms.items()
            ],
        )
        return Derivation("Long-run shares of time", page.steps, result)

    def transition_rate(self) -> Derivation:
        """Invert the mean time between transitions."""
        (page, _, step), result = self._begin(), self._front.transition_rate()
        page.say("Transitions come at the rate", show=[equal(over(1, step), result)])
        return Derivation("Transition rate", page.steps, result)

    def mean_return_time(self, state: Hashable) -> Derivation:
        """Divide the mean time between transitions by the state's share of them."""
        result = self._front.mean_return_time(state)
        page, terms, step = self._begin()
        if state in terms:
            page.say(
                "Dividing by the state's share of the transitions gives the time between entries:",
                show=[equal(over(step, terms[state][0]), result)],
            )
        else:
            page.say("The state is transient, so its mean return time is infinite.")
        return Derivation("Mean return time", page.steps, result)
