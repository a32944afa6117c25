"""A whole calculation: equations in the user's own unknowns, each of which is true or false."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import sympy as sp
from sympy import Expr, S, Symbol

from exactmarkov.algebra import names
from exactmarkov.algebra.printing import text
from exactmarkov.algebra.unspecified import is_sequence
from exactmarkov.document.sentence import Sentence
from exactmarkov.errors import UnknownStateError
from exactmarkov.results.mapping import StateMap
from exactmarkov.syntax.parser import parse
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.splitting import EQUALS, split
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.notation import ABOUT
from exactmarkov.teach.check.parts import ENTRY, ResultPart, take
from exactmarkov.teach.check.respelling import in_plain_words
from exactmarkov.teach.check.scope import Scope
from exactmarkov.teach.check.verdict import Verdict, at_point


def _statements(line: object) -> list[object]:
    if not isinstance(line, str):
        return list(line) if isinstance(line, list | tuple) else [line]
    line = in_plain_words(line)
    return [part for part in split(line, r"[,;]|\band\b|⇒|=>") if part]


def _sides(statement: object) -> Sequence[object]:
    """Return the sides of a chain of equations, or the statement alone if it is something else."""
    if isinstance(statement, sp.Eq):
        return statement.args
    if isinstance(statement, str) and len(split(statement, "[<>≤≥≠]|!=")) == 1:
        return split(statement, EQUALS)
    return [statement]


def _claims(line: object, scope: Scope, subject: str) -> Iterator[Claim]:
    for statement in _statements(line):
        if len(sides := _sides(statement)) == 1:
            yield Claim(scope.condition(statement), S.true, scope.region, subject)
            continue
        for left, right in pairwise(map(scope.formula, sides)):
            yield Claim(left, right, scope.region, subject)
            yield Claim(right, left, scope.region, subject)  # each side must have a value


def subscripted(
    lines: Sequence[object], taken: Sequence[object], scope: Scope
) -> dict[Symbol, str]:
    """Return the names such as π_S and h2 that have no meaning yet, each with its subscript."""
    sides = [side for line in lines for part in _statements(line) for side in _sides(part)]
    read = (parse(split(x, ABOUT)[0]) if isinstance(x, str) else x for x in sides)
    symbols = set().union(*(x.free_symbols for x in read if isinstance(x, sp.Basic)))
    reader = Reader(scope.known)
    known = {*scope.known, *map(reader.named, taken)}
    found = (reader.named(x) for x in sorted(symbols, key=names.order) if not is_sequence(x))
    return {s: names.parts(s.name)[1] for s in found if s not in known and names.parts(s.name)[1]}


def check_steps(
    lines: Sequence[object],
    unknowns: Mapping[Any, Any],
    result: StateMap | None,
    scope: Scope,
    definitions: Mapping[Any, object],
) -> Verdict:
    """Put the true values in the place of the unknowns, and find the first line that is false."""
    scope, values = scope.narrowed(result), {}
    for name, meaning in unknowns.items():
        if isinstance(meaning, Expr):
            values[name], scope = meaning, scope.narrowed(meaning)
            continue
        try:
            values[name], scope = take(result, ResultPart(ENTRY, (meaning,)), scope)
        except UnknownStateError:
            if not (isinstance(meaning, str) and re.search(r"[-−+*/^]", meaning)):
                raise
            definitions = {**definitions, name: meaning}  # a formula, and so an abbreviation
    scope = scope.defining(definitions).defining(values)
    reveal = {Reader(scope.known).named(name): x for name, x in values.items()}.copy
    condition = scope.existence
    for number, line in enumerate(lines, 1):
        claims = list(_claims(line, scope, f"Line {number}"))
        if found := next(filter(None, (claim.difference for claim in claims)), None):
            shown = line if isinstance(line, str) else text(line)
            sentences = [Sentence(f"Line {number}, {shown}, is false", *at_point(found.point), ".")]
            if number > 1:
                sentences.append(Sentence("The lines before it are true."))
            point = dict(found.point)
            return Verdict(False, sentences, reveal, None, point, None, condition, number)
        for claim in claims:
            claim.require_decided()
    proviso = [] if condition is S.true else [" for ", condition]
    return Verdict(
        True, [Sentence("Every line is true", *proviso, ".")], reveal, condition=condition
    )
