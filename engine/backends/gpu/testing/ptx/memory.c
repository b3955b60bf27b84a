/* Loads, stores, atomics and asynchronous copies, with their checks. */
#include "engine/backends/gpu/testing/ptx/machine.h"
#include <inttypes.h>
#include <stdlib.h>

#define IN_FLIGHT UINT64_MAX /* The stamp of a word that an asynchronous copy is to write. */

/* One instruction's accesses through one of its addresses. */
typedef struct access {
    ptx_warp *warp;
    const ptx_instruction *in;
    ptx_space space;
    u64 size;
    bool reads, writes;
    /* What `locate` finds for each active lane. */
    char *bytes[PTX_LANES];
    ptx_history *history[PTX_LANES];
} access;

static const ptx_region *allocation_at(ptx_group *group, u64 address) {
    for (int i = 0; i < PTX_KNOWN_ALLOCATIONS; i++)
        if (address - group->allocations[i].address < group->allocations[i].size)
            return &group->allocations[i];
    const sim_allocation *found = sim_allocation_at((void *)address);
    if (!found || found->object.context != group->context) return NULL;
    ptx_region *known = &group->allocations[group->lookups++ % PTX_KNOWN_ALLOCATIONS];
    *known =
        (ptx_region){(uintptr_t)found->address, found->size, found->bytes, .space = PTX_GLOBAL};
    return known;
}

static inline bool holds(const ptx_region *region, u64 address, u64 size) {
    const u64 offset = address - region->address;
    return offset < region->size && size <= region->size - offset;
}

/* A call's parameters lie in local memory. */
static bool is_reachable(ptx_space space, ptx_space from) {
    return from == space || from == PTX_GENERIC || (from == PTX_PARAMETER && space == PTX_LOCAL);
}

static ptx_region region_at(const access *a, int lane, u64 address) {
    ptx_group *group = a->warp->group;
    const u64 variable = address / PTX_STRETCH - 1;
    const ptx_region *region = variable < (u64)group->kernel->variable_count
                                   ? &group->variables[variable]
                                   : allocation_at(group, address);
    if (!region || !is_reachable(region->space, a->space))
        ptx_fault(a->warp, a->in, lane,
                  "%#" PRIx64 " is in no allocation or variable of that space", address);
    if (!holds(region, address, a->size))
        ptx_fault(a->warp, a->in, lane,
                  "%" PRIu64 " bytes at %" PRId64 " overrun the %" PRIu64 " there", a->size,
                  (i64)(address - region->address), region->size);
    return *region;
}

/* For a stamp since the group's last barrier. */
static void check_order(const access *a, int lane, u64 stamp, const char *deed) {
    const ptx_warp *warp = a->warp;
    if (stamp == IN_FLIGHT)
        ptx_fault(warp, a->in, lane, "an asynchronous copy to that place has not been waited for");
    const int other = (int)(stamp % SIM_GROUP_SIZE), other_lane = other - warp->first_thread;
    const bool shares_warp = other_lane >= 0 && other_lane < PTX_LANES;
    if (other_lane != lane && (!shares_warp || stamp >= warp->barrier_time))
        ptx_fault(warp, a->in, lane, "a race: thread %d %s that place, and no barrier lies between",
                  other, deed);
}

/* A write to part of a word leaves no stamp, since other threads may rightly use the rest. */
static inline void note_shared_access(const access *a, int lane, ptx_history *word) {
    const ptx_group *group = a->warp->group;
    const u64 stamp = group->now + (u64)(a->warp->first_thread + lane), since = group->barrier_time;
    const bool reads = a->reads, writes = a->writes && a->size >= 4;
    for (const ptx_history *end = word + (a->size + 3) / 4; word < end; word++) {
        if (word->written >= since && (reads || word->written == IN_FLIGHT))
            check_order(a, lane, word->written, "wrote");
        if (writes && word->read >= since) check_order(a, lane, word->read, "read");
        if (reads) word->read = stamp;
        if (writes) word->written = stamp;
    }
}

/* The address is in that operand and the next. */
static inline void locate(access *a, int operand, u32 active) {
    const u64 *bases = ptx_operand(a->warp, a->in, operand);
    const u64 displacement = ptx_operand(a->warp, a->in, operand + 1)[0], size = a->size;
    const u64 address_bits = a->space == PTX_SHARED ? UINT32_MAX : UINT64_MAX;
    const size_t first_thread = (size_t)a->warp->first_thread;
    ptx_region region = {0};
    PTX_EACH_LANE(lane, active) {
        const u64 address = (bases[lane] + displacement) & address_bits;
        if (address & (size - 1))
            ptx_fault(a->warp, a->in, lane, "%#" PRIx64 " is misaligned for %" PRIu64 " bytes",
                      address, size);
        if (!holds(&region, address, size)) region = region_at(a, lane, address);
        const u64 offset = address - region.address;
        a->bytes[lane] =
            region.bytes + (first_thread + (size_t)lane) * region.thread_pitch + offset;
        if (!region.history) continue;
        a->history[lane] = region.history + offset / 4;
        note_shared_access(a, lane, a->history[lane]);
    }
    if (region.space == PTX_LOCAL) sim_counted.stack_accesses += __builtin_popcount(active);
}

/* Leaves the arrays as they are, since clearing them would take as long as the access. */
static inline void begin(access *a, ptx_warp *warp, const ptx_instruction *in, bool reads,
                         bool writes) {
    a->warp = warp;
    a->in = in;
    a->space = in->modifiers.space;
    a->size = (u64)in->modifiers.vector * in->modifiers.type.bits / 8;
    a->reads = reads;
    a->writes = writes;
}

static inline u64 fetch(const char *from, int bits) {
    u64 value = 0;
    switch (bits) {
    case 8: memcpy(&value, from, 1); break;
    case 16: memcpy(&value, from, 2); break;
    case 32: memcpy(&value, from, 4); break;
    default: memcpy(&value, from, 8);
    }
    return value;
}

static inline void put(char *to, int bits, u64 value) {
    switch (bits) {
    case 8: memcpy(to, &value, 1); break;
    case 16: memcpy(to, &value, 2); break;
    case 32: memcpy(to, &value, 4); break;
    default: memcpy(to, &value, 8);
    }
}

static void load(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    const ptx_type type = in->modifiers.type;
    access a;
    begin(&a, warp, in, true, false);
    locate(&a, in->modifiers.vector, active);
    for (int i = 0; i < in->modifiers.vector; i++) {
        u64 *values = ptx_operand(warp, in, i);
        PTX_EACH_LANE(lane, active) {
            values[lane] = ptx_extend(type, fetch(a.bytes[lane] + i * type.bits / 8, type.bits));
        }
    }
}

static void store(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    const int bits = in->modifiers.type.bits;
    access a;
    begin(&a, warp, in, false, true);
    locate(&a, 0, active);
    for (int i = 0; i < in->modifiers.vector; i++) {
        const u64 *values = ptx_operand(warp, in, 2 + i);
        PTX_EACH_LANE(lane, active) put(a.bytes[lane] + i * bits / 8, bits, values[lane]);
    }
}

/* The variant is whether the old value is a result. Atomics do not race with each other. */
static void add_atomically(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    const int bits = in->modifiers.type.bits, address = in->modifiers.variant;
    access a;
    begin(&a, warp, in, false, false);
    locate(&a, address, active);
    PTX_EACH_LANE(lane, active) {
        const u64 old = fetch(a.bytes[lane], bits);
        put(a.bytes[lane], bits, old + ptx_operand(warp, in, address + 2)[lane]);
        if (address) ptx_operand(warp, in, 0)[lane] = old;
    }
}

static void order_memory(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    (void)warp;
    (void)in;
    (void)active;
}

/* cudaGraphSetConditional. A conditional's handle is the address of its value. */
static void set_conditional(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    PTX_EACH_LANE(lane, active) {
        u64 arguments[2];
        for (int i = 0; i < 2; i++) {
            const u64 address = ptx_operand(warp, in, 1 + i)[lane];
            const ptx_region *region = &warp->group->variables[address / PTX_STRETCH - 1];
            const size_t thread = (size_t)warp->first_thread + (size_t)lane;
            arguments[i] =
                fetch(region->bytes + thread * region->thread_pitch, (int)region->size * 8);
        }
        *(u32 *)arguments[0] = (u32)arguments[1];
    }
}

static ptx_copy *new_copy(ptx_warp *warp) {
    if (warp->copy_count == warp->copy_capacity) {
        warp->copy_capacity = 2 * warp->copy_capacity + PTX_LANES;
        warp->copies =
            sim_must_have(reallocarray(warp->copies, warp->copy_capacity, sizeof(ptx_copy)));
    }
    return &warp->copies[warp->copy_count++];
}

static void begin_copies(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    const u64 size = ptx_operand(warp, in, 4)[0];
    access target = {warp, in, PTX_SHARED, size, .writes = true};
    access source = {warp, in, PTX_GLOBAL, size, .reads = true};
    locate(&target, 0, active);
    locate(&source, 2, active);
    PTX_EACH_LANE(lane, active) {
        ptx_copy *copy = new_copy(warp);
        *copy = (ptx_copy){lane, (int)size, warp->commits[lane], target.bytes[lane],
                           .history = target.history[lane]};
        memcpy(copy->content, source.bytes[lane], size);
        for (u64 i = 0; i < size / 4; i++) copy->history[i].written = IN_FLIGHT;
    }
}

static void commit_copies(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    (void)in;
    PTX_EACH_LANE(lane, active) warp->commits[lane]++;
}

/* All but the last `pending` batches of the active lanes arrive, as writes of their own threads. */
static void land_copies(ptx_warp *warp, u32 active, u32 pending) {
    size_t kept = 0;
    for (size_t i = 0; i < warp->copy_count; i++) {
        const ptx_copy copy = warp->copies[i];
        if (!ptx_has_lane(active, copy.lane) || copy.batch + pending >= warp->commits[copy.lane]) {
            warp->copies[kept++] = copy;
            continue;
        }
        memcpy(copy.target, copy.content, (size_t)copy.size);
        for (int word = 0; word < copy.size / 4; word++)
            copy.history[word].written = warp->group->now + (u64)(warp->first_thread + copy.lane);
    }
    warp->copy_count = kept;
}

static void await_copies(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    land_copies(warp, active, (u32)ptx_operand(warp, in, 0)[0]);
}

static void await_all_copies(ptx_warp *warp, const ptx_instruction *in, u32 active) {
    commit_copies(warp, in, active);
    land_copies(warp, active, 0);
}

void ptx_finish_copies(ptx_warp *warp) { await_all_copies(warp, NULL, warp->lanes); }

const ptx_form ptx_memory_forms[] = {
    {"ld", "busfd", 3, .act = load},
    {"st", "busfd", 3, .act = store},
    {"atom.add", "us", 4, .act = add_atomically, .variant = true},
    {"red.add", "us", 3, .act = add_atomically},
    {"membar", "", 0, .act = order_memory},
    {"fence", "", 0, .act = order_memory},
    {"call", "", 2, .act = set_conditional},
    {"cp.async", "", 5, .act = begin_copies},
    {"cp.async.commit_group", "", 0, .act = commit_copies},
    {"cp.async.wait_group", "", 1, .act = await_copies},
    {"cp.async.wait_all", "", 0, .act = await_all_copies},
    {0},
};
