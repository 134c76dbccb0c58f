// The classic ladder of sum reductions. Each rung mends the flaw of the one before.
#include <cstdio>
#include <vector>

constexpr int THREADS = 256, COUNT = 20000, BLOCKS = (COUNT + THREADS - 1) / THREADS;

extern __shared__ int sums[];

__device__ int own_value(const int* in) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    return i < COUNT ? in[i] : 0;
}

__global__ void divergent(const int* in, int* out) {
    sums[threadIdx.x] = own_value(in);
    __syncthreads();
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        if (threadIdx.x % (2 * step) == 0) sums[threadIdx.x] += sums[threadIdx.x + step];
        __syncthreads();
    }
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

__global__ void strided(const int* in, int* out) {
    sums[threadIdx.x] = own_value(in);
    __syncthreads();
    for (unsigned step = 1; step < blockDim.x; step *= 2) {
        const unsigned at = 2 * step * threadIdx.x;
        if (at < blockDim.x) sums[at] += sums[at + step];
        __syncthreads();
    }
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

__global__ void sequential(const int* in, int* out) {
    sums[threadIdx.x] = own_value(in);
    __syncthreads();
    for (unsigned step = blockDim.x / 2; step > 0; step /= 2) {
        if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
        __syncthreads();
    }
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

__global__ void unrolled(const int* in, int* out) {
    sums[threadIdx.x] = own_value(in);
    __syncthreads();
    for (unsigned step = blockDim.x / 2; step > 32; step /= 2) {
        if (threadIdx.x < step) sums[threadIdx.x] += sums[threadIdx.x + step];
        __syncthreads();
    }
    if (threadIdx.x < 32) {
        volatile int* shown = sums;
#pragma unroll
        for (int step = 32; step > 0; step /= 2) shown[threadIdx.x] += shown[threadIdx.x + step];
    }
    if (threadIdx.x == 0) out[blockIdx.x] = sums[0];
}

__device__ int warp_sum(int value) {
    for (int step = 16; step > 0; step /= 2) value += __shfl_down_sync(~0u, value, step);
    return value;
}

__global__ void shuffle(const int* in, int* out) {
    int sum = warp_sum(own_value(in));
    if (threadIdx.x % 32 == 0) sums[threadIdx.x / 32] = sum;
    __syncthreads();
    if (threadIdx.x < 32) sum = warp_sum(threadIdx.x < blockDim.x / 32 ? sums[threadIdx.x] : 0);
    if (threadIdx.x == 0) out[blockIdx.x] = sum;
}

// Beside the ladder: each thread sums a run of its own, so neighbours read far apart.
__global__ void chunked(const int* in, int* out) {
    const int first = (blockIdx.x * blockDim.x + threadIdx.x) * 16;
    int sum = 0;
    for (int i = first; i < min(first + 16, COUNT); i++) sum += in[i];
    sum = warp_sum(sum);
    if (threadIdx.x % 32 == 0) atomicAdd(&out[blockIdx.x], sum);
}

int main() {
    std::vector<int> values(COUNT), parts(BLOCKS);
    for (int i = 0; i < COUNT; i++) values[i] = i * 7919 % 1000;
    int *in, *out;
    cudaMalloc(&in, COUNT * sizeof(int));
    cudaMalloc(&out, BLOCKS * sizeof(int));
    cudaMemcpy(in, values.data(), COUNT * sizeof(int), cudaMemcpyHostToDevice);
    for (auto kernel : {divergent, strided, sequential, unrolled, shuffle, chunked}) {
        cudaMemset(out, 0, BLOCKS * sizeof(int));
        kernel<<<BLOCKS, THREADS, THREADS * sizeof(int)>>>(in, out);
        cudaMemcpy(parts.data(), out, BLOCKS * sizeof(int), cudaMemcpyDeviceToHost);
        int total = 0;
        for (int part : parts) total += part;
        printf("%d\n", total);
    }
}
