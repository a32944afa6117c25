"""Pⁿ and e^{Qt} of a finite model, worked by multiplication or from the eigenvalues."""

from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from exactmarkov.algebra.field import cancel, is_zero
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.algebra.spelling.piecewise import simplified
from exactmarkov.document.equations import Math, equal, formula, letter, plus, scaled, times
from exactmarkov.errors import NoClosedFormError
from exactmarkov.model.description import Start
from exactmarkov.model.finite import Finite
from exactmarkov.solve.questions.evolution import LawAt, Probability, TransitionMatrix
from exactmarkov.teach.explain import derivation
from exactmarkov.teach.explain.derivation import Page, by_question

_AS_MATRIX = 6  # the most states for which a matrix is displayed
_STEP_BY_STEP = 4


@derivation.at_time.register
def _at_time(
    model: Finite, page: Page, time: Expr, start: Start | None, end: int | None, region: Region
) -> None:
    size, front = len(model.states), page.front
    begin = (
        None if start is None else {model.states[i]: weight for i, weight in start.weights.items()}
    )
    small = size <= _AS_MATRIX

    def value(at: Any) -> Any:
        if begin is None:
            return front.transition_matrix(at)
        return (
            front.distribution(at, begin).vector
            if end is None
            else front.probability(begin, model.states[end], at)
        )

    def name(at: Any, worth: Any = None) -> Math:
        if begin is None:
            return page.matrix.raised(at, worth) if model.discrete else letter("P").of(at, worth)
        if end is None:
            return page.law.at(at, value=worth) if model.discrete else page.law.of(at, worth)
        single = [*begin] if len(begin) == 1 else []
        return (
            (page.unused("pq") if single else page.law).at(*single, model.states[end]).of(at, worth)
        )

    order = ["With the states in the order ", *page.listed(list(range(size))), ","] if small else []
    if small:
        page.say(*order, show=[equal(page.matrix.worth(model.matrix), model.matrix)])
    power = (
        page.matrix.raised(time) if model.discrete else letter("e").raised(times(page.matrix, time))
    )
    source = (
        power
        if begin is None
        else times(page.law.at(0) if model.discrete else page.law.of(0), power)
    )
    lead = (
        "By the Chapman–Kolmogorov equations, " if model.discrete else "By Kolmogorov's equations, "
    )
    page.say(
        lead,
        name(time),
        " is " if end is None else " is an entry of ",
        *(
            [source]
            if source.text != name(time).text
            else ["the matrix of transition probabilities"]
        ),
        ".",
    )
    result = value(time)
    if model.discrete and time.is_Integer:
        _by_multiplication(model, page, int(time), begin, end)
    else:
        t = time if time.is_Symbol else page.symbol("nm" if model.discrete else "ts")
        region = region.declare([t], NONNEGATIVE, integer=model.discrete)
        _by_eigenvalues(model, page, t, value, name, region, start, end)
    if isinstance(result, sp.MatrixBase) and not (
        small and all(len(formula(x).text) < 14 for x in result)
    ):
        states = (
            [(a, b) for a in model.states[:3] for b in model.states[:9]]
            if begin is None
            else [(b,) for b in model.states[:9]]
        )
        entry = page.unused("pq") if begin is None else page.law
        rows = [
            r
            for s in states
            for r in page.cases(
                entry.at(*s).of(time),
                result[model.index[s[0]] if begin is None else 0, model.index[s[-1]]],
            )
        ]
        page.say("Entry by entry,", show=rows)
    else:
        page.say(
            "So",
            show=[equal(name(time, result), result)]
            if isinstance(result, sp.MatrixBase)
            else page.cases(name(time), result),
        )


def _by_multiplication(model: Finite, page: Page, steps: int, begin: Any, end: int | None) -> None:
    front, matrix = (
        page.front,
        page.matrix.worth(model.matrix if len(model.states) <= _AS_MATRIX else None),
    )
    if len(model.states) > _AS_MATRIX or steps < 2 - (begin is not None):
        return
    if begin is None or steps > _STEP_BY_STEP:
        squares = [2**n for n in range(1, min(steps.bit_length(), 3))]
        powers = {1: matrix} | {
            n: page.matrix.raised(n, front.transition_matrix(n)) for n in squares
        }
        rows = [
            equal(powers[n], times(powers[n // 2], powers[n // 2]), powers[n].value)
            for n in squares
        ]
        page.say("Powers come by repeated squaring and multiplying:", show=rows)
        return
    laws = [
        page.law.at(n, value=front.distribution(n, begin).vector)
        for n in range(steps + (end is None or steps == 1))
    ]
    rows = [equal(laws[0], laws[0].value)] + [
        equal(b, times(a, matrix), b.value) for a, b in pairwise(laws)
    ]
    page.say("Each step multiplies the row of probabilities by the matrix:", show=rows)
    if end is not None and steps > 1:
        terms = [
            times(laws[-1].value[i], model.matrix[i, end])
            for i in range(len(model.states))
            if laws[-1].value[i] * model.matrix[i, end] != 0
        ]
        page.say(
            "The last step is into ",
            page.state(end),
            ":",
            show=[equal(plus(terms), front.probability(begin, model.states[end], steps))],
        )


def _parts(expr: Expr, t: Expr) -> dict[Expr, Expr]:
    """Write a closed form as Σ coefficient·function of time."""
    found: dict[Expr, Expr] = {}
    if expr.is_Add:
        for term in expr.args:
            for function, coefficient in _parts(term, t).items():
                found[function] = found.get(function, S.Zero) + coefficient
        return found
    constant, moving = expr.as_independent(t, as_Add=False)
    factors = list(sp.Mul.make_args(moving))
    if (inner := next((f for f in factors if f.is_Add), None)) is None:
        return {moving: constant} if expr != 0 else {}
    factors.remove(inner)
    return _parts(sp.Add(*(sp.Mul(constant, term, *factors) for term in inner.args)), t)


def _by_eigenvalues(
    model: Finite,
    page: Page,
    t: Expr,
    value: Any,
    name: Any,
    region: Region,
    start: Start | None,
    end: int | None,
) -> None:
    result = value(t)
    entries = list(result) if isinstance(result, sp.MatrixBase) else [result]
    general = [entry.args[0] if entry.is_Piecewise else (entry, S.true) for entry in entries]
    try:
        spectrum = page.front.eigenvalues()
    except NoClosedFormError:
        spectrum = {}
    if (
        not spectrum
        or any(formula_.has(sp.RootSum, sp.Piecewise) for formula_, _ in general)
        or len(spectrum) > 8
    ):
        kind = (
            "powers of the eigenvalues"
            if model.discrete
            else "exponentials of the eigenvalues times the time"
        )
        page.say(
            f"It is a combination of the {kind}, whose coefficients come from partial fractions "
            "of the resolvent."
        )
        return
    listed = [
        word
        for root, count in spectrum.items()
        for word in (formula(root), f" ({count} times)" * (count > 1), ", ")
    ][:-1]
    page.say("The eigenvalues of ", page.matrix, " are ", *listed, ".")
    split = [_parts(entry, t) for entry, _ in general]
    functions = sorted(
        {f for parts in split for f in parts}, key=lambda f: (f != 1, sp.default_sort_key(f))
    )
    condition = sp.And(*(when for _, when in general))
    letters = [c for c in "ABCDEFGH" if c not in page.stems]
    if not 0 < len(functions) <= min(6, len(letters)) or (
        len(entries) > 1 and len(model.states) > 4
    ):
        return
    if (samples := _samples(model, functions, t, condition, region)) is None:
        return

    def shaped(values: list[Expr]) -> Any:
        return (
            sp.ImmutableMatrix(*result.shape, values)
            if isinstance(result, sp.MatrixBase)
            else values[0]
        )

    constants = [
        letter(c).worth(shaped([simplified(p.get(f, S.Zero), region) for p in split]))
        for c, f in zip(letters, functions, strict=False)
    ]
    source = "its powers" if model.discrete else "an exponential"
    if any(f.has(sp.sin, sp.cos) for f in functions):
        source += " (a complex pair, a cosine and a sine)"
    if any(x.as_base_exp()[0] == t for f in functions for x in sp.Mul.make_args(f)):
        source += ", times a polynomial if it is repeated"
    provided = ["For ", formula(condition), ", each"] if condition is not S.true else ["Each"]
    page.say(
        *provided,
        f" eigenvalue that plays a part contributes {source}:",
        show=[equal(name(t, result), plus(map(times, constants, functions)), condition=condition)],
    )
    rows, matrix = [], model.matrix
    left = (
        sp.eye(len(model.states))
        if start is None
        else sp.Matrix([[start.weights.get(i, 0) for i in range(len(model.states))]])
    )
    for n, weights in samples.items():
        direct = (left * matrix**n).applyfunc(lambda x: simplified(x, region))
        known = direct if end is None else direct[0, end]
        terms = plus(scaled(w, c) for w, c in zip(weights, constants, strict=True) if w != 0)
        shown = name(n, known) if model.discrete else _derivative(name, n, known)
        rows.append(
            equal(
                shown,
                known,
                terms,
                condition=condition.subs(t, n) if model.discrete else condition,
            )
        )
    how = (
        "The first few steps, taken directly, fix"
        if model.discrete
        else "The values and derivatives at time 0, which come from the generator's powers, fix"
    )
    page.say(f"{how} the coefficients:", show=rows)
    settled = sp.And(*(part for part in sp.And.make_args(condition) if not part.has(t)))
    page.say("Solving these gives", show=[equal(c, c.value, condition=settled) for c in constants])


def _samples(
    model: Finite, functions: list[Expr], t: Expr, condition: Boolean, region: Region
) -> dict[int, list[Expr]] | None:
    """Return the first steps, or orders of derivatives, that tell some functions of time apart.

    Each comes with the functions' values there. One that adds nothing to those before it, as time 0
    does for t·e^(-t), is passed over. With s states, the functions obey one linear recurrence of
    order s from step s on, so later steps than 2s add nothing.
    """
    samples: dict[int, list[Expr]] = {}
    echelon: list[tuple[int, list[Expr]]] = []
    for n in range(2 * len(model.states) + 1):
        if model.discrete and condition.subs(t, n) is S.false:
            continue
        values = [f.subs(t, n) if model.discrete else f.diff(t, n).subs(t, 0) for f in functions]
        rest = values = [simplified(x, region) for x in values]
        for column, row in echelon:
            factor = rest[column] / row[column]
            rest = [cancel(a - factor * b, region) for a, b in zip(rest, row, strict=True)]
        if columns := [column for column, x in enumerate(rest) if not is_zero(x, region)]:
            echelon.append((columns[0], rest))
            samples[n] = values
        if len(samples) == len(functions):
            return samples
    return None


def _derivative(name: Any, order: int, value: Any) -> Math:
    plain, typeset = (word.rpartition("(") for word in (name(0).text, name(0).latex))
    return Math(plain[0] + "′" * order + "(0)", f"{{{typeset[0]}}}" + "'" * order + "(0)", value)


@by_question.register(LawAt)
@by_question.register(Probability)
@by_question.register(TransitionMatrix)
def _in_time(question: LawAt | Probability | TransitionMatrix, page: Page, result: object) -> None:
    start = (
        None if isinstance(question, TransitionMatrix) else Start(question.start, question.region)
    )
    end = question.end if isinstance(question, Probability) else None
    derivation.at_time(page.model, page, question.at, start, end, question.region)
