from dataclasses import asdict
from json import dumps
from pathlib import Path
from typing import Annotated, Any

import typer

from grader.cli import options
from grader.util.errors import UsageError


def _option(panel: str, text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, rich_help_panel=panel)


def warps(
    gpu: Annotated[
        str | None,
        _option(
            "GPU",
            "Name the GPU, such as g80, hopper, h100 or sm_90. Give `local` for the one in "
            "this machine.",
        ),
    ] = None,
    figures: Annotated[
        list[str] | None,
        _option(
            "GPU",
            "Change one of the GPU's figures, as in cores_per_sm=16. You can repeat the option.",
            "--set",
        ),
    ] = None,
    list_gpus: Annotated[
        bool, _option("GPU", "List the GPUs that the calculator knows.", "--list")
    ] = False,
    latency: Annotated[
        int | None, _option("Latency", "Give the number of cycles that one read from memory takes.")
    ] = None,
    instructions: Annotated[
        int | None,
        _option(
            "Latency",
            "Give the number of independent multiply-adds that a thread does for each read.",
        ),
    ] = None,
    plot: Annotated[
        Path | None,
        _option(
            "Latency",
            "Plot how busy the GPU is against the number of warps, and save it as this "
            ".png, .svg or .pdf file.",
        ),
    ] = None,
    block: Annotated[
        int | None,
        _option("Occupancy", "Give the number of threads in a block. The default is 256."),
    ] = None,
    registers: Annotated[
        int | None, _option("Occupancy", "Give the number of registers that each thread uses.")
    ] = None,
    shared: Annotated[
        int | None,
        _option(
            "Occupancy",
            "Give the bytes of shared memory that each block uses. With --source, give "
            "only the dynamic shared memory.",
        ),
    ] = None,
    source: Annotated[
        Path | None,
        _option(
            "Occupancy",
            "Compile this .cu file to find the registers and shared memory of each kernel.",
        ),
    ] = None,
    stride: Annotated[
        int | None, _option("Memory", "Have thread t read the word at index t times this number.")
    ] = None,
    offset: Annotated[
        int | None, _option("Memory", "Add this number to each index that --stride gives.")
    ] = None,
    indices: Annotated[
        str | None,
        _option("Memory", "List the index of the word that each thread reads, as in 0,2,4."),
    ] = None,
    json: Annotated[bool, typer.Option("--json", help="Print the answers as JSON.")] = False,
    sandbox: options.Sandbox = None,
    config: options.Config = None,
) -> None:
    """Work out latency hiding, occupancy, bank conflicts and coalescing, step by step."""
    from grader.actions.warps import Questions, answer
    from grader.reports.warps import gpu_list
    from reference.warps import known_gpus

    if list_gpus:
        gpus = known_gpus()
        print(dumps([asdict(each) for each in gpus], indent=2) if json else gpu_list(gpus))
        return
    if gpu is None:
        raise UsageError("Name a GPU with --gpu. --list shows the known ones.")
    if (latency is None) != (instructions is None) or (plot and latency is None):
        raise UsageError("Give both --latency and --instructions.")
    if source and registers is not None:
        raise UsageError("Give --source or --registers, not both.")
    if indices is not None and (stride, offset) != (None, None):
        raise UsageError("Give --indices, or --stride and --offset, not both.")
    asked = Questions(
        gpu=gpu,
        figures=dict(map(_figure, figures or [])),
        latency=None if latency is None or instructions is None else (latency, instructions),
        block=block,
        registers=registers,
        shared=shared,
        source=source,
        stride=stride,
        offset=offset,
        indices=None if indices is None else _indices(indices),
    )
    answers = answer(asked, config, sandbox and sandbox.value)
    if plot and asked.latency:
        from grader.reports.warp_plot import draw_utilisation

        draw_utilisation(plot, answers.gpu, *asked.latency, answers.kernels)
    print(dumps(answers.as_json(), indent=2) if json else answers.as_text())


def _figure(setting: str) -> tuple[str, int]:
    name, _, value = setting.partition("=")
    try:
        return name.strip().replace("-", "_"), int(value)
    except ValueError:
        raise UsageError(f"--set takes FIGURE=WHOLE_NUMBER, not {setting!r}.") from None


def _indices(indices: str) -> list[int]:
    try:
        return [int(word) for word in indices.strip(" []").replace(",", " ").split()]
    except ValueError:
        raise UsageError(f"--indices takes whole numbers, as in 0,2,4, not {indices!r}.") from None
