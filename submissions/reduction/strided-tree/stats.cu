#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdio>
#include <vector>

const int BLOCK = 256;

__global__ void extremes(const int* v, int n, int* ends) {
    __shared__ int lo[BLOCK], hi[BLOCK];
    const int t = threadIdx.x, i = blockIdx.x * BLOCK + t;
    lo[t] = hi[t] = v[min(i, n - 1)];
    __syncthreads();
    for (int s = 1; s < blockDim.x; s *= 2) {
        const int k = 2 * s * t;
        if (k < BLOCK) {
            lo[k] = min(lo[k], lo[k + s]);
            hi[k] = max(hi[k], hi[k + s]);
        }
        __syncthreads();
    }
    if (t == 0) {
        atomicMin(&ends[0], lo[0]);
        atomicMax(&ends[1], hi[0]);
    }
}

static double now() {
    using namespace std::chrono;
    return duration<double, std::milli>(steady_clock::now().time_since_epoch()).count();
}

int main(int argc, char** argv) {
    if (argc != 3) return 1;
    const double start = now();
    const int n = atoi(argv[2]);
    std::vector<int> v(n);
    FILE* file = fopen(argv[1], "r");
    for (int& x : v)
        if (!file || fscanf(file, "%d", &x) != 1) return 1;

    int ends[2] = {INT_MAX, INT_MIN}, *d_v, *d_ends;
    cudaMalloc(&d_ends, sizeof ends);
    cudaMalloc(&d_v, n * sizeof(int));
    const double t0 = now();
    cudaMemcpy(d_v, v.data(), n * sizeof(int), cudaMemcpyHostToDevice);
    cudaMemcpy(d_ends, ends, sizeof ends, cudaMemcpyHostToDevice);
    const double t1 = now();
    extremes<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(d_v, n, d_ends);
    std::nth_element(v.begin(), v.begin() + n / 2, v.end());
    const int lower = n % 2 ? v[n / 2] : *std::max_element(v.begin(), v.begin() + n / 2);
    const double median = (double(lower) + v[n / 2]) / 2;
    cudaDeviceSynchronize();
    const double t2 = now();
    cudaMemcpy(ends, d_ends, sizeof ends, cudaMemcpyDeviceToHost);
    const double t3 = now();

    printf("max %d\nmin %d\nmedian %.1f\n", ends[1], ends[0], median);
    printf("host to device: %.3f ms\ncomputation: %.3f ms\n", t1 - t0, t2 - t1);
    printf("device to host: %.3f ms\noverall: %.3f ms\n", t3 - t2, t3 - start);
}
