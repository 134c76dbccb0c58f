// FORM(name, ptx): one instruction form, run on the device and named on the host.
//
// A list of forms is a function compiled for both sides, so names and results cannot drift apart.
#pragma once

#include <cstdint>
#include <vector>

struct Row {
    uint64_t a, b, c, d;
};

struct Context {
    Row row;
    uint64_t* result;      // the next form's result for this row
    int result_stride;
    uint64_t global_word;  // eight bytes of the thread's own, as a global-space address
    uint32_t shared_word;  // the same in shared space
    std::vector<const char*>* names;
};

#define FORM_LIST(name) __host__ __device__ inline void name(Context& context)

// A form writes one of the R registers. UPPER, if written, becomes bits 32 to 63 of the result.
#define R16 "%0"
#define R32 "%1"
#define R64 "%2"
#define UPPER "%3"
#define A16 "%4"
#define B16 "%5"
#define C16 "%6"
#define A32 "%7"
#define B32 "%8"
#define C32 "%9"
#define D32 "%10"
#define A64 "%11"
#define B64 "%12"
#define C64 "%13"
#define D64 "%14"
#define WORD_global "[%15]"
#define WORD_shared "[%16]"
// PTX keeps 8-bit values in 16-bit registers.
#define R8 R16
#define A8 A16

#define TEMPORARIES ".reg .pred p, q, s; .reg .b16 t16, u16; .reg .b32 t32, u32; .reg .b64 t64;"

#ifdef __CUDA_ARCH__
#define FORM(name, ptx)                                                                     \
    {                                                                                       \
        const Row& in = context.row;                                                        \
        uint16_t r16 = 0;                                                                   \
        uint32_t r32 = 0, upper = 0;                                                        \
        uint64_t r64 = 0;                                                                   \
        asm volatile("{" TEMPORARIES ptx "}"                                                \
                     : "+h"(r16), "+r"(r32), "+l"(r64), "+r"(upper)                         \
                     : "h"(uint16_t(in.a)), "h"(uint16_t(in.b)), "h"(uint16_t(in.c)),       \
                       "r"(uint32_t(in.a)), "r"(uint32_t(in.b)), "r"(uint32_t(in.c)),       \
                       "r"(uint32_t(in.d)), "l"(in.a), "l"(in.b), "l"(in.c), "l"(in.d),     \
                       "l"(context.global_word), "r"(context.shared_word)                   \
                     : "memory");                                                           \
        *context.result = r16 | r32 | r64 | uint64_t(upper) << 32;                          \
        context.result += context.result_stride;                                            \
    }
#else
#define FORM(name, ptx) context.names->push_back(name);
#endif

#define OP1(op, r, a) op " " r ", " a ";"
#define OP2(op, r, a, b) op " " r ", " a ", " b ";"
#define OP3(op, r, a, b, c) op " " r ", " a ", " b ", " c ";"
#define OP4(op, r, a, b, c, d) op " " r ", " a ", " b ", " c ", " d ";"
#define PREDICATE_TO(r, predicate) OP3("selp.u32", r, "1", "0", predicate)
#define PREDICATE_FROM_LOW_BIT(predicate, x) \
    OP2("and.b32", "u32", x, "1") OP2("setp.ne.u32", predicate, "u32", "0")

// The width is appended to `op`: BINARY("add.s", 16) is add.s16.
#define UNARY(op, n) FORM(op #n, OP1(op #n, R##n, A##n))
#define BINARY(op, n) FORM(op #n, OP2(op #n, R##n, A##n, B##n))
#define TERNARY(op, n) FORM(op #n, OP3(op #n, R##n, A##n, B##n, C##n))
#define COMPARE(op, n) FORM(op #n, OP2(op #n, "p", A##n, B##n) PREDICATE_TO(R32, "p"))

#define WIDTHS_32_64(SHAPE, op) SHAPE(op, 32) SHAPE(op, 64)
#define WIDTHS(SHAPE, op) SHAPE(op, 16) WIDTHS_32_64(SHAPE, op)
#define INTEGERS_32(SHAPE, op) SHAPE(op ".s", 32) SHAPE(op ".u", 32)
#define INTEGERS_32_64(SHAPE, op) WIDTHS_32_64(SHAPE, op ".s") WIDTHS_32_64(SHAPE, op ".u")
#define INTEGERS(SHAPE, op) WIDTHS(SHAPE, op ".s") WIDTHS(SHAPE, op ".u")
