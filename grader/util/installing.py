"""Commands that install what is missing, wherever and however the grader was installed."""

import shlex
import shutil
import sys
from pathlib import Path

# Only a TA's commands use these, so a kit leaves them out.
STAFF_LIBRARIES = (
    "babel",
    "canvasapi",
    "flask",
    "mammoth",
    "openpyxl",
    "scipy",
    "submitit",
    "waitress",
)


def apt_install(*packages: str) -> str:
    return f"sudo apt-get update && sudo apt-get install {' '.join(packages)}"


def pip_install(*packages: str, python: str = sys.executable) -> str:
    return _pip("install", packages, python)


def pip_uninstall(*packages: str) -> str:
    return _pip("uninstall", packages, sys.executable)


def _pip(verb: str, packages: tuple[str, ...], python: str) -> str:
    """Return a pip command that names the interpreter, whose environment may be
    inactive or lack pip.
    """
    command = shlex.join([python, "-m", "pip", verb, *packages])
    if Path(python).with_name("pip").exists():
        return command
    if shutil.which("uv"):
        return shlex.join(["uv", "pip", verb, "--python", python, *packages])
    return f"{shlex.quote(python)} -m ensurepip && {command}"
