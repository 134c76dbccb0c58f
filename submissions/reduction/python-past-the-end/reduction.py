import cupy as cp

BLOCK = 256
KERNEL = cp.RawKernel(
    """
    extern "C" __global__ void block_maxima(const int* values, int n, int* maxima) {
        __shared__ int cells[256];
        const int t = threadIdx.x, i = blockIdx.x * 256 + t;
        cells[t] = values[i];
        for (int s = 128; s > 0; s /= 2) {
            __syncthreads();
            if (t < s && i + s < n) cells[t] = max(cells[t], cells[t + s]);
        }
        if (t == 0) maxima[blockIdx.x] = cells[0];
    }
    """,
    "block_maxima",
)


def summarize(values):
    n = len(values)
    maxima = cp.empty(-(-n // BLOCK), cp.int32)
    KERNEL((len(maxima),), (BLOCK,), (values, cp.int32(n), maxima))
    ordered = cp.sort(values)
    median = (int(ordered[(n - 1) // 2]) + int(ordered[n // 2])) / 2
    return maxima.get().max(), int(ordered[0]), median
