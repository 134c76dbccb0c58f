// Loads, stores and atomics, once their addresses are known to be good.
#include <algorithm>
#include <cstring>

#include "semantics/lanewise.h"

namespace emulator {
namespace {

constexpr int HALF = LANES / 2;

template <class T>
T loaded(const u8* place) {
    T value;
    memcpy(&value, place, sizeof value);
    return value;
}

template <class Visit>
[[gnu::always_inline]] inline void for_lanes(Mask lanes, Visit visit) {
    if (lanes != ALL_LANES) return for_each_lane(lanes, visit);
#pragma GCC unroll 8
    for (int lane = 0; lane < LANES; lane++) visit(lane);
}

// Whether each half of the warp takes words in a row, which can then be copied in one go.
template <class T>
bool is_coalesced(const Instruction& step, Mask lanes, const u32* offsets) {
    if (sizeof(T) != sizeof(u32) || step.elements != 1 || lanes != ALL_LANES) return false;
    Eight gaps = {};
#pragma GCC unroll 4
    for (u32 lane = 0; lane < LANES; lane += 8) {
        const u32 first = offsets[lane / HALF * HALF] + lane % HALF * sizeof(u32);
        gaps |= eight(offsets + lane) ^ (first + WORDS_IN_A_ROW);
    }
    return !any_of(gaps);
}

template <class T>
void load(Plane* registers, const Instruction& step, Mask lanes, u8* base, const u32* offsets) {
    if (is_coalesced<T>(step, lanes, offsets)) {
        for (int half = 0; half < LANES; half += HALF)
            memcpy(registers[step.out[0]].lane + half, base + offsets[half], HALF * sizeof(u32));
        return;
    }
    for (int i = 0; i < step.elements; i++, base += sizeof(T)) {
        Plane* out = registers + step.out[i];
        for_lanes(lanes, [&](int lane) { put(out, lane, loaded<T>(base + offsets[lane])); });
    }
}

template <class T>
void store(Plane* registers, const Instruction& step, Mask lanes, u8* base, const u32* offsets) {
    if (is_coalesced<T>(step, lanes, offsets)) {
        for (int half = 0; half < LANES; half += HALF)
            memcpy(base + offsets[half], registers[step.in[0]].lane + half, HALF * sizeof(u32));
        return;
    }
    for (int i = 0; i < step.elements; i++, base += sizeof(T)) {
        const Plane* in = registers + step.in[i];
        for_lanes(lanes, [&](int lane) {
            const T value = get<T>(in, lane);
            memcpy(base + offsets[lane], &value, sizeof value);
        });
    }
}

template <class T, class Update>
Transfer atomic(Update) {
    return [](Plane* registers, const Instruction& step, Mask lanes, u8* base, const u32* offsets) {
        for_each_lane(lanes, [&](int lane) {
            const T old = loaded<T>(base + offsets[lane]), a = get<T>(registers + step.in[0], lane);
            const T updated = Update{}(old, a, get<T>(registers + step.in[1], lane));
            memcpy(base + offsets[lane], &updated, sizeof updated);
            put(registers + step.out[0], lane, old);
        });
    };
}

#define ATOMIC(types, type, ...)                                                           \
    as_one_of<types>(type, []<class T>(T) {                                                \
        return atomic<T>([](T old, T a, [[maybe_unused]] T b) { return T(__VA_ARGS__); }); \
    })

template <char KIND>
Transfer half_addition(Type type) {
    return ATOMIC(ONLY(u16, u32), bits_of(type), half_sum({KIND, BITS<T>}, old, a));
}

Transfer half_atomic(Opcode& opcode) {
    if (!opcode.take("add") || !opcode.take("noftz")) return nullptr;
    const Type type = opcode.type;
    return type.kind == 'h' ? half_addition<'h'>(type) : half_addition<'H'>(type);
}

Transfer atomic_operation(Opcode& opcode) {
    const Type type = opcode.type, bits = bits_of(type);
    if (type.is_half()) return half_atomic(opcode);
    if (opcode.take("add"))
        return ATOMIC(ONLY(u32, u64, float, double), type.kind == 'f' ? type : bits, old + a);
    if (opcode.take("min")) return ATOMIC(LONG_INTEGERS, type, std::min(old, a));
    if (opcode.take("max")) return ATOMIC(LONG_INTEGERS, type, std::max(old, a));
    if (opcode.take("inc")) return ATOMIC(u32, type, old >= a ? 0 : old + 1);
    if (opcode.take("dec")) return ATOMIC(u32, type, !old || old > a ? a : old - 1);
    if (opcode.take("and")) return ATOMIC(ONLY(u32, u64), bits, old & a);
    if (opcode.take("or")) return ATOMIC(ONLY(u32, u64), bits, old | a);
    if (opcode.take("xor")) return ATOMIC(ONLY(u32, u64), bits, old ^ a);
    if (opcode.take("exch")) return ATOMIC(ONLY(u32, u64), bits, (void(old), a));
    if (opcode.take("cas")) return ATOMIC(BIT_FIELDS, bits, old == a ? b : old);
    return nullptr;
}

}  // namespace

Transfer memory_operation(Opcode& opcode, Instruction::Action action) {
    if (action == Instruction::atomic) return atomic_operation(opcode);
    const Type bits = bits_of(opcode.type);
    if (action == Instruction::store)
        return as_one_of<u8, BIT_FIELDS>(bits, []<class T>(T) -> Transfer { return store<T>; });
    const Type type = opcode.type.kind == 's' && bits.bits < 32 ? opcode.type : bits;
    return as_one_of<s8, s16, u8, BIT_FIELDS>(type, []<class T>(T) -> Transfer { return load<T>; });
}

}  // namespace emulator
