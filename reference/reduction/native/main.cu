// reduction FILE COUNT: the maximum, minimum and median of the first COUNT numbers in FILE.
#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

#include "input.h"
#include "launch.cuh"

namespace {

using Clock = std::chrono::steady_clock;

// All that the device needs, in one allocation: a cudaMalloc costs more than the kernels do.
// The values follow it, and then the shortlist.
struct alignas(256) DeviceHeader {
    Workspace workspace;
    Summary summary;
};

void check(cudaError_t status, const char* failure) {
    if (status != cudaSuccess) {
        throw std::runtime_error(std::string(failure) + ": " + cudaGetErrorString(status));
    }
}

void print_time(const char* label, Clock::duration time) {
    const std::chrono::duration<double, std::milli> milliseconds = time;
    std::printf("%s time: %.4f ms\n", label, milliseconds.count());
}

void run(const std::string& path, std::size_t count) {
    const auto started = Clock::now();
    const std::vector<int> numbers = load_numbers(path, count);
    const std::size_t bytes = count * sizeof(int);

    int multiprocessors = 0;
    check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0),
          "no usable CUDA GPU");
    DeviceHeader* header = nullptr;
    const Count room = shortlist_room(count);
    check(cudaMalloc(&header, sizeof(DeviceHeader) + bytes + room * sizeof(int)),
          "cannot allocate GPU memory");
    check(cudaMemset(header, 0, sizeof(DeviceHeader)), "cannot clear GPU memory");
    int* values = reinterpret_cast<int*>(header + 1);

    // Copies and launches may return early, so each timed stage ends by waiting for the device.
    const auto allocated = Clock::now();
    check(cudaMemcpy(values, numbers.data(), bytes, cudaMemcpyHostToDevice),
          "cannot copy to the GPU");
    check(cudaDeviceSynchronize(), "cannot copy to the GPU");

    const auto uploaded = Clock::now();
    launch_passes(values, count, values + count, room, &header->workspace, &header->summary,
                  multiprocessors);
    check(cudaGetLastError(), "cannot launch the kernel");
    check(cudaDeviceSynchronize(), "the kernel failed");

    const auto computed = Clock::now();
    Summary summary;
    check(cudaMemcpy(&summary, &header->summary, sizeof summary, cudaMemcpyDeviceToHost),
          "cannot copy from the GPU");
    const auto finished = Clock::now();
    check(cudaFree(header), "cannot free GPU memory");

    // The sum of two ints may overflow an int, but a double holds it exactly.
    const double middle_sum = double(summary.lower_middle) + summary.upper_middle;
    const int decimals = (summary.lower_middle ^ summary.upper_middle) & 1;
    std::printf("Maximum: %d\n", summary.maximum);
    std::printf("Minimum: %d\n", summary.minimum);
    std::printf("Median: %.*f\n", decimals, middle_sum / 2);
    print_time("Host-to-device copy", uploaded - allocated);
    print_time("Computation", computed - uploaded);
    print_time("Device-to-host copy", finished - computed);
    print_time("Overall", finished - started);
}

}  // namespace

int main(int argc, char** argv) {
    if (argc != 3) {
        std::fprintf(stderr, "usage: reduction FILE COUNT\n");
        return 2;
    }
    try {
        run(argv[1], parse_count(argv[2]));
    } catch (const std::exception& error) {
        std::fprintf(stderr, "reduction: %s\n", error.what());
        return 1;
    }
    return 0;
}
