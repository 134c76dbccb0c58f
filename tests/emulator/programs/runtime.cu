// Prints what the CUDA runtime answers, one observation a line.
//
//   runtime           everything that leaves the context usable
//   runtime --list    the names of the faults
//   runtime FAULT     one fault, and what the runtime answers after it
//   runtime --device  the device's attributes and properties
#include <cstring>

#include "runtime_faults.cuh"
#include "runtime_launches.cuh"
#include "runtime_memory.cuh"

static void observe_device_choice() {
    int count = -1, device = -1;
    show("get device count", cudaGetDeviceCount(&count));
    show("set device 1", cudaSetDevice(1));
    show("set device -1", cudaSetDevice(-1));
    show("set device 0", cudaSetDevice(0));
    show("get device", cudaGetDevice(&device));
    say("device count and device: %d %d", count, device);
}

static void observe_error_strings() {
    for (int code : {0, 1, 2, 3, 9, 12, 13, 17, 21, 35, 98, 100, 101, 209, 400, 600, 700, 701, 702,
                     710, 712, 713, 714, 715, 716, 717, 718, 719, 720, 801, 999, 1234}) {
        cudaError_t error = cudaError_t(code);
        say("error %d: %s, %s", code, cudaGetErrorName(error), cudaGetErrorString(error));
    }
}

static void observe_harmless() {
    observe_allocation_layout();
    observe_device_choice();
    observe_error_strings();
    observe_launch_limits();
    observe_shared_limits();
    observe_last_error();
    observe_functions();
    observe_streams();
    observe_events();
    observe_pitched();
    observe_malloc_and_free();
    observe_copies();
    observe_symbols();
    observe_host_memory();
    observe_device_memory();
    observe_wrong_pointers();
}

static void describe_device() {
    for (int number = 1; number <= 150; number++) {
        int value;
        if (cudaDeviceGetAttribute(&value, cudaDeviceAttr(number), 0) == cudaSuccess) {
            say("attribute %d %d", number, value);
        }
    }
    cudaDeviceProp properties{};
    if (!show("get properties", cudaGetDeviceProperties(&properties, 0))) return;
#define FIELD(name) say("property " #name " %lld", static_cast<long long>(properties.name));
    FIELD(major) FIELD(minor) FIELD(multiProcessorCount) FIELD(warpSize)
    FIELD(totalGlobalMem) FIELD(totalConstMem) FIELD(l2CacheSize) FIELD(memoryBusWidth)
    FIELD(memPitch) FIELD(textureAlignment) FIELD(regsPerBlock) FIELD(regsPerMultiprocessor)
    FIELD(sharedMemPerBlock) FIELD(sharedMemPerBlockOptin) FIELD(sharedMemPerMultiprocessor)
    FIELD(reservedSharedMemPerBlock) FIELD(maxThreadsPerBlock)
    FIELD(maxThreadsPerMultiProcessor) FIELD(maxBlocksPerMultiProcessor)
    FIELD(maxThreadsDim[0]) FIELD(maxThreadsDim[1]) FIELD(maxThreadsDim[2])
    FIELD(maxGridSize[0]) FIELD(maxGridSize[1]) FIELD(maxGridSize[2])
    FIELD(asyncEngineCount) FIELD(concurrentKernels) FIELD(cooperativeLaunch) FIELD(integrated)
    FIELD(canMapHostMemory) FIELD(unifiedAddressing) FIELD(managedMemory)
    FIELD(concurrentManagedAccess) FIELD(pageableMemoryAccess) FIELD(memoryPoolsSupported)
#undef FIELD
}

static const Fault* find_fault(const char* name) {
    for (const Fault& fault : FAULTS) {
        if (strcmp(name, fault.name) == 0) return &fault;
    }
    return nullptr;
}

int main(int argc, char** argv) {
    if (argc == 1) {
        observe_harmless();
    } else if (strcmp(argv[1], "--device") == 0) {
        describe_device();
    } else if (strcmp(argv[1], "--list") == 0) {
        for (const Fault& fault : FAULTS) say("%s", fault.name);
    } else if (const Fault* fault = find_fault(argv[1])) {
        observe_fault(*fault);
    } else {
        fprintf(stderr, "unknown argument %s; --list names the faults\n", argv[1]);
        return 2;
    }
}
