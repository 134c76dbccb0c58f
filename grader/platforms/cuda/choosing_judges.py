"""Choosing the watcher and the judges that suit a hand-in's language and this machine."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from grader.platforms.bench import Bench
from grader.platforms.cuda.cupy_function import NO_CUPY, CupyFunction
from grader.platforms.cuda.emulated_watcher import EmulatedWatcher
from grader.platforms.cuda.gpu_watcher import GpuWatcher
from grader.platforms.cuda.kernel_judges import PYTHON_RULES, KernelJudges
from grader.platforms.cuda.kernel_rules import IDLE_THREADS
from grader.platforms.cuda.program import CudaProgram
from grader.platforms.program import CaseT
from grader.platforms.rule import InconclusiveError, Judges, MissingToolError, Ruling, UnjudgedError
from grader.platforms.task import Samples


def judges_for(
    bench: Bench, program: CudaProgram[CaseT] | CupyFunction[CaseT], samples: Samples[CaseT]
) -> Judges:
    """Choose the judges. The emulator is used on every machine, so that marks do not vary."""
    if isinstance(program, CupyFunction):
        if bench.gpu is None:
            return dict.fromkeys(PYTHON_RULES, _needs_gpu)
        return KernelJudges(program, GpuWatcher(bench, program.job), samples).python_judges()
    if bench.gpu is None:
        watcher = EmulatedWatcher(bench, program, program.executable.content)
        return KernelJudges(program, watcher, samples).judges()
    emulated = cache(partial(_emulated_judges, bench, program, samples))
    on_gpu = KernelJudges(program, GpuWatcher(bench, program.job), samples).judges()
    on_gpu = {**on_gpu, IDLE_THREADS.name: _needs_emulator}
    return {name: partial(_emulated_or_on_gpu, emulated, on_gpu, name) for name in on_gpu}


def _emulated_judges(bench: Bench, program: CudaProgram[CaseT], samples: Samples[CaseT]) -> Judges:
    if not (built := program.for_emulator(bench)):
        return {}
    watcher = EmulatedWatcher(replace(bench, gpu=None), program, built)
    return KernelJudges(program, watcher, samples).judges()


def _emulated_or_on_gpu(
    emulated: Callable[[], Judges], on_gpu: Judges, name: str, cases: Sequence[CaseT]
) -> Ruling:
    ruling = None
    with suppress(UnjudgedError):
        try:
            ruling = emulated()[name](cases) if emulated() else None
        except InconclusiveError as error:
            ruling = error.ruling
    if ruling and ruling.certain:
        return ruling
    try:
        return on_gpu[name](cases)
    except UnjudgedError:
        if ruling:
            return ruling
        raise


def _needs_emulator(cases: Sequence[CaseT]) -> Ruling:
    raise MissingToolError("only the emulator counts idle warps, and it cannot run this program")


def _needs_gpu(cases: Sequence[CaseT]) -> Ruling:
    raise MissingToolError(NO_CUPY)
