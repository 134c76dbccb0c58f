"""The toolchains of this machine, as a sandbox without an image sees them."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from grader.sandbox.backend import Spec
from grader.sandbox.toolkit import library_folder, toolkit_folders

SYSTEM = Path("/usr")
SYSTEM_PATH = ("/usr/local/bin", "/usr/bin", "/bin")
HARDWARE_FOLDERS = ("/sys/devices", "/sys/bus", "/sys/class", "/sys/module")
GPU_TOOLS = ("compute-sanitizer", "ncu")
GPU_CHOICE = ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER")
PASSED_VARIABLES = ("LD_LIBRARY_PATH", *GPU_CHOICE)


def python() -> str:
    """The grader's own interpreter, by a name that also leads to it inside a sandbox."""
    return str(_plain(sys.executable))


def links_to_python() -> Iterator[Path]:
    path = Path(python())
    while path.is_symlink():
        yield path
        path = _target(path)


def toolchain_folders(spec: Spec) -> list[Path]:
    """Folders outside the system's own, in the order of their place on PATH."""
    named = [folder for folder in spec.settings.toolchains if folder != SYSTEM]
    folders = [*named, *map(_plain, (sys.prefix, sys.base_prefix))]
    if cuda := _cuda_folder(spec):
        rivals = (at for at, folder in enumerate(folders) if (folder / "bin" / "nvcc").exists())
        folders.insert(next(rivals, len(folders)), cuda)
    folders += _gpu_tool_folders() if spec.gpu else []
    # Not every folder that a link lies in, which may be ~/.local or the home itself.
    prefixes = (_target(link).parent.parent for link in links_to_python())
    folders += [prefix for prefix in prefixes if any(prefix.glob("lib*/python3*/os.py"))]
    return [folder for folder in dict.fromkeys(folders) if folder != Path("/")]


def environment(spec: Spec) -> dict[str, str]:
    # /usr comes last, unless its nvcc must win over another.
    late = {SYSTEM} - {spec.toolkit.folder if spec.toolkit else None}
    folders = [folder for folder in toolchain_folders(spec) if folder not in late]
    path = [*map(str, map(_programs_of, folders)), *SYSTEM_PATH]
    variables = {"PATH": ":".join(path), "LANG": "C.UTF-8"} | _cuda_variables(spec)
    return variables | {name: os.environ[name] for name in PASSED_VARIABLES if name in os.environ}


def _plain(name: str | Path) -> Path:
    """Return the path without `..`, which may lead through a folder that the sandbox hides."""
    return Path(os.path.abspath(name))


def _target(link: Path) -> Path:
    return _plain(link.parent / link.readlink())


def _programs_of(folder: Path) -> Path:
    return folder if any((folder / tool).is_file() for tool in GPU_TOOLS) else folder / "bin"


def _gpu_tool_folders() -> list[Path]:
    """Find the GPU tools, which no wheel has in working order. A toolkit's `ncu` looks in /opt."""
    paths = filter(None, map(shutil.which, GPU_TOOLS))
    found = [Path(path).resolve().parent for path in paths]
    toolkits = [folder.parent if folder.name == "bin" else folder for folder in found]
    folders = [*toolkits, Path("/usr/local/cuda").resolve(), Path("/opt/nvidia/nsight-compute")]
    return [folder for folder in folders if folder.is_dir() and folder != Path.home()]


def _cuda_folder(spec: Spec) -> Path | None:
    if spec.toolkit:
        return spec.toolkit.folder
    return next(iter(toolkit_folders(spec.settings.toolchains)), None)


def _cuda_variables(spec: Spec) -> dict[str, str]:
    variables = {}
    if (cuda := _cuda_folder(spec)) and (libraries := library_folder(cuda)):
        # For a makefile that links with -lcudart. The wheels' own nvcc does not look there either.
        variables["LIBRARY_PATH"] = str(libraries)
        variables |= {"LD_RUN_PATH": str(libraries)} if spec.gpu else {}
    if spec.toolkit and spec.toolkit.compiler:
        variables["NVCC_PREPEND_FLAGS"] = f"-ccbin={spec.toolkit.compiler}"
    return variables
