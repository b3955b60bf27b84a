/* A graph on the host: a flat list of bound kernels, in which a branch is a jump. */
#include "cpu.h"

#include <stdlib.h>

typedef struct step {
    bool (*launch)(const tl_call *call, tl_error *err); /* NULL for a jump. */
    const tl_call *call;

    /* A jump is taken unless the predicate has one of `true_bits`, so always if there are none. */
    const struct step *target;
    const unsigned char *predicate;
    uint64_t true_bits;
} step;

typedef struct list {
    size_t count;
    step steps[];
} list;

static size_t count_steps(const tl_block *block) {
    size_t count = 0;
    for (size_t i = 0; i < block->count; i++) {
        const tl_node *node = tl_plan_node(block->plans[i]);
        count += node->kind == TL_NODE_KERNEL
                     ? 1
                     : 2 + count_steps(&node->blocks[0]) + count_steps(&node->blocks[1]);
    }
    return count;
}

/* Writes the block's steps from `next` on, and gives the place after them.
 *
 *     cond:        unless true go to A; true block; go to B; A: false block; B:
 *     while_loop:  A: test; unless true go to B; body; go to A; B: */
static step *flatten(const tl_block *block, step *next) {
    for (size_t i = 0; i < block->count; i++) {
        const tl_node *node = tl_plan_node(block->plans[i]);
        if (node->kind == TL_NODE_KERNEL) {
            *next++ = (step){.launch = node->launch, .call = node->call};
            continue;
        }
        const bool is_loop = node->kind == TL_NODE_WHILE_LOOP;
        step *first = next, *decide = is_loop ? flatten(&node->blocks[0], next) : next;
        step *jump = flatten(&node->blocks[is_loop], decide + 1);
        next = is_loop ? jump + 1 : flatten(&node->blocks[1], jump + 1);
        *decide = (step){.target = jump + 1,
                         .predicate = tl_tensor_address(node->predicate),
                         .true_bits = node->true_bits};
        *jump = (step){.target = is_loop ? first : next};
    }
    return next;
}

static bool create(void *context, const tl_block *block, void **graph, tl_error *err) {
    (void)context;
    const size_t count = count_steps(block);
    list *made = malloc(sizeof *made + count * sizeof(step));
    if (!made) return tl_fail_memory(err);
    made->count = count;
    flatten(block, made->steps);
    *graph = made;
    return true;
}

static bool is_true(const step *jump) {
    const unsigned char *byte = jump->predicate;
    for (uint64_t bits = jump->true_bits; bits; bits >>= 8)
        if (*byte++ & bits) return true;
    return false;
}

static bool replay(void *context, void *graph, void *stream, tl_error *err) {
    (void)context, (void)stream;
    const list *steps = graph;
    for (const step *next = steps->steps, *end = next + steps->count; next < end;) {
        if (next->launch && !next->launch(next->call, err)) return false;
        next = next->launch || is_true(next) ? next + 1 : next->target;
    }
    return true;
}

static void destroy(void *context, void *graph) {
    (void)context;
    free(graph);
}

static const char *kind(void *context) {
    (void)context;
    return "flat list with jumps";
}

const tl_graph_ops tl_cpu_graphs = {.size = sizeof tl_cpu_graphs,
                                    .rewrites = true,
                                    .kind = kind,
                                    .create = create,
                                    .replay = replay,
                                    .destroy = destroy};
