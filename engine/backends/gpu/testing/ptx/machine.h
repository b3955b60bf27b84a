/* A group of threads while it runs. */
#ifndef TL_GPU_TESTING_PTX_MACHINE_H
#define TL_GPU_TESTING_PTX_MACHINE_H

#include "engine/backends/gpu/testing/ptx/code.h"
#include <setjmp.h>

/* Who last touched a word of shared memory, and when. A stamp is a time plus a thread's number, and
 * time advances by SIM_GROUP_SIZE at each barrier of a group or a warp. */
typedef struct ptx_history {
    u64 written, read;
} ptx_history;

/* A variable or an allocation. */
typedef struct ptx_region {
    u64 address, size;
    char *bytes;
    size_t thread_pitch;  /* Of local memory, which each thread has for itself. */
    ptx_history *history; /* Of shared memory. */
    ptx_space space;
} ptx_region;

enum { PTX_KNOWN_ALLOCATIONS = 16 };

typedef struct ptx_group {
    const ptx_kernel *kernel;
    const sim_context *context;
    u64 index;
    u64 now, barrier_time;
    ptx_region variables[PTX_MAX_VARIABLES];
    ptx_region allocations[PTX_KNOWN_ALLOCATIONS]; /* The latest that were looked up. */
    unsigned lookups;
    jmp_buf on_fault;
} ptx_group;

/* An asynchronous copy on its way. */
typedef struct ptx_copy {
    int lane, size;
    u32 batch; /* The number of its lane's commits before it. */
    char *target;
    ptx_history *history;
    char content[16];
} ptx_copy;

struct ptx_warp {
    ptx_group *group;
    ptx_register *registers;
    int first_thread;
    u32 lanes, alive, waiting; /* Those that exist, have not ended, and wait for others. */
    int next[PTX_LANES];       /* Each lane's instruction, while it does not run. */
    u64 barrier_time;          /* Of the warp's own last barrier. */
    ptx_copy *copies;
    size_t copy_count, copy_capacity;
    u32 commits[PTX_LANES];
};

static inline u64 *ptx_operand(const ptx_warp *warp, const ptx_instruction *in, int index) {
    const int operand = in->operands[index];
    return operand < 0 ? warp->group->kernel->constants[~operand] : warp->registers[operand];
}

static inline int ptx_first_lane(u32 lanes) { return __builtin_ctz(lanes); }
static inline bool ptx_has_lane(u32 lanes, int lane) { return lanes >> lane & 1; }

#define PTX_EACH_LANE(lane, lanes)                                                                 \
    for (int(lane) = 0; (lane) < PTX_LANES; (lane)++)                                              \
        if (ptx_has_lane(lanes, lane))

/* Reports a broken rule, and leaves by `on_fault`. */
void ptx_fault(const ptx_warp *warp, const ptx_instruction *in, int lane, const char *format, ...)
    TL_PRINTF(4, 5) __attribute__((noreturn));

/* Runs until each lane has ended, or waits for one that cannot come before other warps have run. */
void ptx_run_warp(ptx_warp *warp);

/* Lets all of a warp's asynchronous copies arrive. */
void ptx_finish_copies(ptx_warp *warp);

#endif
