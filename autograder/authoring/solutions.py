"""The notebooks of solutions/: the assignment with its model answers, to be read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from autograder.authoring.generation import shown_in, with_released
from autograder.course import FrameCell, FrameNotebook
from autograder.course.markers import Markers
from autograder.course.source import Notebook


def solution_notebook(notebook: FrameNotebook, source: Notebook, markers: Markers) -> FrameNotebook:
    """Its `released` side is the solution. Nothing is run for it, so it is the same on every machine."""
    attachments = {
        cell["metadata"].get("nbgrader", {}).get("grade_id"): cell.get("attachments", {}) for cell in source["cells"]
    }
    cells = (_solved(cell, attachments.get(cell.grade_id, {}), markers) for cell in notebook.cells)
    return replace(notebook, cells=tuple(cells))


def _solved(cell: FrameCell, attachments: Mapping[str, Any], markers: Markers) -> FrameCell:
    lines = markers.mark_scheme.outside(cell.source).split("\n")
    fences = (*markers.solution, *markers.hidden_tests)
    text = "\n".join(line for line in lines if not any(marker in line for marker in fences))
    solved = replace(with_released(cell, text), attachments=shown_in(text, {**attachments, **cell.attachments}))
    # The checksum stays the blank's: nbgrader takes an answer that matches its own checksum for unanswered.
    return replace(solved, metadata=cell.metadata) if cell.is_answer else solved
