// Maximum, minimum and exact median of 32-bit integers in three reads of the array.
//
// Sorting would move every value several times to learn about two of them. Radix selection moves
// none. A pass splits a window of possible values into equal bins, counts the values in each, and
// keeps the bin that holds the middle rank as the next window:
//
//     pass 0   every int32      bins 2^22 wide   also finds the minimum and maximum
//     pass 1   one such bin     bins 2^11 wide
//     pass 2   one such bin     bins 1 wide      so the bin is the value
//
// Each pass is one launch, and the host need not wait between them. A huge array is first cut down
// by shortlist.cuh. This header includes nothing, so that NVRTC can compile it for Python.
#pragma once

using Count = unsigned long long;

constexpr int PASSES = 3;
constexpr int BITS_PER_PASS = 11;
constexpr int BINS = 1 << BITS_PER_PASS;

constexpr int THREADS = 1024;
constexpr int WARP_SIZE = 32;
constexpr int WARPS = THREADS / WARP_SIZE;
constexpr int BINS_PER_THREAD = BINS / THREADS;
constexpr int LOADS_IN_FLIGHT = 4;
constexpr int SAMPLES = 16;
constexpr unsigned ALL_LANES = 0xffffffffu;
constexpr unsigned LOWEST = 0x80000000u;  // INT_MIN

// The median is the mean of the middle pair. With an odd count they are the same element.
struct Summary {
    int maximum, minimum, lower_middle, upper_middle;
};

// The values still in question. Every value is handled as its unsigned offset from `start`. Values
// below `start` wrap round to the largest offsets, so one comparison tests both ends of the window.
struct Window {
    unsigned start;
    Count rank;  // of the lower middle, among the values from `start` up
};

// Where to look for the lower middle, which has this rank among these values.
struct Search {
    const int* values;
    Count count, rank;
};

// What the blocks share. Zero it once: every launch leaves the totals at zero again.
struct Workspace {
    Count histogram[BINS];
    unsigned largest;
    unsigned inverted_smallest;  // ~offset, so that zero means "none yet" here too
    unsigned finished_blocks;
    Window window;
    // For shortlist.cuh:
    int sample_medians[SAMPLES];
    Count below, at_low, between, at_high;
    unsigned has_overflowed;
    Search search;
};
static_assert(sizeof(Workspace) <= 32 * 1024, "reduction.py allocates this much");

__device__ constexpr int bin_width_bits(int pass) { return (PASSES - 1 - pass) * BITS_PER_PASS; }

// Calls visit(value) once for each element, over the whole grid. Neighbouring threads read
// neighbouring 16-byte vectors, so every access is coalesced.
template <bool BACKWARDS, typename Visit>
__device__ void for_each_value(const int* __restrict__ values, Count count, Visit visit) {
    const Count thread = Count(blockIdx.x) * THREADS + threadIdx.x;
    const Count stride = Count(gridDim.x) * THREADS;

    // A vector must be aligned, so up to three values at each end are read singly.
    const Count head = min(count, -reinterpret_cast<Count>(values) % sizeof(int4) / sizeof(int));
    const Count vector_count = (count - head) / 4;
    const Count tail = head + 4 * vector_count;
    if (thread < head) visit(values[thread]);
    if (tail + thread < count) visit(values[tail + thread]);

    const int4* vectors = reinterpret_cast<const int4*>(values + head);
    for (Count first = thread; first < vector_count; first += LOADS_IN_FLIGHT * stride) {
        // Start several loads before using any, so that their waits for memory overlap.
        int4 loaded[LOADS_IN_FLIGHT];
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; ++i) {
            const Count index = first + i * stride;
            if (index < vector_count) {
                loaded[i] = vectors[BACKWARDS ? vector_count - 1 - index : index];
            }
        }
#pragma unroll
        for (int i = 0; i < LOADS_IN_FLIGHT; ++i) {
            if (first + i * stride < vector_count) {
                visit(loaded[i].x);
                visit(loaded[i].y);
                visit(loaded[i].z);
                visit(loaded[i].w);
            }
        }
    }
}

// Raises *maximum to the warp's largest value. Shuffles trade registers between lanes, so this
// reduction has no bank conflicts, no barriers and no divergent steps.
__device__ inline void merge_warp_maximum(unsigned* maximum, unsigned value) {
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
        value = max(value, __shfl_xor_sync(ALL_LANES, value, distance));
    }
    if (threadIdx.x % WARP_SIZE == 0) atomicMax(maximum, value);
}

// Adds this block's share of the array to the totals. Counting in shared memory first turns one
// global atomic for each value into one for each bin.
template <int PASS>
__device__ void count_values(const int* values, Count count, unsigned start, Workspace* workspace) {
    __shared__ unsigned histogram[BINS];
    __shared__ unsigned block_largest, block_inverted_smallest;
    for (int bin = threadIdx.x; bin < BINS; bin += THREADS) histogram[bin] = 0;
    if (threadIdx.x == 0) block_largest = block_inverted_smallest = 0;
    __syncthreads();

    unsigned largest = 0, smallest = ~0u;
    // Each pass starts where the one before ended, with the values that are still in the L2 cache.
    for_each_value<PASS % 2 == 1>(values, count, [&](int value) {
        const unsigned offset = unsigned(value) - start;
        const unsigned bin = offset >> bin_width_bits(PASS);
        if (bin < BINS) atomicAdd(&histogram[bin], 1u);
        if (PASS == 0) {
            largest = max(largest, offset);
            smallest = min(smallest, offset);
        }
        // The upper middle may be the first value past the window. Noting that saves a fourth pass.
        if (PASS == PASSES - 1 && bin >= BINS) smallest = min(smallest, offset);
    });
    if (PASS == 0) merge_warp_maximum(&block_largest, largest);
    if (PASS == 0 || PASS == PASSES - 1) merge_warp_maximum(&block_inverted_smallest, ~smallest);
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += THREADS) {
        if (histogram[bin] != 0) atomicAdd(&workspace->histogram[bin], Count(histogram[bin]));
    }
    if (threadIdx.x == 0) {
        atomicMax(&workspace->largest, block_largest);
        atomicMax(&workspace->inverted_smallest, block_inverted_smallest);
    }
}

// True in the block that finishes last, which therefore sees complete totals. No block waits.
__device__ inline bool is_last_block(Workspace* workspace) {
    __shared__ bool is_last;
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence();  // publish this block's counts before reporting it finished
        // atomicInc wraps to zero at its limit, ready for the next launch.
        is_last = atomicInc(&workspace->finished_blocks, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();  // and read the others' counts only afterwards
    }
    __syncthreads();
    return is_last;
}

// The sum of `value` over this lane and all lower ones.
__device__ inline Count warp_running_sum(Count value) {
    for (int distance = 1; distance < WARP_SIZE; distance *= 2) {
        const Count lower = __shfl_up_sync(ALL_LANES, value, distance);
        if (threadIdx.x % WARP_SIZE >= distance) value += lower;
    }
    return value;
}

// The sum of `value` over all lower threads of the block.
__device__ inline Count sum_of_lower_threads(Count value) {
    __shared__ Count warp_totals[WARPS];
    const int lane = threadIdx.x % WARP_SIZE, warp = threadIdx.x / WARP_SIZE;
    const Count within_warp = warp_running_sum(value);
    if (lane == WARP_SIZE - 1) warp_totals[warp] = within_warp;
    __syncthreads();
    const Count lower_warps = warp_running_sum(lane < warp ? warp_totals[lane] : 0);
    return __shfl_sync(ALL_LANES, lower_warps, WARP_SIZE - 1) + within_warp - value;
}

// Run by one block: finds the bin that holds the middle rank, and clears the totals.
__device__ inline void select_bin(int pass, Count count, Window window, Workspace* workspace,
                                  Summary* summary) {
    const int first_bin = threadIdx.x * BINS_PER_THREAD;
    Count sizes[BINS_PER_THREAD], own_total = 0;
#pragma unroll
    for (int i = 0; i < BINS_PER_THREAD; ++i) {
        sizes[i] = workspace->histogram[first_bin + i];
        workspace->histogram[first_bin + i] = 0;
        own_total += sizes[i];
    }

    const bool is_last_pass = pass == PASSES - 1;
    const Count upper_rank = window.rank + (count % 2 == 0);
    Count before = sum_of_lower_threads(own_total);
#pragma unroll
    for (int i = 0; i < BINS_PER_THREAD; ++i) {
        const unsigned bin_start = window.start + (unsigned(first_bin + i) << bin_width_bits(pass));
        const Count after = before + sizes[i];
        if (before <= window.rank && window.rank < after) {
            workspace->window = Window{bin_start, window.rank - before};
            if (is_last_pass) summary->lower_middle = int(bin_start);
        }
        if (is_last_pass && before <= upper_rank && upper_rank < after) {
            summary->upper_middle = int(bin_start);
        }
        before = after;
    }

    if (threadIdx.x == THREADS - 1) {  // whose `before` now counts the whole window
        const int smallest = int(window.start + ~workspace->inverted_smallest);
        if (pass == 0) {
            summary->maximum = int(window.start + workspace->largest);
            summary->minimum = smallest;
        }
        if (is_last_pass && upper_rank == before) summary->upper_middle = smallest;
        workspace->largest = workspace->inverted_smallest = 0;
    }
}

// Launch with pass = 0, 1, 2 in one stream, THREADS threads a block and any number of blocks.
extern "C" __global__ void __launch_bounds__(THREADS, 1)
    selection_pass(const int* __restrict__ values, Count count, bool is_shortlisted, int pass,
                   Workspace* workspace, Summary* summary) {
    const Search whole_array{values, count, (count - 1) / 2};
    const Search search = is_shortlisted ? workspace->search : whole_array;
    const Window every_int32{LOWEST, search.rank};
    const Window window = pass == 0 ? every_int32 : workspace->window;

    // Every thread takes the same branch, to a loop compiled with only that pass's work in it.
    if (pass == 0) count_values<0>(search.values, search.count, window.start, workspace);
    if (pass == 1) count_values<1>(search.values, search.count, window.start, workspace);
    if (pass == 2) count_values<2>(search.values, search.count, window.start, workspace);

    if (is_last_block(workspace)) select_bin(pass, count, window, workspace, summary);
}
