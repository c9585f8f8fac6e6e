"""Reads a sheet's column of submission times, in whatever language it is."""

import re
from datetime import UTC, datetime, tzinfo

from autograder.lms.columns import Column
from autograder.lms.sheets import Row, Sheet
from autograder.results.errors import UserError

_NUMERIC_DATE = re.compile(r"(?<![\d./-])(\d{1,2})([./-])\s?(\d{1,2})\2\s?\d{2,4}\b")
_TIME_OF_DAY = re.compile(r"\d[:h時时시]\s?\d|\d\s?[ap]\.?m|, \d{1,2}\.\d\d$", re.IGNORECASE)


def submission_times(sheet: Sheet, zone: tzinfo) -> dict[int, datetime]:
    """In UTC, by row number. A time that names no zone is in `zone`."""
    if Column.SUBMITTED not in sheet.columns:
        return {}
    index = sheet.columns[Column.SUBMITTED]
    texts = [(row, row.cells[index].strip()) for row in sheet.rows if re.search(r"\d", row.cells[index])]
    if not texts:
        return {}
    from dateparser.date import DateDataParser

    numeric = DateDataParser(
        settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"], "DATE_ORDER": _date_order(sheet, texts)}
    )
    # It tries the last row's language first.
    worded = DateDataParser(try_previous_locales=True, settings={"STRICT_PARSING": True, "PARSERS": ["absolute-time"]})
    times = {}
    for row, text in texts:
        parser = numeric if _NUMERIC_DATE.search(text) else worded
        moment = parser.get_date_data(text).date_obj if _TIME_OF_DAY.search(text) else None
        if moment is None:
            raise UserError(
                f"{sheet.where(row)}: {text!r} is not a date with a time of day, which lateness needs. "
                f"Write it as 2027-01-31 23:59, or remove the column {sheet.header[index]!r}."
            )
        times[row.number] = moment.replace(tzinfo=moment.tzinfo or zone).astimezone(UTC)
    return times


def _date_order(sheet: Sheet, texts: list[tuple[Row, str]]) -> str:
    dates = [(row, match) for row, text in texts if (match := _NUMERIC_DATE.search(text))]
    day_first = any(match[2] == "." or int(match[1]) > 12 for _, match in dates)
    month_first = any(int(match[3]) > 12 for _, match in dates)
    if day_first == month_first:
        for row, match in dates:
            if int(match[1]) != int(match[3]):
                raise UserError(
                    f"{sheet.where(row)}: the column does not show whether {match[0]} has the day or the month first. "
                    "Write the dates as 2027-01-31 23:59, or use the file as the LMS gave it."
                )
    return "MDY" if month_first else "DMY"
