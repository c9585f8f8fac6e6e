"""A whole proof becomes its lines: links, definitions, assumptions, inferences and what could not be read."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec.structs import replace

from autograder.notation import layout, prose
from autograder.notation.chains import Chains, Draft, Entry, Naming, continues
from autograder.notation.claims import (
    Restrictions,
    Sentence,
    claim_of,
    is_restrictive,
    sentences,
    split_at_arrows,
)
from autograder.notation.clauses import Clause, Lead, clauses
from autograder.notation.errors import MAX_CHARACTERS, MAX_STEPS, NotationError, place
from autograder.notation.layout import Row
from autograder.notation.lexer import tokenize
from autograder.notation.setting import Scope, Setting
from autograder.notation.spellings import ANNOUNCING, RELATIONS
from autograder.notation.tokens import Token, has, has_relation, split
from autograder.terms.nodes import App, Compare, Symbol, Term
from autograder.terms.statements import (
    Assumption,
    Claim,
    Definition,
    Implication,
    Inference,
    Line,
    Link,
    Unreadable,
)
from autograder.terms.walk import free_vars, subterms

_INLINE_ONLY = re.compile(r"\s*(?:\$[^$]*\$|\\\(.*\\\))[\s.,;]*(?:[#(\[].*|(?:for|if|when|by)\b.*)?\Z", re.DOTALL)
_SHOWN_CHARACTERS = 500


def has_prose(text: str) -> bool:
    """Whether anything was written, beyond comments and the stub."""
    return bool(layout.without_comments(text).strip())


def read_proof(setting: Setting, text: str) -> tuple[Line, ...]:
    if len(text) > MAX_CHARACTERS:
        message = f"A proof may have {MAX_CHARACTERS:,} characters, and this has {len(text):,}. Shorten it."
        return (Unreadable(1, 1, "", message),)
    return _Proof(setting.for_proof(), text).read()


class _Proof:
    def __init__(self, setting: Setting, text: str) -> None:
        self.setting, self.text = setting, text
        self.chains = Chains(setting)
        self.entries: list[Entry | Line] = []
        self.hint: Row | None = None  # A restriction that the prose puts on the display being read.
        self.is_sure = False  # Some line is plainly a step.
        goal = setting.problem.goal
        self.ends = (goal.premise, goal.conclusion) if isinstance(goal, Implication) else ()
        self.conclusion: Claim | None = None  # What an arrow that opens the next line goes on from.
        self.is_assuming = False  # The prose ended with "Suppose".

    def read(self) -> tuple[Line, ...]:
        rows = layout.rows(self.text)
        for at, row in enumerate(rows):
            if len(self.entries) > MAX_STEPS:
                break
            if row.kind == "fault":
                self.entries.append(NotationError(row.text, row.start))
                self.is_sure = True
            elif row.kind == "prose":
                self.read_prose(row)
            elif row.kind == "plain":
                self.hint = self.hint if at and rows[at - 1].block == row.block else None
                self.read_plain(row)
            else:
                if not at or rows[at - 1].kind != "display" or rows[at - 1].block != row.block:
                    self.open_display(rows, at)
                self.is_sure = True
                self.read_row(self.clauses(row))
        lines = list(self.lines()) if self.is_sure else []
        if len(lines) > MAX_STEPS:
            message = f"A proof may have {MAX_STEPS} steps. This one and those after it were not read."
            lines[MAX_STEPS:] = [Unreadable(lines[MAX_STEPS].line, 1, "", message)]
        return tuple(lines)

    def tokens(self, row: Row) -> list[Token]:
        return tokenize(
            row.text, self.setting.known, start=row.start, plain=row.kind == "plain" and "$" not in row.text
        )

    def clauses(self, row: Row) -> list[Clause]:
        return clauses(self.tokens(row))

    def open_display(self, rows: Sequence[Row], at: int) -> None:
        end = at + 1
        while end < len(rows) and rows[end].kind == "display" and rows[end].block == rows[at].block:
            end += 1
        self.hint = prose.restriction_before(rows[at - 1]) if at and rows[at - 1].kind == "prose" else None
        if end < len(rows) and rows[end].kind == "prose":
            if not self.hint and (hint := prose.restriction_after(rows[end])):
                self.hint = hint
                used = hint.start + len(hint.text) - rows[end].start
                rows[end].text = " " * used + rows[end].text[used:]
            for part, explains in prose.definitions(rows[end]):
                if explains:
                    self.define_in_passing(self.clauses(part))

    def read_prose(self, row: Row) -> None:
        for part, _ in prose.definitions(row):
            self.define_in_passing(self.clauses(part))
        for part, is_firm in prose.assumptions(row) if self.ends else ():
            self.is_assuming = is_firm and not part.text.strip()
            with suppress(NotationError):
                self.assume(self.clauses(part), is_firm=is_firm)

    def define_in_passing(self, parts: Sequence[Clause]) -> None:
        for clause in parts:
            sign = next((token for token in clause.tokens if token.text in RELATIONS), None)
            sides = split(clause.tokens, RELATIONS)
            found: list[Entry] = []
            if sign and Chains(self.setting).define(sides[0], sign, sides[1], found) and isinstance(found[0], Naming):
                self.entries.append(replace(found[0], is_in_passing=True))

    def read_plain(self, row: Row) -> None:
        """A line that is plainly mathematics is a step. One with words before it is a step only if it reads well."""
        parts = self.clauses(row)
        main = next((clause for clause in parts if clause.tokens), None)
        before = parts[: parts.index(main) + 1] if main else parts
        words = [word for clause in before for word in clause.words]
        has_inline = "$" in row.text or r"\(" in row.text
        if main and not words and main.lead != Lead.ASIDE and (not has_inline or _INLINE_ONLY.match(row.text)):
            is_sentence = main.runs_on and not continues(parts)
            is_labelled = main.tokens[0].text.startswith(r"\mathrm") and main.tokens[0].text not in self.setting.known
            if has_relation(main.tokens) and not is_sentence:
                is_plain = not is_labelled or has(main.tokens, (":=", "_", "()"))
                self.is_sure |= self.read_row(parts) if is_plain else self.attempt(parts)
                return
            if len(parts) == 1 or parts[1].opener.kind == "mark":
                self.read_row(parts)
                return
        self.hint = prose.restriction_before(row) if not main or row.text.rstrip().endswith((":", ",")) else None
        size = len(self.entries)
        self.read_prose(row)
        if has_inline or not main or len(self.entries) > size:
            return
        if main.lead == Lead.LET:
            self.define_in_passing(parts)
        elif not ANNOUNCING.intersection(words) and not self.hint:
            self.read_after_words(parts)

    def read_after_words(self, parts: list[Clause]) -> None:
        """ "So a = b", "For i in E: a = b" or "Step 2: a = b"."""
        at = next((at for at, clause in enumerate(parts) if has_relation(clause.tokens)), None)
        if at is None or parts[at].runs_on:
            return
        clause = parts[at]
        is_headed = clause.words[-1:] == [":"] or clause.opener.text == ":"
        if is_headed or (at == 0 and clause.lead == Lead.THEREFORE):
            self.attempt([replace(clause, lead=Lead.NOTHING, words=[]), *parts[at + 1 :]])
        elif at == 0 and clause.lead == Lead.FOR and clause.words[0] == "for":
            self.attempt(parts)

    def attempt(self, parts: list[Clause]) -> bool:
        """Keep what this reads as only if all of it can be read, with no unknown letter."""
        size, chains = len(self.entries), self.chains.copy()
        self.read_row(parts)
        if any(isinstance(entry, NotationError) or _has_strangers(entry) for entry in self.entries[size:]):
            del self.entries[size:]
            self.chains = chains
        return len(self.entries) > size

    def read_row(self, parts: list[Clause]) -> bool:
        size = len(self.entries)
        try:
            if not self.read_logic(parts):
                self.read_claims(self.unlabelled(parts))
        except NotationError as error:
            del self.entries[size:]
            self.entries.append(error)
            self.chains.begin(self.chains.scope)
            self.chains.is_broken = True
        return len(self.entries) > size

    def unlabelled(self, parts: list[Clause]) -> list[Clause]:
        """Words before the first claim are a heading, or else a left side that is not mathematics."""
        for at, clause in enumerate(parts):
            if clause.tokens and clause.lead == Lead.ASIDE and clause.words:
                if ANNOUNCING.intersection(clause.words) or clause.opener.text.startswith("<reason"):
                    return []
                if clause.tokens[0].text in RELATIONS and clause.words[0] not in ("by", "using"):
                    self.chains.begin(Scope(self.setting))
                    self.chains.is_broken = True
                rest = (replace(other, lead=other.lead) for other in parts[at + 1 :])
                return [replace(clause, lead=Lead.NOTHING), *rest]
            if clause.tokens:
                break
        return parts

    def read_claims(self, parts: list[Clause]) -> None:
        for clause in parts[1:]:
            if clause.lead == Lead.LET:
                self.define_in_passing([clause])
        for sentence in sentences(parts):
            claims = [clause for clause in sentence.claims if has_relation(clause.tokens)]
            if claims:
                self.read_sentence(sentence, claims)
            elif sentence.claims and len(parts) - len(sentence.asides) == 1 and not parts[0].runs_on:
                self.chains.waiting = sentence.claims[0].tokens

    def read_sentence(self, sentence: Sentence, claims: list[Clause]) -> None:
        scope = self.chains.scope if continues(claims) and not self.chains.waiting else Scope(self.setting)
        if not continues(claims):
            scope.standing.clear()
        restrictions = Restrictions(scope, sentence)
        stray = next((clause for clause in sentence.claims[1:] if clause not in claims), None)
        if stray and stray.opener.text == "," and stray.tokens[0].kind == "number" and not stray.tokens[0].space:
            raise NotationError("Write decimals with a point.", stray.opener.at)
        drafts: list[Draft] = []
        for at, clause in enumerate(claims):
            statements = [draft.statement for draft in drafts]
            is_trailing = bool(drafts) and clause.lead in (Lead.COMMA, Lead.LET)
            if is_trailing and (restrictions.offer(clause.tokens, statements) or self.is_named_already(clause)):
                continue
            before = self.chains.copy()
            entries = self.chains.read(clause, scope)
            found = [entry for entry in entries if isinstance(entry, Draft)]
            following = claims[at + 1] if at + 1 < len(claims) else None
            if following and _is_premise(entries, following):
                restrictions.parts += [draft.statement for draft in found]
                restrictions.introduce(clause.tokens)
            elif is_trailing and (clause.lead == Lead.LET or any(map(_has_strangers, entries))) and found:
                self.chains = before  # A reason, such as the lemma that was used.
            else:
                self.entries += entries
                drafts += found
        statements = [draft.statement for draft in drafts]
        if self.hint and not (sentence.restrictions or restrictions.parts):
            restrictions.offer([token for token in self.tokens(self.hint) if token.word in ("", "and")], statements)
        where = restrictions.where(statements)
        for draft in drafts:
            draft.where = where

    def is_named_already(self, clause: Clause) -> bool:
        starts, ends = clause.tokens[0].at, clause.tokens[-1].at
        for entry in self.entries[-20:]:
            if isinstance(entry, Naming) and starts <= entry.at <= ends:
                entry.is_in_passing = False
                return True
        return False

    def read_logic(self, parts: list[Clause]) -> bool:
        """Assumptions and arrows, which mean something only where the goal is an implication."""
        main = next((clause for clause in parts if clause.tokens), None)
        if not main or not any(has_relation(clause.tokens) for clause in parts):
            return False
        is_assuming, self.is_assuming = self.is_assuming, False
        if not self.ends:
            if main.lead == Lead.ASSUME:
                message = "Nothing can be assumed in this proof. Prove it, or name a value with `:=`."
                raise NotationError(message, main.opener.at)
            return False
        if is_assuming or main.lead == Lead.ASSUME or (main.lead == Lead.FOR and main.words[-1] == "if"):
            rest = [replace(main, lead=Lead.NOTHING), *parts[parts.index(main) + 1 :]]
            end = next((at for at, clause in enumerate(rest) if clause.lead in (Lead.THEREFORE, Lead.IMPLIES)), None)
            if not self.assume(rest[:end], is_firm=main.lead != Lead.FOR):
                return False
            self.read_claims(rest[end:] if end else [])
            return True
        return self.infer(split_at_arrows(parts))

    def assume(self, parts: list[Clause], *, is_firm: bool) -> bool:
        """A mere "if" opens a direction only with one side of the goal; otherwise it is a case."""
        parts = [replace(parts[0], lead=Lead.NOTHING), *parts[1:]] if parts and parts[0].lead == Lead.ASIDE else parts
        sign = _first_relation(parts)
        if not sign or parts[0].words[:1] == ["not"]:
            return False
        scope = Scope(self.setting)
        claim = claim_of(scope, parts, sign)
        if scope.undeclared(claim.statement) or not (is_firm or self.is_end(claim)):
            return False
        self.entries.append(Assumption(self.line(sign.at), claim))
        self.is_sure |= bool(self.entries[:-1])
        self.conclusion = None
        return True

    def is_end(self, claim: Claim) -> bool:
        statement = claim.statement
        flipped = Compare("=", statement.right, statement.left) if isinstance(statement, Compare) else statement
        return any(end.statement in (statement, flipped) for end in self.ends)

    def infer(self, steps: list[list[Clause]]) -> bool:
        first, *rest = steps
        premise, self.conclusion = self.conclusion, None
        rest = [step for step in rest if _first_relation(step)]
        if not rest:
            return False
        if sign := _first_relation(first):
            premise = claim_of(Scope(self.setting), first, sign)
            is_case = rest[0][0].lead == Lead.IMPLIES and is_restrictive(premise.statement) and not self.is_end(premise)
            if is_case:
                return False
        elif not (premise := premise or self.withdrawn(rest[0][0].lead)):
            return False
        for step in rest:
            arrow = step[0]
            conclusion = claim_of(Scope(self.setting), step, arrow.opener)
            implication = Implication(premise, conclusion, arrow.lead == Lead.IFF)
            self.entries.append(Inference(self.line(arrow.opener.at), implication))
            premise = self.conclusion = conclusion
        return True

    def withdrawn(self, arrow: Lead) -> Claim | None:
        """The line before an arrow was not asserted, unless it follows from an assumption."""
        last = self.entries[-1] if self.entries else None
        if not isinstance(last, Draft) or any(isinstance(entry, Assumption) for entry in self.entries):
            return None
        claim = Claim(last.scope.settle(last.statement), last.where)
        if arrow == Lead.IFF or self.is_end(claim):
            self.entries.pop()
            return claim
        return None

    def line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1

    def lines(self) -> Iterator[Line]:
        drafts = [entry for entry in self.entries if isinstance(entry, Draft)]
        wheres = {draft.chain: draft.where for draft in reversed(drafts) if draft.where}
        needed = _needed(self.entries)
        for entry in self.entries:
            match entry:
                case Draft(at, statement, chain, scope, own):
                    where = own or wheres.get(chain)
                    claim = Claim(scope.settle(statement), where and scope.settle(where))
                    yield Link(self.line(at), claim, chain, scope.undeclared(claim.statement))
                case Naming(at, symbol, is_in_passing):
                    if not is_in_passing or symbol in needed:
                        yield Definition(self.line(at), symbol)
                case NotationError():
                    line, column, typed = place(self.text, entry.offset)
                    yield Unreadable(line, column, typed[:_SHOWN_CHARACTERS], entry.message)
                case Line():
                    yield entry


def _first_relation(parts: Sequence[Clause]) -> Token | None:
    claims = (clause for clause in parts if clause.lead not in (Lead.ASIDE, Lead.FOR))
    return next((token for clause in claims for token in clause.tokens if token.text in RELATIONS), None)


def _has_strangers(entry: Entry | Line) -> bool:
    return isinstance(entry, Draft) and bool(entry.scope.undeclared(entry.statement))


def _is_premise(entries: Sequence[Entry], following: Clause) -> bool:
    r"""`i \in E \implies ..` and `i \in E: ..` restrict what follows, and do not claim that every `i` is in `E`."""
    is_followed = following.lead in (Lead.IMPLIES, Lead.IFF) or following.opener.text == ":"
    return (
        is_followed
        and bool(entries)
        and all(
            isinstance(entry, Draft) and bool(free_vars(entry.statement)) and is_restrictive(entry.statement)
            for entry in entries
        )
    )


def _needed(entries: Sequence[Entry | Line]) -> set[Symbol]:
    """The symbols that the steps mention, directly or through definitions."""
    needed: set[Symbol] = set()
    if not any(isinstance(entry, Naming) and entry.is_in_passing for entry in entries):
        return needed
    for entry in reversed(entries):
        terms: list[Term | None] = []
        match entry:
            case Draft():
                terms = [entry.statement, entry.where]
            case Naming(symbol=symbol) if symbol in needed or not entry.is_in_passing:
                terms = [symbol.definition]
            case Assumption(claim=claim):
                terms = [claim.statement, claim.where]
            case Inference(implication=Implication(premise, conclusion)):
                terms = [premise.statement, premise.where, conclusion.statement, conclusion.where]
        needed.update(part.symbol for term in terms if term for part in subterms(term) if isinstance(part, App))
    return needed
