// Allocating, freeing, copying and filling each kind of memory, rightly and wrongly.
#pragma once

#include <cstdint>
#include <vector>

#include "runtime_show.cuh"

constexpr cudaMemcpyKind TO_DEVICE = cudaMemcpyHostToDevice, TO_HOST = cudaMemcpyDeviceToHost;
constexpr size_t FAR_PAST = 8 << 20;

__device__ int symbol_table[4] = {10, 20, 30, 40};

// Must come before any other allocation, as the distances depend on what was freed earlier.
inline void observe_allocation_layout() {
    std::vector<char*> blocks;
    for (size_t size : {1, 4, 256, 512, 513, 1000, 4096, 4}) {
        char* block = nullptr;
        cudaMalloc(&block, size);
        say("malloc %zu: modulo 512 %d, after the previous by %ld", size,
            int(uintptr_t(block) % 512),
            blocks.empty() ? 0 : intptr_t(block) - intptr_t(blocks.back()));
        blocks.push_back(block);
    }
    for (char* block : blocks) cudaFree(block);
}

inline void observe_malloc_and_free() {
    int on_host = 0;
    void* memory = &on_host;
    show("malloc 0 bytes", cudaMalloc(&memory, 0));
    say("malloc 0 bytes gives null: %d", memory == nullptr);
    memory = &on_host;
    show("malloc 2^60 bytes", cudaMalloc(&memory, size_t(1) << 60));
    say("malloc 2^60 bytes gives null: %d", memory == nullptr);
    show("malloc into null", cudaMalloc(static_cast<void**>(nullptr), 4));
    int* data = zeroed_ints(256);
    show("free null", cudaFree(nullptr));
    show("free host pointer", cudaFree(&on_host));
    show("free interior pointer", cudaFree(data + 1));
    show("free", cudaFree(data));
    show("free twice", cudaFree(data));
}

inline void observe_copies() {
    for (size_t size : {1000, 1024}) {
        // 1024 bytes end on the allocator's granule; 1000 leave slack after them.
        int* data = zeroed_ints(size / sizeof(int));
        std::vector<char> host(size + FAR_PAST);
        for (size_t excess : {size_t(0), size_t(4), FAR_PAST}) {
            auto show_overrun = [=](const char* what, cudaError_t error) {
                say("%s, %zu past %zu bytes: %s", what, excess, size, cudaGetErrorName(error));
                cudaGetLastError();
            };
            show_overrun("copy in", cudaMemcpy(data, host.data(), size + excess, TO_DEVICE));
            show_overrun("copy out", cudaMemcpy(host.data(), data, size + excess, TO_HOST));
            show_overrun("memset", cudaMemset(data, 0, size + excess));
        }
        cudaFree(data);
    }
    int* data = zeroed_ints(2);
    int sent = 77, received = 0;
    show("copy 0 bytes", cudaMemcpy(data, &sent, 0, TO_DEVICE));
    show("copy 0 bytes between nulls", cudaMemcpy(nullptr, nullptr, 0, TO_DEVICE));
    show("copy default in", cudaMemcpy(data, &sent, 4, cudaMemcpyDefault));
    show("copy default across", cudaMemcpy(data + 1, data, 4, cudaMemcpyDefault));
    show("copy default out", cudaMemcpy(&received, data + 1, 4, cudaMemcpyDefault));
    say("copied by default: %d", received);
    show("copy with a bad kind", cudaMemcpy(data, &sent, 4, cudaMemcpyKind(7)));
    show("memset to 0x1234", cudaMemset(data, 0x1234, 3));
    say("memset wrote: %x", read_int(data));
    cudaFree(data);
}

inline void observe_symbols() {
    int values[8] = {1, 2}, not_a_symbol = 0;
    show("to symbol with offset", cudaMemcpyToSymbol(symbol_table, values, 8, 4));
    show("from symbol with offset", cudaMemcpyFromSymbol(values, symbol_table, 12, 4));
    say("symbol holds: %d %d %d", values[0], values[1], values[2]);
    void* address = nullptr;
    size_t size = 0;
    show("symbol address", cudaGetSymbolAddress(&address, symbol_table));
    show("symbol size", cudaGetSymbolSize(&size, symbol_table));
    say("symbol first value and size: %d %zu", read_int(address), size);
    show("free symbol", cudaFree(address));
    show("to symbol past the end", cudaMemcpyToSymbol(symbol_table, values, 20));
    show("to symbol, offset past the end", cudaMemcpyToSymbol(symbol_table, values, 8, 12));
    show("from symbol past the end", cudaMemcpyFromSymbol(values, symbol_table, 20));
    show("to symbol, wrong kind", cudaMemcpyToSymbol(symbol_table, values, 4, 0, TO_HOST));
    show("to non-symbol", cudaMemcpyToSymbol(not_a_symbol, values, 4));
    show("from non-symbol", cudaMemcpyFromSymbol(values, not_a_symbol, 4));
    show("non-symbol address", cudaGetSymbolAddress(&address, not_a_symbol));
    show("non-symbol size", cudaGetSymbolSize(&size, not_a_symbol));
}

inline void observe_pitched() {
    char* data = nullptr;
    size_t pitch = 0;
    for (size_t width : {1, 512, 513}) {
        cudaError_t error = cudaMallocPitch(&data, &pitch, width, 3);
        say("pitch for width %zu: %s %zu", width, cudaGetErrorName(error), pitch);
        cudaFree(data);
    }
    int sent[3][2] = {{1, 2}, {3, 4}, {5, 6}}, received[3] = {};
    cudaMallocPitch(&data, &pitch, 8, 3);
    show("copy 2D in", cudaMemcpy2D(data, pitch, sent, 8, 8, 3, TO_DEVICE));
    show("copy 2D out", cudaMemcpy2D(received, 4, data + 4, pitch, 4, 3, TO_HOST));
    say("second column: %d %d %d", received[0], received[1], received[2]);
    show("copy 2D wider than its pitch", cudaMemcpy2D(data, pitch, sent, 4, 8, 3, TO_DEVICE));
    cudaFree(data);
}

inline void show_type(const char* what, const void* pointer) {
    cudaPointerAttributes attributes{};
    cudaError_t error = cudaPointerGetAttributes(&attributes, pointer);
    say("type of %s: %s %d", what, cudaGetErrorName(error), int(attributes.type));
    cudaGetLastError();
}

inline void show_kernel_write(const char* what, int* on_device, const int* on_host) {
    store<<<1, 1>>>(on_device, 123);
    cudaError_t error = cudaDeviceSynchronize();
    say("kernel writes %s: %s %d", what, cudaGetErrorName(error), *on_host);
}

inline void observe_host_memory() {
    int *pinned = nullptr, *alias = nullptr;
    if (show("malloc host", cudaMallocHost(&pinned, 64))) {
        *pinned = 0;
        show_type("pinned", pinned);
        show_kernel_write("pinned", pinned, pinned);
        show("free pinned as device memory", cudaFree(pinned));
        show("free host", cudaFreeHost(pinned));
    }
    if (show("host alloc mapped", cudaHostAlloc(&pinned, 64, cudaHostAllocMapped))) {
        *pinned = 0;
        if (show("device pointer of mapped", cudaHostGetDevicePointer(&alias, pinned, 0))) {
            say("mapped pointers are equal: %d", alias == pinned);
            show_kernel_write("mapped", alias, pinned);
        }
        cudaFreeHost(pinned);
    }
    alignas(4096) static int page[1024];
    show_type("pageable", page);
    show("device pointer of pageable", cudaHostGetDevicePointer(&alias, page, 0));
    show("free host of pageable", cudaFreeHost(page));
    show("free host of null", cudaFreeHost(nullptr));
    if (show("host register", cudaHostRegister(page, sizeof page, cudaHostRegisterMapped))) {
        show_type("registered", page);
        show("host register twice", cudaHostRegister(page, sizeof page, cudaHostRegisterMapped));
        if (show("device pointer of registered", cudaHostGetDevicePointer(&alias, page, 0))) {
            show_kernel_write("registered", alias, page);
        }
        show("host unregister", cudaHostUnregister(page));
    }
    show("host unregister twice", cudaHostUnregister(page));
}

inline void observe_device_memory() {
    int* data = zeroed_ints(4);
    show_type("device", data);
    show_type("device interior", data + 1);
    show_type("null", nullptr);
    show("free host of device memory", cudaFreeHost(data));
    cudaFree(data);
    if (show("malloc managed", cudaMallocManaged(&data, 64))) {
        *data = 0;
        show_type("managed", data);
        show_kernel_write("managed", data, data);
        show("free managed", cudaFree(data));
    }
    show("malloc managed 0 bytes", cudaMallocManaged(&data, 0));
    if (show("malloc async", cudaMallocAsync(&data, 64, 0))) {
        show_type("async", data);
        store<<<1, 1>>>(data, 321);
        say("kernel writes async: %d", read_int(data));
        show("free async", cudaFreeAsync(data, 0));
    }
}

// A runtime that trusted these pointers would crash, so they are observed last.
inline void observe_wrong_pointers() {
    int* data = zeroed_ints(4);
    int host[2] = {5, 6};
    auto show_contents = [&] {
        say("  then host and device hold: %d %d", host[0], read_int(data));
        cudaGetLastError();
    };
    show("copy to null device pointer", cudaMemcpy(nullptr, host, 4, TO_DEVICE));
    show("copy from null device pointer", cudaMemcpy(host, nullptr, 4, TO_HOST));
    show("memset null", cudaMemset(nullptr, 0, 4));
    show("memset host pointer", cudaMemset(host + 1, 1, 4));
    show("copy in, called out", cudaMemcpy(data, host, 4, TO_HOST));
    show_contents();
    cudaMemset(data, 1, 4);
    show("copy out, called in", cudaMemcpy(host, data, 4, TO_DEVICE));
    show_contents();
    host[0] = 7;
    show("copy in, called across", cudaMemcpy(data, host, 4, cudaMemcpyDeviceToDevice));
    show_contents();
    show("copy across, called in", cudaMemcpy(data + 1, data, 4, TO_DEVICE));
    show("copy within the host, called in", cudaMemcpy(host + 1, host, 4, TO_DEVICE));
    show("copy from null host pointer", cudaMemcpy(data, nullptr, 4, TO_DEVICE));
    show("copy to null host pointer", cudaMemcpy(nullptr, data, 4, TO_HOST));
    show("synchronise at the end", cudaDeviceSynchronize());
}
