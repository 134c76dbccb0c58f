"""What one read by a warp costs. An index counts 4-byte words from a well-aligned start."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from reference.warps.errors import WarpsError, require
from reference.warps.gpus import WARP, Gpu

WORD, SECTOR, LINE = 4, 32, 128
HALF_WARP = WARP // 2


@dataclass(frozen=True)
class BankConflicts:
    degree: int
    """The turns that the worst request takes. 1 means no conflict."""
    turns: int
    """The turns for the whole warp, which made two requests before Fermi."""
    steps: tuple[str, ...]


@dataclass(frozen=True)
class Transactions:
    count: int
    bytes_moved: int
    bytes_used: int
    steps: tuple[str, ...]


def strided(stride: int, offset: int = 0) -> list[int]:
    """Thread t reads word offset + t x stride. A stride of 0 is a broadcast."""
    require("the stride", stride, 0, 1 << 24)
    require("the offset", offset, 0, 1 << 30)
    return [offset + thread * stride for thread in range(WARP)]


def bank_conflicts(gpu: Gpu, indices: Sequence[int]) -> BankConflicts:
    steps = [f"Word i of shared memory lies in bank i mod {gpu.banks}."]
    turns = []
    for label, words in _requests(gpu, indices):
        banks = Counter(word % gpu.banks for word in set(words))
        bank, most = min(banks.items(), key=lambda item: (-item[1], item[0]))
        turns.append(_turns_with_one_broadcast(words, gpu.banks) if _by_half_warps(gpu) else most)
        crowd = (
            f"bank {bank} holds {most} of its words" if most > 1 else "no two words share a bank"
        )
        if turns[-1] > most:
            crowd += ", but only one word is broadcast in a turn"
        elif len(set(words)) < len(words):
            crowd += ", and threads at the same word get it by broadcast"
        steps.append(f"{label}: {crowd}. Turns: {turns[-1]}.")
    degree = max(turns)
    steps.append(f"A {degree}-way bank conflict." if degree > 1 else "No bank conflict.")
    return BankConflicts(degree, sum(turns), tuple(steps))


def global_transactions(gpu: Gpu, indices: Sequence[int]) -> Transactions:
    if gpu.capability < (1, 2):
        rule, serve = (
            "A half-warp coalesces only if thread k reads word k of a 64-byte segment.",
            _in_order,
        )
    elif gpu.capability < (2, 0):
        rule, serve = (
            "A half-warp fetches each 128-byte segment, or the half or quarter in use.",
            _segments,
        )
    elif gpu.capability < (3, 0):
        rule, serve = "A warp fetches each 128-byte cache line that it touches.", _lines
    else:
        rule, serve = "A warp fetches each 32-byte sector that it touches.", _sectors
    steps, sizes = [rule], []
    for label, words in _requests(gpu, indices):
        served = serve(words)
        sizes += served
        parts = (f"{count} x {size} bytes" for size, count in sorted(Counter(served).items()))
        steps.append(f"{label}: {' + '.join(parts)}.")
    moved, used = sum(sizes), WORD * len(set(indices))
    use = f"Of {moved:,} bytes moved, {used} are used ({used / moved:.1%})."
    steps.append(f"Transactions: {len(sizes)}. {use}")
    return Transactions(len(sizes), moved, used, tuple(steps))


def _by_half_warps(gpu: Gpu) -> bool:
    return gpu.capability < (2, 0)


def _requests(gpu: Gpu, indices: Sequence[int]) -> Iterator[tuple[str, Sequence[int]]]:
    if not 1 <= len(indices) <= WARP:
        raise WarpsError(f"Give 1 to {WARP} indices, one for each thread, not {len(indices)}.")
    for index in indices:
        require("an index", index, least=0)
    width = HALF_WARP if _by_half_warps(gpu) else WARP
    for first in range(0, len(indices), width):
        words = indices[first : first + width]
        yield f"Threads {first} to {first + len(words) - 1}", words


def _turns_with_one_broadcast(words: Sequence[int], banks: int) -> int:
    """In a turn one word goes to all its readers, and every other bank serves a single thread.

    The hardware's choice of that word is unspecified. This takes the one most in demand.
    """
    waiting, turns = Counter(words), 0
    while waiting:
        turns += 1
        ((broadcast, _),) = waiting.most_common(1)
        del waiting[broadcast]
        served = {word % banks: word for word in waiting if (word - broadcast) % banks}
        waiting -= Counter(served.values())
    return turns


def _in_order(words: Sequence[int]) -> list[int]:
    first = words[0]
    if first % HALF_WARP == 0 and list(words) == list(range(first, first + len(words))):
        return [HALF_WARP * WORD]
    return [SECTOR] * len(words)


def _segments(words: Sequence[int]) -> list[int]:
    sizes = []
    for segment in _touched(words, LINE):
        inside = [word for word in words if word * WORD // LINE == segment]
        sizes.append(next(size for size in (32, 64, 128) if len(_touched(inside, size)) == 1))
    return sizes


def _lines(words: Sequence[int]) -> list[int]:
    return [LINE] * len(_touched(words, LINE))


def _sectors(words: Sequence[int]) -> list[int]:
    return [SECTOR] * len(_touched(words, SECTOR))


def _touched(words: Sequence[int], size: int) -> set[int]:
    return {word * WORD // size for word in words}
