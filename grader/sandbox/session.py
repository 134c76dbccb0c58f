"""A started sandbox. Starting one is slow, so it runs many jobs, each from a clean slate."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from importlib import import_module
from typing import Self

from grader.model.course import Limits
from grader.sandbox import remedies
from grader.sandbox.backend import Channel, Spec
from grader.sandbox.inside import wire
from grader.sandbox.jobs import Binding, Ending, Files, Job, Outcome
from grader.util.errors import MachineError

BACKENDS = {
    "bwrap": "bwrap",
    "docker": "docker",
    "apptainer": "apptainer",
    "user": "user",
    "none": "unconfined",
}
WEAK_SANDBOXES = {
    "user": "Programs run as a separate user, without namespaces. They can reach "
    "any file that is open to all users.",
    "none": "No sandbox: submissions can reach your files and the network.",
}
# Some clusters turn network namespaces off. Trying is the only sure way to find out.
NETWORK_NAMESPACE_OPTIONAL = ("bwrap", "apptainer")
# How far a busy machine may stretch a job, and how much later the agent's answer may come.
MOST_STRETCH, SPARE_SECONDS = 10, 120
SECONDS_OF_GRACE = 60
# A launcher or a driver may give up by a clock of its own after a longer pause.
HARMLESS_PAUSE_SECONDS = 1
# A program that has computed for this share of its time has not been waiting for the machine.
CONFIRMING_SHARE = 0.8
HANGS = (Ending.TIMEOUT, Ending.READS_INPUT)


@dataclass
class Ledger:
    """Where the time went."""

    program_seconds: float = 0.0
    timeout_seconds: float = 0.0
    paused_seconds: float = 0.0
    longest: dict[Limits, float] = field(default_factory=dict)
    """The longest job that finished in time, for each set of limits."""
    timed_out: set[Limits] = field(default_factory=set)
    incidents: set[str] = field(default_factory=set)
    _counted_until: float = 0.0

    def add_time(self, outcome: Outcome) -> None:
        """Add a job's time. Time in which sandboxes ran side by side counts once."""
        now = time.monotonic()
        seconds, self._counted_until = min(outcome.seconds, now - self._counted_until), now
        self.paused_seconds += outcome.paused_seconds
        if outcome.ending in HANGS:
            self.timeout_seconds += seconds
        else:
            self.program_seconds += seconds

    def add(self, outcome: Outcome) -> None:
        self.add_time(outcome)
        self.incidents.update(outcome.incidents)
        if outcome.ending in HANGS:
            self.timed_out.add(outcome.limits)
        else:
            counted = outcome.counted - outcome.excused
            self.longest[outcome.limits] = max(counted, self.longest.get(outcome.limits, 0))


class Sandbox:
    def __init__(self, spec: Spec, ledger: Ledger | None = None) -> None:
        self.spec = spec
        self.ledger = ledger or Ledger()
        self.paused: Job | None = None
        """The job that is waiting for `resume`, if any."""
        self.resumed = False
        """Whether that job has been resumed before."""
        self.cpu_seconds = 0.0
        """The CPU time of the agent and of all that it has run."""
        self._channel: Channel | None = None
        self._connects = False
        self._collecting: tuple[list[str], dict[str, bytes]] = [], {}

    def __enter__(self) -> Self:
        try:
            self._start(self.spec)
        except MachineError:
            if self.spec.settings.name not in NETWORK_NAMESPACE_OPTIONAL:
                raise
            self._start(replace(self.spec, network_namespace=False))
        return self

    def __exit__(self, *_: object) -> None:
        self._close()

    def run(self, job: Job) -> Outcome:
        """Start a job, which ends a paused one. A job without a command resumes it instead.

        After an unconfirmed failure a job runs once more. Only its caller can repeat a resumed one.
        Raises MachineError if the machine is too busy to tell whether the job keeps to its time.
        """
        patterns, collected = self._collecting
        wider = replace(job, collect=[*job.collect, *patterns])
        outcome = self._attempt(wider)
        if job.argv and outcome.unconfirmed:
            self.ledger.add_time(outcome)
            outcome = self._attempt(wider)
        for name, content in outcome.files.items():
            if any(fnmatchcase(name, pattern) for pattern in patterns):
                collected[name] = collected.get(name, b"") + content
        self.resumed = not job.argv
        if outcome.ending != Ending.PAUSED:
            self.paused = None
        elif job.argv:
            self.paused = job
        self.ledger.add(outcome)
        return outcome

    def resume(
        self,
        limits: Limits,
        files: Files | None = None,
        collect: Sequence[str] = (),
        bind: Binding = None,
        grace: float = 0.0,
    ) -> Outcome:
        """The files are put in place before the clock starts, while the program is still frozen."""
        return self.run(
            Job((), limits, files or {}, collect=collect, pauses=True, bind=bind, grace=grace)
        )

    @contextmanager
    def collecting(self, pattern: str) -> Iterator[Files]:
        """While this is open, every job also collects these files. Files of one name are joined."""
        self._collecting = [pattern], {}
        try:
            yield self._collecting[1]
        finally:
            self._collecting = [], {}

    def require_connections(self) -> None:
        """Raises MachineError if a job's processes cannot connect to each other."""
        if not self._connects:
            raise MachineError(remedies.NO_CONNECTIONS)

    def has_served(self, server: Job) -> bool:
        """Whether this job is paused after at least one request, and so is warm."""
        return self.paused == server and self.resumed

    def peek(self, pid: int, addresses: Sequence[int], size: int) -> bytes:
        """Read pieces of the paused program's memory. The result is short if some do not exist."""
        return self._reach_into({"peek": [pid, list(addresses), size]}, {})[1]["memory"]

    def poke(self, places: Sequence[tuple[int, int]], content: bytes) -> bool:
        """Write into the paused program's processes, each at its address.

        Return False on failure.
        """
        report, _ = self._reach_into({"poke": list(places)}, {"memory": content})
        return bool(places) and "written" in report

    def _reach_into(self, request: wire.Header, files: Files) -> tuple[wire.Header, Files]:
        report, files = self._exchange(request, files, 0)
        if report.get("denied"):
            raise MachineError(
                "The sandbox may not reach the timed program's memory. Either the program forbids "
                "it, or the sysctl kernel.yama.ptrace_scope is above 1."
            )
        return report, files

    def _start(self, spec: Spec) -> None:
        self._channel = import_module(f"grader.sandbox.{BACKENDS[spec.settings.name]}").start(spec)
        greeting, _ = self._exchange(None, {}, 0)
        self.cpu_seconds, self._connects = greeting["cpu_seconds"], greeting["connects"]

    def _attempt(self, job: Job) -> Outcome:
        started, header = time.monotonic(), _header(job)
        report, files = self._exchange(header, job.files, header["longest_wait"])
        used, self.cpu_seconds = report["cpu_seconds"] - self.cpu_seconds, report["cpu_seconds"]
        if report["ending"] == "starved":
            self.paused = None
            raise MachineError(
                f"The machine is too busy. In {report['seconds']:.0f} s, a program got only "
                f"{report['counted']:.1f} s of its cores. Grade it again when fewer processes run."
            )
        as_reported = ("status", "spawned", "counted", "excused", "read_input", "incidents")
        outcome = Outcome(
            ending=Ending(report["ending"]),
            seconds=min(report["seconds"], time.monotonic() - started),
            stdout=files.pop("stdout").decode(errors="replace"),
            stderr=files.pop("stderr").decode(errors="replace"),
            files={name.removeprefix("/"): content for name, content in files.items()},
            limits=job.limits,
            paused_seconds=report["paused"] if report["paused"] > HARMLESS_PAUSE_SECONDS else 0,
            **{name: report[name] for name in as_reported},
        )
        idled = outcome.ending in HANGS and used < CONFIRMING_SHARE * outcome.counted
        interrupted = outcome.paused_seconds > 0 and not outcome.ok
        return replace(outcome, unconfirmed=idled or interrupted)

    def _exchange(
        self, request: wire.Header | None, files: Files, seconds: float
    ) -> tuple[wire.Header, dict[str, bytes]]:
        channel = self._channel
        assert channel is not None, "a sandbox is used inside `with`"
        try:
            if request:
                wire.send(channel.write, request, files)
            return wire.receive(lambda size: channel.read(size, seconds + SECONDS_OF_GRACE))
        except (EOFError, OSError) as error:
            said = self._close().strip() or "it gave no reason"
            what = "stopped answering" if request else "did not start"
            name = self.spec.settings.name
            remedy = "" if request else remedies.for_a_failed_start(name, said)
            raise MachineError(f"The {name} sandbox {what}: {said}\n{remedy}".strip()) from error
        except BaseException:
            self._close()
            raise

    def _close(self) -> str:
        channel, self._channel = self._channel, None
        return channel.close() if channel else ""


def _header(job: Job) -> wire.Header:
    names = ("seconds", "memory_bytes", "processes", "disk_bytes", "output_bytes")
    return {
        "argv": list(job.argv),
        "env": dict(job.env),
        "collect": list(job.collect),
        "pauses": job.pauses,
        "bind": job.bind,
        "grace": job.grace,
        "longest_wait": MOST_STRETCH * (job.limits.seconds + job.grace) + SPARE_SECONDS,
        "own_programs_seconds": job.own_programs_seconds,
        "limits": {name: getattr(job.limits, name) for name in names},
    }
