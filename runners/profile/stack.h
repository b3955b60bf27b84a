/* From the frames of a sample to the stack that a reader wants to see. */
#ifndef TL_PROFILE_STACK_H
#define TL_PROFILE_STACK_H

#include "runners/profile/symbols.h"
#include "runners/sampler/format.h"

/* Its frames run from the outermost inward. */
typedef struct tl_stack {
    const tl_frame *frames[4 * TL_MOST_FRAMES];
    size_t depth;
} tl_stack;

/* What a thread is doing, from what surely holds the program up to what only waits for others. */
typedef enum tl_activity {
    TL_RUNS,
    TL_WAITS_FOR_LOCK,
    TL_SLEEPS,
    TL_WAITS,
    TL_JOINS /* It waits for a thread or process to end. */
} tl_activity;

typedef struct tl_shaped {
    tl_stack stack;
    tl_activity activity;
    const char *waits_in; /* The library's function in which it is blocked, or NULL. */
    bool is_timed;        /* It was within one of `timing_functions`, or is too deep to tell. */
} tl_shaped;

void tl_stack_push(tl_stack *stack, const tl_frame *frame); /* A full one stays as it is. */

/* The innermost frame of the result is the function whose own time the sample is. A stack may come
 * out empty. `timing_functions` may be NULL; they and their callers are left out. */
void tl_stack_shape(const tl_stack *native, const tl_stack *python, bool is_blocked,
                    const char *const *timing_functions, tl_shaped *shaped);

#endif
