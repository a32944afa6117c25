"""The mistakes that have a name. Each is a test of whether it gives the answer at hand.

The first entry of `MISTAKES` whose test passes is the one reported. To add a mistake, write its
test with the methods of `Attempt`, and add a row.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import permutations
from typing import Any, NamedTuple

import sympy as sp
from sympy import Expr, S

from exactmarkov.algebra.certified.enclosure import sign_of_number
from exactmarkov.algebra.regions.points import put
from exactmarkov.algebra.signs import NONNEGATIVE
from exactmarkov.errors import NotUniqueError, UndefinedError
from exactmarkov.teach.check import equations
from exactmarkov.teach.check.attempt import Attempt, all_hold
from exactmarkov.teach.check.comparison import Claim
from exactmarkov.teach.check.tables import read_table

_LAWS = ("stationary", "limit", "time_average")
_WEIGHTS = (*_LAWS, "invariant_measure")
_TIMES = ("mean_hitting_time", "mean_return_time", "mean_absorption_time")
_COUNTS = (*_TIMES, "expected_visits", "kemeny_constant", "mean_first_passage_matrix")
_SPENT = (*_TIMES, "expected_time_in", "fundamental_matrix", "mean_first_passage_matrix")
_OWN_CASE = "The general formula is right, but a boundary needs a case of its own."
_MOST_PERMUTED = 5  # rows of a matrix
_MOST_SORTED = 40  # values in a list


class Mistake(NamedTuple):
    """A short name, the test for it, a hint, and the questions that it bears on (empty: all)."""

    name: str
    test: Callable[[Attempt], Any]
    hint: str
    questions: Collection[str] = ()
    without_answer: bool = False  # it is also tried where the thing asked for does not exist


def decimal_places(claim: Claim, attempt: Attempt) -> int | None:
    """Return the number of places to which a decimal is the right value, rounded or cut."""
    given, right = claim.given, claim.right
    if given not in attempt.scope.decimals or not (given.is_Rational and right.is_number):
        return None
    places = next((n for n in range(1, 60) if 10**n % given.q == 0), None)
    if places is None or not right.is_finite:
        return None
    side = -1 if given < 0 else 1
    gap = side * (right - given) * 10**places  # in units of the last place
    too_far = sign_of_number(gap - 1) >= 0 if places > 1 else sign_of_number(gap - S.Half) > 0
    return None if too_far or sign_of_number(gap + S.Half) < 0 else places


def _rounded(a: Attempt) -> bool:
    return all(not c.is_condition and decimal_places(c, a) for c in a.failing)


def _special_case(a: Attempt) -> bool:
    return all(not c.is_condition and c.boundary for c in a.failing)


def _strictness(a: Attempt) -> bool:
    def toggled(claim: Claim) -> bool:
        signs = claim.given.atoms(sp.Lt, sp.Gt, sp.Le, sp.Ge)
        others = {x: x.strict if x == x.weak else x.weak for x in signs}
        options = [others, *({old: new} for old, new in others.items())]
        return any(replace(claim, given=claim.given.xreplace(x)).proved for x in options)

    return all(claim.is_condition and toggled(claim) for claim in a.failing)


def _fails_at_boundary_states(a: Attempt) -> bool:
    table = a.table
    if table is None or not table.rules or table.fixed:
        return False
    start = a.scope.region.integers - a.question.but(start=None).scope.region.integers
    return all(
        not c.is_condition and c.boundary & {*table.layout.letters, *start} for c in a.failing
    )


def _first_state_left_out(a: Attempt) -> bool:
    return a.law.layout.first(1)[0] not in a.law.fixed and a.proportional(a.true, skip=1)


def _not_normalised(a: Attempt) -> bool:
    return any(not c.is_condition for c in a.failing) and a.proportional(a.true)


def _times_rate(power: int) -> Callable[[Attempt], bool]:
    """Test for the right weights times a power of the holding rates."""

    def test(a: Attempt) -> bool:
        process = a.question.process if power < 0 else a.is_process and a.question.front
        if not process:
            return False
        if a.question.part:
            other = process if power < 0 else process.embedded()
            return abs(power) == 1 and a.gives(a.asked(front=other))
        if a.obstacle is not None and a.proportional(a.true):
            return False
        return a.proportional(lambda state: a.true(state) * process.holding_rate(state) ** power)

    return test


def _right_eigenvector(a: Attempt) -> bool:
    model, table = a.scope.model, a.law
    if model is None or all(table(state) == 0 for state, _ in table.states):
        return False
    return equations.solves(table, equations.harmonic(model))


def _transposed(a: Attempt) -> bool:
    arguments = a.question.arguments
    if a.question.name == "probability":
        return a.gives(a.asked(start=arguments["end"], end=arguments["start"]))
    matrix = getattr(a.right, "matrix", a.right)
    return isinstance(matrix, sp.MatrixBase) and matrix.is_square and a.gives(matrix.T)


def _reordered(a: Attempt) -> bool:
    matrix, found = getattr(a.right, "matrix", a.right), a.formulas
    if isinstance(matrix, sp.MatrixBase) and matrix.rows > 1:
        orders = permutations(range(matrix.rows)) if matrix.rows <= _MOST_PERMUTED else ()
        return any(a.gives(matrix.extract(list(order), list(order))) for order in orders)
    if a.table is None or a.table.rules or not 1 < len(found) <= _MOST_SORTED:
        return False
    left = [claim.right for claim in found]
    for claim in found:
        match = next((x for x in left if replace(claim, right=x).mostly), None)
        if match is None:
            return False
        left.remove(match)
    return True


def _upside_down(a: Attempt) -> bool:
    if a.question.name in _WEIGHTS and not a.question.part:
        pair = not a.law.rules and len(a.law.fixed) == 2  # then the order is the likelier slip
        if a.obstacle is not None and a.proportional(a.true):
            return False
        if not pair and a.proportional(lambda state: 1 / a.true(state)):
            return True
    if a.obstacle is not None:
        return False

    def flipped(claim: Claim) -> Claim:
        counts = claim.region.integers
        powers = [x for x in claim.given.atoms(sp.Pow) if x.exp.free_symbols & counts]
        return replace(
            claim, given=claim.given.xreplace({x: (1 / x.base) ** x.exp for x in powers})
        )

    reciprocal = isinstance(a.right, Expr) and a.right.is_finite is not False and a.right != 0
    return (reciprocal and a.gives(1 / a.right)) or all_hold(map(flipped, a.formulas))


def _off_by_one(a: Attempt) -> bool:
    def shifted(claim: Claim, count: sp.Symbol, step: int) -> Claim:
        region = claim.region.meet(count - 1, NONNEGATIVE) if step < 0 else None
        right = put(claim.right, {count: count + step})
        return Claim(claim.given, right, region or claim.region)

    if a.question.name in _WEIGHTS and a.table and a.table(a.table.layout.first(1)[0]) == 1:
        return False  # these are the bare weights
    found = a.formulas
    counts = set.intersection(*(set(claim.region.integers) for claim in found))
    for count in sorted(counts, key=sp.default_sort_key):
        if any(all_hold(shifted(claim, count, step) for claim in found) for step in (1, -1)):
            return True
    at = a.question.arguments.get("at")
    if isinstance(at, int) and not a.is_process:
        return any(a.gives(a.asked(at=steps)) for steps in (at + 1, at - 1) if steps >= 0)
    return False


def _weights_off_by_one(a: Attempt) -> bool:
    return (
        bool(a.law.rules)
        and len(a.law.layout.letters) == 1
        and not a.law.layout.is_finite
        and a.proportional(lambda j: a.true(j + 1))
    )


def _return_for_hitting(a: Attempt) -> bool:
    front, question = a.question.front, a.question
    if question.name == "mean_return_time":
        return a.gives(S.Zero)
    if question.name == "mean_first_passage_matrix":
        return a.gives(a.right + sp.diag(*map(front.mean_return_time, front.states)))
    if len(question.targets) != 1:
        return False
    (target,) = question.targets
    back = front.mean_return_time(target)
    if isinstance(a.right, Expr):
        return a.gives(back)
    table = a.law
    return all_hold(
        Claim(table(s), back if s == target else a.true(s), region) for s, region in table.states
    )


def _forgotten_step(a: Attempt) -> bool:
    question, model = a.question, a.scope.model
    if a.is_process and question.name == "mean_return_time":
        return a.gives(a.right - 1 / question.front.holding_rate(question.arguments["state"]))
    if model is None or (a.is_process and question.name != "expected_visits"):
        return False
    if a.gives_changed(lambda x: x if x == 0 else x - 1):
        return True
    return (
        question.name in _TIMES and question.name != _TIMES[1] and a.gives_changed(lambda _: S.Zero)
    )


def _jumps(a: Attempt) -> bool:
    name = "expected_visits" if a.question.name == "expected_time_in" else None
    return a.is_process and a.gives(a.asked(name, a.question.front.embedded()))


def _not_minimal(a: Attempt) -> bool:
    if a.table is not None:
        return equations.solves(a.table, equations.defining(a.question))
    certain = a.question.name == "hitting_probability" and not a.question.named_states("avoid")
    return certain and a.gives(S.One)


def _conditional(a: Attempt) -> bool:
    return not a.question.arguments.get("conditional") and a.gives(a.asked(conditional=True))


def _periodic(a: Attempt) -> bool:
    return isinstance(a.obstacle, UndefinedError) and a.gives(a.asked("time_average"))


def _one_of_several(a: Attempt) -> bool:
    if a.question.part or (a.question.name == "stationary") != isinstance(
        a.obstacle, NotUniqueError
    ):
        return False
    laws = a.question.front.stationary_distributions()
    if len(laws) < 2 or a.scope.model is None:
        return False
    if any(map(a.gives, laws)):
        return True
    table = read_table(a.answer, laws[0], a.scope)
    values, region = [table(state) for state, _ in table.states], a.scope.region
    return (
        a.obstacle is not None
        and table.layout.is_finite
        and Claim(sp.Add(*values), S.One, region).proved
        and all(region.always(value, NONNEGATIVE) for value in values)
        and equations.solves(table, equations.balance(a.scope.model))
    )


def _irregular(a: Attempt) -> bool:
    if not a.is_process or (a.obstacle is None and not all(c.is_condition for c in a.failing)):
        return False
    irregular = a.question.front.classify().where(irregular=True)
    if a.obstacle is None:  # the formula is right, and its condition reaches too far
        found = [claim.difference for claim in a.failing if claim.difference]
        return all(x.given and irregular.xreplace(x.point) is S.true for x in found)
    return irregular is S.true and a.proportional(a.true)


MISTAKES = (
    Mistake("rounded", _rounded, "A rounded decimal is not the exact value."),
    Mistake(
        "periodic chain",
        _periodic,
        "This is the long-run share of time, to which a periodic chain does not converge.",
        ["limit"],
        True,
    ),
    Mistake(
        "one of several",
        _one_of_several,
        "This is a stationary distribution, but it is only one of several.",
        _LAWS,
        True,
    ),
    Mistake(
        "irregular process",
        _irregular,
        "This solves the balance equations, but where the process is irregular that does not "
        "make it a steady state.",
        _LAWS,
        True,
    ),
    Mistake("< for ≤", _strictness, "Only the boundary is wrong: look again at < against ≤."),
    Mistake(
        "return time for hitting time",
        _return_for_hitting,
        "A hitting time is 0 inside the target; a return time counts the way out and back.",
        ["mean_hitting_time", "mean_return_time", "mean_first_passage_matrix"],
    ),
    Mistake(
        "conditional mean",
        _conditional,
        "This is the mean given that the target is reached, but the target can be missed.",
        ["mean_hitting_time"],
    ),
    Mistake(
        "jumps for time",
        _jumps,
        "This counts the jumps; each stay in a state takes a mean time of 1/ν.",
        _SPENT,
    ),
    Mistake(
        "forgotten +1",
        _forgotten_step,
        "The first step, or the stay in the first state, has not been counted.",
        _COUNTS,
    ),
    Mistake(
        "special case",
        lambda a: _special_case(a) and all(c.mostly for c in a.failing),
        _OWN_CASE,
    ),
    Mistake(
        "boundary state forgotten",
        _fails_at_boundary_states,
        "The general formula is right, but a boundary state does not follow it.",
    ),
    Mistake(
        "not minimal",
        _not_minimal,
        "This solves the first-step equations, but it is not their least non-negative solution.",
        ["hitting_probability", "mean_hitting_time", "mean_absorption_time", "total_reward"],
    ),
    Mistake("off by one", _off_by_one, "This is the answer with an index moved by one."),
    Mistake(
        "not normalised",
        _not_normalised,
        "The proportions are right, but the constant in front of them is not.",
        [*_WEIGHTS, "distribution", "marginal", "seen_by_arrivals", "absorption_probabilities"],
    ),
    Mistake(
        "embedded chain's law",
        _times_rate(1),
        "This is the law of the embedded chain, which counts visits; weigh each by its length 1/ν.",
        _WEIGHTS,
        True,
    ),
    Mistake(
        "process's law",
        _times_rate(-1),
        "This is the law of the process, which counts time; the embedded chain counts visits.",
        _WEIGHTS,
        True,
    ),
    Mistake(
        "π·ν for π/ν",
        _times_rate(2),
        "The embedded chain's law has been multiplied by the holding rates; divide by them.",
        _WEIGHTS,
        True,
    ),
    Mistake(
        "boundary state forgotten",
        _first_state_left_out,
        "The proportions are right, but for the first state, which has an equation of its own.",
        _WEIGHTS,
    ),
    Mistake("ratio upside down", _upside_down, "A ratio is upside down.", (), True),
    Mistake("off by one", _weights_off_by_one, "The weights have an index moved by one.", _WEIGHTS),
    Mistake(
        "transposed",
        _right_eigenvector,
        "This solves Pπ = π (or Qp = 0); the distribution is a row vector, on the left.",
        ["stationary", "invariant_measure"],
    ),
    Mistake("transposed", _transposed, "“From” and “to” have changed places."),
    Mistake("state order", _reordered, "The values are right, for the states in another order."),
    Mistake(
        "special case",
        _special_case,
        _OWN_CASE,
    ),
)


def recognised(attempt: Attempt) -> Mistake | None:
    """Return the first mistake that is proved to give a wrong answer."""
    for mistake in MISTAKES:
        if mistake.questions and attempt.question.name not in mistake.questions:
            continue
        if attempt.obstacle is not None and not mistake.without_answer:
            continue
        try:
            if mistake.test(attempt):
                return mistake
        except equations.OUT_OF_REACH:
            continue  # the mistake cannot be made here, or gives nothing that can be compared
    return None
