"""Running a program with the emulator in place of libcudart."""

import re
from dataclasses import replace
from typing import Literal

from grader.model.course import Limits
from grader.platforms.building.own_parts import preloading
from grader.platforms.cuda.emulator.library import library
from grader.platforms.cuda.kernel_reports import REPORT_FILE, Seen, read_report
from grader.platforms.places import WITH_LINES
from grader.sandbox import Ending, Job, Outcome, Sandbox
from grader.util.text import one_line

CAPABILITY, ARCHITECTURE = (9, 0), "sm_90"
# The host code gets line numbers too, so that a race with the host can be located.
NVCC_OPTIONS = f"-cudart shared -no-compress -Xcompiler={','.join(WITH_LINES)}"

Analysis = Literal["", "races", "hazards", "counts"]

STAND_IN = ".grader/libcudart.so"
# A runtime that is linked statically also loads the driver by this name.
DRIVER = b"libcuda.so.1\0"
RUNTIME = re.compile(rb"libcudart\.so\.[\d.]+\0")
UNRESOLVED = re.compile(
    r"symbol lookup error: .*undefined symbol: (\w*cuda\w+)"
    r"|error while loading shared libraries: (lib(?:cu|nv|np)[\w.]+)"
)
NOT_LOADED = 127
# The instruction count decides what is too long on every machine. This is only a backstop.
LEAST_INSTRUCTIONS_A_SECOND, LEAST_GRACE = 5_000_000, 30


def run(
    sandbox: Sandbox, job: Job, building: Limits, instructions: int, analysis: Analysis = ""
) -> Seen:
    """If the report names a `stop`, the outcome says nothing of the program.

    `building` limits the compiling of the stand-in, and `instructions` those of all warps.
    """
    env = {
        **preloading(STAND_IN, job.env),
        "EMULATOR_INSTRUCTIONS": str(instructions),
        "EMULATOR_ANALYSIS": analysis,
    }
    files = {**job.files, STAND_IN: library(sandbox, building)}
    collect = [*job.collect, REPORT_FILE]
    grace = LEAST_GRACE + instructions / LEAST_INSTRUCTIONS_A_SECOND
    job = replace(job, files=files, env=env, collect=collect, grace=grace)
    outcome = sandbox.run(job)
    report = read_report(outcome.files.get(REPORT_FILE, b""))
    report.stop = one_line(report.stop or _obstacle(job, outcome, grace)) or None
    return Seen(outcome, report)


def _obstacle(job: Job, outcome: Outcome, grace: float) -> str:
    program, stand_in = job.files.get(job.argv[0].removeprefix("./"), b""), job.files[STAND_IN]
    if DRIVER in program or not set(RUNTIME.findall(program)) <= set(RUNTIME.findall(stand_in)):
        return "the emulator needs nvcc's own -lcudart in place of -lcudart_static or -lcuda"
    if outcome.status == NOT_LOADED and (missing := UNRESOLVED.search(outcome.stderr)):
        return f"the emulator does not support {missing[1] or missing[2]}"
    if outcome.ending == Ending.TIMEOUT and outcome.excused >= grace:
        return "its kernels take too long to emulate"
    return ""
