/* Running a warp, and the instructions in which its lanes meet.
 *
 * Lanes that have parted at a branch take turns: those at the earliest instruction run, until they
 * reach others, whom they then join. */
#include "engine/backends/gpu/testing/ptx/machine.h"
#include <limits.h>
#include <stdalign.h>

static inline u32 lanes_where(const u64 *predicate) {
    u64 lanes = 0;
    for (u64 lane = 0; lane < PTX_LANES; lane++) lanes |= (predicate[lane] & 1) << lane;
    return (u32)lanes;
}

static inline void assign(u64 *restrict to, const u64 *restrict from, u64 lanes) {
    for (u64 lane = 0; lane < PTX_LANES; lane++)
        to[lane] = lanes >> lane & 1 ? from[lane] : to[lane];
}

static inline void compute(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    const u64 *sources[PTX_MAX_SOURCES];
    for (int i = 0; i < PTX_MAX_SOURCES; i++) sources[i] = ptx_operand(warp, in, 1 + i);
    u64 *result = warp->registers[in->operands[0]];
    if (active == warp->alive) {
        in->compute(&in->modifiers, result, sources);
        return;
    }
    alignas(64) ptx_register all;
    in->compute(&in->modifiers, all, sources);
    assign(result, all, active);
}

static inline void leave_at(ptx_warp *warp, u32 lanes, int instruction) {
    for (u32 lane = 0; lane < PTX_LANES; lane++)
        warp->next[lane] = lanes >> lane & 1 ? instruction : warp->next[lane];
}

static u32 members_of(const ptx_warp *warp, const ptx_instruction *in, int lane) {
    return (u32)ptx_operand(warp, in, in->operand_count - 1)[lane] & warp->alive;
}

static bool all_have_come(const ptx_warp *warp, const ptx_instruction *in, u32 active) {
    u32 awaited = 0;
    PTX_EACH_LANE(lane, active) {
        const u32 members = members_of(warp, in, lane);
        if (!ptx_has_lane(members, lane)) ptx_fault(warp, in, lane, "it is not in its own mask");
        awaited |= members;
    }
    return (awaited & ~active) == 0;
}

/* The active lanes end, wait or branch, while others of their path may go on. */
static inline void divert(ptx_warp *warp, const ptx_instruction *in, int at, u32 active) {
    if (in->flow == PTX_BRANCH) {
        leave_at(warp, active, (int)ptx_operand(warp, in, 0)[0]);
    } else if (in->flow == PTX_EXIT) {
        warp->alive &= ~active;
        warp->waiting = 0; /* They may have been waiting for these. */
    } else {
        leave_at(warp, active, at);
        warp->waiting |= active;
        sim_counted.instructions -= __builtin_popcount(active); /* They will come to it again. */
    }
}

/* Runs `lanes` from the instruction `at`, until they part or reach `end`. */
static inline void run_path(ptx_warp *warp, u32 lanes, int at, int end) {
    const ptx_instruction *code = warp->group->kernel->code;
    const int count = __builtin_popcount(lanes);
    long steps = 0;
    while (at < end) {
        const ptx_instruction *in = &code[at++];
        steps++;
        u32 active = lanes;
        if (in->guard) active &= lanes_where(warp->registers[in->guard]) ^ in->guard_turned;
        if (!active) continue;
        if (in->compute) {
            compute(warp, in, active);
        } else if (in->flow == PTX_BRANCH && active == lanes) {
            at = (int)ptx_operand(warp, in, 0)[0];
        } else if (in->flow == PTX_NEXT ||
                   (in->flow == PTX_MEET && all_have_come(warp, in, active))) {
            in->act(warp, in, active);
        } else {
            divert(warp, in, at - 1, active);
            lanes &= ~active;
            break;
        }
    }
    leave_at(warp, lanes, at);
    sim_counted.instructions += steps * count;
}

static inline int earliest(const ptx_warp *warp, u32 lanes) {
    int first = INT_MAX;
    for (u32 lane = 0; lane < PTX_LANES; lane++) {
        const int own = lanes >> lane & 1 ? warp->next[lane] : INT_MAX;
        first = own < first ? own : first;
    }
    return first;
}

PTX_VECTORIZED static void run_paths(ptx_warp *warp) {
    while (warp->alive & ~warp->waiting) {
        const int at = earliest(warp, warp->alive & ~warp->waiting);
        u32 lanes = 0;
        for (u32 lane = 0; lane < PTX_LANES; lane++) lanes |= (u32)(warp->next[lane] == at) << lane;
        lanes &= warp->alive;
        warp->waiting &= ~lanes;
        run_path(warp, lanes, at, earliest(warp, warp->alive & ~warp->waiting & ~lanes));
    }
}

void ptx_run_warp(ptx_warp *warp) { run_paths(warp); }

enum { UP, DOWN, BUTTERFLY, INDEX };

/* The lane to read from, or -1 if that is out of range. */
static int source_lane(int mode, int lane, u64 choice, u64 limits) {
    const int given = choice % PTX_LANES, segment = (limits >> 8) % PTX_LANES;
    const int first = lane & segment, bound = first | ((int)(limits % PTX_LANES) & ~segment);
    int source = first | (given & ~segment);
    if (mode == UP) return lane - given >= bound ? lane - given : -1;
    if (mode == DOWN) source = lane + given;
    if (mode == BUTTERFLY) source = lane ^ given;
    return source <= bound ? source : -1;
}

/* The predicate, if there is one, comes second. */
static void shuffle(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    const int value = in->operand_count - 4;
    ptx_register offered;
    memcpy(offered, ptx_operand(warp, in, value), sizeof offered);
    const u64 *choices = ptx_operand(warp, in, value + 1),
              *limits = ptx_operand(warp, in, value + 2);
    u64 *result = ptx_operand(warp, in, 0),
        *in_range = value == 2 ? ptx_operand(warp, in, 1) : NULL;
    PTX_EACH_LANE(lane, active) {
        const int source = source_lane(in->modifiers.variant, lane, choices[lane], limits[lane]);
        if (source >= 0 && !ptx_has_lane(members_of(warp, in, lane), source))
            ptx_fault(warp, in, lane, "it shuffles from lane %d, which takes no part", source);
        result[lane] = offered[source < 0 ? lane : source];
        if (in_range) in_range[lane] = source >= 0;
    }
}

enum { ALL, ANY, BALLOT };

static void vote(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    const u32 ayes = lanes_where(ptx_operand(warp, in, 1));
    PTX_EACH_LANE(lane, active) {
        const u32 members = members_of(warp, in, lane), ballot = ayes & members;
        const u32 outcomes[] = {[ALL] = ballot == members, [ANY] = ballot != 0, [BALLOT] = ballot};
        ptx_operand(warp, in, 0)[lane] = outcomes[in->modifiers.variant];
    }
}

enum { SUM, LEAST, MOST };

static void reduce(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    const u64 *values = ptx_operand(warp, in, 1);
    ptx_register results = {0};
    PTX_EACH_LANE(lane, active) {
        const u32 members = members_of(warp, in, lane);
        i64 outcomes[] = {[SUM] = 0, [LEAST] = INT64_MAX, [MOST] = INT64_MIN};
        PTX_EACH_LANE(member, members) {
            const i64 x = (i64)ptx_extend(in->modifiers.type, values[member]);
            outcomes[SUM] += x;
            if (x < outcomes[LEAST]) outcomes[LEAST] = x;
            if (x > outcomes[MOST]) outcomes[MOST] = x;
        }
        results[lane] = (u64)outcomes[in->modifiers.variant];
    }
    assign(ptx_operand(warp, in, 0), results, active);
}

static void pass_warp_barrier(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    (void)in;
    (void)active;
    warp->group->now += SIM_GROUP_SIZE;
    warp->barrier_time = warp->group->now;
}

#define MEETING(function, which) .act = (function), .variant = (which), .flow = PTX_MEET

const ptx_form ptx_warp_forms[] = {
    {"bra", "", 1, .flow = PTX_BRANCH},
    {"ret", "", 0, .flow = PTX_EXIT},
    {"exit", "", 0, .flow = PTX_EXIT},
    {"bar.sync", "", 1, .flow = PTX_BARRIER},
    {"barrier.sync", "", 1, .flow = PTX_BARRIER},
    {"bar.warp.sync", "", 1, MEETING(pass_warp_barrier, 0)},
    {"shfl.sync.up", "b", 5, MEETING(shuffle, UP)},
    {"shfl.sync.up", "b", 6, MEETING(shuffle, UP)},
    {"shfl.sync.down", "b", 5, MEETING(shuffle, DOWN)},
    {"shfl.sync.down", "b", 6, MEETING(shuffle, DOWN)},
    {"shfl.sync.bfly", "b", 5, MEETING(shuffle, BUTTERFLY)},
    {"shfl.sync.bfly", "b", 6, MEETING(shuffle, BUTTERFLY)},
    {"shfl.sync.idx", "b", 5, MEETING(shuffle, INDEX)},
    {"shfl.sync.idx", "b", 6, MEETING(shuffle, INDEX)},
    {"vote.sync.all", "p", 3, MEETING(vote, ALL)},
    {"vote.sync.any", "p", 3, MEETING(vote, ANY)},
    {"vote.sync.ballot", "b", 3, MEETING(vote, BALLOT)},
    {"redux.sync.add", "us", 3, MEETING(reduce, SUM)},
    {"redux.sync.min", "us", 3, MEETING(reduce, LEAST)},
    {"redux.sync.max", "us", 3, MEETING(reduce, MOST)},
    {0},
};
