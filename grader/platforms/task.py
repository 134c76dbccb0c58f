"""A task tells a platform what students write: how it is given a case, and what answer is right.

The platform does the rest. A task's methods run outside the sandbox.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import Generic, NamedTuple, TypeVar

from grader.model.results import Failure
from grader.platforms.program import CaseT, Trial, size_of
from grader.sandbox import Files, Outcome

T = TypeVar("T")


class Watched(NamedTuple, Generic[T]):
    """The three sizes, or the three cases, at which a program is observed to judge the rules.

    Parameters:
        small, usual: A small input and an ordinary one, which show how the work grows.
        large: An input so large that fixed costs, such as starting up, cannot mislead a judge.

    Example:
        watched_sizes = Watched(small=200_000, usual=20_000_000, large=200_000_000)
    """

    small: T
    usual: T
    large: T


class Samples(NamedTuple, Generic[CaseT]):
    """Inputs from the course's checks and benchmarks, on which a judge may run the program.

    Parameters:
        cases: The cases of the core checks, the smallest first.
        timed: A `Trial` of the first benchmark, or None if there is no benchmark.
        edges: The cases of the other checks. A program may fail these and still keep the rules.

    Example:
        def largest_case(samples):
            return samples.cases[-1]
    """

    cases: Sequence[CaseT]
    timed: Trial | None
    edges: Sequence[CaseT] = ()


class Rewording(NamedTuple):
    """Lines of output that give the right answer, but not in the words that the handout asks for.

    Parameters:
        printed: The lines as the program printed them.
        asked: The same lines as the handout words them.

    Example:
        Rewording(printed="Found 25 primes", asked="25 primes are less than or equal to 100")
    """

    printed: str
    asked: str


class Task(ABC, Generic[CaseT]):
    """An assignment's `task`, which says how to give a program a case and judge its output.

    Parameters:
        command_line(case): Define this to return the program's arguments.
        judge_output(outcome, case): Define this to return a `Failure`, or None if all is right.
        timed_case(trial): Define this to return the case for one round of a benchmark.

    Example:
        class Sum(Task):  # and the other two methods
            def command_line(self, case):
                return [str(case.n)]
    """

    watched_sizes: Watched[int] | None = None
    """Set where the work is known to be a walk over that many elements. The rules then watch memory
    and processor time at these sizes. Otherwise they count the instructions run on the samples."""
    size_per_time_limit: float = inf
    """A run gets one further time limit for each multiple of this size in its input."""
    spare_argument: str | None = None
    """A likely value for an argument that students add of their own accord."""
    arguments_in_words = "its arguments"
    prints_phases = False
    """A CUDA program that reads numbers from a file, and prints the times of its phases."""

    @abstractmethod
    def timed_case(self, trial: Trial) -> CaseT: ...

    @abstractmethod
    def command_line(self, case: CaseT) -> Sequence[str]:
        """The arguments, without the program's name."""

    @abstractmethod
    def judge_output(self, outcome: Outcome, case: CaseT) -> Failure | None:
        """Judge the answer. This is called only if the run kept to its limits and did not crash."""

    def rewording(self, outcome: Outcome, case: CaseT) -> Rewording | None:
        """Return the lines of a right answer that are not in the handout's words, if any."""
        return None

    def input_files(self, case: CaseT) -> Files:
        """Return the files to give the program. One named `sandbox.STDIN` is its standard input."""
        return {}

    def output_files(self, case: CaseT) -> Sequence[str]:
        return ()

    def environment(self, case: CaseT) -> Mapping[str, str]:
        return {}

    def workers(self, case: CaseT) -> int:
        """The threads or ranks that the case runs on."""
        return 1

    def on_workers(self, case: CaseT, workers: int) -> CaseT:
        """The same input, on as many threads or ranks as a rule would like to watch."""
        return self.watched_case(size_of(case), workers)

    def extra_time(self, case: CaseT) -> float:
        """Return how many further time limits this case gets, beyond the first."""
        return size_of(case) / self.size_per_time_limit

    def watched_case(self, size: int, workers: int) -> CaseT:
        """An ordinary input, the same in every run."""
        return self.timed_case(Trial(size, workers, seed=0))

    def watched_cases(self, samples: Samples[CaseT]) -> Watched[CaseT]:
        if self.watched_sizes:
            return Watched(*(self.watched_case(size, 1) for size in self.watched_sizes))
        cases = samples.cases
        large = self.timed_case(samples.timed) if samples.timed else cases[-1]
        return Watched(cases[len(cases) // 2], cases[-1], large)

    def growing_cases(self, samples: Samples[CaseT]) -> Sequence[CaseT]:
        """Return cases of growing size, from the small watched case up to the large one."""
        return self.watched_cases(samples)

    def halved(self, trial: Trial) -> Trial:
        """Return a trial with about half the work."""
        return replace(trial, size=max(1, trial.size // 2))

    def in_words(self, case: CaseT) -> str:
        """Describe the case's size, as in `4,096 elements`."""
        return self.size_in_words(size_of(case))

    def size_in_words(self, size: int) -> str:
        return f"size {size:,}"

    def has_data(self, case: CaseT) -> bool:
        """Whether it is given more than a few numbers."""
        return bool(self.input_files(case))

    def data_bytes(self, case: CaseT) -> int:
        """Return the size in bytes of the case's input and output arrays or files."""
        return sum(map(len, self.input_files(case).values()))

    def bytes_moved(self, size: int) -> int | None:
        """The least traffic with memory that the task takes, if there is such a bound."""
        return None
