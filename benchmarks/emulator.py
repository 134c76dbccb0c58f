"""Time the emulation of a reduction: `python -m benchmarks.emulator [ROUNDS]`, without a GPU.

Each example's build, its whole `grader check` and its run on 118,755 numbers are timed in turns.
For comparison, it also times g++ on one loop over a warp for each PTX instruction of the kernels
that ran. That is the least that translating the PTX into C++ would cost.
"""

import re
import sys
import time
from collections.abc import Callable
from functools import partial

from benchmarks.rules import check
from benchmarks.side_by_side import (
    ROOT,
    BenchmarkError,
    Target,
    print_targets,
    print_times,
    ratio,
    take_turns,
)
from grader.judging import make_plan
from grader.judging.benches import open_bench
from grader.model.course import load_course
from grader.platforms.bench import Bench
from grader.platforms.cuda.emulated_watcher import EmulatedWatcher
from grader.platforms.cuda.program import CudaProgram
from grader.sandbox import Job
from reference.reduction.assignment import ASSIGNMENT
from reference.reduction.cases import ReductionCase

EXAMPLES = ("textbook", "gpu-median", "cpu-median", "thrust")
SMALL, LARGE = (ASSIGNMENT.task.watched_case(size, 1) for size in (480, 118_755))
MOST_RATIO, MOST_SECONDS = 5, 1
ENTRY = re.compile(rb"\.entry (\w+)\(.*?\n}", re.DOTALL)
INSTRUCTION = re.compile(rb"^(?:@\S+ )?[a-z][^\n]*;", re.MULTILINE)


def timed(action: Callable[[], object]) -> float:
    started = time.monotonic()
    action()
    return time.monotonic() - started


def translation(bench: Bench, program: CudaProgram[ReductionCase]) -> Job:
    watcher = EmulatedWatcher(bench, program, program.executable.content)
    ran = {name for case in (SMALL, LARGE) for name in watcher.launches(case).report.launches}
    source = "#include <cstdint>\n"
    # Inside an executable, PTX has a zero byte at the end of each line.
    kernels = {
        each[1].decode(): each[0]
        for each in ENTRY.finditer(program.executable.content.replace(b"\0", b"\n"))
    }
    for at, name in enumerate(sorted(ran)):
        if not (count := len(INSTRUCTION.findall(kernels.get(name, b"")))):
            raise BenchmarkError(f"the PTX of {name} was not found")
        loops = (
            f"for (int l = 0; l < 32; l++) r[{i + 2}][l] = r[{i + 1}][l] + r[{i // 2}][l];\n"
            for i in range(count)
        )
        source += f"void kernel{at}(uint32_t (*r)[32]) {{\n{''.join(loops)}}}\n"
    argv = ["g++", "-O2", "-march=native", "-shared", "-fPIC", "kernels.cpp"]
    return Job(argv, bench.limits.build, {"kernels.cpp": source.encode()})


def compile_translation(bench: Bench, job: Job) -> None:
    if not bench.sandbox.run(job).ok:
        raise BenchmarkError("the translation does not compile")


def measure(bench: Bench, example: str, rounds: int) -> list[Target]:
    folder = ROOT / "submissions" / "reduction" / example
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    build = partial(ASSIGNMENT.build, bench, files, "main")
    program = build().made
    if not isinstance(program, CudaProgram) or program.judge(bench, LARGE):
        raise BenchmarkError(f"{example} fails")
    rivals = {
        "build": partial(timed, build),
        "check": partial(check, "reduction", example, ROOT / "grader.toml"),
        "118,755 numbers": partial(timed, partial(program.judge, bench, LARGE)),
        "translating": partial(
            timed, partial(compile_translation, bench, translation(bench, program))
        ),
    }
    samples = take_turns(rivals, rounds)
    print_times(example, samples)
    slowest = max(samples["118,755 numbers"])
    return [
        Target(f"{example}: check over build", ratio(samples, "check", "build"), None, MOST_RATIO),
        Target(f"{example}: 118,755 numbers", slowest, at_most=MOST_SECONDS, unit=" s"),
    ]


def main() -> None:
    plan = make_plan(load_course(ROOT / "grader.toml"), "reduction", seed=0)
    if not plan.emulates:
        print("This machine has a GPU. Hide it with CUDA_VISIBLE_DEVICES=-1.")
        return
    rounds = int(sys.argv[1]) if sys.argv[1:] else 3
    try:
        with open_bench(plan) as bench:
            print_targets([t for example in EXAMPLES for t in measure(bench, example, rounds)])
    except BenchmarkError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
