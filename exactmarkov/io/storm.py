"""A program that has Storm build a PRISM model, with JSON for its input and its output.

It runs in a process of its own, and imports nothing of the library: Storm writes to the terminal,
does not heed Ctrl-C, and ends its process on some faults, such as a division by zero.
"""

import gc
import json
import os
import re
import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

_STAY = "\nmodule staying_put [staying_put] true -> true; endmodule\n"


class Refusal(Exception):
    """The model is of a kind that is not read."""


def _program(stormpy: Any, source: str) -> Any:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "model.prism")).write_bytes(source.encode("ascii", "replace"))
        return stormpy.parse_prism_program(path, prism_compatibility=True, simplify=False)


def _with_constants(stormpy: Any, program: Any, constants: dict[str, str]) -> Any:
    names = [constant.name for constant in program.get_undefined_constants()]
    for name in constants.keys() - set(names):
        cause = "has its value in the file" if program.has_constant(name) else "is not a constant"
        raise Refusal(f"{name} {cause}; the open constants are: {', '.join(names) or 'none'}")
    if constants:
        values = ",".join(map("=".join, constants.items()))
        program = stormpy.instantiate_constants(program, values)[0]
    return program


def _variables(program: Any, source: str) -> list[Any]:
    """List the variables as they are declared. Storm keeps the Boolean ones apart."""
    source = re.sub("//.*", "", source)

    def place(name: str) -> int:
        if declared := re.search(rf"\b{name}\s*:\s*(\[|bool\b|int\b)", source):
            return declared.start()
        renamed = re.search(rf"module[^\[;]*\[[^\]]*?\b(\w+)\s*=\s*{name}\b", source)
        declared = renamed and re.search(rf"\b{renamed[1]}\s*:\s*(\[|bool\b|int\b)", source)
        return declared.start() if declared else len(source)

    groups = [[*program.global_integer_variables, *program.global_boolean_variables]]
    groups += [[*module.integer_variables, *module.boolean_variables] for module in program.modules]
    return [x for group in groups for x in sorted(group, key=lambda x: place(x.name))]


def _explored(stormpy: Any, program: Any, most: int) -> Any:
    left = program.get_undefined_constants()
    counts = [constant.name for constant in left if not constant.type.is_rational]
    if left and not program.undefined_constants_are_graph_preserving:
        names = ", ".join(counts or [constant.name for constant in left])
        raise Refusal(f"the states and moves depend on {names}", "constants")
    number = stormpy.RationalFunction if left else stormpy.Rational
    options = stormpy.BuilderOptions()
    options.set_build_all_labels()
    options.set_build_all_reward_models()
    options.set_build_state_valuations()
    options.set_exploration_checks()
    exploration = stormpy.developer.ExplicitModelBuilderOptions[number]()
    exploration.exploration_state_limit = most + 1
    description = stormpy.developer.SymbolicModelDescription(program)
    return stormpy.developer.build_sparse_model[number](description, options, exploration)


def _values(model: Any, variable: Any) -> list[int]:
    """Return a variable's value at each state, with true as 1."""
    valuations, own = model.state_valuations, variable.expression_variable
    if not own.has_boolean_type():
        return valuations.get_int64_values(own)
    holding = set(valuations.get_boolean_values(own))
    return [int(state in holding) for state in range(model.nr_states)]


def _rewards(reward: Any) -> list[list[str] | None]:
    return [
        list(map(str, reward.state_rewards)) if reward.has_state_rewards else None,
        list(map(str, reward.state_action_rewards)) if reward.has_state_action_rewards else None,
    ]


def built(source: str, constants: dict[str, str], most: int) -> dict[str, Any]:
    """Return the states, the matrix, the labels and the rewards; of a large model, its size."""
    import stormpy

    stormpy.developer.set_log_level(stormpy.developer.LogLevel.OFF)
    program = _program(stormpy, source)
    if (kind := program.model_type.name) not in ("DTMC", "CTMC"):
        raise Refusal(
            f"this is a decision process or a game ({kind}), which has choices; "
            "only a dtmc or a ctmc is read"
        )
    variables = _variables(program, source)
    program = _with_constants(stormpy, program, constants)
    model = _explored(stormpy, program, most)
    if model.nr_states > most:
        return {"size": model.nr_states}
    rewards = {name: _rewards(reward) for name, reward in model.reward_models.items()}
    if len(rewards) < len(program.reward_models):
        raise Refusal("several rewards have no name; give each its own")
    labels = {name: list(model.labeling.get_states(name)) for name in model.labeling.get_labels()}
    if labels["deadlock"] and any(in_state for in_state, _ in rewards.values()):
        # Storm pays nothing in a deadlock, though PRISM does. One more self-loop keeps the order.
        looping = _with_constants(stormpy, _program(stormpy, source + _STAY), constants)
        for name, reward in _explored(stormpy, looping, most).reward_models.items():
            rewards[name][0] = _rewards(reward)[0]
    matrix = model.transition_matrix
    rows = (matrix.get_row(i) for i in range(model.nr_states))
    return {
        "size": model.nr_states,
        "discrete": kind == "DTMC",
        "parameters": [constant.name for constant in program.get_undefined_constants()],
        "variables": {x.name: _values(model, x) for x in variables},
        # The end of a row is a C++ exception, which is slower than all else and so is not reached.
        "rows": [[(x.column, str(x.value)) for x in islice(row, len(row))] for row in rows],
        "labels": labels,
        "rewards": rewards,
    }


def main() -> None:
    """Answer the request on the standard input."""
    gc.disable()  # for speed
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # for whatever Storm prints
    try:
        answer = built(**json.load(sys.stdin))
    except (Refusal, RuntimeError, ValueError, IndexError) as error:
        answer = {"fault": list(map(str, error.args))}
    with output:
        output.write(json.dumps(answer))


if __name__ == "__main__":
    main()
