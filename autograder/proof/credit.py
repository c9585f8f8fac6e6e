"""What a strand of steps has earned: the distance covered towards the goal, and not the share of true lines."""

from contextlib import suppress
from dataclasses import dataclass

from autograder.kernel import GIBBS, Evidence, Exhausted, allowance
from autograder.proof.strand import FALSE, STEP_EFFORT, Judged, Strand
from autograder.proof.target import is_inequality
from autograder.proof.work import Events, is_near_miss
from autograder.results.proofs import Verdict
from autograder.terms.statements import Claim
from autograder.terms.walk import free_vars

FLAWED = 0.8  # The most that a proof with a false or doubtful step earns: its last line slips, or a `<` is a `<=`.
SLIP_OF_THE_PEN = 0.68  # The most when a sign or a constant is wrong on the way.
WRONG_IDEA = 0.5
UNFINISHED = 0.7
FURTHER_SLIP = 0.9  # What each slip after the first leaves.
START = 0.15  # The progress that opening the goal's definitions stands for.
NEARLY_THERE = 0.95


@dataclass(frozen=True)
class Outcome:
    credit: float
    review: bool
    summary: str
    result: Claim | None = None


TOO_LARGE = Outcome(0.0, True, "This proof is too large to follow, so a grader will read it.")


def outcome(strand: Strand, others: list[Judged]) -> Outcome:
    """`others` are steps that belong to no strand, such as unreadable ones."""
    with suppress(Exhausted), allowance(STEP_EFFORT):
        return _outcome(strand, [*strand.judged, *others])
    return TOO_LARGE


def _outcome(strand: Strand, steps: list[Judged]) -> Outcome:
    target = strand.target
    slips = [one for one in steps if one.verdict in FALSE and not one.carried]
    doubts = [one for one in steps if one.verdict in (Verdict.UNVERIFIED, Verdict.UNREADABLE)]
    astray = strand.astray()
    result = target.result([claim for claim in strand.sound() if claim not in astray or target.is_goal(claim)])
    if result and not slips and not doubts:
        return Outcome(1.0, False, "The proof is complete.", result)

    everything = [*strand.sound(), *strand.claims(*FALSE, Verdict.UNVERIFIED)]
    finished = bool(result or target.result(everything))
    near = [one for one in slips if one.claim and is_near_miss(strand.prover, one.claim)]
    progress = 1.0 if result and not slips else _progress(strand, near, finished)
    if not slips:
        credit = (FLAWED if finished else UNFINISHED) * progress * (START**0.5 if astray and not result else 1)
    else:
        # A flawed attempt at the whole is worth more than the same steps broken off.
        credit = _ceiling(strand, slips, near) * (progress**0.6 if finished else progress)
        credit *= FURTHER_SLIP ** (len({one.chain for one in slips}) - 1)
    unread = any(one.claim is None and one.verdict != Verdict.REFUTED for one in steps)
    nearly = progress >= NEARLY_THERE and not slips and not strand.claims(Verdict.LEAP)
    review = bool(doubts) or (unread and not result) or nearly
    if slips:
        summary = f"Line {slips[0].step.line} does not hold. The steps that do still count."
    elif doubts:
        summary = f"Line {doubts[0].step.line} could not be checked. Mend it, or a grader will decide."
    elif leaps := [one for one in steps if one.verdict == Verdict.LEAP]:
        summary = f"Line {leaps[0].step.line} skips work that the problem asks for."
    elif astray:
        summary = "Every step holds, but a chain with both ≤ and ≥ says nothing of its two ends."
    else:
        summary = "Every step holds, but the steps do not yet reach the goal."
    return Outcome(round(credit, 2), review, summary)


def _ceiling(strand: Strand, slips: list[Judged], near: list[Judged]) -> float:
    if all(one.mended or (one in near and one in strand.judged[-1:]) for one in slips):
        return FLAWED
    return SLIP_OF_THE_PEN if slips[0].mended or slips[0] in near else WRONG_IDEA


def _progress(strand: Strand, near: list[Judged], finished: bool) -> float:
    """From 0 to 1. A near miss does the work of the step that was meant, unless that would have been a leap."""
    target, load = strand.target, strand.target.load
    sound = [one for one in strand.judged if one.verdict == Verdict.PROVED or one.mended or one.carried]
    touched: Events = frozenset().union(*(target.done_by(one.claim) for one in sound if one.claim))
    started = START if touched & (load.definitions | load.work) else 0.0
    if is_inequality(target.claim):
        return started + _argued(strand, sound, near, finished)
    meant = [one.claim for one in near if one.claim and not target.leap(one.claim, Evidence(), [])]
    done = load.size(target.covered.union(*map(target.done_by, meant)) & load.work).share
    return max(started, START + (1 - START) * done if done else 0.0)


def _argued(strand: Strand, sound: list[Judged], near: list[Judged], finished: bool) -> float:
    """An inequality's work lies in its key step, and not in the algebra around it."""
    target = strand.target
    rewritten = START if target.covered & target.load.work else 0.0
    arguments = (one.mended or one.claim for one in sound if one.evidence != Evidence())
    claims = [claim for claim in arguments if claim and is_inequality(claim)]
    if keys := list(filter(target.settles, claims)):
        cited = all(GIBBS in one.evidence.lemmas for one in sound if one.evidence and one.evidence.lemmas)
        return rewritten + START if cited and not any(target.is_linked([key]) for key in keys) else 1 - START
    others = [*strand.sound(), *strand.claims(*FALSE, Verdict.UNVERIFIED)]
    for claim in claims if finished else ():
        if free_vars(claim.statement) or not target.result([one for one in others if one != claim]):
            return rewritten + 0.55
    return rewritten + (START if finished and near else 0.0)
