/* Prefetching the next matrices' input and these ones' eigenvectors, while memory is idle. */
#ifndef TL_CPU_EIGH_LOOKAHEAD_H
#define TL_CPU_EIGH_LOOKAHEAD_H

#include "number.h"
#include "problem.h"

typedef struct lookahead {
    uintptr_t input, output;
    uintptr_t step; /* 0 if nothing is to be prefetched. */
} lookahead;

/* For `count` matrices from `first`, if they are dense and take at most `most_bytes`. */
static lookahead plan_lookahead(const eigh_problem *problem, int64_t first, ptrdiff_t count,
                                int64_t most_bytes) {
    const int64_t bytes = problem->n * problem->n * problem->a.element_bytes;
    const bool wanted = problem->a.spacing == bytes && count * bytes <= most_bytes &&
                        first + count < problem->batch;
    return (lookahead){.input = (uintptr_t)eigh_item(&problem->a, wanted ? first + count : first),
                       .output = problem->vectors ? (uintptr_t)eigh_item(&problem->v, first) : 0,
                       .step = wanted ? sizeof(num) : 0};
}

/* Takes one vector of entries from each. */
TL_INLINE void look_ahead(lookahead *ahead, bool vectors) {
    ahead->input += ahead->step;
    ahead->output += ahead->step;
    __builtin_prefetch((const void *)ahead->input, 0, 2);
    if (vectors) __builtin_prefetch((const void *)ahead->output, 0, 2);
}

#endif
