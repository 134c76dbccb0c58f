// Launch limits, the last error, function attributes, streams and events.
#pragma once

#include "runtime_show.cuh"

__global__ void idle() {}

__global__ void __launch_bounds__(128) bounded_to_128() {}

// The next two do nothing when given null, so any accepted launch of them is harmless.
__global__ void with_static_shared(int* data) {
    __shared__ int staged[4096];
    if (!data) return;
    staged[threadIdx.x] = data[threadIdx.x];
    __syncthreads();
    data[threadIdx.x] = staged[threadIdx.x ^ 1];
}

// Volatile accesses keep their order, so all the values are in registers at once.
__global__ void with_many_registers(volatile int* data) {
    constexpr int LIVE = 100;
    if (!data) return;
    int values[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++) values[i] = data[i];
#pragma unroll
    for (int i = 0; i < LIVE; i++) data[i] = values[LIVE - 1 - i];
}

inline void show_launch(const char* what) {
    cudaError_t launch = cudaGetLastError(), finish = cudaDeviceSynchronize();
    say("launch %s: %s %s", what, cudaGetErrorName(launch), cudaGetErrorName(finish));
}

inline void try_launch(const char* what, dim3 grid, dim3 block, size_t shared_bytes = 0) {
    idle<<<grid, block, shared_bytes>>>();
    show_launch(what);
}

inline void observe_launch_limits() {
    try_launch("0 blocks", 0, 1);
    try_launch("0 threads", 1, 0);
    try_launch("1024 threads", 1, 1024);
    try_launch("1025 threads", 1, 1025);
    try_launch("33 x 32 threads", 1, dim3(33, 32));
    try_launch("block z 64", 1, dim3(1, 1, 64));
    try_launch("block z 65", 1, dim3(1, 1, 65));
    try_launch("grid y 65535", dim3(1, 65535), 1);
    try_launch("grid y 65536", dim3(1, 65536), 1);
    try_launch("grid z 65536", dim3(1, 1, 65536), 1);
    try_launch("grid x 2^31", 1u << 31, 1);
    bounded_to_128<<<1, 128>>>();
    show_launch("at its bounds");
    bounded_to_128<<<1, 129>>>();
    show_launch("over its bounds");
    with_many_registers<<<1, 256>>>(nullptr);
    show_launch("many registers, 256 threads");
    with_many_registers<<<1, 1024>>>(nullptr);
    show_launch("many registers, 1024 threads");
}

inline void observe_shared_limits() {
    const auto limit = cudaFuncAttributeMaxDynamicSharedMemorySize;
    try_launch("48 kB shared", 1, 1, 48 << 10);
    try_launch("48 kB + 1 shared", 1, 1, (48 << 10) + 1);
    with_static_shared<<<1, 1, 32 << 10>>>(nullptr);
    show_launch("16 kB static and 32 kB dynamic");
    with_static_shared<<<1, 1, (32 << 10) + 1>>>(nullptr);
    show_launch("16 kB static and 32 kB + 1 dynamic");
    show("allow 100 kB shared", cudaFuncSetAttribute(idle, limit, 100 << 10));
    try_launch("100 kB shared", 1, 1, 100 << 10);
    try_launch("100 kB + 1 shared", 1, 1, (100 << 10) + 1);
    show("allow 227 kB + 1 shared", cudaFuncSetAttribute(idle, limit, (227 << 10) + 1));
    show("allow 227 kB shared", cudaFuncSetAttribute(idle, limit, 227 << 10));
    try_launch("227 kB shared", 1, 1, 227 << 10);
    show("allow 227 kB beside static", cudaFuncSetAttribute(with_static_shared, limit, 227 << 10));
    show("allow 1 kB shared", cudaFuncSetAttribute(idle, limit, 1 << 10));
    try_launch("2 kB shared with 1 kB allowed", 1, 1, 2 << 10);
}

inline void observe_last_error() {
    idle<<<1, 1025>>>();
    show_and_keep("peek after a bad launch", cudaPeekAtLastError());
    show_and_keep("peek again", cudaPeekAtLastError());
    show_and_keep("synchronise after a bad launch", cudaDeviceSynchronize());
    idle<<<1, 1>>>();
    show_and_keep("peek after a good launch", cudaPeekAtLastError());
    show_and_keep("get", cudaGetLastError());
    show_and_keep("get again", cudaGetLastError());
    void* memory;
    idle<<<1, 1025>>>();
    cudaMalloc(&memory, size_t(1) << 60);
    show_and_keep("get after a bad launch and a bad malloc", cudaGetLastError());
    show_and_keep("get once more", cudaGetLastError());
}

template <class Kernel>
void observe_function(const char* name, Kernel kernel) {
    cudaFuncAttributes attributes{};
    cudaError_t error = cudaFuncGetAttributes(&attributes, kernel);
    say("attributes of %s: %s threads %d shared %zu", name, cudaGetErrorName(error),
        attributes.maxThreadsPerBlock, attributes.sharedSizeBytes);
    say("registers of %s: %d", name, attributes.numRegs);
    for (int threads : {32, 100, 256, 1024}) {
        for (int shared : {0, 20000}) {
            int blocks = -1;
            error = cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared);
            say("occupancy of %s, %d threads, %d shared: %s %d", name, threads, shared,
                cudaGetErrorName(error), blocks);
        }
    }
    int grid = -1, block = -1;
    error = cudaOccupancyMaxPotentialBlockSize(&grid, &block, kernel);
    say("best size of %s: %s grid %d block %d", name, cudaGetErrorName(error), grid, block);
    cudaGetLastError();
}

inline void observe_functions() {
    observe_function("store", store);
    observe_function("bounded_to_128", bounded_to_128);
    observe_function("with_static_shared", with_static_shared);
    observe_function("with_many_registers", with_many_registers);
}

inline void observe_streams() {
    cudaStream_t first, second, unused;
    cudaEvent_t stored;
    unsigned flags = 99;
    show("stream create", cudaStreamCreate(&first));
    show("stream create non-blocking", cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking));
    show("stream create with bad flags", cudaStreamCreateWithFlags(&unused, 64));
    show("stream get flags", cudaStreamGetFlags(second, &flags));
    say("stream flags: %u", flags);
    cudaEventCreate(&stored);

    int* data = zeroed_ints(3);
    int sent = 11, received[3] = {};
    show("async memset", cudaMemsetAsync(data, 1, 3 * sizeof(int), first));
    show("async copy in", cudaMemcpyAsync(data, &sent, sizeof sent, cudaMemcpyHostToDevice, first));
    store<<<1, 1, 0, first>>>(data + 1, 22);
    show("event record", cudaEventRecord(stored, first));
    show("stream wait event", cudaStreamWaitEvent(second, stored));
    show("async copy out",
         cudaMemcpyAsync(received, data, sizeof received, cudaMemcpyDeviceToHost, second));
    auto double_first = [](void* values) { *static_cast<int*>(values) *= 2; };
    show("host function", cudaLaunchHostFunc(second, double_first, received));
    show("stream synchronise", cudaStreamSynchronize(second));
    say("stream results: %d %d %d", received[0], received[1], received[2]);
    show("stream query", cudaStreamQuery(second));
    show("stream destroy", cudaStreamDestroy(second));
    cudaStreamDestroy(first);
    cudaEventDestroy(stored);
    cudaFree(data);
}

inline void observe_events() {
    cudaEvent_t start, stop, untimed;
    float elapsed;
    show("event create", cudaEventCreate(&start));
    cudaEventCreate(&stop);
    show("event create untimed", cudaEventCreateWithFlags(&untimed, cudaEventDisableTiming));
    show("query unrecorded event", cudaEventQuery(start));
    show("synchronise unrecorded event", cudaEventSynchronize(start));
    show("elapsed, neither recorded", cudaEventElapsedTime(&elapsed, start, stop));
    cudaEventRecord(start);
    cudaEventSynchronize(start);
    show("elapsed, one recorded", cudaEventElapsedTime(&elapsed, start, stop));
    cudaEventRecord(untimed);
    cudaEventRecord(stop);
    show("event synchronise", cudaEventSynchronize(stop));
    show("event query", cudaEventQuery(stop));
    show("elapsed, both recorded", cudaEventElapsedTime(&elapsed, start, stop));
    show("elapsed, reversed", cudaEventElapsedTime(&elapsed, stop, start));
    show("elapsed, untimed", cudaEventElapsedTime(&elapsed, start, untimed));
    show("event destroy", cudaEventDestroy(start));
    cudaEventDestroy(stop);
    cudaEventDestroy(untimed);
}
