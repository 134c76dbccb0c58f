// C++ features: variables in each memory space, structs, calls, templates and control flow.
#pragma once

#include "kernels_harness.cuh"

struct Record {
    signed char tag;
    short weight;
    unsigned values[3];
    unsigned long long total;
};

__constant__ short primes[8] = {2, 3, 5, 7, 11, 13, 17, -19};
__device__ int launches = 41;
__device__ int squares[8] = {0, 1, 4, 9, 16, 25};
__device__ int* middle_square = &squares[3];
__device__ Record first_record = {-3, -300, {7, 8, 9}, 1ull << 40};
__device__ const char* greeting = "emulated";
__managed__ unsigned managed_total = 5;

__global__ void initialised_variables(const unsigned* in, long long* out) {
    unsigned x = in[thread_index()];
    out[thread_index()] = primes[x % 8] * launches + squares[x / 8 % 8] + middle_square[x % 3] +
                          first_record.tag * first_record.weight + first_record.values[x % 3] +
                          first_record.total + greeting[x % 9];
}

__global__ void add_to_managed(const unsigned* in, unsigned* out) {
    if (thread_index() == 0) out[0] = 1;
    atomicAdd(&managed_total, in[thread_index()]);
}

__global__ void read_managed(const unsigned* in, unsigned* out) {
    out[thread_index()] = in[thread_index()] ^ managed_total;
}

__global__ void local_array(const unsigned* in, unsigned* out) {
    unsigned sorted[12];
    for (int i = 0; i < 12; i++) {
        unsigned key = in[(thread_index() + 7 * i) % COUNT];
        int slot = i;
        for (; slot > 0 && sorted[slot - 1] > key; slot--) sorted[slot] = sorted[slot - 1];
        sorted[slot] = key;
    }
    out[thread_index()] = sorted[threadIdx.x % 12];
}

__global__ void struct_parameter(char bias, Record record, bool negate, long long* out) {
    long long value = record.values[threadIdx.x % 3] + record.total + record.tag * record.weight;
    out[thread_index()] = (negate ? -value : value) + bias;
}

__global__ void vector_types(const int4* in, int4* out) {
    int4 v = in[thread_index()];
    char4 bytes = reinterpret_cast<const char4*>(in)[thread_index()];
    short2 halves = reinterpret_cast<const short2*>(in)[thread_index() + 1];
    out[thread_index()] = make_int4(v.w ^ bytes.x, v.z ^ (bytes.y * halves.x),
                                    v.y & (bytes.z - bytes.w), v.x | halves.y);
}

__global__ void narrow_types(const char4* in, short2* out) {
    char4 v = in[thread_index()];
    signed char quotient = v.x / (v.y | 1);
    unsigned char wrapped = v.z * v.w;
    unsigned short shifted = wrapped << (v.x & 7);
    out[thread_index()] = make_short2(quotient * wrapped, shifted % 1000 - (v.w >> 2));
}

__global__ void wide_types(const unsigned long long* in, unsigned long long* out) {
    unsigned long long x = in[thread_index()], y = in[COUNT - 1 - thread_index()];
    unsigned long long divisor = (y >> (x % 60 + 1)) | 1;
    unsigned __int128 product = static_cast<unsigned __int128>(x) * y;
    out[thread_index()] = x / divisor + static_cast<long long>(x) % 1000003 + __umul64hi(x, ~y) +
                          static_cast<unsigned long long>(product >> (y % 100)) + __popcll(x) +
                          __clzll(divisor) + __ffsll(y) + __brevll(y);
}

__global__ void integer_intrinsics(const unsigned* in, unsigned* out) {
    unsigned x = in[thread_index()], y = in[thread_index() ^ 1];
    out[thread_index()] = __byte_perm(x, y, 0x5270) + __funnelshift_l(x, y, y) + __mulhi(x, y) +
                          __umul24(x, y) + __usad(x, y, 3) + __ffs(x) + __brev(y) + x / 7 +
                          int(y) / -13 + __vaddus4(x, y) + __vcmpgtu2(x, y) + __urhadd(x, y);
}

__device__ __noinline__ Record advance(Record record, short step) {
    record.tag = -record.tag;
    record.weight += step;
    record.total += record.values[step & 1]++;
    return record;
}

__global__ void call_with_structs(const unsigned* in, unsigned long long* out) {
    unsigned x = in[thread_index()];
    Record record{static_cast<signed char>(x), short(x >> 8), {x, ~x, x / 3}, x};
    for (unsigned i = 0; i < x % 5; i++) record = advance(record, short(x >> i));
    out[thread_index()] = record.total * record.tag + record.weight + record.values[x % 3];
}

__device__ __noinline__ void scramble(unsigned* word, unsigned salt) { *word = *word * 31 + salt; }

__device__ __noinline__ unsigned scramble_twice(unsigned* word, unsigned salt) {
    scramble(&salt, *word);
    scramble(word, salt);
    return salt;
}

__global__ void call_with_pointers(const unsigned* in, unsigned* out) {
    __shared__ unsigned shared[THREADS];
    unsigned x = in[thread_index()], local[2] = {x, ~x};
    shared[threadIdx.x] = x / 5;
    unsigned* places[] = {&local[x >> 31], &shared[threadIdx.x], &out[thread_index()]};
    for (unsigned i = 0; i < 4; i++) x += scramble_twice(places[(x + i) % 3], i);
    __syncthreads();
    out[thread_index()] += x + local[0] - local[1] + shared[THREADS - 1 - threadIdx.x];
}

template <int N, class T, class Combine>
__device__ T fold(const T* values, Combine combine) {
    T result = values[0];
#pragma unroll
    for (int i = 1; i < N; i++) result = combine(result, values[i]);
    return result;
}

template <class T>
__global__ void templates_and_lambdas(const T* in, T* out) {
    const T* values = in + thread_index() % (COUNT - 8);
    int rises = 0;
    T largest = fold<8>(values, [&rises](T a, T b) { return b > a ? (rises++, b) : a; });
    out[thread_index()] = largest ^ fold<3>(values, [=](T a, T b) { return T((a ^ b) >> rises); });
}

__global__ void dense_switch(const unsigned* in, unsigned* out) {
    unsigned x = in[thread_index()];
    for (int step = 0; step < 10; step++) {
        switch (in[(thread_index() + step) % COUNT] % 18) {
            case 0: x += 17; break;
            case 1: x *= 5; break;
            case 2: x ^= x >> 7; break;
            case 3: x = ~x; [[fallthrough]];
            case 4: x -= step; break;
            case 5: x = __brev(x); break;
            case 6: x /= 3; break;
            case 7: continue;
            case 8: x = x << 3 | x >> 29; break;
            case 9: x += in[x % COUNT]; break;
            case 10: x |= 0x101; break;
            case 11: out[thread_index()] += x; break;
            case 12: x += __popc(x); break;
            case 13: x *= x | 1; break;
            case 14: x %= 1000003; break;
            case 15: x ^= threadIdx.x; break;
            default: x = 0 - x;
        }
        x++;
    }
    out[thread_index()] ^= x;
}

__global__ void data_dependent_loops(const unsigned short* in, int* out) {
    unsigned long long x = in[thread_index()];
    if (x % 11 == 0) return;
    int steps = 0;
    while (x != 1) {
        if (++steps > 120) break;
        if (x % 2 == 0) {
            x /= 2;
            continue;
        }
        x = 3 * x + 1;
        if (x > 500000) {
            out[thread_index()] = -steps;
            return;
        }
    }
    out[thread_index()] = steps;
}

__global__ void copy_and_fill_bytes(const unsigned* in, unsigned* out) {
    unsigned x = in[thread_index()], hash = 0;
    unsigned char bytes[40];
    memset(bytes, 0x5a, sizeof bytes);
    memcpy(bytes + x % 7, reinterpret_cast<const char*>(in) + thread_index(), x % 29);
    memset(bytes + 20, x >> 8, x % 17);
    for (unsigned char byte : bytes) hash = hash * 33 + byte;
    memcpy(&out[thread_index()], &hash, 1 + x % 4);
}

__global__ void device_heap(const unsigned* in, unsigned* out) {
    const unsigned length = 1 + in[thread_index()] % 20;
    unsigned* sums = static_cast<unsigned*>(malloc(length * sizeof(unsigned)));
    if (!sums) return;
    for (unsigned i = 0; i < length; i++) sums[i] = in[thread_index() + i] + (i ? sums[i - 1] : 0);
    out[thread_index()] = sums[in[thread_index() + 1] % length];
    free(sums);
}

inline void check_language_kernels() {
    CHECK(initialised_variables);
    CHECK(add_to_managed);
    if (cudaDeviceSynchronize() == cudaSuccess) managed_total *= 3;
    CHECK(read_managed);
    CHECK(local_array);
    Buffer<long long> output(COUNT);
    struct_parameter<<<BLOCKS, THREADS>>>('a', Record{-5, 1234, {1, 20, 300}, 77}, true, output);
    report("struct_parameter", output);
    CHECK(vector_types);
    CHECK(narrow_types);
    CHECK(wide_types);
    CHECK(integer_intrinsics);
    CHECK(call_with_structs);
    CHECK(call_with_pointers);
    CHECK(templates_and_lambdas<short>);
    CHECK(templates_and_lambdas<uint64_t>);
    CHECK(dense_switch);
    CHECK(data_dependent_loops);
    CHECK(copy_and_fill_bytes);
    CHECK(device_heap, 2, 40);
}
