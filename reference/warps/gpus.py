"""A GPU as figures, and the table of known ones."""

import difflib
import re
import tomllib
from dataclasses import dataclass, fields, replace
from functools import cache
from importlib import resources
from typing import Any, Self

from reference.warps.errors import WarpsError, require

WARP = 32
MAY_BE_ZERO = ("barriers_per_sm", "shared_reserved")
MOST_THREADS_PER_SM = 1 << 16


@dataclass(frozen=True)
class Gpu:
    name: str
    card: str
    aliases: tuple[str, ...]
    sources: tuple[str, ...]
    capability: tuple[int, int]
    sms: int
    cores_per_sm: int
    """The cores for 32-bit floating point."""
    schedulers: int
    issue_width: int
    """Independent multiply-adds of one warp that a scheduler can issue in a cycle."""
    threads_per_sm: int
    threads_per_block: int
    blocks_per_sm: int
    barriers_per_sm: int
    """This is 0 where barriers never limit occupancy."""
    registers_per_sm: int
    registers_per_block: int
    registers_per_thread: int
    register_unit: int
    register_partitions: int
    shared_per_sm: int
    shared_per_block: int
    shared_reserved: int
    """The shared memory that the driver adds to each block."""
    shared_unit: int
    banks: int

    def __post_init__(self) -> None:
        for name, value in self.figures.items():
            require(name, value, least=0 if name in MAY_BE_ZERO else 1)
        require("threads_per_sm", self.threads_per_sm, WARP, MOST_THREADS_PER_SM)
        if self.threads_per_sm % WARP:
            raise WarpsError(
                f"threads_per_sm must be whole warps of 32, not {self.threads_per_sm}."
            )
        if self.schedulers > self.warps_per_sm:
            raise WarpsError(f"The SM has fewer warps than its {self.schedulers} schedulers.")

    @property
    def figures(self) -> dict[str, int]:
        return {
            field.name: getattr(self, field.name) for field in fields(self) if field.type is int
        }

    @property
    def warps_per_sm(self) -> int:
        return self.threads_per_sm // WARP

    @property
    def threads_in_flight(self) -> int:
        return self.sms * self.threads_per_sm

    def override(self, /, **figures: int) -> Self:
        for name in figures.keys() - self.figures.keys():
            raise WarpsError(_unknown("figure", name, list(self.figures)))
        changes: dict[str, Any] = figures
        return replace(self, **changes)


@cache
def known_gpus() -> tuple[Gpu, ...]:
    table = tomllib.loads(resources.files(__package__).joinpath("gpus.toml").read_text())
    entries: dict[str, dict[str, Any]] = {}
    gpus = []
    for name, own in table["gpus"].items():
        entry = entries[name] = entries.get(own.pop("like", None), {}) | own
        converted = {
            "aliases": tuple(entry["aliases"]),
            "sources": tuple(table["sources"][key] for key in entry["sources"]),
            "capability": tuple(map(int, entry["capability"].split("."))),
        }
        gpus.append(Gpu(name=name, **entry | converted))
    return tuple(gpus)


def find_gpu(name: str) -> Gpu:
    """Find a GPU by its generation (`hopper`), card (`H100`) or architecture (`sm_90`)."""
    for gpu in known_gpus():
        names = (gpu.name, gpu.card, *gpu.aliases, "sm_{}{}".format(*gpu.capability))
        if _plain(name) in map(_plain, names):
            return gpu
    aliases = [alias for gpu in known_gpus() for alias in gpu.aliases]
    raise WarpsError(_unknown("GPU", name, [gpu.name for gpu in known_gpus()], aliases))


def nearest_gpu(capability: tuple[int, int]) -> Gpu:
    """Return the newest GPU in the table that is no newer than this compute capability."""
    older = (gpu for gpu in known_gpus() if gpu.capability <= capability)
    return max(older, key=lambda gpu: gpu.capability)


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]", "", name.lower())


def _unknown(kind: str, name: str, known: list[str], also: list[str] | None = None) -> str:
    close = difflib.get_close_matches(name.lower(), known + (also or []), n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return f"Unknown {kind} {name!r}.{hint} Choose from {', '.join(known)}."
