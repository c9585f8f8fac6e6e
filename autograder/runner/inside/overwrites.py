"""Notices when a student's cell changes a variable that is not its own, and can put it back."""

import math
import re
from typing import Any

_MAX_ITEMS_IF_NAMED = 1_000_000
_MAX_ITEMS = 10_000
_MUTABLE = ("builtins.list", "builtins.dict", "builtins.set", "numpy.ndarray", "pandas.DataFrame", "pandas.Series")
_IMMUTABLE = (int, float, complex, str, tuple)


class Overwrites:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._copies: dict[str, Any] = {}
        self._originals: dict[str, Any] = {}
        self._deferred: dict[str, Any] = {}

    def watch(self, source: str, given: dict[str, Any]) -> None:
        """Copy the given data before a student's cell, since it may change them in place."""
        named = set(re.findall(r"\w+", source))
        self._copies = {
            name: given[name].copy()
            for name in given.keys() & self._namespace.keys()
            if self._namespace[name] is given[name]
            and _kind(given[name]) in _MUTABLE
            and _items(given[name]) <= (_MAX_ITEMS_IF_NAMED if name in named else _MAX_ITEMS)
        }

    def mutated(self, given: dict[str, Any]) -> dict[str, Any]:
        """What the watched data were, for those that have changed."""
        copies, self._copies = self._copies, {}
        return {name: copy for name, copy in copies.items() if not _same(copy, given[name])}

    def record(self, originals: dict[str, Any], defer: bool = False) -> None:
        """With `defer`, the change stands until the end of its question."""
        for name, value in originals.items():
            (self._deferred if defer else self._originals).setdefault(name, value)

    def forget(self, names: set[str]) -> None:
        for name in names:
            self._originals.pop(name, None)
            self._deferred.pop(name, None)

    def undo(self, deferred_too: bool) -> dict[str, Any]:
        undone, self._originals = self._originals, {}
        if deferred_too:
            undone, self._deferred = undone | self._deferred, {}
        self._namespace.update(undone)
        return undone

    def standing(self) -> set[str]:
        """The names of plain data that are not as they were."""
        originals = self._originals | self._deferred
        return {name for name, value in originals.items() if type(value) in _IMMUTABLE or _kind(value) in _MUTABLE}


def _kind(value: object) -> str:
    return f"{str(type(value).__module__).partition('.')[0]}.{type(value).__name__}"


def _items(value: Any) -> int:
    return len(value) if isinstance(value, list | dict | set) else math.prod(value.shape)


def _same(copy: Any, value: Any) -> bool:
    try:
        if _kind(copy) == "numpy.ndarray":
            return bool(copy.shape == value.shape and copy.tobytes() == value.tobytes())
        return bool(copy.equals(value) if _kind(copy).startswith("pandas") else copy == value)
    except Exception:  # A new member that cannot be compared.
        return False
