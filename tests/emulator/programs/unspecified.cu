// What CUDA leaves open, but students' programs come to rely on.
#include <cstdio>

__global__ void shuffle_from_departed(int* out) {
    if (threadIdx.x >= 20) return;
    out[threadIdx.x] = __shfl_down_sync(~0u, threadIdx.x + 100, 8);
}

__global__ void shuffle_from_unborn(int* out) {
    out[threadIdx.x] = __shfl_down_sync(~0u, threadIdx.x + 100, 8);
}

__global__ void shuffle_from_other_branch(int* out) {
    int value = out[threadIdx.x] + threadIdx.x + 100;
    if (threadIdx.x < 20) value = __shfl_down_sync(__activemask(), value, 8);
    out[threadIdx.x] = value;
}

__global__ void ballot_without_departed(int* out) {
    if (threadIdx.x >= 20) return;
    out[threadIdx.x] = __ballot_sync(~0u, 1) + __syncthreads_count(1);
}

__global__ void barrier_within_tree(int* out) {
    __shared__ int cells[256];
    cells[threadIdx.x] = threadIdx.x * 7 % 11;
    __syncthreads();
    for (int step = blockDim.x / 2; step; step /= 2) {
        if (threadIdx.x < step) {
            cells[threadIdx.x] += cells[threadIdx.x + step];
            __syncthreads();
        }
    }
    if (threadIdx.x == 0) out[0] = cells[0];
}

__global__ void into_the_next_shared_array(int* out) {
    __shared__ int first[32], second[32];
    first[threadIdx.x] = threadIdx.x + 100;
    second[threadIdx.x] = threadIdx.x + 200;
    __syncthreads();
    out[threadIdx.x] = first[threadIdx.x + 16] + 1000 * second[0];
}

__global__ void past_a_fresh_allocation(int* out) { out[threadIdx.x] = out[threadIdx.x + 1000]; }

void show(const char* name, void (*kernel)(int*), int threads) {
    int *out, values[32] = {};
    cudaMalloc(&out, sizeof values);
    cudaMemset(out, 0, sizeof values);
    kernel<<<1, threads>>>(out);
    const cudaError_t error = cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost);
    printf("%s: %s", name, cudaGetErrorName(error));
    for (int value : values) printf(" %d", value);
    printf("\n");
}

#define SHOW(kernel, threads) show(#kernel, kernel, threads)

int main() {
    SHOW(shuffle_from_departed, 32);
    SHOW(shuffle_from_unborn, 20);
    SHOW(shuffle_from_other_branch, 32);
    SHOW(ballot_without_departed, 32);
    SHOW(barrier_within_tree, 256);
    SHOW(past_a_fresh_allocation, 32);
    SHOW(into_the_next_shared_array, 32);
}
