// Threads that meet in global memory. Every update commutes, so their order does not show.
#pragma once

#include <cooperative_groups.h>

#include "kernels_harness.cuh"

__device__ void add_under_lock(unsigned* lock, volatile unsigned* total, unsigned value) {
    while (atomicCAS(lock, 0, 1) != 0) {}
    __threadfence();
    *total = *total + value;
    __threadfence();
    atomicExch(lock, 0);
}

// Ends only if a lane that holds the lock can run while its neighbours spin.
__global__ void lock_among_lanes(const unsigned* in, unsigned* out) {
    add_under_lock(&out[0], &out[1], in[thread_index()]);
}

__global__ void lock_among_blocks(const unsigned* in, unsigned* out) {
    if (threadIdx.x % 32 == 0) add_under_lock(&out[0], &out[1], in[thread_index()]);
}

__device__ unsigned finished_blocks = 0;

__global__ void last_block_done(const unsigned* in, unsigned* out) {
    __shared__ unsigned block_sum;
    __shared__ bool is_last;
    volatile unsigned* partial = out + 1;
    if (threadIdx.x == 0) block_sum = 0;
    __syncthreads();
    atomicAdd(&block_sum, in[thread_index()]);
    __syncthreads();
    if (threadIdx.x == 0) {
        partial[blockIdx.x] = block_sum;
        __threadfence();
        is_last = atomicInc(&finished_blocks, gridDim.x - 1) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    if (is_last && threadIdx.x < gridDim.x) atomicAdd(out, partial[threadIdx.x]);
}

__global__ void grid_sync(unsigned* values) {
    cooperative_groups::grid_group grid = cooperative_groups::this_grid();
    const int i = grid.thread_rank();
    for (int round = 0; round < 3; round++) {
        unsigned distant = values[(i + THREADS + round) % COUNT];
        grid.sync();
        values[i] = values[i] * 3 + distant;
        grid.sync();
    }
}

__global__ void compare_and_swap_product(const unsigned* in, unsigned long long* out) {
    const unsigned x = in[thread_index()];
    unsigned long long* slot = &out[x % 16];
    unsigned long long seen = 0, expected;
    do {
        expected = seen;
        // The slot holds the product less one, as it starts at zero.
        seen = atomicCAS(slot, expected, (expected + 1) * (x | 1) - 1);
    } while (seen != expected);
}

__global__ void commuting_atomics(const int* in, int* out) {
    const int x = in[thread_index()];
    int* slots = out + (x & 15) * 8;
    atomicMin(&slots[0], x);
    atomicMax(&slots[1], x);
    atomicSub(&slots[2], x >> 12);
    atomicOr(&slots[3], 1 << (x >> 4 & 15));
    atomicXor(&slots[4], x);
    atomicDec(reinterpret_cast<unsigned*>(&slots[5]), 10);
}

inline void check_grid_kernels() {
    CHECK(lock_among_lanes, 1, 32);
    CHECK(lock_among_blocks);
    CHECK(last_block_done);
    Buffer<unsigned> values(COUNT, Random{2});
    void* arguments[] = {&values.data};
    cudaLaunchCooperativeKernel(reinterpret_cast<void*>(grid_sync), BLOCKS, THREADS, arguments);
    report("grid_sync", values);
    CHECK(compare_and_swap_product);
    CHECK(commuting_atomics);
}
