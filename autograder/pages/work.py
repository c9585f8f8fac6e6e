"""A student's graded notebooks, cell by cell, ready for a page."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markupsafe import Markup

from autograder.check.cells import is_comment, read_magic
from autograder.course import Frame, FrameCell, FrameNotebook
from autograder.grading.notebooks import read_graded
from autograder.pages.markup import code, markdown, plain
from autograder.pages.outline import language
from autograder.pages.outputs import outputs_html


@dataclass(frozen=True)
class ShownCell:
    """It is typeset only when a template asks for its body or outputs."""

    notebook: FrameNotebook
    original: FrameCell | None  # The instructor's cell of the same grade id.
    json: dict[str, Any]
    folder: Path | None  # Where the images that it names are.

    @property
    def key(self) -> tuple[str, str]:
        return self.notebook.name, self.original.grade_id if self.original else ""

    @property
    def role(self) -> str:
        """One of given, answer, test and extra."""
        return str(self.json["metadata"].get("autograder", {}).get("role", "given"))

    @property
    def typed(self) -> str:
        """The kind of the `%%` cell that it is, if it is one of ours."""
        magic = read_magic(self.json["source"]) if self.json["cell_type"] == "code" else None
        return magic.kind if magic else ""

    @property
    def only_asks_if_ready(self) -> bool:
        """Whether it is the released form of one of our checks, which tells a student nothing after the marking."""
        lines = self.json["source"].splitlines()
        return all(is_comment(line) or line.startswith("check.ready(") for line in lines)

    @property
    def is_blank(self) -> bool:
        """Whether it is an answer that was left as released."""
        if self.role != "answer" or self.original is None:
            return False
        return self.json["source"].split() in ([], self.original.released.split())

    @property
    def is_prose(self) -> bool:
        return self.json["cell_type"] == "markdown" or bool(self._statement)

    @property
    def body(self) -> Markup:
        source = self.json["source"]
        if self.is_prose:
            return markdown(self._statement or source, self.json.get("attachments"), self.folder)
        if self.typed or self.json["cell_type"] != "code":
            return plain(source)
        return code(source, language(self.notebook))

    @property
    def outputs(self) -> Markup:
        # A typed answer's output only tells how it was read, which its mark says too.
        return Markup() if self.typed else outputs_html(self.json.get("outputs", ()))

    @property
    def _statement(self) -> str:
        if self.role != "given" or self.json["cell_type"] != "code":
            return ""
        problems = (cell for cell in self.notebook.cells if cell.statement)
        magic = read_magic(self.json["source"])
        return next((cell.statement for cell in problems if magic and _declares(cell, magic.name)), "")


def graded_cells(frame: Frame, folder: Path, reveal: bool) -> list[ShownCell]:
    """The cells of every notebook in a student's autograded folder. Without `reveal`, they hold nothing hidden."""
    cells = []
    for notebook in frame.notebooks:
        path = folder / f"{notebook.name}.ipynb"
        originals = {cell.grade_id: cell for cell in notebook.cells if cell.grade_id}
        for cell in read_graded(path, reveal=reveal) if path.is_file() else ():
            grade_id = cell["metadata"].get("nbgrader", {}).get("grade_id")
            cells.append(ShownCell(notebook, originals.get(grade_id), cell, folder))
    return cells


def instructor_cell(notebook: FrameNotebook, cell: FrameCell, folder: Path | None = None) -> ShownCell:
    """A cell with its model answer, hidden tests or mark scheme."""
    lines = (line for line in cell.source.splitlines() if not line.strip().endswith(("BEGIN SOLUTION", "END SOLUTION")))
    return ShownCell(notebook, cell, cell.to_json() | {"source": "\n".join(lines), "outputs": []}, folder)


def _declares(cell: FrameCell, problem: str) -> bool:
    magic = read_magic(cell.source)
    return magic is not None and magic.name == problem
