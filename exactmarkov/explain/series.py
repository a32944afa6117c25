"""A series and its test of convergence, in a teacher's words."""

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.conditions import describe
from exactmarkov.algebra.names import K
from exactmarkov.algebra.textbook import tidy
from exactmarkov.explain.derivation import Page
from exactmarkov.explain.notation import Equation, Math, equal, formula, plus, remark, span, times
from exactmarkov.results.series import Series
from exactmarkov.series import convergence

_APART = 6
_REASONS = {
    convergence.GEOMETRIC: "It is a geometric series with ratio ",
    convergence.RATIO: "By the ratio test: the ratio of successive terms tends to ",
    convergence.RAABE: "The ratio of successive terms tends to 1, and Raabe's limit is ",
    convergence.BERTRAND: "The ratio test and Raabe's test fail, and Bertrand's limit is ",
}


def apart(term: Expr, index: sp.Symbol, first: Expr) -> tuple[dict[Expr, Expr], Expr, Expr]:
    """Return the first few terms that stand apart, the general formula, and its start."""
    if (
        not term.is_Piecewise
        or not first.is_Integer
        or any(c.free_symbols - {index} or c.has(sp.Mod) for _, c in term.args)
    ):
        return {}, term, first
    general = next(value for value, when in term.args if when.subs(index, 10**9))
    chosen = [
        next(v for v, when in term.args if when.subs(index, first + n)) for n in range(4 * _APART)
    ]
    count = max((n + 1 for n, value in enumerate(chosen) if value != general), default=0)
    if count > _APART or any(
        n > 3 * _APART for _, when in term.args for n in when.atoms(sp.Integer)
    ):
        return {}, term, first
    return (
        {first + n: chosen[n].subs(index, first + n) for n in range(count)},
        general,
        first + count,
    )


def by_state(
    page: Page,
    name: Math,
    term: Expr,
    index: sp.Symbol,
    first: Expr,
    last: Expr,
    factor: Math | None = None,
) -> list[Equation]:
    """Write a formula in the state, with the states that stand apart on rows of their own."""
    special, general, start = apart(term, index, first)
    condition, note = span(index, start, last)
    if factor is not None and not general.is_Piecewise:
        rows = [
            equal(name.at(k, value=v * factor.value), times(v, factor))
            for k, v in special.items()
            if k != first
        ]
        return [
            *rows,
            equal(
                name.at(index, value=term * factor.value),
                times(general, factor),
                condition=condition,
                note=note,
            ),
        ]
    rows = [equal(name.at(k, value=value), value) for k, value in special.items()]
    return rows + page.cases(name.at(index), general, condition, note)


def written_out(series: Series, index: sp.Symbol) -> Math:
    """Write the terms of a series; the value is that of the sum as written."""
    first, last = series.entries.formula.first, series.entries.formula.last  # type: ignore[attr-defined]
    special, general, start = apart(series.term(index), index, first)
    tail = formula(sp.Sum(general, (index, start, last)))
    return plus([*(value for value in special.values() if value != 0), tail])


def work(page: Page, lead: list[object], series: Series, index: sp.Symbol) -> None:
    """Display a series, and say which test settles it."""
    j = formula(index)
    name = Math(
        series.name.replace("_j", f"_{j.text}").replace("≥j", f"≥{j.text}"),
        series._latex_name.replace("_j", f"_{{{j.latex}}}").replace("geq j", f"geq {j.latex}"),
    )
    page.say(*lead, show=[equal(name.worth(series.value), written_out(series, index))])
    tests = series.entries.tests()
    constant_ratio = all(
        test.name == convergence.GEOMETRIC or "tend to 0" in test.name for _, test in tests
    )
    if (
        constant_ratio
        and len(
            {(test.name, test.limit) for _, test in tests if test.name == convergence.GEOMETRIC}
        )
        == 1
    ):
        tests = [next(case for case in tests if case.value.name == convergence.GEOMETRIC)]
    for region, test in tests if len(tests) <= 4 else ():
        when = (
            []
            if len(tests) == 1
            else [remark("If", describe(region, within=series.entries.region)), ": "]
        )
        verdict = ", so it converges." if test.converges else ", so it diverges."
        if len(tests) == 1 and series.converges not in (S.true, S.false):
            page.say(
                _REASONS[test.name],
                formula(tidy(test.limit, series.entries.region)),
                ", so it converges exactly if ",
                formula(series.converges),
                ".",
            )
            return
        if test.name in _REASONS:
            limit = tidy(test.limit, region)
            side = (
                " < 1"
                if test.converges == (test.name in (convergence.GEOMETRIC, convergence.RATIO))
                else " > 1"
            ) * (limit != 1 and limit.is_finite is not False)
            words = [
                _REASONS[test.name],
                Math(formula(limit).text + side, formula(limit).latex + side),
            ]
        elif test.name == convergence.COMPARISON and (
            test.limit == 1 or (test.span == K and test.limit != 0)
        ):
            words = ["Its terms are of the order of ", formula(index ** -tidy(test.limit, region))]
        elif test.name == convergence.FINITE:
            words = ["It has finitely many terms"]
        else:
            named = f"the {test.name}" if test.name == convergence.COMPARISON else test.name
            words = [named[0].upper() + named[1:] + " applies" * named.endswith("test")]
        if when and isinstance(words[0], str):
            words[0] = (
                words[0][0].lower() + words[0][1:]
                if not words[0].startswith(("Gauss", "Raabe"))
                else words[0]
            )
        page.say(*when, *words, verdict)
    if len(tests) > 1 and series.converges not in (S.true, S.false):
        page.say("So it converges exactly if ", formula(series.converges), ".")
