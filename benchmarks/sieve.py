"""Compare the sieve references with each other and with primesieve.

    python -m benchmarks.sieve [--sweep] [--only 9|10|11] [--rounds N]

Every time is the program's own clock, so MPI's start and Numba's compiling stay outside it.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.side_by_side import (
    PEERS,
    ROOT,
    BenchmarkError,
    Rival,
    Samples,
    Target,
    console,
    print_targets,
    print_times,
    ratio,
    run,
    take_turns,
    usable_cores,
)

# The number of primes up to 10^k, as published (OEIS A006880).
PRIME_COUNTS = {9: 50_847_534, 10: 455_052_511, 11: 4_118_054_813}
STAGES = ("sieve1", "sieve2", "sieve3")
SWEEP_KIB = (8, 16, 32, 64, 128, 256, 1024)
SOURCES = ROOT / "reference" / "sieve"

ENVIRONMENT = {
    **os.environ,
    # An MPI beside this Python is the one that its mpi4py loads, so it comes first.
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
}


class Sieves:
    """Builds the references in a folder and runs them on every core."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.peak_megabytes: dict[str, float] = {}
        shutil.copytree(SOURCES / "native", folder, dirs_exist_ok=True)
        run(["make", "--always-make", "-C", folder, *STAGES], ENVIRONMENT)
        run(["g++", "-O2", PEERS / "peak_memory.cpp", "-o", folder / "peak_memory"])

    def launch(self, *command: str | Path) -> tuple[str, float]:
        """Return the output, and the peak memory of the largest rank in MB."""
        # Ranks are unbound, like primesieve's threads. Open MPI gives a hyperthread no slot.
        mpiexec = ["mpiexec", "-n", str(usable_cores()), "--bind-to", "none", "--oversubscribe"]
        output = run([*mpiexec, self.folder / "peak_memory", *command], ENVIRONMENT)
        return output, max(map(int, re.findall(r"Peak KiB: (\d+)", output))) * 1024 / 1e6

    def command(self, name: str) -> list[str | Path]:
        if name.endswith(".py"):
            return [sys.executable, SOURCES / "python" / name]
        return [self.folder / name]

    def time(self, name: str, exponent: int, *options: str) -> float:
        output, megabytes = self.launch(*self.command(name), str(10**exponent), *options)
        self.peak_megabytes[name] = max(megabytes, self.peak_megabytes.get(name, 0))
        check_count(name, exponent, number_in(output, r"(\d+) primes are"))
        return number_in(output, r"Total elapsed time: *([\d.]+)")


def number_in(output: str, pattern: str) -> float:
    found = re.search(pattern, output, re.MULTILINE)
    if found is None:
        raise BenchmarkError(f"nothing matches {pattern!r} in:\n{output}")
    return float(found[1])


def check_count(name: str, exponent: int, count: float) -> None:
    if count != PRIME_COUNTS[exponent]:
        raise BenchmarkError(
            f"{name} counted {count:.0f} primes up to 10^{exponent}, not {PRIME_COUNTS[exponent]}"
        )


def time_primesieve(exponent: int) -> float:
    output = run(["primesieve", str(10**exponent), f"--threads={usable_cores()}", "-q", "--time"])
    check_count("primesieve", exponent, number_in(output, r"^(?:Primes: )?(\d+)$"))
    return number_in(output, r"Seconds: ([\d.]+)")


def time_stages(sieves: Sieves, stages: tuple[str, ...], exponent: int, rounds: int) -> Samples:
    names = [stage + suffix for stage in stages for suffix in ("", ".py")]
    rivals: dict[str, Rival] = {name: partial(sieves.time, name, exponent) for name in names}
    if shutil.which("primesieve"):
        rivals["primesieve"] = partial(time_primesieve, exponent)
    samples = take_turns(rivals, rounds)
    print_times(f"n = 10^{exponent}, {usable_cores()} ranks, counts as published", samples)
    return samples


def speed_targets(samples: Samples, exponent: int) -> list[Target]:
    def target(slower: str, faster: str, least: float | None, most: float | None) -> Target:
        measured = ratio(samples, slower, faster)
        return Target(f"10^{exponent}: {slower} / {faster}", measured, least, most)

    targets = []
    for suffix in ("", ".py"):
        if "sieve1" in samples:
            targets.append(target(f"sieve1{suffix}", f"sieve2{suffix}", 2, None))
        most = 1 if exponent < 11 and not suffix else None
        targets.append(target(f"sieve3{suffix}", "primesieve", None, most))
    return targets + [target(f"{s}.py", s, None, 1.5) for s in STAGES if s in samples]


def memory_targets(sieves: Sieves) -> list[Target]:
    """Measure how much more memory a rank of sieve3 took at most than in an almost empty run."""
    _, mpi = sieves.launch(*sieves.command("sieve3"), "2")
    _, numba = sieves.launch(*sieves.command("sieve3.py"), "2")
    _, mpi4py = sieves.launch(sys.executable, "-c", "from mpi4py import MPI")
    native, python = sieves.peak_megabytes["sieve3"], sieves.peak_megabytes["sieve3.py"]
    return [
        Target("sieve3 above MPI", native - mpi, at_most=64, unit=" MB"),
        Target("sieve3.py above MPI and Numba", python - numba, at_most=64, unit=" MB"),
        Target("sieve3.py above MPI alone", python - mpi4py, unit=" MB"),
    ]


def compare(sieves: Sieves, exponents: list[int], rounds: int) -> None:
    if not shutil.which("primesieve"):
        console.print("Going on without primesieve, which is not installed (Debian: primesieve).")
    targets = []
    for exponent in exponents:
        stages = STAGES if exponent == 9 else ("sieve3",)
        # The run to 10^11 is there for its count and its memory, so one round is enough.
        samples = time_stages(sieves, stages, exponent, rounds if exponent < 11 else 1)
        targets += speed_targets(samples, exponent)
    print_targets(targets + memory_targets(sieves))


def sweep(sieves: Sieves, exponents: list[int], rounds: int) -> None:
    """Sweep the native programs. The Python ones run the same loops and take the same sizes."""
    for exponent in exponents:
        for stage in ("sieve2", "sieve3") if exponent == 9 else ("sieve3",):
            rivals: dict[str, Rival] = {
                f"{kib} KiB": partial(sieves.time, stage, exponent, str(kib * 1024))
                for kib in SWEEP_KIB
            }
            title = f"{stage} by tile size, n = 10^{exponent}, {usable_cores()} ranks"
            print_times(title, take_turns(rivals, rounds))


def main() -> int:
    parser = argparse.ArgumentParser(description="Time the sieve references and primesieve.")
    parser.add_argument("--sweep", action="store_true", help="try tile sizes instead")
    parser.add_argument("--only", type=int, choices=PRIME_COUNTS, help="run only n = 10^ONLY")
    parser.add_argument("--rounds", type=int, default=3, help="timed runs of each rival")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    exponents = [options.only] if options.only else [9, 10] if options.sweep else [9, 10, 11]
    try:
        with tempfile.TemporaryDirectory() as folder:
            (sweep if options.sweep else compare)(Sieves(Path(folder)), exponents, options.rounds)
    except BenchmarkError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
