"""`read`: the model in a file."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from exactmarkov.algebra.printing import mentioned
from exactmarkov.api.branching import BranchingProcess
from exactmarkov.api.models import MarkovChain, MarkovProcess
from exactmarkov.api.network import Network
from exactmarkov.api.queue import Queue
from exactmarkov.api.semi_markov import SemiMarkovProcess
from exactmarkov.errors import InvalidModelError
from exactmarkov.io.contents import Hints, listed
from exactmarkov.model.parametric import Family, Parametric
from exactmarkov.model.tables import read_flag

if TYPE_CHECKING:
    from exactmarkov.io.files import Source

AnyModel = MarkovChain | MarkovProcess | Queue | Network | BranchingProcess | SemiMarkovProcess
_CLASSES: dict[Family, Any] = {
    Family.CHAIN: MarkovChain,
    Family.PROCESS: MarkovProcess,
    Family.QUEUE: Queue,
    Family.NETWORK: Network,
    Family.BRANCHING: BranchingProcess,
    Family.SEMI_MARKOV: SemiMarkovProcess,
}


def public_model(description: Parametric) -> AnyModel:
    """Return the model that a description is of."""
    return _CLASSES[description.family]._of(description)


def read(
    path: Source,
    kind: str | None = None,
    *,
    assume: object = None,
    columns: bool = False,
    normalize: bool = False,
    encoding: str | None = None,
    sheet: str | None = None,
    constants: Mapping[Any, object] | None = None,
) -> AnyModel:
    """Read a model from TOML, PRISM, a workbook or a table as text; `path` may be an open file.

    `kind` is "chain" or "process", where neither row sums nor a header tell. `assume` adds to the
    file's assumptions, and `columns` and `normalize` are as for `MarkovChain`. Unicode and
    Windows-1252 are recognised; `encoding` names any other. `sheet` names one of a workbook's,
    and `constants` gives values to those that a PRISM model leaves open.

    Examples
    --------
    >>> read("examples/weather.toml").stationary()
    π = (sunny: 2/3, rainy: 1/3)
    """
    from exactmarkov.io import files  # on first use, for a quick start

    if not isinstance(constants, Mapping | None):
        raise InvalidModelError(f'give constants as {{"N": 16}}, not {mentioned(constants)}')
    if not isinstance(sheet, str | None):
        raise InvalidModelError(f"give the sheet by its name, not as {mentioned(sheet)}")
    flags = read_flag(columns, "columns"), read_flag(normalize, "normalize")
    hints = Hints(kind, listed(assume), *flags, encoding, sheet, constants)
    return public_model(files.load(files.contents(path), files.name_of(path), hints).model)
