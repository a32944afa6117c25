"""A series and its test of convergence, in a teacher's words."""

from typing import cast

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.names import K
from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.spelling.textbook import tidy
from exactmarkov.document.equations import Equation, Math, equal, formula, plus, remark, span
from exactmarkov.results.indexed import Indexed
from exactmarkov.results.series import Series, indexed
from exactmarkov.series import convergence
from exactmarkov.series.convergence import NO_TEST, Test, is_of_order
from exactmarkov.teach.explain.page import Page

_MOST_TESTS = 4  # for display: the most cases whose tests are written out
_CONSTANT_RATIO = {convergence.GEOMETRIC, convergence.NOT_VANISHING}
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


def apart(values: Indexed, index: sp.Symbol) -> tuple[dict[int, Expr], Expr, Expr]:
    """Return the first few values that stand apart, the general formula, and its start."""
    special, branches, start = values.branches()
    return special, sp.Piecewise(*branches).xreplace({K: index}), start


def on_its_range(page: Page, name: Math, values: Indexed) -> list[Equation]:
    """Write a formula in the state, with the states that stand apart on rows of their own."""
    j, last = page.index(), values.formula.last
    special, general, start = apart(values, j)
    rows = [equal(name.at(k, value=value), value) for k, value in special.items()]
    if start == last:
        return rows + page.cases(name.at(last), general.subs(j, last))
    return rows + page.cases(name.at(j), general, *span(j, start, last))


def display(page: Page, series: Series, *lead: object) -> None:
    """Display a series whose terms are a formula in the state."""
    index, terms = page.index(), cast(Indexed, series.entries)
    special, general, start = apart(terms, index)
    tail = sp.Sum(general, (index, start, terms.formula.last))
    name = indexed(series.criterion.value, formula(index)).worth(series.value)
    page.say(*lead, show=[equal(name, plus([*filter(None, special.values()), tail]))])


def work(page: Page, series: Series, *lead: object) -> None:
    """Display such a series, and say which test settles it."""
    display(page, series, *lead)
    if series.test != NO_TEST:
        _settle(page, series)
    elif series.converges in (S.true, S.false):
        page.say("By assumption it", *_verdict(series))


def _settle(page: Page, series: Series) -> None:
    index, terms = page.index(), cast(Indexed, series.entries)
    term, tests = terms.get(index), terms.tests()
    ratios = {test.limit for _, test in tests if test.name == convergence.GEOMETRIC}
    if term.has(sp.Mod):
        page.say("The terms with each remainder are tested by themselves.")
    elif len(tests) > 1 and len(ratios) == 1 and {t.name for _, t in tests} <= _CONSTANT_RATIO:
        ratio = formula(tidy(ratios.pop(), series.entries.region))
        page.say(_geometric(terms), ratio, ", so it", *_verdict(series))
        return
    elif len(tests) == 1:
        page.say(*_reason(terms, index, *tests[0]), ", so it", *_verdict(series))
        return
    elif len(tests) <= _MOST_TESTS:
        for region, test in tests:
            when = remark("If", describe(region, within=series.entries.region))
            first, *rest = _reason(terms, index, region, test)
            verdict = ", so it converges." if test.converges else ", so it diverges."
            page.say(when, ": ", str(first)[0].lower() + str(first)[1:], *rest, verdict)
        if series.converges in (S.true, S.false):
            return
    page.say("So it" if term.has(sp.Mod) or len(tests) <= _MOST_TESTS else "It", *_verdict(series))


def _geometric(terms: Indexed) -> str:
    subject = "Its tail" if terms.formula.expr.is_Piecewise else "It"
    return f"{subject} is a geometric series with ratio "


def _verdict(series: Series) -> list[object]:
    if series.converges in (S.true, S.false):
        return [" converges." if series.converges else " diverges."]
    return [" converges exactly if ", formula(series.converges), "."]


def _reason(terms: Indexed, index: sp.Symbol, region: Region, test: Test) -> list[object]:
    """Say what a test found."""
    if test.name == convergence.GEOMETRIC or test.name in _REASONS:
        value = formula(tidy(test.limit, region))
        is_below = test.converges == (test.name in (convergence.GEOMETRIC, convergence.RATIO))
        side = "" if value.value == 1 or value.value.is_infinite else " < 1" if is_below else " > 1"
        words = _REASONS.get(test.name) or _geometric(terms)
        return [words, Math(value.text + side, value.latex + side)]
    if test.name == convergence.COMPARISON and is_of_order(apart(terms, K)[1], test.limit, region):
        return ["Its terms are of the order of ", formula(index ** -tidy(test.limit, region))]
    return [_FINDINGS.get(test.name) or test.name.capitalize()]
