"""What needs a person, with the students whom the same thing concerns put together."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.classroom.rows import StudentRow
from grader.util.text import listed


class Heading(NamedTuple):
    word: str
    title: str
    remedy: str


class Concern(NamedTuple):
    title: str
    students: list[tuple[str, str]]
    """Each student's id, with the detail that applies to them."""


HEADINGS = (
    Heading("flag", "Flags to decide", "grader resolve RUN STUDENT --accept --reason …"),
    Heading("ungraded", "Not graded", "grader regrade RUN --only STUDENT"),
    Heading(
        "roster",
        "Roster",
        "grader resolve RUN SENDER --is ID, once for each who shares the hand-in, or "
        "mark RUN STUDENT --excused",
    ),
    Heading("recheck", "Worth a second look", ""),
    Heading("fix", "Suggested fixes", "grader resolve RUN STUDENT --accept-fix"),
    Heading("repair", "Repaired builds", ""),
    Heading("race", "Races seen without a GPU", "repeat grader grade on a machine with a GPU"),
    Heading("noise", "Provisional timing", "grader regrade RUN --check performance"),
    Heading("hardware", "Mixed hardware", "grader regrade RUN --check performance --only STUDENT"),
    Heading("pending", "Pending marks", "grader split RUN TA …, then mark RUN --from FILE"),
)


def queue(rows: Iterable[StudentRow]) -> dict[Heading, list[Concern]]:
    tasks: dict[str, dict[str, Concern]] = {}
    for row in rows:
        for need in row.needs:
            task = tasks.setdefault(need.kind, {}).setdefault(need.title, Concern(need.title, []))
            task.students.append((row.student, need.detail))
    return {each: list(tasks[each.word].values()) for each in HEADINGS if each.word in tasks}


def queue_text(
    rows: Iterable[StudentRow], notices: Mapping[str, Sequence[str]]
) -> Iterator[tuple[str, str]]:
    """Yield each line as its first column and the rest."""
    for heading, tasks in queue(rows).items():
        for task in tasks:
            details = {detail for _, detail in task.students}
            why = f" ({details.pop()})" if len(details) == 1 and "" not in details else ""
            names = listed([student for student, _ in task.students])
            yield f"{heading.word:<9}", f"{task.title}{why}: {names}"
    for title, concerned in notices.items():
        yield f"{'note':<9}", f"{title}: {listed(concerned)}"
