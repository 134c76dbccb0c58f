"""Compare the emulator with an earlier commit's: `python -m benchmarks.emulator_since [COMMIT]`.

Both run the kernels of probes/workloads.cu in turns, outside any sandbox. The time of a run without
kernels is taken off.
"""

import contextlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.races import WORKLOADS
from benchmarks.side_by_side import ROOT, Target, print_targets, run, take_turns

ROUNDS, LEAST_GAIN = 7, {"tiles": 3}


def built(sources: Path) -> Path:
    asking = ["nvcc", "--dryrun", "-E", "-x", "cu", "/dev/null"]
    said = subprocess.run(asking, capture_output=True, text=True).stderr
    headers = {"CPATH": os.pathsep.join(re.findall(r'"-I([^"]+)"', said))}
    run(["make", "-j2", "-C", sources, "-f", "library.mk"], os.environ | headers)
    return sources / "built"


def seconds(program: Path, library: Path, workload: str) -> float:
    environment = {"LD_PRELOAD": str(library), "EMULATOR_INSTRUCTIONS": str(10**10)}
    started = time.perf_counter()
    run([program, workload], environment)
    return time.perf_counter() - started


def main(folder: Path, commit: str) -> None:
    run(["git", "-C", ROOT, "archive", "-o", folder / "then.tar", commit, "grader"])
    shutil.unpack_archive(folder / "then.tar", folder / "then")
    now = shutil.copytree(ROOT / "grader/platforms/cuda/emulator", folder / "now")
    libraries = {"then": built(next(folder.glob("then/**/library.mk")).parent), "now": built(now)}
    flags = ["-arch=sm_90", "-cudart", "shared", "-no-compress"]
    run(["nvcc", *flags, ROOT / "benchmarks/probes/workloads.cu", "-o", folder / "workloads"])
    rivals = {
        f"{when} {name}": partial(seconds, folder / "workloads", library, name)
        for when, library in libraries.items()
        for name in ("nothing", *WORKLOADS)
    }
    times = {name: median(each) for name, each in take_turns(rivals, ROUNDS).items()}

    def gain(name: str) -> float:
        then, now = (times[f"{when} {name}"] - times[f"{when} nothing"] for when in libraries)
        return then / now

    print_targets(Target(f"{n}: then / now", gain(n), LEAST_GAIN.get(n)) for n in WORKLOADS)


if __name__ == "__main__":
    # The emulator writes its report into the working folder.
    with tempfile.TemporaryDirectory() as name, contextlib.chdir(name):
        main(Path(name), sys.argv[1] if sys.argv[1:] else "3b119db")
