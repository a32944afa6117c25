"""Questions, and the solvers that answer them, from the most special to the most general."""

from exactmarkov.solve import (
    birth_death,
    bursts,
    classes,
    each_start,  # noqa: F401
    engine,
    finite,
    fitted,
    general,
    half_lines,
    in_time,  # noqa: F401  (this, and the passages, add methods to the solvers below)
    lattice,
    levels,
    moments,
    move_rewards,  # noqa: F401
    poisson,  # noqa: F401
    product_form,
    relabelled,
    sets,
    sized,
    spectra,
    walks,
    window,
)
from exactmarkov.solve.applied import (
    branching,
    busy_periods,  # noqa: F401
    networks,
    offspring,
    progeny,  # noqa: F401
    queues,
    semi_markov,
    waits,  # noqa: F401
)
from exactmarkov.solve.passages import reductions, time_law  # noqa: F401
from exactmarkov.solve.paths import means, restated, sentences  # noqa: F401

engine.SOLVERS.extend(
    [
        sets.BY_SETS,
        fitted.FITTED_ON_SETS,
        *means.SOLVERS,
        finite.FINITE,
        birth_death.BIRTH_DEATH,
        walks.SIMPLE_WALK,
        spectra.SPECTRA,
        relabelled.AS_BIRTH_DEATH,
        sized.WITH_SIZES,
        window.WINDOW,
        lattice.ON_LATTICE,
        product_form.PRODUCT_FORM,
        product_form.ON_A_POLYTOPE,
        classes.BY_CLASSES,
        levels.LEVELS,
        half_lines.HALF_LINES,
        lattice.ALONG_LINES,
        product_form.WITH_LEVELS,
        bursts.BURSTS,
        sized.ZONES,
        sized.FEW_STEPS,
        moments.MOMENTS,
        general.GENERAL,
        fitted.FITTED_LAW,
        fitted.FITTED,
        relabelled.AS_RULES,
        queues.BY_LAW,
        queues.SINGLE_SERVER,
        queues.ANY_QUEUE,
        networks.NETWORK,
        offspring.BRANCHING,
        branching.ONE_LINE,
        branching.SEVERAL_LINES,
        semi_markov.SEMI_MARKOV,
    ]
)
