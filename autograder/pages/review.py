"""What the review shows, a page at a time, and what a grader's decisions do."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import msgspec

from autograder.course import Course, Kind
from autograder.course.digests import digest
from autograder.gradebook import Action, AnswerGroup, Assignment, Desk, Sheet, StepGroup
from autograder.grading import Rejudge
from autograder.grading.questions import BY_HAND
from autograder.pages.decisions import Decision, MarkAnswer, MarkStudent, Release, RuleStep, Undo
from autograder.pages.names import Numbering, without_file_names
from autograder.pages.outline import Part, outline
from autograder.pages.templating import counted, points, render
from autograder.pages.work import ShownCell, graded_cells, instructor_cell
from autograder.repair.files import File, list_files
from autograder.results.errors import UserError

PAGE_SIZE = 10
HELD = "held"  # The queue of whole submissions. That of a question is its anchor.

_MAX_DOWNLOAD_BYTES = 256 << 20
_Index = Annotated[int, msgspec.Meta(ge=0)]


class View(msgspec.Struct, frozen=True, omit_defaults=True):
    """A page's address."""

    token: str
    queue: str = ""
    offset: _Index = 0
    number: _Index = 0  # Of the student whose whole submission is shown,
    find: str = ""  # or their id.
    file: _Index = 0  # Its place among the attachments, or among all that was handed in.
    everything: bool = False  # Also what is marked already.
    names: bool = False

    def link(self, path: str = "/", **place: object) -> str:
        """Another page, with the same token and switches."""
        kept = View(self.token, everything=self.everything, names=self.names)
        return f"{path}?{urlencode(msgspec.to_builtins(msgspec.structs.replace(kept, **place)))}"

    def switched(self, **switches: object) -> str:
        return self.link("/", **msgspec.structs.asdict(self) | switches)


class Review:
    def __init__(self, course: Course, assignment: Assignment) -> None:
        assignment.refresh()
        self._course = course
        self._assignment = assignment
        self._frame = assignment.frame
        self._desk = Desk(assignment, Rejudge(self._frame).apply)
        self._parts = {part.anchor: part for part in outline(self._frame)}
        students = {submission.student for submission in course.submissions(assignment.name)}
        self._numbering = Numbering(assignment.name, students)
        self.ungraded = len(students - assignment.fingerprints().keys())

    def page(self, view: View, nonce: str) -> str:
        waiting = self._waiting()
        if view.number or view.find:
            template, values = "review_submission.html", self._submission(self._asked_for(view))
        else:
            view = msgspec.structs.replace(view, queue=view.queue or next(filter(waiting.get, waiting), ""))
            template, values = self._queue(view)
        return render(
            template,
            view=view,
            nonce=nonce,
            frame=self._frame,
            parts=self._parts,
            waiting=waiting,
            number=self._numbering.number,
            discreet=(lambda text, student: text) if view.names else self._discreet,
            comments=self._desk.comments,
            instructor_cell=partial(
                instructor_cell, self._course.markers, self._course.release(self._frame.assignment)
            ),
            digest=digest,
            by_hand=BY_HAND,
            **values,
        )

    def attachment(self, view: View) -> bytes:
        result = self._asked_for(view).result
        folder = self._folder(result.student).resolve()
        for name in result.attachments[view.file : view.file + 1]:
            path = (folder / name).resolve()
            if path.is_relative_to(folder) and path.is_file():
                return path.read_bytes()
        raise UserError(f"That PDF is not in autograded/. Run `autograder grade {self._frame.assignment}` again.")

    def download(self, view: View) -> tuple[str, bytes]:
        """The name and content of a file as it was handed in."""
        for file in self._handed_in(self._asked_for(view).result.student)[view.file : view.file + 1]:
            if file.size > _MAX_DOWNLOAD_BYTES:
                raise UserError("That file is too large to send. It is in submitted/.")
            return file.name.name if view.names else f"file-{view.file + 1}{file.name.suffix}", file.read()
        raise UserError("That file is no longer in submitted/.")

    def decide(self, decision: Decision) -> dict[str, object]:
        """Records it, and gives what the page needs to go on."""
        action, said, seen = self._record(decision)
        message = f"{said}, for {counted(len(action.students), 'student')}."
        return {"action": action.id, "message": message, "seen": seen, "waiting": self._waiting()}

    def _record(self, decision: Decision) -> tuple[Action, str, object]:
        desk, student = self._desk, self._numbering.student
        match decision:
            case RuleStep(problem, key, accepted, comment, seen):
                action = desk.rule_step(problem, key, accepted, comment, seen)
                return action, "Accepted" if accepted else "Rejected", (accepted, comment)
            case MarkAnswer(notebook, grade_id, key, mark, comment, seen_mark):
                action = desk.rule_answer(notebook, grade_id, key, mark, comment, seen_mark)
                return action, f"Saved {points(mark)}", (mark, comment)
            case MarkStudent(number, notebook, grade_id, mark, comment, seen_mark):
                action = desk.mark(student(number), notebook, grade_id, mark, comment, seen_mark)
                return action, f"Saved {points(mark)}", (mark, comment)
            case Release(number, zero_rest):
                return desk.clear(student(number), zero_rest), "No longer held", None
            case Undo(action_id):
                return desk.undo(action_id), "Undone", None

    def _waiting(self) -> dict[str, int]:
        """How many decisions wait in each queue."""
        groups = {queue.question.key: queue.steps + queue.answers for queue in self._desk.questions()}
        return {HELD: self._desk.counts().held} | {anchor: groups[part.key] for anchor, part in self._parts.items()}

    def _queue(self, view: View) -> tuple[str, dict[str, Any]]:
        if view.queue == HELD:
            for sheet in self._desk.held(view.offset, 1):
                return "review_submission.html", self._submission(sheet)
        if view.queue in ("", HELD):
            return "review.html", {}
        if view.queue not in self._parts:
            raise UserError(f"{self._frame.assignment} has no question {view.queue!r}.")
        part = self._parts[view.queue]
        steps, answers = self._groups(part, view)
        shown = answers[: max(0, PAGE_SIZE - len(steps))]
        return "review_question.html", {
            "part": part,
            "steps": steps[:PAGE_SIZE],
            "answers": [(group, self._answer_cells(part, group)) for group in shown],
            "has_more": len(steps) + len(answers) > PAGE_SIZE,
            "page_size": PAGE_SIZE,
        }

    def _groups(self, part: Part, view: View) -> tuple[Sequence[StepGroup], Sequence[AnswerGroup]]:
        """A question's steps come before its answers. One too many is read, to tell if there is another page."""
        desk, only_waiting = self._desk, not view.everything
        steps = desk.steps(*part.key, only_waiting, view.offset, PAGE_SIZE + 1)
        offset = max(0, view.offset - desk.step_count(*part.key, only_waiting))
        return steps, desk.answers(*part.key, only_waiting, offset, PAGE_SIZE + 1 - len(steps))

    def _answer_cells(self, part: Part, group: AnswerGroup) -> list[ShownCell]:
        """The first student's answer, with the cells that they added around it. A task may be about any of them."""
        cells = graded_cells(self._frame, self._folder(group.students[0]), reveal=True)
        if part.cell.kind is Kind.TASK:
            written = (cell for cell in cells if cell.role in ("answer", "extra") and not cell.is_blank)
            return [cell for cell in written if cell.notebook.name == part.notebook]
        wanted = {(part.notebook, cell.grade_id) for cell in (*part.answers, part.cell)}
        places = [place for place, cell in enumerate(cells) if cell.key in wanted]
        if not places:
            return []
        start, end = places[0], places[-1] + 1
        while start and cells[start - 1].role == "extra":
            start -= 1
        while end < len(cells) and cells[end].role == "extra":
            end += 1
        return [
            cell for cell in cells[start:end] if cell.role == "extra" or (cell.role == "answer" and cell.key in wanted)
        ]

    def _submission(self, sheet: Sheet) -> dict[str, Any]:
        if sheet.cells.keys() != {part.key for part in self._parts.values()}:
            raise UserError(f"{self._frame.assignment} was released again. Stop the review, and start it again.")
        return {
            "sheet": sheet,
            "found": {(cell.notebook, cell.grade_id): cell for cell in sheet.result.cells},
            "cells": graded_cells(self._frame, self._folder(sheet.result.student), reveal=True),
            "files": self._handed_in(sheet.result.student),
            "history": self._assignment.history(sheet.result.student),
        }

    def _asked_for(self, view: View) -> Sheet:
        number = view.find.removeprefix("#") if view.find.startswith("#") else str(view.number or "")
        student = self._numbering.student(int(number[:9])) if number.isdecimal() else view.find
        sheet = self._assignment.sheet(student)
        if sheet is None:
            raise UserError(f"No graded work is from {view.find or 'that student'}. Give a student's id, or #number.")
        return sheet

    def _handed_in(self, student: str) -> list[File]:
        return list_files(self._course.submitted(self._frame.assignment, student)).files

    def _discreet(self, text: str, student: str) -> str:
        return without_file_names(text, self._frame, self._handed_in(student))

    def _folder(self, student: str) -> Path:
        return self._course.autograded(self._frame.assignment, student)
