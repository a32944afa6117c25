"""DTMCs and CTMCs in the PRISM language, which Storm parses and builds."""

import json
import re
import subprocess
import sys
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import sympy as sp
from flint import fmpq
from sympy import Expr, S, Symbol

from exactmarkov import limits
from exactmarkov.algebra import names
from exactmarkov.algebra.numbers import rational
from exactmarkov.algebra.printing import label, mentioned
from exactmarkov.errors import InvalidModelError, Remedy
from exactmarkov.io import kinds
from exactmarkov.io.contents import Hints, ModelFile
from exactmarkov.linear.collector import uncollected
from exactmarkov.model.finite import Annotations
from exactmarkov.model.functions import MeanReward
from exactmarkov.model.tables import Table, table_model
from exactmarkov.syntax.parser import parse
from exactmarkov.syntax.reader import Reader
from exactmarkov.syntax.splitting import groups, split

_SUFFIXES = (".pm", ".sm", ".nm", ".prism")
_OLD_WORDS = {"probabilistic": "dtmc", "stochastic": "ctmc", "nondeterministic": "mdp"}
_NAME = re.compile(r"[A-Za-z_]\w*")
_GIVE_CONSTANTS = Remedy('; give each a value, as in constants={"N": 16}', "; add --set N=16")


def is_prism(text: str, suffix: str) -> bool:
    """Say whether a file is in the PRISM language."""
    return suffix in _SUFFIXES or bool(re.search(r"[;\]]\s*(//.*+\s*+)*+endmodule\b(?![;,])", text))


def _in_latin_letters(name: object) -> str:
    written = (
        "".join(names.GREEK.get(c, c) for c in str(name)) if isinstance(name, str | Symbol) else ""
    )
    if not _NAME.fullmatch(written):
        raise InvalidModelError(f"{mentioned(name)} is not the name of a constant")
    return written.replace("lamda", "lambda") if "λ" in str(name) else written


def _constant(name: str, value: object) -> str:
    """Write the value of a constant for Storm."""
    if isinstance(value, bool | str) and str(value).lower() in ("true", "false"):
        return str(value).lower()
    if not (number := Reader().formula(value)).is_Rational:
        raise InvalidModelError(
            f"the constant {name} needs a number; leave it open, and give it a formula with subs"
        )
    return label(number).replace("−", "-")


def _for_storm(text: str) -> str:
    """Respell what Storm reads otherwise than PRISM: the old keywords, and mod(-3, 3), its 3."""
    text = re.sub("//.*", "", text)
    text = re.sub(rf"\b({'|'.join(_OLD_WORDS)})\b(?!\")", lambda word: _OLD_WORDS[word[1]], text)
    for call in reversed(list(re.finditer(r"\bmod\s*(?=\()", text))):
        statement = text[call.end() : text.find(";", call.end())]
        for _, end in groups(statement)[:1]:
            divisor, at = split(statement[1 : end - 1], ",")[-1], call.end() + end
            text = f"{text[: call.start()]}mod({text[call.start() : at]}, {divisor}){text[at:]}"
        limits.require(len(text), 2 * limits.FILE_BYTES, "the length of the text")
    return text


def _from_storm(text: str, constants: Mapping[Any, object]) -> dict[str, Any]:
    if find_spec("stormpy") is None:
        raise InvalidModelError("a PRISM model needs stormpy: pip install 'exactmarkov[prism]'")
    named = {_in_latin_letters(name): value for name, value in constants.items()}
    values = {name: _constant(name, value) for name, value in named.items()}
    request = {"source": _for_storm(text), "constants": values, "most": limits.STATES}
    program = [sys.executable, "-P", str(Path(__file__).with_name("storm.py"))]
    run = subprocess.run(program, input=json.dumps(request).encode(), capture_output=True)
    if run.returncode:
        said = run.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InvalidModelError(
            f"Storm stopped on this model ({said or f'status {run.returncode}'}); "
            "does it divide by zero, or nest very deeply?"
        )
    built: dict[str, Any] = json.loads(run.stdout)
    if fault := built.get("fault"):
        words = re.sub(r"^\w+Exception: ", "", " ".join(fault[0].split()))
        if "bad_any_cast" in words:
            words = "Storm has no exact value for a log, or for a min or max of an open constant"
        raise InvalidModelError(words[:400], _GIVE_CONSTANTS if fault[1:] else "")
    limits.require(built["size"], limits.STATES, "the number of states")
    return built


def _symbols(written: Iterable[str]) -> dict[str, Symbol]:
    found: dict[tuple[str, str], str] = {}
    for name in written:
        if (other := found.setdefault(names.parts(name), name)) != name:
            raise InvalidModelError(f"{other} and {name} would be one name here; rename one")
    return {name: names.symbol(name) for name in found.values()}


def _reader(parameters: Mapping[str, Symbol]) -> Callable[[str], Expr]:
    """Return a reader of Storm's numbers and functions, in which a name may be any at all."""
    stand_ins = {name: f"x{n}" for n, name in enumerate(parameters)}
    meanings = {Symbol(stand_ins[name]): symbol for name, symbol in parameters.items()}

    @cache
    def read(written: str) -> Expr:
        if re.fullmatch(r"-?\d+(/\d+)?", written):
            return rational(fmpq(written))
        return parse(_NAME.sub(lambda name: stand_ins[name[0]], written)).xreplace(meanings)

    return read


def _reward(
    earned: Sequence[list[str] | None], table: Table, discrete: bool, read: Callable[[str], Expr]
) -> dict[Hashable, Expr]:
    """Add what a state earns to the mean of what its moves do, in a step or in unit time."""
    in_state, by_move = earned
    values = list(map(read, in_state)) if in_state else [S.Zero] * len(table.states)
    for i, mean in enumerate(map(read, by_move or ())):
        if mean != 0:
            total = values[i] + mean * (1 if discrete else sp.Add(*table.rows[i].values()))
            values[i] = total if total.is_Rational else sp.factor(total)
    pairs = ((state, x) for state, x in zip(table.states, values, strict=True) if x != 0)
    return MeanReward(pairs) if by_move else dict(pairs)


@uncollected()
def from_prism(text: str, hints: Hints) -> ModelFile:
    """Read a model, with its start, its labels and its rewards."""
    if hints.columns or hints.normalize or hints.states is not None:
        raise InvalidModelError("columns, normalize and states do not go with a PRISM model")
    built = _from_storm(text, hints.constants or {})
    discrete, starts = built["discrete"], built["labels"]["init"]
    kinds.is_chain(hints.kind, "chain" if discrete else "process")
    if len(starts) not in (1, built["size"]):
        raise InvalidModelError(
            f"the model has several initial states ({len(starts):,}); give each variable its "
            "init value, or write init true endinit and name a start in each question"
        )
    symbols = _symbols([*built["variables"], *built["parameters"]])
    read = _reader({name: symbols[name] for name in built["parameters"]})
    states: list[Hashable] = list(zip(*built["variables"].values(), strict=True)) or [()]
    table = Table(states, [{j: read(x) for j, x in row} for row in built["rows"]])
    annotations = Annotations(
        starts=tuple(states[i] for i in starts),
        sets={name: frozenset(states[i] for i in x) for name, x in sorted(built["labels"].items())},
        rewards={name: _reward(x, table, discrete, read) for name, x in built["rewards"].items()},
    )
    for i, row in enumerate(table.rows):
        if discrete:
            row.setdefault(i, S.Zero)  # so that the row must sum to 1
        else:
            row.pop(i, None)  # a move that stays put is invisible
    coordinates = tuple(symbols[name] for name in built["variables"])
    return ModelFile(
        table_model(table, discrete, hints.assume, coordinates=coordinates).annotated(annotations)
    )
