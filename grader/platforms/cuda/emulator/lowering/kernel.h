// A kernel as the machine runs it: one list of instructions, with every call inlined.
#pragma once

#include "ptx/syntax.h"

namespace emulator {

// One 32-bit word for each lane. A 64-bit register is two in a row, the low words first. Of a
// predicate only the lowest bit counts.
struct alignas(64) Plane {
    u32 lane[LANES];
};

// Lanes that the processor works on at once.
using Eight [[gnu::vector_size(32), gnu::may_alias]] = u32;

inline constexpr Eight WORDS_IN_A_ROW = {0, 4, 8, 12, 16, 20, 24, 28};

inline const Eight& eight(const u32* lanes) { return *reinterpret_cast<const Eight*>(lanes); }

inline u32 any_of(const Eight& bits) {
    using Four [[gnu::vector_size(32)]] = u64;
    const u64 both = Four(bits)[0] | Four(bits)[1] | Four(bits)[2] | Four(bits)[3];
    return u32(both) | u32(both >> 32);
}

// A plane's index in a warp's registers. Constants have planes too, so that operands are all alike.
using Slot = u32;
constexpr Slot ZERO = 0;

// A generic address with one of these as its high word lies in that space.
constexpr u32 SHARED_WINDOW = 0xfff001, LOCAL_WINDOW = 0xfff002, PARAMETER_WINDOW = 0xfff003;
// The GPU keeps the first kilobyte for itself, and lends some to cooperative groups.
constexpr u32 SHARED_START = 1024, SHARED_FOR_GROUPS = 64;

constexpr int SHAPES = 4;

struct Instruction;
struct Warp;

using Compute = void (*)(Plane* out, const Plane* registers, const Instruction&);
using Transfer = void (*)(Plane* registers, const Instruction&, Mask, u8* base, const u32* offsets);
using Effect = void (*)(Warp&, const Instruction&, Mask);
// `values` holds what each of the `present` lanes brings, wherever in the code it stands.
using Exchange = void (*)(Plane* registers, const Instruction&, Mask lanes, Mask present,
                          const Plane* values);

struct Instruction {
    enum Kind : u8 { compute, access, branch, exit, barrier, collective, effect } kind;
    enum Action : u8 { load, store, atomic, count, all, any, wait } action = wait;
    u8 planes = 1;  // of the result
    u8 weight = 0;  // 1 if a GPU would spend an instruction on it
    bool is_guarded = false, is_guard_negated = false;
    bool polls = false;       // it may be waiting for another thread's write
    bool is_aligned = false;  // a barrier that the whole block must reach at this very place
    bool is_undisturbed = false;  // a load of shared memory, while nobody writes to that
    u8 shape = 0;                 // for such a load: where the shape of its addresses is kept
    bool repeats_shape = false;   // the load that last put one there had the same addresses
    bool is_straight = false;     // it has no guard, and only computes or loads with a shape
    Slot guard = ZERO;
    Slot out[4] = {}, in[4] = {};
    union {
        Compute computation = nullptr;
        Transfer transfer;
        Exchange exchange;
        Effect cause;
    };
    u32 target = 0, next = 0;  // of a branch

    Space space = Space::generic;
    Type type;
    u8 elements = 1;
    Slot address = ZERO, address_high = ZERO;
    s64 offset = 0;

    u32 mode = 0;             // whatever else the semantics need to know
    Compute inner = nullptr;  // which `computation` wraps
    const Statement* origin = nullptr;
    const Site* site = nullptr;
    const std::string* complaint = nullptr;

    u32 bytes() const { return elements * type.bytes(); }
    bool loads_one_word() const { return elements == 1 && type.bits == 32; }
};

// A slot that is filled before a warp starts.
struct Preset {
    enum Kind { constant, parameter, special } kind;
    Slot slot;
    u64 value;  // or the parameter's offset, or the special register's number
    Type type;
};

struct Kernel {
    struct Parameter {
        u32 offset, bytes;
    };

    Text name;
    std::vector<Instruction> code;
    std::vector<Preset> presets;
    std::vector<Parameter> parameters;
    u32 slots = 2, parameter_bytes = 0, shared_bytes = 0, local_bytes = 0;
    u32 most_threads = 0, registers = 0, most_dynamic_shared = 0;
    int architecture = 0;
    bool has_narrow_accesses = false, uses_reserved_shared = false;
};

// What lies outside a function: implemented by the runtime, which knows all modules.
Function* find_function(Module& from, Text name);
Variable* find_variable(Module& from, Text name);
u64 placed(Module& from, Variable& global);

Kernel lower(Function& entry);

// The effect of a fence. Its `mode` is 1 if that reaches only its block.
void fence(Warp&, const Instruction&, Mask);

// So that running the lanes with the lowest address first brings diverged lanes together again.
void order_for_reconvergence(std::vector<Instruction>& code);
void mark_undisturbed_loads(std::vector<Instruction>& code);

}  // namespace emulator
