"""Keeps a grader from knowing whose work is on the page."""

import hashlib
import re
import threading
from collections.abc import Iterable

from autograder.course import Frame
from autograder.repair import File
from autograder.results.errors import UserError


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


def without_file_names(text: str, frame: Frame, files: Iterable[File]) -> str:
    """Students often put their own name in a file's. Names that the assignment gave stay."""
    given = {*frame.support, *(f"{notebook.name}.ipynb" for notebook in frame.notebooks), "timestamp.txt"}
    inside_zip = r"(?:/\S*\w)?"
    for name in sorted((file.name for file in files), key=lambda name: -len(str(name))):
        if str(name) in text and str(name) not in given:
            kind = name.suffix.replace("\\", "")
            text = re.sub(rf"(?<![\w/]){re.escape(str(name))}{inside_zip}", f"[a {kind or 'plain'} file]", text)
    return text
