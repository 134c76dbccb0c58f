"""Check that a GPU gives the marks that the emulator calls final, and time both.

On a machine with a GPU: `python -m benchmarks.agreement [FOLDER [NAME...]]`. The folder holds
reductions, each with an expected.toml, and is submissions/reduction by default.
"""

import sys
from pathlib import Path

from benchmarks.side_by_side import ROOT, Target, print_targets
from grader.judging import check_hand_in, make_plan
from grader.judging.examples import example_hand_ins
from grader.model.course import load_course
from grader.model.results import Record
from grader.model.scoring import score
from grader.sandbox.gpu import NoGpu


def summary(record: Record) -> str:
    correctness = record.sections["correctness"]
    return f"{correctness.score} {correctness.state} in {record.cost.wall_seconds:.0f} s"


def main() -> None:
    course = load_course(ROOT / "grader.toml")
    on_gpu = make_plan(course, "reduction", seed=0)
    if on_gpu.host.no_gpu:
        sys.exit(f"This needs a GPU: {on_gpu.host.no_gpu}")
    plans = on_gpu.with_host(gpu=NoGpu("it is left out")), on_gpu
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "submissions" / "reduction"
    differing, emulated_seconds, gpu_seconds = 0, 0.0, 0.0
    with example_hand_ins(folder, sys.argv[2:]) as examples:
        for hand_in, _ in examples:
            emulated, real = (score(check_hand_in(p, hand_in).findings, course) for p in plans)
            mark = emulated.sections["correctness"]
            differs = mark.state == "final" and mark != real.sections["correctness"]
            verdict = ", which DIFFERS" * differs
            print(f"{hand_in.student}: {summary(emulated)}; on the GPU {summary(real)}{verdict}")
            differing += differs
            emulated_seconds += emulated.cost.wall_seconds
            gpu_seconds += real.cost.wall_seconds
    print_targets(
        [
            Target("final marks that differ", differing, at_most=0, unit=""),
            Target("checking on the GPU over emulated", gpu_seconds / emulated_seconds),
        ]
    )


if __name__ == "__main__":
    main()
