"""Describing CUDA toolkits, and finding them on this machine."""

import os
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

# Each holds nvcc's own compiler: in NVIDIA's layout, and in Debian's.
SIGNS = ("nvvm", "lib/nvidia-cuda-toolkit")
LIBRARY_FOLDERS = ("targets/*/lib", "lib64", "lib")
USUAL_PARENT = Path("/usr/local")


@dataclass(frozen=True)
class Toolkit:
    folder: Path | None
    """The folder that holds bin/nvcc. None stands for the toolkit of a container image."""
    version: tuple[int, int] = (0, 0)
    architectures: tuple[str, ...] = ()
    compiler: str | None = None
    """The command that compiles the host's code, if nvcc refuses the default GCC."""
    problem: str | None = None
    """Why the toolkit cannot build anything on this machine, if it cannot."""

    @property
    def name(self) -> str:
        return "CUDA {}.{}".format(*self.version)

    def __str__(self) -> str:
        return f"{self.name} in {self.folder or 'the image'}"


def toolkit_folders(named: Sequence[Path]) -> list[Path]:
    """List the toolkits in order of preference. A course that names one gets no other."""
    if chosen := [folder for folder in named if (folder / "bin" / "nvcc").exists()]:
        return chosen
    wheels = Path(sysconfig.get_path("purelib"), "nvidia", "cu13")
    programs = [Path(sys.prefix, "bin"), *map(Path, os.get_exec_path())]
    programs += [Path(home, "bin")] if (home := os.environ.get("CUDA_HOME")) else []
    programs += [USUAL_PARENT / "cuda/bin", *sorted(USUAL_PARENT.glob("cuda-*/bin"), reverse=True)]
    folders = [wheels, *(Path(os.path.realpath(each / "nvcc")).parent.parent for each in programs)]
    return list(filter(_is_toolkit, dict.fromkeys(folders)))


def library_folder(toolkit: Path) -> Path | None:
    """Where its runtime is, unless that is among the system's libraries."""
    found = (path for name in LIBRARY_FOLDERS for path in toolkit.glob(f"{name}/libcudart.so.*"))
    return next((path.parent for path in found), None)


def _is_toolkit(folder: Path) -> bool:
    has_sign = any(os.path.isdir(folder / sign) for sign in SIGNS)
    return has_sign and os.path.exists(folder / "bin" / "nvcc")
