// Kernels that may kill the context, so each needs a process of its own.
// What a stray read returns is never printed.
#pragma once

#include <cassert>

#include "runtime_show.cuh"

constexpr int SMALL_INTS = 256;  // 1 kB

__global__ void load(const int* source, int* sink) { *sink = *source; }

__global__ void assert_nonzero(const int* value) { assert(*value != 0); }

__global__ void trap() { __trap(); }

__global__ void touch_static_shared(int index, int* sink) {
    __shared__ volatile int small[SMALL_INTS];
    small[index] = 1;
    *sink = small[index];
}

__global__ void touch_dynamic_shared(int index, int* sink) {
    extern __shared__ volatile int unsized[];
    unsized[index] = 1;
    *sink = unsized[index];
}

// `first` and `second` are the process's only allocations, 1 kB each.
struct Fault {
    const char* name;
    void (*launch)(int* first, int* second);
};

// "n bytes past" is an access whose last byte is the n-th after the end.
constexpr int index_past(int bytes) { return SMALL_INTS + bytes / 4 - 1; }

template <int INDEX>
void read_global(int* first, int* second) { load<<<1, 1>>>(second + INDEX, first); }

template <int INDEX>
void access_shared(int* first, int*) { touch_static_shared<<<1, 1>>>(INDEX, first); }

const Fault FAULTS[] = {
    {"null-read", [](int* first, int*) { load<<<1, 1>>>(nullptr, first); }},
    {"wild-write", [](int* first, int*) { store<<<1, 1>>>(first - (1ll << 40), 1); }},
    {"misaligned-load",
     [](int* first, int* second) {
         load<<<1, 1>>>(reinterpret_cast<int*>(reinterpret_cast<char*>(second) + 1), first);
     }},
    {"assert", [](int* first, int*) { assert_nonzero<<<1, 1>>>(first); }},
    {"trap", [](int*, int*) { trap<<<1, 1>>>(); }},
    {"shared-far-past", access_shared<index_past(1 << 20)>},
    {"read-4-past", read_global<index_past(4)>},
    {"read-64k-past", read_global<index_past(64 << 10)>},
    {"read-4-before-second", read_global<-1>},
    {"read-freed",
     [](int* first, int* second) {
         cudaFree(second);
         load<<<1, 1>>>(second, first);
     }},
    {"shared-4-past", access_shared<index_past(4)>},
    {"shared-1k-past", access_shared<index_past(1 << 10)>},
    {"shared-4k-past", access_shared<index_past(4 << 10)>},
    {"dynamic-shared-unasked", [](int* first, int*) { touch_dynamic_shared<<<1, 1>>>(0, first); }},
};

inline void observe_fault(const Fault& fault) {
    int* first = zeroed_ints(SMALL_INTS);
    int* second = zeroed_ints(SMALL_INTS);
    fault.launch(first, second);
    show_and_keep("synchronise", cudaDeviceSynchronize());
    show_and_keep("last error", cudaGetLastError());
    show_and_keep("last error again", cudaGetLastError());
    int value;
    show_and_keep("copy", cudaMemcpy(&value, first, sizeof value, cudaMemcpyDeviceToHost));
    show_and_keep("malloc", cudaMalloc(&second, 4));
}
