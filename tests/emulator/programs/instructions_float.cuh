// Floating-point forms whose results are specified exactly, but for the bits of a NaN.
#pragma once

#include "instructions_form.cuh"
#include "instructions_integer.cuh"

#define NAN32 "0x7fffffff"
#define NAN64 "0x7fffffffffffffff"
#define FLOAT_FORM(name, n, ptx) \
    FORM(name, ptx OP2("setp.nan.f" #n, "p", R##n, R##n) OP3("selp.b" #n, R##n, NAN##n, R##n, "p"))
#define FLOAT_UNARY(op, n) FLOAT_FORM(op ".f" #n, n, OP1(op ".f" #n, R##n, A##n))
#define FLOAT_BINARY(op, n) FLOAT_FORM(op ".f" #n, n, OP2(op ".f" #n, R##n, A##n, B##n))
#define FLOAT_CONVERT(op, m, n) \
    FLOAT_FORM(op ".f" #m ".f" #n, m, OP1(op ".f" #m ".f" #n, R##m, A##n))
#define ROUND(op, n) FLOAT_CONVERT(op, n, n) TO_INTEGERS(op, f, n)

#define FLOAT_FORMS(n)                                                                       \
    FLOAT_BINARY("add.rn", n) FLOAT_BINARY("sub.rn", n) FLOAT_BINARY("mul.rn", n)            \
    FLOAT_FORM("fma.rn.f" #n, n, OP3("fma.rn.f" #n, R##n, A##n, B##n, C##n))                 \
    FLOAT_BINARY("div.rn", n) FLOAT_UNARY("sqrt.rn", n) FLOAT_UNARY("rcp.rn", n)             \
    FLOAT_BINARY("min", n) FLOAT_BINARY("max", n) FLOAT_BINARY("copysign", n)                \
    FLOAT_UNARY("abs", n) FLOAT_UNARY("neg", n)                                              \
    COMPARE("setp.eq.f", n) COMPARE("setp.ne.f", n) COMPARE("setp.lt.f", n)                  \
    COMPARE("setp.le.f", n) COMPARE("setp.gt.f", n) COMPARE("setp.ge.f", n)                  \
    COMPARE("setp.equ.f", n) COMPARE("setp.neu.f", n) COMPARE("setp.ltu.f", n)               \
    COMPARE("setp.leu.f", n) COMPARE("setp.gtu.f", n) COMPARE("setp.geu.f", n)               \
    COMPARE("setp.num.f", n) COMPARE("setp.nan.f", n)                                        \
    ROUND("cvt.rni", n) ROUND("cvt.rzi", n) ROUND("cvt.rmi", n) ROUND("cvt.rpi", n)

FORM_LIST(f32_forms) { FLOAT_FORMS(32) FLOAT_CONVERT("cvt", 64, 32) }

FORM_LIST(f64_forms) {
    FLOAT_FORMS(64)
    FLOAT_CONVERT("cvt.rn", 32, 64) FLOAT_CONVERT("cvt.rz", 32, 64)
    FLOAT_CONVERT("cvt.rm", 32, 64) FLOAT_CONVERT("cvt.rp", 32, 64)
}

#define FROM_SIGN(op, m, from) \
    CONVERT(op, f, m, from, 16) CONVERT(op, f, m, from, 32) CONVERT(op, f, m, from, 64)
#define FROM_INTEGERS(op, m) FROM_SIGN(op, m, s) FROM_SIGN(op, m, u)

FORM_LIST(integer_to_float_forms) {
    WIDTHS_32_64(FROM_INTEGERS, "cvt.rn") WIDTHS_32_64(FROM_INTEGERS, "cvt.rz")
    WIDTHS_32_64(FROM_INTEGERS, "cvt.rm") WIDTHS_32_64(FROM_INTEGERS, "cvt.rp")
}
