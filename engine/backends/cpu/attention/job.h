/* What attention's and rope's host code shares with the variants. */
#ifndef TL_CPU_ATTENTION_JOB_H
#define TL_CPU_ATTENTION_JOB_H

#include "engine/backends/cpu/pointwise/machine.h"
#include "engine/ops/attention.h"

/* A task is a tile of ROWS queries, which meets the keys a block at a time. Scores lie key by key,
 * so that a vector holds neighbouring queries: softmax then never sums across a vector, k and v
 * need no packing, and one key's scores are a tile of the bytecode machine. */
enum { ROWS = TL_TILE, KEYS = 96 };
enum { PITCH = ROWS + 16 }; /* An odd number of cache lines, so that a strip uses every set. */

typedef struct attention_job {
    tl_attention bound;
    const tl_tile_loops *loops;
    tl_isa isa;
    tl_tile_code *score, *mask;
    int64_t tiles; /* For each key head. */
} attention_job;

/* One thread's memory. */
typedef struct attention_space {
    _Alignas(64) float scores[KEYS][PITCH];
    float kept[KEYS][PITCH];
    float highest[ROWS], total[ROWS], shrink[ROWS], slopes[ROWS];
    int32_t positions[ROWS];
    int64_t heads[ROWS], queries[ROWS];
    tl_tile_frame frame;
    float *q, *out;                 /* [dim][PITCH] and [value_dim][PITCH]. */
    float *k, *v;                   /* A block's rows, where they cannot be read in place. */
    float *lines;                   /* Rows on their way in or out. */
    uint64_t (*values)[KEYS][ROWS]; /* For each variable of a function. */
} attention_space;

enum { ROPE_TABLE_FLOATS = 4096, MOST_LANES = 16 };

typedef struct rope_job {
    tl_rope_problem problem;
    const tl_tile_loops *loops;
    /* For each element of a row: the even or the odd ones' angle for one position, in 2^-64 turns,
     * and the quarter of a turn that makes a sine a cosine, in 2^-32. */
    uint64_t *even_steps, *odd_steps;
    uint32_t *quarters;
    int bytes_ahead;
    int64_t run, sequences; /* A task has so many positions of so many sequences. */
    const u8 *x, *positions;
    u8 *out;
} rope_job;

/* A thread has a table of this size, and after it room for one row of x. */
static inline int64_t rope_table_floats(const rope_job *j) {
    return j->run * 2 * j->problem.pairs + MOST_LANES;
}

typedef struct attention_loops {
    void (*attend)(const attention_job *job, attention_space *space, int64_t task);
    void (*turn)(const rope_job *job, float *space, int64_t task);
} attention_loops;

/* A task, and the block of keys that it has reached. */
typedef struct attention_tile {
    const attention_job *job;
    attention_space *space;
    int64_t batch, kv_head, rows;
    int64_t first_key, keys;
    bool is_few;   /* Vectors run along the head, since queries would leave too many lanes empty. */
    bool is_mixed; /* The mask function hides some of the block, as `kept` says. */
} attention_tile;

/* functions.c. The mask gives TL_BLOCK_HIDDEN, SEEN or MIXED, and for the last it fills `kept`. */
int attention_apply_mask(const attention_tile *t);
void attention_apply_score(const attention_tile *t);

#endif
