"""What to do when a sandbox cannot start, in words that need no checkout and no manual."""

import os
import re
import shlex
import shutil
from pathlib import Path

SETTINGS = Path("/proc/sys")
CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))
ABOUT_NAMESPACES = re.compile(r"namespace|[ug]id.map|setgroups|pivot_root|mount proc", re.I)
# Where the image's sources lie in a wheel, and in a checkout. A kit has neither.
IMAGE_SOURCES = (Path(__file__).parent / "image", Path(__file__).parents[2])
IMAGE_FILES = ("Dockerfile", "requirements.lock")

NO_BUBBLEWRAP = """\
bubblewrap is not installed. Run
    sudo apt-get update && sudo apt-get install bubblewrap
or, without root, `conda install -c conda-forge bubblewrap`."""
NO_CONNECTIONS = """\
MPI cannot start, because this sandbox has no network namespace and cannot give it a private \
loopback instead. That takes Linux 5.9 or later, the sysctl kernel.yama.ptrace_scope below 2, and \
no other seccomp supervisor. On WSL 2, take networkingMode=mirrored out of .wslconfig and run \
`wsl --shutdown`. Elsewhere, use `--sandbox bwrap` where user.max_net_namespaces is above 0. \
For code that you wrote yourself, `--sandbox none` works too."""
OWN_CODE = "Without root, `--sandbox none` can still check code that you wrote yourself."


def for_a_failed_start(sandbox: str, said: str) -> str:
    """Return advice for a sandbox that failed to start, or "" if the cause is not known."""
    if sandbox not in ("bwrap", "apptainer") or not ABOUT_NAMESPACES.search(said):
        return ""
    if any(mark.exists() for mark in CONTAINER_MARKS):
        return "A container may not make namespaces. As its root, use `--sandbox user`."
    if _setting("user.max_user_namespaces") == "0":
        return _namespaces_are_off("user.max_user_namespaces=15000")
    if _setting("kernel.unprivileged_userns_clone") == "0":
        return _namespaces_are_off("kernel.unprivileged_userns_clone=1")
    if _setting("kernel.apparmor_restrict_unprivileged_userns") == "1":
        return _apparmor_denies(sandbox)
    return f"This machine does not let {sandbox} make namespaces. {OWN_CODE}"


def build_image(tag: str) -> str:
    """Return a sentence that says how to build the image."""
    for folder in IMAGE_SOURCES:
        if all((folder / name).exists() for name in IMAGE_FILES):
            return f"Build it with `{shlex.join(['docker', 'build', '-t', tag, str(folder)])}`."
    return "A kit cannot build it. Ask your course for the image, or use `--sandbox bwrap`."


def _namespaces_are_off(setting: str) -> str:
    return (
        "User namespaces are turned off on this machine. To turn them on, run\n"
        f"    echo {setting} | sudo tee /etc/sysctl.d/99-user-namespaces.conf\n"
        f"    sudo sysctl -w {setting}\n{OWN_CODE}"
    )


def _apparmor_denies(sandbox: str) -> str:
    cause = "AppArmor denies user namespaces to ordinary users, as it does from Ubuntu 24.04."
    if sandbox != "bwrap":  # Apptainer's helper lies in another place in each installation
        setting = "kernel.apparmor_restrict_unprivileged_userns=0"
        return f"{cause} To allow them until the next boot, run\n    sudo sysctl -w {setting}"
    program = os.path.realpath(shutil.which("bwrap") or "/usr/bin/bwrap")
    profile = f'profile pargrade-bwrap "{program}" flags=(unconfined) {{ userns, }}'
    file = "/etc/apparmor.d/pargrade-bwrap"
    return (
        f"{cause} To allow them for bubblewrap, run\n"
        f"    echo 'abi <abi/4.0>,' | sudo tee {file}\n"
        f"    echo {shlex.quote(profile)} | sudo tee -a {file}\n"
        f"    sudo apparmor_parser -r {file}\n{OWN_CODE}"
    )


def _setting(name: str) -> str | None:
    try:
        return (SETTINGS / name.replace(".", "/")).read_text().strip()
    except OSError:
        return None
