"""Stage 3: odd numbers only, one bit each, which is set if the number is composite.

Leaving out the even numbers halves the marks. On top of that:

- Rows. Of every 30 numbers, 2, 3 and 5 divide all but eight. Each of those eight remainders is
  sieved by itself, as a row in which bit i stands for 30i + remainder. A prime p marks every p-th
  bit of every row, and one tile spans 240 times as many numbers as it has bytes.
- Patterns. The smallest primes make most of the marks, but their marks repeat, so they are worked
  out once and then copied in with vector instructions.
- Walks. Every other prime sets eight bits per loop turn, with constant masks.
- Two cache levels. Short strides work tile by tile in level 1. Long strides would hardly touch a
  tile, so they work on a segment of several tiles in level 2.

Hot loops index with unsigned numbers, or Numba would check every index for a minus sign.

    mpiexec -n 4 python sieve3.py N [TILE_BYTES]
"""

import math
import sys
from typing import TYPE_CHECKING, Any

import numpy as np
from numba import int64, njit, uint64
from numba.extending import intrinsic
from numpy.typing import NDArray

if TYPE_CHECKING:
    from mpi4py import MPI

Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]

MAX_N = 10**18  # leaves 64-bit sums room to overshoot n
MAX_TILE_BYTES = 2**30
TILE_BYTES = 32 * 1024  # from `python -m benchmarks.sieve --sweep`
TILES_PER_SEGMENT = 8
PATTERN_PRIME_LIMIT = 160
MAX_PATTERN_BYTES = 24 * 1024
WHEEL_PRIMES, WHEEL = (2, 3, 5), 30
REMAINDERS = [each for each in range(WHEEL) if math.gcd(each, WHEEL) == 1]


@njit()
def _primes_up_to(limit: int) -> Integers:
    """Finding these again on each rank takes less time than broadcasting them would."""
    composite = np.zeros(limit + 1, np.uint8)
    primes = np.zeros(limit // 2 + 1, np.int64)
    count = 0
    for number in range(2, limit + 1):
        if not composite[number]:
            primes[count] = number
            count += 1
            for multiple in range(number * number, limit + 1, number):
                composite[multiple] = 1
    return primes[:count]


@njit("void(uint8[::1], int64)")  # compiled now, because a tiny warm-up run has no patterns
def _mark_pattern(pattern: Bytes, prime: int) -> None:
    for bit in range(0, 8 * len(pattern), prime):
        pattern[bit >> 3] |= 1 << (bit & 7)


def _make_patterns(primes: list[int]) -> tuple[Bytes, Integers]:
    """Group the primes, and lay each group's marks end to end. Also return where each starts.

    Bit i is set if one of the group divides i. That repeats after as many bytes as their product.
    """
    groups: list[list[int]] = []
    for prime in primes:
        if not groups or math.prod(groups[-1]) * prime > MAX_PATTERN_BYTES:
            groups.append([])
        groups[-1].append(prime)
    bounds = np.cumsum([0, *map(math.prod, groups)], dtype=np.int64)
    patterns = np.zeros(bounds[-1], np.uint8)
    for k, group in enumerate(groups):
        for prime in group:
            _mark_pattern(patterns[bounds[k] : bounds[k + 1]], prime)
    return patterns, bounds


@njit()
def _apply_patterns(
    patterns: Bytes, bounds: Integers, shifts: Integers, tile: Bytes, position: int
) -> None:
    """`position` is the tile's place in its row, in bytes."""
    for k in range(len(bounds) - 1):
        period = bounds[k + 1] - bounds[k]
        phase, done = (position + shifts[k]) % period, 0
        while done < len(tile):
            run = min(len(tile) - done, period - phase)
            target, source = tile[done:], patterns[bounds[k] + phase :]
            for i in range(run):
                target[i] |= source[i]
            phase, done = 0, done + run


@njit()
def _start_walk(prime: int, remainder: int, segment: Bytes, first_bit: int) -> int:
    """Mark the prime's multiples in this row one by one, until one falls on bit 0 of a byte."""
    factor, turn = max(prime, (WHEEL * first_bit + prime - 1) // prime), prime % WHEEL
    # The fourth power of each of the eight remainders is 1 mod 30, so the third divides by it.
    factor += (remainder * turn * turn * turn - factor) % WHEEL
    bit = prime * factor // WHEEL - first_bit
    while bit % 8:
        segment[bit >> 3] |= 1 << (bit & 7)
        bit += prime
    return bit // 8


@njit()
def _advance_walks(strides: Integers, resume: Integers, segment: Bytes, end: int) -> None:
    """Mark every stride-th bit from byte `resume` on, for each walk.

    Eight steps of an odd stride cover `stride` bytes and hit each of the bits 0 to 7 once, always
    at the same offsets. A turn is never cut short: what passes `end` lands in the bytes beyond,
    whose marks are needed later anyway.
    """
    for k in range(len(strides)):
        stride, byte = strides[k], resume[k]
        while byte < end:
            for bit in range(8):  # LLVM unrolls this, and works the offsets out beforehand
                # Step (bit * stride) mod 8 hits `bit`, because an odd square is 1 mod 8.
                offset = (bit * stride & 7) * stride >> 3
                segment[np.uint64(byte + offset)] |= 1 << bit
            byte += stride
        resume[k] = byte


@intrinsic
def _count_set_bits(_typing: Any, word: Any) -> Any:
    """The processor's bit-counting instruction, for which Numba has no function."""
    return int64(uint64), lambda _context, builder, _signature, words: builder.ctpop(words[0])


@njit()
def _count_clear_bits(segment: Bytes, start: int, stop: int) -> int:
    """Count whole words, then take back the bits before `start` and add those before `stop`."""
    words = segment[: stop // 64 * 8].view(np.uint64)
    marked = 0
    for i in range(len(words)):
        marked += _count_set_bits(words[i])  # type: ignore[call-arg]
    for bit in range(64 * len(words), stop):
        marked += segment[bit >> 3] >> (bit & 7) & 1
    for bit in range(start):
        marked -= segment[bit >> 3] >> (bit & 7) & 1
    return stop - start - marked


@njit()
def _count_row(
    low: int,
    high: int,
    remainder: int,
    patterns: Bytes,
    bounds: Integers,
    shifts: Integers,
    primes: Integers,
    tile: int,
) -> int:
    """Count the block's numbers with this remainder that neither the patterns nor `primes` mark."""
    low_bit, high_bit = (
        (low - remainder + WHEEL - 1) // WHEEL,
        (high - remainder + WHEEL - 1) // WHEEL,
    )
    end_byte = (high_bit + 7) // 8
    segment_bytes = TILES_PER_SEGMENT * tile
    spill_bytes = primes[-1] + 1 if len(primes) else 0  # the longest turn of any walk
    segment = np.zeros(min(segment_bytes, end_byte - low_bit // 8) + spill_bytes, np.uint8)
    resume = np.zeros(len(primes), np.int64)
    walks = short = count = 0

    for position in range(low_bit // 8, end_byte, segment_bytes):
        size = min(segment_bytes, end_byte - position)
        first_bit, end_bit = 8 * position, 8 * (position + size)

        # A prime joins in with the segment that holds its square.
        while walks < len(primes) and primes[walks] * primes[walks] // WHEEL < end_bit:
            resume[walks] = _start_walk(primes[walks], remainder, segment, first_bit)
            if primes[walks] <= tile // 2:
                short = walks + 1
            walks += 1

        for start in range(0, size, tile):
            end = min(start + tile, size)
            _apply_patterns(patterns, bounds, shifts, segment[start:end], position + start)
            _advance_walks(primes[:short], resume[:short], segment, end)
        _advance_walks(primes[short:walks], resume[short:walks], segment, size)
        count += _count_clear_bits(
            segment, max(low_bit, first_bit) - first_bit, min(high_bit, end_bit) - first_bit
        )

        # The marks that spilled over are the start of the next segment.
        spilled = segment[size:]
        for i in range(spill_bytes):
            segment[i] = spilled[i]
        segment[spill_bytes:] = 0
        for k in range(walks):
            resume[k] -= size
    return count


def _count_block(low: int, high: int, primes: Integers, tile_bytes: int) -> int:
    """Count the primes from low up to, but without, high."""
    small = primes[(primes > WHEEL_PRIMES[-1]) & (primes < PATTERN_PRIME_LIMIT)].tolist()
    patterns, bounds = _make_patterns(small)
    periods, large = np.diff(bounds).tolist(), primes[primes >= PATTERN_PRIME_LIMIT]
    # The wheel's primes are in no row, and a pattern marks its own primes too.
    count = sum(low <= prime < high for prime in (*WHEEL_PRIMES, *small))
    for remainder in REMAINDERS:
        # A byte spans 240 numbers, so the row begins where 240 * shift leaves its remainder.
        shifts = np.array([remainder * pow(8 * WHEEL, -1, each) for each in periods], np.int64)
        count += _count_row(low, high, remainder, patterns, bounds, shifts, large, tile_bytes)
    return count


def count_primes(n: int, comm: "MPI.Comm", tile_bytes: int = TILE_BYTES) -> int:
    """Count the primes up to n. Every rank of `comm` must call this, and each gets the answer."""
    # Split 2..n evenly. The first ranks take one leftover each, and a block may be empty.
    share, leftover = divmod(max(n - 1, 0), comm.size)
    low = 2 + comm.rank * share + min(comm.rank, leftover)
    high = low + share + (comm.rank < leftover)
    count = _count_block(low, high, _primes_up_to(math.isqrt(high - 1)), tile_bytes)
    return int(comm.allreduce(count))


def main(arguments: list[str]) -> int:
    from mpi4py import MPI  # this starts MPI, which importing the module should not

    comm = MPI.COMM_WORLD
    numbers = [int(text) if text.isdecimal() else 0 for text in arguments] or [0]
    n, tile_bytes = numbers[0], numbers[1] if len(numbers) > 1 else TILE_BYTES
    if len(numbers) > 2 or not 2 <= n <= MAX_N or not 1 <= tile_bytes <= MAX_TILE_BYTES:
        if comm.rank == 0:
            usage = "expected whole numbers: n (2 to 10^18) and optionally tile_bytes (1 to 2^30)"
            print(f"sieve3.py: {usage}", file=sys.stderr)
        return 1

    count_primes(1000, comm)  # compile, and line the ranks up, before the clock starts
    start = MPI.Wtime()
    try:
        count = count_primes(n, comm, tile_bytes)
    except MemoryError:
        print("sieve3.py: not enough memory: try a smaller n", file=sys.stderr)
        comm.Abort(1)
    elapsed = MPI.Wtime() - start

    if comm.rank == 0:
        if __debug__:  # settled at compile time, like the DEBUG macro: `python -O` is PERF
            print(f"{count} primes are less than or equal to {n}")
        print(f"Total elapsed time: {elapsed:10.6f}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
