// Running one warp. Where its lanes have parted, those at the lowest address go first.
#include "analyses/analyses.h"
#include "analyses/report.h"
#include "machine/machine.h"
#include "machine/shape.h"
#include "races/races.h"

namespace emulator {

u64 instructions_run = 0;

namespace {

constexpr u32 NOWHERE = ~0u, ROUNDS_PER_TURN = 64;
// Lanes that have polled memory this often may be waiting for others of their own warp.
constexpr u32 POLLS_BEFORE_RESTING = 1024;
// A round that sees just what the last one saw counts as this many.
constexpr u32 VAIN_POLL = 512;

enum class Then { go_on, yield };

Mask lanes_where(const Plane& predicate) {
    Mask lanes = 0;
    for (int lane = 0; lane < LANES; lane++)
        lanes |= -(predicate.lane[lane] & 1) & LANE_BITS.lane[lane];
    return lanes;
}

void blend(Plane& into, const Plane& from, Mask lanes) {
#pragma GCC ivdep
    for (int i = 0; i < LANES; i++) {
        const u32 takes = lanes & LANE_BITS.lane[i] ? ~0u : 0;
        into.lane[i] = (from.lane[i] & takes) | (into.lane[i] & ~takes);
    }
}

// The lanes of a path that stands there, which is removed.
Mask take_path(Warp& warp, u32 at, Path::State state) {
    for (Path* path = warp.paths; path != warp.paths + warp.path_count; path++) {
        if (path->at == at && path->state == state)
            return std::exchange(*path, warp.paths[--warp.path_count]).lanes;
    }
    return 0;
}

void add_path(Warp& warp, u32 at, Mask lanes, Path::State state = Path::ready) {
    if (state == Path::ready && warp.block->launch->kernel->code[at].kind == Instruction::exit) {
        warp.alive &= ~lanes;
        return;
    }
    lanes |= take_path(warp, at, state);
    warp.paths[warp.path_count++] = {at, lanes, state};
}

u32 lowest(const Warp& warp, Path::State state) {
    u32 at = NOWHERE;
    for (int i = 0; i < warp.path_count; i++) {
        if (warp.paths[i].state == state) at = std::min(at, warp.paths[i].at);
    }
    return at;
}

Mask awaited(const Warp& warp, const Instruction& step, Mask lanes) {
    const Plane& named = warp.registers[step.in[3]];
    Mask all = 0;
    for (int i = 0; i < LANES; i++) all |= lanes & LANE_BITS.lane[i] ? named.lane[i] : 0;
    return all & warp.alive;
}

void exchange(Warp& warp, const Path* parties, int count) {
    const auto& code = warp.block->launch->kernel->code;
    Plane values[2] = {}, masks = {};
    Mask present = 0;
    for (const Path* party = parties; party != parties + count; party++) {
        const Instruction& step = code[party->at];
        for (int i = 0; i < step.type.planes(); i++)
            blend(values[i], warp.registers[step.in[0] + i], party->lanes);
        blend(masks, warp.registers[step.in[3]], party->lanes);
        present |= party->lanes;
    }
    const bool only_asks = code[parties->at].in[3] == ZERO;  // __activemask
    if (warp.block->launch->finds_races && !only_asks) races::meeting(warp, present, masks);
    for (const Path* party = parties; party != parties + count; party++) {
        const Instruction& step = code[party->at];
        if (Analyses* analyses = warp.block->launch->analyses)
            analyses->collective(warp, step, party->lanes,
                                 awaited(warp, step, party->lanes) & ~present);
        step.exchange(warp.registers, step, party->lanes, present, values);
    }
    warp.has_worked = true;
}

// Nothing else can run. Lanes may meet in the same operation at different places.
void settle_collective(Warp& warp, u32 at) {
    const auto& code = warp.block->launch->kernel->code;
    Path parties[LANES];
    int count = 0;
    for (int i = warp.path_count - 1; i >= 0; i--) {
        const Path path = warp.paths[i];
        if (path.state == Path::at_collective && code[path.at].exchange == code[at].exchange)
            parties[count++] = {path.at, take_path(warp, path.at, path.state)};
    }
    exchange(warp, parties, count);
    for (int i = 0; i < count; i++) add_path(warp, parties[i].at + 1, parties[i].lanes);
}

// A loop's end is where other lanes, warps and blocks get their turn.
Then turn_back(Warp& warp, u32 target, Mask lanes) {
    if (instructions_run > settings().most_instructions) throw TooLong{};
    const bool polled = std::exchange(warp.has_polled, false);
    const u32 seen = std::exchange(warp.seen, 0);
    const u32 weight = std::exchange(warp.seen_before, seen) == seen ? VAIN_POLL : 1;
    warp.block->polls += polled * weight;
    warp.polls = polled && warp.path_count ? warp.polls + weight : 0;
    const bool rests = warp.polls > POLLS_BEFORE_RESTING;
    if (rests) warp.polls = 0;
    add_path(warp, target, lanes, rests ? Path::resting : Path::ready);
    const bool stored = std::exchange(warp.has_stored, false);
    return polled || stored || ++warp.rounds % ROUNDS_PER_TURN == 0 ? Then::yield : Then::go_on;
}

// Runs a whole warp for as long as nothing can part or stop it. Returns where that is.
u32 run_straight(Warp& warp, const Instruction* code, u32 at) {
    Plane* const registers = warp.registers;
    const Block& block = *warp.block;
    // A load cannot race in a phase without writes, unless other threads are in another.
    const bool may_race = block.launch->finds_races && !block.is_in_one_phase;
    Shape shapes[SHAPES];
    bool has_loaded = false;
    const Instruction* step = code + at;
    for (; step->is_straight; step++) {
        if (step->kind == Instruction::compute) {
            step->computation(registers + step->out[0], registers, *step);
            continue;
        }
        has_loaded = true;
        Shape& shape = shapes[step->shape];
        if (!step->repeats_shape && !may_race) shape.take(registers[step->address]);
        if (!shape.load(registers[step->out[0]], block, step->offset))
            perform_access(warp, *step, ALL_LANES);
    }
    warp.has_worked |= has_loaded;
    instructions_run += step - code - at;
    return step - code;
}

// Runs these lanes until they part, must wait, or catch up with others at `horizon`.
Then run_path(Warp& warp, u32 at, Mask lanes, u32 horizon) {
    const Launch& launch = *warp.block->launch;
    const Instruction* const code = launch.kernel->code.data();
    Plane* const registers = warp.registers;
    Analyses* const analyses = launch.analyses;
    while (at < horizon) {
        if (code[at].is_straight && lanes == ALL_LANES && !analyses) at = run_straight(warp, code, at);
        const Instruction& step = code[at];
        instructions_run++;
        Mask active = lanes;
        if (step.is_guarded)
            active &= lanes_where(registers[step.guard]) ^ -Mask(step.is_guard_negated);
        if (analyses) analyses->instruction(at, step, lanes, active);
        if (step.kind == Instruction::compute) {
            if (active == warp.alive) {
                step.computation(registers + step.out[0], registers, step);
            } else if (active) {
                Plane result[2];
                step.computation(result, registers, step);
                for (int i = 0; i < step.planes; i++)
                    blend(registers[step.out[0] + i], result[i], active);
            }
            at++;
        } else if (step.kind == Instruction::access) {
            // Other blocks get in between a read and the write that follows from it.
            if (step.action == step.store && step.space <= Space::global && launch.interleaves &&
                (warp.has_paused ^= true)) {
                warp.block->gives_way = true, instructions_run--;
                return add_path(warp, at, lanes), Then::yield;
            }
            at++;
            if (!active) continue;
            if (step.is_undisturbed) {
                warp.has_worked = true;
                perform_access(warp, step, active);
                continue;
            }
            warp.has_polled |= step.polls, warp.has_stored |= step.action == Instruction::store;
            warp.has_worked |= step.space != Space::local;
            const int leader = first_lane(active);
            const u32 address = registers[step.address].lane[leader];
            const bool is_shared = perform_access(warp, step, active);
            if (step.polls)
                warp.seen = 31 * (warp.seen + address) + registers[step.out[0]].lane[leader];
            // Warps go through shared memory in step, as on a GPU, where racy code often works.
            if (is_shared && warp.block->warps.size() > 1 && code[at].kind != step.barrier)
                return add_path(warp, at, lanes), Then::yield;
        } else if (step.kind == Instruction::branch) {
            u32 target = active ? step.target : step.next;
            if (active && active != lanes) {
                const bool jump_is_nearer = step.target < step.next;
                add_path(warp, jump_is_nearer ? step.next : step.target,
                         jump_is_nearer ? lanes & ~active : active);
                target = std::min(step.target, step.next);
                lanes = jump_is_nearer ? active : lanes & ~active;
                horizon = lowest(warp, Path::ready);
            }
            if (target <= at) return turn_back(warp, target, lanes);
            at = target;
        } else if (step.kind == Instruction::exit) {
            warp.alive &= ~lanes;
            return Then::go_on;
        } else if (step.kind == Instruction::barrier) {
            return add_path(warp, at, lanes, Path::at_barrier), Then::go_on;
        } else if (step.kind == Instruction::collective) {
            lanes |= take_path(warp, at, Path::at_collective);
            if (awaited(warp, step, lanes) & ~lanes)
                return add_path(warp, at, lanes, Path::at_collective), Then::go_on;
            const Path party{at++, lanes};
            exchange(warp, &party, 1);
        } else {
            step.cause(warp, step, lanes);
            at++;
        }
    }
    return add_path(warp, at, lanes), Then::go_on;
}

}  // namespace

// Every write is seen at once here, so only the race detector cares.
void fence(Warp& warp, const Instruction& step, Mask) {
    if (warp.block->launch->finds_races) races::fence(warp, step.mode);
}

void run(Warp& warp) {
    while (true) {
        if (const u32 at = lowest(warp, Path::ready); at != NOWHERE) {
            const Mask lanes = take_path(warp, at, Path::ready);
            if (run_path(warp, at, lanes, lowest(warp, Path::ready)) == Then::yield) return;
        } else if (lowest(warp, Path::resting) != NOWHERE) {
            for (u32 each; (each = lowest(warp, Path::resting)) != NOWHERE;)
                add_path(warp, each, take_path(warp, each, Path::resting));
        } else if (const u32 meeting = lowest(warp, Path::at_collective); meeting != NOWHERE) {
            settle_collective(warp, meeting);
        } else {
            warp.can_run = false;
            return;
        }
    }
}

}  // namespace emulator
