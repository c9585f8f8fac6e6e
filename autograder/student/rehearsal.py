"""Runs a student's notebook in a fresh kernel, and lists what would cost marks."""

import os
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL

import nbformat
from jupyter_client.kernelspec import NATIVE_KERNEL_NAME, KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbgrader.utils import compute_checksum

from autograder.check.cells import read_magic
from autograder.check.display import Finding, State
from autograder.repair import read_notebook
from autograder.results.errors import UserError

_TIMED_OUT = "TimedOut"


def load(path: Path) -> NotebookNode:
    read_notebook(path)  # Refuses, in the same words, what grading would not read.
    try:
        notebook: NotebookNode = nbformat.reads(path.read_text(encoding="utf-8-sig"), as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise UserError(f"{path} is not a valid notebook ({error}). Open it in Jupyter and save it again.") from error
    return notebook


def rehearse(path: Path, cell_seconds: int) -> list[Finding]:
    """How each answer and test stands, in the notebook's order. The file is left as it is."""
    notebook = load(path)
    stopped = _execute(notebook, path.parent, cell_seconds)
    findings = list(_findings(notebook.cells[:stopped]))
    if stopped is not None:
        message = "Python stopped here (an exit, a crash or too much memory), so no later cell was checked."
        findings.append(Finding(_label(notebook.cells[stopped], stopped), State.FAILING, message))
    return findings


def _execute(notebook: NotebookNode, folder: Path, cell_seconds: int) -> int | None:
    """Returns the place of the cell that ended the kernel, if one did."""
    kernel = notebook.metadata.get("kernelspec", {}).get("name")
    started: list[int] = []

    def note_timeout(cell: NotebookNode, execute_reply: NotebookNode, **_: object) -> None:
        if execute_reply["content"].get("ename") == _TIMED_OUT:
            message = f"it ran for more than {cell_seconds} seconds. Is there an endless loop?"
            cell.outputs[:] = [nbformat.v4.new_output("error", ename=_TIMED_OUT, evalue=message)]

    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = []
    client = NotebookClient(
        notebook,
        kernel_name=kernel if kernel in KernelSpecManager().find_kernel_specs() else NATIVE_KERNEL_NAME,
        timeout=cell_seconds,
        startup_timeout=300,
        interrupt_on_timeout=True,
        error_on_timeout={"ename": _TIMED_OUT, "evalue": "", "traceback": []},
        allow_errors=True,
        shutdown_kernel="immediate",
        on_cell_execute=lambda cell_index, **_: started.append(cell_index),
        on_cell_executed=note_timeout,
    )
    try:
        client.execute(
            cwd=str(folder), env=os.environ | {"NBGRADER_EXECUTION": "check"}, stderr=DEVNULL, stdout=DEVNULL
        )
    except DeadKernelError:
        return started[-1]
    except (OSError, RuntimeError) as error:
        raise UserError(f"The notebook's kernel did not start ({error}). Does it start in Jupyter?") from error
    return None


def _findings(cells: list[NotebookNode]) -> Iterator[Finding]:
    untouched: list[Finding] = []  # Since the last test, which may have more to say about them.
    for place, cell in enumerate(cells):
        role, label = cell.metadata.get("nbgrader", {}), _label(cell, place)
        outputs = cell.get("outputs", [])
        error = next((output for output in outputs if output.output_type == "error"), None)
        reported = [data for output in outputs if (data := output.get("metadata", {}).get("autograder"))]
        if reported:
            findings = [Finding(**data | {"state": State(data["state"])}) for data in reported]
            yield from findings if any(f.state == State.UNANSWERED for f in findings) else untouched + findings
            untouched = []
        elif role.get("solution") and _is_untouched(cell):
            finding = Finding(label, State.UNANSWERED, "Not answered yet.")
            if role.get("grade"):
                yield finding
            elif not read_magic(cell.source):
                untouched.append(finding)
        elif role.get("grade") and not role.get("solution"):
            if untouched:
                yield from untouched
            elif error:
                yield _failure(label, error)
            else:
                yield Finding(label, State.READY, "Its visible tests pass.")
            untouched = []
        elif error:
            yield _failure(label, error)
        elif role.get("grade"):
            yield Finding(label, State.READY, "Answered. It is marked by hand.")
    yield from untouched


def _failure(label: str, error: NotebookNode) -> Finding:
    detail = "".join(error.evalue.strip().splitlines()[:1])[:200]
    return Finding(label, State.FAILING, f"{error.ename}: {detail}" if detail else error.ename)


def _is_untouched(cell: NotebookNode) -> bool:
    role = cell.metadata.nbgrader
    is_whole = "grade_id" in role and "checksum" in role and ("points" in role or not role.get("grade"))
    return not cell.source.strip() or (is_whole and compute_checksum(cell) == role["checksum"])


def _label(cell: NotebookNode, place: int) -> str:
    return str(cell.metadata.get("nbgrader", {}).get("grade_id") or f"cell {place + 1}")
