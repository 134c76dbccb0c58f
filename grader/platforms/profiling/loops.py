"""Finding what slows each loop down, from short bursts of single-stepping through it."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

from grader.platforms.profiling.accesses import INSTRUCTION_POINTER, Access, access_of
from grader.platforms.profiling.code import Code, Instruction
from grader.platforms.profiling.recordings import Recording

LINE, VECTOR_BYTES, MOST_LANES = 64, 16, 4
# A loop that keeps going back over more than this leaves a core's own caches. Long strides use
# few of a cache's sets, and so leave it sooner.
REACH, LONG_STRIDE, REACH_OF_LONG_STRIDES, REACH_IN_ORDER = 1 << 20, 1024, 1 << 17, 4 << 20
# Addresses this far apart share a set of the L1 cache, which holds about WAYS lines.
SET_BYTES, WAYS = 4096, 12
LEAST_TURNS, COMMON = 3, 0.3
PACKED = re.compile(
    r"v?(p(?!xor|ush|op|refetch|ause)\w+|(?!movap|xorp|andp|andnp|orp)\w+p[sd]|movdq.)$"
)
FLOATING = re.compile(r"v?(add|sub|mul|div|min|max|sqrt|fn?m(add|sub)\d+)s[sd]$")
PACKED_ARITHMETIC = re.compile(FLOATING.pattern.replace("s[sd]", "p[sd]"))
WHOLE = re.compile(r"(add|sub|imul|xor|and|or|s[ah][lr]|set\w+|cmov\w+|adc|sbb)[bwlq]?$")

Worker = tuple[int, int]


class Trait(Enum):
    SPINNING = auto()
    SHARING_LINES = auto()
    SCATTERED = auto()
    WALKING_AGAIN = auto()
    SCALAR = auto()
    PLAIN = auto()


class Verdict(NamedTuple):
    trait: Trait
    amount: int = 0
    """A stride in bytes, or 0 if it has none. For a scalar loop, the lanes of a vector."""
    reach: int = 0
    """The bytes that it goes back and forth over."""


@dataclass
class Touches:
    """The memory accesses of one instruction."""

    access: Access
    runs: dict[Worker, list[list[int]]] = field(default_factory=lambda: defaultdict(list))
    """Its addresses in each burst."""
    sparse: int = 0
    """How often the burst used no more than half of the cache line."""

    @cached_property
    def steps(self) -> list[int]:
        runs = (run for each in self.runs.values() for run in each)
        return [b - a for run in runs for a, b in pairwise(run)]

    @cached_property
    def stride(self) -> int | None:
        usual = Counter(self.steps).most_common(1)
        return next((step for step, count in usual if count > len(self.steps) * 0.6), None)

    @cached_property
    def reach(self) -> int:
        """A tiled loop only ever goes back by a tile. The gaps between its arrays do not count."""
        sign = -1 if (self.stride or 0) < 0 else 1
        starts = [[run[0] for run in each] for each in self.runs.values()]
        back = sorted(sign * (a - b) for each in starts for a, b in pairwise(each))
        gaps = (sorted(b - a for a, b in pairwise(sorted(each))) for each in starts)
        return max(0, min(back[-2], max(sum(each[:-2]) for each in gaps))) if back[2:] else 0

    @cached_property
    def memory_verdict(self) -> Verdict | None:
        stride, steps = abs(self.stride or 0), self.steps
        jumps = sum(abs(step) >= LINE for step in steps) > COMMON * len(steps)
        if jumps and self.sparse > COMMON * len(steps):
            if self.reach >= (REACH_OF_LONG_STRIDES if stride >= LONG_STRIDE else REACH):
                return Verdict(Trait.SCATTERED, stride, self.reach)
        elif any(steps) and self.reach >= REACH_IN_ORDER:
            return Verdict(Trait.WALKING_AGAIN, stride, self.reach)
        return None


@dataclass
class Burst:
    instructions: list[Instruction]
    registers: list[list[int]]
    crowded: int = 0
    """The most lines, each hardly used, that it touches in one set of the cache."""

    @cached_property
    def body(self) -> list[Instruction]:
        """The instructions that it repeats, in their order."""
        return sorted(each for each, count in Counter(self.instructions).items() if count > 1)

    @property
    def turns(self) -> int:
        return max(Counter(self.instructions).values(), default=0)

    def spins(self) -> bool:
        """Turn after turn, no register changes, and it only reads."""
        accesses = list(filter(None, map(access_of, self.body)))
        states = {tuple(each) for each in self.registers[len(self.registers) // 2 :]}
        only_reads = bool(accesses) and not any(each.writes for each in accesses)
        is_integer = not any("%xmm" in each.operands for each in self.body)
        return self.turns > 10 and only_reads and is_integer and len(states) <= len(self.body)


class Loops:
    def __init__(self, recordings: Sequence[Recording], code: Code, workers: int) -> None:
        self._workers, self._bursts = workers, list[Burst]()
        self._touches: dict[int, Touches] = {}
        # Each call has arrays of its own, so only one is followed.
        recording = max(recordings, key=lambda each: sum(map(len, each.bursts.values())))
        for worker, bursts in sorted(recording.bursts.items())[:4]:
            for registers in (each.tolist() for each in bursts):
                self._add(worker, registers, code)

    @cached_property
    def verdicts(self) -> dict[int, Verdict]:
        """For the address of each instruction that a burst has passed."""
        votes: dict[int, list[Verdict]] = defaultdict(list)
        for burst, verdict in self._judged:
            for instruction in burst.body or set(burst.instructions):
                votes[instruction.address].append(verdict)
        return {address: _commonest(each) for address, each in votes.items()}

    @property
    def has_a_trait(self) -> bool:
        """Whether any loop has a costly trait of a kind that the task itself may require."""
        return sum(map(self.share_of, (Trait.SCATTERED, Trait.WALKING_AGAIN, Trait.SCALAR))) > 0.05

    def share_of(self, trait: Trait) -> float:
        found = sum(verdict.trait == trait for _, verdict in self._judged)
        return found / max(1, len(self._judged))

    @property
    def scattered_share(self) -> float:
        """The share of all accesses that are scattered."""
        counts = [(t, len(t.steps) + 1) for t in self._touches.values()]
        verdicts = ((each.memory_verdict, count) for each, count in counts)
        scattered = sum(count for v, count in verdicts if v and v.trait == Trait.SCATTERED)
        return scattered / max(1, sum(count for _, count in counts))

    def _add(self, worker: Worker, registers: list[list[int]], code: Code) -> None:
        found = [code.at(each[INSTRUCTION_POINTER]) for each in registers]
        if len(instructions := list(filter(None, found))) != len(registers):
            return
        runs: dict[Instruction, list[int]] = defaultdict(list)
        for instruction, values in zip(instructions, registers, strict=True):
            if access := access_of(instruction):
                runs[instruction].append(access.address(values))
                self._touches.setdefault(instruction.address, Touches(access))
        used: dict[int, dict[int, int]] = defaultdict(dict)
        for instruction, addresses in runs.items():
            for address in addresses:
                used[address // LINE][address] = self._touches[instruction.address].access.width
        sparse = {line for line, widths in used.items() if sum(widths.values()) <= LINE / 2}
        sets = Counter(line % (SET_BYTES // LINE) for line in sparse)
        self._bursts.append(Burst(instructions, registers, max(sets.values(), default=0)))
        for instruction, addresses in runs.items():
            touches = self._touches[instruction.address]
            touches.runs[worker].append(addresses)
            touches.sparse += sum(address // LINE in sparse for address in addresses)

    @cached_property
    def _judged(self) -> list[tuple[Burst, Verdict]]:
        return [(burst, next(self._verdicts_on(burst))) for burst in self._bursts]

    def _verdicts_on(self, burst: Burst) -> Iterator[Verdict]:
        """Yield the verdicts on one burst, the gravest first."""
        if burst.spins():
            yield Verdict(Trait.SPINNING)
        passed = [each.address for each in burst.body or burst.instructions]
        if not self._sharing_lines.isdisjoint(passed):
            yield Verdict(Trait.SHARING_LINES)
        touches = [self._touches[address] for address in passed if address in self._touches]
        of_memory = list(filter(None, (each.memory_verdict for each in touches)))
        yield from (each for each in of_memory if each.trait == Trait.SCATTERED)
        if burst.crowded > WAYS:
            yield Verdict(Trait.SCATTERED, SET_BYTES)
        if burst.turns >= LEAST_TURNS and (lanes := _idle_lanes(burst.body, touches)):
            yield Verdict(Trait.SCALAR, lanes)
        yield from of_memory
        yield Verdict(Trait.PLAIN)

    @cached_property
    def _sharing_lines(self) -> set[int]:
        """Find stores into cache lines in which another thread writes other bytes."""
        stores = {at: each for at, each in self._touches.items() if each.access.writes}
        written: dict[int, dict[Worker, set[int]]] = defaultdict(lambda: defaultdict(set))
        for each in stores.values():
            for worker, runs in each.runs.items():
                for address in {address for run in runs for address in run}:
                    written[address // LINE][worker].add(address)

        def is_shared(worker: Worker, address: int) -> bool:
            others = written[address // LINE].items()
            # Ranks have the same addresses, but not the same memory.
            return any(w != worker and w[0] == worker[0] and address not in a for w, a in others)

        def shares(each: Touches) -> bool:
            seen = [is_shared(w, a) for w, runs in each.runs.items() for run in runs for a in run]
            return sum(seen) > COMMON * len(seen) or self._interleaves(each)

        return {address for address, each in stores.items() if shares(each)}

    def _interleaves(self, store: Touches) -> bool:
        """The threads take single elements in turn, as under schedule(static, 1)."""
        stride = store.stride
        if self._workers < 2 or stride != self._workers * store.access.width:
            return False
        threads = (runs for (rank, _), runs in store.runs.items() if rank == 0)
        return len({median_low(run[0] % stride for run in runs) for runs in threads}) > 1


def _idle_lanes(body: Sequence[Instruction], touches: Sequence[Touches]) -> int:
    """How many elements a vector would hold, if this loop is of the kind that can use one."""
    moving = [each for each in touches if each.stride != 0]
    in_order = all(abs(each.stride or 0) == each.access.width for each in moving)
    if not (moving and in_order):
        return 0
    floating = [each.name for each in body if FLOATING.match(each.name)]
    if any(PACKED.match(each.name) for each in body):
        # GCC may multiply whole vectors, and yet add their lanes up one after another.
        packed = sum(bool(PACKED_ARITHMETIC.match(each.name)) for each in body)
        return _lanes(floating) if len(floating) >= 2 * max(1, packed) else 0
    if not floating:
        sums = [each for each in body if WHOLE.match(each.name)]
        branches = sum(each.name.startswith("j") for each in body)
        if branches > 1 or not (len(sums) > 1 or any(map(access_of, sums))):
            return 0
    if _stores_a_running_total(body):
        return 0
    return min(MOST_LANES, VECTOR_BYTES // max(each.access.width for each in moving))


def _lanes(floating: Sequence[str]) -> int:
    return VECTOR_BYTES // (4 if floating[0].endswith("ss") else 8)


def _stores_a_running_total(body: Sequence[Instruction]) -> bool:
    """Whether the loop is a scan, in which each turn needs the last and cannot be vectorised."""
    fresh = set[str]()
    for each in body:
        source, _, target = each.operands.rpartition(",")
        access = access_of(each)
        if access and access.writes and each.name.startswith("mov"):
            stored = each.operands.partition(",")[0]
            if stored.startswith("%") and stored not in fresh and access.base != 15:
                return True
        elif re.match(r"v?(mov|cvt|pxor|xorp|lea)", each.name):
            fresh.add(target)
        elif source.startswith("%") and source not in fresh and WHOLE.match(each.name):
            fresh.discard(target)
    return False


def _commonest(verdicts: Sequence[Verdict]) -> Verdict:
    ((trait, _),) = Counter(each.trait for each in verdicts).most_common(1)
    return next(each for each in verdicts if each.trait == trait)
