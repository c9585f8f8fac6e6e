"""Reads source/NAME: the instructor's notebooks and files."""

import json
import os
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any

from autograder.course.course import Course
from autograder.course.digests import digest, file_digest
from autograder.course.frame import FrameFile
from autograder.results.errors import UserError

Notebook = dict[str, Any]

# What editors, version control and operating systems leave beside a file. Some of it is a copy of that file.
_LITTER = (
    *("*~", "#*#", ".#*", ".*.sw?", "*.bak", "*.orig", "*.rej", "*.tmp", "*.ipynb.*"),
    *(".ipynb_checkpoints", ".virtual_documents", "__pycache__", ".git", ".DS_Store", "._*", "Thumbs.db"),
)


def read_notebook(path: Path) -> Notebook:
    """One of the instructor's notebooks, with each cell's text as one string."""
    try:
        notebook: Notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            cell["source"] = "".join(cell["source"])
            cell.setdefault("metadata", {})
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} cannot be read as a notebook ({error}). Open it in Jupyter and save it.") from error
    return notebook


def source_notebooks(course: Course, name: str) -> dict[str, Notebook]:
    """By name, with the course's header and footer."""
    header, footer = _included(course, "header"), _included(course, "footer")
    withheld = (".*", *course.settings(name).hidden_files)
    paths = sorted(course.source(name).glob("*.ipynb"))
    notebooks = {path.stem: read_notebook(path) for path in paths if not any(matches(path.name, p) for p in withheld)}
    return {stem: notebook | {"cells": header + notebook["cells"] + footer} for stem, notebook in notebooks.items()}


def source_files(course: Course, name: str) -> tuple[dict[str, FrameFile], dict[str, FrameFile]]:
    """The support files and the hidden ones, by their paths within the assignment."""
    source = course.source(name)
    patterns = course.settings(name).hidden_files
    support: dict[str, FrameFile] = {}
    hidden: dict[str, FrameFile] = {}
    for parent, folders, files in os.walk(source):
        folders[:] = sorted(folder for folder in folders if not _left_out(course, folder))
        for path in (Path(parent, file) for file in sorted(files) if not _left_out(course, file)):
            relative = path.relative_to(source).as_posix()
            try:
                file = FrameFile(str(path), file_digest(path))
            except OSError as error:
                raise UserError(f"{path} cannot be read ({error.strerror}). Mend it or remove it.") from error
            (hidden if any(matches(relative, pattern) for pattern in patterns) else support)[relative] = file
    return support, hidden


def matches(relative: str, pattern: str) -> bool:
    """Whether a pattern names the file, or a folder that holds it. One with no slash matches at any depth."""
    path = PurePosixPath(relative.lower())
    pattern = PurePosixPath(pattern.lower()).as_posix().lstrip("/")
    return any(
        fnmatchcase(str(part), pattern) or fnmatchcase(part.name, pattern) for part in (path, *path.parents[:-1])
    )


def source_digest(course: Course, name: str) -> str:
    """Changes when source/NAME is edited, but not when a notebook there is only run and saved."""
    notebooks = {
        stem: [(cell["cell_type"], cell["source"], _flags(cell)) for cell in notebook["cells"]]
        for stem, notebook in source_notebooks(course, name).items()
    }
    files = [{path: file.digest for path, file in group.items()} for group in source_files(course, name)]
    return digest(notebooks, files)


def _included(course: Course, end: str) -> list[dict[str, Any]]:
    path = course.config.IncludeHeaderFooter.get(end)
    return list(read_notebook(course.root / path)["cells"]) if path else []


def _flags(cell: dict[str, Any]) -> list[object]:
    flags = cell["metadata"].get("nbgrader", {})
    return [flags.get(key) or None for key in ("grade_id", "points", "grade", "solution", "locked", "task")]


def _left_out(course: Course, name: str) -> bool:
    return course.is_ignored(name) or any(fnmatchcase(name, pattern) for pattern in ("*.ipynb", *_LITTER))
