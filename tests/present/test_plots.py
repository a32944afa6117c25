"""Plots hold the numbers that are known by hand."""

import math

import mpmath
import pytest

from exactmarkov import InvalidModelError, MarkovChain, MarkovProcess, TooLargeError
from exactmarkov.results.plots import plot_path, plot_regions

pyplot = pytest.importorskip("matplotlib.pyplot")
birth_death = MarkovProcess.birth_death


@pytest.fixture(autouse=True)
def _closed():
    yield
    pyplot.close("all")


def heights(axes):
    return [bar.get_height() for bar in axes.patches]


def test_a_finite_distribution_on_given_axes():
    axes = pyplot.subplots()[1]
    chain = MarkovChain({(r"$\bad$", "R"): 0.2, ("R", r"$\bad$"): 0.4})
    assert chain.stationary().plot(axes) is axes
    assert heights(axes) == pytest.approx([2 / 3, 1 / 3])
    axes.figure.canvas.draw()  # the label is not read as mathematics


def test_an_infinite_distribution_shows_most_of_its_mass():
    bars = heights(birth_death(30, "k").stationary().plot())
    assert bars == pytest.approx(
        [math.exp(-30) * 30**k / math.factorial(k) for k in range(len(bars))]
    )
    assert sum(bars) >= 0.99


def test_an_infinite_value_is_marked():
    axes = MarkovChain({(0, 1): 0.5, (0, 2): 0.5}).mean_hitting_time(1).plot()
    assert [mark.get_text() for mark in axes.texts] == ["∞", "∞"]


def test_symbols_are_refused():
    for plot in (birth_death("λ", 2).stationary().plot, lambda: birth_death("λ", 2).plot(0, 1)):
        with pytest.raises(InvalidModelError, match="give λ a value"):
            plot()


def test_probabilities_against_the_step():
    ns, ps = MarkovChain({("S", "R"): 0.2, ("R", "S"): 0.4}).plot("S", 6).lines[0].get_data()
    assert list(ns) == list(range(7))
    assert ps == pytest.approx([2 / 3 + 0.4**n / 3 for n in range(7)])


def test_probabilities_against_time_far_from_the_start():
    (line,) = birth_death(10, 0).plot(0, 5, states=[40]).lines
    ts, ps = line.get_data()
    poisson = [math.exp(-10 * t) * (10 * t) ** 40 / math.factorial(40) for t in ts]
    assert ps == pytest.approx(poisson, abs=1e-9)


@pytest.mark.parametrize("fast", [10**3, 10**9, 10**15, 10**40])
def test_a_slow_move_keeps_its_digits_beside_a_fast_one(fast):
    rates = {(0, 1): fast, (1, 0): 2 * fast, (1, 2): 1, (2, 0): 0.25}
    lines = MarkovProcess(rates).plot(0, 5).lines
    with mpmath.workdps(100):
        generator = mpmath.matrix(
            [[-fast, fast, 0], [2 * fast, -2 * fast - 1, 1], [0.25, 0, -0.25]]
        )
        exact = [float(p) for p in mpmath.expm(5 * generator)[0, :]]
    assert [line.get_ydata()[-1] for line in lines] == pytest.approx(exact, abs=1e-11)


def test_a_rare_way_through_far_states_is_not_cut_off():
    rates = {(k, k + 1): 1000 for k in range(1, 60)} | {(0, 1): 1e-6, (60, 0): 1000}
    (line,) = MarkovProcess(rates).plot(0, 50, states=[0]).lines
    assert line.get_ydata()[-1] == pytest.approx(1 / (1 + 60e-9), abs=1e-11)  # the steady state


def test_an_explosion_is_refused():
    with pytest.raises(TooLargeError, match="truncated"):
        birth_death("2^k", 0).plot(0, 5)


def test_a_path_shows_its_completed_holding_times():
    path = MarkovProcess({("on", "off"): 1}).sample_path(8, "on", seed=0)
    (mark,) = plot_path(path).texts
    assert float(mark.get_text()) == pytest.approx(path.times[1], rel=0.05)


def test_regions_on_a_line_show_who_owns_the_boundary():
    axes = plot_regions(birth_death("λ", "μ").classify().cases, {"λ": (1, 5), "μ": 3})
    rows = [tick.get_text() for tick in axes.get_yticklabels()]
    dots = [line for line in axes.lines if line.get_marker() == "o"]
    full = [(d.get_xdata()[0], rows[d.get_ydata()[0]]) for d in dots if d.get_mfc() != "white"]
    assert (full, len(dots)) == ([(3, "null recurrent")], 3)


def test_regions_in_the_plane_draw_the_boundary():
    model = birth_death("λ", "min(k, 2)*μ")
    (line,) = plot_regions(model.classify().cases, {"λ": (1, 4), "μ": (1, 4)}).lines
    arrivals, services = line.get_data()
    assert arrivals == pytest.approx(2 * services)


@pytest.mark.parametrize("ranges", [{}, {"λ": (0, 1)}, {"λ": (2, 1), "μ": 1}])
def test_bad_ranges_are_refused(ranges):
    with pytest.raises(InvalidModelError, match="range"):
        plot_regions(birth_death("λ", "μ").classify().cases, ranges)
