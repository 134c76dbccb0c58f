"""Making one hand-in of a student's uploads, and of a TA's patches and choices."""

import posixpath
import shutil
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from grader.assignments.base import Assignment
from grader.classroom.integrity import stored_files
from grader.classroom.register import Upload
from grader.classroom.student import Student
from grader.intake import HandIn, HandInError, read_submission
from grader.intake.names import is_code, is_makefile, unmarked
from grader.intake.patches import PatchError, patched
from grader.model.course import HandInLimits
from grader.model.marks import Mark
from grader.model.results import Flag, Preparation, Record, Repair
from grader.platforms.building import sources as building
from grader.store.access import Access
from grader.store.files import write_folder
from grader.store.run_folder import HAND_INS
from grader.util.errors import MachineError
from grader.util.text import excerpt, listed

Files = dict[str, bytes]
SHOWN_LINES = 60


class Assembler:
    def __init__(self, run: Path, assignment: Assignment[Any], limits: HandInLimits) -> None:
        self._run, self._assignment, self._limits = run, assignment, limits

    def hand_ins(self, students: Iterable[Student]) -> list[HandIn]:
        """Return one hand-in for each group."""
        leads = {each.group[0]: each for each in reversed(list(students)) if each.uploads}
        return [self._hand_in(leads[id]) for id in sorted(leads)]

    def shown(self, student: Student, record: Record) -> Mapping[str, bytes]:
        """Return the files for the student's page. After `check --out` they are read in place."""
        if not student.uploads:
            with suppress(HandInError, OSError):
                path, stems = Path(record.hand_in), self._assignment.stems
                return read_submission(path, self._limits, stems).files
        return self.files(student)[0]

    def _hand_in(self, student: Student) -> HandIn:
        notes = [note for upload in student.uploads for note in upload.notes]
        preparation, files = Preparation(version=student.version, notes=notes), Files()
        if student.edits or len(student.uploads) > 1:
            files, preparation = self.files(student)
        path = self._run / student.uploads[-1].path
        if files:
            path = self._run / HAND_INS / f"merged-{student.version}"
            if stored_files(path) != files:
                shutil.rmtree(path, ignore_errors=True)
            write_folder(path, files, Access.of(self._run))
        return HandIn(
            student.id,
            path.absolute(),
            preparation=preparation,
            refusal=None if files else student.uploads[-1].refusal,
            teammates=[id for id in student.group if id != student.id],
        )

    def files(self, student: Student) -> tuple[Files, Preparation]:
        """Return the files to grade. There are none if no upload can be read."""
        files, preparation = Files(), Preparation(version=student.version)
        left_out = {name for mark in student.edits if mark.kind == "keep" for name in mark.items}
        for number, upload in enumerate(student.uploads, 1):
            try:
                later = self._read(upload, left_out, preparation.notes)
            except HandInError as error:
                message = f"Upload {number} was left out. {error}"
                preparation.notes.append(message)
                if files and upload is student.uploads[-1]:
                    flag = Flag(
                        id="upload", reason="bad_archive", message=message, subject=upload.id
                    )
                    preparation.flags.append(flag)
                continue
            if files:
                preparation.notes.append(f"Upload {number} brought {listed(sorted(later))}.")
            files = self._overlaid(files, later)
        for mark in student.edits if files else ():
            files = self._edited(files, mark, preparation, student.uploads[-1])
        return files, preparation

    def _read(self, upload: Upload, left_out: set[str], notes: list[str]) -> Files:
        if upload.refusal:
            raise HandInError(upload.refusal.message)
        path, stems = self._run / upload.path, self._assignment.stems
        try:
            submission = read_submission(path, self._limits, stems, left_out & set(upload.rivals))
        except OSError as error:
            raise MachineError(f"Cannot read {error.filename}: {error.strerror}") from None
        notes += upload.notes + submission.notes
        return dict(submission.files)

    def _overlaid(self, earlier: Files, later: Files) -> Files:
        """Merge two uploads.

        A later file replaces one of the same name, and a full set of programs replaces all earlier
        ones.
        """
        complete = len(self._programs(later)) >= len(self._assignment.programs)
        if complete and any(map(is_makefile, later)):
            gone = set(filter(is_code, earlier))
        else:
            gone, later = set(self._programs(earlier) if complete else ()), _placed(later, earlier)
        kept = {name: content for name, content in earlier.items() if name not in gone}
        return _without_clashes(kept, later)

    def _programs(self, files: Files) -> Sequence[str]:
        scripts = [f"{stem}.py" for stem in self._assignment.stems]
        sources = building.with_suffix(files, ".c", ".cu", *building.CXX_SUFFIXES)
        python = [name for name in files if posixpath.basename(name) in scripts]
        return building.with_main(files, sources) + python

    def _edited(self, files: Files, mark: Mark, preparation: Preparation, last: Upload) -> Files:
        if mark.kind == "keep":
            if mark.target in {*files, *last.rivals}:
                preparation.notes.append(f"A TA chose {mark.target}. {mark.signature}")
                return {name: each for name, each in files.items() if name not in mark.items}
            return files
        try:
            files = patched(files, mark.text)
        except PatchError as error:
            message = f"{mark.target} no longer fits, and was left out: {error}"
            flag = Flag(id=mark.target, reason="stale_patch", message=message, subject=last.id)
            preparation.flags.append(flag)
        else:
            about, change = f"A TA's patch. {mark.signature}", excerpt(mark.text, SHOWN_LINES)
            preparation.patches.append(Repair(id=mark.target, about=about, cause="", change=change))
        return files


def _placed(later: Files, earlier: Files) -> Files:
    """Move each later file to where the earlier file of that name is, so that the
    makefile finds it.
    """

    def plain(name: str) -> str:
        return "".join(unmarked(name)).lower()

    places, counts = (
        {plain(name): name for name in earlier},
        Counter(map(plain, [*earlier, *later])),
    )
    return {
        places.get(plain(name), name) if counts[plain(name)] == 2 else name: content
        for name, content in later.items()
    }


def _without_clashes(earlier: Files, later: Files) -> Files:
    """Where one has a file and the other a folder, the later wins."""
    folders = {name[:at] for name in later for at, mark in enumerate(name) if mark == "/"}
    return {
        name: content
        for name, content in earlier.items()
        if name not in folders
        and not any(name[:at] in later for at, m in enumerate(name) if m == "/")
    } | later
