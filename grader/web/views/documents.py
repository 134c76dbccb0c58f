"""A hand-in's reports and pictures, and the student's page. Each is shown in a frame of its own.

Nothing in them may run: all but PDFs are served as a sandbox without scripts and without an
origin. A PDF goes to the browser's own viewer, which refuses to start in such a sandbox.
"""

import io
import posixpath
import zipfile
from collections.abc import Mapping
from typing import NamedTuple

import mammoth
from flask import Blueprint, Response, abort, render_template, send_file
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from grader.intake.names import NOTES, is_code, is_prose
from grader.intake.submission import plain_text
from grader.reports.html import student_page
from grader.reports.html.shown_files import IMAGE_TYPES
from grader.web import visit

INERT = (
    "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'"
)
MOST_DOCUMENTS, MOST_TEXT_BYTES = 40, 1 << 19
MOST_UNPACKED_BYTES, MOST_XML_BYTES = 64 << 20, 4 << 20
KINDS = ("pdf", "docx", "html", "text", "picture", "other")
views = Blueprint("documents", __name__)


class Document(NamedTuple):
    kind: str
    number: int
    """Its place among the hand-in's files, since a link must not give its name away."""
    name: str


def documents_in(files: Mapping[str, bytes]) -> list[Document]:
    """Return the hand-in's documents, with the report first."""
    names = ((at, name) for at, name in enumerate(sorted(files)) if not is_code(name))
    found = (Document(_kind(name, files[name]), at, name) for at, name in names)
    return sorted(found, key=lambda each: KINDS.index(each.kind))[:MOST_DOCUMENTS]


@views.get("/file/<handle>/<int:number>")
def document(handle: str, number: int) -> ResponseReturnValue:
    with visit.reading() as live:
        student = visit.student_of(handle)
        files, hide = live.book.assembler.files(student)[0], visit.blinding(student)
    if number >= len(files):
        abort(404, "The hand-in has no such file.")
    content = files[name := sorted(files)[number]]
    suffix = posixpath.splitext(name)[1].lower()
    match _kind(name, content):
        case "pdf":
            response = Response(content, mimetype="application/pdf")
            response.headers["Content-Security-Policy"] = "frame-ancestors 'self'"
            return response
        case "picture":
            return _inert(Response(content, mimetype=f"image/{IMAGE_TYPES[suffix]}"))
        case "html":
            return _inert(Response(hide(_text(content))))
        case "text":
            return _framed(Markup("<pre>%s</pre>") % hide(_text(content)))
        case "docx":
            return _framed(Markup(hide(_as_html(content))))
    own_name = hide(posixpath.basename(name))
    octets = "application/octet-stream"
    return _inert(send_file(io.BytesIO(content), octets, True, " ".join(own_name.split())))


@views.get("/page/<handle>")
def page(handle: str) -> Response:
    with visit.reading() as live:
        student = visit.student_of(handle)
        record = live.record(student) or abort(404, "This hand-in has no result yet.")
        text = student_page(record, live.book.assembler.shown(student, record))
        return _inert(Response(visit.blinding(student)(text)))


def _kind(name: str, content: bytes) -> str:
    suffix = posixpath.splitext(name)[1].lower()
    if suffix == ".pdf" and b"%PDF-" in content[:1024]:
        return "pdf"
    if suffix in (".docx", ".html"):
        return suffix[1:]
    if suffix in IMAGE_TYPES:
        return "picture"
    reads_as_text = b"\0" not in content[:4096] or (is_prose(name) and suffix in ("", *NOTES))
    return "text" if reads_as_text and len(content) <= MOST_TEXT_BYTES else "other"


def _text(content: bytes) -> str:
    return plain_text(content).decode(errors="replace")


def _as_html(content: bytes) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            parts = archive.infolist()
        markup = sum(each.file_size for each in parts if "/media/" not in each.filename)
        if markup > MOST_XML_BYTES or sum(each.file_size for each in parts) > MOST_UNPACKED_BYTES:
            return "<p>This document is too large to show. Unpack the hand-in to read it.</p>"
        converted = mammoth.convert_to_html(io.BytesIO(content), include_embedded_style_map=False)
    except Exception:  # a damaged file can fail in any part of the converter
        return "<p>This file cannot be read as a Word document.</p>"
    return str(converted.value)


def _framed(body: Markup) -> Response:
    return _inert(Response(render_template("document.html", body=body)))


def _inert(response: Response) -> Response:
    response.headers["Content-Security-Policy"] = INERT
    return response
