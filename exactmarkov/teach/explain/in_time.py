"""The words for a law at a time: by multiplication, from the eigenvalues, or from its equations."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, product

import sympy as sp
from sympy import Expr, ImmutableMatrix, S

from exactmarkov.algebra.printing import latex, text
from exactmarkov.document.equations import (
    Equation,
    Math,
    equal,
    formula,
    letter,
    plus,
    scaled,
    times,
)
from exactmarkov.results.distribution import Distribution
from exactmarkov.results.listed import Listed
from exactmarkov.solve.classes.reasons import INDEX, GeneralCase
from exactmarkov.solve.equations import Forward
from exactmarkov.solve.in_time import (
    FewStates,
    Generating,
    InParticular,
    InTheEnd,
    Kolmogorov,
    Probabilities,
    Spectral,
    Squares,
    Steps,
)
from exactmarkov.teach.explain.balance import example_rows
from exactmarkov.teach.explain.modes import Fit, fitted
from exactmarkov.teach.explain.page import Page, write

# For display: the most of each that is shown.
_EIGENVALUES = 8
_SIDE = 6  # rows or columns of a matrix
_ENTRY = 14  # characters of its entries


def _name(page: Page, asked: Forward, at: Expr | int, value: Probabilities | None = None) -> Math:
    """Write Pⁿ or P(t), π_n or p(t), or one probability."""
    model = page.model
    if not asked.start:
        return page.matrix.raised(at, value) if model.discrete else letter("P").of(at, value)
    if asked.end is None:
        return page.law.at(at, value=value) if model.discrete else page.law.of(at, value)
    if len(asked.start) > 1:
        return page.law.at(model.state(asked.end)).of(at, value)
    return page.unused("pq").at(*map(model.state, [*asked.start, asked.end])).of(at, value)


def _primed(name: Math, order: int) -> Math:
    """Write a derivative of p(x), whose argument follows the primes."""
    plain, typeset = name.text.rpartition("("), name.latex.rpartition("(")
    return Math(
        f"{plain[0]}{'′' * order}({plain[2]}", f"{{{typeset[0]}}}" + "'" * order + f"({typeset[2]}"
    )


@write.register
def _kolmogorov(reason: Kolmogorov, page: Page) -> None:
    asked, time, matrix = reason.asked, reason.asked.time, reason.matrix
    if matrix is not None:
        order = page.listed(range(matrix.rows))
        shown = [equal(page.matrix.worth(matrix), matrix)]
        page.say("With the states in the order ", *order, ",", show=shown)
    if page.model.discrete:
        lead, source = "By the Chapman–Kolmogorov equations, ", page.matrix.raised(time)
    else:
        lead, source = "By Kolmogorov's equations, ", letter("e").raised(times(page.matrix, time))
    if asked.start:
        source = times(_name(page, asked._replace(end=None), 0), source)
    is_its_name = page.model.discrete and not asked.start
    page.say(
        lead,
        _name(page, asked, time),
        " is " if asked.end is None else " is an entry of ",
        "the matrix of transition probabilities" if is_its_name else source,
        ".",
    )


@write.register
def _squares(reason: Squares, page: Page) -> None:
    powers = [
        page.matrix.worth(power) if n == 1 else page.matrix.raised(n, power)
        for n, power in reason.powers.items()
    ]
    rows = [equal(square, times(root, root), square.value) for root, square in pairwise(powers)]
    page.say("Powers come by repeated squaring and multiplying:", show=rows)


@write.register
def _steps(reason: Steps, page: Page) -> None:
    matrix, end = page.matrix.worth(reason.matrix), reason.asked.end
    laws = [page.law.at(n, value=law) for n, law in enumerate(reason.laws)]
    rows = [equal(later, times(law, matrix), later.value) for law, later in pairwise(laws)]
    lead = "Each step multiplies the row of probabilities by the matrix:"
    page.say(lead, show=[equal(laws[0], laws[0].value), *rows])
    if len(laws) == reason.asked.time:
        pairs = zip(reason.laws[-1], reason.matrix[:, end], strict=True)
        last = plus(times(p, step) for p, step in pairs if p * step != 0)
        page.say("The last step is into ", page.state(end), ":", show=[equal(last, reason.answer)])


@write.register
def _spectral(reason: Spectral, page: Page) -> None:
    page.reserve(reason.region.symbols)
    if not 0 < len(reason.eigenvalues) <= _EIGENVALUES or reason.general.has(sp.RootSum):
        modes = "exponentials of the eigenvalues times the time"
        if page.model.discrete:
            modes = "powers of the eigenvalues"
        page.say(
            f"It is a combination of the {modes}, whose coefficients come from partial fractions "
            "of the resolvent."
        )
        return
    listed: list[object] = []
    for root, count in reason.eigenvalues.items():
        listed += [", ", formula(root), f" ({count} times)" if count > 1 else ""]
    page.say("The eigenvalues of ", page.matrix, " are ", *listed[1:], ".")
    letters = [c for c in "ABCDEFGH" if c not in page.stems]
    if (fit := fitted(reason, page.model.discrete)) and len(fit.modes) <= len(letters):
        constants = [letter(c).worth(x) for c, x in zip(letters, fit.coefficients, strict=False)]
        _state_the_form(reason, fit, constants, page)
        _fix_the_constants(reason.asked, fit, constants, page)


def _state_the_form(reason: Spectral, fit: Fit, constants: Sequence[Math], page: Page) -> None:
    t = reason.asked.time
    source = "its powers" if page.model.discrete else "an exponential"
    if any(mode.has(sp.sin, sp.cos) for mode in fit.modes):
        source += " (a complex pair, a cosine and a sine)"
    if any(x.as_base_exp()[0] == t for mode in fit.modes for x in sp.Mul.make_args(mode)):
        source += ", times a polynomial if it is repeated"
    provided = ["Each"] if fit.condition is S.true else ["For ", formula(fit.condition), ", each"]
    name, form = (
        _name(page, reason.asked, t, reason.general),
        plus(map(times, constants, fit.modes)),
    )
    rows = [equal(name, form, condition=fit.condition)]
    page.say(*provided, f" eigenvalue that plays a part contributes {source}:", show=rows)


def _fix_the_constants(asked: Forward, fit: Fit, constants: Sequence[Math], page: Page) -> None:
    rows = []
    for n, weights, known in fit.samples:
        terms = plus(scaled(w, c) for w, c in zip(weights, constants, strict=True) if w != 0)
        if page.model.discrete:
            name, condition = _name(page, asked, n), fit.condition.subs(asked.time, n)
        else:
            name, condition = _primed(_name(page, asked, 0), n), fit.condition
        rows.append(equal(name.worth(known), known, terms, condition=condition))
    how = "The values and derivatives at time 0, which come from the generator's powers, fix"
    if page.model.discrete:
        how = "The first few steps, taken directly, fix"
    page.say(f"{how} the coefficients:", show=rows)
    always = sp.And(*(x for x in sp.And.make_args(fit.condition) if not x.has(asked.time)))
    page.say("Solving these gives", show=[equal(c, c.value, condition=always) for c in constants])


@write.register
def _in_the_end(reason: InTheEnd, page: Page) -> None:
    asked, answer = reason.asked, reason.answer
    name = _name(page, asked, asked.time, answer)
    if not isinstance(answer, ImmutableMatrix):
        page.say("So", show=page.cases(name, answer))
    elif answer.cols <= _SIDE and all(len(formula(x).text) < _ENTRY for x in answer):
        page.say("So", show=[equal(name, answer)])
    else:
        rows: list[Equation] = []
        for i, j in product(range(min(answer.rows, 3)), range(min(answer.cols, 9))):
            states = map(page.model.state, [j] if asked.start else [i, j])
            entry = (page.law if asked.start else page.unused("pq")).at(*states)
            rows += page.cases(entry.of(asked.time), answer[i, j])
        page.say("Entry by entry,", show=rows)


@write.register
def _few_states(reason: FewStates, page: Page) -> None:
    time, answer = reason.asked.time, reason.answer
    if not isinstance(answer, Distribution):
        page.say(
            "Only finitely many states bear on this probability, so it is an entry of the "
            "transition matrix of the finite model on them:",
            show=page.cases(page.law.at(page.model.state(reason.asked.end)).of(time), answer),
        )
        return
    rows: Sequence[object] = [answer]
    if isinstance(answer.entries, Listed):
        rows = [row for s, p in answer.items() for row in page.cases(page.law.at(s).of(time), p)]
    lead = "Only finitely many states can be reached, so the finite model on them gives"
    page.say(lead, show=rows)


@write.register
def _generating(reason: Generating, page: Page) -> None:
    write(GeneralCase(reason.case), page)
    t, j = reason.asked.time, page.index()
    page.reserve([t])
    general = reason.law[j]
    page.given = reason.case

    def unknown(k: Expr) -> Math:
        return page.law.at(k).of(t, general.subs(j, k))

    def change(k: Expr) -> Math:
        if page.model.discrete:
            return page.law.at(k).of(t + 1, general.subs(j, k).subs(t, t + 1))
        return _primed(unknown(k), 1).worth(sp.Derivative(general.subs(j, k), t))

    places = (example.relation.place.xreplace({INDEX: j}) for example in reason.equations)
    written = zip(places, example_rows(page, reason.equations, unknown), strict=True)
    rows = [replace(row, sides=[change(k), row.sides[-1]]) for k, row in written]
    page.say("The forward equations are", show=rows)
    page.given = S.true
    rows = [equal(page.law.at(k).of(0, p), p) for k, p in reason.asked.start.items()]
    page.say("At the start every probability is 0, but for", show=rows)
    z = page.symbol("zsu")
    function = page.unused("GF").of(Math(f"{text(z)}, {text(t)}", f"{latex(z)}, {latex(t)}"))
    solved = "a recursion, with the solution"
    if not page.model.discrete:
        solved = (
            "a first-order partial differential equation, since the rates are linear in the "
            "state. Its solution with this start is"
        )
    words = "For the generating function ", function, f" of the state they become {solved}"
    page.say(*words, show=page.cases(function, reason.law.pgf(z)))
    page.say("The coefficient of ", formula(z**j), " is", show=page.cases(unknown(j), general))


@write.register
def _in_particular(reason: InParticular, page: Page) -> None:
    j, end = page.index(), reason.asked.end
    name = page.law.at(j if end is None else end).of(reason.asked.time)
    page.say("In particular,", show=page.cases(name, reason.answer.xreplace({INDEX: j})))
