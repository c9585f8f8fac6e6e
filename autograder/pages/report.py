"""The class at a glance: how it scored, where it went wrong, and what grading had to mend or wait for."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from autograder.course import Course
from autograder.gradebook import Gradebook, Sheet
from autograder.pages.names import without_file_names
from autograder.pages.outline import Part, outline
from autograder.pages.templating import render, tone
from autograder.repair.files import list_files
from autograder.results.marks import CellResult, Standing, Status
from autograder.results.proofs import Step, Verdict

_MAX_BARS = 20


@dataclass(frozen=True)
class WrongAnswer:
    text: str
    is_code: bool


@dataclass
class Tally:
    """How the class did on one question."""

    part: Part
    scores: list[float] = field(default_factory=list)  # Only those that are final.
    seconds: list[float] = field(default_factory=list)
    outcomes: Counter[str] = field(default_factory=Counter)  # By tone, and "blank".
    wrong: Counter[WrongAnswer] = field(default_factory=Counter)
    reasons: dict[WrongAnswer, str] = field(default_factory=dict)
    false_steps: Counter[str] = field(default_factory=Counter)
    steps: dict[str, Step] = field(default_factory=dict)

    @property
    def share(self) -> float | None:
        """The mean score, out of 1. While most answers wait, the rest are mostly blanks, and would mislead."""
        if len(self.scores) <= self.outcomes["waiting"] or not self.part.cell.points:
            return None
        return statistics.fmean(self.scores) / self.part.cell.points

    @property
    def usual_seconds(self) -> float:
        return statistics.median(self.seconds) if self.seconds else 0.0

    @property
    def most_seconds(self) -> float:
        return max(self.seconds, default=0.0)

    def add(self, sheet: Sheet, found: CellResult | None) -> None:
        points = sheet.cells[self.part.key].points
        answers = {(self.part.notebook, cell.grade_id) for cell in self.part.answers}
        blank = points == 0 and bool(answers) and answers.issubset(sheet.result.unanswered)
        outcome = "blank" if blank else tone(points, self.part.cell.points)
        self.outcomes[outcome] += 1
        if points is not None:
            self.scores.append(points)
        if found is None or blank:
            return
        self.seconds.append(found.seconds)
        steps = {step.key or step.latex: step for step in _false_steps(found)}
        self.false_steps.update(steps.keys())
        self.steps |= steps
        if outcome in ("wrong", "partly"):
            wrong = dict(_wrong_answers(found))
            self.wrong.update(wrong.keys())
            self.reasons |= wrong


@dataclass(frozen=True)
class Bar:
    start: float
    final: int
    waiting: int


@dataclass(frozen=True)
class Histogram:
    bars: list[Bar]
    width: float  # Of one bar, in points.
    grid: range  # Numbers of students.


def report_html(course: Course, name: str) -> str:
    with Gradebook(course) as book:
        assignment = book.assignment(name)
        frame = assignment.frame
        standings = assignment.standings()
        tallies = [Tally(part) for part in outline(frame)]
        repairs: defaultdict[str, list[str]] = defaultdict(list)
        for sheet in assignment.sheets():
            if sheet.standing.status is Status.UNGRADED:
                continue
            found = {(cell.notebook, cell.grade_id): cell for cell in sheet.result.cells}
            for tally in tallies:
                tally.add(sheet, found.get(tally.part.key))
            files = list_files(course.submitted(name, sheet.result.student)).files if sheet.result.repairs else []
            for kind in dict.fromkeys(without_file_names(text, frame, files) for text in sheet.result.repairs):
                repairs[kind].append(sheet.result.student)
    scores = [standing.score for standing in standings if standing.score is not None]
    return render(
        "report.html",
        course=course.course_id,
        frame=frame,
        statuses=Counter(standing.status.value for standing in standings),
        mean=statistics.fmean(scores) if scores else None,
        median=statistics.median(scores) if scores else None,
        histogram=histogram(standings, frame.max_points),
        tallies=tallies,
        repairs=sorted(repairs.items(), key=lambda item: -len(item[1])),
    )


def histogram(standings: list[Standing], max_points: float) -> Histogram:
    """The last bar takes full marks too, and extra credit."""
    width = _round_step(max_points / _MAX_BARS)
    size = max(1, math.ceil(round(max_points / width, 6)))
    counts = Counter(
        (min(max(int(round(standing.score / width, 6)), 0), size - 1), standing.status)
        for standing in standings
        if standing.score is not None
    )
    bars = [Bar(place * width, counts[place, Status.GRADED], counts[place, Status.REVIEW]) for place in range(size)]
    tallest = max(1, *(bar.final + bar.waiting for bar in bars))
    step = math.ceil(_round_step(tallest / 5))
    return Histogram(bars, width, range(0, tallest + step, step))


def _round_step(least: float) -> float:
    """The first of 1, 2, 5, 10, 20, … (or their tenths) that is at least `least`."""
    power = 10.0 ** math.floor(math.log10(least)) if least > 0 else 1.0
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _false_steps(found: CellResult) -> Iterator[Step]:
    for mark in found.marks:
        if mark.proof:
            yield from (step for step in mark.proof.steps if step.verdict in (Verdict.REFUTED, Verdict.UNDEFINED))


def _wrong_answers(found: CellResult) -> Iterator[tuple[WrongAnswer, str]]:
    """Each with the reason that it was given. A proof is told by its false steps instead."""
    for mark in found.marks:
        text = (mark.answer or found.answer).strip()
        if mark.share < 1 and mark.proof is None and text:
            yield WrongAnswer(text, is_code=not mark.answer), mark.reason
