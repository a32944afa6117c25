"""Results that an object keeps for itself."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Memo(dict[Hashable, Any]):
    """Results by key. They are left out of a pickle, since FLINT's objects have none.

    Examples
    --------
    >>> memo = Memo()
    >>> memo.remember("answer", lambda: 1), memo.remember("answer", lambda: 2)
    (1, 1)
    """

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute a result the first time that it is asked for."""
        if key not in self:
            self[key] = compute()
        return self[key]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()
