// Finding the memory that a warp's addresses name, or the fault that a GPU would raise.
#include "analyses/analyses.h"
#include "machine/machine.h"
#include "races/races.h"

namespace emulator {
namespace {

// Addresses from `start` on that are all good, and have one high word if they are generic.
struct Stretch {
    u8* base;
    u32 start, bytes, lane_stride = 0;
};

Stretch stretch_around(const Warp& warp, Location location) {
    Block& block = *warp.block;
    if (location.space == Space::shared) return {block.shared.data(), 0, block.shared_limit};
    if (location.space == Space::local)
        return {warp.local, 0, block.local_stride, block.local_stride};
    if (location.space == Space::parameter)
        return {block.launch->parameters.data(), 0, u32(block.launch->parameters.size())};
    static Memory& memory = device_memory();
    for (const Arena* arena : {&memory.hidden, &memory.visible}) {
        if (location.address - arena->start < Arena::BYTES)
            return {arena->backing, Arena::FIRST, arena->unbroken_bytes};
    }
    return {};
}

}  // namespace

u8* host_place(Warp& warp, int lane, Space space, u64 address, u32 bytes) {
    const Location location = locate(space, address);
    if (location.address % bytes) throw Fault::misaligned_address;
    if (location.space == Space::global) {
        if (u8* place = device_memory().host_place(address, bytes)) return place;
        throw Fault::illegal_address;
    }
    const Stretch stretch = stretch_around(warp, location);
    if (location.address + bytes > stretch.bytes) throw Fault::illegal_address;
    return stretch.base + lane * stretch.lane_stride + location.address;
}

bool perform_access(Warp& warp, const Instruction& step, Mask lanes) {
    const Launch& launch = *warp.block->launch;
    if (launch.analyses) launch.analyses->access(warp, step, lanes);
    const int leader = first_lane(lanes);
    const Location location = locate(warp, step, leader);
    const Stretch stretch = stretch_around(warp, location);
    const u32 *low = warp.registers[step.address].lane,
              *high = warp.registers[step.address_high].lane;
    const u32 offset = step.offset, bytes = step.bytes(), last = stretch.bytes - bytes;
    const u32 window = high[leader], window_matters = step.space <= Space::global ? ~0u : 0;

    // Nearly always every lane lies in the first one's stretch, which can be checked in one go.
    alignas(64) u32 offsets[LANES];
    Eight strays = {};
#pragma GCC unroll 4
    for (int lane = 0; lane < LANES; lane += 8) {
        const Eight address = eight(low + lane) + offset;
        const Eight wrong = ((eight(high + lane) ^ window) & window_matters) |
                            (address & (bytes - 1)) | Eight(address - stretch.start > last);
        strays |= lanes == ALL_LANES ? wrong : wrong & Eight((eight(LANE_BITS.lane + lane) & lanes) != 0);
        *reinterpret_cast<Eight*>(offsets + lane) = address;
    }
    const bool is_near = u64(step.offset + Arena::FIRST) < 2 * Arena::FIRST;
    if (!any_of(strays) && stretch.bytes >= bytes && is_near) {
        if (stretch.lane_stride) {
            for (int lane = 0; lane < LANES; lane++) offsets[lane] += lane * stretch.lane_stride;
        }
        if (launch.finds_races) races::access(warp, step, lanes, location, stretch.base, offsets);
        step.transfer(warp.registers, step, lanes, stretch.base, offsets);
    } else {
        for_each_lane(lanes, [&](int lane) {
            const Location own = locate(warp, step, lane);
            u8* place = host_place(warp, lane, own.space, own.address, bytes);
            if (launch.finds_races)
                races::access(warp, step, 1u << lane, own, place - offsets[lane], offsets);
            step.transfer(warp.registers, step, 1u << lane, place, warp.registers[ZERO].lane);
        });
    }
    return location.space == Space::shared;
}

}  // namespace emulator
