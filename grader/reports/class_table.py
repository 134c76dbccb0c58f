"""The class on a terminal: its grades, what has changed, and what needs a person."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from grader.classroom.rows import StudentRow
from grader.model.results import SECTIONS, Score
from grader.reports.queue import queue_text
from grader.util.text import counted, number


def batch_table(assignment: str, rows: Sequence[StudentRow]) -> Table:
    table = _table(assignment, "correctness", "performance")
    table.add_column("ratio", justify="right")
    table.add_column("findings", overflow="fold")
    for row in rows:
        cells = [_cell(row.sections[name]) for name in SECTIONS[:2] if row.sections]
        findings = row.first_findings if row.sections else row.findings or row.status
        late = f"{counted(row.days_late, 'day')} late" if row.days_late else ""
        findings = "; ".join(filter(None, (late, findings)))
        table.add_row(Text(row.student), *(cells or [Text(), Text()]), row.ratios, Text(findings))
    legend = ["ratio: the hand-in's time divided by the reference's"] * any(
        row.ratios for row in rows
    )
    states = {score.state for row in rows for score in row.sections.values()}
    table.caption = "   ".join(legend + ["* provisional"] * ("provisional" in states))
    return table


def changes_table(
    before: Mapping[str, StudentRow], after: Mapping[str, StudentRow]
) -> Table | None:
    """Return a table of the changed grades of students who already had a row."""
    table = _table("before -> after", *SECTIONS, "total")
    for student in sorted(before):
        old, new = _figures(before[student]), _figures(after.get(student))
        if old != new:
            cells = (a if a == b else f"{a} -> {b}" for a, b in zip(old, new, strict=True))
            table.add_row(Text(student), *cells)
    return table if table.rows else None


def queue_lines(rows: Iterable[StudentRow], notices: Mapping[str, Sequence[str]]) -> Iterator[Text]:
    return (Text.assemble((word, "yellow"), rest) for word, rest in queue_text(rows, notices))


def _table(title: str, *scores: str) -> Table:
    table = Table(
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
        title=title,
        title_justify="left",
        caption_justify="left",
    )
    table.add_column("student", overflow="fold")
    for name in scores:
        table.add_column(name, justify="right", no_wrap=True)
    return table


def _cell(score: Score) -> Text:
    if score.score is None:
        return Text("pending ", style="dim")
    colour = "green" if score.score == score.max else "yellow" if score.score else "red"
    mark = "*" if score.state == "provisional" else " "
    return Text(f"{score.score:.1f} / {number(score.max)}{mark}", style=colour)


def _figures(row: StudentRow | None) -> list[str]:
    if row is None:
        return ["-"] * len(SECTIONS) + ["gone"]
    scores = [row.sections.get(name) for name in SECTIONS]
    parts = ["-" if each is None or each.score is None else number(each.score) for each in scores]
    absent = "-" if row.status == "graded" else row.status
    return [*parts, absent if row.total.score is None else number(row.total.score)]
