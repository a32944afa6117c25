"""The words for the reasons of branching and semi-Markov processes."""

from collections.abc import Hashable

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.document.equations import Math, equal, letter, over, plus, remark, times
from exactmarkov.results.entries import Z
from exactmarkov.solve.applied import branching, generations, progeny, semi_markov
from exactmarkov.teach.explain.page import Page, write


def _mean(page: Page, value: Expr) -> Math:
    return page.unused("mMa").worth(value)


def _moment(name: str, generation: Expr, value: Expr | None = None) -> Math:
    size = letter("Z").at(generation)
    return Math(f"{name}[{size.text}]", rf"\operatorname{{{name}}}[{size.latex}]", value)


@write.register
def _mean_children(reason: branching.MeanChildren, page: Page) -> None:
    rows = page.cases(_mean(page, reason.mean), reason.mean)
    page.say("The mean number of children is", show=rows)


def _children(page: Page, pgf: Expr) -> None:
    z = page.symbol("zsw")
    page.say(
        "Between 0 and 1, the number of children has the generating function",
        show=page.cases(letter("G").of(z), pgf.xreplace({Z: z}), (z > 0) & (z < 1)),
    )


@write.register
def _iterated(reason: branching.Iterated, page: Page) -> None:
    _children(page, reason.pgf)
    page.say(
        "A line has died out by a generation exactly when those of all the children have, one "
        "generation sooner. So start from 0, and apply G once for each generation:",
        show=page.cases(page.unused("qxu").at(reason.generation), reason.probability),
    )


@write.register
def _least_root(reason: branching.LeastRoot, page: Page) -> None:
    _children(page, reason.pgf)
    q = page.unused("qxu").worth(reason.root)
    at_ends = (0, sp.Eq(reason.childless, 0)), (1, reason.mean <= 1)
    at_root = sp.Piecewise(*at_ends, (reason.pgf.xreplace({Z: reason.root}), True))
    page.say(
        "The line dies out exactly when the lines of all the children do, and these are "
        "independent. So its probability is the least solution in [0, 1] of",
        show=[equal(q, letter("G").of(q, at_root))],
    )
    page.say(
        "G is convex and G(1) = 1. So the least solution is 0 if everyone has children; "
        "otherwise it is 1 if ",
        _mean(page, reason.mean),
        " is at most 1, and else the one solution below 1:",
        show=page.cases(q, reason.root),
    )


@write.register
def _not_supercritical(reason: branching.NotSupercritical, page: Page) -> None:
    page.say(
        "With a mean of at most 1 the line dies out, unless everyone has exactly one child:",
        show=page.cases(page.unused("qxu"), reason.probability),
    )


@write.register
def _growth(reason: branching.MeanMultiplied, page: Page) -> None:
    m = _mean(page, reason.mean)
    page.say(
        "Each individual leaves ",
        m,
        " children on average, so each generation multiplies the mean size by ",
        m,
        ". From one ancestor,",
        show=page.cases(_moment("E", reason.generation), reason.size),
    )


@write.register
def _independent_families(reason: branching.IndependentFamilies, page: Page) -> None:
    m, v, j = _mean(page, reason.mean), page.unused("vVw").worth(reason.spread), page.symbol("jli")
    rows = page.cases(v, reason.spread)
    page.say("The variance of that number is", show=rows)
    finite = ~sp.Or(*(row.condition for row in rows if row.sides[-1].value.is_infinite))
    closing = "Then so is that of every generation after the ancestor:"
    if finite is not S.false:
        now, before = (_moment("Var", n, reason.variances.xreplace({K: n})) for n in (j + 1, j))
        size = _moment("E", j, reason.means.xreplace({K: j}))
        parts = plus([times(v, size), times(m.raised(2, reason.mean**2), before)])
        note = None if finite is S.true else remark("if", finite)
        page.say(
            "Given one generation, the next is a sum of independent families, so",
            show=[equal(now, parts, condition=finite, note=note)],
        )
        closing = "Generation 0 has no variance, and the recurrence sums to"
    page.say(closing, show=page.cases(_moment("Var", reason.generation), reason.variance))


@write.register
def _independent_lines(reason: branching.IndependentLines, page: Page) -> None:
    rule = "all die out with the product of their chances" if reason.is_product else "this adds up"
    name = Math("in all", r"\text{in all}")
    page.say(
        "That is for one ancestor. The lines of the ",
        reason.ancestors,
        f" ancestors are independent, so {rule}:",
        show=page.cases(name, reason.value),
    )


@write.register
def _composed(reason: generations.Composed, page: Page) -> None:
    _children(page, reason.pgf)
    point = page.symbol("zsw") if reason.point == Z else reason.point
    words: list[object] = [
        "Given one generation, the next is a sum of independent families. So each generation "
        "applies G once more"
    ]
    if reason.ancestors != 1:
        words += [", and the lines of the ", reason.ancestors, " ancestors multiply"]
    value = reason.value.xreplace({Z: point})
    page.say(*words, ":", show=page.cases(letter("G").at(reason.generation).of(point), value))


@write.register
def _coefficients(reason: generations.Coefficients, page: Page) -> None:
    page.say("The probabilities are its coefficients:", show=[reason.law])


@write.register
def _dwass(reason: progeny.Dwass, page: Page) -> None:
    _children(page, reason.pgf)
    j, z = page.symbol("jnl"), page.symbol("zsw")
    page.say(
        "Take the individuals one by one. The number still to be taken falls by at most 1 at each, "
        "and is 0 when all have been. By the hitting time theorem, that happens at step ",
        j,
        " with ",
        over(reason.ancestors, j),
        " times the chance that ",
        j,
        " individuals have ",
        j - reason.ancestors,
        " children, which is a coefficient of ",
        letter("G").of(z).raised(j),
        ":",
        show=[reason.law],
    )


@write.register
def _twin(reason: semi_markov.Twin, page: Page) -> None:
    page.say(
        "Only the moves and the mean holding times bear on this. So take the Markov process that "
        "makes the same moves, at a rate of one over the mean holding time in each state."
    )


def _terms(cycle: semi_markov.Cycle) -> dict[Hashable, tuple[Math, Math]]:
    return {
        state: (Math("π", r"\pi").at(state, value=share), letter("τ").at(state, value=stay))
        for state, (share, stay) in cycle.terms.items()
    }


def _step(page: Page, cycle: semi_markov.Cycle) -> Math:
    return page.unused("TDU").worth(cycle.step)


@write.register
def _cycle(reason: semi_markov.Cycle, page: Page) -> None:
    terms = _terms(reason).values()
    page.say(
        "In the long run, the embedded chain enters its recurrent states in the proportions",
        show=[equal(pi, pi.value) for pi, _ in terms],
    )
    page.say(
        "The mean holding times, averaged over where the next move goes, are",
        show=[equal(tau, tau.value) for _, tau in terms],
    )
    row = equal(_step(page, reason), plus(times(*pair) for pair in terms), reason.step)
    page.say("So the mean time between transitions is", show=[row])


@write.register
def _shares_of_cycle(reason: semi_markov.SharesOfCycle, page: Page) -> None:
    share, step, law = page.unused("pPf"), _step(page, reason.cycle), reason.law
    rows = [
        equal(share.at(state, value=law[state]), over(times(*pair), step), law[state])
        for state, pair in _terms(reason.cycle).items()
    ]
    page.say("Each state's share of time is its part of that mean:", show=rows)


@write.register
def _rate_of_cycle(reason: semi_markov.RateOfCycle, page: Page) -> None:
    row = equal(over(1, _step(page, reason.cycle)), reason.rate)
    page.say("Transitions come at the rate", show=[row])


@write.register
def _cycles_to_return(reason: semi_markov.CyclesToReturn, page: Page) -> None:
    if (term := _terms(reason.cycle).get(reason.state)) is None:
        page.say("The state is transient, so its mean return time is infinite.")
        return
    page.say(
        "Dividing by the state's share of the transitions gives the time between entries:",
        show=[equal(over(_step(page, reason.cycle), term[0]), reason.time)],
    )
