"""What a student handed in. Its files are never trusted: no link is followed and no device is read."""

import stat
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from dateutil import parser, tz

from autograder.course.digests import digest, file_digest

TIMESTAMP = "timestamp.txt"
_NOT_WORK = {TIMESTAMP, "submission_secret.txt"}
_READ_BYTES = 256 << 20  # Past this much of one submission, a file is known by its size and time.
_TIMESTAMP_BYTES = 200


@dataclass(frozen=True)
class Submission:
    student: str
    folder: Path

    @cached_property
    def timestamp_text(self) -> str:
        path = self.folder / TIMESTAMP
        if path.is_symlink() or not path.is_file():
            return ""
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            return " ".join(file.read(_TIMESTAMP_BYTES).replace("\0", "").split())

    @cached_property
    def timestamp(self) -> datetime | None:
        """In UTC. None if there is none, or if `timestamp_text` is no time."""
        return _read_time(self.timestamp_text)

    @cached_property
    def content(self) -> str:
        """Stays the same when the same work is handed in again."""
        return digest(sorted(self._files()))

    @cached_property
    def fingerprint(self) -> str:
        return digest(self.content, self.timestamp_text)

    def _files(self) -> Iterator[tuple[str, str]]:
        budget = _READ_BYTES
        folders = [self.folder]
        while folders:
            folder = folders.pop()
            try:
                paths = sorted(folder.iterdir())
            except OSError:
                continue
            for path in paths:
                name = path.relative_to(self.folder).as_posix()
                try:
                    status = path.lstat()
                    if stat.S_ISDIR(status.st_mode):
                        folders.append(path)
                    elif name in _NOT_WORK or not stat.S_ISREG(status.st_mode):
                        continue
                    elif status.st_size <= budget:
                        budget -= status.st_size
                        yield name, file_digest(path)
                    else:
                        yield name, f"{status.st_size} {status.st_mtime_ns}"
                except OSError:
                    yield name, "unreadable"


def _read_time(text: str) -> datetime | None:
    """nbgrader's format, `2027-03-01 23:59:00.000000 UTC`, with any zone; or ISO 8601. With no zone, UTC."""
    clock, _, name = text.rpartition(" ")
    zone = tz.gettz(name) if " " in clock and name[:1].isalpha() else None
    try:
        moment = parser.isoparse(clock if zone else text.replace(" +", "+").replace(" -", "-"))
        return (moment if moment.tzinfo else moment.replace(tzinfo=zone or UTC)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
