// hazards NAME runs one mistake, or one harmless look-alike. A comment marks the line to blame.
#include <cstdio>
#include <cstring>
#include <vector>

constexpr int THREADS = 128, COUNT = 100;

__device__ int table[COUNT];

__global__ void clean(int* in, int* out) {
    if (threadIdx.x < COUNT) out[threadIdx.x] = in[threadIdx.x];
}

__global__ void read_past_end(int* in, int* out) {
    out[threadIdx.x] = in[threadIdx.x];  // read_past_end host_pointer use_after_free
}

__global__ void write_past_end(int* in, int* out) {
    in[threadIdx.x] = 1;  // write_past_end
}

__global__ void read_before_start(int* in, int* out) {
    if (threadIdx.x < COUNT) out[threadIdx.x] = in[int(threadIdx.x) - 1];  // read_before_start
}

__global__ void past_a_variable(int* in, int* out) {
    out[threadIdx.x] = table[threadIdx.x];  // past_a_variable
}

__global__ void misaligned(int* in, int* out) {
    out[threadIdx.x] = *reinterpret_cast<int*>(reinterpret_cast<char*>(in) + 2);  // misaligned
}

__global__ void shared_past_end(int* in, int* out) {
    __shared__ int cells[THREADS];
    cells[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = cells[threadIdx.x + 1];  // shared_past_end
}

__global__ void shared_before_start(int* in, int* out) {
    __shared__ int cells[THREADS];
    cells[threadIdx.x] = 1;
    __syncthreads();
    out[threadIdx.x] = cells[int(threadIdx.x) - 1];  // shared_before_start
}

__global__ void shared_not_asked_for(int* in, int* out) {
    extern __shared__ int dynamic[];
    dynamic[threadIdx.x] = 1;  // shared_not_asked_for
    __syncthreads();
    out[threadIdx.x] = dynamic[0];
}

__global__ void unset_global(int* in, int* out) {
    if (threadIdx.x < COUNT) in[threadIdx.x] = out[threadIdx.x];  // unset_global
}

__global__ void unset_shared(int* in, int* out) {
    __shared__ int cells[THREADS];
    if (threadIdx.x < COUNT) cells[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = cells[THREADS - 1 - threadIdx.x];  // unset_shared
}

__global__ void missing_barrier(int* in, int* out) {
    __shared__ int cells[THREADS];
    cells[threadIdx.x] = threadIdx.x + 1;
    out[threadIdx.x] = cells[THREADS - 1 - threadIdx.x];  // missing_barrier
}

__global__ void overwritten_early(int* in, int* out) {
    __shared__ int cells[THREADS];
    cells[threadIdx.x] = threadIdx.x;
    __syncthreads();
    out[threadIdx.x] = cells[0];
    cells[threadIdx.x] = threadIdx.x + 7;  // overwritten_early
    __syncthreads();
    out[threadIdx.x] += cells[1];
}

__global__ void rival_writes(int* in, int* out) {
    __shared__ int winner;
    winner = threadIdx.x;  // rival_writes
    __syncthreads();
    out[threadIdx.x] = winner;
}

__global__ void equal_writes(int* in, int* out) {
    __shared__ int flag;
    if (threadIdx.x == 0) flag = 0;
    __syncthreads();
    if (in[threadIdx.x % COUNT] >= 0) flag = 1;
    __syncthreads();
    out[threadIdx.x] = flag;
}

__global__ void atomics_only(int* in, int* out) {
    __shared__ int total;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    atomicAdd(&total, in[threadIdx.x % COUNT]);
    __syncthreads();
    out[threadIdx.x] = total;
}

__global__ void atomic_before_zeroing(int* in, int* out) {
    __shared__ int total;
    if (threadIdx.x == 0) total = 0;
    atomicAdd(&total, in[threadIdx.x % COUNT]);  // atomic_before_zeroing
    __syncthreads();
    out[threadIdx.x] = total;
}

__global__ void peek_before_atomic(int* in, int* out) {
    __shared__ int best;
    if (threadIdx.x == 0) best = 0;
    __syncthreads();
    if (int value = in[threadIdx.x % COUNT]; value > best) atomicMax(&best, value);
    __syncthreads();
    out[threadIdx.x] = best;
}

template <bool SYNCHRONISED>
__global__ void last_warp(int* in, int* out) {
    __shared__ int cells[THREADS];
    cells[threadIdx.x] = in[threadIdx.x % COUNT];
    __syncthreads();
    volatile int* shown = cells;
    for (int step = 32; threadIdx.x < 32 && step; step /= 2) {
        const int sum = shown[threadIdx.x] + shown[threadIdx.x + step];  // volatile_last_warp
        if (SYNCHRONISED) __syncwarp();
        shown[threadIdx.x] = sum;
        if (SYNCHRONISED) __syncwarp();
    }
    if (threadIdx.x == 0) out[0] = cells[0];
}

__global__ void early_return(int* in, int* out) {
    __shared__ int cells[THREADS];
    if (threadIdx.x >= COUNT - 30) return;
    cells[threadIdx.x] = in[threadIdx.x];
    __syncthreads();
    out[threadIdx.x] = cells[0];
}

__global__ void barrier_in_last_branch(int* in, int* out) {
    __shared__ int cells[THREADS];
    if (threadIdx.x < COUNT - 30) {
        cells[threadIdx.x] = in[threadIdx.x];
        __syncthreads();
        out[threadIdx.x] = cells[0];
    }
}

template <int TAKING>
__global__ void barrier_in_branch(int* in, int* out) {
    __shared__ int cells[THREADS];
    if (threadIdx.x < TAKING) {
        cells[threadIdx.x] = in[threadIdx.x];
        __syncthreads();  // barrier_in_split_warp barrier_in_some_warps
        in[threadIdx.x] = cells[0];
    }
    out[threadIdx.x] = 1;
}

__global__ void barrier_in_each_branch(int* in, int* out) {
    __shared__ int cells[THREADS];
    if (threadIdx.x < 64) {
        cells[threadIdx.x] = in[threadIdx.x];
        __syncthreads();  // barrier_in_each_branch
        in[threadIdx.x] = cells[127];
    } else {
        cells[threadIdx.x] = in[0] * 3;
        out[threadIdx.x] = 5;
        __syncthreads();
    }
}

__global__ void barrier_in_tree(int* in, int* out) {
    __shared__ int cells[THREADS];
    cells[threadIdx.x] = in[threadIdx.x % COUNT];
    __syncthreads();
    for (int step = blockDim.x / 2; step; step /= 2) {
        if (threadIdx.x < step) {
            cells[threadIdx.x] += cells[threadIdx.x + step];
            __syncthreads();  // barrier_in_tree
        }
    }
    if (threadIdx.x == 0) out[0] = cells[0];
}

__global__ void shuffle_after_return(int* in, int* out) {
    if (threadIdx.x >= COUNT) return;
    out[threadIdx.x] = __shfl_sync(~0u, in[threadIdx.x], 0);
}

__global__ void lane_outside_mask(int* in, int* out) {
    out[threadIdx.x] = __shfl_sync(0xffff, in[threadIdx.x % COUNT], 0);  // lane_outside_mask
}

struct Hazard {
    const char* name;
    void (*kernel)(int*, int*);
};

#define NAMED(kernel) {#kernel, kernel}
const Hazard HAZARDS[] = {
    NAMED(clean), NAMED(read_past_end), NAMED(write_past_end), NAMED(read_before_start),
    NAMED(past_a_variable), NAMED(misaligned), NAMED(shared_past_end), NAMED(shared_before_start),
    NAMED(shared_not_asked_for), NAMED(unset_global), NAMED(unset_shared), NAMED(missing_barrier),
    NAMED(overwritten_early), NAMED(rival_writes), NAMED(equal_writes), NAMED(atomics_only),
    NAMED(atomic_before_zeroing), NAMED(peek_before_atomic), NAMED(early_return),
    NAMED(barrier_in_last_branch), NAMED(barrier_in_each_branch), NAMED(barrier_in_tree),
    NAMED(shuffle_after_return), NAMED(lane_outside_mask),
    {"host_pointer", read_past_end}, {"use_after_free", read_past_end}, {"long_copy", clean},
    {"volatile_last_warp", last_warp<false>}, {"synchronised_last_warp", last_warp<true>},
    {"barrier_in_split_warp", barrier_in_branch<48>},
    {"barrier_in_some_warps", barrier_in_branch<64>},
};

int main(int argc, char** argv) {
    for (const Hazard& hazard : HAZARDS) {
        if (argc < 2) puts(hazard.name);
        if (argc < 2 || strcmp(argv[1], hazard.name)) continue;
        auto is = [&](const char* name) { return !strcmp(name, hazard.name); };
        std::vector<int> host(THREADS);
        for (int i = 0; i < THREADS; i++) host[i] = i * 37 % 101 + 1;
        int *in, *out;
        cudaMalloc(&out, THREADS * sizeof(int));
        cudaMalloc(&in, COUNT * sizeof(int));
        cudaMemcpy(in, host.data(), COUNT * sizeof(int), cudaMemcpyHostToDevice);
        if (is("long_copy")) cudaMemcpy(host.data(), in, 4 * THREADS, cudaMemcpyDeviceToHost);
        if (is("use_after_free")) cudaFree(in);
        hazard.kernel<<<1, THREADS>>>(is("host_pointer") ? host.data() : in, out);
        puts(cudaGetErrorName(cudaDeviceSynchronize()));
    }
}
