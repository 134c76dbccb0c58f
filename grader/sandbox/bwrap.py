"""bubblewrap: this machine's toolchains, read-only, in new namespaces. It needs no daemon."""

import os
import secrets
import shutil
import subprocess
from functools import cache
from pathlib import Path

from grader.sandbox import host, remedies
from grader.sandbox.backend import SCRATCH, TRANSIENT_USERS, Channel, Spec, agent_command
from grader.sandbox.process import ProcessChannel
from grader.util.errors import MachineError
from grader.util.locating import package_folder

SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib64")
SYSTEM_FILES = (
    *("/etc/alternatives", "/etc/ld.so.cache", "/etc/nvcc.profile", "/etc/openmpi"),
    *host.HARDWARE_FOLDERS,
)
NAMESPACES = ("pid", "ipc", "uts", "cgroup-try")
NOBODY = "65534"
# WSL 2 has only /dev/dxg. Its driver lies in /usr/lib/wsl.
DEVICES, GPU_DEVICES = Path("/dev"), ("nvidia*", "dxg")


def start(spec: Spec) -> Channel:
    bwrap = shutil.which("bwrap")
    if bwrap is None:
        raise MachineError(remedies.NO_BUBBLEWRAP)
    argv = [bwrap, *(f"--unshare-{name}" for name in NAMESPACES)]
    argv += ["--unshare-net"] if spec.network_namespace else []
    argv += ["--as-pid-1", "--hostname", "localhost"]
    if os.geteuid() == 0:
        # A user namespace would only rename root, who could still read root's files. The agent
        # becomes a real user instead: its own, because the process limit counts by user.
        user = secrets.choice(TRANSIENT_USERS)
        argv += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
    else:
        user = None
        argv += ["--unshare-user", "--uid", NOBODY, "--gid", NOBODY]
    argv += _mounts(spec, sized="--size" in _usage(bwrap))
    argv += agent_command(host.python(), spec, user=user, limit_processes=True)
    return ProcessChannel(argv, host.environment(spec))


def _mounts(spec: Spec, sized: bool) -> list[str]:
    argv = ["--proc", "/proc", "--dev", "/dev"]
    for scratch in SCRATCH:
        argv += ["--size", str(spec.hard_disk_bytes)] if sized else []
        argv += ["--perms", "1777", "--tmpfs", scratch]
    for device in _gpu_devices() if spec.gpu else []:
        argv += ["--dev-bind", str(device), f"/dev/{device.name}"]
    for name in SYSTEM_FILES:
        argv += [*_parents(Path(name)), "--ro-bind-try", name, name]

    shown = [Path(name) for name in SYSTEM_FOLDERS] + host.toolchain_folders(spec)
    shown = [folder for folder in dict.fromkeys(shown) if folder.is_dir()]
    hidden = _private_inside(shown, spec)
    # Outer folders first, so that a toolchain inside a hidden folder shows, and the reverse.
    for path in sorted([*shown, *hidden], key=lambda path: len(path.parts)):
        if path in shown:
            argv += [*_parents(path), "--ro-bind", str(path), str(path)]
        elif path.is_dir():
            argv += ["--tmpfs", str(path)]
        else:
            argv += ["--ro-bind", os.devnull, str(path)]
    for link in host.links_to_python():
        if not any(folder in link.parents for folder in shown):
            argv += [*_parents(link), "--symlink", str(link.readlink()), str(link)]
    for folder in ("/", "/dev", *(str(path) for path in hidden if path.is_dir())):
        argv += ["--remount-ro", folder]
    return [*argv, "--chdir", "/"]


def _gpu_devices() -> list[Path]:
    return [device for pattern in GPU_DEVICES for device in sorted(DEVICES.glob(pattern))]


def _parents(path: Path) -> list[str]:
    """Create parent folders, which bubblewrap would close to an agent that changes its user."""
    return [word for parent in reversed(path.parents[:-1]) for word in ("--dir", str(parent))]


def _private_inside(shown: list[Path], spec: Spec) -> list[Path]:
    """Each private path, under every name by which a shown folder would reveal it."""
    packages = [package_folder(name) for name in ("grader", "reference")]
    private = [*spec.private, *packages, *(path.parent for path in packages if _in_checkout(path))]
    # conda's other environments may hold the references too.
    private += [folder / "envs" for folder in shown if (folder / "conda-meta").is_dir()]
    hidden = {
        folder / path.resolve().relative_to(folder.resolve())
        for path in [*private, Path.home()]
        for folder in shown
        if path.exists() and folder.resolve() in path.resolve().parents
    }
    return sorted(hidden - set(shown))


def _in_checkout(package: Path) -> bool:
    return (package.parent / "pyproject.toml").exists()


@cache
def _usage(bwrap: str) -> str:
    return subprocess.run([bwrap, "--help"], capture_output=True, text=True).stdout
