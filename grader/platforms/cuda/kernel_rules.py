"""The built-in rules for CUDA programs, which an assignment can list in its `rules`.

`GPU_WORK`, `MEMORY_ERRORS`, `DATA_RACES` and `PRINTED_TIMES` are the main ones. `ADVICE` is a tuple
of further rules, mostly about speed, which seldom carry marks.

Example:
    rules = (kernel_rules.GPU_WORK, kernel_rules.DATA_RACES, *kernel_rules.ADVICE)
"""

from grader.platforms.rule import Rule

GPU_WORK = Rule(
    "gpu-work",
    "a kernel works on the data",
    "A kernel must compute at least a part of the answer from the input.",
)
MEMORY_ERRORS = Rule(
    "memory-errors",
    "no memory errors",
    "A kernel may use only device memory, and only within each array. The usual cause is an "
    "index that is not compared with the size, as the last block is only partly filled.",
    explains_failures=True,
)
DATA_RACES = Rule(
    "data-races",
    "no data races",
    "Put __syncthreads() between a write and another thread's use of the same word, where "
    "every thread of the block reaches it.",
    explains_failures=True,
)
PRINTED_TIMES = Rule(
    "printed-times",
    "it prints the four times",
    "Print the times of the copy to the device, the computation, the copy to the host, and "
    "overall, each with a label and a unit.",
)
UNSET_MEMORY = Rule(
    "unset-memory",
    "kernels read only what was written",
    "New memory often holds zeros, but nothing promises that. Set it before it is read.",
    explains_failures=True,
)
SYNCHRONISATION = Rule(
    "synchronisation",
    "it does not rely on luck to stay in step",
    "Since Volta, the threads of a warp may drift apart. Use __shfl_down_sync, or "
    "__syncwarp() between reading and writing, and keep __syncthreads() out of branches.",
)
COALESCING = Rule(
    "coalescing",
    "global accesses are coalesced",
    "Let neighbouring threads touch neighbouring elements. To take several elements, a thread "
    "steps by the size of the block or the grid.",
)
BANK_CONFLICTS = Rule(
    "bank-conflicts",
    "no bank conflicts",
    "Threads at different words of one bank take turns. Let thread t combine cells t and "
    "t + stride, halving the stride, so that neighbours use neighbouring banks.",
)
DIVERGENCE = Rule(
    "divergence",
    "warps do not diverge much",
    "A warp takes as long with one active thread as with 32. Launch whole warps, and in a tree "
    "give the work to the first threads (t < stride), not to every second or fourth.",
)
IDLE_THREADS = Rule(
    "idle-threads",
    "few warps just wait at barriers",
    "Let each thread combine several elements before the tree, and finish the last 32 within "
    "one warp by __shfl_down_sync, which needs no barrier.",
)
OCCUPANCY = Rule(
    "occupancy",
    "the work is spread over the GPU",
    "Launch enough blocks for every SM, with so few registers and so little shared memory "
    "that an SM holds many warps. `grader warps` shows the sums.",
)

# These seldom carry marks.
ADVICE = (
    UNSET_MEMORY,
    SYNCHRONISATION,
    COALESCING,
    BANK_CONFLICTS,
    DIVERGENCE,
    IDLE_THREADS,
    OCCUPANCY,
)
