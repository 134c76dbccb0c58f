"""Compare the warp calculator with a real GPU: `python -m benchmarks.warps`. Needs nvcc and ncu."""

import csv
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from benchmarks.side_by_side import ROOT, BenchmarkError, Target, console, print_targets, run
from reference import warps
from reference.warps import Gpu

PROBES = ROOT / "benchmarks" / "probes"
# The knee is where the measured curve reaches this share of its highest point.
KNEE_SHARE = 0.9
LAST_STRIDE = 33
WAVEFRONTS = "l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum"
CONFLICTS = "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum"
SECTORS = "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"


def build(name: str, folder: str) -> Path:
    program = Path(folder, name)
    run(["nvcc", "-O3", "-arch=native", PROBES / f"{name}.cu", "-o", program])
    return program


def knee(curve: dict[int, float]) -> float:
    level, points = KNEE_SHARE * max(curve.values()), [(0, 0.0), *curve.items()]
    after = next(at for at, (_, busy) in enumerate(points) if busy >= level)
    (left, low), (right, high) = points[after - 1], points[after]
    return left + (right - left) * (level - low) / (high - low)


def latency_hiding(gpu: Gpu, folder: str) -> list[Target]:
    first, *rows = run([build("latency_hiding", folder)]).splitlines()
    latency = round(float(first.split()[1]))
    curves: dict[int, dict[int, float]] = defaultdict(dict)
    for instructions, resident, rate in map(str.split, rows):
        curves[int(instructions)][int(resident)] = float(rate) * 32 / gpu.cores_per_sm
    targets = [Target("latency of a global read", latency, unit=" cycles")]
    for count, curve in curves.items():
        console.print(f"{count} instructions. Warps: busy as measured (as predicted)")
        points = (
            f"{resident}: {busy:.0%} ({warps.busy_share(gpu, latency, count, resident):.0%})"
            for resident, busy in curve.items()
        )
        console.print(",  ".join(points))
        predicted, measured = warps.hide_latency(gpu, latency, count).warps_needed, knee(curve)
        name = f"{count} instructions: knee at {measured:.1f} warps, predicted {predicted}, off by"
        targets.append(Target(name, 100 * abs(measured / predicted - 1), at_most=25, unit="%"))
    return targets


def memory(gpu: Gpu, folder: str) -> list[Target]:
    metrics = ",".join((WAVEFRONTS, CONFLICTS, SECTORS))
    profiler = ["ncu", "--csv", "--clock-control", "none", "--metrics", metrics]
    report = run([*profiler, build("strided_reads", folder), str(LAST_STRIDE)])
    rows = csv.DictReader(line for line in report.splitlines() if line.startswith('"'))
    counted = {(int(row["ID"]), row["Metric Name"]): float(row["Metric Value"]) for row in rows}
    misses = dict.fromkeys((WAVEFRONTS, CONFLICTS, SECTORS), 0)
    for stride in range(LAST_STRIDE + 1):
        words = warps.strided(stride)
        degree = warps.bank_conflicts(gpu, words).degree
        sectors = warps.global_transactions(gpu, words).count
        for metric, predicted in (
            (WAVEFRONTS, degree),
            (CONFLICTS, degree - 1),
            (SECTORS, sectors),
        ):
            if counted[stride, metric] != predicted:
                misses[metric] += 1
                console.print(
                    f"stride {stride}: {metric} {counted[stride, metric]}, not {predicted}"
                )
    names = {WAVEFRONTS: "shared-memory turns", CONFLICTS: "bank conflicts", SECTORS: "sectors"}
    return [
        Target(f"strides 0 to {LAST_STRIDE} with other {names[metric]}", count, at_most=0, unit="")
        for metric, count in misses.items()
    ]


def main() -> None:
    try:
        gpu = warps.local_gpu()
        console.print(gpu.card)
        with tempfile.TemporaryDirectory() as folder:
            print_targets(latency_hiding(gpu, folder))
            print_targets(memory(gpu, folder))
    except (BenchmarkError, warps.WarpsError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
