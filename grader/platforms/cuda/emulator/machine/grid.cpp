// Running the blocks of a launch, and their barriers.
#include <algorithm>
#include <cstring>

#include "analyses/analyses.h"
#include "analyses/report.h"
#include "machine/machine.h"
#include "races/races.h"
#include "semantics/lanewise.h"

namespace emulator {
namespace {

// A block that has polled memory this often may be waiting for one that has not started.
constexpr u32 POLLS_PER_TURN = 4096;
// A GPU gives each thread this much stack, so a small overrun of a local array goes unnoticed.
constexpr u32 LEAST_STACK = 1024;
constexpr u64 MOST_STORAGE = 2ul << 30;
constexpr u32 REGISTER_UNIT = 256, SCHEDULERS = 4;
// More would not fit the processor's cache.
constexpr u64 INTERLEAVED_BLOCKS = 4;

using Blocks = std::vector<std::unique_ptr<Block>>;
Blocks& spare_blocks = *new Blocks;

// 32 bits that only the seed decides.
u32 chance() {
    static u64 state = settings().seed;
    u64 bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
    return (bits ^ bits >> 29) * 0x94d049bb133111eb >> 32;
}

u64 parameter_value(const Launch& launch, const Preset& preset) {
    u64 value = 0;
    memcpy(&value, &launch.parameters[preset.value], preset.type.bytes());
    const int unused = 64 - preset.type.bits;
    return preset.type.kind == 's' ? s64(value << unused) >> unused : value;
}

void fill_presets(const Launch& launch, Warp& warp) {
    memset(warp.registers, 0, 2 * sizeof(Plane));
    for (const Preset& preset : launch.kernel->presets) {
        Plane* planes = warp.registers + preset.slot;
        const u64 value = preset.kind == Preset::parameter  ? parameter_value(launch, preset)
                          : preset.kind == Preset::constant ? preset.value
                                                            : 0;
        std::ranges::fill(planes[0].lane, u32(value));
        std::ranges::fill(planes[1].lane, u32(value >> 32));
        if (preset.kind == Preset::special) fill_special(preset.value, warp, planes);
    }
}

// What is the same for every block of the launch. Shared memory keeps what was left in it.
std::unique_ptr<Block> block_for(Launch& launch, size_t others) {
    if (spare_blocks.empty()) spare_blocks.push_back(std::make_unique<Block>());
    std::unique_ptr<Block> block = std::move(spare_blocks.back());
    spare_blocks.pop_back();
    const Kernel& kernel = *launch.kernel;
    block->launch = &launch;
    block->shared_limit = round_up(launch.shared_end(), SHARED_UNIT);
    block->shared.resize(std::max<size_t>(block->shared.size(), block->shared_limit));
    block->local_stride =
        kernel.local_bytes ? round_up(std::max(kernel.local_bytes, LEAST_STACK), 64) + 64 : 0;
    block->warps.resize(round_up(launch.block.volume(), LANES) / LANES);
    const u64 register_bytes = (kernel.slots + 1ul) * sizeof(Plane);
    const u64 warp_bytes = register_bytes + u64(LANES) * block->local_stride;
    const u64 bytes = warp_bytes * block->warps.size() + alignof(Plane);
    if (bytes * (others + 1) > MOST_STORAGE) throw Unsupported{"this much local memory"};
    if (bytes > block->storage_bytes)
        block->storage.reset(static_cast<u8*>(calloc(block->storage_bytes = bytes, 1)));
    u8* room = reinterpret_cast<u8*>(round_up(u64(block->storage.get()), alignof(Plane)));
    for (Warp& warp : block->warps) {
        warp.block = block.get(), warp.index = &warp - block->warps.data();
        warp.registers = reinterpret_cast<Plane*>(room + warp.index * warp_bytes);
        warp.local = room + warp.index * warp_bytes + register_bytes;
        fill_presets(launch, warp);
    }
    return block;
}

void start(Block& block, u64 index) {
    const Launch& launch = *block.launch;
    if (instructions_run > settings().most_instructions) throw TooLong{};
    block.index = index, block.is_in_one_phase = true;
    for (const Preset& preset : launch.kernel->presets) {
        if (preset.kind != Preset::special || !varies_by_block(preset.value)) continue;
        Plane& first = block.warps[0].registers[preset.slot];
        fill_special(preset.value, block.warps[0], &first);
        for (Warp& warp : block.warps) warp.registers[preset.slot] = first;
    }
    for (Warp& warp : block.warps) {
        warp.alive =
            ALL_LANES >> (LANES - std::min<u64>(LANES, launch.block.volume() - warp.index * LANES));
        warp.can_run = true, warp.has_polled = warp.has_stored = warp.has_worked = false;
        warp.has_paused = false;
        warp.rounds = warp.polls = warp.seen = warp.seen_before = 0;
        warp.paths[0] = {0, warp.alive, Path::ready}, warp.path_count = 1;
    }
    if (launch.analyses) launch.analyses->block_starts(block);
    if (launch.finds_races) races::block_starts(block);
}

u32 barrier_input(const Warp& warp, int which) {
    const Path& path = warp.paths[0];
    const Instruction& barrier = warp.block->launch->kernel->code[path.at];
    return warp.registers[barrier.in[which]].lane[first_lane(path.lanes)];
}

template <class Visit>
void for_each_waiting(const std::vector<Warp*>& warps, Visit visit) {
    for (Warp* warp : warps) {
        for (Path* path = warp->paths; path != warp->paths + warp->path_count; path++)
            visit(*warp, *path, warp->block->launch->kernel->code[path->at]);
    }
}

void release(const std::vector<Warp*>& warps) {
    const Launch& launch = *warps[0]->block->launch;
    if (launch.analyses) launch.analyses->barrier(warps);
    if (launch.finds_races) races::barrier(warps);
    u32 threads = 0, votes = 0;
    Block& block = *warps[0]->block;
    for_each_waiting(warps, [&](Warp& warp, Path& path, const Instruction& barrier) {
        block.is_in_one_phase &= path.at == warps[0]->paths[0].at;
        if (barrier.action == Instruction::wait) return;
        const Plane& vote = warp.registers[barrier.in[2]];
        for_each_lane(path.lanes, [&](int lane) { threads++, votes += vote.lane[lane] & 1; });
    });
    for_each_waiting(warps, [&](Warp& warp, Path& path, const Instruction& barrier) {
        path.at++, path.state = Path::ready;
        warp.can_run = true, warp.has_worked = false;
        if (barrier.action == Instruction::wait) return;
        const u32 result = barrier.action == Instruction::count ? votes
                           : barrier.action == Instruction::all ? votes == threads
                                                                : votes > 0;
        for_each_lane(path.lanes,
                      [&](int lane) { warp.registers[barrier.out[0]].lane[lane] = result; });
    });
}

// Threads that have left the kernel are not waited for. False if all have.
bool open_a_barrier(Block& block) {
    static std::vector<Warp*> waiting, party;
    waiting.clear();
    for (Warp& warp : block.warps) {
        if (warp.alive) waiting.push_back(&warp);
    }
    for (const Warp* one : waiting) {
        party.clear();
        for (Warp* other : waiting) {
            if (barrier_input(*other, 0) == barrier_input(*one, 0)) party.push_back(other);
        }
        const u32 threads = barrier_input(*one, 1);
        if (party.size() == waiting.size() || (threads && party.size() * LANES >= threads))
            return release(party), true;
    }
    if (!waiting.empty()) throw Unsupported{"warps that wait at different barriers for ever"};
    return false;
}

// False if it has had its turn, but is not done.
bool run(Block& block) {
    Launch& launch = *block.launch;
    for (block.polls = 0, block.gives_way = false; block.polls < POLLS_PER_TURN;) {
        const Mask lagging = launch.interleaves ? chance() & chance() & chance() : 0;
        bool any_can_run = false;
        for (Warp& warp : block.warps) {
            if (warp.can_run && !(lagging >> warp.index & 1)) run(warp);
            any_can_run |= warp.can_run;
        }
        if (!any_can_run && !open_a_barrier(block)) return true;
        if (block.gives_way) return false;
    }
    // It waits for another block. Holding that one up, as within a lock, would only waste time.
    launch.interleaves = false;
    return false;
}

}  // namespace

u32 blocks_per_sm(const Kernel& kernel, u32 threads, u32 dynamic_shared) {
    const u32 warps = round_up(threads, LANES) / LANES;
    const u32 for_a_warp = round_up(std::max(1u, kernel.registers) * LANES, REGISTER_UNIT);
    const u32 by_registers = REGISTERS_PER_SM / SCHEDULERS / for_a_warp * SCHEDULERS / warps;
    const u32 shared = round_up(SHARED_START + kernel.shared_bytes + dynamic_shared, SHARED_UNIT);
    return std::min({BLOCKS_PER_SM, WARPS_PER_SM / warps, by_registers, SHARED_PER_SM / shared});
}

void run(Launch& launch) {
    const u64 count = launch.grid.volume();
    const u64 resident =
        SMS * blocks_per_sm(*launch.kernel, launch.block.volume(), launch.dynamic_shared);
    Blocks started, ended;
    for (u64 next = 0, turn = 0; next < count || !started.empty();) {
        const u64 most = launch.interleaves ? INTERLEAVED_BLOCKS : resident;
        if (next < count && started.size() < most) {
            if (ended.empty()) ended.push_back(block_for(launch, started.size()));
            turn = started.size();
            start(*started.emplace_back(std::move(ended.back())), next++);
            ended.pop_back();
            if (launch.interleaves) continue;
        }
        turn = (launch.interleaves ? chance() : turn) % started.size();
        if (run(*started[turn])) {
            ended.push_back(std::move(started[turn]));
            started.erase(started.begin() + turn);
        } else {
            turn++;
        }
    }
    ended.resize(std::min<u64>(ended.size(), INTERLEAVED_BLOCKS));
    std::ranges::move(ended, std::back_inserter(spare_blocks));
}

}  // namespace emulator
