/* Running the groups of a launch, one after another. */
#include "engine/backends/gpu/testing/ptx/machine.h"
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { NAN_BYTE = 0xff };

typedef struct machine {
    ptx_group group;
    sim_launch launch;
    ptx_warp warps[SIM_GROUP_SIZE / PTX_LANES];
    int warp_count;
    char *shared, *local;
    size_t shared_bytes, local_bytes;
    ptx_history *history;
} machine;

void ptx_fault(const ptx_warp *warp, const ptx_instruction *in, int lane, const char *format, ...) {
    char cause[256];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    ptx_group *group = warp->group;
    sim_report("%s, line %d of its PTX, thread %d of group %" PRIu64 ": %s", group->kernel->name,
               in->line, warp->first_thread + lane, group->index, cause);
    longjmp(group->on_fault, 1);
}

/* Registers take megabytes, so they are kept from one launch to the next. */
static ptx_register *registers_for(size_t count) {
    static ptx_register *kept;
    static size_t capacity;
    if (count > capacity) {
        free(kept);
        kept = sim_must_have(aligned_alloc(sizeof *kept, count * sizeof *kept));
        memset(kept, NAN_BYTE, count * sizeof *kept);
        capacity = count;
    }
    return kept;
}

static ptx_region region_of(machine *m, const ptx_variable *variable) {
    const ptx_kernel *kernel = m->group.kernel;
    ptx_region region = {variable->address, variable->size, variable->content,
                         .space = variable->space};
    if (variable->space == PTX_PARAMETER)
        region.bytes = (char *)&m->launch.arguments[variable->offset];
    if (variable->space == PTX_LOCAL) {
        region.bytes = m->local + variable->offset;
        region.thread_pitch = kernel->local_bytes;
    }
    if (variable->space == PTX_SHARED) {
        const size_t offset = variable->is_dynamic ? kernel->shared_bytes : variable->offset;
        if (variable->is_dynamic) region.size = m->launch.local_bytes;
        region.bytes = m->shared + offset;
        region.history = m->history + offset / 4;
    }
    return region;
}

static void set_up(machine *m) {
    const ptx_kernel *kernel = m->group.kernel;
    const int threads = (int)m->launch.group_size;
    m->shared_bytes = kernel->shared_bytes + m->launch.local_bytes;
    m->local_bytes = kernel->local_bytes * (size_t)threads;
    m->shared = sim_must_have(malloc(m->shared_bytes + m->local_bytes + 1));
    m->local = m->shared + m->shared_bytes;
    m->history = sim_must_have(calloc(m->shared_bytes / 4 + 1, sizeof *m->history));
    for (int i = 0; i < kernel->variable_count; i++)
        m->group.variables[i] = region_of(m, &kernel->variables[i]);

    m->warp_count = (threads + PTX_LANES - 1) / PTX_LANES;
    ptx_register *registers = registers_for((size_t)m->warp_count * (size_t)kernel->register_count);
    for (int i = 0; i < m->warp_count; i++) {
        const int first = i * PTX_LANES, left = threads - first;
        m->warps[i] = (ptx_warp){&m->group, registers + i * kernel->register_count, first,
                                 .lanes = left < PTX_LANES ? (1u << left) - 1 : UINT32_MAX};
    }
}

static void start_warp(const machine *m, ptx_warp *warp) {
    warp->alive = warp->lanes;
    warp->waiting = 0;
    for (int lane = 0; lane < PTX_LANES; lane++) {
        warp->next[lane] = 0;
        warp->registers[PTX_THREAD][lane] = (u64)warp->first_thread + (u64)lane;
        warp->registers[PTX_GROUP_SIZE][lane] = m->launch.group_size;
        warp->registers[PTX_GROUP][lane] = m->group.index;
        warp->registers[PTX_GROUPS][lane] = m->launch.groups;
        warp->registers[PTX_LANE][lane] = (u64)lane;
    }
}

/* Lets every thread past the barrier at which `first` waits. PTX would excuse threads that have
 * ended, but the other targets of our kernels do not. */
static void pass_barrier(machine *m, const ptx_warp *first) {
    const int first_lane = ptx_first_lane(first->alive), at = first->next[first_lane];
    const ptx_instruction *in = &m->group.kernel->code[at];
    if (in->flow != PTX_BARRIER)
        ptx_fault(first, in, first_lane, "divergence: some lanes of its mask wait elsewhere");
    for (ptx_warp *warp = m->warps; warp < m->warps + m->warp_count; warp++) {
        PTX_EACH_LANE(lane, warp->lanes) {
            if (!ptx_has_lane(warp->alive, lane) || warp->next[lane] != at)
                ptx_fault(warp, in, lane, "divergence: it does not come to this barrier");
            warp->next[lane]++;
        }
        warp->waiting = 0;
    }
    sim_counted.instructions += (long)m->launch.group_size;
}

/* Every other group takes its warps backwards. */
static void run_group(machine *m) {
    memset(m->shared, NAN_BYTE, m->shared_bytes + m->local_bytes);
    for (int i = 0; i < m->warp_count; i++) start_warp(m, &m->warps[i]);
    for (;;) {
        m->group.now += SIM_GROUP_SIZE;
        m->group.barrier_time = m->group.now;
        const ptx_warp *unfinished = NULL;
        for (int i = 0; i < m->warp_count; i++) {
            ptx_warp *warp = &m->warps[m->group.index % 2 ? m->warp_count - 1 - i : i];
            ptx_run_warp(warp);
            if (warp->alive && !unfinished) unfinished = warp;
        }
        if (!unfinished) break;
        pass_barrier(m, unfinished);
    }
    for (int i = 0; i < m->warp_count; i++) ptx_finish_copies(&m->warps[i]);
}

static void run_groups(machine *m) {
    if (setjmp(m->group.on_fault)) return;
    for (m->group.index = m->launch.groups; m->group.index-- > 0;) run_group(m);
}

void ptx_run(const ptx_kernel *kernel, const sim_context *context, const sim_launch *launch) {
    machine m = {.group = {.kernel = kernel, .context = context}, .launch = *launch};
    set_up(&m);
    run_groups(&m);
    for (int i = 0; i < m.warp_count; i++) free(m.warps[i].copies);
    free(m.history);
    free(m.shared);
}
