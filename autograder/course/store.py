"""Keeps an assignment's files as they were released, so that an edit to source/ changes no mark."""

import shutil
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from autograder.course.course import Course
from autograder.course.digests import file_digest
from autograder.course.frame import Frame, FrameFile
from autograder.results.errors import UserError

STORE = ".autograder"


def store_files(course: Course, frame: Frame) -> Frame:
    """Copies the frame's files to the store. The frame that is returned has no paths, since a course may be moved."""

    def store(name: str, file: FrameFile) -> FrameFile:
        kept = _path(course, file)
        if not kept.exists():
            kept.parent.mkdir(parents=True, exist_ok=True)
            (course.root / STORE / ".gitignore").write_text("*\n")
            partial = Path(shutil.copy(file.path, kept.with_name(uuid4().hex)))
            if file_digest(partial) != file.digest:
                partial.unlink()
                raise UserError(f"{name} changed while it was being released. Release {frame.assignment} again.")
            partial.replace(kept)
        return FrameFile("", file.digest)

    return _each_file(frame, store)


def locate_files(course: Course, frame: Frame) -> Frame:
    """Gives a stored frame's files their paths. Where the store was left behind, an identical copy will do."""

    def locate(name: str, file: FrameFile) -> FrameFile:
        if (kept := _path(course, file)).exists():
            return FrameFile(str(kept), file.digest)
        for copy in (course.source(frame.assignment) / name, course.release(frame.assignment) / name):
            if copy.is_file() and file_digest(copy) == file.digest:
                return FrameFile(str(copy), file.digest)
        raise UserError(
            f"The released copy of {name} is missing from {course.root / STORE}. "
            f"Restore that folder, or run `autograder release {frame.assignment}`."
        )

    return _each_file(frame, locate)


def _path(course: Course, file: FrameFile) -> Path:
    return course.root / STORE / "files" / file.digest


def _each_file(frame: Frame, change: Callable[[str, FrameFile], FrameFile]) -> Frame:
    return replace(
        frame,
        support={name: change(name, file) for name, file in frame.support.items()},
        hidden={name: change(name, file) for name, file in frame.hidden.items()},
    )
