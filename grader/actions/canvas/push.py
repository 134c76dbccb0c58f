"""Posting a run's grades and pages to Canvas.

Canvas itself is the record of what has been posted. Each student is looked at just before the
post, and again after one whose fate is unknown, so nothing is posted twice.
"""

import hashlib
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from grader.actions.canvas import Progress
from grader.actions.runs.export import begun
from grader.actions.runs.updating import preview
from grader.classroom.assembling import Assembler
from grader.classroom.gradebook import open_gradebook
from grader.classroom.lms.canvas.connection import Connection, RefusedError
from grader.classroom.lms.canvas.planning import InCanvas, Target, targets_of
from grader.classroom.lms.canvas.replies import Submission
from grader.classroom.lms.canvas.transport import MOST_FAILURES, UnansweredError, waits
from grader.classroom.lms.exports import readiness
from grader.classroom.lms.exports.feedback import RETURNED_AS
from grader.classroom.lms.exports.filling import EXCUSED, Choices
from grader.classroom.lms.exports.history import History
from grader.reports.canvas import LABEL, Preview, comment_on
from grader.reports.html import student_page
from grader.store.locks import sole_grader
from grader.store.run_folder import RunFolder
from grader.util.errors import UsageError

CHANGED = "It has changed in Canvas since the preview, and was left as it is."
CLOSED = "The assignment is locked, since its grading period is closed."


@dataclass(frozen=True)
class Post:
    target: Target
    out_of: float

    @cached_property
    def comment(self) -> tuple[str, str]:
        """Return the comment's text, and the words in it that identify this version of the page."""
        submission, _, grade, record = self.target
        return comment_on(record, grade, self.out_of, submission.attempt) if record else ("", "")

    def lacks_grade(self, now: Submission) -> bool:
        return not now.holds(self.target.grade)

    def lacks_page(self, now: Submission) -> bool:
        return bool(self.target.record) and self.comment[1] not in now.latest_comment_with(LABEL)

    def is_due(self, now: Submission) -> bool:
        return self.lacks_grade(now) or self.lacks_page(now)


@dataclass(frozen=True)
class Push:
    run: Path
    connection: Connection
    canvas: InCanvas
    assembler: Assembler
    preview: Preview
    posts: Sequence[Post]

    @property
    def digest(self) -> str:
        """Return a hash that changes whenever what would be posted changes."""
        parts = [(p.target.student.id, p.target.grade, p.comment) for p in self.posts]
        return hashlib.sha256(repr(parts).encode()).hexdigest()


def plan_push(run: Path, choices: Choices, allow_incomplete: bool) -> Push:
    """Work out what to post.

    This changes nothing, and frees the run's lock while Canvas answers.
    """
    with open_gradebook(run, writing=False) as (book, _):
        if not (pulled := book.register.canvas):
            raise UsageError(
                f"{run} was not graded from a `grader canvas pull`. Use `grader export`."
            )
    connection = Connection(pulled.address)
    groups = connection.groups_graded_as_one(assignment := connection.assignment())
    canvas = InCanvas(assignment, connection.late_policy(), connection.submissions(), groups)
    canvas.require_open()
    with open_gradebook(run, writing=False) as (book, _):
        rows = preview(book)
        ids = [
            id for each in canvas.submissions for id in book.students.matching(str(each.user_id))
        ]
        if choices.zero_missing:
            readiness.require_owners(book, rows, set(ids))
        done = begun(book, rows, ids, allow_incomplete)
        done.filled, targets = targets_of(book, rows, canvas, History(book.folder), choices)
    posts = [Post(target, done.filled.out_of) for target in targets]
    posts = [post for post in posts if post.is_due(post.target.submission)]
    pages = sum(post.lacks_page(post.target.submission) for post in posts)
    late = [
        p.target.student.id for p in posts if p.target.submission.late and canvas.policy.deducts
    ]
    shown = Preview(done, connection.address, pages, canvas.assignment, late)
    return Push(run, connection, canvas, book.assembler, shown, posts)


def carry_out(push: Push, progress: Progress) -> dict[str, str]:
    """Post the grades and pages. Return the problem for each student whose post failed."""
    problems = {}
    # A second push must wait, or both could find the same comment missing.
    with sole_grader(push.run):
        _remember(push, {})
        # An excuse comes first, or a partner's grade would reach that student too.
        posts = sorted(push.posts, key=lambda post: post.target.grade != EXCUSED)
        for done, post in enumerate(posts):
            progress(done, len(posts))
            try:
                problem = _post_patiently(push, post)
            except RefusedError as error:
                is_closed = error.is_forbidden and push.canvas.assignment.in_closed_grading_period
                problem = f"{error} {CLOSED * is_closed}".strip()
            if problem:
                problems[post.target.student.id] = problem
        after = {each.user_id: each for each in push.connection.submissions()}
        _remember(push, after)
    for post in posts:
        now, id = after.get(post.target.submission.user_id), post.target.student.id
        if not now or post.lacks_grade(now):
            holds = now.grade if now and now.grade else "no grade"
            problems.setdefault(id, f"Canvas holds {holds} after it was sent {post.target.grade}.")
        elif post.lacks_page(now):
            problems.setdefault(id, "Canvas does not show the comment that it was sent.")
    return problems


def _remember(push: Push, seen: dict[int, Submission]) -> None:
    """Record the grades, also before posting, so that after a kill they are not taken
    for a TA's.
    """
    with (folder := RunFolder(push.run)).locked():
        history = History(folder)
        for submission, _, grade, _ in (post.target for post in push.posts):
            now = seen.get(submission.user_id, submission)
            history.note(push.canvas.column, str(submission.user_id), now.grade, grade)
        history.store()


def _post_patiently(push: Push, post: Post) -> str:
    for wait in waits(MOST_FAILURES):
        try:
            return _post(push, post)
        except UnansweredError as error:
            if not error.was_a_change:
                raise
            time.sleep(wait)
    return _post(push, post)


def _post(push: Push, post: Post) -> str:
    before, student, grade, record = post.target
    now = push.connection.submission(user := before.user_id)
    if now.attempt != before.attempt or (post.lacks_grade(now) and now.grade != before.grade):
        return CHANGED
    comment: dict[str, Any] = {}
    if record and post.lacks_page(now):
        page = student_page(record, push.assembler.shown(student, record)).encode()
        file = push.connection.upload(user, RETURNED_AS, page)
        comment = {"text_comment": post.comment[0], "file_ids": [file], "group_comment": False}
        comment |= {"attempt": now.attempt} if now.attempt else {}
    change = {"excuse": True} if grade == EXCUSED else {"posted_grade": grade}
    if comment or post.lacks_grade(now):
        push.connection.update(user, change if post.lacks_grade(now) else {}, comment)
    return ""
