"""Grades the one submission in a Gradescope container. `run_autograder` runs this with the /autograder folder."""

import json
import os
import sys
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from autograder.course import FrameFile
from autograder.grading import Fence, Grader
from autograder.lms.gradescope.bundle import BUNDLE_FILE, Bundle
from autograder.lms.gradescope.results import results_json
from autograder.sandbox import Isolation


def run(root: Path) -> None:
    """After a fault of ours there is no results.json, which Gradescope reports as a failure, not as a zero."""
    start = time.monotonic()
    source, results = root / "source", root / "results" / "results.json"
    results.parent.mkdir(exist_ok=True)
    results.unlink(missing_ok=True)
    bundle = msgspec.json.decode((source / BUNDLE_FILE).read_bytes(), type=Bundle)
    private = _close(root)
    frame = replace(bundle.frame, support=_at(source, bundle.frame.support), hidden=_at(source, bundle.frame.hidden))
    isolation = Isolation.CONTAINER if os.geteuid() == 0 else Isolation.FULL
    with Grader(frame, bundle.settings, isolation=isolation, fence=Fence(private=private)) as grader:
        result = grader.grade(root / "submission")
    report = results_json(frame, result, bundle.visibility) | {"execution_time": round(time.monotonic() - start)}
    results.write_text(json.dumps(report, indent=1))


def _close(root: Path) -> tuple[str, ...]:
    """Shuts other users out of all but Python. The submission's metadata holds earlier, still hidden results."""
    private = [path for path in root.iterdir() if path.name != "runtime" and not path.is_symlink()]
    for path in private:
        path.chmod(path.stat().st_mode & 0o700)
    root.chmod(0o755)
    return tuple(str(path) for path in private if path.is_dir())


def _at(source: Path, files: Mapping[str, FrameFile]) -> dict[str, FrameFile]:
    return {name: replace(file, path=str(source / file.path)) for name, file in files.items()}


if __name__ == "__main__":
    run(Path(sys.argv[1]).resolve())
