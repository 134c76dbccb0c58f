// Device buffers with known contents, and the line that reports one.
#pragma once

#include <cstdio>
#include <vector>

#include "digest.h"

constexpr unsigned ALL_LANES = 0xffffffff;

// Most kernels run on this grid, one thread an element.
constexpr int BLOCKS = 4, THREADS = 128, COUNT = BLOCKS * THREADS;

__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T>
struct Buffer {
    T* data = nullptr;
    size_t bytes;

    // All zero.
    explicit Buffer(size_t count) : bytes(count * sizeof(T)) {
        cudaMalloc(&data, bytes);
        cudaMemset(data, 0, bytes);
    }

    // Random bytes.
    Buffer(size_t count, Random random) : Buffer(count) {
        std::vector<unsigned char> host(bytes);
        for (unsigned char& byte : host) byte = random.next();
        cudaMemcpy(data, host.data(), bytes, cudaMemcpyHostToDevice);
    }

    Buffer(const Buffer&) = delete;
    ~Buffer() { cudaFree(data); }
    operator T*() const { return data; }
};

template <class T>
void report(const char* name, const Buffer<T>& output) {
    std::vector<unsigned char> host(output.bytes);
    cudaError_t error = cudaGetLastError();
    if (error == cudaSuccess) {
        error = cudaMemcpy(host.data(), output.data, output.bytes, cudaMemcpyDeviceToHost);
    }
    if (error == cudaSuccess) printf("%s %016llx\n", name, digest(host.data(), host.size()));
    else printf("%s %s\n", name, cudaGetErrorName(error));
    fflush(stdout);
}

// Runs a kernel from COUNT random inputs to COUNT zeroed outputs.
template <class In, class Out>
void check(const char* name, void (*kernel)(const In*, Out*), dim3 grid = BLOCKS,
           dim3 block = THREADS, size_t shared_bytes = 0) {
    Buffer<In> input(COUNT, Random{1});
    Buffer<Out> output(COUNT);
    kernel<<<grid, block, shared_bytes>>>(input, output);
    report(name, output);
}

#define CHECK(kernel, ...) check(#kernel, kernel, ##__VA_ARGS__)
