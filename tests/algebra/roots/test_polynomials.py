"""Arithmetic in one variable, against SymPy's own and against numerical roots."""

import pytest
import sympy as sp
from sympy.abc import a, x

from exactmarkov.algebra.field import Field
from exactmarkov.algebra.regions.region import Region
from exactmarkov.algebra.roots.polynomials import Algebraic, Polynomials
from exactmarkov.algebra.roots.quadratic import Quadratic, both_roots, simple_root

FIELD = Field([a, x, sp.sqrt(2)])
RING = Polynomials(FIELD, x, radicals=True)


def test_division_agrees_with_sympy():
    top, bottom = x**5 / 3 + a * x + 1, (a + 1) * x**2 - 2
    found = RING.divide(FIELD(top), FIELD(bottom))
    assert list(found) == [FIELD(part) for part in sp.div(top, bottom, x)]


@pytest.mark.parametrize("constant", [1, a, sp.sqrt(2)])
def test_residues_are_those_at_the_numerical_roots(constant):
    top, poles = (x**7 + 2) / (x - 3), 2 * x**3 - x - constant
    found = FIELD.expr(RING.residues(FIELD(top), FIELD(poles))).subs(a, 5)
    residue = top / poles.diff(x)
    wanted = sum(residue.subs(x, root).evalf() for root in sp.nroots(poles.subs(a, 5)))
    assert complex(found) == pytest.approx(complex(wanted))


@pytest.mark.parametrize("root", [1, a])
def test_a_pole_at_a_root_has_no_value(root):
    with pytest.raises(ZeroDivisionError):
        RING.reduced(FIELD(1 / (x - root)), FIELD((x - root) * (x + 2)))


def test_a_repeated_root_is_seen_through_a_radical():
    poly = sp.expand((x - sp.sqrt(2)) ** 3 * (x + 1))
    product = RING.square_free(FIELD(poly))
    assert sorted(n for _, n in product.p.factor()[1]) == [1, 3]
    assert sp.expand(FIELD.expr(product)) == poly


def test_powers_of_the_golden_ratio_give_fibonacci_numbers():
    golden = Algebraic(FIELD(x), FIELD(x**2 - x - 1), RING)
    for n in (-7, 0, 12):
        assert FIELD.expr((golden**n).poly) == sp.fibonacci(n) * x + sp.fibonacci(n - 1)


@pytest.mark.parametrize("lead", [2, -2])
@pytest.mark.parametrize("slope", [1, -1])
def test_a_root_is_chosen_by_its_slope(lead, slope):
    poly = lead * (x**2 - 3 * x + 1)
    root = simple_root(sp.Poly(poly, x).all_coeffs()[::-1], slope, Region())
    assert sp.expand(poly.subs(x, root)) == 0
    assert sp.sign(poly.diff(x).subs(x, root)) == slope


def test_complex_roots():
    assert both_roots(Quadratic(*sp.sympify([5, -2, 1])), Region()) == [1 + 2 * sp.I, 1 - 2 * sp.I]
