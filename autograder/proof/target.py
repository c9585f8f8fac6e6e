"""One thing to be shown: whether a step leaps to it, whether the steps reach it, and how near they come."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from autograder.kernel import GIBBS, Clarity, Evidence, Outline, Prover, Undecided
from autograder.proof.work import Events, Size, Workload, done_by, family_of, is_definition, without_padding
from autograder.terms import nodes as n
from autograder.terms.statements import Claim, Derive
from autograder.terms.walk import addends, children, free_vars, is_continuous, unfolded

SMALL_STEP = 2.0  # Two ideas at once are never too much, whatever the problem.
LARGE_SHARE = 0.8
NEARLY_ALL = 0.9
# In a long problem a step is also too much if it is long both outright and for that problem.
LONG_STEP, LONG_SHARE = 3.2, 0.7
MOST_DEFINITIONS = 0.5
_BOOKKEEPING = ("linear", "entries")
_LINKING_WORK = ("log", "hypothesis", "integral", "derivative", "matrix")
_ROUNDING = 1e-3

SKIPS_WORK = "This is true, but it is the work that the problem asks for. Show it in smaller steps."
HIDES_ARGUMENT = "This is true, but it is what the problem asks you to show. Write out the inequality that gives it."


def is_inequality(claim: Claim) -> bool:
    return isinstance(claim.statement, n.Compare) and claim.statement.op in ("<", "<=", ">", ">=")


def sides(claim: Claim) -> list[n.Term]:
    return list(children(claim.statement)) if isinstance(claim.statement, n.Compare) else []


def turned(claim: Claim) -> Claim:
    """The inequality the other way round."""
    assert isinstance(claim.statement, n.Compare)
    return Claim(n.Compare(claim.statement.op, claim.statement.right, claim.statement.left), claim.where)


@dataclass(frozen=True)
class Pace:
    """The most work in one step, and the most of the goal's definitions that a step doing all the work may open."""

    work: float = 0.0
    definitions: float = 0.0

    def widened(self, size: Size) -> "Pace":
        opened = size.definitions if size.share > LARGE_SHARE else 0.0
        return Pace(max(self.work, size.work), max(self.definitions, opened))


class Target:
    def __init__(
        self, prover: Prover, goal: Claim | Derive, pace: Pace | None, given: Sequence[Claim], granted: Sequence[Claim]
    ) -> None:
        """With no `pace`, no step is too large: that is how a model proof is measured."""
        self.prover, self.goal, self.pace, self.given = prover, goal, pace, given
        self.claim = goal if isinstance(goal, Claim) else Claim(n.Compare("=", goal.term, n.ZERO))
        self.outline = self._outline()
        self.granted: Events = frozenset().union(*map(self.done_by, granted))
        # A hypothesis that a cited result used may well be needed again.
        spared = {event for event in self.granted if event[0] != "hypothesis"}
        self.load = Workload(self.done_by(self.claim) - spared, sides(self.claim))
        self.covered: Events = frozenset()
        self.largest = Pace()

    def _outline(self) -> Outline:
        """The most forgiving one in which the goal still says something."""
        for unfolds, multiplies in ((True, True), (True, False), (False, False)):
            outline = Outline(self.prover.is_positive, unfolds=unfolds, multiplies=multiplies)
            if not outline.follows(self.claim, []):
                break
        return outline

    def done_by(self, claim: Claim) -> Events:
        return done_by(self.prover, self.outline, claim)

    def leap(self, claim: Claim, evidence: Evidence, earlier: Sequence[Claim]) -> str:
        """Why a true step does too much, if it does."""
        if self.outline.follows(claim, earlier):
            return ""
        if is_inequality(self.claim):
            return HIDES_ARGUMENT if is_inequality(claim) and self._hides(claim, evidence, earlier) else ""
        events = self.done_by(claim)
        opened = {} if is_inequality(claim) else self._opened(claim)
        # Which definitions a step needs is costly to learn, so ask only where the answer could matter.
        if self.pace and not any(self._is_too_much(claim, guess) for guess in (events, events.union(*opened.values()))):
            return ""
        # A name on both sides may hide the whole proof, and one on a single side may simply cancel.
        idle = [own for symbol, own in opened.items() if self.prover.is_evident_without(symbol, claim, self.given)]
        events = events.union(*opened.values()).difference(*idle)
        self.largest = self.largest.widened(self.load.size(events, self.covered))
        return SKIPS_WORK if self.pace and self._is_too_much(claim, events) else ""

    def _opened(self, claim: Claim) -> dict[n.Symbol, Events]:
        """The inner definitions that a step mentions, each with the work of opening it."""
        found = {}
        with suppress(Undecided):
            met = {family for side in sides(claim) for family, _ in self.prover.work(side, claim.where)[1]}
            for symbol in self.prover.symbols:
                own = n.App(symbol, symbol.params)
                if family_of(own) in met and any(family == family_of(own) for family, _ in self.load.work):
                    found[symbol] = frozenset(self.prover.work(own)[1])
        return found

    def _is_too_much(self, claim: Claim, events: Events) -> bool:
        assert self.pace is not None
        size = self.load.size(events, self.covered)
        most = NEARLY_ALL * self.load.total
        if len(free_vars(claim.statement)) <= len(free_vars(self.claim.statement)):
            most = min(most, max(LONG_STEP, LONG_SHARE * self.load.total))
        if size.is_routine:
            return False
        if size.work > max(self.pace.work, SMALL_STEP, most) + _ROUNDING:
            return True
        if size.share <= LARGE_SHARE:
            return False
        if len(self.load.definitions) > 1 or (self.load.definitions and size.work >= SMALL_STEP):
            return size.definitions > max(self.pace.definitions, MOST_DEFINITIONS) + _ROUNDING
        return self._length(claim) <= self._length(self.claim) and self.is_goal(claim)

    def _length(self, claim: Claim) -> int:
        kept = without_padding(self.outline, sides(claim)) if sides(claim) else []
        return sum(len(addends(side)) for side in kept if side != n.ZERO)

    def _hides(self, claim: Claim, evidence: Evidence, earlier: Sequence[Claim]) -> bool:
        compares = all(self.outline.form(side).atoms for side in sides(claim))
        if evidence.clarity == Clarity.HIDDEN and (evidence.lemmas or not compares):
            return self.settles(claim)
        if not self.is_goal(claim):
            return False
        if evidence.clarity != Clarity.SHOWN:
            return True
        if any(free_vars(used.statement) for used in evidence.used) or self.outline.follows(claim, list(evidence.used)):
            return False
        cited = GIBBS in evidence.lemmas or evidence.used.intersection(earlier)
        return bool(cited) and not self.is_linked(evidence.used)

    def is_linked(self, facts: Iterable[Claim]) -> bool:
        """Whether the algebra between these inequalities and the goal has been shown. It is part of the work too."""
        linking = self.done_by(self.claim)
        for fact in facts:
            linking ^= self.done_by(fact)
        return not any(family in _LINKING_WORK for family, _ in linking - self.covered - self.granted)

    def is_goal(self, claim: Claim) -> bool:
        """The goal as it stands, or with definitions opened and terms moved."""
        return self.result([claim], bridged=False) is not None

    def settles(self, claim: Claim) -> bool:
        """Whether nothing but algebra lies between this inequality and the goal."""
        if free_vars(claim.statement) and not free_vars(self.claim.statement):
            return False
        with suppress(Undecided):
            if self.is_goal(claim):
                return True
            tools = self.prover.premise_tools([claim])
            found = (self.prover.search(goal, tools, elementary=False, moves=1) for goal in self._wordings)
            return any(evidence and evidence.used for evidence in found)
        return False

    def record(self, claim: Claim) -> None:
        """Count a sound step's work as done. Copying out what was given is not work."""
        if is_inequality(claim):
            return
        events = self.done_by(claim)
        if not any(events <= given for given in self._givens) and not all(map(is_definition, events)):
            self.covered |= events

    @cached_property
    def _givens(self) -> list[Events]:
        return [self.done_by(claim) for claim in self.given if not is_inequality(claim)]

    def result(self, claims: Sequence[Claim], *, bridged: bool = True) -> Claim | None:
        """The goal, or the derived formula, if these claims lead to it."""
        terms = list(dict.fromkeys(side for claim in claims if not claim.where for side in sides(claim)))
        goals = self._wordings
        if isinstance(self.goal, Derive):
            closed = [term for term in terms if is_closed(term, self.goal.allowed)]
            goals = [Claim(n.Compare("=", self.goal.term, term)) for term in reversed(closed)]
        found = next((goal for goal in goals if self.outline.follows(goal, claims)), None)
        if found is None and bridged and goals and (bridges := self._bridges(terms)):
            found = next((goal for goal in goals if self.outline.follows(goal, [*claims, *bridges])), None)
        return found and (self.goal if isinstance(self.goal, Claim) else found)

    @cached_property
    def _wordings(self) -> list[Claim]:
        """An inequality of positive numbers is as good as that of their logarithms, or of their squares."""
        statement, ends = self.claim.statement, sides(self.claim)
        if not (
            isinstance(statement, n.Compare) and is_inequality(self.claim) and all(map(self.prover.is_positive, ends))
        ):
            return [self.claim]
        images = ([n.Log(end) for end in ends], [n.Pow(end, n.TWO) for end in ends])
        return [self.claim, *(Claim(n.Compare(statement.op, *image), self.claim.where) for image in images)]

    def _bridges(self, terms: list[n.Term]) -> list[Claim]:
        """Terms that a reader takes for the same: they differ only in how their sums are arranged."""
        alike: dict[object, list[n.Term]] = {}
        for term in dict.fromkeys((*sides(self.claim), *terms)):
            with suppress(Undecided):
                forms, events = self.prover.work(term)
                work = frozenset(event for event in events if not is_definition(event) and event[0] not in _BOOKKEEPING)
                alike.setdefault((forms, work), []).append(term)
        if any(set(sides(self.claim)) <= set(group) for group in alike.values()):
            return []
        return [Claim(n.Compare("=", *pair)) for group in alike.values() for pair in combinations(group, 2)]


def is_closed(term: n.Term, allowed: Iterable[n.Symbol] | None) -> bool:
    """No integral, expectation, derivative or problem's definition, and no unknown but those allowed."""

    def closed(part: n.Term) -> bool:
        match part:
            case n.App(symbol) if allowed is not None and symbol in allowed:
                pass
            case n.App(symbol) if symbol.by_student:
                return closed(unfolded(part))
            case n.App(symbol) if allowed is not None or symbol.definition:
                return False
            case n.Named("H" | "KL" | "I" | "E" | "Var" | "Cov") | n.Deriv():
                return False
            case n.Big(var=var) if is_continuous(var):
                return False
        return all(map(closed, children(part)))

    return closed(term)
