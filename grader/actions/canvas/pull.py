"""Fetching an assignment's hand-ins into a folder that `grade` reads."""

from pathlib import Path
from typing import NamedTuple

from grader.actions.canvas import Progress
from grader.classroom.lms.canvas.connection import Connection
from grader.classroom.lms.canvas.pulled import MANIFEST, Pulled, read_pulled
from grader.intake.unpack import is_clutter
from grader.store.access import Access
from grader.store.files import write_atomically
from grader.util.errors import UsageError


class Fetched(NamedTuple):
    pulled: Pulled
    new_files: int


def pull(address: str, folder: Path, progress: Progress) -> Fetched:
    """Each file is written whole, and the list of them last, so an interruption loses nothing."""
    canvas, private = Connection(address), Access()
    _require_own(folder, canvas.address)
    assignment, submissions = canvas.assignment(), canvas.submissions()
    files = {f.id: f for each in submissions for sent in each.versions for f in sent.attachments}
    new = [file for id, file in files.items() if not (folder / "files" / str(id)).exists()]
    if not (folder / MANIFEST).exists():
        empty = Pulled(address=canvas.address, name=assignment.name)
        write_atomically(folder / MANIFEST, empty.model_dump_json(), access=private)
    for done, file in enumerate(new):
        progress(done, len(new))
        write_atomically(folder / "files" / str(file.id), canvas.download(file), access=private)
    students = [each.as_pulled() for each in submissions]
    pulled = Pulled(address=canvas.address, name=assignment.name, students=students)
    write_atomically(folder / MANIFEST, pulled.model_dump_json(indent=1), access=private)
    return Fetched(pulled, len(new))


def _require_own(folder: Path, address: str) -> None:
    if (folder / MANIFEST).is_file():
        if (other := read_pulled((folder / MANIFEST).read_bytes())).address != address:
            raise UsageError(f"{folder} holds {other.name}, of {other.address}. Choose another.")
    elif folder.is_file() or {p.name for p in folder.glob("*") if not is_clutter(p.name)} - {
        "files"
    }:
        raise UsageError(
            f"{folder} holds other things than a Canvas download. Choose a new folder."
        )
