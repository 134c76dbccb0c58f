// The textbook array algorithms: reductions, scans, sorts, histograms, matrices and stencils.
#pragma once

#include "kernels_harness.cuh"

__global__ void reduce_static_shared(const unsigned* in, unsigned* out) {
    __shared__ unsigned partial[THREADS];
    partial[threadIdx.x] = in[thread_index()];
    for (int stride = THREADS / 2; stride > 0; stride /= 2) {
        __syncthreads();
        if (threadIdx.x < stride) partial[threadIdx.x] += partial[threadIdx.x + stride];
    }
    if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

__global__ void reduce_dynamic_shared(const long long* in, long long* out) {
    extern __shared__ long long largest[];
    const int t = threadIdx.x;
    largest[t] = in[thread_index()];
    for (int stride = 1; stride < blockDim.x; stride *= 2) {
        __syncthreads();
        if (t % (2 * stride) == 0 && t + stride < blockDim.x) {
            largest[t] = max(largest[t], largest[t + stride]);
        }
    }
    if (t == 0) out[blockIdx.x] = largest[0];
}

__global__ void reduce_grid_stride(const unsigned* __restrict__ in, unsigned long long* out) {
    unsigned long long sum = 0;
    for (int i = thread_index(); i < COUNT; i += gridDim.x * blockDim.x) sum += __ldg(in + i);
    atomicAdd(out, sum);
}

__global__ void scan_double_buffered(const unsigned* in, unsigned* out) {
    __shared__ unsigned sums[2][THREADS];
    const int t = threadIdx.x;
    int side = 0;
    sums[side][t] = in[thread_index()];
    for (int offset = 1; offset < THREADS; offset *= 2, side ^= 1) {
        __syncthreads();
        sums[side ^ 1][t] = sums[side][t] + (t >= offset ? sums[side][t - offset] : 0);
    }
    out[thread_index()] = sums[side][t];
}

// One block of COUNT / 2 threads.
__global__ void scan_up_down_sweep(const unsigned* in, unsigned* out) {
    __shared__ unsigned tree[COUNT];
    const int t = threadIdx.x;
    for (int i = t; i < COUNT; i += blockDim.x) tree[i] = in[i];
    for (int stride = 1; stride < COUNT; stride *= 2) {
        __syncthreads();
        int right = 2 * stride * (t + 1) - 1;
        if (right < COUNT) tree[right] += tree[right - stride];
    }
    if (t == 0) tree[COUNT - 1] = 0;
    for (int stride = COUNT / 2; stride > 0; stride /= 2) {
        __syncthreads();
        int right = 2 * stride * (t + 1) - 1;
        if (right < COUNT) {
            unsigned left = tree[right - stride];
            tree[right - stride] = tree[right];
            tree[right] += left;
        }
    }
    __syncthreads();
    for (int i = t; i < COUNT; i += blockDim.x) out[i] = tree[i];
}

template <class T>
__device__ void put_in_order(T& low, T& high) {
    if (high < low) {
        T smaller = high;
        high = low;
        low = smaller;
    }
}

__global__ void sort_bitonic(const int* in, int* out) {
    __shared__ int keys[THREADS];
    const int t = threadIdx.x;
    keys[t] = in[thread_index()];
    __syncthreads();
    for (int size = 2; size <= THREADS; size *= 2) {
        for (int stride = size / 2; stride > 0; stride /= 2) {
            int partner = t ^ stride;
            if (partner > t) {
                if (t & size) put_in_order(keys[partner], keys[t]);
                else put_in_order(keys[t], keys[partner]);
            }
            __syncthreads();
        }
    }
    out[thread_index()] = keys[t];
}

__global__ void sort_odd_even(const short* in, short* out) {
    __shared__ short keys[THREADS];
    const int t = threadIdx.x;
    keys[t] = in[thread_index()];
    __syncthreads();
    for (int phase = 0; phase < blockDim.x; phase++) {
        if (t % 2 == phase % 2 && t + 1 < blockDim.x) put_in_order(keys[t], keys[t + 1]);
        __syncthreads();
    }
    out[thread_index()] = keys[t];
}

// Each key finds its rank in the other run; ties go to the left run.
__global__ void sort_merge(const signed char* in, signed char* out) {
    __shared__ signed char keys[THREADS];
    const int t = threadIdx.x;
    keys[t] = in[thread_index()];
    __syncthreads();
    for (int run = 1; run < THREADS; run *= 2) {
        const signed char key = keys[t];
        const signed char* other = keys + ((t ^ run) & -run);
        int low = 0, high = run;
        while (low < high) {
            int middle = (low + high) / 2;
            if (other[middle] < key || (other[middle] == key && (t & run))) low = middle + 1;
            else high = middle;
        }
        __syncthreads();
        keys[(t & -(2 * run)) + t % run + low] = key;
        __syncthreads();
    }
    out[thread_index()] = keys[t];
}

__global__ void histogram_global(const unsigned char* in, int* out) {
    atomicAdd(&out[in[thread_index()] % 37], 1);
}

__global__ void histogram_shared(const unsigned char* in, unsigned* out) {
    __shared__ unsigned bins[256];
    for (int i = threadIdx.x; i < 256; i += blockDim.x) bins[i] = 0;
    __syncthreads();
    atomicAdd(&bins[in[thread_index()]], 1);
    __syncthreads();
    for (int i = threadIdx.x; i < 256; i += blockDim.x) {
        if (bins[i]) atomicAdd(&out[i], bins[i]);
    }
}

// Neither side is a multiple of the tile, so the edge blocks are partly idle.
constexpr int ROWS = 19, COLUMNS = 26, TILE = 8;
static_assert(ROWS * COLUMNS <= COUNT);

__global__ void transpose_tiled(const int* in, int* out) {
    __shared__ int tile[TILE][TILE + 1];
    int row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
    if (row < ROWS && column < COLUMNS) tile[threadIdx.y][threadIdx.x] = in[row * COLUMNS + column];
    __syncthreads();
    row = blockIdx.y * TILE + threadIdx.x;
    column = blockIdx.x * TILE + threadIdx.y;
    if (row < ROWS && column < COLUMNS) out[column * ROWS + row] = tile[threadIdx.x][threadIdx.y];
}

__global__ void product_with_transpose(const short* in, long long* out) {
    int row = blockIdx.y * blockDim.y + threadIdx.y, column = thread_index();
    if (row >= ROWS || column >= ROWS) return;
    long long sum = 0;
    for (int k = 0; k < COLUMNS; k++) sum += in[row * COLUMNS + k] * in[column * COLUMNS + k];
    out[row * ROWS + column] = sum;
}

// The input holds two 16 x 16 matrices.
__global__ void product_tiled(const unsigned* in, unsigned* out) {
    constexpr int SIDE = 16;
    __shared__ unsigned left[TILE][TILE], right[TILE][TILE];
    const int x = threadIdx.x, y = threadIdx.y;
    const int row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
    unsigned sum = 0;
    for (int start = 0; start < SIDE; start += TILE) {
        left[y][x] = in[row * SIDE + start + x];
        right[y][x] = in[SIDE * SIDE + (start + y) * SIDE + column];
        __syncthreads();
        for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    out[row * SIDE + column] = sum;
}

constexpr int RADIUS = 3;
__constant__ int stencil_weights[2 * RADIUS + 1];

__global__ void stencil_with_halo(const short* in, int* out) {
    __shared__ int window[THREADS + 2 * RADIUS];
    for (int i = threadIdx.x; i < THREADS + 2 * RADIUS; i += THREADS) {
        int source = int(blockIdx.x) * THREADS + i - RADIUS;
        window[i] = source >= 0 && source < COUNT ? in[source] : 0;
    }
    __syncthreads();
    int sum = 0;
    for (int k = 0; k <= 2 * RADIUS; k++) sum += stencil_weights[k] * window[threadIdx.x + k];
    out[thread_index()] = sum;
}

__global__ void stencil_3d(const short* in, int* out) {
    constexpr int SIDE = 8;
    int x = thread_index();
    int y = blockIdx.y * blockDim.y + threadIdx.y, z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= SIDE || y >= SIDE || z >= SIDE) return;
    auto at = [=](int i, int j, int k) {
        return in[((k + SIDE) % SIDE * SIDE + min(max(j, 0), SIDE - 1)) * SIDE + abs(i) % SIDE];
    };
    out[(z * SIDE + y) * SIDE + x] = at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) +
                                     at(x, y + 1, z) + at(x, y, z - 1) + at(x, y, z + 1) -
                                     6 * at(x, y, z);
}

inline void check_array_kernels() {
    CHECK(reduce_static_shared);
    CHECK(reduce_dynamic_shared, 5, 100, 100 * sizeof(long long));
    CHECK(reduce_grid_stride, 3, 45);
    CHECK(scan_double_buffered);
    CHECK(scan_up_down_sweep, 1, COUNT / 2);
    CHECK(sort_bitonic);
    CHECK(sort_odd_even, 6, 77);
    CHECK(sort_merge);
    CHECK(histogram_global);
    CHECK(histogram_shared, 10, 50);
    CHECK(transpose_tiled, dim3(4, 3), dim3(TILE, TILE));
    CHECK(product_with_transpose, dim3(3, 4), dim3(7, 5));
    CHECK(product_tiled, dim3(2, 2), dim3(TILE, TILE));
    const int weights[] = {1, -6, 15, -20, 14, -5, 2};
    cudaMemcpyToSymbol(stencil_weights, weights, sizeof weights);
    CHECK(stencil_with_halo);
    CHECK(stencil_3d, dim3(2, 3, 3), dim3(5, 3, 3));
}
