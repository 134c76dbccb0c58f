// The native reference, CUB's sort and one read of the array, as a library for
// benchmarks/reduction.py. Each call returns a CUDA status, with its result in pinned host memory.
// The caller owns all buffers, so nothing is allocated on the clock.
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>

#include "launch.cuh"

namespace {

__global__ void read_sorted(const int* sorted, Count count, Summary* summary) {
    *summary = Summary{sorted[count - 1], sorted[0], sorted[(count - 1) / 2], sorted[count / 2]};
}

cudaError_t finish(cudaError_t launched) {
    return launched == cudaSuccess ? cudaStreamSynchronize(0) : launched;
}

}  // namespace

extern "C" {

// Scratch space that is enough for either CUB call.
size_t cub_scratch_bytes(int count) {
    size_t for_sort = 0, for_reduce = 0;
    int* none = nullptr;
    cub::DeviceRadixSort::SortKeys(nullptr, for_sort, none, none, count);
    cub::DeviceReduce::Max(nullptr, for_reduce, none, none, count);
    return std::max(for_sort, for_reduce);
}

int native_reference(const int* values, int count, Workspace* workspace, int multiprocessors,
                     int* shortlist, Summary* summary) {
    launch_passes(values, count, shortlist, shortlist_room(count), workspace, summary, multiprocessors);
    return finish(cudaGetLastError());
}

int cub_sort(const int* values, int count, int* sorted, void* scratch, size_t scratch_bytes,
             Summary* summary) {
    const cudaError_t status =
        cub::DeviceRadixSort::SortKeys(scratch, scratch_bytes, values, sorted, count);
    if (status != cudaSuccess) return status;
    read_sorted<<<1, 1>>>(sorted, count, summary);
    return finish(cudaGetLastError());
}

// The physical limit: the maximum alone, which looks at each value once.
int one_read(const int* values, int count, void* scratch, size_t scratch_bytes, Summary* summary) {
    return finish(cub::DeviceReduce::Max(scratch, scratch_bytes, values, &summary->maximum, count));
}

}  // extern "C"
