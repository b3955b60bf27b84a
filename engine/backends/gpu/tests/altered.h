/* The devices of the module altered.so. Each is the first OpenCL device, with one change. */
#ifndef TL_GPU_TESTS_ALTERED_H
#define TL_GPU_TESTS_ALTERED_H

typedef enum alteration {
    STRICT_WHILE_HELD, /* Refuses to allocate, load or wait while a stream is held. */
    WITHOUT_F64,       /* And refuses to load a unit of doubles. */
    CRAMPED,           /* Has the limits below, and enforces them. */
    SYNCHRONOUS,       /* Waits for a gate as soon as it has closed it. */
    SMALL_GROUPS,
    BROKEN_SOURCE,
    WITHOUT_BARRIERS,
    ALTERATIONS
} alteration;

enum { CRAMPED_GROUPS = 2, CRAMPED_LOCAL_MEMORY = 32768, CRAMPED_ALLOCATION = 1 << 20 };

/* What the module has asked of OpenCL. It exports this as `altered_calls`. */
typedef struct opencl_calls {
    int launches, unfinished; /* In all, and since the last wait for a queue. */
    int reached;              /* The allocations last named to a kernel beside its arguments. */
    int early_frees;          /* Of shared virtual memory, under unfinished launches. */
} opencl_calls;

#endif
