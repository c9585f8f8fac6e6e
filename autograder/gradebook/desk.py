"""A person's decisions. Each is one transaction that can be undone, and none silently replaces another's."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Table, select

from autograder.course.digests import digest
from autograder.gradebook import schema
from autograder.gradebook.assignment import Assignment
from autograder.gradebook.database import chunks, update
from autograder.gradebook.journal import Action, Conflict, Journal
from autograder.gradebook.layout import Key
from autograder.gradebook.queues import ANSWERS, STEPS, Queues, group_ruling
from autograder.gradebook.recording import ALONE, ResultWriter, keep_history, snapshot, step_rulings
from autograder.gradebook.rows import Rows, read_results, read_rows
from autograder.gradebook.sheets import Scorer, mark_outdated
from autograder.results.errors import UserError
from autograder.results.marks import SubmissionResult
from autograder.results.proofs import Rulings

Rejudge = Callable[[SubmissionResult, Rulings], SubmissionResult]
_Decision = tuple[Any, str]  # A mark or a verdict, or None, and a comment.

_NOTHING: _Decision = (None, "")
_COMMENT_LENGTH = 20_000


class Desk(Queues):
    """`seen` is the mark and comment that the grader was shown. If there is another by now, Conflict is raised."""

    def __init__(self, assignment: Assignment, rejudge: Rejudge) -> None:
        super().__init__(assignment)
        self._rejudge = rejudge

    def mark(
        self,
        student: str,
        notebook: str,
        grade_id: str,
        points: float | None,
        comment: str = "",
        seen: Sequence[Any] | None = None,
    ) -> Action:
        """Marks one student's answer. None takes the mark back."""
        key = notebook, grade_id
        with self._deciding() as work:
            decision = work.checked(key, points, comment)
            rows = work.rows(student)
            _check_seen(_hand_mark(rows, key), seen, decision)
            work.mark(rows, key, decision)
            return work.finish()

    def rule_answer(
        self,
        notebook: str,
        grade_id: str,
        key: str,
        points: float | None,
        comment: str = "",
        seen: Sequence[Any] | None = None,
    ) -> Action:
        """Marks every answer of a group, and those that join it later, save any with a mark of its own."""
        cell = notebook, grade_id
        with self._deciding() as work:
            decision = work.checked(cell, points, comment)
            members = work.members(cell, key)
            if not members:
                raise Conflict("That answer has been handed in or graded again. Load the page again.")
            old = group_ruling(work.connection, self.assignment.name, key)
            _check_seen(old if len(members) > 1 else _hand_mark(members[0], cell), seen, decision)
            if len(members) == 1:
                work.mark(members[0], cell, decision, ruled=not key.startswith(ALONE))
            elif not work.spread(members, cell, old, decision):
                raise UserError("Each of these answers has a mark of its own, which a ruling does not replace.")
            values = None if points is None else {"points": points, "comment": decision[1]}
            place = {"assignment": self.assignment.name, "notebook": notebook, "grade_id": grade_id, "group_key": key}
            work.journal.put(schema.answer_ruling, place, values)
            return work.finish()

    def rule_step(
        self, problem: str, key: str, accepted: bool | None, comment: str = "", seen: Sequence[Any] | None = None
    ) -> Action:
        """Accepts or rejects a step in every proof that has it, now or later. None takes the ruling back."""
        place = {"assignment": self.assignment.name, "problem": problem, "key_digest": digest(key)}
        comment = _checked_comment(comment)
        with self._deciding() as work:
            old = work.connection.execute(select(schema.step_ruling).filter_by(**place)).first()
            _check_seen((old.accepted, old.comment) if old else _NOTHING, seen, (accepted, comment))
            values = None if accepted is None else {"step": key, "accepted": accepted, "comment": comment}
            work.journal.put(schema.step_ruling, place, values)
            if not work.rejudge(place, self._rejudge):
                raise Conflict("No proof has that step any more. Load the page again.")
            return work.finish()

    def clear(self, student: str, zero_rest: bool = False) -> Action:
        """Accepts a held submission as it stands. It is held again for a new reason, or when it is handed in again."""
        with self._deciding() as work:
            rows = work.rows(student)
            tally = work.scorer.tally(rows)
            cleared = {"cleared": [*rows.head.cleared, *tally.holds]}
            work.journal.put(schema.result, {"submission_id": rows.head.id}, cleared)
            work.journal.students.add(student)
            for key, cell in tally.cells.items():
                if zero_rest and cell.waiting and cell.hand_mark is None:
                    work.mark(rows, key, (rows.grades[key].points, cell.comment))
            return work.finish()

    def undo(self, action_id: int) -> Action:
        with self._deciding() as work:
            work.journal.revert(action_id)
            for edit in list(work.journal.edits):
                if edit.table == schema.step_ruling.name:
                    work.rejudge(edit.key, self._rejudge)
                elif edit.table == schema.answer_ruling.name:
                    work.unrule_latecomers(edit.key, _decision(edit.before), _decision(edit.after))
            return work.finish()

    @contextmanager
    def _deciding(self) -> Iterator["_Work"]:
        with self.assignment.writing() as (connection, scorer):
            yield _Work(connection, scorer, Journal(connection, self.assignment.name))


@dataclass(frozen=True)
class _Work:
    """One decision's transaction."""

    connection: Connection
    scorer: Scorer
    journal: Journal

    def checked(self, key: Key, points: float | None, comment: str) -> _Decision:
        question = self.scorer.layout.questions.get(key)
        if question is None:
            raise UserError(f"{key[0]} has no question {key[1]!r}.")
        if points is not None and not 0 <= points <= question.max_points:
            raise UserError(f"Give {question.label} a mark from 0 to {question.max_points:g}, not {points:g}.")
        return None if points is None else float(points), _checked_comment(comment)

    def rows(self, student: str) -> Rows:
        rows = read_rows(self.connection, self.scorer.layout, [student]).get(student)
        if rows is None or not rows.ours or any(grade.grade_row is None for grade in rows.grades.values()):
            raise UserError(f"Run `autograder grade {self.scorer.layout.name}` first: this work is not graded yet.")
        return rows

    def members(self, key: Key, group: str) -> list[Rows]:
        answer = schema.answer.c
        query = select(answer.student).select_from(ANSWERS)
        query = query.where(answer.assignment == self.scorer.layout.name, answer.group_key == group)
        query = query.where(answer.notebook == key[0], answer.grade_id == key[1])
        return list(read_rows(self.connection, self.scorer.layout, self.connection.scalars(query).all()).values())

    def mark(self, rows: Rows, key: Key, decision: _Decision, ruled: bool = False) -> None:
        points, comment = decision
        grade = rows.grades[key]
        answer: dict[str, Any] = {"outdated": False, "marked_for": None, "ruled": ruled and points is not None}
        if key in rows.comments:
            self._put(schema.comment, "id", rows.comments[key], {"manual_comment": comment or None})
        else:
            answer["comment"] = comment
        self._put(schema.answer, "grade_row", grade, answer)
        self._put(schema.grade, "id", grade, {"manual_score": points, "needs_manual_grade": False})
        self.journal.students.add(rows.student)

    def spread(self, members: Sequence[Rows], key: Key, old: _Decision, new: _Decision) -> bool:
        """Gives a group's new ruling to those who have the old one or no mark. Says whether there were any."""
        bound = [
            rows
            for rows in members
            if (grade := rows.grades[key]).manual_score is None or mark_outdated(grade) or _follows(rows, key, old)
        ]
        for rows in bound:
            own_comment = rows.comment(key) not in ("", old[1]) and not mark_outdated(rows.grades[key])
            self.mark(rows, key, (new[0], rows.comment(key) if own_comment else new[1]), ruled=True)
        return bool(bound)

    def unrule_latecomers(self, group: dict[str, str], undone: _Decision, restored: _Decision) -> None:
        """Answers that joined the group after its ruling are in no action, so undoing that one does not reach them."""
        key = group["notebook"], group["grade_id"]
        for rows in self.members(key, group["group_key"]):
            if rows.student not in self.journal.students:
                self.spread([rows], key, undone, restored)

    def rejudge(self, step: dict[str, str], rejudge: Rejudge) -> bool:
        """Marks again each proof that has this step. Says whether there were any."""
        connection, layout = self.connection, self.scorer.layout
        query = select(schema.answer.c.student).select_from(STEPS).distinct()
        students = connection.scalars(query.where(*(schema.step.c[name] == step[name] for name in step))).all()
        rulings = step_rulings(connection, layout.name)
        for chunk in chunks(students):
            # A result of an earlier release is judged again, with the rulings, when it is graded.
            found = [
                rows for rows in read_rows(connection, layout, chunk).values() if rows.head.edition == layout.edition
            ]
            before = {rows.student: snapshot(self.scorer.tally(rows).standing) for rows in found}
            results = {student: rejudge(result, rulings) for student, result in read_results(connection, found).items()}
            writer = ResultWriter(layout)
            for rows in found:
                writer.add(rows, results[rows.student], rows.head.content)
            writer.write(connection)
            update(connection, schema.result, {rows.head.id: {"result": results[rows.student]} for rows in found})
            after = self.scorer.settle(connection, list(before))
            keep_history(connection, layout.name, before, after, dict.fromkeys(before, "a ruling on a proof step"))
        self.journal.students.update(students)
        return bool(students)

    def finish(self) -> Action:
        for students in chunks(sorted(self.journal.students)):
            self.scorer.settle(self.connection, students)
        return self.journal.commit()

    def _put(self, table: Table, id_column: str, row: Row[Any], values: dict[str, Any]) -> None:
        before = {name: getattr(row, name) for name in values}
        self.journal.put(table, {id_column: getattr(row, id_column)}, values, before)


def _follows(rows: Rows, key: Key, ruling: _Decision) -> bool:
    """Formgrader may have changed a mark that came from the ruling."""
    return bool(rows.grades[key].ruled and ruling[0] in (None, rows.grades[key].manual_score))


def _hand_mark(rows: Rows, key: Key) -> _Decision:
    return rows.grades[key].manual_score, rows.comment(key)


def _decision(ruling: dict[str, Any] | None) -> _Decision:
    return (ruling["points"], ruling["comment"]) if ruling else _NOTHING


def _checked_comment(comment: str) -> str:
    if len(comment) > _COMMENT_LENGTH:
        raise UserError(f"Shorten the comment to {_COMMENT_LENGTH} characters.")
    return comment.encode(errors="replace").decode().replace("\0", "").strip()


def _check_seen(current: _Decision, seen: Sequence[Any] | None, new: _Decision) -> None:
    if current in (tuple(seen or _NOTHING), new):
        return
    value, comment = current
    said = (
        {None: "no mark", True: "accepted", False: "rejected"}[value] if not isinstance(value, float) else f"{value:g}"
    )
    quoted = f', with the comment "{comment}"' if comment else ""
    raise Conflict(f"Another grader has changed this: it is now {said}{quoted}. Yours was not saved.", current)
