// Loads, stores and atomics, each thread on a word of its own that first holds operand a.
#pragma once

#include "instructions_form.cuh"

#define FILL(space) OP1("st." #space ".b64", WORD_##space, A64)
#define READ_BACK(space) OP1("ld." #space ".b64", R64, WORD_##space)

#define LOAD(space, type, n) \
    FORM("ld." #space type "/b" #n, FILL(space) OP1("ld." #space type, R##n, WORD_##space))
#define STORE(space, type, n)       \
    FORM("st." #space type "/b" #n, \
         FILL(space) OP1("st." #space type, WORD_##space, B##n) READ_BACK(space))
#define NARROW(ACCESS, space, sign)                                                        \
    ACCESS(space, sign "8", 16) ACCESS(space, sign "8", 32) ACCESS(space, sign "8", 64)    \
    ACCESS(space, sign "16", 32) ACCESS(space, sign "16", 64) ACCESS(space, sign "32", 64)
#define NARROW_ACCESSES(space)                                                      \
    NARROW(LOAD, space, ".s") NARROW(LOAD, space, ".u") NARROW(LOAD, space, ".b")   \
    NARROW(STORE, space, ".s") NARROW(STORE, space, ".u")

FORM_LIST(narrow_access_forms) { NARROW_ACCESSES(global) NARROW_ACCESSES(shared) }

#define OLD_AND_NEW(name, space, n, operands)                                   \
    FORM(name "/old", FILL(space) OP2(name, R##n, WORD_##space, operands))      \
    FORM(name "/new", FILL(space) OP2(name, "t" #n, WORD_##space, operands) READ_BACK(space))
#define ATOM(space, op, n) OLD_AND_NEW("atom." #space op #n, space, n, B##n)
#define CAS(space, n) OLD_AND_NEW("atom." #space ".cas.b" #n, space, n, B##n ", " C##n)
#define ATOM_AND_RED(space, op, n) \
    ATOM(space, op, n)             \
    FORM("red." #space op #n,      \
         FILL(space) OP1("red." #space op #n, WORD_##space, B##n) READ_BACK(space))
#define ATOMICS_32_64(space, op) ATOM_AND_RED(space, op, 32) ATOM_AND_RED(space, op, 64)
#define ATOMICS(space)                                                                       \
    ATOMICS_32_64(space, ".add.u") ATOM_AND_RED(space, ".add.s", 32)                         \
    ATOMICS_32_64(space, ".min.s") ATOMICS_32_64(space, ".min.u")                            \
    ATOMICS_32_64(space, ".max.s") ATOMICS_32_64(space, ".max.u")                            \
    ATOM_AND_RED(space, ".inc.u", 32) ATOM_AND_RED(space, ".dec.u", 32)                      \
    ATOMICS_32_64(space, ".and.b") ATOMICS_32_64(space, ".or.b") ATOMICS_32_64(space, ".xor.b") \
    ATOM(space, ".exch.b", 32) ATOM(space, ".exch.b", 64)                                    \
    CAS(space, 16) CAS(space, 32) CAS(space, 64)

FORM_LIST(global_atomic_forms) { ATOMICS(global) }
FORM_LIST(shared_atomic_forms) { ATOMICS(shared) }
