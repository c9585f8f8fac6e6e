"""Which answers belong to which question, and what a question's run leaves in doubt."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from autograder.course import FrameCell, Kind
from autograder.grading.scoring import error_text
from autograder.repair import Fitted, Placed
from autograder.results.marks import CellResult
from autograder.runner import Outcome

BY_HAND = "marked by hand"
IN_PDF = "The answer may be in the attached PDF."


@dataclass(frozen=True)
class Question:
    index: int  # In the repaired notebook.
    cell: FrameCell
    answers: dict[int, Placed]  # By their indices.

    @property
    def is_unanswered(self) -> bool:
        return any(answer.blank for answer in self.answers.values())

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
    outcome = outcomes.get(question.index, Outcome())
    errors = {outcome.error, *(reply.error for reply in outcome.replies)}
    if errors.isdisjoint({"NameError", "ModuleNotFoundError"}) or all(
        answer.blank for answer in question.answers.values()
    ):
        return ""
    for index, earlier in outcomes.items():
        if index <= question.index and earlier.error == "ModuleNotFoundError":
            return f"The student's code imports a module that is not here ({error_text(earlier)})."
    if "ModuleNotFoundError" in errors:
        return "The student's code imports a module that is not here."
    return "A name is undefined, perhaps because the student's cells were put back in order." * fitted.reordered
