// Finds the loads of shared memory that no other warp can disturb. A phase is all the code that a
// block can reach from one barrier before it meets the next.
#include <algorithm>
#include <array>

#include "lowering/kernel.h"

namespace emulator {
namespace {

bool may_write_shared(const Instruction& step) {
    const bool may_be_shared = step.space == Space::shared || step.space == Space::generic;
    const bool writes = step.kind == step.access && step.action != step.load && may_be_shared;
    return writes || step.kind == step.effect;
}

std::vector<u32> phase_from(const std::vector<Instruction>& code, u32 start) {
    std::vector<u32> phase{start};
    std::vector<bool> is_in(code.size());
    const auto reach = [&](u32 at) {
        if (!is_in[at]) is_in[at] = true, phase.push_back(at);
    };
    for (size_t done = 0; done < phase.size(); done++) {
        const Instruction& step = code[phase[done]];
        if (step.kind == step.branch)
            reach(step.target), reach(step.next);
        else if (step.kind != step.barrier && step.kind != step.exit)
            reach(phase[done] + 1);
    }
    return phase;
}

// Within a stretch that a warp runs without a pause, and only from its start.
void mark_repeated_shapes(std::vector<Instruction>& code) {
    std::vector<bool> is_target(code.size());
    for (const Instruction& step : code) {
        if (step.kind == step.branch) is_target[step.target] = is_target[step.next] = true;
    }
    std::array<Slot, SHAPES> known{};
    for (u32 at = 0, turn = 0; at < code.size(); at++) {
        Instruction& step = code[at];
        const bool has_shape = step.is_undisturbed && step.loads_one_word() && !step.is_guarded;
        if (is_target[at] || !(has_shape || step.kind == step.compute)) known.fill(ZERO);
        if (has_shape) {
            const auto found = std::ranges::find(known, step.address);
            step.repeats_shape = step.address != ZERO && found != known.end();
            step.shape = step.repeats_shape ? found - known.begin() : turn++ % SHAPES;
            known[step.shape] = step.address;
        }
        step.is_straight = has_shape || (step.kind == step.compute && !step.is_guarded);
        for (int plane = 0; plane < step.planes; plane++)
            std::ranges::replace(known, step.out[0] + plane, ZERO);
    }
}

}  // namespace

void mark_undisturbed_loads(std::vector<Instruction>& code) {
    std::vector<u32> starts{0};
    for (u32 at = 0; at < code.size(); at++) {
        if (code[at].kind != Instruction::barrier) continue;
        if (!code[at].is_aligned) return;  // its warps may be in different phases
        starts.push_back(at + 1);
    }
    for (Instruction& step : code) {
        const bool loads = step.kind == step.access && step.action == step.load;
        step.is_undisturbed = loads && step.space == Space::shared && !step.polls;
    }
    for (const u32 start : starts) {
        const std::vector<u32> phase = phase_from(code, start);
        if (std::ranges::none_of(phase, [&](u32 at) { return may_write_shared(code[at]); })) continue;
        for (const u32 at : phase) code[at].is_undisturbed = false;
    }
    mark_repeated_shapes(code);
}

}  // namespace emulator
