// Warp-wide forms. Every warp is full: lane i of warp w holds row 32 w + i.
#pragma once

#include "instructions_form.cuh"

#define ALL_LANES "0xffffffff"

// Neighbouring rows often share a, so the lane number is added to tell the sources apart.
#define SHUFFLE(op, name, control)                                                  \
    FORM(op "/" name, "mov.u32 t32, %%laneid;" OP2("add.u32", "t32", "t32", A32)    \
                      OP4(op, R32 "|p", "t32", B32, control, ALL_LANES)             \
                      PREDICATE_TO(UPPER, "p"))
#define SHUFFLES(op)                                                                \
    SHUFFLE(op, "0", "0") SHUFFLE(op, "0x1f", "0x1f") SHUFFLE(op, "0x1000", "0x1000") \
    SHUFFLE(op, "0x181f", "0x181f") SHUFFLE(op, "0x1e1f", "0x1e1f") SHUFFLE(op, "c", C32)
// Comparing a with a constant gives warps that are all true, all false and mixed.
#define VOTE(op, name, input)                                                      \
    FORM(op name, OP2("setp.lt.u64", "p", A64, "64") OP2(op, "q", input, ALL_LANES) \
                  PREDICATE_TO(R32, "q"))
#define VOTES(op) VOTE(op, "", "p") VOTE(op, "/!p", "!p")
#define BALLOT(name, input)                                         \
    FORM("vote.sync.ballot.b32" name, PREDICATE_FROM_LOW_BIT("p", B32) \
                                      OP2("vote.sync.ballot.b32", R32, input, ALL_LANES))
#define MATCH_ANY(op, n) FORM(op #n, OP2(op #n, R32, C##n, ALL_LANES))
// Operand a changes within every warp; its top bits often do not.
#define MATCH_ALL(op, n)                                                             \
    FORM(op #n, OP2("shr.b" #n, "t" #n, A##n, "8") OP2(op #n, R32 "|p", "t" #n, ALL_LANES) \
                PREDICATE_TO(UPPER, "p"))
#define REDUX(op, n) FORM(op #n, OP2(op #n, R32, A32, ALL_LANES))

FORM_LIST(warp_forms) {
    // First, while nothing can have split the warp.
    FORM("activemask.b32", "activemask.b32 " R32 ";")
    SHUFFLES("shfl.sync.up.b32") SHUFFLES("shfl.sync.down.b32")
    SHUFFLES("shfl.sync.bfly.b32") SHUFFLES("shfl.sync.idx.b32")
    VOTES("vote.sync.all.pred") VOTES("vote.sync.any.pred") VOTES("vote.sync.uni.pred")
    BALLOT("", "p") BALLOT("/!p", "!p")
    WIDTHS_32_64(MATCH_ANY, "match.any.sync.b") WIDTHS_32_64(MATCH_ALL, "match.all.sync.b")
    INTEGERS_32(REDUX, "redux.sync.add")
    INTEGERS_32(REDUX, "redux.sync.min") INTEGERS_32(REDUX, "redux.sync.max")
    REDUX("redux.sync.and.b", 32) REDUX("redux.sync.or.b", 32) REDUX("redux.sync.xor.b", 32)
}
