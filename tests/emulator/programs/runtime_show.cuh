// Prints observations, each flushed at once so that a crash loses none.
#pragma once

#include <cstdarg>
#include <cstdio>

__attribute__((format(printf, 1, 2))) inline void say(const char* format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
}

inline void show_and_keep(const char* what, cudaError_t error) {
    say("%s: %s", what, cudaGetErrorName(error));
}

// Clears the last error, so that one observation cannot leak into the next.
inline bool show(const char* what, cudaError_t error) {
    show_and_keep(what, error);
    cudaGetLastError();
    return error == cudaSuccess;
}

inline int* zeroed_ints(size_t count) {
    int* data = nullptr;
    cudaMalloc(&data, count * sizeof(int));
    cudaMemset(data, 0, count * sizeof(int));
    return data;
}

inline int read_int(const void* on_device) {
    int value = -1;
    cudaMemcpy(&value, on_device, sizeof value, cudaMemcpyDeviceToHost);
    return value;
}

__global__ void store(int* target, int value) { *target = value; }
