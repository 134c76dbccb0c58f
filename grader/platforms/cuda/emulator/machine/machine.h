// The emulated GPU: an H100, whose blocks take turns on one core.
#pragma once

#include <memory>
#include <mutex>

#include "lowering/kernel.h"
#include "machine/memory.h"

namespace emulator {

constexpr u32 SMS = 132, WARPS_PER_SM = 64, BLOCKS_PER_SM = 32, REGISTERS_PER_SM = 65536;
constexpr u32 SHARED_PER_SM = 233472, SHARED_UNIT = 128;
constexpr u64 MEMORY_BYTES = 85017493504;

// Thrown where a GPU would end the kernel.
enum class Fault { illegal_address, misaligned_address, assertion, trap };

struct Dimensions {
    u32 x, y, z;
    u64 volume() const { return u64(x) * y * z; }
};

class Analyses;

struct Launch {
    const Kernel* kernel;
    Dimensions grid, block;
    u32 dynamic_shared;
    std::vector<u8> parameters;
    u64 grid_workspace = 0;  // for cooperative groups
    Analyses* analyses = nullptr;
    bool finds_races = false;
    // Its blocks and warps take turns by chance, so that a race can spoil the answer.
    bool interleaves = false;

    u32 shared_end() const { return SHARED_START + kernel->shared_bytes + dynamic_shared; }
};

// Lanes of one warp that stand at the same instruction.
struct Path {
    enum State : u8 { ready, resting, at_collective, at_barrier };
    u32 at;
    Mask lanes;
    State state;
};

struct Block;
struct BlockOrder;

struct Warp {
    Plane* registers;
    u8* local;
    Block* block;
    u32 index;
    Mask alive;
    bool can_run;
    bool has_polled, has_stored;  // since it last turned back
    bool has_worked;              // since the last barrier
    bool has_paused;              // before the store that it stands at
    u32 rounds, polls;
    u32 seen, seen_before;  // a hash of what it polled in this round, and in the last
    int path_count;
    Path paths[LANES];
};

struct Block {
    Launch* launch;
    u64 index;
    std::vector<Warp> warps;
    std::vector<u8> shared;
    u32 local_stride, shared_limit;
    u32 polls;
    bool is_in_one_phase;               // all its threads came from one barrier in the code
    bool gives_way;                     // to another block, after this round of its warps
    std::shared_ptr<BlockOrder> order;  // the race detector's
    // Never cleared, and so only as costly as the part that is touched.
    std::unique_ptr<u8, void (*)(void*)> storage{nullptr, free};
    u64 storage_bytes = 0;
};

// Of warps, since the program began.
extern u64 instructions_run;

struct TooLong {};

// Held by whichever of the host's threads is in the emulator.
inline std::recursive_mutex one_at_a_time;

// grid.cpp
void run(Launch&);
u32 blocks_per_sm(const Kernel&, u32 threads, u32 dynamic_shared);
// warp.cpp: until it must wait, or has had its turn.
void run(Warp&);
// access.cpp. It says whether shared memory was involved.
bool perform_access(Warp&, const Instruction&, Mask);
u8* host_place(Warp&, int lane, Space, u64 address, u32 bytes);

struct Location {
    Space space;
    u64 address;
};

inline Location locate(Space space, u64 address) {
    const u32 window = address >> 32;
    if (space == Space::generic)
        space = window == SHARED_WINDOW      ? Space::shared
                : window == LOCAL_WINDOW     ? Space::local
                : window == PARAMETER_WINDOW ? Space::parameter
                                             : Space::global;
    return {space, space == Space::global ? address : u32(address)};
}

inline Location locate(const Warp& warp, const Instruction& access, int lane) {
    const u64 high = warp.registers[access.address_high].lane[lane];
    return locate(access.space,
                  (high << 32 | warp.registers[access.address].lane[lane]) + access.offset);
}

// Each lane's own bit, as a table, so that loops over masks vectorise.
inline constexpr Plane LANE_BITS = [] {
    Plane bits{};
    for (int lane = 0; lane < LANES; lane++) bits.lane[lane] = 1u << lane;
    return bits;
}();

}  // namespace emulator
