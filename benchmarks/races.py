"""Measure what race detection costs: `python -m benchmarks.races [ROUNDS]`.

Each program runs in the emulator with the race detector and without, in turns. The hand-ins get
118,755 numbers. The kernels of probes/workloads.cu spend next to no time outside the emulator.
"""

import sys
import time
from dataclasses import replace
from functools import partial
from statistics import geometric_mean

from benchmarks.side_by_side import ROOT, BenchmarkError, Target, print_targets, ratio, take_turns
from grader.judging import make_plan
from grader.judging.benches import open_bench
from grader.model.course import load_course
from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.cuda import emulator
from grader.platforms.cuda.nvcc import Nvcc
from grader.platforms.cuda.program import CudaProgram
from grader.sandbox import Job
from reference.reduction.assignment import ASSIGNMENT

EXAMPLES = ("textbook", "gpu-median", "tree-and-bitonic", "managed-shuffles", "thrust")
WORKLOADS = ("add", "tree", "bitonic", "histogram", "multiply", "tiles")
MOST_RATIO, INSTRUCTIONS = 1.5, 10**10


def example_job(bench: Bench, example: str) -> Job:
    folder = ROOT / "submissions" / "reduction" / example
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    if not isinstance(program := ASSIGNMENT.build(bench, files, "main").made, CudaProgram):
        raise BenchmarkError(f"{example} does not build")
    return program.job(bench, ASSIGNMENT.task.watched_case(118_755, 1))


def workload_jobs(bench: Bench) -> dict[str, Job]:
    files = {"workloads.cu": (ROOT / "benchmarks/probes/workloads.cu").read_bytes()}
    if isinstance(built := Nvcc("workloads").build(bench, files).made, Failure):
        raise BenchmarkError(f"workloads.cu does not build:\n{built.output}")
    files = {"workloads": built.content}
    return {name: Job(["./workloads", name], bench.run_limits(), files) for name in WORKLOADS}


def seconds(bench: Bench, job: Job, analysis: emulator.Analysis) -> float:
    started = time.monotonic()
    outcome, report = emulator.run(bench.sandbox, job, bench.limits.build, INSTRUCTIONS, analysis)
    if not outcome.ok or report.has_race:
        raise BenchmarkError(f"{' '.join(job.argv)} fails: {report.stop or outcome.printed}")
    return time.monotonic() - started


def cost(bench: Bench, job: Job, rounds: int) -> float:
    seconds(bench, job, "")  # the first run may compile the emulator
    rivals = {
        "with": partial(seconds, bench, job, "races"),
        "without": partial(seconds, bench, job, ""),
    }
    return ratio(take_turns(rivals, rounds), "with", "without") or 0


def main() -> None:
    plan = make_plan(load_course(ROOT / "grader.toml"), "reduction", seed=0)
    rounds = int(sys.argv[1]) if sys.argv[1:] else 9
    try:
        with open_bench(plan) as own:
            bench = replace(own, gpu=None)
            jobs = {f"hand-in {name}": example_job(bench, name) for name in EXAMPLES}
            jobs |= {f"kernel {name}": job for name, job in workload_jobs(bench).items()}
            costs = {name: cost(bench, job, rounds) for name, job in jobs.items()}
    except BenchmarkError as error:
        sys.exit(str(error))
    costs["geometric mean"] = geometric_mean(costs.values())
    print_targets(Target(name, each, at_most=MOST_RATIO) for name, each in costs.items())


if __name__ == "__main__":
    main()
