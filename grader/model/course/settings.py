"""grader.toml as validated, typed values."""

import re
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"no regular expression: {error}") from None
    return pattern


def _is_zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{name!r} is not a time zone like America/New_York or UTC") from None
    return name


def _is_one_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("should be one line of plain text")
    return text


def _suit_sbatch(options: dict[str, bool | int | str]) -> dict[str, bool | int | str]:
    for name, value in options.items():
        if not re.fullmatch(r"[a-z]+(-[a-z]+)*", name):
            raise ValueError(f"{name!r} should be a long option of sbatch, spelt like mem-per-cpu")
        if name in OWN_SBATCH_OPTIONS:
            raise ValueError(f"the grader sets {name} itself")
        _is_one_line(str(value))
    return options


OWN_SBATCH_OPTIONS = {
    *("array", "dependency", "job-name", "output", "error", "signal", "chdir", "wrap", "wait"),
    *("nodes", "ntasks", "cpus-per-task", "time", "cluster", "clusters", "parsable"),
}

OneLine = Annotated[str, AfterValidator(_is_one_line)]
SbatchOptions = Annotated[dict[str, bool | int | str], AfterValidator(_suit_sbatch)]
Count = Annotated[int, Field(gt=0)]
Positive = Annotated[float, Field(gt=0)]
Weight = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(gt=0, le=1)]
Pattern = Annotated[str, AfterValidator(_compiles)]
WarningName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9+-]*$")]
Kind = Literal["core", "edge", "rule", "advice"]


class Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Sections(Table):
    correctness: Weight
    performance: Weight
    documentation: Weight

    @property
    def total(self) -> float:
        return sum((self.correctness, self.performance, self.documentation))


class RubricItem(Table):
    weight: Weight
    about: str
    enabled: bool = True


class Deadline(Table):
    due: datetime | None = None
    revisions_due: datetime | None = None
    time_zone: Annotated[str, AfterValidator(_is_zone)] | None = None
    grace_minutes: Weight
    daily_penalty: Annotated[float, Field(ge=0, le=1)]

    def on_the_wall(self, time: datetime) -> datetime:
        """Convert to local time, so that daylight saving does not change a count of days."""
        if time.tzinfo is None or self.time_zone is None:
            return time
        return time.astimezone(ZoneInfo(self.time_zone)).replace(tzinfo=None)

    @model_validator(mode="after")
    def _is_definite(self) -> Self:
        if self.due and not self.time_zone:
            raise ValueError('`due` needs a time_zone, such as "America/New_York"')
        if (later := self.revisions_due) and (
            not self.due or self.on_the_wall(later) < self.on_the_wall(self.due)
        ):
            raise ValueError("revisions_due needs a `due` that lies before it")
        return self


class SandboxSettings(Table):
    name: str
    image: str
    apptainer_image: Annotated[Path, Field(strict=False)] = Path("pargrade.sif")
    toolchains: list[Annotated[Path, Field(strict=False)]]

    @property
    def has_image(self) -> bool:
        return self.name in ("docker", "apptainer")


class Limits(Table):
    seconds: Positive
    memory_mb: Count
    processes: Count
    disk_mb: Count
    output_kb: Count

    @property
    def memory_bytes(self) -> int:
        return self.memory_mb << 20

    @property
    def disk_bytes(self) -> int:
        return self.disk_mb << 20

    @property
    def output_bytes(self) -> int:
        return self.output_kb << 10

    def stretched(self, factor: float) -> Self:
        return self.model_copy(update={"seconds": self.seconds * factor})


class StageLimits(Table):
    build: Limits
    run: Limits
    python_compile_seconds: Weight

    @property
    def ceiling(self) -> Limits:
        return Limits(**{name: max(value, getattr(self.run, name)) for name, value in self.build})


class HandInLimits(Table):
    max_mb: Count
    max_source_mb: Count = 16  # a run may keep a course from before this key
    max_files: Count
    max_nesting: Count


class RepairSettings(Table):
    about: str
    deduct: Weight = 0
    when: Pattern = ""
    edit: Literal["makefile", "sources"] | None = None
    replace: str = ""
    by: str = ""
    options: str = ""
    enabled: bool = True

    @model_validator(mode="after")
    def _can_be_applied(self) -> Self:
        if bool(self.edit) != bool(self.replace):
            raise ValueError("set both `edit` and `replace`, or neither")
        if bool(self.when) != bool(self.edit or self.options):
            raise ValueError("set `when` together with `edit` or `options`, or set none of them")
        replace, by, options = self.replace, self.by, self.options
        for group in re.compile(self.when).groupindex:
            replace, by, options = (t.replace(f"\\g<{group}>", "x") for t in (replace, by, options))
        if "\\g<" in options:
            raise ValueError("options names a group that `when` does not have")
        try:
            re.sub(replace, by, "")
        except (re.error, IndexError) as error:
            raise ValueError(f"replace and by are not a valid substitution: {error}") from None
        return self


class Building(Table):
    skipped_commands: list[Annotated[str, Field(pattern=r"^\w[\w.+-]*$")]]
    own_programs_seconds: Positive
    after_timeout: Share
    # These five keys have defaults, since an older run's copy of the course lacks them.
    c_standard: Literal["c99", "c11", "c17", "gnu99", "gnu11", "gnu17"] = "gnu17"
    cxx_standard: Literal["c++17", "c++20", "gnu++17", "gnu++20"] = "gnu++17"
    c_errors: list[WarningName] = []
    cxx_errors: list[WarningName] = []
    counted_warnings: list[str] = ["*"]
    repairs: dict[str, RepairSettings]


class Checking(Table):
    shrink_runs: Annotated[int, Field(ge=0)]
    shrink_seconds: Weight
    shrink_stops: Annotated[int, Field(ge=0)]
    after_timeout: Share
    after_timeouts: Share


class Fixing(Table):
    # This table has defaults, since an older run's copy of the course lacks it.
    seconds: Weight = 45
    deduct: Weight = 5


class Diagnosis(Table):
    # This table has defaults, since an older run's copy of the course lacks it.
    seconds: Weight = 4


class Emulation(Table):
    enabled: bool
    instructions_per_number: Count


class Timing(Table):
    against: Literal["reference", "baseline"]
    min_rounds: Annotated[int, Field(ge=3)]
    max_rounds: Count
    seconds: Positive
    seconds_in_doubt: Positive
    precision: Positive
    noisy: Positive
    neighbours: Positive
    lock_folder: Annotated[Path, Field(strict=False)]
    wait_seconds: Weight

    @model_validator(mode="after")
    def _rounds_in_order(self) -> Self:
        if self.max_rounds < self.min_rounds:
            raise ValueError("max_rounds must be at least min_rounds")
        return self


class Allocation(Table):
    """The resources that each Slurm job of a checking or timing pass asks for."""

    partition: OneLine | None = None
    cores: Count | None = None
    exclusive: bool
    minutes: Annotated[int, Field(ge=3)]  # Slurm's warning may come two before the end
    jobs: Count
    hand_ins: Count
    options: SbatchOptions = Field(default_factory=dict)


class Slurm(Table):
    sandbox: Literal["apptainer", "bwrap", "docker"]
    partition: OneLine | None = None
    account: OneLine | None = None
    gpus: Annotated[int, Field(ge=0)] | None = None
    retries: Annotated[int, Field(ge=0)]
    poll_seconds: Positive
    options: SbatchOptions = Field(default_factory=dict)
    checking: Allocation
    timing: Allocation


class CheckSettings(Table):
    kind: Literal["core", "edge"]
    weight: Weight
    cases: Count
    max_size: Count | None = None
    hidden: bool = False
    """A hidden check is graded, but left out of the students' kit."""
    enabled: bool = True


class RuleSettings(Table):
    kind: Literal["core", "rule", "advice"]
    weight: Weight
    cases: Count = 1
    enabled: bool = True

    @model_validator(mode="after")
    def _advice_is_free(self) -> Self:
        if self.kind == "advice" and self.weight:
            raise ValueError('advice has no weight; set kind = "rule" to give it marks')
        return self


class BenchmarkSettings(Table):
    weight: Weight
    size: Count
    sizes: dict[str, Annotated[int, Field(ge=0)]] = Field(default_factory=dict)
    """A function's separate sizes, if `size` was given as a table. `size` is then the largest."""
    cores: Count
    full_marks: Positive
    no_marks: Positive
    implausible_below: Weight = 0
    baseline_ratio: Positive | None = None
    enabled: bool = True

    @model_validator(mode="before")
    @classmethod
    def _sizes_apart(cls, table: Any) -> Any:
        if isinstance(table, dict) and isinstance(sizes := table.get("size"), dict):
            whole = [each for each in sizes.values() if isinstance(each, int)]
            return {**table, "size": max(whole, default=1), "sizes": sizes}
        return table

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> Self:
        if self.no_marks <= self.full_marks:
            raise ValueError("no_marks must be larger than full_marks")
        return self


class ScalingSettings(Table):
    size: Count
    cores: list[Count]
    seconds: Positive
    enabled: bool = True


class AssignmentSettings(Table):
    sections: Sections
    limits: StageLimits
    rubric: dict[str, RubricItem]
    deadline: Deadline
    checks: dict[str, CheckSettings]
    rules: dict[str, RuleSettings] = Field(default_factory=dict)
    benchmarks: dict[str, BenchmarkSettings] = Field(default_factory=dict)
    scaling: ScalingSettings | None = None
    slurm: Slurm | None = None

    @property
    def enabled_checks(self) -> dict[str, CheckSettings]:
        return {name: check for name, check in self.checks.items() if check.enabled}

    @property
    def enabled_rules(self) -> dict[str, RuleSettings]:
        return {name: rule for name, rule in self.rules.items() if rule.enabled}

    @property
    def enabled_benchmarks(self) -> dict[str, BenchmarkSettings]:
        return {name: benchmark for name, benchmark in self.benchmarks.items() if benchmark.enabled}

    @property
    def enabled_rubric(self) -> dict[str, RubricItem]:
        return {name: item for name, item in self.rubric.items() if item.enabled and item.weight}

    @property
    def timed_cores(self) -> int:
        return max((each.cores for each in self.enabled_benchmarks.values()), default=1)

    def is_core(self, check: str) -> bool:
        found = self.enabled_checks.get(check) or self.enabled_rules.get(check)
        return found is not None and found.kind == "core"

    def share_of_performance(self, benchmark: str) -> float:
        total = sum(each.weight for each in self.enabled_benchmarks.values())
        return self.benchmarks[benchmark].weight / (total or 1)

    @model_validator(mode="after")
    def _points_can_be_earned(self) -> Self:
        for section, table, entries in (
            ("correctness", "checks", self.enabled_checks),
            ("performance", "benchmarks", self.enabled_benchmarks),
        ):
            if table == "benchmarks" and not self.benchmarks:
                continue  # so speed is pending
            if getattr(self.sections, section) and not any(e.weight for e in entries.values()):
                raise ValueError(f"{section} has points, but none of its {table} has a weight")
        return self


class Course(Table):
    sections: Sections
    rubric: dict[str, RubricItem]
    deadline: Deadline
    sandbox: SandboxSettings
    limits: StageLimits
    hand_ins: HandInLimits
    building: Building
    checking: Checking
    fixing: Fixing = Fixing()
    diagnosis: Diagnosis = Diagnosis()
    emulation: Emulation
    timing: Timing
    slurm: Slurm | None = None
    """The settings for Slurm, which the students' kit leaves out."""
    assignments: dict[str, AssignmentSettings]
    path: Path
    text: str
    """The text of the course's own file. A run keeps a copy of it."""
    defaults: str
    """The text of the bundled defaults that the file overrides. A run keeps this too."""

    def with_sandbox(self, name: str) -> Self:
        return self.model_copy(update={"sandbox": self.sandbox.model_copy(update={"name": name})})
