// For a huge array: one read that leaves the three passes of kernels.cuh a few percent of it.
//
// The median of a random sample is as likely to lie above the true median as below it. So the true
// one lies between the lowest and the highest of 16 samples' medians, but for one time in 2^15.
// Only values between those two are copied to a shortlist. All others are just counted.
//
// Luck decides the time, never the answer: if the counts show that the middle was missed, or the
// shortlist is full, the passes search the whole array after all.
#pragma once

#include "kernels.cuh"

constexpr int SAMPLED_PER_THREAD = 16;
// The shortlist ends in the minimum, the maximum and two copies of each bound, which stand for
// all values that were left out.
constexpr int STAND_INS = 6;

// The sum of `value` over the warp, in every lane.
__device__ inline unsigned warp_sum(unsigned value) {
    for (int distance = WARP_SIZE / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(ALL_LANES, value, distance);
    }
    return value;
}

// Adds every thread's `value` to the total, with one atomic for each warp.
template <typename Total>
__device__ void merge_sum(Total* total, unsigned value) {
    value = warp_sum(value);
    if (threadIdx.x % WARP_SIZE == 0) atomicAdd(total, Total(value));
}

// Scatters consecutive numbers over 0 to count - 1, so that no order of the data biases a sample.
__device__ inline Count scattered(Count number, Count count) {
    number = (number + 1) * 0x9e3779b97f4a7c15ull;
    return __umul64hi((number ^ number >> 32) * 0xd6e8feb86659fd93ull, count);
}

// Launch SAMPLES blocks of THREADS threads. Each finds its sample's median, bit by bit.
extern "C" __global__ void __launch_bounds__(THREADS, 1)
    sample_medians(const int* __restrict__ values, Count count, Workspace* workspace) {
    __shared__ unsigned lower_counts[32];
    if (threadIdx.x < 32) lower_counts[threadIdx.x] = 0;
    const Count first = (Count(blockIdx.x) * THREADS + threadIdx.x) * SAMPLED_PER_THREAD;
    int sample[SAMPLED_PER_THREAD];
#pragma unroll
    for (int i = 0; i < SAMPLED_PER_THREAD; ++i) sample[i] = values[scattered(first + i, count)];
    __syncthreads();

    unsigned median = LOWEST;
    for (int bit = 31; bit >= 0; --bit) {
        const int guess = int(median + (1u << bit));
        unsigned lower = 0;
#pragma unroll
        for (int i = 0; i < SAMPLED_PER_THREAD; ++i) lower += sample[i] < guess;
        merge_sum(&lower_counts[bit], lower);
        __syncthreads();
        if (lower_counts[bit] <= THREADS * SAMPLED_PER_THREAD / 2) median = guess;
    }
    if (threadIdx.x == 0) workspace->sample_medians[blockIdx.x] = int(median);
}

// Run by one thread: says what the passes are to search, and clears the totals.
__device__ inline void choose_search(const int* values, Count count, int low, int high,
                                     int* shortlist, Count listed, Workspace* totals) {
    const Count lower_rank = (count - 1) / 2, upper_rank = count / 2;
    const Count up_to_low = totals->below + totals->at_low;
    const Count up_to_high = up_to_low + totals->between + totals->at_high;
    if (totals->has_overflowed || lower_rank < totals->below || upper_rank >= up_to_high) {
        totals->search = Search{values, count, lower_rank};
    } else {
        int* stand_ins = shortlist + listed;
        stand_ins[0] = int(LOWEST + ~totals->inverted_smallest);
        stand_ins[1] = stand_ins[2] = low;
        stand_ins[3] = stand_ins[4] = high;
        stand_ins[5] = int(LOWEST + totals->largest);
        // Sorted, it is: the minimum, low, low, those between, high, ..., high, the maximum.
        const Count rank = max(lower_rank + 3, up_to_low + 1) - up_to_low;
        totals->search = Search{shortlist, listed + STAND_INS, min(rank, totals->between + 3)};
    }
    totals->below = totals->at_low = totals->between = totals->at_high = 0;
    totals->largest = totals->inverted_smallest = totals->has_overflowed = 0;
}

// Launch after sample_medians, with THREADS threads a block. Each block fills its own part of the
// shortlist, so that the place of a value takes only an atomic in shared memory.
extern "C" __global__ void __launch_bounds__(THREADS, 1)
    make_shortlist(const int* __restrict__ values, Count count, int* __restrict__ shortlist,
                   Count room, Workspace* workspace) {
    __shared__ unsigned between, block_largest, block_inverted_smallest;
    if (threadIdx.x == 0) between = block_largest = block_inverted_smallest = 0;
    __syncthreads();
    int low = workspace->sample_medians[0], high = low;
    for (const int median : workspace->sample_medians) {
        low = min(low, median), high = max(high, median);
    }

    const unsigned part_size = (room - STAND_INS) / gridDim.x;
    int* part = shortlist + Count(blockIdx.x) * part_size;
    int smallest = high, largest = low;
    unsigned below = 0, at_low = 0, at_high = 0;
    for_each_value<false>(values, count, [&](int value) {
        smallest = min(smallest, value);
        largest = max(largest, value);
        below += value < low;
        if (unsigned(value) - low > unsigned(high) - low) return;
        // Values that equal a bound need no place, however many they are.
        if (value == low) {
            ++at_low;
        } else if (value == high) {
            ++at_high;
        } else if (const unsigned place = atomicAdd(&between, 1u); place < part_size) {
            part[place] = value;
        }
    });
    merge_warp_maximum(&block_largest, largest - LOWEST);
    merge_warp_maximum(&block_inverted_smallest, ~(smallest - LOWEST));
    merge_sum(&workspace->below, below);
    merge_sum(&workspace->at_low, at_low);
    merge_sum(&workspace->at_high, at_high);
    __syncthreads();

    // More copies of the upper bound change no rank that matters.
    for (unsigned place = between + threadIdx.x; place < part_size; place += THREADS) {
        part[place] = high;
    }
    if (threadIdx.x == 0) {
        atomicMax(&workspace->largest, block_largest);
        atomicMax(&workspace->inverted_smallest, block_inverted_smallest);
        atomicAdd(&workspace->between, Count(between));
        if (between > part_size) atomicOr(&workspace->has_overflowed, 1u);
    }
    if (is_last_block(workspace) && threadIdx.x == 0) {
        choose_search(values, count, low, high, shortlist, Count(gridDim.x) * part_size, workspace);
    }
}
