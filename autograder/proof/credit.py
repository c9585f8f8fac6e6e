"""What a strand of steps has earned: the distance covered towards the goal, and not the share of true lines."""

from contextlib import suppress
from dataclasses import dataclass

from autograder.kernel import Evidence, Exhausted, allowance
from autograder.proof.strand import FALSE, STEP_EFFORT, Judged, Strand
from autograder.proof.target import is_inequality
from autograder.proof.work import Events
from autograder.results.proofs import Verdict
from autograder.terms.statements import Claim
from autograder.terms.walk import free_vars

FLAWED = 0.8  # The most that a proof with a false or doubtful step earns.
UNFINISHED = 0.7  # The most that one earns which does not reach its goal.
START = 0.12  # For opening the goal's definitions.
FURTHER_SLIP = 0.8  # What each slip after the first leaves.
NEARLY_THERE = 0.95


@dataclass(frozen=True)
class Outcome:
    credit: float
    review: bool
    summary: str
    result: Claim | None = None


def outcome(strand: Strand, others: list[Judged]) -> Outcome:
    """`others` are steps that belong to no strand, such as unreadable ones."""
    with suppress(Exhausted), allowance(STEP_EFFORT):
        return _outcome(strand, [*strand.judged, *others])
    return Outcome(0.0, True, "This proof is too large to follow, so a grader will read it.")


def _outcome(strand: Strand, steps: list[Judged]) -> Outcome:
    target = strand.target
    slips = [one for one in steps if one.verdict in FALSE and not one.carried]
    doubts = [one for one in steps if one.verdict in (Verdict.UNVERIFIED, Verdict.UNREADABLE)]
    result = target.result(strand.sound())
    if result and not slips and not doubts:
        return Outcome(1.0, False, "The proof is complete.", result)

    everything = [*strand.sound(), *strand.claims(*FALSE, Verdict.UNVERIFIED)]
    finished = bool(result or target.result(everything))
    progress = 1.0 if result else _progress(strand, finished)
    credit = (FLAWED if finished else UNFINISHED) * progress * FURTHER_SLIP ** max(len(slips) - 1, 0)
    unread = any(one.claim is None and one.verdict != Verdict.REFUTED for one in steps)
    nearly = progress >= NEARLY_THERE and not slips and not strand.claims(Verdict.LEAP)
    review = bool(doubts) or (unread and not result) or nearly
    if slips:
        summary = f"Line {slips[0].step.line} does not hold. The steps that do still count."
    elif doubts:
        summary = f"Line {doubts[0].step.line} could not be checked. Mend it, or a grader will decide."
    elif leaps := [one for one in steps if one.verdict == Verdict.LEAP]:
        summary = f"Line {leaps[0].step.line} skips work that the problem asks for."
    else:
        summary = "Every step holds, but the steps do not yet reach the goal."
    return Outcome(round(credit, 2), review, summary)


def _progress(strand: Strand, finished: bool) -> float:
    target, load = strand.target, strand.target.load
    sound = [one for one in strand.judged if one.verdict == Verdict.PROVED or one.mended or one.carried]
    touched: Events = frozenset().union(*(target.done_by(one.claim) for one in sound if one.claim))
    started = START if touched & (load.definitions | load.work) else 0.0
    slipped = [one.claim for one in strand.judged if one.verdict in FALSE and one.claim]
    if is_inequality(target.claim):
        return _inequality_progress(strand, sound, started, finished)
    done = load.size(target.covered).share
    # A false step that was an attempt at the work counts for part of it, less if it stood for much of it.
    for claim in slipped if finished else ():
        events = target.done_by(claim) - target.covered
        done += 0.5 * load.size(events).share * (1 - load.size(events).share)
    return min(started + (1 - START) * done, 1.0)


def _inequality_progress(strand: Strand, sound: list[Judged], started: float, finished: bool) -> float:
    target = strand.target
    arguments = [one for one in sound if one.claim and is_inequality(one.claim) and one.evidence != Evidence()]
    claims = [one.mended or one.claim for one in arguments]
    if any(claim and target.settles(claim) for claim in claims):
        return 0.9
    rewritten = 0.15 if target.covered & target.load.work else 0.0
    others = [*strand.sound(), *strand.claims(*FALSE, Verdict.UNVERIFIED)]
    for claim in claims if finished else ():
        if claim and (free_vars(claim.statement) or not target.result([one for one in others if one != claim])):
            return started + rewritten + 0.5
    return started + rewritten + (0.1 if finished else 0.0)
