// A short cut for the loads of a tile. Eight lanes mostly ask for one word, or for words in a row,
// and then one vector load serves them all. A loop over a tile changes only the offset.
#pragma once

#include <algorithm>

#include "machine/machine.h"

namespace emulator {

class Shape {
public:
    void take(const Plane& addresses) {
        Eight distances = {}, gaps = {};
        u32 starts = 0;
        lowest = ~0u, highest = 0;
#pragma GCC unroll 4
        for (int part = 0; part < PARTS; part++) {
            const u32 first = firsts[part] = addresses.lane[8 * part];
            const Eight own = eight(addresses.lane + 8 * part) - first;
            distances |= own, gaps |= own ^ WORDS_IN_A_ROW, starts |= first;
            lowest = std::min(lowest, first), highest = std::max(highest, first);
        }
        kind = starts % sizeof(u32) ? other : !any_of(distances) ? same : !any_of(gaps) ? row : other;
    }

    // False if the short cut does not apply, and then nothing has changed.
    bool load(Plane& out, const Block& block, s64 offset) const {
        if (kind == other || offset % sizeof(u32) || lowest + offset < 0 ||
            highest + offset + s64(sizeof(Eight)) > block.shared_limit)
            return false;
        const u8* shared = block.shared.data() + offset;
        Eight words[PARTS];
#pragma GCC unroll 4
        for (int part = 0; part < PARTS; part++) {
            const u32* first = reinterpret_cast<const u32*>(shared + firsts[part]);
            if (kind == same) words[part] = Eight{} + *first;
            else words[part] = *reinterpret_cast<const Unaligned*>(first);
        }
#pragma GCC unroll 4
        for (int part = 0; part < PARTS; part++) reinterpret_cast<Eight*>(&out)[part] = words[part];
        return true;
    }

private:
    static constexpr int PARTS = LANES / 8;
    using Unaligned [[gnu::vector_size(32), gnu::may_alias, gnu::aligned(4)]] = u32;

    enum { other, same, row } kind = other;
    u32 firsts[PARTS], lowest, highest;
};

}  // namespace emulator
