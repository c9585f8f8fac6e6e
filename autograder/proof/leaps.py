"""Whether a true step skips the work that its problem asks for. docs/marking.md states the rules."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from autograder.kernel import GIBBS, JENSEN, Clarity, Evidence, Undecided
from autograder.proof.target import Target, is_inequality, sides
from autograder.proof.work import Events, Size, family_of, without_padding
from autograder.terms import nodes as n
from autograder.terms.statements import Claim
from autograder.terms.walk import addends, free_vars

SMALL_STEP = 2.0  # Two ideas at once are never too much, whatever the problem.
LARGE_SHARE = 0.8
NEARLY_ALL = 0.9
# In a long problem a step is also too much if it is long both outright and for that problem.
LONG_STEP, LONG_SHARE = 3.55, 0.7
LAST_STEP = 2.4  # What may be left to a step that is the goal itself.
MOST_DEFINITIONS = 0.5
_ROUNDING = 1e-3

SKIPS_WORK = "This is true, but it is the work that the problem asks for. Show it in smaller steps."
HIDES_ARGUMENT = "This is true, but it is what the problem asks you to show. Write out the inequality that gives it."


@dataclass(frozen=True)
class Pace:
    """The most work in one step, and the most of the goal's definitions that a step doing all the work may open."""

    work: float = 0.0
    definitions: float = 0.0

    def widened(self, size: Size) -> "Pace":
        opened = size.definitions if size.share > LARGE_SHARE else 0.0
        return Pace(max(self.work, size.work), max(self.definitions, opened))


class Leaps:
    def __init__(self, target: Target, pace: Pace | None, hypotheses: Sequence[Claim]) -> None:
        """With no `pace`, no equation is too large a step: that is how a model proof is measured."""
        self.target, self.prover, self.outline, self.pace = target, target.prover, target.outline, pace
        self.hypotheses, self.largest = hypotheses, Pace()

    def objection(self, claim: Claim, evidence: Evidence, earlier: Sequence[Claim]) -> str:
        if self.outline.follows(claim, earlier):
            return ""
        if is_inequality(self.target.claim):
            return HIDES_ARGUMENT if is_inequality(claim) and self._hides(claim, evidence, earlier) else ""
        return SKIPS_WORK if self._skips(claim) else ""

    def _skips(self, claim: Claim) -> bool:
        target, pace = self.target, self.pace
        events = target.done_by(claim)
        opened = {} if is_inequality(claim) else self._opened(claim)
        # Which definitions a step needs is costly to learn, so ask only where the answer could matter.
        if pace and not any(
            self._is_too_much(claim, guess, pace) for guess in (events, events.union(*opened.values()))
        ):
            return False
        # A name on both sides may hide the whole proof, and one on a single side may simply cancel.
        idle = [symbol for symbol in opened if self.prover.is_evident_without(symbol, claim, self.hypotheses)]
        events = events.union(*(own for symbol, own in opened.items() if symbol not in idle))
        events = events.difference(*(opened[symbol] - target.load.definitions for symbol in idle))
        self.largest = self.largest.widened(target.load.size(events, target.covered))
        return pace is not None and self._is_too_much(claim, events, pace)

    def _opened(self, claim: Claim) -> dict[n.Symbol, Events]:
        """The goal's definitions that a step mentions, each with the work of opening it."""
        found = {}
        with suppress(Undecided):
            met = {family for side in sides(claim) for family, _ in self.prover.work(side, claim.where)[1]}
            met &= {family for family, _ in self.target.load.work | self.target.load.definitions}
            for symbol in self.prover.symbols:
                if family_of(own := n.App(symbol, symbol.params)) in met:
                    found[symbol] = frozenset(self.prover.work(own)[1])
        return found

    def _is_too_much(self, claim: Claim, events: Events, pace: Pace) -> bool:
        target, load = self.target, self.target.load
        size = load.size(events, target.covered)
        if size.is_routine:
            return False
        most = NEARLY_ALL * load.total
        if len(free_vars(claim.statement)) <= len(free_vars(target.claim.statement)):
            most = min(most, max(LONG_STEP, LONG_SHARE * load.total))
        if size.work > max(pace.work, SMALL_STEP, most) + _ROUNDING:
            return True
        if size.work > max(pace.work, LAST_STEP) + _ROUNDING and target.is_goal(claim):
            return True
        if size.share <= LARGE_SHARE:
            return False
        if len(load.definitions) > 1 or (load.definitions and size.work >= SMALL_STEP):
            return size.definitions > max(pace.definitions, MOST_DEFINITIONS) + _ROUNDING
        return self._length(claim) <= self._length(target.claim) and target.is_goal(claim)

    def _length(self, claim: Claim) -> int:
        kept = without_padding(self.outline, sides(claim)) if sides(claim) else []
        return sum(len(addends(side)) for side in kept if side != n.ZERO)

    def _hides(self, claim: Claim, evidence: Evidence, earlier: Sequence[Claim]) -> bool:
        target = self.target
        compares = all(self.outline.form(side).atoms for side in sides(claim))
        if evidence.clarity == Clarity.HIDDEN and (evidence.lemmas or not compares):
            return target.settles(claim)
        if not target.is_goal(claim):
            hinted = evidence.clarity == Clarity.HINTED and JENSEN in evidence.lemmas
            return hinted and self._parts(claim) <= self._parts(target.claim) and target.settles(claim)
        if evidence.clarity != Clarity.SHOWN:
            return True
        if any(free_vars(used.statement) for used in evidence.used) or self.outline.follows(claim, list(evidence.used)):
            return False
        cited = GIBBS in evidence.lemmas or evidence.used.intersection(earlier)
        return bool(cited) and not target.is_linked(evidence.used)

    def _parts(self, claim: Claim) -> set[frozenset[object]]:
        """The values of its sums and logarithms, up to constants. A step with no new one is the goal, reworded."""
        found: set[frozenset[object]] = set()
        for part in self.prover.closed_parts(claim):
            with suppress(Undecided):
                rows = (row for form in self.prover.work(part)[0] for row in form.terms)
                found.add(
                    frozenset(frozenset(pair for pair in row if pair[0].args or pair[0].kind == "size") for row in rows)
                )
        return found
