"""Many questions on many models. Run as a script, it prints the answers to some of them."""

import json
import sys

from exactmarkov import MarkovChain, MarkovError, MarkovProcess, text

FINITE = [
    "stationary()",
    "stationary_distributions()",
    "communicating_classes()",
    "classify()",
    "is_reversible()",
    "eigenvalues()",
    "distribution('n', START)",
    "limit(START)",
    "hitting_probability(TARGET)",
    "mean_hitting_time(TARGET)",
    "absorption_probabilities(START)",
    "mean_return_time(START)",
    "hitting_probability({'x', 'y', 'z'})",
    "domain",
]
COUNTABLE = [
    "stationary()",
    "classify()",
    "invariant_measure()",
    "hitting_probability(TARGET, START)",
    "mean_hitting_time(TARGET, START)",
    "mean_return_time(TARGET)",
    "is_reversible()",
    "domain",
]
MODELS = [
    (lambda: MarkovChain({("S", "R"): "a", ("R", "S"): "b"}), "S", {"R"}),
    (lambda: MarkovProcess.birth_death("λ", "μ"), "i", 0),
    (lambda: MarkovChain({"s": {"w": "p", "l": "q", "t": "r"}, "t": {"s": 1}}), "s", {"w", "l"}),
    (lambda: MarkovChain.birth_death("p", "q", capacity="N"), 1, 0),
    (lambda: MarkovChain.random_walk({"a": {"b", "c", "d"}, "b": {"c"}}), "a", {"c", "d"}),
    (lambda: MarkovProcess.birth_death("k*λ + θ", "k*μ"), 1, 0),
    (lambda: MarkovProcess({("a", "b"): "α", ("b", "c"): "β", ("c", "a"): "γ"}), "a", {"c"}),
    (lambda: MarkovProcess.birth_death("λ", "min(k, c)*μ"), 1, 0),
    (lambda: MarkovProcess.birth_death("λ*a^k", "μ*a^k"), 1, 0),
    (lambda: MarkovProcess.from_rules({"k -> k + 2": "λ", "k -> k - 1": "μ"}), 1, 0),
    (lambda: MarkovChain.from_rules({"k -> k + 1": "p", "k -> 0": "1 - p"}), 1, 0),
]


def answers(number, arrange=list):
    """Ask one model its questions in some order, and return what is printed for each."""
    build, start, target = MODELS[number]
    model, printed = build(), {}
    for question in arrange(FINITE if isinstance(model.states, tuple) else COUNTABLE):
        try:
            answer = eval(f"model.{question}", {"model": model, "START": start, "TARGET": target})
            printed[question] = text(answer)
        except MarkovError as error:
            printed[question] = f"{type(error).__name__}: {error}"
    return printed


if __name__ == "__main__":
    print(json.dumps([answers(number) for number in range(int(sys.argv[1]))], indent=1))
