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
    """One input, described in so few words that it fits on a command line."""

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
    """One round of a benchmark. The submission and the reference get the same one."""

    size: int
    cores: int
    seed: int
    sizes: tuple[tuple[str, int], ...] = ()
    """For a function's sizes, where the benchmark sets each apart."""
    is_brief: bool = field(default=False, compare=False)
    """No mark depends on it, so one call is enough."""

    @property
    def warm_up(self) -> Self:
        """As large, on another input, so that no answer can be kept from it."""
        return replace(self, seed=derive(self.seed, "warm-up"))


@dataclass(frozen=True)
class Timed:
    """One run. A time that the program printed never enters `seconds` or `parts`."""

    seconds: float
    parts: Mapping[str, float] = field(default_factory=dict)
    printed: Mapping[str, str] = field(default_factory=dict)
    unseen: float = 0.0
    """If the parts come from a clock inside the program: how much longer it took from outside."""
    bandwidth_share: float | None = None
    remark: str | None = None
    suspicion: str | None = None
    results: Sequence[NDArray[Any]] | None = None
    """If they have yet to be judged, by `Program.settle`."""


class Program(ABC, Generic[CaseT]):
    """A built submission: plain data that can run in any sandbox."""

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
        """The failure of a run that passed a limit or died of a signal."""
        return endings.stopped(outcome, subject)

    def extra_time(self, bench: Bench, alone: float, workers: int) -> float:
        """What a run on this machine is given, if its input alone would get so much."""
        return alone

    def time_alone(self, bench: Bench, trial: Trial) -> Timed | Failure:
        timed = self.prepare(bench, trial) or self.time(bench, trial)
        return timed if isinstance(timed, Failure) else self.settle(trial, timed) or timed

    def time_checked(self, bench: Bench, trial: Trial) -> Timed | Failure:
        """A run that needs no audit."""
        return self.time_alone(bench, trial)

    def audit(
        self, bench: Bench, rounds: Sequence[tuple[Trial, Timed]], ratio: float
    ) -> Failure | None:
        """Further runs, which show whether the rounds that gave this ratio did the work."""
        return None

    def bytes_moved(self, size: int) -> int | None:
        """The least traffic with main memory that the task takes, if there is such a bound."""
        return None

    def warnings(self) -> Sequence[Place]:
        """What the compiler said of the hand-in's own lines."""
        return ()

    def plainer_cause(self, bench: Bench, case: CaseT, failure: Failure) -> Failure | None:
        """If no case has had an answer yet: what would make it answer, found by trying that."""
        return None

    def diagnosed(self, bench: Bench, case: CaseT, failure: Failure) -> Failure | None:
        """The same failure with its cause and its `places`, if watching the case shows them."""
        return None

    def output_repairs(self, bench: Bench, case: CaseT) -> Sequence[Repair]:
        """What had to be forgiven in order to read its right answer to this case."""
        return ()

    def isolated(self) -> Self | None:
        """If cases share a process: the slower variant that starts one for each."""
        return None

    def stand_in(self, bench: Bench) -> tuple[Self, Bench] | None:
        """A far quicker way to run it, which may serve in the search for a smaller failure."""
        return None

    def for_timing(self, bench: Bench) -> Self | Failure:
        """This program with whatever else must be built before it is timed."""
        return self
