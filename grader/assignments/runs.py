"""A program's task, from the runs that its author describes."""

import glob
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import zip_longest
from pathlib import PurePosixPath
from typing import Any

from grader.assignments.labels import only_adds_labels
from grader.assignments.mistakes import AuthorError, authors_code, caller, defined_at
from grader.model.results import Failure
from grader.platforms import endings
from grader.platforms.program import Case, Trial
from grader.platforms.task import Task
from grader.sandbox import STDIN, Files, Outcome
from grader.util.text import excerpt

WORDS_AROUND = 4
# The default for a run. A single worker would hide most parallel bugs.
USUAL_WORKERS = 4


@dataclass(frozen=True, kw_only=True)
class Run:
    """One run of a student's program: what it is given, and what it must print or write.

    A `CommandAssignment` returns one from its `run` method. Pass every parameter by name, and give
    at least one of `expected`, `expected_files` and `verify`.

    Parameters:
        expected: The right standard output, which is compared word by word. If the program prints
            the right words among labels of its own, a TA decides.
        expected_files: A dict from the name of each file that the program must write to its right
            contents. Text is compared word by word, and anything else byte by byte.
        verify: A function for tasks where many outputs are right. It is given the standard output,
            and returns a message if that is wrong, or None if it is right.
        arguments: The command-line arguments, as a list of strings without the program's name.
        files: A dict from the name of each input file to its contents as bytes.
        stdin: The standard input as bytes. Under MPI only rank 0 gets it.
        env: A dict of further environment variables.
        workers: The number of threads or ranks, from 1 to 256. The default is OMP_NUM_THREADS from
            `env`. Without that, it is 4 in a check, and the `cores` of a benchmark.
        time_limits: The factor by which this run's time limit exceeds the course's usual one. The
            default is 1.

    Example:
        from grader.api import Run

        # `./program numbers.txt` must print 6 on two threads or ranks.
        run = Run(
            arguments=["numbers.txt"], files={"numbers.txt": b"1 2 3"}, workers=2, expected="6"
        )
    """

    expected: str | None = None
    arguments: Sequence[str] = ()
    files: Mapping[str, bytes] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    time_limits: float = 1.0
    workers: int | None = None
    stdin: bytes | None = None
    expected_files: Mapping[str, bytes | str] = field(default_factory=dict)
    verify: Callable[[str], str | None] | None = None

    def __post_init__(self) -> None:
        if problem := self._problem():
            raise AuthorError(caller(), problem)

    def _problem(self) -> str | None:
        words = [self.expected or "", *self.arguments, *self.env.values()]
        if not all(isinstance(each, str) for each in words) or isinstance(self.arguments, str):
            return "A Run's `expected`, each argument and each `env` value must be text."
        if not all(isinstance(each, bytes) for each in (self.stdin or b"", *self.files.values())):
            return "A Run's `stdin` and each of its `files` must be bytes."
        if not all(isinstance(each, bytes | str) for each in self.expected_files.values()):
            return "Each of a Run's `expected_files` must be bytes or text."
        if self.expected is None and not self.expected_files and not callable(self.verify):
            return "A Run needs `expected`, `expected_files` or `verify`."
        for name in map(PurePosixPath, (*self.files, *self.expected_files)):
            if name.is_absolute() or ".." in name.parts or str(name) in (".", "program"):
                return f"A Run cannot have a file called `{name}`."
        if both := self.files.keys() & self.expected_files.keys():
            return f"`{min(both)}` cannot be both given to the program and expected of it."
        if self.workers is not None and not 1 <= self.workers <= 256:
            return "A Run's `workers` must be from 1 to 256."
        return None


class OnWorkers(Case):
    """One of the author's cases, with a number of threads or ranks that the grader chose."""

    case: Case
    workers: int
    insists: bool = False
    """If this is False, `workers` applies only to a run that names no number itself."""

    @property
    def complexity(self) -> tuple[int, ...]:
        return self.case.complexity

    def describe(self) -> str:
        return self.case.describe()


class RunTask(Task[Any]):
    def __init__(
        self,
        run: Callable[[Any], Run],
        timed_case: Callable[[int, int, int], Case],
        same_word: Callable[[str, str], bool],
    ) -> None:
        self._authors = run, timed_case, same_word
        self._run = lru_cache(maxsize=4)(self._ask_author)

    def __reduce__(self) -> tuple[Any, ...]:
        return RunTask, self._authors

    def timed_case(self, trial: Trial) -> Case:
        with authors_code(defined_at(timed_case := self._authors[1])):
            return OnWorkers(
                case=timed_case(trial.size, trial.cores, trial.seed), workers=trial.cores
            )

    def command_line(self, case: Case) -> Sequence[str]:
        return self._run_of(case).arguments

    def input_files(self, case: Case) -> Files:
        run = self._run_of(case)
        return {**run.files, **({} if run.stdin is None else {STDIN: run.stdin})}

    def output_files(self, case: Case) -> Sequence[str]:
        return [glob.escape(str(PurePosixPath(name))) for name in self._run_of(case).expected_files]

    def environment(self, case: Case) -> Mapping[str, str]:
        return self._run_of(case).env

    def extra_time(self, case: Case) -> float:
        return self._run_of(case).time_limits - 1

    def workers(self, case: Case) -> int:
        if isinstance(case, OnWorkers) and case.insists:
            return case.workers
        run = self._run_of(case)
        threads = run.env.get("OMP_NUM_THREADS", "")
        named = run.workers or (int(threads) if threads.isdecimal() else None)
        return named or (case.workers if isinstance(case, OnWorkers) else USUAL_WORKERS)

    def on_workers(self, case: Case, workers: int) -> Case:
        """Override a run's own worker count only if necessary: its arguments may repeat it."""
        insists = workers == 1 or self.workers(case) == 1
        return OnWorkers(case=_own(case), workers=workers, insists=insists)

    def in_words(self, case: Case) -> str:
        return case.describe()

    def data_bytes(self, case: Case) -> int:
        run = self._run_of(case)
        outputs = (run.expected or "", *run.expected_files.values())
        return super().data_bytes(case) + sum(map(len, outputs))

    def judge_output(self, outcome: Outcome, case: Case) -> Failure | None:
        run, flag = self._run_of(case), None
        for failure in filter(None, self._differences(run, outcome)):
            if not failure.flagged:
                return failure
            flag = flag or failure
        return flag or (_verified(run.verify, outcome) if run.verify else None)

    def _differences(self, run: Run, outcome: Outcome) -> Iterator[Failure | None]:
        if run.expected is not None:
            if (expected := run.expected.split()) and not outcome.stdout.strip():
                yield endings.no_answer(outcome, "output", _around(expected, 0))
            else:
                yield self._difference("The output", expected, outcome.stdout)
        for name, content in run.expected_files.items():
            if (written := outcome.files.get(str(PurePosixPath(name)))) is None:
                reason = "crashed" if outcome.status else "wrong_answer"
                yield endings.failure(outcome, reason, f"It wrote no file called {name}.")
            else:
                yield self._file_difference(name, content, written)

    def _file_difference(self, name: str, expected: bytes | str, got: bytes) -> Failure | None:
        """Text is compared as the output is, and anything else byte by byte."""
        text = expected if isinstance(expected, str) else expected.decode(errors="replace")
        if "".join(text.split()).isprintable() and "\ufffd" not in text:
            return self._difference(name, text.split(), got.decode(errors="replace"))
        wanted = expected.encode() if isinstance(expected, str) else expected
        if wanted == got:
            return None
        at = next(at for at, (a, b) in enumerate(zip_longest(wanted, got)) if a != b)
        shown = (each[at : at + 8].hex(" ") or "its end" for each in (wanted, got))
        message = f"{name} first differs at byte {at:,}."
        if len(got) != len(wanted):
            message += f" It has {len(got):,} bytes, and should have {len(wanted):,}."
        return Failure(
            reason="wrong_answer", message=message, expected=next(shown), got=next(shown)
        )

    def _difference(self, what: str, expected: list[str], text: str) -> Failure | None:
        def same(ours: str, theirs: str) -> bool:
            try:
                return self._authors[2](ours, theirs)
            except (ValueError, ArithmeticError):  # it took the student's word for a number
                return ours == theirs

        got = text.split()
        with authors_code(defined_at(self._authors[2])):
            for at, (ours, theirs) in enumerate(zip_longest(expected, got)):
                if not (ours and theirs and same(ours, theirs)):
                    if only_adds_labels(expected, got, same):
                        message = f"{what} has all the expected words in order, but among others."
                        return endings.ambiguous(message, text.splitlines())
                    return Failure(
                        reason="wrong_answer",
                        message=f"{what} first differs at word {at + 1}.",
                        expected=_around(expected, at),
                        got=_around(got, at),
                    )
        return None

    def _run_of(self, case: Case) -> Run:
        return self._run(_own(case))

    def _ask_author(self, case: Case) -> Run:
        with authors_code(where := defined_at(self._authors[0])):
            run = self._authors[0](case)
        if not isinstance(run, Run):
            raise AuthorError(where, f"`run` must return a Run, not {type(run).__name__}")
        return run


def _verified(verify: Callable[[str], str | None], outcome: Outcome) -> Failure | None:
    with authors_code(where := defined_at(verify)):
        try:
            message = verify(outcome.stdout)
        except (LookupError, ArithmeticError, ValueError) as error:  # the output may be anything
            message = f"The output could not be checked: {error}"
    if message is None:
        return None
    if not isinstance(message, str):
        raise AuthorError(where, "`verify` must return a message or None")
    if not outcome.stdout.strip():
        return endings.no_answer(outcome, "output")
    return Failure(reason="wrong_answer", message=excerpt(message), got=excerpt(outcome.stdout))


def _own(case: Case) -> Case:
    return case.case if isinstance(case, OnWorkers) else case


def _around(words: list[str], at: int) -> str:
    start, end = max(0, at - WORDS_AROUND), at + WORDS_AROUND + 1
    return excerpt("... " * (start > 0) + " ".join(words[start:end]) + " ..." * (end < len(words)))
