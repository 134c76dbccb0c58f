"""Docker: the toolchains of an image built from our Dockerfile. No host folder is mounted."""

import contextlib
import os
import re
import secrets
import struct
import subprocess
import sys
import time
from functools import partial
from typing import Any

import docker
from docker.errors import APIError, DockerException, ImageNotFound, NotFound
from docker.types import DeviceRequest, LogConfig

from grader.sandbox import remedies
from grader.sandbox.backend import SCRATCH, SECONDS_PER_TRY, Channel, Spec, agent_command, patiently
from grader.util.errors import MachineError

NOBODY = "65534:65534"
# Podman leaves these writable in a read-only container, so they could carry an answer over.
OPENED_BY_PODMAN = ("/tmp", "/var/tmp")
LABEL = "pargrade"
AGENT_MEMORY_BYTES = 512 << 20
SECONDS_TO_WRITE, PIECE_BYTES = 120, 1 << 18
# Docker sends both output streams down one socket, in frames that begin like this.
FRAME = struct.Struct("!BxxxI")
STDOUT = 1
GPU_NAME = re.compile(r"\d+|(GPU|MIG)-.+")
AT_END_OF_INPUT = ("sh", "-c", 'read -r _; exec "$@"', "sh")
JANITOR_TRIES, JANITOR_PAUSE_SECONDS = 20, 0.25


class _DockerChannel:
    def __init__(self, spec: Spec) -> None:
        self._errors = b""
        self._pending = bytearray()
        with contextlib.ExitStack() as cleanup:
            client = docker.from_env()
            cleanup.callback(client.close)
            name = f"{LABEL}-{secrets.token_hex(8)}"
            janitor = subprocess.Popen(
                [*AT_END_OF_INPUT, sys.executable, "-P", "-m", __name__, name],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            cleanup.callback(_dismiss, janitor)
            container = client.containers.create(spec.settings.image, name=name, **_options(spec))
            cleanup.callback(_remove, container)
            stream: Any = container.attach_socket(
                params={"stdin": 1, "stdout": 1, "stderr": 1, "stream": 1}
            )
            # The SDK wraps a Unix or TCP socket in a read-only file, owned by its HTTP response.
            self._socket = getattr(stream, "_sock", stream)
            self._socket.settimeout(SECONDS_PER_TRY)
            cleanup.callback(getattr(stream, "_response", stream).close)
            container.start()
            _dismiss(janitor)
            self._cleanup = cleanup.pop_all()

    def write(self, data: bytes) -> None:
        sent = 0
        while piece := data[sent : sent + PIECE_BYTES]:
            sent += patiently(partial(self._socket.send, piece), SECONDS_TO_WRITE)

    def read(self, most_bytes: int, seconds: float) -> bytes:
        with contextlib.suppress(EOFError):
            while not self._pending:
                stream, size = FRAME.unpack(self._receive(FRAME.size, seconds))
                if stream == STDOUT:
                    self._pending += self._receive(size, seconds)
                else:
                    self._errors += self._receive(size, seconds)
        piece = bytes(self._pending[:most_bytes])
        del self._pending[:most_bytes]
        return piece

    def close(self) -> str:
        self._cleanup.close()
        return self._errors.decode(errors="replace")

    def _receive(self, size: int, seconds: float) -> bytearray:
        data = bytearray()
        while len(data) < size:
            piece = patiently(partial(self._socket.recv, size - len(data)), seconds)
            if not piece:
                raise EOFError
            data += piece
        return data


def start(spec: Spec) -> Channel:
    image = spec.settings.image
    try:
        return _DockerChannel(spec)
    except ImageNotFound as error:
        raise MachineError(
            f"Docker has no image `{image}`. {remedies.build_image(image)}"
        ) from error
    except APIError as error:
        raise MachineError(f"Docker refused the container: {error.explanation}") from error
    except (DockerException, OSError) as error:
        raise MachineError(
            f"Cannot reach a Docker engine. Start one, or set DOCKER_HOST. ({error})"
        ) from error


def _options(spec: Spec) -> dict[str, Any]:
    # The kernel charges the scratch folders to the container as well.
    memory = spec.ceiling.memory_bytes + len(SCRATCH) * spec.hard_disk_bytes + AGENT_MEMORY_BYTES
    scratch = dict.fromkeys(SCRATCH, f"exec,mode=1777,size={spec.hard_disk_bytes}")
    # No cpuset, which a rootless engine seldom has. The agent keeps programs to their cores.
    return {
        "entrypoint": agent_command("python3", spec, scratch=(*SCRATCH, "/dev/mqueue")),
        "user": NOBODY,
        "hostname": "localhost",
        "network_mode": "none",
        "read_only": True,
        "cap_drop": ["ALL"],
        "security_opt": ["no-new-privileges"],
        "tmpfs": scratch | dict.fromkeys(OPENED_BY_PODMAN, "ro"),
        "mem_limit": memory,
        "memswap_limit": memory,
        "pids_limit": spec.hard_processes,
        "device_requests": [_gpu_request()] if spec.gpu else [],
        "log_config": LogConfig(type="none"),
        "labels": [LABEL],
        # Together these end and remove the container if the grader is killed.
        "stdin_open": True,
        "detach": False,
        "auto_remove": True,
    }


def _gpu_request() -> DeviceRequest:
    """Programs use the first visible GPU, so the container gets that one alone."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None:
        return DeviceRequest(count=1, capabilities=[["gpu"]])
    if not GPU_NAME.fullmatch(first := visible.partition(",")[0].strip()):
        raise MachineError(f"CUDA_VISIBLE_DEVICES={visible} hides every GPU.")
    return DeviceRequest(device_ids=[first], capabilities=[["gpu"]])


def _remove(container: Any) -> None:
    with contextlib.suppress(DockerException, OSError):  # it removed itself, or the engine is gone
        container.remove(force=True)


def _dismiss(janitor: subprocess.Popen[bytes]) -> None:
    with janitor:
        janitor.kill()


def _sweep_up(name: str) -> None:
    """Only a started container removes itself. This runs if the grader dies before that."""
    for _ in range(JANITOR_TRIES):  # the engine may still be creating it
        with contextlib.suppress(NotFound):
            return docker.from_env().api.remove_container(name, force=True)
        time.sleep(JANITOR_PAUSE_SECONDS)
    return None


if __name__ == "__main__":
    _sweep_up(sys.argv[1])
