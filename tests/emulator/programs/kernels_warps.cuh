// Threads that cooperate within a warp or a block.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "kernels_harness.cuh"

namespace cg = cooperative_groups;

__global__ void shuffle_scan(const unsigned long long* in, unsigned long long* out) {
    unsigned long long sum = in[thread_index()];
    for (int offset = 1; offset < warpSize; offset *= 2) {
        unsigned long long below = __shfl_up_sync(ALL_LANES, sum, offset);
        if (threadIdx.x % warpSize >= offset) sum += below;
    }
    out[thread_index()] = sum;
}

__global__ void shuffle_widths(const unsigned* in, unsigned* out) {
    unsigned x = in[thread_index()];
    for (int width = 2; width <= 32; width *= 2) {
        x = x * 3 + __shfl_down_sync(ALL_LANES, x, 1, width);
        x = x * 5 + __shfl_up_sync(ALL_LANES, x, width / 2, width);
        x = x * 7 + __shfl_xor_sync(ALL_LANES, x, width - 1, width);
        x = x * 9 + __shfl_sync(ALL_LANES, x, x % 32, width);
    }
    out[thread_index()] = x;
}

// Each side of the branch reads only lanes of its own mask.
__global__ void shuffle_partial_masks(const unsigned* in, unsigned* out) {
    unsigned x = in[thread_index()];
    const bool chosen = x % 3 == 0;
    const unsigned mask = __ballot_sync(ALL_LANES, chosen);
    if (chosen) {
        x += __shfl_sync(mask, x, __ffs(mask) - 1);
        x ^= __reduce_max_sync(mask, x);
    } else {
        x -= __shfl_sync(~mask, x, 31 - __clz(~mask));
        x ^= __ballot_sync(~mask, x & 4) & ~mask;
    }
    out[thread_index()] = x;
}

// Blocks of 5 x 3 x 3 threads, so the second warp has 13 lanes.
__global__ void short_last_warp(const unsigned* in, unsigned* out) {
    const int rank = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    const int i = blockIdx.x * 45 + rank;
    const unsigned mask = rank < 32 ? ALL_LANES : (1u << 13) - 1;
    out[i] = __reduce_add_sync(mask, in[i]) + __ballot_sync(mask, in[i] & 1) +
             __shfl_sync(mask, in[i], 12);
}

__global__ void ballot_compaction(const int* in, int* out) {
    const int x = in[thread_index()], lane = threadIdx.x % 32;
    const unsigned kept = __ballot_sync(ALL_LANES, x > 0);
    const int votes = __any_sync(ALL_LANES, x % 40 == 0) + 2 * __all_sync(ALL_LANES, x % 40 != 1);
    if (x > 0) out[thread_index() - lane + __popc(kept & ((1u << lane) - 1))] = x ^ votes;
}

__global__ void match_aggregated_count(const unsigned* in, unsigned* out) {
    const unsigned key = in[thread_index()] % 9;
    const unsigned peers = __match_any_sync(ALL_LANES, key);
    int all_same;
    __match_all_sync(peers, key, &all_same);
    if (threadIdx.x % 32 == __ffs(peers) - 1) atomicAdd(&out[key], __popc(peers) + all_same);
}

__global__ void syncwarp_reduction(const unsigned* in, unsigned* out) {
    __shared__ unsigned partial[THREADS];
    const int t = threadIdx.x;
    partial[t] = in[thread_index()];
    __syncwarp();
    for (int stride = 16; stride > 0; stride /= 2) {
        if (t % 32 < stride) partial[t] += partial[t + stride];
        __syncwarp();
    }
    out[thread_index()] = partial[t ^ 31];
}

__global__ void diverge_and_reconverge(const unsigned* in, unsigned* out) {
    unsigned x = in[thread_index()];
    for (int round = 0; round < 4; round++) {
        if (x & 1) {
            for (unsigned i = x % 7; i > 0; i--) {
                if (x & 8) x += in[x % COUNT];
                else if (x % 5 == 0) break;
                else x = x * 3 + i;
            }
        } else if (x & 2) {
            do x = x / 2 + in[x % COUNT] % 2; while (x > 100000);
        }
        x += __shfl_xor_sync(ALL_LANES, x * x, 1 << round);
    }
    out[thread_index()] = x;
}

__global__ void counting_barriers(const unsigned* in, unsigned* out) {
    unsigned x = in[thread_index()], result = __syncthreads_count(x % 3 == 0);
    while (__syncthreads_or(x > 1000)) {
        x /= 7;
        result = result * 3 + __syncthreads_and(x > 50);
    }
    out[thread_index()] = result + x;
}

__global__ void tiled_groups(const unsigned* in, unsigned* out) {
    cg::thread_block block = cg::this_thread_block();
    cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(warp);
    __shared__ unsigned sums[THREADS / 32];
    const unsigned x = in[thread_index()];
    const unsigned sum = cg::reduce(warp, x, cg::plus<unsigned>());
    if (warp.thread_rank() == 0) sums[warp.meta_group_rank()] = sum;
    block.sync();
    out[thread_index()] = sums[x % (THREADS / 32)] + cg::reduce(tile, x, cg::greater<unsigned>()) +
                          tile.shfl(x, 3) + tile.ballot(x & 1) + tile.thread_rank();
}

inline void check_warp_kernels() {
    CHECK(shuffle_scan);
    CHECK(shuffle_widths);
    CHECK(shuffle_partial_masks);
    CHECK(short_last_warp, 3, dim3(5, 3, 3));
    CHECK(ballot_compaction);
    CHECK(match_aggregated_count);
    CHECK(syncwarp_reduction);
    CHECK(diverge_and_reconverge);
    CHECK(counting_barriers, 5, 70);
    CHECK(tiled_groups);
}
