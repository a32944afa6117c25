"""The words for relative gains, asymptotic variances, quasi-stationary laws and mixing times."""

import sympy as sp

from exactmarkov.document.equations import Math, equal, letter, summed, times
from exactmarkov.results.quasi_stationary import DECAY_LETTERS
from exactmarkov.solve import poisson
from exactmarkov.solve.finite import mixing
from exactmarkov.solve.finite.quasi_stationary import Perron
from exactmarkov.teach.explain.first_steps import named
from exactmarkov.teach.explain.page import Page, write
from exactmarkov.transforms.inversion import FREQUENCY

_LONGEST_DENOMINATOR = 10**20  # for display: a longer distance is given as a decimal


def _gain(page: Page) -> Math:
    return page.unused("gGa")


def _mean_of(page: Page, value: sp.Expr, *factors: Math) -> Math:
    """Write Σ_j π_j times some factors at j."""
    j = page.index()
    return summed(times(page.law.at(j), *factors), j, value)


def _excess(page: Page) -> Math:
    reward, gain = page.unused("rRc").at(page.index()), _gain(page)
    return Math(f"({reward.text} − {gain.text})", f"({reward.latex} - {gain.latex})")


@write.register
def _average(reason: poisson.Gain, page: Page) -> None:
    gain, reward = _gain(page), page.unused("rRc")
    page.say("The stationary distribution is", show=[reason.law])
    mean = _mean_of(page, reason.gain, reward.at(page.index()))
    page.say(
        "Under it, the reward ",
        reward,
        " has the average",
        show=[equal(gain.worth(reason.gain), mean), *page.cases(gain, reason.gain)],
    )
    page.say(
        "Let ",
        named(page, "v"),
        " be the mean total of the reward less ",
        gain,
        ", until state ",
        page.state(reason.anchor),
        " is reached. A whole cycle from there earns nothing on average, so ",
        named(page, "v"),
        " solves Poisson's equation at every state.",
    )


@write.register
def _centred(reason: poisson.Centred, page: Page) -> None:
    mean = _mean_of(page, reason.mean, named(page, "v").at(page.index()))
    page.say("Any constant may be added. The mean is", show=page.cases(mean, reason.mean))
    page.say("Taking it away leaves the relative gain,", show=[reason.values])


@write.register
def _covariances(reason: poisson.Covariances, page: Page) -> None:
    excess, stem = _excess(page), page.unused("σsτ")
    cross = _mean_of(page, reason.cross, excess, named(page, "v").at(page.index()))
    page.say(
        "The covariances of the reward now with all that is earned from now on add up to",
        show=page.cases(cross, reason.cross),
    )
    words = "Each pair of times counts twice, so"
    if reason.square is not None:
        square = _mean_of(page, reason.square, excess.raised(2))
        page.say("The variance of one step's reward is", show=page.cases(square, reason.square))
        words = "Each pair of steps counts twice, but a step with itself only once, so"
    variance = Math(f"{stem.text}²", f"{stem.latex}^2")
    page.say(words, show=page.cases(variance, reason.variance))


@write.register
def _perron(reason: Perron, page: Page) -> None:
    theta = page.symbol(DECAY_LETTERS)
    q, block = letter(reason.law.name), page.matrix.at("T")
    factor = 1 - theta if page.model.discrete else -theta
    equation = [times(q, block), " = ", times(factor, q)]
    page.say(
        "The transient states ",
        *page.listed(reason.places),
        " communicate. A law on them keeps its shape, given survival, if ",
        *equation,
        ", where ",
        block,
        " is the matrix on those states.",
    )
    poly = reason.polynomial.xreplace({FREQUENCY: -theta})
    page.say(
        "By the theorem of Perron and Frobenius, only one eigenvector is positive. For it, ",
        theta,
        " is the least real root of ",
        sp.Eq(poly, 0, evaluate=False),
        ". Scaled to the total 1, that vector is",
        show=[reason.law],
    )


@write.register
def _never_mixes(reason: mixing.NeverMixes, page: Page) -> None:
    if reason.period is None:
        cause = "There are several closed classes, and one of them has at most half of any law"
    else:
        cause = f"The period is {reason.period}, and a path is in one cyclic class at a time"
    page.say(cause + ". So some start always stays at least ", reason.least, " away.")


@write.register
def _crossing(reason: mixing.Crossing, page: Page) -> None:
    distance = page.unused("dDδ")
    page.say(
        "Let ",
        distance,
        " be the distance in total variation from the stationary law, from the worst start. It "
        "never grows.",
    )
    time = page.symbol("nml" if page.model.discrete else "tus")
    rows = []
    for at, value in reason.distances.items():
        if value.is_Rational and value.q > _LONGEST_DENOMINATOR:
            page.say("At step ", at, " it is about ", value.evalf(6), ".")
            continue
        shown = at if at.is_number else time
        rows += page.cases(distance.of(shown), value.xreplace({at: shown} if at.is_Symbol else {}))
    if rows:
        page.say("From the transition matrix,", show=rows)
    name = Math("t_mix", r"t_{\text{mix}}")
    if isinstance(reason.time, mixing.TimeToMix):
        page.say(
            "No formula was found for the time at which it falls to ",
            reason.epsilon,
            ". Bisection on the transition matrix, with proved bounds, shows that ",
            name,
            " is about ",
            reason.time.evalf(6),
            ".",
        )
        return
    page.say("So it is first at most ", reason.epsilon, " at", show=page.cases(name, reason.time))
