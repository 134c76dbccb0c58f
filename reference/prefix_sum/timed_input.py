"""The input of a timed call, and its answer. That follows from the pool, as a scan is linear.

The first element, on which every sum depends, is the part that comes late.
"""

from functools import lru_cache

import numpy as np

from grader.api import Tiled, TimedInput
from reference.prefix_sum.elements import ElementType, exact_limit, scaled_down

BLOCK = 1 << 16
POOL = 2 * BLOCK
WINDOWS = 32
# Leaving 1% of the sums for later is noticed in 99 calls of 100.
SECRET_PLACES = 500


@lru_cache(maxsize=8)
def timed_input(size: int, seed: int, element: ElementType) -> TimedInput:
    random = np.random.default_rng(seed)
    windows = random.integers(0, POOL - BLOCK, WINDOWS)
    chosen = random.integers(0, WINDOWS, size // BLOCK)
    starts = windows[chosen]
    # The pool gets half of the type's range. No window sums to more than the whole pool.
    room = exact_limit(element) // 2
    pool = random.integers(0, 10, POOL)
    pool = scaled_down(pool, -(-int(pool.sum()) * len(starts) // room))
    late = int(random.integers(1, min(room, 1 << 20)))

    # A block's answer is its window of `sums` plus one offset.
    sums = np.cumsum(pool)
    before = sums[starts] - pool[starts]
    totals = sums[starts + BLOCK - 1] - before
    offsets = late + np.cumsum(totals) - totals - before
    places = np.sort(random.integers(0, size, SECRET_PLACES))
    blocks, within = np.divmod(places, BLOCK)

    # These wrap at 2^64.
    weights = random.integers(0, 2**64, BLOCK, dtype=np.uint64) | np.uint64(1)
    of_windows = np.array([sums[at : at + BLOCK].astype(np.uint64) @ weights for at in windows])
    return TimedInput(
        arguments=[Tiled(size, BLOCK, starts, pool.astype(element))],
        late={0: np.array([pool[starts[0]] + late]).astype(element)},
        output=0,
        places=places,
        values_at_places=sums[starts[blocks] + within] + offsets[blocks],
        weights=weights,
        checksums=of_windows[chosen] + offsets.astype(np.uint64) * weights.sum(),
        noun="sum",
    )
