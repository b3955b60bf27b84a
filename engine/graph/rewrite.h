/* Rewriting a capture with what is known of its temporaries.
 *
 * Both passes number a block's steps alike: each kernel has a place, and so has the reading of a
 * predicate, which comes before a cond's blocks and between a loop's. */
#ifndef TL_GRAPH_REWRITE_H
#define TL_GRAPH_REWRITE_H

#include "engine/graph/graph.h"
#include <trueline/pool.h>

typedef struct tl_places {
    int64_t begin, end;
} tl_places;

typedef struct tl_access {
    tl_extent extent;
    bool reads, fills; /* `fills`: it writes every byte of the extent. */
    int64_t place;
    tl_places block; /* The innermost around it. */
    tl_places loop;  /* The outermost around it, or its own place. */
} tl_access;

typedef struct tl_temporary {
    tl_extent extent;
    bool is_pinned;      /* A view reaches beyond it, so it is treated as ordinary memory. */
    tl_access *accesses; /* By place; within one, the reads first. */
    size_t count, capacity;
    tl_tensor home; /* Where it has moved to, if `data` is set. */
} tl_temporary;

typedef struct tl_temporaries {
    tl_temporary *at;
    size_t count;
} tl_temporaries;

/* Sorts the extents and joins those that overlap. Gives their bytes. */
int64_t tl_extents_merge(tl_extent *extents, size_t *count);

bool tl_temporaries_create(const tl_extent *merged, size_t count, tl_temporaries *temporaries,
                           tl_error *err);
void tl_temporaries_free(tl_temporaries *temporaries); /* Also follows a failure. */

/* Replaces every temporary's accesses with those of `block`. */
bool tl_temporaries_trace(tl_temporaries *temporaries, const tl_block *block, tl_error *err);

/* The one that holds all of `tensor` and is not pinned, or NULL. */
tl_temporary *tl_temporaries_find(const tl_temporaries *temporaries, const tl_tensor *tensor);

/* Each appends its form of `block` to `rewritten`. */
bool tl_graph_fuse(const tl_block *block, tl_temporaries *temporaries, tl_plans *rewritten,
                   tl_error *err);
bool tl_graph_reuse_buffers(tl_pool *pool, const tl_block *block, tl_temporaries *temporaries,
                            tl_plans *rewritten, int64_t *bytes, tl_error *err);

#endif
