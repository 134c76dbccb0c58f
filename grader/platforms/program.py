"""A built hand-in, and what it is given: a case to check, or a trial to time."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, Literal, Self, TypeVar

from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from grader.model.results import Failure, Place, Repair
from grader.platforms import endings
from grader.platforms.bench import Bench
from grader.sandbox import Outcome
from grader.util.seeds import derive


class Case(BaseModel, ABC):
    """The base class of a short description of one input to a program.

    A case is a frozen Pydantic model, and you declare its fields. The grader prints them in the
    command that repeats a failure, so keep them short: store a size and a seed, and make the data
    from those in the assignment's `run` method.

    Parameters:
        complexity: A property that you must define. It returns a tuple of integers by which simpler
            cases sort first, and its first element is the size of the input. The grader uses it to
            find a small input that still fails.
        describe(): A method that you must define. It returns the input in words for the student.
        listing(): An optional method. It returns the whole input as text, where the description
            leaves something out.

    Example:
        from grader.api import Case

        class RandomBytes(Case):
            size: int
            seed: int

            @property
            def complexity(self):
                return self.size, self.seed

            def describe(self):
                return f"{self.size:,} random bytes"

        assert RandomBytes(size=4096, seed=7).describe() == "4,096 random bytes"
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    @property
    @abstractmethod
    def complexity(self) -> tuple[int, ...]:
        """Orders cases from the easiest to read. The input's size comes first."""

    @abstractmethod
    def describe(self) -> str: ...

    def listing(self) -> str | None:
        """The whole input as text, if the description leaves anything out."""
        return None


CaseT = TypeVar("CaseT", bound=Case)


def size_of(case: Case) -> int:
    return case.complexity[0]


@dataclass(frozen=True)
class Trial:
    """One round of a benchmark. The hand-in and the reference are given the same trial.

    Parameters:
        size, cores, seed: The input's size, the number of cores, and the seed for the input.
        sizes: Pairs of a name and a value, if the benchmark sets a function's sizes separately.

    Example:
        trial = Trial(size=1_000_000, cores=4, seed=7)
        assert trial.warm_up.size == trial.size and trial.warm_up.seed != trial.seed
    """

    size: int
    cores: int
    seed: int
    sizes: tuple[tuple[str, int], ...] = ()
    is_brief: bool = field(default=False, compare=False)
    """If this is True, no mark depends on the trial, so one call is enough."""
    is_in_doubt: bool = field(default=False, compare=False)
    """If this is True, the first rounds have not settled the mark, so further calls pay off."""

    @property
    def warm_up(self) -> Self:
        """A trial of the same size on another input, so that its answer cannot be reused."""
        return replace(self, seed=derive(self.seed, "warm-up"))


@dataclass(frozen=True)
class Timed:
    """The measurement of one timed run.

    Parameters:
        seconds, parts: The time that the grader measured, in all and for each named part.
        printed: The times that the program printed. They never enter `seconds` or `parts`.
        remark, suspicion: An optional note on the run, and an optional reason to distrust it.

    Example:
        Timed(0.012, parts={"computation": 0.004, "overall": 0.012})
    """

    seconds: float
    parts: Mapping[str, float] = field(default_factory=dict)
    printed: Mapping[str, str] = field(default_factory=dict)
    unseen: float = 0.0
    """If the parts come from a clock inside the program: how much longer it took from outside."""
    bandwidth_share: float | None = None
    remark: str | None = None
    suspicion: str | None = None
    results: Sequence[NDArray[Any]] | None = None
    """The results, if `Program.settle` has yet to judge them."""


class Program(ABC, Generic[CaseT]):
    """A hand-in that has been built. It is plain data, so it can run in any sandbox.

    Parameters:
        judge(bench, case): This method runs one case, and returns a `Failure` or None.
        prepare(bench, trial), time(bench, trial): These start one timed run, and then measure it.
        audit(bench, rounds, ratio): Override this to check that the timed runs did the work.

    Example:
        def passes_all(bench, program, cases):
            return all(program.judge(bench, case) is None for case in cases)
    """

    language: ClassVar[Literal["native", "python"]] = "native"

    @abstractmethod
    def judge(self, bench: Bench, case: CaseT) -> Failure | None: ...

    @abstractmethod
    def prepare(self, bench: Bench, trial: Trial) -> Failure | None:
        """Start up, off the clock, and pause without having seen the trial's input."""

    @abstractmethod
    def time(self, bench: Bench, trial: Trial) -> Timed | Failure:
        """Run the prepared program on the trial's input. Check its answer, or return it."""

    def settle(self, trial: Trial, timed: Timed, reference: Timed | None = None) -> Failure | None:
        """Check an answer that `time` has returned. The reference's run may spare the oracle."""
        return None

    def stopped(self, outcome: Outcome, subject: str = "The program") -> Failure | None:
        """Return the failure of a run that exceeded a limit or died of a signal, or else None."""
        return endings.stopped(outcome, subject)

    def extra_time(self, bench: Bench, alone: float, workers: int) -> float:
        """Return a run's extra time on this machine, given what its input `alone` needs."""
        return alone

    def time_alone(self, bench: Bench, trial: Trial) -> Timed | Failure:
        timed = self.prepare(bench, trial) or self.time(bench, trial)
        return timed if isinstance(timed, Failure) else self.settle(trial, timed) or timed

    def time_checked(self, bench: Bench, trial: Trial) -> Timed | Failure:
        """Time a run in such a way that it needs no audit afterwards."""
        return self.time_alone(bench, trial)

    def audit(
        self, bench: Bench, rounds: Sequence[tuple[Trial, Timed]], ratio: float
    ) -> Failure | None:
        """Make further runs to check that the rounds which gave this ratio really did the work."""
        return None

    def bytes_moved(self, size: int) -> int | None:
        """The least traffic with main memory that the task takes, if there is such a bound."""
        return None

    def warnings(self) -> Sequence[Place]:
        """What the compiler said of the hand-in's own lines."""
        return ()

    def plainer_cause(self, bench: Bench, case: CaseT, failure: Failure) -> Failure | None:
        """If no case has produced an answer, try a simple change, such as an extra argument.

        Return a failure that names the change if it works.
        """
        return None

    def diagnosed(self, bench: Bench, case: CaseT, failure: Failure) -> Failure | None:
        """The same failure with its cause and its `places`, if watching the case shows them."""
        return None

    def output_repairs(self, bench: Bench, case: CaseT) -> Sequence[Repair]:
        """Return the deviations in wording that were accepted to read this case's right answer."""
        return ()

    def isolated(self) -> Self | None:
        """If cases share a process, return the slower variant that starts one for each case."""
        return None

    def stand_in(self, bench: Bench) -> tuple[Self, Bench] | None:
        """A far quicker way to run it, which may serve in the search for a smaller failure."""
        return None

    def for_timing(self, bench: Bench) -> Self | Failure:
        """This program with whatever else must be built before it is timed."""
        return self
