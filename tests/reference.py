"""Write docs/reference.md from the docstrings: python tests/reference.py"""

import inspect
import re
from functools import cached_property
from pathlib import Path

import exactmarkov

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"
_FOR_PRINTERS = {"written", "entries", "finite_items"}


def members(cls):
    """Yield the name and the function of each public method or property of the library's own."""
    for name in sorted(dir(cls)):
        member = inspect.getattr_static(cls, name)
        function = (
            member.fget
            if isinstance(member, property)
            else member.func
            if isinstance(member, cached_property)
            else getattr(cls, name, None)
        )
        own = inspect.isroutine(function) and str(getattr(function, "__module__", "")).startswith(
            "exactmarkov"
        )
        if own and not name.startswith("_") and name not in _FOR_PRINTERS:
            yield name, function, not isinstance(member, property | cached_property)


def _signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
    return str(inspect.Signature(bare))


def _summary(value):
    prose = re.split(r"\n\n(?=\w+\n---)", inspect.getdoc(value))[0]
    return " ".join(prose.split())


def page():
    lines = ["# Reference", "", "From the docstrings; `help(...)` shows each with an example."]
    listed = {}
    first = ["MarkovChain", "MarkovProcess", "StateMap", "Distribution"]
    errors = [name for name in exactmarkov.__all__ if name.endswith("Error")]
    for name in [*first, *(n for n in exactmarkov.__all__ if n not in first + errors)]:
        value = getattr(exactmarkov, name)
        built = not inspect.isclass(value) or name.endswith(("Chain", "Process"))
        lines += ["", f"## `{name}{_signature(value) if built else ''}`", "", _summary(value)]
        rows, shared = [], {}
        for member, function, called in members(value) if inspect.isclass(value) else ():
            home = listed.setdefault(getattr(function, "__func__", function), name)
            if home != name:
                shared.setdefault(home, []).append(f"`{member}`")
                continue
            summary = _summary(function).replace("|", r"\|")
            rows.append(f"| `{member}{_signature(function) if called else ''}` | {summary} |")
        for home, names in shared.items():
            lines += [
                "",
                f"As for `{home}`: "
                + (", ".join(names) if len(names) < 8 else "its methods")
                + ".",
            ]
        lines += ["", "| Member | Meaning |", "| --- | --- |", *rows] if rows else []
    lines += ["", "## Errors", "", "| Error | When |", "| --- | --- |"]
    lines += [f"| `{name}` | {_summary(getattr(exactmarkov, name))} |" for name in errors]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
