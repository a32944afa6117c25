"""The forms along the path, such as sum(Y for k < n), with their ranges."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any, TypeAlias

import sympy as sp
from sympy import Expr

from exactmarkov.algebra import names
from exactmarkov.model.paths.ranges import along
from exactmarkov.syntax.builder import RELATION_SPELLINGS
from exactmarkov.syntax.grammar import Tree, quoted
from exactmarkov.syntax.notations import PRODUCTS

if TYPE_CHECKING:
    from lark import Token

from exactmarkov.model.paths.reading.moments import MomentBuilder

_Link: TypeAlias = "tuple[Tree, str, Tree]"


class FormBuilder(MomentBuilder):
    """Builds sums, counts, extremes and quantifiers."""

    def _extreme(self, head: Token, form: Tree) -> Any:
        if (name := head[:-1].strip().lower()) not in ("max", "min"):
            raise self.refuse(f"{name} takes no range")
        return self._random(self._form, name, *form.children)

    def _series(self, sign: Token, span: Tree, top: Tree | None, body: Tree) -> Any:
        """Read Σ_{k=0}^{n} Y as sum(Y for 0 <= k <= n)."""
        if sign in PRODUCTS or span.data == "roots" or not self._is_asked:
            raise self.refuse(f"in a question, {sign} can only be a sum along the path, in a mean")
        return self._random(self._form, "sum", body, self.range_of(span, top))

    def _form(self, name: str, body: Tree, tests: Tree) -> Any:
        """Build a sum, a count, an extreme or a quantifier."""
        if self._index or self._state_letters:
            raise self.refuse("the forms along the path do not nest")
        if name in (wrong := ("integral", "time") if self.model.discrete else ("sum", "count")):
            right = ("sum", "count") if self.model.discrete else ("integral", "time")
            kind = "chain" if self.model.discrete else "process"
            raise self.refuse(f"a {kind} has no {name}(…); write {right[wrong.index(name)]}(…)")
        index, ends = self._range(body, tests)
        self._index = index
        is_event = name in ("count", "time", "all", "any")
        value = self.truth(body) if is_event else self.formula(body)
        self._index = None
        self._timed |= sp.Tuple(*(end for end, _ in ends.values())).free_symbols & self.reader.met
        built, self.region = along(self.model, name, value, ends, self.region)
        return built

    def _range(self, body: Tree, tests: Tree) -> tuple[str, dict[int, tuple[Expr, bool]]]:
        """Return the index, and by side (−1 or 1) its bound and whether that is included."""
        chains = tests.children if tests.data == "all" else [tests]
        links = [link for chain in chains for link in _links(chain)]
        index, ends = self._index_of(body, links), {}
        for left, sign, right in links:
            is_left = self.source(left) == index
            if sign in ("<", "<=", ">", ">="):
                side = 1 if is_left == ("<" in sign) else -1
                ends[side] = (right if is_left else left), "=" in sign
        if index is None or len(ends) != len(links) or len(links) < len(chains):
            raise self.refuse(
                f"{quoted(self.source(tests))} is no range; write k < n, 1 <= k <= n or k >= 1"
            )
        bounds = {side: (self.formula(end), included) for side, (end, included) in ends.items()}
        return names.symbol(index).name, bounds

    def _index_of(self, body: Tree, links: list[_Link]) -> str | None:
        """Return a name that is a side of each comparison; of two, the one in the body."""
        sides = [[self.source(x) for x in (a, b) if x.data == "name"] for a, _, b in links]
        used = {self.source(node) for node in body.find_data("name")}
        shared = [word for word in (sides[0] if sides else []) if all(word in s for s in sides)]
        return max(shared, key=lambda word: word in used, default=None)


def _links(chain: Tree) -> list[_Link]:
    parts = chain.children if chain.data == "comparison" else []
    signs = (RELATION_SPELLINGS.get(str(sign), str(sign)) for sign in parts[1::2])
    return [(a, sign, b) for sign, (a, b) in zip(signs, pairwise(parts[::2]), strict=True)]
