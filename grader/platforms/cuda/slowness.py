"""Finding why a CUDA program would be slow, from one emulated run and a model of the GPU."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple

from grader.model.results import Place, SlowdownCause
from grader.platforms.bench import Bench
from grader.platforms.compiled import Compiled
from grader.platforms.cuda import cost_model as cost
from grader.platforms.cuda import emulator, kernel_advice
from grader.platforms.cuda import kernel_rules as rules
from grader.platforms.cuda.cost_model import Counts
from grader.platforms.cuda.host_time import HostSample, host_samples
from grader.platforms.cuda.kernel_reports import HostCall, KernelReport, Seen, short_name
from grader.platforms.function_task import FunctionTask
from grader.platforms.places import distinct, place_of
from grader.platforms.profiling.code import Code
from grader.platforms.profiling.finding import Finding, Modelled
from grader.platforms.profiling.recordings import SAMPLES, read_recordings
from grader.platforms.profiling.sampling import UnprofiledError, sampler_for
from grader.platforms.profiling.tally import Tally, hot_lines
from grader.platforms.program import Case
from grader.platforms.rule import Rule, Ruling
from grader.platforms.task import Samples
from grader.sandbox import Files
from grader.util.text import counted, one_line
from reference.warps.gpus import WARP

AIMED_INSTRUCTIONS, MOST_INSTRUCTIONS = 20_000_000, 30_000_000
LEAST_SHARE, LEAST_SECONDS = 0.1, 10e-6
# Any program needs a few calls of each kind, and a kernel takes a moment however short it is.
FEW_CALLS, KERNEL_SECONDS = 8, 3e-6
ADVICE = {
    "host_work": "The GPU is idle meanwhile. Give this step to a kernel, or do without it.",
    "transfers": "Copy the input once and in one piece, keep it on the device between kernels, and "
    "fetch only the result.",
    "launches": "Do more in each launch: merge steps that stay within a block, and wait for the "
    "GPU only when the host needs a result. Allocate once, outside any loop.",
    "synchronisation": "Combine a block's results in shared memory first, and let it make one "
    "atomic update for each of them.",
}


class Advised(NamedTuple):
    cause: SlowdownCause
    rule: Rule
    judge: Callable[[Files, KernelReport], Ruling]
    count_name: str
    mended: Callable[[Counts], int]
    """What that count would be without the flaw."""


def _with_full_warps(c: Counts) -> int:
    return c["instructions"] * c["access_lanes"] // (WARP * c["accesses"] or 1) or c["instructions"]


def _without_idle_waits(c: Counts) -> int:
    return c["instructions"] - c["idle_waits"] * cost.INSTRUCTIONS_OF_A_WAIT


ADVISED = (
    Advised(
        "memory_access",
        rules.COALESCING,
        kernel_advice.coalescing,
        "sectors",
        itemgetter("ideal_sectors"),
    ),
    Advised(
        "memory_access",
        rules.BANK_CONFLICTS,
        kernel_advice.bank_conflicts,
        "turns",
        itemgetter("ideal_turns"),
    ),
    Advised(
        "imbalance", rules.DIVERGENCE, kernel_advice.divergence, "instructions", _with_full_warps
    ),
    Advised(
        "synchronisation",
        rules.IDLE_THREADS,
        kernel_advice.idle_threads,
        "instructions",
        _without_idle_waits,
    ),
)


def modelled(bench: Bench, program: Compiled[Any], built: bytes, samples: Samples[Any]) -> Modelled:
    """Model the largest input that is quick to emulate. `bench` must have no GPU."""
    task, cases = program.task, program.task.growing_cases(samples)
    for case in cases[1::-1]:
        if seen := _run(bench, program, built, case):
            break
    else:
        raise UnprofiledError("It takes too long to emulate.")
    lines = (line for kernel in seen.report.counts.values() for line in kernel.values())
    growth = AIMED_INSTRUCTIONS / max(1, sum(line["instructions"] for line in lines))
    most = growth * max(1, task.data_bytes(case))
    larger = [each for each in cases[cases.index(case) + 1 :] if task.data_bytes(each) <= most]
    if larger and (on_larger := _run(bench, program, built, larger[-1])):
        case, seen = larger[-1], on_larger

    code, calls = Code(bench, program.files, built), seen.report.calls
    code.disassemble()
    code.look_up(address for call in calls for address in call.stack)
    own = [call for call in calls if code.places(call.stack)]
    uploads = [call for call in own if call.kind == "upload"]
    first_use = max(uploads, key=lambda call: call.bytes / call.times, default=None)
    loaded_at = first_use.first_at if first_use else min((c.first_at for c in own), default=0)
    if isinstance(task, FunctionTask):
        loaded_at, needed = 0, 0 if task.on_device else task.data_bytes(case)
    else:
        needed = task.bytes_moved(case.complexity[0]) or task.data_bytes(case)
    recordings = read_recordings(seen.outcome.files)
    host = host_samples(recordings[0], code, loaded_at) if recordings else []
    model = _Model(program.files, code, seen.report, own, host, needed)
    return model.result(task.in_words(case), is_large=case == cases[-1])


def _run(bench: Bench, program: Compiled[Any], built: bytes, case: Case) -> Seen | None:
    job = program.job(bench, case, built)
    job, env = sampler_for(bench, 0).attached(job, job.env)
    job = replace(job, env=env, collect=[*job.collect, SAMPLES])
    seen = emulator.run(bench.sandbox, job, bench.limits.build, MOST_INSTRUCTIONS, "counts")
    return None if seen.report.stop or program.stopped(seen.outcome) else seen


@dataclass
class _Model:
    files: Files
    code: Code
    report: KernelReport
    calls: Sequence[HostCall]
    host: Sequence[HostSample]
    needed_bytes: int

    def result(self, seen_on: str, is_large: bool) -> Modelled:
        found = [self._host_work(), self._transfers(), self._launches()]
        found += [self._few_threads(), self._atomics()]
        least = max(LEAST_SHARE, LEAST_SECONDS / self.seconds)
        found = [each for each in found if each.share >= least] + list(self._advice())
        summary = (
            f"By a model of an H100, it takes about {1000 * self.seconds:.2g} ms on {seen_on}, "
            "without reading and printing."
        )
        if not any(each.share >= LEAST_SHARE for each in found):
            summary += " No flaw that the model knows costs a tenth of that" + (
                ", so it is near the limit." if is_large else ", but larger inputs may differ."
            )
        shares = ((places, seconds / self.seconds) for places, seconds in self._everything)
        return Modelled(summary, self.seconds, found, hot_lines(shares))

    @cached_property
    def seconds(self) -> float:
        return sum(seconds for _, seconds in self._everything) or KERNEL_SECONDS

    @cached_property
    def _everything(self) -> list[tuple[Sequence[Place], float]]:
        def whole(line: Counts, kernel: Counts) -> float:
            return cost.busy_seconds(line, kernel) + cost.latency_seconds(line, kernel)

        return [
            *((each.places, each.seconds) for each in self.host),
            *((self.code.places(each.stack), cost.call_seconds([each])) for each in self.calls),
            *((places, seconds) for _, places, seconds in self._in_kernels(whole)),
        ]

    @cached_property
    def _kernels(self) -> dict[str, Counts]:
        return {name: sum(lines.values(), Counter()) for name, lines in self.report.counts.items()}

    def _in_kernels(
        self, seconds: Callable[[Counts, Counts], float]
    ) -> Iterator[tuple[str, list[Place], float]]:
        for name, lines in self.report.counts.items():
            for stack, line in lines.items():
                places = distinct([place_of(self.files, *frame) for frame in stack])
                yield name, places, seconds(line, self._kernels[name])

    def _tally(self, seconds: Callable[[Counts, Counts], float], only: str = "") -> Tally:
        tally = Tally()
        for name, places, each in self._in_kernels(seconds):
            if each > 0 and only in ("", name):
                tally.add(places, each / self.seconds)
        return tally

    def _of_calls(self, *kinds: str) -> tuple[list[HostCall], Tally]:
        calls, tally = [each for each in self.calls if each.kind in kinds], Tally()
        for each in calls:
            places = self.code.places(each.stack)
            # A launch passes through a stub, which stands at the kernel's own line.
            stubs = sum(self._is_stub(place) for place in places[:-1]) * (each.kind == "launch")
            tally.add(places[stubs:], cost.call_seconds([each]) / self.seconds)
        return calls, tally

    def _is_stub(self, place: Place) -> bool:
        return "<<<" not in place.code and "Launch" not in place.code and self._is_kernels(place)

    def _is_kernels(self, place: Place) -> bool:
        before = self.files[place.file].split(b"\n")[max(0, place.line - 4) : place.line]
        return b"__global__" in b"".join(before)

    def _finding(self, cause: SlowdownCause, share: float, tally: Tally, evidence: str) -> Finding:
        return Finding(cause, share, tally.places(), evidence, ADVICE[cause])

    def _host_work(self) -> Finding:
        tally = Tally()
        for each in self.host:
            tally.add(each.places, each.seconds / self.seconds, each.call)
        evidence = (
            f"The host works{tally.where} for {1000 * tally.share * self.seconds:.2g} ms, which is "
            f"{tally.share:.0%} of the time."
        )
        return self._finding("host_work", tally.share, tally, evidence)

    def _transfers(self) -> Finding:
        calls, tally = self._of_calls("upload", "download")
        times, moved = sum(each.times for each in calls), sum(each.bytes for each in calls)
        seconds = max(0, times - FEW_CALLS) * cost.CALL_SECONDS["upload"]
        seconds += max(0, moved - self.needed_bytes) / cost.COPIED_BYTES_A_SECOND
        evidence = (
            f"It moves {moved:,} bytes between the host and the GPU{tally.where}, in "
            f"{times:,} cop{'y' if times == 1 else 'ies'}. The task needs {self.needed_bytes:,}."
        )
        return self._finding("transfers", seconds / self.seconds, tally, evidence)

    def _launches(self) -> Finding:
        kinds = {
            "launch": "launches a kernel",
            "wait": "waits for the GPU",
            "allocate": "allocates",
        }
        calls, tally = self._of_calls(*kinds)
        times = {kind: sum(c.times for c in calls if c.kind == kind) for kind in kinds}
        excess = {kind: count - FEW_CALLS for kind, count in times.items() if count > FEW_CALLS}
        seconds = sum(count * cost.CALL_SECONDS[kind] for kind, count in excess.items())
        what = " and ".join(f"{kinds[kind]} {counted(times[kind], 'time')}" for kind in excess)
        evidence = f"It {what}{tally.where}. Each takes some microseconds, however little it does."
        return self._finding("launches", seconds / self.seconds, tally, evidence)

    def _few_threads(self) -> Finding:
        found = [Finding("serial_section", 0, [], "", "")]
        for name, kernel in self._kernels.items():
            tally = self._tally(cost.latency_seconds, name)
            if launch := self.report.launches.get(name):
                evidence = (
                    f"The kernel {one_line(short_name(name))} works{tally.where} with at most "
                    f"{counted(launch.blocks, 'block')} of {counted(launch.threads, 'thread')}, "
                    f"so most of the {cost.SMS} SMs' lanes are idle."
                )
                share = tally.share - kernel["launches"] * KERNEL_SECONDS / self.seconds
                advice = rules.OCCUPANCY.advice
                found.append(Finding("serial_section", share, tally.places(), evidence, advice))
        return max(found, key=lambda each: each.share)

    def _atomics(self) -> Finding:
        tally = self._tally(lambda line, _: cost.atomic_seconds(line))
        evidence = (
            f"Atomic updates of global memory{tally.where} take {tally.share:.0%} of the time, "
            "because those of neighbouring addresses take turns."
        )
        return self._finding("synchronisation", tally.share, tally, evidence)

    def _advice(self) -> Iterator[Finding]:
        """What the rules advise, with its cost."""
        for cause, rule, judge, count, least in ADVISED:
            if (ruling := judge(self.files, self.report)).accuses:
                saved = sum(
                    max(cost.pipes(each)) - max(cost.pipes(Counter({**each, count: least(each)})))
                    for each in self._kernels.values()
                )
                share = max(0, saved) / self.seconds
                yield Finding(cause, share, ruling.places, ruling.evidence, rule.advice)
