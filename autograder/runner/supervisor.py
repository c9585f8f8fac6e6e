"""Sees one job through: times each cell, enforces the limits, and rebuilds the session when a cell destroys it."""

import errno
import re
import secrets
import shutil
import signal
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from autograder.results.plain import NotPlainData, decode, encode
from autograder.results.probes import Reply
from autograder.runner import messages
from autograder.runner.folder import Folder
from autograder.runner.jobs import Cell, Job, Lesson, Limit, Outcome, Output, Result, Role
from autograder.runner.messages import Learned, Message, Report, Transcript
from autograder.runner.session import Fault, Session
from autograder.sandbox.policy import MIB
from autograder.sandbox.watch import Usage, Watch

Launch = Callable[[Folder], Session]
_GRACE_SECONDS = 1.0  # For a cell to heed an interrupt.
_HURRIED_SECONDS = 1.0
_START_SECONDS = 120.0
_WORD = re.compile(r"\w+")
_MAX_NOTES = 20


@dataclass
class _Attempt:
    """One run of one cell."""

    transcript: Transcript
    replies: list[Reply] = field(default_factory=list)
    report: Report | None = None
    limit: Limit | None = None
    statements: int = 0  # Those that ended.
    background_from: int | None = None  # The statement that left a thread or process running.
    seconds: float = 0.0
    detail: str = ""

    @property
    def fatal(self) -> bool:
        """Only an interrupt that was heeded leaves a session worth keeping."""
        return self.report is None or self.limit not in (None, Limit.TIME)


class Supervisor:
    def __init__(self, job: Job, root: Path, launch: Launch) -> None:
        self._job, self._root, self._launch = job, root, launch
        self._session: Session | None = None
        self._folder: Folder | None = None
        self._cuts: dict[int, int] = {}  # The statement at which a cell stops when it is run again.
        self._background: tuple[int, int] | None = None  # The first cell and statement to leave something running.
        self._displays: dict[str, list[Output]] = {}
        self._notes: dict[str, None] = {}
        self._object_tests: set[str] = set()
        self._words: set[str] = set()
        self._count = 0
        self._spent = 0.0

    def run(self, learning: bool = False) -> tuple[Result, Lesson]:
        outcomes: list[Outcome] = []
        lesson, files, fault = Lesson(), {}, ""
        try:
            for index, cell in enumerate(self._job.cells):
                outcomes.append(self._outcome(cell, self._first_run(index)))
            if learning:
                lesson = self._learn()
            self._end_session()
            files = self._folder.written() if self._folder else {}
        except (Fault, OSError) as error:
            fault = f"The notebook could not be run: {error}"
        finally:
            self._discard()
        return Result(tuple(outcomes), fault, tuple(self._notes)[:_MAX_NOTES], files), lesson

    def _first_run(self, index: int) -> _Attempt:
        cell = self._job.cells[index]
        self._count += bool(cell.source.strip())
        attempt = self._attempt(index)
        if attempt.limit and self._background and self._background[0] < index:
            attempt = self._acquit(index, attempt, *self._background)
        elif attempt.detail == "SIGKILL":  # It may have come from outside, as when the machine runs out of memory.
            attempt = self._attempt(index)
        if attempt.limit:
            self._cuts[index] = attempt.statements
        elif attempt.background_from is not None and cell.role.by_student and not self._background:
            self._background = index, attempt.background_from
        return attempt

    def _acquit(self, index: int, attempt: _Attempt, suspect: int, statement: int) -> _Attempt:
        """Run a cell that hit a limit again, without what an earlier cell left running."""
        self._discard()
        self._cuts[suspect] = statement
        second = self._attempt(index)
        if second.limit or (second.report and second.report.error == "NameError"):
            del self._cuts[suspect]
            self._discard()
            return attempt
        self._notes["A thread or process that a cell left running harmed later cells, and was left out."] = None
        self._background = None
        return second

    def _attempt(self, index: int) -> _Attempt:
        while self._session is None:
            self._start()
            for earlier in range(index):
                if self._cuts.get(earlier) == 0:
                    continue
                again = self._execute(earlier, replaying=True)
                if again.limit:
                    self._cuts[earlier] = 0 if earlier in self._cuts else again.statements
                if again.fatal:
                    break
        return self._execute(index, replaying=False)

    def _start(self) -> None:
        self._discard()
        self._folder = Folder(self._root)
        self._session = self._launch(self._folder)
        self._watch = Watch(self._session.pid, self._folder.path, self._job.limits.memory_mib * MIB)
        self._had_background = False
        self._expect(messages.Ready)

    def _expect(self, kind: type) -> Any:
        assert self._session
        deadline = time.monotonic() + _START_SECONDS
        while time.monotonic() < deadline and (received := self._session.receive(1.0)) is not None:
            for message in received:
                if isinstance(message, messages.Refusal):
                    raise Fault(f"it could not be confined ({message.reason})")
                if isinstance(message, kind):
                    return message
        raise Fault("its interpreter did not answer")

    def _request(self, cell: Cell, stop_at: int | None) -> dict[str, Any]:
        lesson, answers, imports = self._job.lesson, None, []
        if lesson:  # The model's names are told only once a cell has spelled them anyway.
            self._words.update(_WORD.findall(cell.source), (probe.name for probe in cell.probes))
            answers = sorted(lesson.answer_names & self._words)
            imports = sorted(lesson.answer_imports & self._words)
        try:
            probes = [(p.name, None if p.args is None else encode((p.args, p.kwargs))) for p in cell.probes]
        except NotPlainData as error:
            raise Fault(f"a check's inputs cannot be sent ({error})") from error
        return {
            "nonce": secrets.token_hex(16),
            "role": cell.role.value,
            "source": cell.source,
            "probes": probes,
            "stop_at": stop_at,
            "answers": answers,
            "imports": imports,
        }

    def _execute(self, index: int, replaying: bool) -> _Attempt:
        assert self._session and self._folder
        cell, limits = self._job.cells[index], self._job.limits
        attempt = _Attempt(Transcript(limits.output_mib * MIB, self._count, {} if replaying else self._displays))
        request = self._request(cell, self._cuts.get(index))
        self._folder.show_hidden(not cell.role.by_student)
        if self._spent > 2 * limits.job_seconds:
            raise Fault(f"it was still running after {2 * limits.job_seconds:g} seconds")
        hurried = cell.role is Role.EXTRA and self._spent > limits.job_seconds
        allowed = min(limits.cell_seconds, _HURRIED_SECONDS) if hurried else limits.cell_seconds
        started, charged = time.monotonic(), 0.0
        self._session.send(request)
        while attempt.report is None:
            received = self._session.receive(self._watch.due_in())
            for message in received or ():
                self._take(attempt, cell, message, request["nonce"])
            if attempt.report or (received is not None and self._watch.due_in()):
                continue
            usage = Usage(alive=False) if received is None else self._watch.look()
            self._spent += usage.seconds
            charged += min(usage.seconds, time.monotonic() - started)
            if broken := self._broken_limit(usage):
                attempt.limit = attempt.limit or broken
                break
            if attempt.limit is None and charged > allowed:
                attempt.limit, attempt.detail, charged = Limit.TIME, f"{allowed:g}", 0.0
                self._session.interrupt()
            elif attempt.limit and charged > _GRACE_SECONDS:
                break
        attempt.seconds = time.monotonic() - started
        if attempt.report and not attempt.limit:
            attempt.limit = self._limit_behind(attempt)
        if attempt.fatal:
            code = self._end_session()
            if attempt.limit is Limit.CRASH and code is not None:
                attempt.detail = signal.Signals(-code).name if -code in set(signal.Signals) else f"exit code {code}"
        return attempt

    def _take(self, attempt: _Attempt, cell: Cell, message: Message, nonce: str) -> None:
        match message:
            case messages.Shown() if cell.role is not Role.PROBES:
                attempt.transcript.add(message.output)
            case messages.Overflow() if cell.role is not Role.PROBES:
                attempt.transcript.overflowed = True
            case messages.Progress():
                self._note_background(attempt, message.background)
                attempt.statements = max(0, message.statements)
            case messages.Answer() if len(attempt.replies) < len(cell.probes):
                try:
                    attempt.replies.append(Reply(decode(message.value), message.error[:200]))
                except NotPlainData:
                    attempt.replies.append(Reply(error=NotPlainData.__name__))
            case Report() if message.nonce == nonce:
                self._note_background(attempt, message.background)
                attempt.report = message

    def _note_background(self, attempt: _Attempt, running: bool) -> None:
        if running != self._had_background:
            attempt.background_from = attempt.statements if running else None
        self._had_background = running

    def _broken_limit(self, usage: Usage) -> Limit | None:
        assert self._folder
        limits = self._job.limits
        if not usage.alive:
            return Limit.CRASH
        if usage.tasks > limits.processes:
            return Limit.PROCESSES
        if usage.memory > limits.memory_mib * MIB:
            return Limit.MEMORY
        return Limit.DISK if usage.disk > self._folder.size + limits.disk_mib * MIB else None

    def _limit_behind(self, attempt: _Attempt) -> Limit | None:
        """The limit that a cell's exception stands for. What it piled up on the way must not burden later cells."""
        report = attempt.report
        assert report and self._folder
        errors = {report.error, *(reply.error for reply in attempt.replies)}
        if "MemoryError" in errors or report.errno == errno.ENOMEM:
            return Limit.MEMORY
        if report.errno == errno.EFBIG:
            return Limit.DISK
        if report.background or errors & {"OSError", "BlockingIOError", "RuntimeError"}:
            usage = self._watch.look()
            if broken := self._broken_limit(usage):
                return broken
            if "OSError" in errors and shutil.disk_usage(self._root).free < MIB:
                raise Fault("the disk is full")
        return None

    def _outcome(self, cell: Cell, attempt: _Attempt) -> Outcome:
        report, limit = attempt.report or Report(""), attempt.limit
        self._notes.update(dict.fromkeys(note[:300] for note in report.notes[:_MAX_NOTES]))
        error = limit.value if limit else report.error[:200]
        outputs = attempt.transcript.outputs()
        if limit and cell.role is not Role.PROBES:
            reason = self._explain(limit, attempt.detail)
            stopped = {"output_type": "error", "ename": limit.value, "evalue": reason, "traceback": [reason]}
            outputs = (*(output for output in outputs if output["output_type"] != "error"), stopped)
        unanswered = [Reply(error=error or Limit.CRASH.value)] * (len(cell.probes) - len(attempt.replies))
        outcome = Outcome(
            outputs=outputs,
            execution_count=self._count if cell.source.strip() else None,
            error=error,
            line=report.line,
            limit=limit,
            replies=(*attempt.replies, *unanswered),
            seconds=attempt.seconds,
        )
        if cell.role is not Role.TEST:
            return outcome
        if report.compared:
            self._object_tests.add(cell.id)
        value = float(report.value) if isinstance(report.value, str) else report.value
        doubts = () if error or report.wrote_stderr else self._doubts(cell, report)
        return replace(outcome, wrote_stderr=report.wrote_stderr, value=value, doubts=doubts)

    def _doubts(self, cell: Cell, report: Report) -> tuple[str, ...]:
        doubts = [doubt[:300] for doubt in report.doubts[:_MAX_NOTES]]
        if report.compared and self._job.lesson and cell.id not in self._job.lesson.object_tests:
            doubts.append(
                f"The test compared an object of the student's class {report.compared[:100]}, which decides for itself"
                " what it equals. The model solution gives ordinary values there."
            )
        if self._folder:
            doubts += [f"The student's code rewrote {name}." for name in self._folder.rewritten_modules()]
        return tuple(dict.fromkeys(doubts))

    def _explain(self, limit: Limit, detail: str) -> str:
        limits = self._job.limits
        return {
            Limit.TIME: f"The cell was stopped after {detail} seconds.",
            Limit.MEMORY: f"The cell needed more than {limits.memory_mib} MiB of memory.",
            Limit.PROCESSES: f"The cell started more than {limits.processes} processes and threads.",
            Limit.DISK: f"The cell wrote more than {limits.disk_mib} MiB, or {limits.file_mib} MiB to one file.",
            Limit.CRASH: f"The interpreter ended during this cell ({detail or 'cause unknown'}).",
        }[limit]

    def _learn(self) -> Lesson:
        if self._session is None:
            return Lesson()
        self._session.send({"role": "lesson", "nonce": ""})
        learned: Learned = self._expect(Learned)
        names, imports = frozenset(learned.answers), frozenset(learned.imports)
        return Lesson(tuple(learned.modules), names, imports, frozenset(self._object_tests))

    def _end_session(self) -> int | None:
        session, self._session = self._session, None
        return session.end() if session else None

    def _discard(self) -> None:
        self._end_session()
        if self._folder:
            self._folder.remove()
            self._folder = None
