"""Testing a derivation: its equations at points, and its LaTeX with a compiler."""

import itertools
import random
import subprocess

import sympy as sp

_WHOLE = {"i", "j", "k", "l", "n", "m", "c", "K", "N"}
_REALS = [sp.Rational(x) for x in ("1/5", "1/3", "1/2", "2/3", "4/5", "1", "3/2", "2", "3")]


def _points(symbols, condition, whole):
    rng, found = random.Random(0), 0
    for _ in range(400):
        point = {
            s: sp.Integer(rng.randrange(6)) if s.name in whole else rng.choice(_REALS)
            for s in symbols
        }
        try:
            holds = condition.xreplace(point)
        except TypeError:
            continue
        if holds is sp.true and (found := found + 1) <= 3:
            yield point
        if found >= 3 or not symbols:
            return


def _number(value, point):
    return sp.N(value.replace(sp.Derivative, lambda f, *x: f.diff(*x)).subs(point).doit(), 25)


def _series_agrees(claimed, written, point):
    """Compare with partial sums, which must approach the claim or keep growing."""
    (series,) = [s for s in sp.Add.make_args(written) if s.has(sp.oo)]
    index, first, _ = series.limits[0]
    term = series.function.subs(point)
    terms = [_number(term, {index: first + n}) for n in range(32)]
    a, b, c = (_number(written - series, point) + sum(terms[:n]) for n in (8, 16, 32))
    if (total := _number(claimed, point)) is sp.oo:
        return c - b > 0.8 * (b - a) > 0
    return c <= total + 1e-15 and total - c <= 0.98 * (total - b) + 1e-15


def false_equations(model, derivation, whole=_WHOLE):
    """Return the equations that fail at a point of their condition, and the number of tests."""
    failures, tests = [], 0
    for equation in derivation.equations:
        condition = model.domain & equation.condition
        for relation, left, right in equation.claims():
            assert relation is sp.Eq
            pairs = zip(left, right, strict=True) if left.is_Matrix else [(left, right)]
            symbols = sorted(
                condition.free_symbols | left.free_symbols | right.free_symbols, key=str
            )
            for (a, b), point in itertools.product(pairs, list(_points(symbols, condition, whole))):
                tests += 1
                if any(
                    isinstance(s, sp.Sum) and s.has(sp.oo) for s in sp.Add.make_args(b)
                ) and not a.has(sp.Sum):
                    failures += [] if _series_agrees(a, b, point) else [(equation, point)]
                    continue
                if b.has(sp.Sum) and a.has(sp.Sum) and any(s.has(sp.oo) for s in a.atoms(sp.Sum)):
                    continue  # no closed form on either side
                a, b = _number(a, point), _number(b, point)
                if a != b and not (a.is_finite and b.is_finite and abs(a - b) < 1e-15):
                    failures.append((equation, point, a, b))
    return failures, tests


def compile_latex(body, folder):
    """Run pdflatex on a fragment, and return its log."""
    preamble = "\\documentclass{article}\n\\usepackage{amsmath,amssymb}\n\\begin{document}\n"
    (folder / "page.tex").write_text(f"{preamble}{body}\n\\end{{document}}\n", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "page.tex"]
    return subprocess.run(command, cwd=folder, capture_output=True, errors="replace").stdout
