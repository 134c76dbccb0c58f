"""Putting questions about a GPU to the warp calculator."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.reports.warps import Answers, KernelAnswers
from grader.util.errors import UsageError
from reference import warps as calculator
from reference.warps import Gpu, Kernel, WarpsError

USUAL_BLOCK = 256


@dataclass(frozen=True, kw_only=True)
class Questions:
    """The questions for the calculator. A field that is None is not asked about."""

    gpu: str
    figures: Mapping[str, int] = field(default_factory=dict)
    """These override the GPU's own."""
    latency: tuple[int, int] | None = None
    """The cycles that a read takes, and the independent instructions for each read."""
    block: int | None = None
    registers: int | None = None
    shared: int | None = None
    source: Path | None = None
    """A .cu file, whose kernels decide the registers and the static shared memory."""
    stride: int | None = None
    offset: int | None = None
    indices: list[int] | None = None


def answer(asked: Questions, config: Path | None = None, sandbox: str | None = None) -> Answers:
    """The course file and the sandbox serve only to compile a source."""
    try:
        local = asked.gpu.lower() == "local"
        gpu = calculator.local_gpu() if local else calculator.find_gpu(asked.gpu)
        gpu = gpu.override(**asked.figures)
        words = asked.indices
        if words is None and (asked.stride, asked.offset) != (None, None):
            stride = 1 if asked.stride is None else asked.stride
            words = calculator.strided(stride, asked.offset or 0)
        return _answers(gpu, asked, _kernels(gpu, asked, config, sandbox), words)
    except WarpsError as error:
        raise UsageError(str(error)) from None


def _kernels(gpu: Gpu, asked: Questions, config: Path | None, sandbox: str | None) -> list[Kernel]:
    stated = Kernel(asked.registers or 0, asked.shared or 0)
    if not asked.source:
        return [] if (asked.block, asked.registers, asked.shared) == (None,) * 3 else [stated]
    # These take far longer to import than any answer takes to work out.
    from grader.actions.kernel_resources import compiled_kernels
    from grader.actions.planning import valid_course

    compiled = compiled_kernels(valid_course(config, sandbox), asked.source, gpu)
    return [replace(each, shared=each.shared + stated.shared) for each in compiled]


def _answers(gpu: Gpu, asked: Questions, kernels: list[Kernel], words: list[int] | None) -> Answers:
    latency, block = asked.latency, USUAL_BLOCK if asked.block is None else asked.block
    hiding = calculator.hide_latency(gpu, *latency) if latency else None
    by_kernel = []
    for kernel in kernels:
        try:
            occupancy = calculator.occupancy(gpu, block, kernel)
        except WarpsError as error:
            raise WarpsError(f"{kernel.name}: {error}" if len(kernels) > 1 else error) from None
        own = calculator.hide_latency(gpu, *latency, occupancy.warps) if latency else None
        by_kernel.append(KernelAnswers(kernel, block, occupancy, own))
    return Answers(
        gpu,
        by_kernel[0].hiding if len(by_kernel) == 1 else hiding,
        by_kernel,
        None if words is None else calculator.bank_conflicts(gpu, words),
        None if words is None else calculator.global_transactions(gpu, words),
    )
