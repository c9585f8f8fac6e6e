"""Which answers belong to which question, and what a question's run leaves in doubt."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from autograder.course import FrameCell, Kind
from autograder.grading.scoring import error_text
from autograder.repair import Fitted, Placed, code
from autograder.results.marks import CellResult
from autograder.runner import Limit, Outcome

BY_HAND = "marked by hand"
IN_PDF = "The answer may be in the attached PDF."

_NO_MODULE = "The student's code imports a module that is not here"
_OUT_OF_REACH = "The student's code needs something that grading does not give it, such as a file or the network"
_REFUSALS = {
    "FileNotFoundError",
    "PermissionError",
    "OSError",
    "EOFError",
    "URLError",
    "ConnectionError",
    Limit.TIME.value,
}
# A path that leaves the work folder, a URL, or a part of multiprocessing that confinement shuts.
_REACHES_OUT = re.compile(
    r"""["'](?:[A-Za-z]:[\\/]|/\w|~|\.\.[\\/"']|https?://|spawn|forkserver)|Manager\(|shared_memory"""
)


@dataclass(frozen=True)
class Question:
    index: int  # In the repaired notebook.
    cell: FrameCell
    answers: dict[int, Placed]  # By their indices.

    @property
    def is_unanswered(self) -> bool:
        return any(answer.blank for answer in self.answers.values())

    @property
    def asked(self) -> set[str]:
        """The names that the model answer defines and the test mentions."""
        models = (answer.frame.source for answer in self.answers.values() if answer.frame)
        return {name for source in models for name in code.defined_names(source)} & code.words(self.cell.source)

    @property
    def needed(self) -> set[str]:
        return self.asked.union(*(code.free_names(answer.source) for answer in self.answers.values()))

    def unmarked(self, notebook: str) -> CellResult:
        text = "\n\n".join(answer.source for answer in self.answers.values())
        return CellResult(notebook, self.cell.grade_id, self.cell.points, 0.0, answer=text)


def questions(cells: Sequence[Placed]) -> Iterator[Question]:
    """A test marks the answer cells since the last test or, if there are none, the same ones as that test."""
    answers: list[tuple[int, Placed]] = []
    tested = False
    for index, cell in enumerate(cells):
        if cell.frame is None:
            continue
        if cell.frame.is_answer:
            answers = [(index, cell)] if tested else [*answers, (index, cell)]
            tested = False
        if cell.frame.kind is Kind.TEST:
            automatic = [(at, answer) for at, answer in answers if answer.frame and answer.frame.kind is Kind.ANSWER]
            tested = True
            yield Question(index, cell.frame, dict(automatic or answers[-1:]))
        elif cell.frame.has_points:
            yield Question(index, cell.frame, {index: cell} if cell.frame.is_answer else {})


def doubt(question: Question, fitted: Fitted, outcomes: Mapping[int, Outcome]) -> str:
    """Why lost points may be the fault of the repair or of this machine, and not of the student."""
    if reason := next((answer.doubt for answer in question.answers.values() if answer.doubt), ""):
        return reason
    if all(answer.blank for answer in question.answers.values()):
        return ""
    outcome = outcomes.get(question.index, Outcome())
    errors = {outcome.error, *(reply.error for reply in outcome.replies)}
    undefined = "NameError" in errors
    above, below = fitted.cells[: question.index], fitted.cells[question.index :]
    # Any earlier cell may have stopped short of the name that is missing.
    for index in range(question.index) if undefined else question.answers:
        earlier, cell = outcomes.get(index, Outcome()), above[index]
        if not undefined and _stopped_after_answer(question, cell, earlier):
            continue
        lacks_script = earlier.error == "Exception" and "%run" in cell.source
        if lacks_script or earlier.error in ("ModuleNotFoundError", "ImportError"):
            return f"{_NO_MODULE} ({error_text(earlier)})."
        cut_short = earlier.error in ("UsageError", "StdinNotImplementedError") and question.needed & _provided([cell])
        if cut_short or (_was_refused({earlier.error}, cell) and question.asked <= _provided(above)):
            return f"{_OUT_OF_REACH} ({error_text(earlier)})."
    if "ModuleNotFoundError" in errors:
        return f"{_NO_MODULE}."
    if any(_was_refused(errors, answer) for answer in question.answers.values()):
        return f"{_OUT_OF_REACH}."
    if not undefined:
        return ""
    if late := (question.needed - _provided(above)) & _provided(below):
        return f"`{min(late)}` is defined only further down, so the student may have run the cells in another order."
    return "A name is undefined, perhaps because the student's cells were put back in order." * fitted.reordered


def _stopped_after_answer(question: Question, cell: Placed, outcome: Outcome) -> bool:
    """Whether the functions that were asked for were complete by then, so that only a trial of them was lost."""
    if not (outcome.line and question.asked):
        return False
    lines = cell.source.split("\n")
    ran, rest = "\n".join(lines[: outcome.line - 1]), "\n".join(lines[outcome.line - 1 :])
    lost = code.defined_names(rest) | code.imported_names(rest)
    return question.asked <= code.defined_functions(ran) and not lost & (question.asked | code.free_names(ran))


def _was_refused(errors: set[str], cell: Placed) -> bool:
    return bool(errors & _REFUSALS and _REACHES_OUT.search(cell.source))


def _provided(cells: Sequence[Placed]) -> set[str]:
    sources = (cell.source for cell in cells if cell.cell_type == "code" and not cell.blank)
    return {name for source in sources for name in code.defined_names(source) | code.imported_names(source)}
