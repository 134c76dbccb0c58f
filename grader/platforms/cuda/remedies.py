"""What to install for CUDA. Each remedy must work without the grader's repository at hand."""

from grader.model.course import SandboxSettings
from grader.sandbox.gpu import Card
from grader.util.installing import apt_install, pip_install, pip_uninstall

# Keep this equal to the `cuda` extra in pyproject.toml.
WHEELS = "cuda-toolkit[nvcc,cudart,cccl,crt,nvvm,nvrtc,cupti,profiler,nvtx]==13.0.*"
# NVIDIA's wheels for CUDA 12 have no nvcc.
CONDA_PACKAGES = "cuda-nvcc cuda-cupti-dev cuda-profiler-api"
CUPY = {
    12: ("cupy-cuda12x", "nvidia-cuda-nvrtc-cu12", "nvidia-cuda-runtime-cu12"),
    13: ("cupy-cuda13x", "cuda-toolkit[cudart,nvrtc]==13.0.*"),
}
# Both builds install the same files, and each loads CUDA 13's NVRTC wherever that is present.
CUPY_RIVALS = ("cupy-cuda12x", "cupy-cuda13x", "nvidia-cuda-nvrtc")
# The oldest card of CUDA 12 and of 13, and the newest of 12.6 and of 13.0.
MAXWELL, TURING, HOPPER, BLACKWELL = (5, 0), (7, 5), (9, 0), (12, 1)


def needs(card: Card) -> str:
    """What it takes to use this card."""
    if card.capability < MAXWELL:
        return "a newer card"
    if card.capability > BLACKWELL:
        return "a newer CUDA toolkit"
    if card.driver < 12:
        return "driver 580" + " and CUDA 12.6" * (card.capability < TURING)
    if card.capability < TURING:
        return "CUDA 12.6"
    return f"CUDA {_twelve(card)}, or driver 580 and CUDA 13" if card.driver < 13 else "CUDA 13"


def for_toolkit(settings: SandboxSettings, card: Card | None) -> str:
    if card and not MAXWELL <= card.capability <= BLACKWELL:
        if card.capability < MAXWELL:
            return "No CUDA 12 or 13 runs on this card. Use another machine for the timing."
        return f"Install a toolkit that knows {card.architecture}, and {_how_to_pick(settings)}."
    version = _twelve(card) if card and _major(card) == 12 else "13.0"
    driver = "Install NVIDIA's driver 580. " if card and card.driver < 12 else ""
    if settings.has_image:
        return f"{driver}Use an image that has CUDA {version}, or install it and use bubblewrap."
    if version == "13.0":
        unless = " Then take any other toolkit out of sandbox.toolchains."
        return f"{driver}Run `{pip_install(WHEELS)}`.{unless * bool(settings.toolchains)}"
    create = f"conda create -p ~/cuda-{version} -c conda-forge {CONDA_PACKAGES}"
    return (
        f"{driver}Load a module for CUDA {version}, or run `{create} cuda-version={version}`. "
        f"Then {_how_to_pick(settings)}."
    )


def for_compiler(newest: int) -> str:
    return (
        f"It needs GCC {newest} or older. Run `{apt_install(f'g++-{newest}')}`, or name the "
        "folder of such a GCC in sandbox.toolchains."
    )


def for_cupy(settings: SandboxSettings, card: Card) -> str:
    major = _major(card)
    if settings.has_image:
        return f"Use an image that has {CUPY[major][0]}."
    remove = pip_uninstall(*CUPY_RIVALS)
    return f"Run `{remove}`, and then `{pip_install(*CUPY[major])}`."


def _major(card: Card) -> int:
    """A driver before CUDA 12's must be replaced anyway."""
    return 12 if card.capability < TURING or card.driver == 12 else 13


def _twelve(card: Card) -> str:
    return "12.6" if card.capability <= HOPPER else "12.9"


def _how_to_pick(settings: SandboxSettings) -> str:
    if settings.toolchains:
        return "name its folder first in sandbox.toolchains"
    return "add its bin folder to PATH"
