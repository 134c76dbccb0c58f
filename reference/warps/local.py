"""The figures of this machine's GPU, from its driver."""

import ctypes
from dataclasses import replace

from reference.warps.errors import WarpsError
from reference.warps.gpus import Gpu, nearest_gpu

# The driver's CU_DEVICE_ATTRIBUTE_* numbers.
MAJOR, MINOR = 75, 76
ATTRIBUTES = {
    "threads_per_block": 1,
    "registers_per_block": 12,
    "sms": 16,
    "threads_per_sm": 39,
    "shared_per_sm": 81,
    "registers_per_sm": 82,
    "shared_per_block": 97,
    "blocks_per_sm": 106,
    "shared_reserved": 111,
}


def local_gpu() -> Gpu:
    """The first visible GPU. What the driver does not tell comes from the nearest older one."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise WarpsError("There is no local GPU: no NVIDIA driver was found.") from None
    card = ctypes.create_string_buffer(256)
    if error := driver.cuInit(0) or driver.cuDeviceGetName(card, len(card), 0):
        raise WarpsError(f"There is no local GPU: the driver finds none (CUDA error {error}).")

    def attribute(number: int) -> int:
        value = ctypes.c_int()
        driver.cuDeviceGetAttribute(ctypes.byref(value), number, 0)
        return value.value  # 0 where an old driver does not know it

    capability = attribute(MAJOR), attribute(MINOR)
    nearest = nearest_gpu(capability)
    reported = {name: value for name, number in ATTRIBUTES.items() if (value := attribute(number))}
    sources = (f"the driver: {', '.join(reported)}", f"the table's {nearest.name}: the rest")
    return replace(
        nearest.override(**reported),
        name="local",
        card=card.value.decode(),
        aliases=(),
        sources=sources,
        capability=capability,
    )
