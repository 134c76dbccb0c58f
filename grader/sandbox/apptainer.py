"""Apptainer: the Docker image's toolchains, on a cluster that allows neither Docker nor root.

Programs run under the grader's own user id, so all depends on what is mounted.
"""

import os
import secrets
import shlex
import shutil
from pathlib import Path

from grader.sandbox import host, remedies
from grader.sandbox.backend import TRANSIENT_USERS, Channel, Spec, agent_command
from grader.sandbox.process import ProcessChannel
from grader.util.errors import MachineError

PROGRAMS = ("apptainer", "singularity")
# A site's own mounts hold homes and course storage, and its /sys the user's control groups.
NOT_MOUNTED = ("home", "cwd", "tmp", "hostfs", "bind-paths", "devpts", "sys")
# Apptainer writes these files as the user, so a program could keep an answer in them.
MASKED = ("/etc/passwd", "/etc/group", "/etc/hostname", "/etc/resolv.conf")
# Its other scratch folders share 64 MB, or lie on the machine's disk. It leaves /dev writable.
SCRATCH = ("/dev/shm", "/dev/mqueue", "/dev")
# Only these variables are passed on, since Apptainer's others could add mounts.
PASSED_VARIABLES = (
    *("PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH"),
    *("APPTAINER_TMPDIR", "APPTAINER_CACHEDIR", "APPTAINER_CONFIGDIR"),
)


def start(spec: Spec) -> Channel:
    image = require_image(spec.settings.apptainer_image)
    program = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if program is None:
        raise MachineError("Apptainer is not on PATH. A cluster may need `module load apptainer`.")
    argv = [program, "--quiet", "exec", "--containall", "--no-init", "--no-eval", "--pwd", "/"]
    argv += ["--net", "--network", "none"] if spec.network_namespace else []
    argv += ["--hostname", "localhost", "--no-mount", ",".join(NOT_MOUNTED)]
    binds = {folder: folder for folder in host.HARDWARE_FOLDERS if Path(folder).is_dir()}
    for inside, outside in (binds | dict.fromkeys(MASKED, os.devnull)).items():
        argv += ["--bind", f"{outside}:{inside}:ro"]
    variables = {name: os.environ[name] for name in PASSED_VARIABLES if name in os.environ}
    argv += ["--nv"] if spec.gpu else []
    # --nv shows every GPU of the node, and these name ours. APPTAINERENV_ would need a script that
    # not every image has.
    choice = [f"{name}={os.environ[name]}" for name in host.GPU_CHOICE if name in os.environ]
    if user := None if os.geteuid() else secrets.choice(TRANSIENT_USERS):
        argv += ["--no-privs", "--add-caps", "CAP_SETUID,CAP_SETGID"]
    agent = agent_command("python3", spec, user=user, limit_processes=True, scratch=SCRATCH)
    return ProcessChannel([*argv, str(image), "env", *choice, *agent], variables)


def require_image(image: Path) -> Path:
    if not image.exists():
        raise MachineError(
            f"There is no image {image}. If it lies elsewhere, set sandbox.apptainer_image. "
            f"It is made from Docker's image. {remedies.build_image('pargrade')} Then run "
            f"`apptainer build {shlex.quote(str(image))} docker-daemon:pargrade:latest`."
        )
    return image
