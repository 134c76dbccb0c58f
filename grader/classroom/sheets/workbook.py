"""The worksheets of an .xlsx file, with each cell as the text that a CSV file would hold."""

import io
import warnings
import zipfile
from datetime import datetime
from typing import Any

from grader.util.errors import UsageError

MOST_UNPACKED_MEGABYTES, MOST_CELLS = 200, 2_000_000


def worksheets(name: str, content: bytes) -> dict[str, list[list[str]]]:
    """Return the visible worksheets, by their title."""
    from openpyxl import load_workbook

    found, cells = dict[str, list[list[str]]](), 0
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(each.file_size for each in archive.infolist()) > MOST_UNPACKED_MEGABYTES << 20:
                raise UsageError(f"{name} unpacks to more than {MOST_UNPACKED_MEGABYTES} MB.")
        with warnings.catch_warnings(action="ignore"):  # of styles that it does not know
            book: Any = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
            for sheet in (each for each in book.worksheets if each.sheet_state == "visible"):
                sheet.reset_dimensions()  # some programs state too few
                rows = found[sheet.title] = []
                for row in sheet.iter_rows():
                    if (cells := cells + len(row) + 1) > MOST_CELLS:
                        raise UsageError(f"{name} has more than {MOST_CELLS:,} cells.")
                    rows.append([_text(cell.value, cell.number_format or "") for cell in row])
    except UsageError:
        raise
    except Exception:  # a damaged file can raise nearly anything
        raise UsageError(
            f"{name} is damaged, or is not an .xlsx workbook. Save it as .xlsx or CSV."
        ) from None
    return found


def _text(value: object, shown_as: str) -> str:
    if isinstance(value, datetime):
        return value.isoformat(" ") if "h" in shown_as.lower() else value.date().isoformat()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value)
    if "%" in shown_as:
        return f"{100 * value:g}%"
    return f"{value:.15g}".zfill(len(shown_as) if set(shown_as) == {"0"} else 0)
