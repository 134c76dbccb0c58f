"""What earlier exports have put into an LMS's cells. Any other grade there was given by hand."""

from grader.classroom.lms.exports.forms import Column
from grader.classroom.register import ExportLog
from grader.classroom.sheets.values import is_number, read_number
from grader.store.run_folder import EXPORTS_FILE, RunFolder

REMEDY = " Put it back from a backup, or remove it: then every grade in the LMS counts as a TA's."


def is_same(one: str, other: str) -> bool:
    """An LMS hands 7.5 back as 7.50 or 7,50."""
    if is_number(one) and is_number(other):
        return round(read_number(one), 2) == round(read_number(other), 2)
    return one.casefold() == other.casefold()


class History:
    def __init__(self, folder: RunFolder) -> None:
        self._folder = folder
        self._cells = dict((folder.read(EXPORTS_FILE, ExportLog, REMEDY) or ExportLog()).cells)

    def sent(self, column: Column, key: str) -> list[str]:
        """Return the grades exported to a cell, oldest first.

        The LMS may hold any of them, since not every export is uploaded.
        """
        return self._cells.get(_cell(column, key), [])

    def note(self, column: Column, key: str, seen: str, grade: str | None) -> None:
        """Once the LMS is seen to hold a grade, only a person can bring back an older one."""
        sent = self.sent(column, key)
        sent = sent[next((at for at, each in enumerate(sent) if is_same(each, seen)), 0) :]
        if grade:
            sent = [*(each for each in sent if each != grade), grade]
        if sent:
            self._cells[_cell(column, key)] = sent

    def store(self) -> None:
        self._folder.write(EXPORTS_FILE, ExportLog(cells=self._cells))


def _cell(column: Column, key: str) -> str:
    return f"{column.lms}/{column.place}/{key}"
