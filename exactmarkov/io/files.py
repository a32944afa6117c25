"""Opening a model file."""

from os import PathLike
from pathlib import Path

from exactmarkov.errors import InvalidModelError
from exactmarkov.io.toml import Model, ModelFile, from_toml


def load(path: str | PathLike[str], kind: str | None = None) -> ModelFile:
    """Read a model, with its title and notation."""
    try:
        return from_toml(Path(path).read_text(encoding="utf-8-sig"), kind)
    except (OSError, UnicodeError, InvalidModelError) as error:
        raise InvalidModelError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read(path: str | PathLike[str], kind: str | None = None) -> Model:
    """Read a model from a file; `kind` is "chain" or "process", where the file does not say.

    Examples
    --------
    >>> read("examples/weather.toml").stationary()
    π = (sunny: 2/3, rainy: 1/3)
    """
    return load(path, kind).model
