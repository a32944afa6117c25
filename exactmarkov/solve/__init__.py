"""Questions, and the solvers that answer them, from the most special to the most general."""

from exactmarkov.solve import birth_death, engine, finite, general, levels

engine.SOLVERS.extend(
    [
        finite.FINITE,
        birth_death.BIRTH_DEATH,
        levels.LEVELS,
        general.GENERAL,
    ]
)
