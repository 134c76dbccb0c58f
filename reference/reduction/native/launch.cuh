// The host's side of kernels.cuh and shortlist.cuh.
#pragma once

#include <algorithm>

#include "shortlist.cuh"

// With fewer values, the two further launches take longer than the two reads that they save.
constexpr Count LEAST_TO_SHORTLIST = 1 << 25;
// The shortlist usually gets 1 value in 70.
constexpr int VALUES_PER_PLACE = 32;

// How many ints the shortlist must hold.
inline Count shortlist_room(Count count) {
    return count < LEAST_TO_SHORTLIST ? 0 : count / VALUES_PER_PLACE;
}

// Queues the kernels and returns without waiting. The workspace must have been zeroed once.
inline void launch_passes(const int* values, Count count, int* shortlist, Count room,
                          Workspace* workspace, Summary* summary, int multiprocessors) {
    // Every block pays for clearing and merging a histogram, so start no more than can run at
    // once, nor more than it takes to give each thread one vector of four values.
    const Count blocks_with_work = (count - 1) / (4 * THREADS) + 1;
    const unsigned blocks = unsigned(std::min<Count>(blocks_with_work, multiprocessors));
    if (room) {
        sample_medians<<<SAMPLES, THREADS>>>(values, count, workspace);
        make_shortlist<<<blocks, THREADS>>>(values, count, shortlist, room, workspace);
    }
    for (int pass = 0; pass < PASSES; ++pass) {
        selection_pass<<<blocks, THREADS>>>(values, count, room > 0, pass, workspace, summary);
    }
}
