"""The words for moment equations, and for a first-step problem that a martingale solves."""

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.equations import Equation, Math, equal, formula, plus, scaled
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.model.countable import Countable
from exactmarkov.solve.classes.reasons import GeneralCase
from exactmarkov.solve.moments.growth import Plainly
from exactmarkov.solve.moments.reasons import Martingale, MomentEquations, WholeLaw
from exactmarkov.teach.explain.page import Page, write
from exactmarkov.teach.explain.path_notation import as_atom, filled


def _at_time(page: Page, function: Expr, time: Expr) -> Math:
    """Write a formula in the coordinates, with their values at a time."""
    assert isinstance(page.model, BirthDeath | Countable)
    coordinates = page.model.rules.coordinates
    pattern = (
        ("@_@" if time.is_Atom else "@_{@}", "@_{@}") if page.model.discrete else ("@(@)",) * 2
    )
    names = {
        x: as_atom(
            filled(*pattern, formula(x if len(coordinates) > 1 else sp.Symbol("X")), formula(time))
        )
        for x in coordinates
    }

    def plain(expr: Expr) -> Expr:
        with sp.evaluate(False):
            return expr.xreplace(names)

    sets = {
        indicator: as_atom(
            filled("1{@}", r"\mathbf{1}\{@\}", formula(plain(indicator.args[0].cond)))
        )
        for indicator in function.atoms(sp.Piecewise)
    }
    return formula(function.xreplace(sets).xreplace(names))


def _mean(page: Page, function: Expr, time: Expr) -> Math:
    """Write the mean of a function at a time. As an unknown, it stands for itself."""
    if function == 1:
        return formula(S.One)
    written = filled("E[@]", r"\operatorname{E}\left[@\right]", _at_time(page, function, time))
    return written.worth(as_atom(written))


def _signed(factor: Expr) -> Expr:
    """Write −a − b as −(a + b)."""
    is_negative = factor.is_Add and all(x.could_extract_minus_sign() for x in factor.args)
    return sp.Mul(-1, -factor, evaluate=False) if is_negative else factor


def _equation(page: Page, reason: MomentEquations, i: int, time: Expr) -> Equation:
    row, discrete = dict(reason.rows[i]), page.model.discrete
    if discrete:
        left = _mean(page, reason.functions[i], time + 1)
        row[i] = row.get(i, S.Zero) + 1
    else:
        left = filled(
            "d/d@ @", r"\frac{d}{d@} @", formula(time), _mean(page, reason.functions[i], time)
        )
    region = reason.region.declare([time])
    order = sorted(row, key=lambda j: (j != i, reason.functions[j] == 1, j))
    factors = {j: tidy(row[j].xreplace({K: time}), region) for j in order}
    right = plus(
        scaled(_signed(x), _mean(page, reason.functions[j], time))
        for j, x in factors.items()
        if x != 0
    )
    return Equation([left.worth(right.value), right])


@write.register
def _moment_equations(reason: MomentEquations, page: Page) -> None:
    letters = "nm" if page.model.discrete else "ts"
    time = page.symbol(
        letters, reason.time.name if reason.time.is_Symbol and not reason.time.is_Dummy else None
    )
    shown = {repr(row) for step in page.steps for row in step.rows}
    rows = [_equation(page, reason, i, time) for i, f in enumerate(reason.functions) if f != 1]
    if not (rows := [row for row in rows if repr(row) not in shown]):
        return
    write(GeneralCase(reason.case), page)
    fixed = [
        equal(_at_time(page, total, time).worth(x := value.xreplace({K: time})), x)
        for total, value in reason.fixed
    ]
    if fixed := [row for row in fixed if repr(row) not in shown]:
        page.say("Whichever moves are made,", show=fixed)
    if page.model.discrete:
        lead = "Condition on the state before the last step, and average over its moves."
    else:
        lead = (
            "By Dynkin's formula, the mean of a function f of the state changes at the mean of "
            "Σ rate·(f(new state) − f(old state))."
        )
    page.say(f"{lead} These equations close:", show=rows)
    if isinstance(reason.bound, Expr):
        page.say(
            "They hold, since the mean of ",
            _at_time(page, reason.bound, time),
            " grows at most in proportion to itself. So it is finite, and bounds those above",
            "." if page.model.discrete else "; and the process does not explode.",
        )
    elif reason.bound is Plainly.BOUNDED:
        page.say(
            "They hold, since the rates and the jumps are bounded, and so each mean is finite."
        )


@write.register
def _whole_law(reason: WholeLaw, page: Page) -> None:
    page.say("With their values at the start, these equations give", show=[reason.law])


@write.register
def _martingale(reason: Martingale, page: Page) -> None:
    time = page.symbol("nm" if page.model.discrete else "ts")
    earned = "" if reason.problem.reward.rest == 0 else ", plus what has been earned so far,"
    page.say(
        "Put a polynomial into the first-step equations, and compare coefficients. That shows ",
        _at_time(page, reason.solution, time),
        f"{earned} to be a martingale, with the right values where the path stops.",
    )
    unit = "in a step" if page.model.discrete else "per unit of time"
    for martingale, spread in reason.spreads.items():
        page.say(
            "The drift of ",
            _at_time(page, martingale, time),
            " never changes sign, and its squared change has the mean ",
            _at_time(page, spread, time),
            f" {unit}.",
        )
    rest = "that is 0" if reason.spreads else "nothing is earned"
    page.say(
        f"There are finitely many states, so each path stops, or ends where {rest}. "
        "By optional stopping, the polynomial is thus the solution."
    )
