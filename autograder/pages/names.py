"""Keeps a grader from knowing whose work is on the page."""

import hashlib
import re
import threading
from collections.abc import Iterable

from autograder.results.errors import UserError

# Students often put their name in a file's.
_FILE_NAME = re.compile(r"""(?<!\w)(['"`])[^'"`]{1,300}\.(\w{1,5})\1|[^\s'"`(]{1,300}\.(ipynb|pdf|zip)\b""")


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


def without_file_names(text: str) -> str:
    return _FILE_NAME.sub(lambda name: f"[a .{name[2] or name[3]} file]", text)
