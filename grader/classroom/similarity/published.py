"""Hand-ins that are, in substance, the course's own starter, baseline or reference."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from grader.assignments.base import Assignment
from grader.assignments.functions.kind import FunctionAssignment
from grader.classroom.similarity.code import Code, Mask, compared_sources, hashed
from grader.intake import HandIn, HandInError, read_submission
from grader.intake.submission import listing_hash
from grader.model.course import HandInLimits
from grader.model.results import Flag
from grader.sandbox import Files
from grader.util.errors import MachineError

REASON, NAME = "published_code", "published"
RUN_WORDS, LEAST_SHARE = 6, 0.9
# A reference with fewer words of its own is what any good student would write.
LEAST_REFERENCE_WORDS = 100
# One of these makes a serial program parallel, which is what the student was asked to do.
PARALLEL = hashed(b"omp prange threadIdx MPI_Comm_rank Get_rank".split())


class Published:
    def __init__(self, assignment: Assignment[Any]) -> None:
        self._assignment, self._starter = assignment, Code(assignment.starter())
        self._solutions = [(kind, Code(files)) for kind, files in solutions_of(assignment)]

    def flagged(self, hand_in: HandIn, limits: HandInLimits) -> HandIn:
        try:
            files = read_submission(hand_in.path, limits, self._assignment.stems).files
        except (HandInError, OSError):
            return hand_in  # grading it will say why
        flags = [*hand_in.preparation.flags, *self.flags(files)]
        return replace(hand_in, preparation=hand_in.preparation.model_copy(update={"flags": flags}))

    def flags(self, files: Files) -> list[Flag]:
        """Return one flag for the whole hand-in, or else one for each program that is a copy."""
        programs, flags = self._assignment.programs, []
        kinds = {name: self._original(Code(self._part(files, name))) for name in programs}
        named = {f"{name}-{NAME}": (name, kind) for name, kind in kinds.items() if kind}
        if len(named) == len(programs):
            named = {NAME: ("It", " and ".join(sorted({kind for _, kind in named.values()})))}
        for id, (what, kind) in named.items():
            message = f"{what} is in substance the course's {kind}, with little or nothing added."
            subject = listing_hash(compared_sources(files)[0])
            flags.append(Flag(id=id, reason=REASON, message=message, subject=subject))
        return flags

    def _part(self, files: Files, program: str) -> Files:
        others = set(self._assignment.programs) - {program}
        return {n: each for n, each in files.items() if PurePosixPath(n).stem not in others}

    def _original(self, code: Code) -> str:
        if not (own := self._beyond_the_starter(code)).any():
            return "starter" if len(code) >= RUN_WORDS else ""
        for kind, solution in self._solutions:
            if code.covered_by(solution, RUN_WORDS)[own].mean() < LEAST_SHARE:
                continue
            is_telling = own.sum() >= LEAST_REFERENCE_WORDS or self._has_comment_of(solution, code)
            is_whole = 2 * own.sum() > self._beyond_the_starter(solution).sum()
            is_made_parallel = _is_parallel(code) and not _is_parallel(solution)
            if (is_telling or (kind == "baseline" and is_whole)) and not is_made_parallel:
                return kind
        return ""

    def _has_comment_of(self, solution: Code, code: Code) -> bool:
        own = np.setdiff1d(solution.comments, self._starter.comments)
        return bool(np.isin(own, code.comments).any())

    def _beyond_the_starter(self, code: Code) -> Mask:
        return self._running(code) & ~code.covered_by(self._starter, RUN_WORDS)

    def _running(self, code: Code) -> Mask:
        """Select the functions that the graded one can reach, so that unused code
        cannot hide a copy.
        """
        names, entry = {each.name for each in code.functions}, self._entry(code).encode()
        running, due = np.zeros(len(code), np.bool_), {entry}
        if entry not in names:
            return ~running
        while due:
            names -= due
            for function in (each for each in code.functions if each.name in due):
                running[function.words.start : function.words.stop] = True
            mentioned = np.isin(hashed(left := sorted(names)), code.spellings[running])
            due = {name for name, is_named in zip(left, mentioned, strict=True) if is_named}
        return running

    def _entry(self, code: Code) -> str:
        if isinstance(self._assignment, FunctionAssignment):
            return self._assignment.function
        task, is_python = self._assignment.python_task, all(n.endswith(".py") for n in code.files)
        return task.function if task and is_python else "main"


def programs_of(flag: Flag, assignment: Assignment[Any]) -> list[str]:
    return [name for name in assignment.programs if flag.id in (NAME, f"{name}-{NAME}")]


def solutions_of(assignment: Assignment[Any]) -> Iterator[tuple[str, Files]]:
    for kind, read in (("baseline", assignment.baseline), ("reference", assignment.reference)):
        for language in ("native", "python"):
            with suppress(MachineError):  # a course need not have each
                yield kind, read(language)


def _is_parallel(code: Code) -> bool:
    return bool(np.isin(PARALLEL, code.spellings).any())
