"""What waits for a person, a page at a time."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, TypeAlias

from sqlalchemy import ColumnElement, Connection, Select, and_, case, func, select

from autograder.course.digests import digest
from autograder.gradebook import schema
from autograder.gradebook.assignment import Assignment
from autograder.gradebook.layout import Key, Layout, Question
from autograder.gradebook.recording import open_steps
from autograder.gradebook.rows import Rows, read_results, read_rows
from autograder.gradebook.sheets import OUTDATED, UNDECIDED, WAITING, CellMark, Sheet, cell_mark
from autograder.results.marks import CellResult, SubmissionResult
from autograder.results.proofs import Step

_Query: TypeAlias = "Select[*tuple[Any, ...]]"

_NAMED = 20  # Students listed for a group.

_answer, _grade, _step, _ruling = schema.answer.c, schema.grade.c, schema.step.c, schema.step_ruling.c
ANSWERS = schema.answer.join(schema.grade, _grade.id == _answer.grade_row)
STEPS = schema.step.join(ANSWERS, _answer.grade_row == _step.grade_row)
_RULES_STEP = and_(*(_ruling[name] == _step[name] for name in ("assignment", "problem", "key_digest")))
_RULED_STEPS = STEPS.outerjoin(schema.step_ruling, _RULES_STEP)
# A proof waits for rulings on its steps first, and for a mark of its own only if they do not settle it.
_ANSWER_WAITS = (UNDECIDED & ~_answer.on_steps) | OUTDATED
_STEP_WAITS = UNDECIDED & _ruling.accepted.is_(None)


@dataclass(frozen=True)
class Queue:
    question: Question
    waiting: int  # Students.
    answers: int  # Groups of them that wait for a mark,
    steps: int  # and for a ruling on a step.


@dataclass(frozen=True)
class Counts:
    answers: int
    steps: int
    held: int


@dataclass(frozen=True)
class AnswerGroup:
    key: str
    size: int
    waiting: int
    students: tuple[str, ...]  # The first few, those who wait first.
    cell: CellResult
    mark: CellMark  # Its hand mark and comment are the group's ruling, or those of its only student.
    attachments: tuple[str, ...]


@dataclass(frozen=True)
class StepGroup:
    problem: str
    key: str
    size: int
    students: tuple[str, ...]
    notebook: str
    grade_id: str
    step: Step
    cell: CellResult  # The first student's.
    accepted: bool | None
    comment: str


class Queues:
    def __init__(self, assignment: Assignment) -> None:
        self.assignment = assignment
        # Counting and ordering grow with the class, so their answers are kept until anyone writes.
        self._kept = lru_cache(maxsize=256)(self._run)

    def questions(self) -> list[Queue]:
        waiting, answers, steps = (Counter[Key]() for _ in range(3))
        for notebook, grade_id, students, groups in self._query(self._waiting_answers):
            waiting[notebook, grade_id], answers[notebook, grade_id] = students, groups
        for notebook, grade_id, groups in self._query(self._waiting_steps):
            steps[notebook, grade_id] = groups
        return [
            Queue(each, waiting[each.key], answers[each.key], steps[each.key]) for each in self.assignment.questions
        ]

    def counts(self) -> Counts:
        queues = self.questions()
        held = len(self._query(self._held))
        return Counts(sum(queue.answers for queue in queues), sum(queue.steps for queue in queues), held)

    def answers(
        self, notebook: str, grade_id: str, waiting: bool = True, offset: int = 0, limit: int = 20
    ) -> list[AnswerGroup]:
        """Identical answers together, the biggest group first."""
        key = notebook, grade_id
        page = self._query(self._answer_groups, key, waiting)[offset : offset + limit]
        groups = []
        with self.assignment.reading() as (connection, scorer):
            for group, size, waits in page:
                members = self._of(key, select(_answer.student).select_from(ANSWERS)).where(_answer.group_key == group)
                mixed = 0 < waits < size
                order = [case((WAITING, 0), else_=1), _answer.student] if mixed else [_answer.student]
                if not (students := tuple(connection.scalars(members.order_by(*order).limit(_NAMED)))):
                    continue
                rows, result, cell = _first(connection, scorer.layout, students, key)
                mark = cell_mark(rows, key, cell.max_points)
                if size > 1:
                    points, comment = group_ruling(connection, self.assignment.name, group)
                    mark = replace(mark, hand_mark=points, comment=comment)
                groups.append(AnswerGroup(group, size, waits, students, cell, mark, result.attachments))
        return groups

    def steps(
        self, notebook: str, grade_id: str, waiting: bool = True, offset: int = 0, limit: int = 20
    ) -> list[StepGroup]:
        """The same step of many proofs together, the commonest first."""
        key = notebook, grade_id
        page = self._query(self._step_groups, key, waiting)[offset : offset + limit]
        groups = []
        with self.assignment.reading() as (connection, scorer):
            for problem, key_digest, size in page:
                place = {"assignment": self.assignment.name, "problem": problem, "key_digest": key_digest}
                members = (
                    select(_answer.student).select_from(STEPS).where(*(_step[name] == place[name] for name in place))
                )
                members = members.where(_answer.notebook == notebook, _answer.grade_id == grade_id)
                if not (students := tuple(sorted(connection.scalars(members.limit(_NAMED))))):
                    continue
                *_, cell = _first(connection, scorer.layout, students, key)
                step = next(step for _, step, _ in open_steps(cell) if digest(step.key) == key_digest)
                ruling = connection.execute(select(schema.step_ruling).filter_by(**place)).first()
                decided = (ruling.accepted, ruling.comment) if ruling else (None, "")
                groups.append(StepGroup(problem, step.key, size, students, *key, step, cell, *decided))
        return groups

    def step_count(self, notebook: str, grade_id: str, waiting: bool = True) -> int:
        return len(self._query(self._step_groups, (notebook, grade_id), waiting))

    def held(self, offset: int = 0, limit: int = 20) -> list[Sheet]:
        return list(
            self.assignment.sheets([student for (student,) in self._query(self._held)[offset : offset + limit]])
        )

    def comments(self, notebook: str, grade_id: str) -> list[str]:
        """Those given on this question so far, to use again, the commonest first."""
        return [text for (text,) in self._query(self._comments, (notebook, grade_id))]

    def _query(self, build: Callable[..., _Query], *arguments: object) -> Sequence[Any]:
        revision = self.assignment.database.revision()
        return (self._run if revision is None else self._kept)(revision, build, *arguments)

    def _run(self, _revision: int | None, build: Callable[..., _Query], *arguments: object) -> Sequence[Any]:
        with self.assignment.database.reading() as connection:
            return connection.execute(build(*arguments)).all()

    def _of(self, key: Key, query: _Query) -> _Query:
        name = self.assignment.name
        return query.where(_answer.assignment == name, _answer.notebook == key[0], _answer.grade_id == key[1])

    def _waiting_answers(self) -> _Query:
        question = _answer.notebook, _answer.grade_id
        groups = func.count(case((_ANSWER_WAITS, _answer.group_key)).distinct())
        query = select(*question, func.count(), groups).select_from(ANSWERS)
        return query.where(_answer.assignment == self.assignment.name, schema.MAY_WAIT, WAITING).group_by(*question)

    def _waiting_steps(self) -> _Query:
        question = _answer.notebook, _answer.grade_id
        query = select(*question, func.count((_step.problem + _step.key_digest).distinct())).select_from(_RULED_STEPS)
        return query.where(_step.assignment == self.assignment.name, _STEP_WAITS).group_by(*question)

    def _answer_groups(self, key: Key, waiting: bool) -> _Query:
        query = self._of(key, select(_answer.group_key, func.count(), _count(WAITING)).select_from(ANSWERS))
        query = query.group_by(_answer.group_key).order_by(func.count().desc(), _answer.group_key)
        return query.having(_count(_ANSWER_WAITS) > 0) if waiting else query

    def _step_groups(self, key: Key, waiting: bool) -> _Query:
        step = _step.problem, _step.key_digest
        query = self._of(key, select(*step, func.count()).select_from(_RULED_STEPS))
        query = query.group_by(*step).order_by(func.count().desc(), *step)
        return query.having(_count(_STEP_WAITS) > 0) if waiting else query

    def _held(self) -> _Query:
        result, submitted = schema.result.c, schema.submitted_assignment
        query = select(result.student).join(submitted, submitted.c.id == result.submission_id)
        return query.where(result.assignment == self.assignment.name, result.on_hold).order_by(result.student)

    def _comments(self, key: Key) -> _Query:
        comment, cell, notebook = schema.comment, schema.base_cell, schema.notebook
        in_nbgrader = (
            select(comment.c.manual_comment.label("text"))
            .select_from(comment.join(cell).join(notebook).join(schema.assignment))
            .where(schema.assignment.c.name == self.assignment.name, notebook.c.name == key[0], cell.c.name == key[1])
            .where(schema.HAS_MANUAL_COMMENT)
        )
        # A subquery, so that the search starts from the few rulings and not from every answer.
        its_answer = self._of(key, select(_answer.grade_row).select_from(ANSWERS))
        on_steps = (
            select(_ruling.comment)
            .join(schema.step, _RULES_STEP)
            .where(_ruling.assignment == self.assignment.name, _ruling.comment != "")
            .where(its_answer.where(_answer.grade_row == _step.grade_row).exists())
        )
        on_tests = self._of(key, select(_answer.comment)).where(schema.HAS_COMMENT)
        texts = in_nbgrader.union_all(on_tests, on_steps).subquery().c.text
        return select(texts).where(texts != "").group_by(texts).order_by(func.count().desc(), texts).limit(50)


def group_ruling(connection: Connection, name: str, group: str) -> tuple[float | None, str]:
    ruling = connection.execute(select(schema.answer_ruling).filter_by(assignment=name, group_key=group)).first()
    return (ruling.points, ruling.comment) if ruling else (None, "")


def _count(condition: ColumnElement[bool]) -> ColumnElement[int]:
    return func.count(case((condition, 1)))


def _first(
    connection: Connection, layout: Layout, students: Sequence[str], key: Key
) -> tuple[Rows, SubmissionResult, CellResult]:
    (rows,) = read_rows(connection, layout, students[:1]).values()
    result = read_results(connection, [rows])[rows.student]
    ungraded = CellResult(*key, layout.questions[key].max_points, 0.0, review=rows.grades[key].review)
    return rows, result, next((cell for cell in result.cells if (cell.notebook, cell.grade_id) == key), ungraded)
