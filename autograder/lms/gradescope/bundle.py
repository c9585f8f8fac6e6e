"""What the zip tells the autograder."""

from dataclasses import dataclass

from autograder.course import Frame, Settings

BUNDLE_FILE = "assignment.json"


@dataclass(frozen=True)
class Bundle:
    frame: Frame  # Its files' paths are relative to the zip's root.
    settings: Settings
    visibility: str
