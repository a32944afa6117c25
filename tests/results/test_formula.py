"""A formula keeps to its condition, and its calculus agrees with exact values nearby."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from sympy import Rational as R
from sympy import oo

from exactmarkov import (
    BranchingProcess,
    Formula,
    InvalidModelError,
    MarkovChain,
    MarkovProcess,
    NoClosedFormError,
    NotUniqueError,
    UndecidedError,
    UndefinedError,
    latex,
    numeric,
    queue,
    text,
)

lam, mu, x, t, p, i, K = sp.symbols("lamda mu x t p i K")
LINE = MarkovProcess.birth_death("λ", "μ")
RUIN = MarkovChain.birth_death({0: 0, ...: "p"}, {"N": 0, ...: "1 - p"}, capacity="N")
STAGES = MarkovProcess({(0, 1): "λ", (1, 2): "μ"})
RING = MarkovProcess({(0, 1): 1, (1, 2): 1, (2, 0): 1})
L = LINE.stationary().mean()
ROOM = MarkovProcess.birth_death("λ", "μ", capacity="K").stationary()
WIN = RUIN.hitting_probability("N", "i")
EXTINCTION = MarkovProcess.birth_death("k*λ", "k*μ").hitting_probability(0, "i")


def mean_in_room(load, room):
    return sum(k * load**k for k in range(room + 1)) / sum(load**k for k in range(room + 1))


def win(chance, start, goal):
    odds = (1 - chance) / chance
    return sum(odds**k for k in range(start)) / sum(odds**k for k in range(goal))


def test_only_scalars_with_symbols_are_formulas():
    law = LINE.stationary()
    for value in L, law[2], law["j"], law.pgf("z"), queue("M/M/2").mean_number():
        assert isinstance(value, Formula)
    assert law.subs(λ=1, μ=2)[0] is sp.S.Half
    assert all(isinstance(entry, sp.Expr) for entry in STAGES.transition_matrix("t"))


def test_it_prints_what_a_reader_would_not_assume():
    assert repr(L) == f"{L}" == "λ/(μ − λ), if λ < μ"
    assert repr(queue("M/M/1").mean_number()) == repr(L)
    assert repr(MarkovChain({(0, 1): "p"}).mean_hitting_time(1, 0)) == "1/p"
    assert repr(LINE.assuming("λ > μ").return_probability(0)) == "μ/λ, if λ > μ"
    assert (text(L), latex(L)) == (text(L.expr), latex(L.expr))
    assert r"\lambda < \mu" in L._repr_latex_()


@pytest.mark.parametrize(
    ("formula", "values"),
    [
        (L, {"λ": 3, "μ": 2}),
        (L, {"λ": -1}),
        (WIN, {"N": 3, "i": 4}),
        (WIN, {"N": 2.5}),
        (LINE.stationary()["j"], {"j": -1}),
        (LINE.stationary().probability("k >= r"), {"r": 0.5}),
        (STAGES.probability(0, 2, "t"), {"t": -1}),
        (1 / (L - 1), {"λ": 1, "μ": 2}),
    ],
)
def test_values_outside_the_condition_are_refused(formula, values):
    with pytest.raises(UndefinedError):
        formula.subs(values)


def test_subs_takes_the_forms_of_sympy_and_refuses_a_misspelt_name():
    found = L.subs(lam, 1), L.subs([(lam, x), (x, 1)]), L.subs({"lambda": 1}), L.subs(λ=1.0)
    assert set(found) == {1 / (mu - 1)}
    assert L.subs({lam: mu, mu: lam}).condition.subs({lam: 2, mu: 1})
    assert L.subs(x, 1) == L
    for ask in lambda: L.subs(ν=1), lambda: L.diff("ν"), lambda: L.limit("ν", 0):
        with pytest.raises(InvalidModelError, match="not a parameter"):
            ask()


def test_a_removable_singularity_has_its_limit():
    assert (STAGES.probability(0, 2, "t") / t**2).subs(t=0) == lam * mu / 2


@pytest.mark.parametrize("load", [R(1, 2), R(1), R(3)])
def test_limits_in_a_size(load):
    at = {"λ": load, "μ": 1}
    assert ROOM.mean().limit("K", oo).subs(at) == (load / (1 - load) if load < 1 else oo)
    assert ROOM["K"].limit("K", oo).subs(at) == max(0, 1 - 1 / load)
    assert WIN.limit("N", oo).subs(p=load / (1 + load), i=2) == max(0, 1 - load**-2)


def test_limits_within_the_condition():
    assert L.limit("λ", "μ") is oo
    assert RING.probability(0, 2, "t").limit("t", oo) == R(1, 3)
    swinging = MarkovChain({(0, 1): "a", (1, 0): "b"}).probability(0, 0, "n")
    assert swinging.limit("n", oo).subs(a=0.9, b=0.6) == R(2, 5)
    assert MarkovProcess.birth_death("a", "k", capacity="c").stationary()[0].limit("c", oo) == (
        sp.exp(-sp.Symbol("a"))
    )


def test_limits_of_sums_of_symbolic_length():
    erlang = MarkovProcess.birth_death("a", "k", capacity="c").stationary()["c"]
    a, c = sp.symbols("a c")
    assert (erlang.limit("a", 0), erlang.limit("a", oo)) == (0, 1)
    assert erlang.leading_term("a") == a**c / sp.factorial(c)


@pytest.mark.parametrize("kind", [MarkovChain, MarkovProcess])
def test_limits_of_sums_over_roots(kind):
    model = kind({(0, 1): 0.1, (1, 2): 0.2, (2, 3): 0.3, (3, 0): 0.5, (1, 0): 0.1})
    chance = model.probability(0, 3, "x")
    assert chance.has(sp.RootSum)
    assert chance.limit("x", oo) == model.stationary()[3]


def test_limits_that_do_not_exist_are_refused():
    with pytest.raises(UndefinedError, match="λ < μ"):
        L.limit("λ", oo)
    with pytest.raises(UndefinedError, match="oscillates"):
        MarkovChain([[0, 1], [1, 0]]).probability(0, 0, "n").limit("n", oo)
    with pytest.raises(UndecidedError):  # it is 0 at every whole t
        (STAGES.probability(0, 2, "t") * sp.sin(sp.pi * t)).limit("t", oo)
    slope = LINE.transition_rate().diff("λ")
    assert (slope.limit("λ", "μ", "-"), slope.limit("λ", "μ", "+")) == (2, 1)
    with pytest.raises(UndefinedError, match="two sides"):
        slope.limit("λ", "μ")


@pytest.mark.parametrize("point", [R(1, 3), R(1, 2), R(3, 4)])
def test_derivatives_in_each_case(point):
    slope = sp.diff(win(p, 2, 5), p).subs(p, point)
    assert WIN.diff("p").subs(p=point, i=2, N=5) == slope
    curvature = sp.diff(mean_in_room(lam, 3), lam, 2).subs(lam, 2 * point)
    assert ROOM.mean().subs(μ=1).diff("λ", 2).subs(λ=2 * point, K=3) == curvature


def test_a_kink_has_no_derivative():
    with pytest.raises(UndefinedError):
        EXTINCTION.diff("λ").subs(λ=1, μ=1, i=1)


def test_a_parameter_varies_with_one_that_an_equation_ties_to_it():
    game = MarkovChain({(0, "won"): "p", (0, "lost"): "q"}, assume="p + q = 1")
    chance = game.hitting_probability("won", 0)
    assert (chance.diff("p"), chance.diff("q"), chance.limit("q", 0)) == (1, -1, 1)


def test_leading_terms_and_series():
    assert STAGES.probability(0, 2, "t").leading_term("t") == lam * mu * t**2 / 2
    assert ROOM["K"].leading_term("λ") == (lam / mu) ** K
    powers = sum(((RING.matrix * t) ** n / math.factorial(n) for n in range(1, 5)), sp.eye(3))
    assert RING.probability(0, 2, "t").series("t", 0, 5).removeO() == powers[0, 2]
    about_one = ROOM.mean().subs(μ=1).series("λ", 1, 2).removeO().subs(K, 3)
    assert sp.expand(about_one - mean_in_room(lam, 3).series(lam, 1, 2).removeO()) == 0


@pytest.mark.parametrize(
    ("formula", "name", "value", "expected"),
    [
        (L.subs(μ=1), "λ", 3, [R(3, 4)]),
        (L.subs(μ=1), "λ", -2, []),  # the formula's root, 2, is unstable
        (WIN.subs(N=4, i=2), "p", "1/2", [R(1, 2)]),
        (WIN.subs(N=4, p="2/3"), "i", win(R(2, 3), 2, 4), [2]),
        (RUIN.mean_absorption_time("i").subs(p=0.5, N=10), "i", 21, [3, 7]),
        (ROOM["K"].subs(λ=1, μ=2), "K", "1/15", [3]),
        (ROOM["K"].subs(λ=1, μ=2), "K", "1/14", []),
        (STAGES.probability(0, 2, "t").subs(λ=1, μ=2), "t", "1/4", [sp.log(2)]),
        ((L + L ** R(1, 2)).subs(μ=1), "λ", 6, [R(4, 5)]),
        (L, "λ", 3, [3 * mu / 4]),
    ],
)
def test_solving(formula, name, value, expected):
    assert formula.solve_for(name, value) == expected


def test_solving_with_implicit_roots_and_conditions():
    (root,) = ROOM.mean().subs(K=4, μ=1).solve_for("λ", 1)
    assert mean_in_room(float(root), 4) == pytest.approx(1)
    up = MarkovProcess({(0, 1): "λ", (1, 0): "μ"}).probability(0, 0, "t")
    (time,) = up.solve_for("t", "3/4")
    assert up.subs(λ=1, μ=2, t=time.subs(λ=1, μ=2)) == R(3, 4)
    with pytest.raises(UndefinedError):  # it never falls below 4/5
        time.subs(λ=1, μ=4)
    with pytest.raises(NotUniqueError):
        EXTINCTION.subs(i=2, μ=1).solve_for("λ", 1)
    with pytest.raises(NoClosedFormError):
        STAGES.probability(0, 2, "t").subs(λ=1, μ=1).solve_for("t", "1/4")


def test_arithmetic_keeps_both_conditions():
    for half in 0.5 * L, L / 2, Fraction(1, 2) * L, np.float64(0.5) * L, R(1, 2) * L, x * L / x / 2:
        assert half.subs(λ=1, μ=2) == R(1, 2)
        assert "λ < μ" in repr(half)
    assert L + EXTINCTION == mu / (mu - lam)
    assert (sp.Matrix([2]) * L, L * sp.ImmutableMatrix([2])) == (sp.Matrix([2 * L.expr]),) * 2
    assert list(np.array([1, 2]) * L) == [L, 2 * L]
    with pytest.raises(UndefinedError):
        L + LINE.assuming("λ > μ").transition_rate()


def test_sympy_takes_it_as_it_is():
    assert sp.lambdify((lam, mu), [L], "numpy")(1, 3) == [0.5]
    assert sp.solve(L - 1, mu) == [2 * lam]
    for write in sp.latex, sp.pretty, sp.sstr, sp.srepr, sp.ccode:
        assert write(L) == write(L.expr)
    assert (L < 1, L.free_symbols, {L: 1}[L.expr]) == (L.expr < 1, {lam, mu}, 1)
    copy = pickle.loads(pickle.dumps(L))
    assert (copy, copy.condition) == (L, L.condition)


def test_a_symbol_that_is_declared_positive_keeps_its_range():
    a, b = sp.symbols("a b", positive=True)
    law = MarkovProcess({(0, 1): a, (1, 0): b}).stationary()
    for outside in lambda: law.subs(a=-1), lambda: law[0].subs(a=-1), lambda: law[0].limit(a, -1):
        with pytest.raises(UndefinedError):
            outside()
    assert law[0].condition.subs(a, -1) is sp.false
    assert math.isnan(law[0].function("a", "b")(-1, 3))
    assert (law[0] ** 2).solve_for(a, "1/4") == [b]  # and not -3b
    assert queue("M/M/1", service=1 / b).mean_number().limit("λ", 1 / b) is oo


def test_arithmetic_leaves_no_value_where_there_is_none():
    busy = LINE.mean_hitting_time(0, 1)  # infinite unless λ < μ
    mass = MarkovChain({(0, 1): "p"}).hitting_time(1, 0).pmf("n")  # 0 at n = 0
    for formula, inside, value, outside in [
        (busy - busy, {"λ": 1, "μ": 2}, 0, {"λ": 2, "μ": 1}),
        (0 * busy, {"λ": 1, "μ": 2}, 0, {"λ": 2, "μ": 1}),
        (1 / mass, {"p": "1/2", "n": 3}, 8, {"n": 0}),
    ]:
        assert formula.subs(inside) == value
        with pytest.raises(UndefinedError):
            formula.subs(outside)
    with pytest.raises(UndefinedError):
        L / 0


def test_a_generating_function_holds_in_the_unit_disc():
    pgf = MarkovChain({(0, 1): "1/2"}).hitting_time(1, 0).pgf("z")
    assert pgf.subs(z=-1) == sp.Rational(-1, 3)
    with pytest.raises(UndefinedError):
        pgf.subs(z=5)


def test_special_values_leave_no_remnants():
    transform = LINE.hitting_time(0, 1).laplace("s")
    assert repr(transform.subs(s=0)) == repr(transform.limit("s", 0)) == "μ/λ if λ > μ; 1 otherwise"
    assert not transform.diff("s").subs(s=0).has(sp.zoo)
    assert queue("Ek/M/1").waiting_probability().subs(k=1) == lam / mu
    poisson = MarkovProcess.birth_death("λ", 0).probability(0, "j", "t")
    assert repr(poisson.subs(t=0)) == "1 if j = 0; 0 otherwise"


def test_series_with_fractional_logarithmic_and_symbolic_powers():
    fair = LINE.subs(λ=1, μ=1).hitting_time(0, 1).laplace("x").series("x", 0, 3).removeO()
    assert sp.expand(fair - (1 + x / 2 - sp.sqrt(x + x**2 / 4)).series(x, 0, 3).removeO()) == 0
    deaths = MarkovProcess.birth_death(0, "k").mean_hitting_time(0, "i").series("i", oo, 2)
    assert deaths.removeO() == sp.log(i) + sp.EulerGamma + 1 / (2 * i)
    terms = ROOM.mean().subs(μ=1).series("λ", 0, 4).removeO()
    for room in range(1, 6):
        expected = sp.series(mean_in_room(lam, room), lam, 0, 4).removeO()
        assert sp.expand(terms.subs(K=room) - expected) == 0


def test_an_expansion_at_a_kink_says_on_which_side_it_holds():
    dying = EXTINCTION.subs(i=1, μ=1)  # the lesser of 1 and 1/λ
    assert repr(dying.series("λ", 1, 2).removeO()) == "2 − λ, if λ > 1"
    assert repr((dying + lam).series("λ", 1, 2, dir="-").removeO()) == "λ + 1, if λ < 1"


def test_limits_of_many_servers_and_of_lamberts_function():
    many = queue("M/M/c")
    assert many.stationary()[0].limit("c", oo) == sp.exp(-lam / mu)  # as in M/M/∞
    assert many.mean_number().limit("c", oo) == lam / mu
    assert queue("M/M/1/N/N").utilization().leading_term("λ") == sp.Symbol("N") * lam / mu
    dying = BranchingProcess("exp(-λ)*λ^k/k!").extinction_probability()
    assert dying.leading_term("λ", oo) == sp.exp(-lam)  # the ancestor has no children
    q = dying.subs(λ=2)  # from q = e^(λ(q - 1))
    assert float(dying.diff("λ").subs(λ=2)) == pytest.approx(float(q * (q - 1) / (1 - 2 * q)))


def test_the_slope_of_a_root_that_is_given_by_its_equation():
    batches = MarkovProcess.from_rules({"k -> k + 1": "λ", "k -> k - 3 if k >= 3": 1})
    for mean in batches.stationary().mean(), queue("E3/M/1", service=2).mean_number():
        below, above = mean.function("λ")([1 - 2**-16, 1 + 2**-16])
        assert mean.diff("λ").function("λ")(1) == pytest.approx((above - below) * 2**15)
        with pytest.raises(UndecidedError):
            mean.limit("λ", 0)


def test_a_finite_room_is_written_with_rising_powers_of_the_load():
    written = text(ROOM.mean().in_terms_of(rho="λ/μ"))
    assert written.startswith("ρ/(1 − ρ) − (K + 1)·ρ^(K + 1)/(1 − ρ^(K + 1))")


def test_a_limit_at_an_ordinary_point_of_a_formula_with_powers():
    wait = queue("M/M/2/K").mean_waiting_time().limit("λ", 2)
    for rate in R(1, 2), 1, 3:
        assert wait.subs(μ=rate, K=4) == queue("M/M/2/4", 2, rate).mean_waiting_time()
    first = queue("M/M/2/K").mean_waiting_time().leading_term("λ", 2)
    assert first.subs(μ=3, K=4) == wait.subs(μ=3, K=4)
    load = queue("M/M/1/K").throughput() / (1 - queue("M/M/1/K").blocking_probability())  # λ
    assert ((load - 1) / (lam**K - mu**K)).limit("λ", 1).subs(μ=1, K=3) == R(1, 3)


def test_a_series_has_coefficients_by_name_and_no_value():
    series = L.series("λ", 0, 3)
    assert series.coeff("λ", 2) == mu**-2
    assert series.removeO().subs(λ=1, μ=2) == sp.Rational(3, 4)
    for use in series.function, lambda: series.limit("λ", 0):
        with pytest.raises(InvalidModelError, match="removeO"):
            use()


def test_a_formula_brings_its_condition_as_a_value():
    square = queue("M/M/1", "λ", "ν").mean_sojourn_time() ** 2  # positive for λ > ν too
    for result in [
        L.subs(μ=square),
        LINE.stationary().subs(μ=square)[0],
        STAGES.subs(μ=square).mean_hitting_time(2, 0),
        MarkovProcess({(0, 1): square}).mean_hitting_time(1, 0),
        MarkovProcess({(0, 1): 1}).probability(0, 0, square),
    ]:
        assert result.subs(λ="1/2", ν=1) > 0
        with pytest.raises(UndefinedError):
            result.subs(λ="1/2", ν="1/4")


def test_the_library_takes_it_as_a_number():
    assert MarkovProcess({(0, 1): L}).mean_hitting_time(1, 0).subs(λ=1, μ=3) == 2
    assert STAGES.probability(0, 0, 1 / L).subs(λ=1, μ=3) == sp.exp(-2)
    assert LINE.check.stationary(L, part="mean")


def test_floats_are_nan_outside_the_condition():
    np.testing.assert_array_equal(numeric(L)([1, 3, -1], 2), [1, np.nan, np.nan])
    np.testing.assert_array_equal(numeric([L, 1 / L])(3, 2), [np.nan, np.nan])
    np.testing.assert_array_equal(ROOM.mean().function("λ", "μ", "K")(1, 1, [2, 2.5]), [1, np.nan])
    sizes, values = ROOM.mean().plot(K=(1, 3), λ=2, μ=1).lines[0].get_data()
    assert list(values) == pytest.approx([mean_in_room(2, int(size)) for size in sizes])


def test_a_model_in_new_terms():
    renamed = LINE.in_terms_of(rho="λ/μ")
    assert renamed.stationary().mean() == L.in_terms_of(rho="λ/μ")
    assert "λ" not in renamed.explain.stationary().text()
    assert LINE.in_terms_of(d="λ - μ").stationary().mean().subs(d=-1, μ=3) == 2
    assert WIN.in_terms_of(r="(1 - p)/p").subs(r=2, i=1, N=2) == R(1, 3)


def test_roots_of_quadratics_and_of_powers():
    waiting = queue("M/M/1", arrival=1).mean_queue_length()  # 1/(μ(μ − 1))
    assert waiting.solve_for("μ", 1) == [(1 + sp.sqrt(5)) / 2]
    staying = MarkovChain([["p", "1 - p"], [0, 1]])
    assert staying.probability(0, 0, 4).solve_for("p", "1/16") == [R(1, 2)]
    (root,) = staying.probability(0, 0, "n").solve_for("p", "1/8")
    assert root.subs(n=3) == R(1, 2)
    assert MarkovProcess([[-1, 1], [0, 0]]).probability(0, 0, "t").solve_for("t", 2) == []


def test_signs_keep_the_condition():
    number = queue("M/M/1").mean_number()
    assert (-number).subs(λ=1, μ=3) == R(-1, 2)
    assert [abs(number - 1).subs(λ=rate, μ=4) for rate in (1, 3)] == [R(2, 3), 2]
    with pytest.raises(UndefinedError):
        abs(number).subs(λ=5, μ=4)
    with pytest.raises(TypeError, match="subs"):
        float(number)
