"""The steady state, the classification and the period of a birth-death model, worked by hand."""

from sympy import S

from exactmarkov.algebra.regions.conditions import describe
from exactmarkov.algebra.regions.region import Region
from exactmarkov.document.equations import formula
from exactmarkov.model.birth_death import BirthDeath
from exactmarkov.solve.birth_death.structure import general_case
from exactmarkov.teach.explain.derivation import Page


def supposing(model: BirthDeath, page: Page) -> Region:
    """Return the general case, and say which it is if there are others."""
    region = general_case(model)
    if (usual := describe(region, within=model.domain)) is not S.true:
        page.say("The equations are written for ", formula(usual), "; the result covers all cases.")
    return region
