"""The lectures' notebook runs, and each cell's value can be shown."""

import ast
import json
from pathlib import Path

from sympy import Rational as R
from sympy import Symbol


def test_the_notebook_runs():
    notebook = json.loads(Path("examples/lectures.ipynb").read_text(encoding="utf-8"))
    names, values = {}, []
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            *statements, last = ast.parse("".join(cell["source"])).body
            exec(compile(ast.Module(statements, []), cell["id"], "exec"), names)
            values.append(eval(compile(ast.Expression(last.value), cell["id"], "eval"), names))
    for value in values:
        for method in "__repr__", "_repr_latex_", "_repr_markdown_", "_repr_svg_":
            getattr(value, method, str)()
    rho = Symbol("rho")
    assert R(7, 25) in values
    assert names["law"][2] == (1 - rho) * rho**2
    assert names["rattled"].classify().zero_rate
    assert names["hyperactive"].classify().irregular
