"""What a push would change in Canvas, and whom it leaves alone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.classroom.gradebook import Gradebook
from grader.classroom.lms.canvas.replies import Assignment, LatePolicy, Submission
from grader.classroom.lms.exports.filling import EXCUSED, UNCHANGED, Choices, Filled, fill
from grader.classroom.lms.exports.forms import Column
from grader.classroom.lms.exports.history import History, is_same
from grader.classroom.lms.exports.matching import MatchedRow
from grader.classroom.rows import Rows
from grader.classroom.sheets.table import SheetRow
from grader.classroom.student import Student
from grader.model.results import Record
from grader.model.scoring import score
from grader.model.scoring.lateness import lateness
from grader.util.errors import UsageError
from grader.util.text import number

NEWS = "with a new attempt, due date or excuse in Canvas, so pull and grade again"
FORGIVEN = (
    "as Canvas would take its late penalty for days that this run forgives, so move their due "
    "date in Canvas or turn its late policy off"
)
GROUP_DIFFERS = (
    "as Canvas would give their whole group one grade, so let it grade the members individually"
)
CANVAS_DEDUCTS = "Canvas takes its own late penalty from this total."


@dataclass(frozen=True)
class InCanvas:
    assignment: Assignment
    policy: LatePolicy
    submissions: Sequence[Submission]
    groups_graded_as_one: Sequence[Sequence[int]]

    @property
    def column(self) -> Column:
        """Name the column as Canvas's gradebook does, so that pushes and exports share
        one history.
        """
        about, most = self.assignment, self.assignment.points_possible
        return Column("canvas", about.name, str(about.id), number(most or 0))

    def require_open(self) -> None:
        about = self.assignment
        causes = {
            "it is not published": not about.published,
            "it is locked for you": about.locked_for_user,
            "its grading is moderated": about.moderated_grading,
            "it is not graded in points": about.grading_type in ("pass_fail", "not_graded"),
        }
        for cause in (cause for cause, holds in causes.items() if holds):
            raise UsageError(f"Canvas takes no grades for {about.name}, because {cause}.")


class Target(NamedTuple):
    """A student for whom Canvas is to hold this grade, and the page that explains it."""

    submission: Submission
    student: Student
    grade: str
    record: Record | None


def targets_of(
    book: Gradebook, rows: Rows, canvas: InCanvas, history: History, choices: Choices
) -> tuple[Filled, list[Target]]:
    submissions = {str(each.user_id): each for each in canvas.submissions}
    lines = [_line(book, canvas, each) for each in canvas.submissions]
    students = {x.person.id: book.students.by_id[x.students[0]] for x in lines if x.students}
    records = {
        user: _record(book, student, canvas.policy.deducts and submissions[user].late)
        for user, student in students.items()
        if rows[student.id].status == "graded"
    }
    totals = {r.student: replace(rows[r.student], total=r.total) for r in records.values() if r}
    filled = fill(book, rows | totals, canvas.column, lines, history, choices)
    held = dict(_held(book, canvas, students))
    wanted = {cell.line.person.id: cell.new for cell in filled.changed}
    same = set(filled.left.pop(UNCHANGED, []))
    wanted |= {line.person.id: line.grade for line in lines if line.label in same}
    free = {user: grade for user, grade in wanted.items() if user not in held}
    held = dict.fromkeys(_in_divided_groups(canvas, submissions, free), GROUP_DIFFERS) | held
    for user in (user for user in submissions if user in wanted and user in held):
        filled.left[held[user]].append(students[user].id)
    filled.changed = [
        cell
        for cell in filled.changed
        if cell.line.person.id not in held and not is_same(cell.old, cell.new)
    ]
    filled.lacks_last_export = False  # unlike a sheet, this is what Canvas holds now
    return filled, [
        Target(submissions[user], students[user], grade, records.get(user))
        for user, grade in wanted.items()
        if user not in held
    ]


def _line(book: Gradebook, canvas: InCanvas, submission: Submission) -> MatchedRow:
    person, grade = submission.as_pulled().person, submission.grade
    is_automatic = canvas.policy.missing_submission_deduction_enabled and not submission.grader_id
    if is_automatic and person.handed_in and not submission.excused:
        grade = ""  # what Canvas gave while the work was missing
    found = book.students.matching(person.id)
    return MatchedRow(SheetRow(0, []), person, found * (len(found) == 1), grade)


def _record(book: Gradebook, student: Student, canvas_deducts: bool) -> Record | None:
    if not (stored := book.folder.record(student.id)):
        return None
    if not canvas_deducts:
        return student.scored(stored, book.course)
    update = {"student": student.id, "notes": [CANVAS_DEDUCTS, *stored.notes]}
    return score(
        stored.model_copy(update=update), book.course, replace(student.standing, arrivals=())
    )


def _held(
    book: Gradebook, canvas: InCanvas, students: Mapping[str, Student]
) -> Iterator[tuple[str, str]]:
    pulled = book.register.canvas.students if book.register.canvas else ()
    before = {each.person.id: each for each in pulled}
    for submission in canvas.submissions:
        now = submission.as_pulled()
        if not (student := students.get(user := now.person.id)):
            continue
        then, standing = before.get(user), student.standing
        if not then or now.has_news_since(then):
            yield user, NEWS
        elif canvas.policy.deducts and submission.late and not standing.of_kind("excused"):
            late = lateness(standing, book.settings.deadline)
            has_days = standing.free_days and standing.free_days.left
            if (late and not late.days) or has_days or standing.of_kind("extension", "submitted"):
                yield user, FORGIVEN


def _in_divided_groups(
    canvas: InCanvas, submissions: Mapping[str, Submission], wanted: Mapping[str, str]
) -> Iterator[str]:
    """A grade for one member goes to all who are not excused, even to one whom we cannot see."""
    excused = {u for u, each in submissions.items() if wanted.get(u, each.grade) == EXCUSED}
    for members in canvas.groups_graded_as_one:
        users = set(map(str, members)) - excused
        if len({wanted.get(user) for user in users}) > 1:
            yield from (u for u in users & wanted.keys() if not submissions[u].holds(wanted[u]))
