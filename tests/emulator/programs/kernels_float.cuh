// Floating point that is exact or has one possible rounding, whatever the assembler fuses.
#pragma once

#include "kernels_harness.cuh"

// Every sum stays below 2^24.
__global__ void float_exact_dot(const signed char* in, float* out) {
    float sum = 0;
    for (int k = 0; k < 16; k++) sum += float(in[(thread_index() + k) % COUNT]) * float(in[k]);
    out[thread_index()] = sum;
}

template <class Float>
__global__ void float_exact_atomic_sum(const short* in, Float* out) {
    atomicAdd(&out[threadIdx.x % 5], Float(in[thread_index()]));
}

__global__ void float_rounded(const int* in, float4* out) {
    float x = __fmul_rn(float(in[thread_index()]), 1e-8f), polynomial = 0.3f;
    for (int k = 1; k < 6; k++) polynomial = fmaf(polynomial, x, float(k));
    out[thread_index()] = make_float4(polynomial, __fdiv_rn(x, __fadd_rn(fabsf(x), 0.7f)),
                                      __fsqrt_rn(fabsf(x)), fminf(floorf(x), rintf(polynomial)));
}

__global__ void double_rounded(const long long* in, double2* out) {
    double x = __dmul_rn(double(in[thread_index()]), 1e-17), root = 1;
    for (int k = 0; k < 4; k++) root = __dmul_rn(0.5, __dadd_rn(root, __ddiv_rn(fabs(x), root)));
    out[thread_index()] = make_double2(fma(root, x, __dsqrt_rn(root)),
                                       __shfl_xor_sync(ALL_LANES, double(float(x)), 5));
}

__global__ void float_to_integer(const int* in, int4* out) {
    float x = __fmul_rn(float(in[thread_index()] >> 16), 0.25f);
    out[thread_index()] = make_int4(int(x), __float2int_rn(x), int(ceil(double(x))),
                                    __float_as_int(fmaxf(x, -100.0f)));
}

inline void check_float_kernels() {
    CHECK(float_exact_dot);
    CHECK(float_exact_atomic_sum<float>);
    CHECK(float_exact_atomic_sum<double>);
    CHECK(float_rounded);
    CHECK(double_rounded);
    CHECK(float_to_integer);
}
