"""A series and its test of convergence, in a teacher's words."""

from typing import cast

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.equations import (
    Equation,
    Math,
    equal,
    formula,
    plus,
    remark,
    span,
)
from exactmarkov.errors import NoClosedFormError, UndecidedError
from exactmarkov.results.entries import Indexed
from exactmarkov.results.series import Series, indexed
from exactmarkov.series import convergence
from exactmarkov.series.asymptotics import limit
from exactmarkov.series.convergence import Test
from exactmarkov.teach.explain.derivation import Page

_APART = 6  # the most states that get rows of their own
_MOST_TESTS = 4  # the most cases whose tests are written out
_REASONS = {
    convergence.RATIO: "By the ratio test: the ratio of successive terms tends to ",
    convergence.RAABE: "The ratio of successive terms tends to 1, and Raabe's limit is ",
    convergence.BERTRAND: "The ratio test and Raabe's test fail, and Bertrand's limit is ",
}
_FINDINGS = {
    convergence.FINITE: "It has finitely many terms",
    convergence.COMPARISON: "The comparison test applies",
    convergence.GAUSS: "The ratio test and Raabe's test fail, but Gauss's test applies",
}


def apart(
    term: Expr, index: sp.Symbol, first: Expr, last: Expr
) -> tuple[dict[Expr, Expr], Expr, Expr]:
    """Return the first few terms that stand apart, the general formula, and its start."""
    tests = term.atoms(sp.Rel) if term.is_Piecewise else set()
    thresholds = [test.canonical.rhs for test in tests if test.canonical.lhs == index]
    if (
        not tests
        or len(thresholds) < len(tests)
        or not all(x.is_Integer for x in (first, *thresholds))
    ):
        return {}, term, first
    top = max(thresholds) + 1  # from here on, no condition changes
    top = max(min(top, last) if last.is_Integer else top, first)
    if top - first > _APART + 1:
        return {}, term, first
    chosen = {
        k: next((value for value, when in term.args if when.subs(index, k)), S.NaN)
        for k in map(sp.Integer, range(first, top + 1))
    }
    start = max((k + 1 for k, value in chosen.items() if value != chosen[top]), default=first)
    special = {k: value.subs(index, k) for k, value in chosen.items() if k < start}
    return special, chosen[top], start


def by_state(
    page: Page, name: Math, term: Expr, index: sp.Symbol, first: Expr, last: Expr
) -> list[Equation]:
    """Write a formula in the state, with the states that stand apart on rows of their own."""
    special, general, start = apart(term, index, first, last)
    rows = [equal(name.at(k, value=value), value) for k, value in special.items()]
    if start == last:
        return rows + page.cases(name.at(last), general.subs(index, last))
    return rows + page.cases(name.at(index), general, *span(index, start, last))


def on_its_range(page: Page, name: Math, values: Indexed) -> list[Equation]:
    """Write values that are a formula in the state."""
    j = page.index()
    return by_state(page, name, values.get(j), j, values.formula.first, values.formula.last)


def _written_out(terms: Indexed, index: sp.Symbol) -> Math:
    """Write the terms of a series; the value is that of the sum as written."""
    last = terms.formula.last
    special, general, start = apart(terms.get(index), index, terms.formula.first, last)
    tail = formula(sp.Sum(general, (index, start, last)))
    return plus([*(value for value in special.values() if value != 0), tail])


def work(page: Page, series: Series, *lead: object) -> None:
    """Display a series whose terms are a formula in the state, and say which test settles it."""
    index, terms = page.index(), cast(Indexed, series.entries)
    name = indexed(series.criterion.value, formula(index)).worth(series.value)
    page.say(*lead, show=[equal(name, _written_out(terms, index))])
    term, tests = terms.get(index), terms.tests()
    ratios = {test.limit for _, test in tests if test.name == convergence.GEOMETRIC}
    if term.has(sp.Mod):
        page.say("The terms with each remainder are tested by themselves.")
    elif len(tests) > 1 and len(ratios) == 1 and all(map(_has_constant_ratio, tests)):
        ratio = formula(tidy(ratios.pop(), series.entries.region))
        page.say(_geometric(term), ratio, ", so it", *_verdict(series))
        return
    elif len(tests) == 1:
        page.say(*_reason(term, index, *tests[0]), ", so it", *_verdict(series))
        return
    elif len(tests) <= _MOST_TESTS:
        for region, test in tests:
            when = remark("If", describe(region, within=series.entries.region))
            first, *rest = _reason(term, index, region, test)
            verdict = ", so it converges." if test.converges else ", so it diverges."
            page.say(when, ": ", str(first)[0].lower() + str(first)[1:], *rest, verdict)
        if series.converges in (S.true, S.false):
            return
    page.say("So it" if term.has(sp.Mod) or len(tests) <= _MOST_TESTS else "It", *_verdict(series))


def _has_constant_ratio(case: Case[Test]) -> bool:
    return case.value.name == convergence.GEOMETRIC or case.value.name == convergence.NOT_VANISHING


def _geometric(term: Expr) -> str:
    return f"{'Its tail' if term.is_Piecewise else 'It'} is a geometric series with ratio "


def _verdict(series: Series) -> list[object]:
    if series.converges in (S.true, S.false):
        return [" converges." if series.converges else " diverges."]
    return [" converges exactly if ", formula(series.converges), "."]


def _reason(term: Expr, index: sp.Symbol, region: Region, test: Test) -> list[object]:
    """Say what a test found."""
    if test.name == convergence.GEOMETRIC or test.name in _REASONS:
        value = formula(tidy(test.limit, region))
        is_below = test.converges == (test.name in (convergence.GEOMETRIC, convergence.RATIO))
        side = "" if value.value == 1 or value.value.is_infinite else " < 1" if is_below else " > 1"
        words = _REASONS.get(test.name) or _geometric(term)
        return [words, Math(value.text + side, value.latex + side)]
    if test.name == convergence.COMPARISON and _is_of_order(term, index, test.limit, region):
        return ["Its terms are of the order of ", formula(index ** -tidy(test.limit, region))]
    return [_FINDINGS.get(test.name) or test.name.capitalize()]


def _is_of_order(term: Expr, index: sp.Symbol, power: Expr, region: Region) -> bool:
    """Say whether a term is proved to be a constant times index^-power in the limit."""
    general = apart(term, index, S.Zero, S.Infinity)[1].xreplace({index: K})
    try:
        limits = region.cases(lambda part: limit(part.resolve(general) * K**power, part))
    except (UndecidedError, NoClosedFormError):
        return False
    return all(value != 0 and not value.is_infinite for _, value in limits)
