"""Reading each source line's counts from Nsight Compute."""

import csv
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace

from grader.platforms.bench import Bench
from grader.platforms.cuda.kernel_reports import KernelReport, Stack
from grader.platforms.rule import MissingToolError, UnjudgedError
from grader.sandbox import Ending, Job
from grader.util.text import excerpt

LOG = "profile.csv"
LOG_BYTES = 32 << 20
# These are counted by instrumented code, so they are exact, whatever else the GPU is doing.
METRICS = {
    "inst_executed": "instructions",
    "thread_inst_executed_true": "lanes",
    "smsp__branch_targets_threads_divergent": "divergent",
    "memory_l1_tag_requests_global": "tags",
    "memory_l2_theoretical_sectors_global": "sectors",
    "memory_l2_theoretical_sectors_global_ideal": "ideal_sectors",
    "memory_l1_wavefronts_shared": "turns",
    "memory_l1_wavefronts_shared_ideal": "ideal_turns",
}
NOT_PERMITTED = "ERR_NVGPUCTRPERM"
COMMAND = (
    *("ncu", "--clock-control", "none", "--cache-control", "none", "--log-file", LOG, "--csv"),
    *("--page", "source", "--print-source", "cuda,sass", "--print-kernel-base", "mangled"),
    *("--metrics", ",".join([*METRICS, "memory_access_type"]), "--kernel-name-base", "mangled"),
    # A sample of the launches of its own kernels, since each takes a good part of a second.
    *("--kernel-id", "::regex:^(?!_ZN3cub|_ZN6thrust):^(1|4|16)$", "--launch-count", "10"),
    *("--kill", "yes"),
)
SLOWDOWN = 3
# A GPU serves one profiler at a time, and other hand-ins may be under way.
BUSY, ATTEMPTS = "resource was unavailable", 8
NOT_FOUND = 127


def profile(bench: Bench, job: Job) -> KernelReport:
    limits = job.limits.stretched(SLOWDOWN)
    job = replace(job, argv=[*COMMAND, *job.argv], limits=limits, collect=[LOG])
    for _ in range(ATTEMPTS):
        outcome = bench.sandbox.run(job)
        log = outcome.files.get(LOG, b"")[:LOG_BYTES].decode(errors="replace")
        if BUSY not in log:
            break
    if (report := read_profile(log)).counts:
        return report
    errors = [line for line in log.splitlines() if line.startswith("==ERROR==")]
    if outcome.status == NOT_FOUND:
        why = "it is not installed"
    elif outcome.ending != Ending.EXITED:
        why = "the program exceeds a limit while it is profiled"
    else:
        why = excerpt(errors[0].removeprefix("==ERROR== ")) if errors else "it saw no kernel"
    lacks_tool = outcome.status == NOT_FOUND or NOT_PERMITTED in log
    error = MissingToolError if lacks_tool else UnjudgedError
    raise error(f"Nsight Compute cannot read the kernels: {why}")


def read_profile(log: str) -> KernelReport:
    report = KernelReport()
    for kernel, instructions in _launches(log):
        for stack, row in instructions.values():
            report.count(kernel, stack).update(_counts(row))
        if instructions:
            entry = instructions[min(instructions)][1]
            report.count(kernel, ())["warps"] += _counts(entry)["instructions"]
    return report


Instructions = dict[str, tuple[Stack, Mapping[str, str]]]


def _launches(log: str) -> Iterator[tuple[str, Instructions]]:
    """An inlined instruction is listed under each line that led to it, also in other files."""
    kernel, path, line = "", "", 0
    header: list[str] = []
    paths: set[str] = set()
    instructions: Instructions = {}
    for row in csv.reader(each[:4000] for each in log.splitlines() if each.startswith('"')):
        match row:
            case ["File Path", path]:
                pass
            case ["Function Name", name]:
                if name != kernel or path in paths:
                    yield kernel, instructions
                    kernel, paths, instructions = name, set(), {}
                paths.add(path)
            case ["Line No", *_]:
                header = row
            case [number, *_] if number.isascii() and number.isdigit():
                line = int(number[:9])
            case ["", _, address, *_] if address.startswith("0x"):
                stack = instructions.get(address, ((), {}))[0]
                instructions[address] = (*stack, (path, line)), dict(zip(header, row, strict=False))
    yield kernel, instructions


def _counts(row: Mapping[str, str]) -> Counter[str]:
    cells = {name: row.get(metric, "").replace(",", "") for metric, name in METRICS.items()}
    c = Counter({name: int(text[:19]) for name, text in cells.items() if text.isdecimal()})
    # An instruction also counts as executed when its predicate is false in every lane.
    c["requests"] = min(c["instructions"], c.pop("tags", 0))
    c["accesses"] = c["requests"] + min(c["instructions"], c["ideal_turns"])
    c["access_lanes"] = c.pop("lanes", 0) * bool(c["accesses"])
    c["loads"] = c["requests"] * (row.get("memory_access_type") == "Load")
    return c
