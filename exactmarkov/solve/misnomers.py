"""What other libraries and books call our questions, so that an error can name the right call."""

import difflib
import re
from collections.abc import Collection

#: By the call, the names that are tried for it: in lower case, and without "get" or underscores.
_GUESSES = {
    "stationary()": "steadystate steadystates steady stationarydistribution stationarystate pi "
    "equilibrium equilibriumdistribution invariantdistribution fixedrowvector solve "
    "steadystatedistribution steadystateprobabilities stationaryprobabilities longrun",
    "limit(start)": "limitingdistribution limitdistribution limiting limitingprobabilities",
    "matrix": "p q transitionprobabilities generator generatormatrix ratematrix intensitymatrix "
    "transitions rates tomatrix tonumpy tolist toarray",
    "states": "statespace nodes size n nstates numstates statenames",
    "classify(), is_irreducible() and period()": "isergodic ergodic isprimitive",
    "classify().irregular, or for a chain is_irreducible() and period()": "isregular",
    "classify()": "isrecurrent istransient ispositiverecurrent isnullrecurrent isexplosive "
    "classifystates isstable recurrence",
    "period()": "isaperiodic isperiodic periodicity periods",
    "is_irreducible()": "isreducible isconnected",
    "is_reversible()": "detailedbalance istimereversible",
    "absorbing_states()": "isabsorbing isabsorbingchain",
    "communicating_classes()": "classes communicationclasses components",
    "recurrent_classes()": "recurrentstates closedclasses",
    "transition_matrix(n)": "power nstep nstepmatrix matrixpower expm transitionfunction pt pn",
    "distribution(n, start)": "evolve step redistribute transient distributionat predict",
    "mean_hitting_time(target, start)": "mfpt meanfirstpassagetime meanfirstpassagetimes "
    "expectedhittingtime hittingtimes expectedsteps mttf",
    "hitting_time(target, start)": "firstpassage firstpassagetime",
    "mean_return_time(state)": "meanrecurrencetime meanrecurrencetimes recurrencetime returntime",
    "mean_absorption_time(start)": "absorptiontime timetoabsorption expectedabsorptiontime mtta",
    "absorption_probabilities(start)": "absorbingprobabilities absorption",
    "sample_path(length, start)": "simulate walk sample run trajectory",
    "diagram()": "draw plot graph show tograph",
    "embedded()": "jumpchain embeddedchain todtmc",
    "from_sequence(states)": "fit fromdata estimate",
    "subs(...)": "substitute evaluate",
    "mean_number()": "l ls",
    "mean_queue_length()": "lq",
    "mean_sojourn_time()": "w ws responsetime meanresponsetime",
    "mean_waiting_time()": "wq meanwait",
    "utilization()": "rho utilisation trafficintensity",
    "waiting_probability()": "erlangc",
    "blocking_probability()": "erlangb lossprobability",
    "extinction_probability()": "extinction",
}
_CALLS = {guess: call for call, guesses in _GUESSES.items() for guess in guesses.split()}


def way_on(name: str, known: Collection[str]) -> str:
    """Return the words that name the right call, among some, for a name that is none of them.

    Examples
    --------
    >>> way_on("getSteadyState", ["stationary"]), way_on("stationery", ["stationary"])
    ('; use stationary()', '; did you mean stationary?')
    """
    call = _CALLS.get(re.sub(r"^(get|compute|find)|_", "", name.lower()), "")
    if re.search("(?i)csv|excel|file|load|prism", name):
        return "; use exactmarkov.read(path)"
    if call.partition("(")[0] in known:
        return f"; use {call}"
    close = difflib.get_close_matches(name, [x for x in known if not x.startswith("_")], 1, 0.7)
    return f"; did you mean {close[0]}?" if close else ""
