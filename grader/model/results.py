"""The stored record of one graded submission: what was found, and apart from it what it scores."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Field

from grader.model.course import Kind
from grader.model.marks import Mark
from grader.model.stored import Stored

Status = Literal["passed", "failed", "flagged", "skipped"]
State = Literal["final", "provisional", "pending"]
SlowdownCause = Literal[
    "serial_section",
    "imbalance",
    "synchronisation",
    "false_sharing",
    "extra_work",
    "memory_access",
    "not_vectorised",
    "communication",
    "host_work",
    "transfers",
    "launches",
]
SECTIONS = ("correctness", "performance", "documentation")


class Machine(Stored):
    sandbox: str
    processor: str
    cores: int
    gpu: str | None
    emulated: bool = False
    """There was no GPU, and kernels ran on the CPU."""
    toolchain: list[str] = []
    node: str | None = None
    allocation: str | None = None
    """On a cluster: the node's name, and what Slurm was asked for."""

    @property
    def hardware(self) -> str:
        return " with ".join(filter(None, (self.processor, self.gpu)))


class Place(Stored):
    """A line of the hand-in."""

    file: str
    line: int
    code: str
    remark: str | None = None

    def saying(self, remark: str) -> Self:
        return self.model_copy(update={"remark": remark})


class Failure(Stored):
    """What went wrong in one build or run.

    Parameters:
        reason, message: A short code such as "wrong_answer", and a sentence for the student.
        expected, got, output: The right answer, the student's, and what was printed, if known.
        flagged: If this is True, a TA must decide, and the failure costs nothing until then.

    Example:
        Failure(reason="wrong_answer", message="The count is 1 too low.", expected="25", got="24")
    """

    reason: str
    message: str
    expected: str | None = None
    got: str | None = None
    output: str | None = None
    """An excerpt of what the compiler or the program printed."""
    places: list[Place] = Field(default=[], exclude=True)
    """The lines of the hand-in where it went wrong, if they are known."""
    flagged: bool = Field(default=False, exclude=True)
    """A person must decide, so it costs nothing."""
    explained: bool = Field(default=False, exclude=True)
    """The message names the cause, so the check's general hint would mislead."""
    symptom: str = Field(default="", exclude=True)
    """A smaller case must keep this and `reason`, so that the search stays on the same bug."""
    rivals: list[str] = Field(default=[], exclude=True)


class Counterexample(Stored):
    case: dict[str, Any]
    size: int
    input: str
    failure: Failure


class CheckResult(Stored):
    id: str
    title: str
    status: Status
    program: str | None = None
    kind: Kind | None = None
    """None for the steps that carry no marks themselves, such as the build."""
    reason: str | None = None
    message: str = ""
    output: str | None = None
    advice: str | None = None
    reproducer: str | None = None
    cases_run: int = 0
    found: Counterexample | None = None
    """The drawn case that cost the marks."""
    smallest: Counterexample | None = None
    blocked_by: str | None = None
    """The failed check that blocked this one, which then earns nothing.

    A check that was skipped without being blocked is pending.
    """
    lacks_tool: bool = False
    """It was skipped because this machine has no GPU or tool to judge it with."""
    places: list[Place] = []
    same_bug_as: str | None = None
    """The check that was charged for this failure, so that this one keeps its marks."""
    explains: list[str] = []
    """For a rule: the failed checks that the evidence blames on breaking it."""
    rivals: list[str] = []
    """The files between which a TA must choose."""
    machine: Machine | None = None
    """This is set for a timed step, and for a check that was repeated on another machine."""

    @property
    def is_timing(self) -> bool:
        return self.id.startswith("timed-")

    @property
    def is_pending(self) -> bool:
        """Its marks wait for a machine that can judge it."""
        return self.status == "skipped" and not self.blocked_by and self.kind != "advice"

    @property
    def is_advice(self) -> bool:
        """Whether this is a broken rule that carries no marks in the course."""
        return self.status == "passed" and self.reason is not None


class Round(Stored):
    submission: float
    reference: float


class BenchmarkResult(Stored):
    id: str
    ratio: float
    low: float
    high: float
    cores: int
    rounds: list[Round]
    size: int
    baseline_ratio: float | None = None
    """This is set for an estimate: the rounds ran the baseline, and this factor gave `ratio`."""
    reference_gain: float = 1.0
    """How many times faster this reference is than the one that thresholds are stated for."""
    neighbours: float = 0.0
    """The cores that other processes kept busy meanwhile."""
    gpu_shared: bool = False
    observed: dict[str, float] = {}
    """Seconds for the parts of the median run, where the assignment tells them apart."""
    printed: dict[str, str] = {}
    """The program's own times for those parts, in its own words."""
    bandwidth_share: float | None = None
    remark: str | None = None
    machine: Machine | None = None


class ScalingPoint(Stored):
    program: str
    cores: int
    seconds: float
    speed_up: float
    efficiency: float
    gain: float | None = None
    """How many times faster than the assignment's first program, on as many cores."""
    bandwidth_share: float | None = None


class Scaling(Stored):
    size: int
    workers: str
    """What the assignment runs on each core: a thread or a rank."""
    points: list[ScalingPoint]
    reference: list[ScalingPoint] = []
    peak_bandwidth: float | None = None
    """In bytes a second, read and written."""
    cut_short: list[str] = []
    """Why a program lacks some of its points."""
    machine: Machine | None = None


class Slowdown(Stored):
    """One reason why a right program is slow."""

    cause: SlowdownCause
    program: str
    places: list[Place]
    evidence: str
    advice: str
    seconds: float
    """An estimate of what mending it would save in one run."""
    share: float
    """The same saving, as a share of that run's time."""


class HotLine(Stored):
    file: str
    line: int
    share: float


class Profile(Stored):
    """Where one program's time goes."""

    program: str
    summary: str
    hot_lines: list[HotLine] = []
    workers: str = ""
    cores: int = 0
    input: str = ""
    seconds: float = 0.0
    """The time of the sampled run, whose input may be smaller than the benchmark's."""
    lanes: list[str] = []
    """For each worker, a letter for each moment: `w` works, `c` is in MPI, and `.` waits."""
    speed_up: float | None = None
    reference_speed_up: float | None = None
    most_speed_up: float | None = None


class Untimed(Stored):
    id: str
    forfeited: bool
    """True if the submission is to blame. Otherwise the marks are pending."""
    message: str
    blocked_by: str | None = None
    """The check or step that held it back, if it never ran."""


class Delivery(Stored):
    title: str
    state: Literal["found", "unclear", "missing", "none", "unwanted"]
    """`none` means rightly absent. `unwanted` means present, though it must not be handed in."""
    files: list[str]


class Documentation(Stored):
    deliverables: list[Delivery]
    warnings: list[Place]
    source_lines: int
    commented_lines: int


class Repair(Stored):
    id: str
    about: str
    cause: str
    """The error that the build gave before the repair."""
    change: str


class SuggestedFix(Stored):
    """A small edit with which the hand-in has passed fresh cases and the rules."""

    diff: str
    places: list[Place]
    """The lines that it changes, each with what is done there."""
    mends: list[str]
    """The checks and rules that lose marks now, and would pass with the edit."""
    correctness: float | None = None
    """What it would earn, before the deduction for accepting it. Scoring fills this in."""


class Keys(Stored):
    """Hashes of everything that decides the findings, except the hand-in and the machine."""

    checks: str
    each: dict[str, str]
    """One hash for the settings of each check and rule."""
    timing: str


class Flag(Stored):
    """A finding that a TA must decide on. It costs nothing until then."""

    id: str
    reason: str
    message: str
    subject: str
    """The hash of the code or the upload that it is about."""
    decision: Mark | None = None


class Preparation(Stored):
    """How a student's uploads, and a TA's patches and choices, became the hand-in."""

    version: str = ""
    notes: list[str] = []
    patches: list[Repair] = []
    flags: list[Flag] = []


class Cost(Stored):
    wall_seconds: float = 0.0
    program_seconds: float = 0.0
    """The time spent in compilers and measured programs, except those that timed out."""
    timeout_seconds: float = 0.0
    longest_build_seconds: float = 0.0
    diagnosis_seconds: float = 0.0
    run_limit_share: float = 0.0
    """The largest share of its time limit that any finished run used."""


class Findings(Stored):
    """All that was measured. No weight or threshold has entered it."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    student: str
    assignment: str
    hand_in: str
    sha256: str | None
    code_sha256: str | None = None
    """The hash of the files without reports and pictures, on which no check depends."""
    preparation: Preparation = Preparation()
    graded_at: datetime
    machine: Machine
    """The machine on which the checks ran."""
    checks: list[CheckResult]
    inapplicable: list[str] = []
    """Rules that do not apply to its language. The others share their points."""
    documentation: Documentation | None = None
    benchmarks: list[BenchmarkResult] = []
    untimed: list[Untimed] = []
    scaling: Scaling | None = None
    diagnosis: list[Slowdown] = []
    """The reasons why the program is slow, the costliest first."""
    profiles: list[Profile] = []
    repairs: list[Repair] = []
    notes: list[str] = []
    suggested_fix: SuggestedFix | None = None
    keys: Keys | None = None
    fault: str | None = None
    """What went wrong with the grader or the machine, leaving marks pending."""
    cost: Cost = Cost()

    @property
    def subject(self) -> str:
        return self.code_sha256 or self.sha256 or ""

    @property
    def left_to_chance(self) -> set[str]:
        """The emulated checks of a program that races. A GPU may well give other verdicts."""
        racy = {check.program for check in self.checks if check.reason == "data_race"}
        return {
            check.id
            for check in self.checks
            if check.program in racy and (check.machine or self.machine).emulated
        }

    @property
    def timed_on(self) -> list[Machine]:
        steps = [check.machine for check in self.checks if check.is_timing]
        machines = [each for each in [*(b.machine for b in self.benchmarks), *steps] if each]
        return [each for at, each in enumerate(machines) if each not in machines[:at]]


class Score(Stored):
    score: float | None
    max: float
    state: State
    why: str | None = None
    """Why it is not final."""
    set_by: str | None = None
    """The author and the reason, where a person has given it."""


class BenchmarkScore(Score):
    full_marks: float | None = None
    no_marks: float | None = None


class RubricScore(Score):
    about: str


class Lateness(Stored):
    submitted: datetime
    due: datetime
    """With any extension. Both are as the clocks of the time zone show them."""
    time_zone: str
    days: int


class LateDays(Stored):
    """A student's free late days for the term."""

    of: int
    spent: int = 0
    """The number of days spent on this assignment."""
    left: int


class Penalty(Stored):
    points: float
    why: str


class Record(Findings):
    name: str = ""
    sections: dict[str, Score]
    check_points: dict[str, Score]
    benchmark_points: dict[str, BenchmarkScore]
    deductions: dict[str, float] = {}
    """The points that each repair has taken from correctness."""
    rubric_points: dict[str, RubricScore] = {}
    marks: list[Mark] = []
    flags: list[Flag] = []
    lateness: Lateness | None = None
    late_days: LateDays | None = None
    penalties: list[Penalty] = []
    total: Score
    """The sum of all that has a score so far, less the penalties."""

    @property
    def undecided(self) -> list[Flag]:
        return [flag for flag in self.flags if not flag.decision]

    @property
    def failed(self) -> list[CheckResult]:
        return [check for check in self.checks if check.status == "failed"]
