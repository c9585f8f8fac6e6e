"""Marks a whole proof."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from autograder.kernel import Exhausted, allowance
from autograder.notation import has_prose, latex, read_proof
from autograder.proof.credit import Outcome, outcome
from autograder.proof.directions import Directions
from autograder.proof.exercise import SETUP_EFFORT, Exercise
from autograder.proof.strand import Judged, Strand, ruled, step_key
from autograder.proof.target import Pace
from autograder.results.proofs import ProofReport, Step, Verdict
from autograder.terms.statements import Claim, Definition, Implication, Line, Link, Unreadable

PROOF_EFFORT = 1_500_000


@dataclass(frozen=True)
class Marked:
    report: ProofReport
    result: Claim | None = None
    largest: Pace = Pace()  # noqa: RUF009


def mark(
    exercise: Exercise, text: str, granted: Sequence[Claim], rulings: Mapping[str, bool], pace: Pace | None
) -> Marked:
    lines = read_proof(exercise.setting, text)
    if all(isinstance(line, Definition) for line in lines):
        prose = has_prose(text)
        summary = "There is no step to check, so a grader will read it." if prose else "No proof was given."
        return Marked(ProofReport(exercise.name, 0.0, prose, tuple(map(_defined, lines)), summary))
    steps: list[Step] = []
    found = Outcome(0.0, True, "This proof is too large to follow, so a grader will read it.")
    largest = Pace()
    with suppress(Exhausted), allowance(PROOF_EFFORT):
        goal = exercise.goal
        with allowance(SETUP_EFFORT):
            walker: Strand | Directions
            if isinstance(goal, Implication):
                walker = Directions(exercise, goal, granted, pace, rulings)
            else:
                walker = Strand(exercise, exercise.prover(), goal, granted=granted, pace=pace, rulings=rulings)
        unread = []
        for line in lines:
            if isinstance(line, Definition):
                steps.append(_defined(line))
            elif isinstance(line, Unreadable):
                key = step_key(exercise, line.text)
                step = Step(line.line, Verdict.UNREADABLE, line.text, line.message, key=key, column=line.column)
                unread.append(ruled(Judged(step), rulings))
                steps.append(unread[-1].step)
            elif isinstance(walker, Directions):
                steps.append(walker.judge(line))
            elif isinstance(line, Link):
                steps.append(walker.judge(line).step)
        if isinstance(walker, Directions):
            found = walker.outcome(unread)
        else:
            found, largest = outcome(walker, unread), walker.target.largest
    return Marked(
        ProofReport(exercise.name, found.credit, found.review, tuple(steps), found.summary), found.result, largest
    )


def _defined(line: Line) -> Step:
    assert isinstance(line, Definition)
    return Step(line.line, Verdict.PROVED, latex(line), "A new name.")
