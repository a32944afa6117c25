"""Formulas on zones, as the entries of a result."""

from collections.abc import Mapping

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.regions.region import Case, Region
from exactmarkov.results.form import Form
from exactmarkov.results.generated import Generated
from exactmarkov.solve.sized.axis import Axis
from exactmarkov.solve.sized.rows import Zone, at_level

#: A formula in `LEVEL` for some zones. The other states have the value 0.
Table = Mapping[Zone, Expr]


def entries(axis: Axis, region: Region, cases: list[Case[Table]], summable: bool) -> Generated:
    """Join the tables on the cases of a region."""
    layout, last = axis.layout

    def term(table: Table, template: tuple[Expr, ...]) -> Expr:
        others = list(template)
        x = others.pop(axis.position)
        branches = [
            (at_level(value, (x - zone.phase[-1]) / axis.stride), axis.span(*zone).holds_at(x))
            for zone, value in table.items()
            if zone.phase[:-1] == tuple(others)
        ]
        return sp.Piecewise(*branches, (S.Zero, True))

    forms = [
        Case(part, Form(None, tuple(term(table, template) for template in layout.templates)))
        for part, table in cases
    ]
    return Generated(region, axis.model.rules, layout, forms, summable, last)
