"""Questions, and the solvers that answer them, from the most special to the most general."""

from exactmarkov.solve import (
    birth_death,
    branching,
    classes,
    engine,
    finite,
    general,
    half_lines,
    hitting_law,  # noqa: F401  (it registers its methods)
    in_time,  # noqa: F401
    levels,
    networks,
    passage,  # noqa: F401
    product_form,
    queues,
    relabelled,
    semi_markov,
    window,
)

engine.SOLVERS.extend(
    [
        finite.FINITE,
        birth_death.BIRTH_DEATH,
        relabelled.AS_BIRTH_DEATH,
        window.WINDOW,
        product_form.PRODUCT_FORM,
        classes.BY_CLASSES,
        levels.LEVELS,
        half_lines.HALF_LINES,
        general.GENERAL,
        relabelled.AS_RULES,
        queues.BY_LAW,
        queues.SINGLE_SERVER,
        queues.ANY_QUEUE,
        networks.NETWORK,
        branching.BRANCHING,
        semi_markov.SEMI_MARKOV,
    ]
)
