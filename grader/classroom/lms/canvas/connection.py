"""One assignment on a Canvas site."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from canvasapi import exceptions
from canvasapi.paginated_list import PaginatedList
from canvasapi.requester import Requester
from canvasapi.util import combine_kwargs
from pydantic import BaseModel
from requests import RequestException, Response

from grader.classroom.lms.canvas.replies import Assignment, Attachment, LatePolicy, Submission, Team
from grader.classroom.lms.canvas.transport import GO_ON, Transport
from grader.classroom.roster import CANVAS_TEST_STUDENT
from grader.util.canvas_token import VARIABLE, take_canvas_token
from grader.util.errors import MachineError, UsageError
from grader.util.text import one_line

# Only this machine is trusted without TLS.
ADDRESS = re.compile(
    r"(https://[\w.-]+(?::\d{1,4})?|http://(?:127\.0\.0\.1|localhost):\d{1,5})(?:/api/v1)?"
    r"/courses/(\d+)/(?:assignments/|gradebook/speed_grader\?assignment_id=)(\d+)(?:[/?#&].*)?",
    re.ASCII | re.IGNORECASE,
)
INCLUDED = ["submission_history", "submission_comments", "group", "user"]
ReplyT = TypeVar("ReplyT", bound=BaseModel)


class RefusedError(UsageError):
    """Canvas has understood the request, and has not carried it out."""

    def __init__(self, message: str, is_forbidden: bool) -> None:
        super().__init__(message)
        self.is_forbidden = is_forbidden


class Connection:
    def __init__(self, address: str) -> None:
        address = address.strip() if "://" in address else f"https://{address.strip()}"
        if not (match := ADDRESS.fullmatch(address)):
            raise UsageError(
                "Give the address of the assignment's page in Canvas, as in "
                "https://canvas.example.edu/courses/12/assignments/345."
            )
        if not re.fullmatch(r"[!-~]+", token := take_canvas_token()):
            raise UsageError(
                f"Put an access token into the environment variable {VARIABLE}. Canvas makes one "
                "under Account, Settings, New Access Token."
            )
        self.site, self._course = match[1].lower(), f"courses/{match[2]}"
        self._path = f"{self._course}/assignments/{match[3]}"
        self.address = f"{self.site}/{self._path}"
        self._requester = Requester(self.site, "")
        for scheme in ("https://", "http://"):
            self._requester._session.mount(scheme, Transport(self.site, token))

    def assignment(self) -> Assignment:
        with self._asking(f"to show {self.address}"):
            found = Assignment.model_validate(self._send("GET", self._path).json())
        if found.anonymize_students:
            raise UsageError(
                f"{found.name} is graded anonymously, so Canvas hides whose each hand-in is."
            )
        return found

    def late_policy(self) -> LatePolicy:
        with self._asking("to show its late policy"), suppress(exceptions.ResourceDoesNotExist):
            reply = self._send("GET", f"{self._course}/late_policy").json()
            return LatePolicy.model_validate(reply["late_policy"])
        return LatePolicy()

    def submissions(self) -> list[Submission]:
        """Return a submission for each student, whether or not they have handed in."""
        with self._asking("to list the submissions"):
            found = self._all(Submission, f"{self._path}/submissions", INCLUDED)
        by_user = {each.user_id: each for each in found}
        return [each for each in by_user.values() if each.user.name not in CANVAS_TEST_STUDENT]

    def groups_graded_as_one(self, assignment: Assignment) -> list[list[int]]:
        """Return each group's current members, who need not be those who handed in together."""
        if not assignment.group_category_id or assignment.grade_group_students_individually:
            return []
        with self._asking("to list the groups"):
            teams = self._all(Team, f"{self._course}/groups", ["users"])
        own = (each for each in teams if each.group_category_id == assignment.group_category_id)
        return [[user.id for user in team.users] for team in own]

    def submission(self, user: int) -> Submission:
        with self._asking("to show the submission"):
            path = f"{self._path}/submissions/{user}"
            return Submission.model_validate(self._send("GET", path, include=INCLUDED).json())

    def download(self, file: Attachment) -> bytes:
        with self._asking(f"to send {file.display_name}"):
            content: bytes = (
                self._requester.request("GET", _url=file.url).content if file.url else b""
            )
        if not file.url or file.size not in (None, len(content)):
            raise MachineError(f"Canvas did not send all of {file.display_name}. {GO_ON}")
        return content

    def upload(self, user: int, name: str, content: bytes) -> int:
        """Upload a file and return its id. Nobody sees the file until a comment refers to it."""
        with self._asking("the page"):
            path = f"{self._path}/submissions/{user}/comments/files"
            about = {"name": name, "size": len(content), "content_type": "text/html"}
            ticket = self._send("POST", path, **about).json()
            fields = [*ticket["upload_params"].items(), ("file", {"file": (name, content)})]
            reply = self._requester.request("POST", _url=ticket["upload_url"], _kwargs=fields)
            if not reply.content:
                reply = self._requester.request("GET", _url=reply.headers["Location"])
            return int(reply.json()["id"])

    def update(self, user: int, grade: Mapping[str, Any], comment: Mapping[str, Any]) -> None:
        with self._asking("the grade"):
            path = f"{self._path}/submissions/{user}"
            self._send(
                "PUT", path, submission=grade, comment=comment, prefer_points_over_scheme=True
            )

    def _all(self, model: type[ReplyT], path: str, included: list[str]) -> list[ReplyT]:
        def read(_: Requester, reply: object) -> ReplyT:
            return model.model_validate(reply)

        fields = combine_kwargs(include=included)
        return list(PaginatedList(read, self._requester, "GET", path, _kwargs=fields))

    def _send(self, method: str, path: str, **fields: Any) -> Response:
        response: Response = self._requester.request(method, path, _kwargs=combine_kwargs(**fields))
        return response

    @contextmanager
    def _asking(self, what: str) -> Iterator[None]:
        try:
            yield
        except exceptions.InvalidAccessToken as error:
            raise UsageError(
                f"{self.site} does not accept the token in {VARIABLE}: {_reason(error)} It may "
                "have expired, or be another site's."
            ) from None
        except exceptions.CanvasException as error:
            is_forbidden = isinstance(error, exceptions.Unauthorized | exceptions.Forbidden)
            raise RefusedError(f"Canvas refused {what}: {_reason(error)}", is_forbidden) from None
        except (ValueError, LookupError, TypeError, AttributeError, RequestException) as error:
            kind = type(error).__name__
            raise MachineError(f"{self.site} does not answer as Canvas does ({kind}).") from None


def _reason(error: exceptions.CanvasException) -> str:
    """Canvas words its errors in several shapes."""
    said = error.message
    with suppress(ValueError, TypeError):
        said = json.loads(said)
    while isinstance(said, dict | list) and said:
        if isinstance(said, dict):
            said = [*filter(None, map(said.get, ("message", "errors", "error"))), *said.values()]
        said = said[0]
    return f"{one_line(str(said))[:200].rstrip('.')}."
