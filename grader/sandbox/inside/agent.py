"""Runs the grader's jobs one at a time, and leaves when the grader's pipe closes."""

import contextlib
import os
import sys
import time
from functools import partial
from typing import Any

from grader.sandbox.inside import family, wire
from grader.sandbox.inside.binding import Binder
from grader.sandbox.inside.confine import confine
from grader.sandbox.inside.loopback import Loopback
from grader.sandbox.inside.scratch import Scratch
from grader.sandbox.inside.supervised import GRADER_PIPE, Supervised


def main(settings: dict[str, Any]) -> None:
    binder, loopback = confine(settings)
    scratch = Scratch(settings["scratch"], settings["isolated"])
    try:
        with contextlib.suppress(EOFError, BrokenPipeError):
            _serve(scratch, binder, loopback)
    finally:
        family.end_all()
        if not scratch.isolated:  # the grader may have been killed
            scratch.wipe()
            os.rmdir(scratch.roots[0])


def _serve(scratch: Scratch, binder: Binder, loopback: Loopback | None) -> None:
    def refusals() -> int:
        if loopback:
            return loopback.refusals
        return family.failed_connections() if scratch.isolated else 0

    connects = loopback is None or loopback.connects
    _reply({"connects": connects, "cpu_seconds": time.process_time()}, {})
    paused: Supervised | None = None
    while True:
        job, files = wire.receive(partial(os.read, GRADER_PIPE))
        if "peek" in job or "poke" in job:
            _reply(*_reach_into(job, files))
            continue
        newest, refused = family.newest_id(), refusals()
        if job["argv"]:
            if paused:
                paused.end()
            if loopback:
                loopback.forget()
            scratch.wipe()
            scratch.put(files)
            program = Supervised(scratch, job)
        else:
            assert paused is not None
            program = paused
            scratch.put(files)
            program.bind(binder, job["bind"])
            program.resume()
        report, printed = program.watch(job)
        paused = program if report["ending"] == "paused" else None
        if refusals() > refused:
            report["incidents"].append("network_access")
        if not paused and program.end() and (report["ending"], report["status"]) == ("exited", 0):
            report["incidents"].append("left_running")
        taken = scratch.take(job["collect"], set(files), job["limits"]["disk_bytes"])
        report["cpu_seconds"] = family.cpu_seconds() + time.process_time()
        report["spawned"] = family.newest_id() != newest
        _reply(report, printed | {f"/{name}": content for name, content in taken.items()})


def _reach_into(job: wire.Header, files: dict[str, bytes]) -> tuple[wire.Header, dict[str, bytes]]:
    """Read or write the memory of the paused program."""
    try:
        if "peek" in job:
            return {}, {"memory": family.peek(*job["peek"])}
        family.poke(job["poke"], files["memory"])
        return {"written": True}, {}
    except (OSError, OverflowError) as error:
        return {"denied": isinstance(error, PermissionError)}, {"memory": b""}


def _reply(header: wire.Header, files: dict[str, bytes]) -> None:
    wire.send(sys.stdout.buffer.write, header, files)
    sys.stdout.buffer.flush()
