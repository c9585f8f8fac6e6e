"""Runs a student's notebook in a fresh kernel, and lists what would cost marks."""

from collections.abc import Iterator
from pathlib import Path

import msgspec

from autograder.check.cells import read_magic
from autograder.check.display import Finding, State
from autograder.course import FrameCell, Kind
from autograder.course.source import read_notebook
from autograder.student.kernel import KernelLost, Run, fresh_kernel


def rehearse(path: Path, cell_seconds: int) -> list[Finding]:
    """How each answer and test stands, in the notebook's order. The file is left as it is."""
    notebook = read_notebook(path)
    cells = [FrameCell.of(cell, cell["source"]) for cell in notebook["cells"]]
    runs: list[Run] = []
    with fresh_kernel(notebook.get("metadata", {}).get("kernelspec", {}).get("name", ""), path.parent) as kernel:
        try:
            for cell in cells:
                runs.append(kernel.run(cell.source, cell_seconds) if cell.cell_type == "code" else Run())
        except KernelLost:
            message = "Python stopped here (an exit, a crash or too much memory), so no later cell was checked."
            return [*_findings(cells, runs), Finding(_label(cells[len(runs)], len(runs)), State.FAILING, message)]
    return list(_findings(cells, runs))


def _findings(cells: list[FrameCell], runs: list[Run]) -> Iterator[Finding]:
    untouched: list[Finding] = []  # Since the last test, which may have more to say about them.
    for place, (cell, run) in enumerate(zip(cells, runs, strict=False)):
        label = _label(cell, place)
        if run.findings:
            findings = msgspec.convert(run.findings, list[Finding])
            yield from findings if any(f.state == State.UNANSWERED for f in findings) else untouched + findings
            untouched = []
        elif cell.is_answer and _is_untouched(cell):
            finding = Finding(label, State.UNANSWERED, "Not answered yet.")
            if cell.kind is Kind.MANUAL:
                yield finding
            elif not read_magic(cell.source):
                untouched.append(finding)
        elif cell.kind is Kind.TEST and untouched:
            yield from untouched
            untouched = []
        elif run.error:
            yield Finding(label, State.FAILING, run.error)
        elif cell.kind in (Kind.TEST, Kind.MANUAL):
            yield Finding(label, State.READY, "In order.")
    yield from untouched


def _is_untouched(cell: FrameCell) -> bool:
    return not cell.source.strip() or cell.checksum(cell.source) == cell.metadata["nbgrader"].get("checksum")


def _label(cell: FrameCell, place: int) -> str:
    return cell.grade_id or f"cell {place + 1}"
