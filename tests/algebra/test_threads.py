"""Threads, Ctrl-C, and the user's own settings of mpmath and FLINT."""

import gc
import os
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import flint
import mpmath
import pytest
import sympy as sp

from exactmarkov import MarkovChain, MarkovProcess, numeric, queue
from exactmarkov.algebra.certified.enclosure import to_decimal
from exactmarkov.algebra.regions import smt
from exactmarkov.algebra.signs import NEGATIVE


@pytest.fixture
def restless():
    """Switch between threads very often."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


def test_threads_get_their_own_digits_and_verdicts(restless):
    a, b = sp.symbols("a b")

    def work(n):
        digits = 10 + 15 * (n % 4)
        empty = MarkovProcess.birth_death(n, "sqrt(k)").stationary().evalf(digits)[0]
        possible = smt.may_hold([(a**2 - n * a * b + 9 * b**2, NEGATIVE)], (), lambda _: None)
        stays = MarkovChain({(0, 1): f"1/{n + 1}", (1, 0): "1/2"}).stationary()[0]
        return digits, empty, possible, stays

    before = mpmath.mp.prec, flint.ctx.prec
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, range(1, 13)))
    assert (mpmath.mp.prec, flint.ctx.prec) == before
    assert gc.isenabled()
    for n, (digits, empty, possible, stays) in enumerate(results, 1):
        with mpmath.workdps(80):
            total = mpmath.fsum(n**j / mpmath.sqrt(mpmath.factorial(j)) for j in range(900))
            assert abs(total * empty._to_mpmath(300) - 1) < mpmath.mpf(10) ** (1 - digits)
        assert possible == (n > 6)
        assert stays == sp.Rational(n + 1, n + 3)


def test_the_precision_of_the_user_is_neither_read_nor_changed():
    with mpmath.workprec(5), flint.ctx.workprec(5):
        root = to_decimal(sp.sqrt(3), 20)
        mean = numeric(queue("M/M/1/K").mean_number())(K=4, λ=[1 + 1e-14, 2], μ=1)
        assert (mpmath.mp.prec, flint.ctx.prec) == (5, 5)
    assert str(root) == "1.7320508075688772935"
    assert mean == pytest.approx([2, 98 / 31], rel=1e-12)


@pytest.mark.skipif(sys.platform == "win32", reason="a process cannot send itself Ctrl-C")
def test_ctrl_c_inside_z3(monkeypatch):
    if threading.current_thread() is not threading.main_thread():
        pytest.skip("only the main thread takes signals")
    holes = range(12)
    pigeons = "".join(f"(declare-const p{n} Int)(assert (< 0 p{n} 12))" for n in holes)
    script = pigeons + "".join(f"(assert (distinct p{m} p{n}))" for n in holes for m in range(n))
    assert not smt._satisfiable("(assert (< 1.0 0.0))", True)
    monkeypatch.setattr(smt, "_EFFORT", 10**9)
    stored = smt._satisfiable.cache_info().currsize
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        smt._satisfiable(script, True)
    assert smt._satisfiable.cache_info().currsize == stored
    assert not smt._satisfiable("(assert (< 2.0 0.0))", True)
