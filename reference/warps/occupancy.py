"""How many blocks of a kernel an SM holds. Each resource sets a limit, and the lowest binds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reference.warps.errors import WarpsError, require
from reference.warps.gpus import WARP, Gpu

MOST_BARRIERS = 16
SHARED_WITHOUT_OPT_IN = 48 * 1024


@dataclass(frozen=True)
class Kernel:
    registers: int = 0
    """The registers of each thread."""
    shared: int = 0
    """Bytes for each block, static and dynamic together."""
    barriers: int = 1
    name: str = "kernel"

    def __post_init__(self) -> None:
        require("registers", self.registers, least=0)
        require("shared memory", self.shared, least=0)
        require("barriers", self.barriers, 0, MOST_BARRIERS)


@dataclass(frozen=True)
class Occupancy:
    blocks: int
    warps: int
    share: float
    """The resident warps, as a share of those that the SM could hold."""
    limits: dict[str, int]
    """The blocks that each resource allows."""
    limited_by: tuple[str, ...]
    steps: tuple[str, ...]


class _Limit(NamedTuple):
    resource: str
    blocks: int
    working: str


def occupancy(gpu: Gpu, block: int, kernel: Kernel) -> Occupancy:
    """Raises WarpsError for a kernel that could not be launched."""
    require("the block size", block)
    for what, asked, most in (
        ("threads in a block", block, gpu.threads_per_block),
        ("registers for a thread", kernel.registers, gpu.registers_per_thread),
        ("bytes of shared memory for a block", kernel.shared, gpu.shared_per_block),
    ):
        if asked > most:
            raise WarpsError(f"{gpu.card} allows at most {most:,} {what}, not {asked:,}.")
    warps = _units(block, WARP)
    limits = list(_limits(gpu, warps, kernel))
    blocks = min(limit.blocks for limit in limits)
    binding = [limit for limit in limits if limit.blocks == blocks]
    if blocks == 0:
        raise WarpsError(f"Not one block fits on {gpu.card}. {binding[0].working}")

    limited_by = tuple(limit.resource for limit in binding)
    share = blocks * warps / gpu.warps_per_sm
    steps = [f"Warps in a block: ceil({block} / {WARP}) = {warps}."]
    steps += [limit.working for limit in limits]
    steps.append(
        f"Resident warps: {blocks} x {warps} = {blocks * warps} of {gpu.warps_per_sm}, "
        f"an occupancy of {share:.1%}, limited by {' and '.join(limited_by)}."
    )
    if kernel.shared > SHARED_WITHOUT_OPT_IN:
        steps.append("Above 48 kB, shared memory must be dynamic and needs cudaFuncSetAttribute.")
    by_resource = {limit.resource: limit.blocks for limit in limits}
    return Occupancy(blocks, blocks * warps, share, by_resource, limited_by, tuple(steps))


def _limits(gpu: Gpu, warps: int, kernel: Kernel) -> Iterator[_Limit]:
    yield _divided("warps", gpu.warps_per_sm, warps)
    yield _Limit("blocks", gpu.blocks_per_sm, f"An SM holds at most {gpu.blocks_per_sm} blocks.")
    if kernel.registers:
        yield _register_limit(gpu, warps, kernel.registers)
    if asked := kernel.shared + gpu.shared_reserved:
        given = _round_up(asked, gpu.shared_unit)
        reserved = f" + {gpu.shared_reserved:,} for the driver" if gpu.shared_reserved else ""
        why = f"{kernel.shared:,} bytes{reserved}, in units of {gpu.shared_unit}"
        yield _divided("shared memory", gpu.shared_per_sm, given, why)
    if kernel.barriers and gpu.barriers_per_sm:
        yield _divided("barriers", gpu.barriers_per_sm, kernel.barriers)


def _register_limit(gpu: Gpu, warps: int, registers: int) -> _Limit:
    if gpu.capability < (2, 0):  # given to a block at once, for an even number of warps
        given = _round_up(_round_up(warps, 2) * WARP * registers, gpu.register_unit)
        why = f"{registers} x {_round_up(warps, 2) * WARP} threads, in units of {gpu.register_unit}"
        needed, limit = given, _divided("registers", gpu.registers_per_sm, given, why)
    else:  # given to each warp, from one partition of the register file
        given = _round_up(WARP * registers, gpu.register_unit)
        partitions = gpu.register_partitions
        partition = gpu.registers_per_sm // partitions
        room = partitions * (partition // given)
        limit = _Limit(
            "registers",
            room // warps,
            f"Blocks by registers: a warp takes {given:,} ({registers} x {WARP}, in units of "
            f"{gpu.register_unit}), so {partitions} partitions of {partition:,} hold {room} warps, "
            f"and {room} / {warps} = {room // warps}.",
        )
        # From Kepler on, a launch is checked as if there were four partitions.
        needed = given * _round_up(warps, 4 if gpu.capability >= (3, 0) else partitions)
    if needed > gpu.registers_per_block:
        working = f"It needs {needed:,} registers, and may have {gpu.registers_per_block:,}."
        return _Limit("registers", 0, working)
    return limit


def _divided(resource: str, per_sm: int, per_block: int, why: str = "") -> _Limit:
    blocks = per_sm // per_block
    aside = f" ({why})" if why else ""
    working = f"Blocks by {resource}: {per_sm:,} / {per_block:,}{aside} = {blocks}."
    return _Limit(resource, blocks, working)


def _units(amount: int, unit: int) -> int:
    return -(-amount // unit)


def _round_up(amount: int, unit: int) -> int:
    return _units(amount, unit) * unit
