"""Keeps a grader from knowing whose work is on the page."""

import hashlib
import re
import threading
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from autograder.course import Frame
from autograder.results.errors import UserError

_MAX_FILES = 200


class Numbering:
    """A number for each student, in an order that tells nothing of their names."""

    def __init__(self, assignment: str, students: Iterable[str]) -> None:
        self._students = sorted(
            students, key=lambda student: hashlib.sha256(ascii((assignment, student)).encode()).digest()
        )
        self._numbers = {student: number for number, student in enumerate(self._students, 1)}
        self._adding = threading.Lock()

    def number(self, student: str) -> int:
        with self._adding:
            if student not in self._numbers:  # Graded since the review began.
                self._students.append(student)
                self._numbers[student] = len(self._students)
        return self._numbers[student]

    def student(self, number: int) -> str:
        if not 1 <= number <= len(self._students):
            raise UserError(f"No student has the number {number}.")
        return self._students[number - 1]


def without_file_names(text: str, frame: Frame, submitted: Path) -> str:
    """Students often put their own name in a file's. Names that the assignment gave stay."""
    given = {*frame.support, *(f"{notebook.name}.ipynb" for notebook in frame.notebooks)}
    files = (path.relative_to(submitted).as_posix() for path in islice(submitted.rglob("*.*"), _MAX_FILES))
    for name in sorted(set(files) - given, key=len, reverse=True):
        if name in text:
            inside_zip = r"(?:/\S*\w)?"
            text = re.sub(rf"(?<![\w/]){re.escape(name)}{inside_zip}", "[a file]", text)
    return text
