"""What a review page can ask the server to record. `seen` is what the page showed, so that no mark is lost unseen."""

from msgspec import Struct


class RuleStep(Struct, tag=True):
    problem: str
    key: str
    accepted: bool
    comment: str
    seen: tuple[bool | None, str]


class MarkAnswer(Struct, tag=True):
    """For everyone who gave the same answer."""

    notebook: str
    grade_id: str
    key: str
    points: float
    comment: str
    seen: tuple[float | None, str]


class MarkStudent(Struct, tag=True):
    number: int
    notebook: str
    grade_id: str
    points: float
    comment: str
    seen: tuple[float | None, str]


class Release(Struct, tag=True):
    """A held submission's marks may stand."""

    number: int
    zero_rest: bool


class Undo(Struct, tag=True):
    action: int


Decision = RuleStep | MarkAnswer | MarkStudent | Release | Undo
