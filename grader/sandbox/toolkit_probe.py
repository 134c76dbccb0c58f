"""Run in a sandbox: describes its nvcc in JSON, and finds a GCC that nvcc accepts."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

# The header that checks the compiler's version, without the rest of CUDA's.
CHECK = ("-E", "-x", "c++", "-D__CUDACC__", "-include", "crt/host_config.h", os.devnull)
TOO_NEW = re.compile(r"gcc versions later than (\d+)")


def nvcc(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["nvcc", *arguments], capture_output=True, text=True, errors="replace")


def older_compilers(newest: int) -> list[str]:
    """List older GCCs. The system's come before conda's, which has a C library of its own."""
    names = [*(f"g++-{version}" for version in range(newest, 6, -1)), "*-conda-linux-gnu-g++"]
    folders = list(map(Path, os.get_exec_path()))
    return [path.name for name in names for folder in folders for path in folder.glob(name)]


if __name__ == "__main__":
    if not (release := re.search(r"release (\d+)\.(\d+)", nvcc("--version").stdout)):
        sys.exit("nvcc does not say its version")
    refusal = TOO_NEW.search(nvcc(*CHECK).stderr)
    newest = int(refusal[1]) if refusal else None
    others = older_compilers(newest) if newest else []
    accepted = (each for each in others if nvcc("-ccbin", each, *CHECK).returncode == 0)
    description = {
        "version": [int(release[1]), int(release[2])],
        "architectures": nvcc("--list-gpu-code").stdout.split(),
        "needs_gcc": newest,
        "compiler": next(accepted, None),
    }
    print(json.dumps(description))
