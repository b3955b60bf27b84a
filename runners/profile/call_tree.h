/* The samples of both sides so far, as one tree of calls. Times are seconds for one call of the
 * case, summed over the pairs. A side that is profiled alone is head. */
#ifndef TL_PROFILE_CALL_TREE_H
#define TL_PROFILE_CALL_TREE_H

#include "results/compare/growth.h"
#include "runners/measure/group.h"
#include "runners/profile/stack.h"

/* An own time that is held against base's. */
typedef struct tl_own_time {
    tl_growth growth;
    tl_sampled pending[TL_SIDES];
    tl_interval interval; /* Of its growth, at the latest look. */
} tl_own_time;

/* A function's own time under one direct caller. A new call of a busy function, such as malloc,
 * stands out here long before it does in the function's whole time. */
typedef struct tl_part {
    const struct tl_function *caller;
    tl_own_time time;
    struct tl_part *next;
} tl_part;

typedef struct tl_function {
    const char *name;
    tl_frame frame; /* As head has it, if head ran it. */
    bool is_on_head;
    bool is_wait; /* It stands for waiting in the function `frame.name`, and has no own time. */
    tl_own_time time;
    tl_part *parts;
    const tl_part *grown_part; /* At the latest look, if only this grew by more than noise. */
} tl_function;

/* A function under one chain of callers. */
typedef struct tl_call {
    tl_function *function; /* It is NULL at the root. */
    tl_part *part;
    struct tl_call *caller, *first_callee, *next;
    double own[TL_SIDES], pending[TL_SIDES];
} tl_call;

/* It starts as {0} but for `symbols.arena`, in which its functions and calls live. */
typedef struct tl_call_tree {
    tl_symbols symbols;
    tl_map functions;
    tl_call root;
    tl_call **calls; /* All but the root. */
    size_t call_count;
    size_t pairs;
    double whole[TL_SIDES], pending[TL_SIDES];
    const char *note; /* What the samples lack, or NULL. */
} tl_call_tree;

void tl_call_tree_clear(tl_call_tree *tree);

/* Returns the call to which a sample belongs, or NULL if memory ran out. */
tl_call *tl_call_tree_find(tl_call_tree *tree, int side, const tl_shaped *sample, tl_error *err);

/* Samples count only once their pair is complete. */
void tl_call_tree_add(tl_call_tree *tree, int side, tl_call *call, double seconds);
void tl_call_tree_end_pair(tl_call_tree *tree);

/* Returns the call whose own time this call's is: itself, or the one that waits. */
static inline const tl_call *tl_call_owner(const tl_call *call) {
    return call->function->is_wait ? call->caller : call;
}

#endif
