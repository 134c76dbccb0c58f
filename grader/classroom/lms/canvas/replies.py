"""The parts of Canvas's replies that are used."""

from datetime import datetime, timedelta

from pydantic import BaseModel

from grader.classroom.lms.canvas.pulled import Attempt, PulledStudent
from grader.classroom.lms.exports.filling import EXCUSED
from grader.classroom.lms.exports.history import is_same
from grader.model.people import Person
from grader.util.text import number


class Assignment(BaseModel):
    id: int
    name: str
    points_possible: float | None = None
    grading_type: str = "points"
    published: bool = True
    locked_for_user: bool = False
    in_closed_grading_period: bool = False
    moderated_grading: bool | None = None
    anonymize_students: bool = False
    post_manually: bool = False
    group_category_id: int | None = None
    grade_group_students_individually: bool | None = None


class LatePolicy(BaseModel):
    late_submission_deduction_enabled: bool = False
    late_submission_deduction: float = 0
    missing_submission_deduction_enabled: bool = False

    @property
    def deducts(self) -> bool:
        return self.late_submission_deduction_enabled and self.late_submission_deduction > 0


class Attachment(BaseModel):
    id: int
    display_name: str
    url: str | None = None
    size: int | None = None

    @property
    def name(self) -> str:
        return self.display_name.replace("/", "_").replace("\\", "_")


class Group(BaseModel):
    id: int | None = None
    name: str | None = None


class User(BaseModel):
    name: str = ""
    sis_user_id: str | None = None
    login_id: str | None = None


class Member(BaseModel):
    id: int


class Team(BaseModel):
    group_category_id: int | None = None
    users: list[Member] = []


class Comment(BaseModel):
    id: int = 0
    author_id: int | None = None
    comment: str = ""


class Version(BaseModel):
    attempt: int | None = None
    submitted_at: datetime | None = None
    attachments: list[Attachment] = []
    group: Group = Group()


class Submission(Version):
    user_id: int
    user: User = User()
    submission_history: list[Version] = []
    submission_comments: list[Comment] = []
    cached_due_date: datetime | None = None
    late: bool = False
    late_policy_status: str | None = None
    custom_grade_status_id: int | str | None = None
    seconds_late: float = 0
    excused: bool | None = None
    entered_score: float | None = None
    """Before Canvas's own late penalty."""
    score: float | None = None
    grader_id: int | None = None
    grade_matches_current_submission: bool = True

    @property
    def grade(self) -> str:
        """Return the grade as the gradebook's sheet would show it."""
        score = self.score if self.entered_score is None else self.entered_score
        return EXCUSED if self.excused else "" if score is None else number(score)

    @property
    def versions(self) -> list[Version]:
        """Return the attempts, the oldest first."""
        sent = {v.submitted_at: v for v in [*self.submission_history, self] if v.submitted_at}
        return [sent[time] for time in sorted(sent)]

    @property
    def due(self) -> datetime | None:
        """Return the due date, adjusted for any lateness that a person has set in Canvas."""
        due, sent, status = self.cached_due_date, self.submitted_at, self.late_policy_status
        if sent and (status in ("none", "extended") or self.custom_grade_status_id):
            return max(due or sent, sent)
        return sent - timedelta(seconds=self.seconds_late) if sent and status == "late" else due

    def holds(self, grade: str) -> bool:
        """Canvas takes a new attempt's late penalty only once that has been graded too."""
        is_current = self.grade_matches_current_submission or grade == EXCUSED
        return is_same(self.grade, grade) and is_current

    def latest_comment_with(self, text: str) -> str:
        by_staff = (each for each in self.submission_comments if each.author_id != self.user_id)
        found = sorted((each for each in by_staff if text in each.comment), key=lambda c: c.id)
        return found[-1].comment if found else ""

    def as_pulled(self) -> PulledStudent:
        attempts = [
            Attempt(
                submitted=each.submitted_at,
                group=each.group.id,
                files=tuple((str(file.id), file.name) for file in each.attachments),
            )
            for each in self.versions
            if each.submitted_at
        ]
        person = Person(
            id=str(self.user_id),
            name=self.user.name,
            aliases=[each for each in (self.user.sis_user_id, self.user.login_id) if each],
            group=self.group.name or "",
            handed_in=bool(attempts),
        )
        return PulledStudent(
            person=person, attempts=attempts, due=self.due, excused=bool(self.excused)
        )
