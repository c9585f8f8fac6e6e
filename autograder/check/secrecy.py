"""Follows hidden files through the model solution, so that nothing read from one goes out in a practice release."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any


class Secrecy:
    def __init__(self, hidden: Iterable[Path], namespace: dict[str, Any]) -> None:
        self.sources: set[str] = set()  # Of the cells that opened a hidden file, or used what such a cell made.
        self._hidden = {os.path.realpath(path) for path in hidden}
        self._namespace = namespace
        self._names: set[str] = set()

    @contextmanager
    def watching(self, source: str) -> Iterator[None]:
        if not self._hidden:
            yield
            return
        before = dict(self._namespace)
        opened: set[str] = set()
        _watchers().append(opened)
        try:
            yield
        finally:
            _watchers().pop()
        if self._hidden & opened or not self._names.isdisjoint(re.findall(r"\w+", source)):
            self.sources.add(source)
            self._names.update(
                name
                for name, value in self._namespace.items()
                if before.get(name) is not value and not isinstance(value, ModuleType | type) and name.strip("_")
            )


@cache
def _watchers() -> list[set[str]]:
    """An audit hook cannot be removed, so there is one, which serves whoever is in this list."""
    watchers: list[set[str]] = []

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if watchers and event == "open" and not isinstance(arguments[0], int):
            watchers[-1].add(os.path.realpath(os.fsdecode(arguments[0])))

    sys.addaudithook(hook)
    return watchers
