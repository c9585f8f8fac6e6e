"""Moodle's offline grading worksheet."""

from collections.abc import Sequence

from autograder.lms.columns import Column, Layout
from autograder.lms.downloads import Lms
from autograder.lms.sheets import Sheet
from autograder.lms.tables import Cell, as_text, csv_bytes
from autograder.lms.uploads.grades import Grades, maximum_in, require, scaled
from autograder.results.errors import UserError


def moodle_upload(grades: Grades, sheet: Sheet | None) -> bytes:
    """Moodle skips a blank grade, and takes a decimal point in every language."""
    if sheet is None:
        raise UserError("Moodle takes grades only in its own worksheet. Download it, and name it with --sheet.")
    require(sheet, Layout.MOODLE, "Download grading worksheet")
    if not {Column.GRADE, Column.MAXIMUM, Column.GRADED} <= sheet.columns.keys():
        raise UserError(
            f"{sheet.path} lacks Moodle's column for the grade, its maximum or its last change. Use the worksheet "
            "as Moodle gives it, for an assignment that is graded in points."
        )
    _refuse_another_worksheet(grades, sheet)
    maximum = _maximum(sheet)
    scale = grades.scale(grades.max_score, maximum, "the worksheet")
    used = [index for index, title in enumerate(sheet.header) if title.strip()]
    # The teachers' comments, after the last time, go back as they are, since Moodle stores any change.
    comments = sheet.columns[Column.GRADED] + 1
    rows: list[Sequence[Cell]] = [[sheet.header[index].strip() for index in used]]
    for row, standing in grades.match(sheet):
        cells: list[Cell] = [*map(as_text, row.cells[:comments]), *row.cells[comments:]]
        score = grades.capped(row.person, scaled(standing.score, scale), maximum) if standing else None
        cells[sheet.columns[Column.GRADE]] = score
        rows.append([cells[index] for index in used])
    return csv_bytes(rows)


def _refuse_another_worksheet(grades: Grades, sheet: Sheet) -> None:
    keys = {origin.key for origin in grades.origins.values() if origin.lms == Lms.MOODLE}
    teams = grades.teams()
    if keys and not any(row.person.participant in keys or teams.get(row.person.group) for row in sheet.rows):
        raise UserError(f"{sheet.path} has none of the participants of {grades.assignment}. Is it another's worksheet?")


def _maximum(sheet: Sheet) -> float:
    index = sheet.columns[Column.MAXIMUM]
    maxima = {maximum_in(sheet, row.cells, index) for row in sheet.rows}
    if len(maxima) > 1 or not (maximum := maxima.pop()):
        raise UserError(f"{sheet.path}: {sheet.header[index]!r} is not one number in every row. Download it again.")
    return maximum
