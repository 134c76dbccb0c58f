// Integer forms that involve one thread and its registers only.
#pragma once

#include "instructions_form.cuh"

#define WIDE(sign, n, wide)                                                           \
    FORM("mul.wide." sign #n, OP2("mul.wide." sign #n, R##wide, A##n, B##n))          \
    FORM("mad.wide." sign #n, OP3("mad.wide." sign #n, R##wide, A##n, B##n, C##wide))
#define PACKED(op) FORM(op, OP2(op, R32, A32, B32))
#define DOT(op) FORM(op, OP3(op, R32, A32, B32, C32))
#define DOTS(op) DOT(op ".u32.u32") DOT(op ".u32.s32") DOT(op ".s32.u32") DOT(op ".s32.s32")

FORM_LIST(arithmetic_forms) {
    INTEGERS(BINARY, "add") BINARY("add.sat.s", 32)
    INTEGERS(BINARY, "sub") BINARY("sub.sat.s", 32)
    INTEGERS(BINARY, "mul.lo") INTEGERS(BINARY, "mul.hi")
    INTEGERS(TERNARY, "mad.lo") INTEGERS(TERNARY, "mad.hi") TERNARY("mad.hi.sat.s", 32)
    WIDE("s", 16, 32) WIDE("u", 16, 32) WIDE("s", 32, 64) WIDE("u", 32, 64)
    INTEGERS_32(BINARY, "mul24.lo") INTEGERS_32(BINARY, "mul24.hi")
    INTEGERS_32(TERNARY, "mad24.lo") INTEGERS_32(TERNARY, "mad24.hi")
    INTEGERS(TERNARY, "sad")
    WIDTHS(UNARY, "abs.s") WIDTHS(UNARY, "neg.s")
    INTEGERS(BINARY, "min") BINARY("min.relu.s", 32)
    INTEGERS(BINARY, "max") BINARY("max.relu.s", 32)
    PACKED("add.s16x2") PACKED("min.s16x2") PACKED("max.u16x2")
    DOTS("dp4a") DOTS("dp2a.lo") DOTS("dp2a.hi")
}

// Borrows are made and read by subtractions only, and carries by additions only, as in real chains.
#define CARRY_IN(family, n) OP2(family ".cc.u" #n, "t" #n, C##n, D##n)
#define CARRY_OUT(family, n) OP2(family "c.u" #n, R##n, "0", "0")
#define CARRY_CHAINS(family, sign, n)                                                     \
    BINARY(family ".cc" sign, n)                                                          \
    FORM(family ".cc" sign #n "/carry",                                                   \
         OP2(family ".cc" sign #n, "t" #n, A##n, B##n) CARRY_OUT(family, n))              \
    FORM(family "c" sign #n, CARRY_IN(family, n) OP2(family "c" sign #n, R##n, A##n, B##n)) \
    FORM(family "c.cc" sign #n,                                                           \
         CARRY_IN(family, n) OP2(family "c.cc" sign #n, R##n, A##n, B##n))                \
    FORM(family "c.cc" sign #n "/carry",                                                  \
         CARRY_IN(family, n) OP2(family "c.cc" sign #n, "t" #n, A##n, B##n)               \
         CARRY_OUT(family, n))
#define ADD_CHAINS(sign, n) CARRY_CHAINS("add", sign, n)
#define SUB_CHAINS(sign, n) CARRY_CHAINS("sub", sign, n)
#define MAD(op, r, n) OP3(op #n, r, A##n, B##n, C##n)
#define MAD_CC(op, n) TERNARY(op, n) FORM(op #n "/carry", MAD(op, "t" #n, n) CARRY_OUT("add", n))
#define MADC(op, n) FORM(op #n, CARRY_IN("add", n) MAD(op, R##n, n))
#define MADC_CC(op, n) \
    MADC(op, n) FORM(op #n "/carry", CARRY_IN("add", n) MAD(op, "t" #n, n) CARRY_OUT("add", n))

FORM_LIST(carry_forms) {
    INTEGERS_32_64(ADD_CHAINS, "") INTEGERS_32_64(SUB_CHAINS, "")
    INTEGERS_32_64(MAD_CC, "mad.lo.cc") INTEGERS_32_64(MAD_CC, "mad.hi.cc")
    INTEGERS_32_64(MADC, "madc.lo") INTEGERS_32_64(MADC, "madc.hi")
    INTEGERS_32_64(MADC_CC, "madc.lo.cc") INTEGERS_32_64(MADC_CC, "madc.hi.cc")
}

#define BY_NONZERO(op, n)                                                                   \
    FORM(op #n, OP2("setp.eq.b" #n, "p", B##n, "0") OP3("selp.b" #n, "t" #n, "1", B##n, "p") \
                OP2(op #n, R##n, A##n, "t" #n))
#define BY_ZERO(op, n) FORM(op #n "/0", OP2(op #n, R##n, A##n, B##n))

FORM_LIST(division_forms) { INTEGERS(BY_NONZERO, "div") INTEGERS(BY_NONZERO, "rem") }

// Run on rows whose b is zero: a literal zero would be folded by the assembler.
FORM_LIST(zero_division_forms) { INTEGERS(BY_ZERO, "div") INTEGERS(BY_ZERO, "rem") }

#define COUNT(op, n) FORM(op #n, OP1(op #n, R32, A##n))
#define SHIFT(op, n) FORM(op #n, OP2(op #n, R##n, A##n, B32))
#define LOW_BYTES(x, y) OP2("and.b32", "t32", x, "255") OP2("and.b32", "u32", y, "255")
// PTX restricts positions and lengths to 0..255; the /unmasked forms go beyond that.
#define EXTRACT(op, n)                                                    \
    FORM(op #n, LOW_BYTES(B32, C32) OP3(op #n, R##n, A##n, "t32", "u32")) \
    FORM(op #n "/unmasked", OP3(op #n, R##n, A##n, B32, C32))
#define INSERT(op, n)                                                           \
    FORM(op #n, LOW_BYTES(C32, D32) OP4(op #n, R##n, A##n, B##n, "t32", "u32")) \
    FORM(op #n "/unmasked", OP4(op #n, R##n, A##n, B##n, C32, D32))
#define PREDICATE_LOGIC(op)                                                    \
    FORM(op, PREDICATE_FROM_LOW_BIT("p", A32) PREDICATE_FROM_LOW_BIT("q", B32) \
             OP2(op, "s", "p", "q") PREDICATE_TO(R32, "s"))
#define LOP3(table) FORM("lop3.b32/" #table, OP4("lop3.b32", R32, A32, B32, C32, #table))
#define PERMUTE(mode) FORM("prmt.b32" mode, OP3("prmt.b32" mode, R32, A32, B32, C32))

FORM_LIST(bit_forms) {
    WIDTHS_32_64(COUNT, "popc.b") WIDTHS_32_64(COUNT, "clz.b") WIDTHS_32_64(UNARY, "brev.b")
    INTEGERS_32_64(COUNT, "bfind") INTEGERS_32_64(COUNT, "bfind.shiftamt")
    INTEGERS_32_64(EXTRACT, "bfe") WIDTHS_32_64(INSERT, "bfi.b")
    BINARY("bmsk.clamp.b", 32) BINARY("bmsk.wrap.b", 32)
    INTEGERS_32(BINARY, "szext.clamp") INTEGERS_32(BINARY, "szext.wrap")
    // The base must lie in 0..31; the offset is the low five bits of c, signed.
    FORM("fns.b32", OP2("and.b32", "t32", B32, "31") OP3("bfe.s32", "u32", C32, "0", "5")
                    OP3("fns.b32", R32, A32, "t32", "u32"))
    WIDTHS(BINARY, "and.b") WIDTHS(BINARY, "or.b") WIDTHS(BINARY, "xor.b")
    WIDTHS(UNARY, "not.b") WIDTHS(UNARY, "cnot.b")
    PREDICATE_LOGIC("and.pred") PREDICATE_LOGIC("or.pred") PREDICATE_LOGIC("xor.pred")
    FORM("not.pred",
         PREDICATE_FROM_LOW_BIT("p", A32) OP1("not.pred", "q", "p") PREDICATE_TO(R32, "q"))
    LOP3(0x00) LOP3(0x01) LOP3(0x1a) LOP3(0x80) LOP3(0x96) LOP3(0xca) LOP3(0xe8) LOP3(0xff)
    WIDTHS(SHIFT, "shl.b") WIDTHS(SHIFT, "shr.b") INTEGERS(SHIFT, "shr")
    TERNARY("shf.l.wrap.b", 32) TERNARY("shf.l.clamp.b", 32)
    TERNARY("shf.r.wrap.b", 32) TERNARY("shf.r.clamp.b", 32)
    PERMUTE("") PERMUTE(".f4e") PERMUTE(".b4e") PERMUTE(".rc8")
    PERMUTE(".ecl") PERMUTE(".ecr") PERMUTE(".rc16")
}

#define BOTH_PREDICATES PREDICATE_TO(R32, "p") PREDICATE_TO(UPPER, "q")
#define COMPARE_PAIR(op, n) FORM(op #n "/p|q", OP2(op #n, "p|q", A##n, B##n) BOTH_PREDICATES)
#define COMBINE(op, n)                                                                    \
    FORM(op #n, PREDICATE_FROM_LOW_BIT("s", C32) OP3(op #n, "p", A##n, B##n, "s")         \
                PREDICATE_TO(R32, "p"))                                                   \
    FORM(op #n "/!p", PREDICATE_FROM_LOW_BIT("s", C32) OP3(op #n, "p", A##n, B##n, "!s")  \
                      PREDICATE_TO(R32, "p"))                                             \
    FORM(op #n "/p|q", PREDICATE_FROM_LOW_BIT("s", C32) OP3(op #n, "p|q", A##n, B##n, "s") \
                       BOTH_PREDICATES)
#define SET(op, n) FORM(op #n, OP2(op #n, R32, A##n, B##n))
#define SET_COMBINE(op, n) \
    FORM(op #n, PREDICATE_FROM_LOW_BIT("s", C32) OP3(op #n, R32, A##n, B##n, "s"))
#define SELECT(op, n) \
    FORM(op #n, PREDICATE_FROM_LOW_BIT("p", C32) OP3(op #n, R##n, A##n, B##n, "p"))
#define SELECT_BY_SIGN(op, n) FORM(op #n ".s32", OP3(op #n ".s32", R##n, A##n, B##n, C32))

FORM_LIST(comparison_forms) {
    WIDTHS(COMPARE, "setp.eq.b") WIDTHS(COMPARE, "setp.ne.b")
    INTEGERS(COMPARE, "setp.eq") INTEGERS(COMPARE, "setp.ne")
    INTEGERS(COMPARE, "setp.lt") INTEGERS(COMPARE, "setp.le")
    INTEGERS(COMPARE, "setp.gt") INTEGERS(COMPARE, "setp.ge")
    WIDTHS(COMPARE, "setp.lo.u") WIDTHS(COMPARE, "setp.ls.u")
    WIDTHS(COMPARE, "setp.hi.u") WIDTHS(COMPARE, "setp.hs.u")
    INTEGERS(COMPARE_PAIR, "setp.lt")
    INTEGERS(COMBINE, "setp.lt.and") INTEGERS(COMBINE, "setp.ge.or")
    INTEGERS(COMBINE, "setp.gt.xor")
    INTEGERS(SET, "set.lt.u32") INTEGERS(SET, "set.ge.s32") INTEGERS(SET, "set.le.f32")
    WIDTHS(SET, "set.eq.u32.b") INTEGERS_32(SET_COMBINE, "set.gt.and.u32")
    INTEGERS_32(SET_COMBINE, "set.ne.or.s32") INTEGERS_32(SET_COMBINE, "set.le.xor.f32")
    WIDTHS(SELECT, "selp.b") INTEGERS(SELECT, "selp")
    WIDTHS(SELECT_BY_SIGN, "slct.b") INTEGERS(SELECT_BY_SIGN, "slct")
}

#define CONVERT(op, to, m, from, n) \
    FORM(op "." #to #m "." #from #n, OP1(op "." #to #m "." #from #n, R##m, A##n))
#define TO_SIGN(op, to, from, n)                                \
    CONVERT(op, to, 8, from, n) CONVERT(op, to, 16, from, n)    \
    CONVERT(op, to, 32, from, n) CONVERT(op, to, 64, from, n)
#define TO_INTEGERS(op, from, n) TO_SIGN(op, s, from, n) TO_SIGN(op, u, from, n)
#define SATURATE(to, m, from, n) CONVERT("cvt.sat", to, m, from, n)
#define SATURATE_TO(m, n) SATURATE(s, m, s, n) SATURATE(s, m, u, n) SATURATE(u, m, u, n)
#define IN_WIDE_REGISTERS(op) FORM(op "/b32", OP1(op, R32, A32))

FORM_LIST(conversion_forms) {
    TO_INTEGERS("cvt", s, 8) TO_INTEGERS("cvt", s, 16)
    TO_INTEGERS("cvt", s, 32) TO_INTEGERS("cvt", s, 64)
    TO_INTEGERS("cvt", u, 8) TO_INTEGERS("cvt", u, 16)
    TO_INTEGERS("cvt", u, 32) TO_INTEGERS("cvt", u, 64)
    // .sat is legal only where the destination cannot hold every source value.
    TO_SIGN("cvt.sat", u, s, 8) TO_SIGN("cvt.sat", u, s, 16)
    TO_SIGN("cvt.sat", u, s, 32) TO_SIGN("cvt.sat", u, s, 64)
    SATURATE(s, 8, u, 8) SATURATE(s, 16, u, 16) SATURATE(s, 32, u, 32) SATURATE(s, 64, u, 64)
    SATURATE_TO(8, 16) SATURATE_TO(8, 32) SATURATE_TO(8, 64)
    SATURATE_TO(16, 32) SATURATE_TO(16, 64) SATURATE_TO(32, 64)
    IN_WIDE_REGISTERS("cvt.s32.s8") IN_WIDE_REGISTERS("cvt.s32.s16")
    IN_WIDE_REGISTERS("cvt.u32.u8") IN_WIDE_REGISTERS("cvt.s8.s32")
    IN_WIDE_REGISTERS("cvt.s16.u32") IN_WIDE_REGISTERS("cvt.u16.s32")
    FORM("mov.b32/pack2", "mov.b32 " R32 ", {" A16 ", " B16 "};")
    FORM("mov.b64/pack2", "mov.b64 " R64 ", {" A32 ", " B32 "};")
    FORM("mov.b64/pack4", "mov.b64 " R64 ", {" A16 ", " B16 ", " C16 ", " A16 "};")
    FORM("mov.b32/unpack2.low", "mov.b32 {" R16 ", t16}, " A32 ";")
    FORM("mov.b32/unpack2.high", "mov.b32 {_, " R16 "}, " A32 ";")
    FORM("mov.b64/unpack2", "mov.b64 {" UPPER ", " R32 "}, " A64 ";")
    FORM("mov.b64/unpack4", ".reg .b16 v16, w16; mov.b64 {t16, u16, v16, w16}, " A64 ";"
                            "mov.b64 " R64 ", {v16, t16, w16, u16};")
}
