"""Choosing a CUDA toolkit that works here, and if possible one that can use the GPU."""

import json
from dataclasses import replace
from pathlib import Path

from grader.platforms.cuda import remedies
from grader.sandbox.backend import Spec
from grader.sandbox.gpu import Card, NoGpu, probe
from grader.sandbox.toolkit import Toolkit, toolkit_folders

OLDEST_VERSION = (12, 0)


def choose_toolkit(spec: Spec, gpu: Card | NoGpu) -> tuple[Toolkit | None, Card | NoGpu]:
    """Choose a toolkit. A GPU that none can use is ignored, but without nvcc CuPy may use it."""
    card = gpu if isinstance(gpu, Card) else None
    in_image = spec.settings.has_image
    found = []
    for folder in [None] if in_image else toolkit_folders(spec.settings.toolchains):
        if toolkit := _examined(spec, folder, card):
            if not toolkit.problem and not (card and _misfit(toolkit, card)):
                return toolkit, gpu
            found.append(toolkit)
    toolkit = min(found, key=lambda each: bool(each.problem), default=None)
    if toolkit and card and not toolkit.problem:
        why = f"{_misfit(toolkit, card)}. It takes {remedies.needs(card)}"
        # A toolkit that suits the card may only lack a host compiler.
        nearest = next((each.problem for each in found if not _misfit(each, card)), None)
        return toolkit, NoGpu(why, nearest or remedies.for_toolkit(spec.settings, card))
    return toolkit, gpu


def _examined(spec: Spec, folder: Path | None, card: Card | None) -> Toolkit | None:
    outcome = probe(replace(spec, gpu=False, toolkit=Toolkit(folder)), "toolkit_probe.py")
    if not outcome.ok:
        return None
    said = json.loads(outcome.stdout)
    toolkit = Toolkit(
        folder, tuple(said["version"]), tuple(said["architectures"]), said["compiler"]
    )
    if toolkit.version < OLDEST_VERSION:
        remedy = remedies.for_toolkit(spec.settings, card)
        return replace(toolkit, problem=f"{toolkit} is too old. Use CUDA 12 or 13.\n{remedy}")
    if said["needs_gcc"] and not toolkit.compiler:
        remedy = remedies.for_compiler(said["needs_gcc"])
        return replace(toolkit, problem=f"{toolkit} refuses this machine's GCC.\n{remedy}")
    return toolkit


def _misfit(toolkit: Toolkit, card: Card) -> str | None:
    if card.architecture not in toolkit.architectures:
        return f"{toolkit.name} cannot build for the {card.name} ({card.architecture})"
    # A driver runs the machine code of every toolkit with its own major version.
    if card.driver < toolkit.version[0]:
        return f"the driver of the {card.name} is too old for {toolkit.name}"
    return None
