"""What an export tells the TA: what changes, what stays, and what to do with the file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.lms.exports.filling import Cell, Filled
from grader.classroom.notices import Notices
from grader.classroom.rows import StudentRow
from grader.util.text import counted, one_line

MOODLE_ORDER = (
    "Moodle needs the worksheet first and the feedback zip after it, since it skips every row that "
    "has changed since the worksheet was fetched. Fetch a fresh worksheet for each correction."
)
NEXT_STEPS = {
    "canvas": "Give it to Import in Canvas's gradebook. Fetch a fresh sheet for each correction.",
    "moodle": MOODLE_ORDER,
    "sakai": 'Give the zip to "Upload All" in Sakai, and tick only what it holds: the grade file, '
    "the feedback attachments, or both. Fetch a fresh download for each correction.",
    "brightspace": "Give it to Import in Brightspace's Grades. Students may see them at once.",
}
AFTER_PAGES = NEXT_STEPS | {
    "canvas": 'Give it to "Re-Upload Submissions" in Canvas, and only once, since each upload adds '
    "comments."
}
SAKAI_NEEDS_A_ZIP = "Sakai takes this sheet only inside a zip, which --out NAME.zip makes."
NEWS = "with a time or an extension in this sheet that `grader grade` has not been given"
NOT_IN_HISTORY = (
    "A later export will assume that a TA entered these grades, and will need --replace."
)
STALE = (
    "This sheet lacks grades of the last export. If you have uploaded those, fetch a fresh sheet: "
    "this one cannot show what was entered by hand since."
)


@dataclass
class Exported:
    unsettled: Sequence[StudentRow] = ()
    """The students whose grades were exported although they are not final."""
    notices: Notices = field(default_factory=dict)
    filled: Filled | None = None
    remarks: Notices = field(default_factory=dict)
    """Remarks about this export. `notices` are about the class."""
    written: dict[str, int] = field(default_factory=dict)
    """How many items were exported, and their kind: grade, page, row or submission."""
    next_step: str = ""
    warning: str = ""


def export_lines(done: Exported, out: Path | None) -> Iterator[str]:
    if done.filled:
        yield from _changes(done.filled)
    yield from _named(done.remarks)
    if done.written:
        yield f"{out}: {' and '.join(counted(n, noun) for noun, n in done.written.items())}"
    if done.next_step:
        yield done.next_step
    yield from _named(done.notices)


def _changes(filled: Filled) -> Iterator[str]:
    count = counted(len(filled.changed), "change")
    yield f"{one_line(filled.title)}, out of {filled.out_of:g}: {count}"
    for cell in filled.changed:
        yield f"  {_who(cell)}: {one_line(cell.old) or 'blank'} -> {cell.new}"
    if filled.kept:
        yield "These were entered in the LMS, and stay. --replace ID overwrites one."
    for cell in filled.kept:
        ours = f", where this run gives {cell.new}" if cell.new else ""
        yield f"  {_who(cell)}: {one_line(cell.old)} stays{ours}"
    if filled.outdated:
        yield (
            "An earlier export gave these a grade, and they now have none. Clear them in the LMS, "
            "unless it is a 0 from --zero-missing that still holds."
        )
    for cell in filled.outdated:
        yield f"  {_who(cell)}: {cell.old}"
    yield from _named({f"left as it was, {why}": ids for why, ids in filled.left.items()})
    if filled.lacks_last_export:
        yield STALE


def _named(concerned: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """List every student in full, since no other place lists them."""
    return (f"{title}: {', '.join(ids)}" for title, ids in concerned.items() if ids)


def _who(cell: Cell) -> str:
    return f"{cell.line.label} {cell.line.person.name}".strip()
