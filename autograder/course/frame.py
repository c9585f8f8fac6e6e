"""The frame: an assignment as last released, with all that students did not get."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, Self

from autograder.course.digests import digest


class Kind(StrEnum):
    PLAIN = "plain"
    LOCKED = "locked"
    ANSWER = "answer"  # Marked by the tests that follow it.
    TEST = "test"
    MANUAL = "manual"  # An answer that is marked by hand.
    TASK = "task"  # Marked by hand, with no answer cell of its own.

    @classmethod
    def of(cls, flags: Mapping[str, Any]) -> "Kind":
        """From a cell's nbgrader metadata."""
        if flags.get("task"):
            return cls.TASK
        if flags.get("solution"):
            return cls.MANUAL if flags.get("grade") else cls.ANSWER
        if flags.get("grade"):
            return cls.TEST
        return cls.LOCKED if flags.get("locked") else cls.PLAIN


@dataclass(frozen=True)
class FrameCell:
    kind: Kind
    cell_type: str
    source: str  # The instructor's text, markers and all: the model answer, the whole test, the mark scheme.
    released: str  # What students got.
    grade_id: str = ""
    points: float = 0.0
    id: str = ""  # nbformat's own. Notebooks older than 4.5 have none.
    metadata: dict[str, Any] = field(default_factory=dict)  # As released.
    attachments: dict[str, Any] = field(default_factory=dict)
    statement: str = ""  # Markdown that is saved as its output: what a %%problem cell states.

    @classmethod
    def of(cls, released: Mapping[str, Any], source: str) -> Self:
        """From a released cell in nbformat, and the instructor's text for it."""
        flags = released["metadata"].get("nbgrader", {})
        kind = Kind.of(flags)
        return cls(
            kind=kind,
            cell_type=released["cell_type"],
            source=source,
            released="".join(released["source"]),
            grade_id="" if kind is Kind.PLAIN else flags.get("grade_id", ""),
            points=float(flags.get("points", 0)) if kind in _WITH_POINTS else 0.0,
            id=released.get("id", ""),
            metadata=dict(released["metadata"]),
            attachments=dict(released.get("attachments", {})),
        )

    @property
    def is_answer(self) -> bool:
        return self.kind in (Kind.ANSWER, Kind.MANUAL)

    @property
    def has_points(self) -> bool:
        return self.kind in _WITH_POINTS

    @property
    def locked(self) -> bool:
        flags = self.metadata.get("nbgrader", {})
        return not self.is_answer and bool(flags.get("grade") or flags.get("locked"))

    def checksum(self, source: str) -> str:
        """nbgrader's checksum of this cell, were `source` its text."""
        grade = bool(self.metadata.get("nbgrader", {}).get("grade"))
        parts = source, self.cell_type, grade, self.is_answer, self.locked, self.grade_id, self.points if grade else ""
        return hashlib.md5("".join(map(str, parts)).encode(), usedforsecurity=False).hexdigest()

    def to_json(self, released: bool = False) -> dict[str, Any]:
        source = self.released if released else self.source
        cell: dict[str, Any] = {"cell_type": self.cell_type, "metadata": self.metadata, "source": source}
        if self.id:
            cell["id"] = self.id
        if self.attachments:
            cell["attachments"] = self.attachments
        if self.cell_type == "code":
            shown = {"output_type": "display_data", "metadata": {}, "data": {"text/markdown": self.statement}}
            cell |= {"execution_count": None, "outputs": [shown] if self.statement else []}
        return cell


_WITH_POINTS = (Kind.TEST, Kind.MANUAL, Kind.TASK)


@dataclass(frozen=True)
class FrameNotebook:
    name: str  # Without ".ipynb".
    metadata: dict[str, Any]
    cells: tuple[FrameCell, ...]

    def to_json(self, released: bool = False) -> dict[str, Any]:
        """The instructor's notebook or the blank one, in nbformat. It shares its metadata with the frame."""
        return {
            "cells": [cell.to_json(released) for cell in self.cells],
            "metadata": self.metadata,
            "nbformat": 4,
            "nbformat_minor": 5 if all(cell.id for cell in self.cells) else 4,
        }


@dataclass(frozen=True)
class FrameFile:
    path: str
    digest: str


@dataclass(frozen=True)
class Frame:
    assignment: str
    notebooks: tuple[FrameNotebook, ...]
    support: dict[str, FrameFile] = field(default_factory=dict)  # By their paths within the assignment.
    hidden: dict[str, FrameFile] = field(default_factory=dict)
    has_model: bool = True  # False if source/ no longer has every answer of an assignment that nbgrader generated.
    source_digest: str = ""  # Of source/ when it was released.

    @cached_property
    def fingerprint(self) -> str:
        """Covers all that can change a mark. The prose around the questions cannot."""
        notebooks = [
            (notebook.name, notebook.metadata.get("kernelspec"), list(_graded_parts(notebook.cells)))
            for notebook in self.notebooks
        ]
        files = [{name: file.digest for name, file in group.items()} for group in (self.support, self.hidden)]
        return digest(notebooks, files)

    @property
    def questions(self) -> list[tuple[str, FrameCell]]:
        return [(notebook.name, cell) for notebook in self.notebooks for cell in notebook.cells if cell.has_points]

    @property
    def max_points(self) -> float:
        return sum(cell.points for _, cell in self.questions)

    def notebook(self, name: str) -> FrameNotebook:
        return next(notebook for notebook in self.notebooks if notebook.name == name)


def _graded_parts(cells: Iterable[FrameCell]) -> Iterable[object]:
    for cell in cells:
        if cell.cell_type == "code" or cell.is_answer or cell.has_points:
            yield cell.kind, cell.cell_type, cell.grade_id, cell.points, cell.source, cell.released
