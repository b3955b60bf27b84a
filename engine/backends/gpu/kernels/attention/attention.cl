/* attention. A group has ROWS queries of one key head, and meets the keys KEYS at a time. A thread
 * holds THREAD_ROWS by THREAD_KEYS scores, and its share of those rows' results, in registers.
 *
 * Only a unit with FUNCTIONS has the interpreter of score and mask functions. Its registers need
 * scratch memory, which on AMD costs time at every launch, whether they are used or not. */
#include "../common/dialect.h"

#include "../../../../formulas/bounds.h"
#include "../tensor/evaluate.h"
#include "attention_layout.h"

#define GROUP TL_ATTENTION_GROUP
#define LANES TL_ATTENTION_LANES
#define ROWS (TL_ATTENTION_SETS * THREAD_ROWS)
#define KEYS (LANES * THREAD_KEYS)
#define THREAD_QUADS (DIM / 4 / LANES)
#define WEIGHT_PITCH (KEYS / 4 + 1)

#define EACH(name, count) TL_UNROLL for (i32 name = 0; name < (count); name++)
#define OWN_ROW(r) ((r)*TL_ATTENTION_SETS + own_thread() / LANES)
#define OWN_COLUMN(c) ((c)*LANES + own_thread() % LANES)

/* AMD's compiler needs two hints to keep tiles in flight. It would hold all that follows from the
 * thread's number in registers, and spill the tiles. And after a load that may not have run, it
 * would wait wherever it next uses that register, and so for the tiles too. */
#ifdef __HIP__
TL_FUNCTION i32 own_thread(void) {
    i32 thread = tl_thread();
    asm volatile("" : "+v"(thread));
    return thread & (GROUP - 1);
}
#define settle_loads() __builtin_amdgcn_s_waitcnt(0)
#else
#define own_thread tl_thread
#define settle_loads() ((void)0)
#endif

enum { SCORE, MASK };

/* A group's part of the problem. */
typedef struct place {
    TL_GLOBAL const tl_attention_table *table;
    TL_GLOBAL const tl_attention_problem *p;
    TL_GLOBAL const u8 *k, *v, *pages, *mask, *documents, *x, *y, *z;
    i64 batch, kv_head;
    i32 first_row, rows, first_position, end_key;
} place;

/* Rows past the last repeat it. */
TL_FUNCTION i32 number_of(const place *w, i32 row) {
    return w->first_row + (row < w->rows ? row : w->rows - 1);
}

TL_FUNCTION i32 query_of(const place *w, i32 row) { return number_of(w, row) / (i32)w->p->group; }
TL_FUNCTION i32 position_of(const place *w, i32 row) {
    return w->first_position + query_of(w, row);
}

TL_FUNCTION i64 head_of(const place *w, i32 row) {
    return w->kv_head * w->p->group + number_of(w, row) % (i32)w->p->group;
}

TL_FUNCTION i64 row_of_query(const place *w, TL_GLOBAL const tl_attention_operand *o, i32 row) {
    return o->first + w->batch * o->strides[0] + head_of(w, row) * o->strides[1] +
           query_of(w, row) * o->strides[2];
}

#include "attention_functions.h"
#include "attention_stages.h"

/* What a thread knows of each of its rows. `total` covers only its own keys. */
typedef struct running {
    i32 position;
    float slope, highest, total, scores[THREAD_KEYS], sums[THREAD_QUADS * 4];
} running;

TL_FUNCTION void start_rows(const place *w, running *own) {
    EACH(r, THREAD_ROWS) {
        const float share =
            (float)(head_of(w, OWN_ROW(r)) + 1) / (float)(w->p->kv_heads * w->p->group);
        own[r].position = position_of(w, OWN_ROW(r));
        own[r].slope = w->p->has_alibi ? tl_math_f32_exp(share * -5.54517744f) : 0; /* -8 log 2 */
        own[r].highest = -0x1.fffffep127f;
        own[r].total = 0;
        EACH(n, THREAD_QUADS * 4) own[r].sums[n] = 0;
    }
}

TL_FUNCTION void load_queries(const place *w, TL_GLOBAL const u8 *q, TL_LOCAL quad *to) {
    TL_GLOBAL const tl_attention_operand *o = &w->p->operands[TL_AT_Q];
    TL_ROLLED
    for (i32 r = 0; r < THREAD_ROWS; r++) {
        const i64 at = row_of_query(w, o, OWN_ROW(r));
        for (i32 i = tl_thread() % LANES; i < w->table->k.wide_quads * 4; i += LANES) {
            const float x =
                i < w->p->dim ? tl_load_float((i32)o->stored, q, at + i * o->strides[3]) : 0;
            to[OWN_ROW(r) * w->table->k.wide_pitch + i / 4].at[i % 4] =
                tl_bits_of_f32(x * w->p->scale);
        }
    }
}

TL_FUNCTION void score_tile(TL_GLOBAL const tl_attention_rows *rows, TL_LOCAL const quad *q,
                            TL_LOCAL const quad *k, running *own) {
    const i32 pitch = (i32)rows->wide_pitch, quads = (i32)rows->wide_quads;
    EACH(r, THREAD_ROWS) EACH(c, THREAD_KEYS) own[r].scores[c] = 0;
    k += OWN_COLUMN(0) * pitch;
    q += OWN_ROW(0) * pitch;
    _Pragma("unroll 2") for (i32 i = 0; i < quads; i++) {
        quad keys[THREAD_KEYS];
        EACH(c, THREAD_KEYS) keys[c] = k[c * LANES * pitch + i];
        EACH(r, THREAD_ROWS) {
            const quad query = q[r * TL_ATTENTION_SETS * pitch + i];
            EACH(n, 4) EACH(c, THREAD_KEYS) {
                own[r].scores[c] = tl_fma(tl_f32_of_bits(query.at[n]),
                                          tl_f32_of_bits(keys[c].at[n]), own[r].scores[c]);
            }
        }
    }
}

#define WEIGHT(weights, r, c)                                                                      \
    (weights)[OWN_ROW(r) * WEIGHT_PITCH + OWN_COLUMN(c) / 4].at[OWN_COLUMN(c) % 4]

/* The scores pass through local memory, so that there is one copy of the interpreter. */
TL_FUNCTION void apply_functions(const place *w, i32 first_key, bool is_mixed,
                                 TL_LOCAL quad *weights, running *own) {
    const i32 first = w->table->functions[SCORE].is_present ? SCORE : MASK;
    const i32 last = is_mixed ? MASK : SCORE;
    if (first > last) return;
    EACH(r, THREAD_ROWS)
    EACH(c, THREAD_KEYS) WEIGHT(weights, r, c) = tl_bits_of_f32(own[r].scores[c]);
    TL_ROLLED
    for (i32 n = 0; n < THREAD_ROWS * THREAD_KEYS; n++) {
        const i32 r = n / THREAD_KEYS, c = n % THREAD_KEYS, key = first_key + OWN_COLUMN(c);
        if (key >= w->end_key || OWN_ROW(r) >= w->rows) continue;
        float score = tl_f32_of_bits(WEIGHT(weights, r, c));
        TL_ROLLED
        for (i32 function = first; function <= last; function++) {
            const float result = evaluate(w, function, OWN_ROW(r), key, score);
            score = function == SCORE ? result : result != 0 ? score : -INFINITY;
        }
        WEIGHT(weights, r, c) = tl_bits_of_f32(score);
    }
    settle_loads();
    EACH(r, THREAD_ROWS)
    EACH(c, THREAD_KEYS) own[r].scores[c] = tl_f32_of_bits(WEIGHT(weights, r, c));
}

TL_FUNCTION void modify_scores(const place *w, i32 listed, TL_LOCAL quad *weights, running *own) {
    const i32 first_key = listed / 2, window = (i32)w->p->window;
    const float cap = w->p->softcap;
    if (cap != 0) EACH(r, THREAD_ROWS) EACH(c, THREAD_KEYS) {
            own[r].scores[c] = tl_math_f32_tanh(own[r].scores[c] * (1 / cap)) * cap;
        }
    if (w->p->has_alibi) EACH(r, THREAD_ROWS) EACH(c, THREAD_KEYS) {
            const float distance = (float)(own[r].position - first_key - OWN_COLUMN(c));
            own[r].scores[c] = tl_fma(tl_abs(distance), -own[r].slope, own[r].scores[c]);
        }
    if (FUNCTIONS) apply_functions(w, first_key, listed % 2, weights, own);
    EACH(r, THREAD_ROWS) EACH(c, THREAD_KEYS) {
        const i32 key = first_key + OWN_COLUMN(c);
        if (key >= w->end_key || (window && (u32)(own[r].position - key) >= (u32)window))
            own[r].scores[c] = -INFINITY;
    }
}

/* Joins one value of each row over the lanes of its set. */
TL_FUNCTION void join_lanes(bool maximum, float *values, TL_LOCAL quad *partials) {
    EACH(r, THREAD_ROWS) {
        partials[OWN_ROW(r) * 2 + OWN_COLUMN(0) / 4].at[OWN_COLUMN(0) % 4] =
            tl_bits_of_f32(values[r]);
    }
    tl_subgroup_barrier();
    EACH(r, THREAD_ROWS) {
        const quad both[2] = {partials[OWN_ROW(r) * 2], partials[OWN_ROW(r) * 2 + 1]};
        if (!maximum) values[r] = 0;
        EACH(n, LANES) {
            const float x = tl_f32_of_bits(both[n / 4].at[n % 4]);
            values[r] = maximum ? tl_max(values[r], x) : values[r] + x;
        }
    }
}

TL_FUNCTION void weigh(bool exists, running *own, TL_LOCAL quad *weights, TL_LOCAL quad *partials) {
    float highest[THREAD_ROWS];
    EACH(r, THREAD_ROWS) {
        highest[r] = own[r].highest;
        EACH(c, THREAD_KEYS) highest[r] = tl_max(highest[r], own[r].scores[c]);
    }
    join_lanes(true, highest, partials);
    EACH(r, THREAD_ROWS) {
        if (!exists) continue;
        const float shrink = tl_math_f32_exp(own[r].highest - highest[r]);
        own[r].highest = highest[r];
        own[r].total *= shrink;
        EACH(n, THREAD_QUADS * 4) own[r].sums[n] *= shrink;
        EACH(c, THREAD_KEYS) {
            const float weight = tl_math_f32_exp(own[r].scores[c] - highest[r]);
            own[r].total += weight;
            WEIGHT(weights, r, c) = tl_bits_of_f32(weight);
        }
    }
    tl_subgroup_barrier();
}

TL_FUNCTION void gather_values(TL_GLOBAL const tl_attention_rows *rows,
                               TL_LOCAL const quad *weights, TL_LOCAL const quad *v, running *own) {
    const i32 pitch = (i32)rows->wide_pitch, quads = (i32)rows->wide_quads;
    const i32 row = OWN_ROW(0), column = OWN_COLUMN(0);
    TL_ROLLED
    for (i32 i = 0; i < KEYS / 4; i++) {
        quad of_row[THREAD_ROWS];
        EACH(r, THREAD_ROWS) of_row[r] = weights[(row + r * TL_ATTENTION_SETS) * WEIGHT_PITCH + i];
        EACH(c, THREAD_QUADS) {
            if (column + c * LANES >= quads) continue;
            EACH(key, 4) {
                const quad value = v[(i * 4 + key) * pitch + column + c * LANES];
                EACH(r, THREAD_ROWS) EACH(n, 4) {
                    own[r].sums[c * 4 + n] =
                        tl_fma(tl_f32_of_bits(of_row[r].at[key]), tl_f32_of_bits(value.at[n]),
                               own[r].sums[c * 4 + n]);
                }
            }
        }
    }
}

/* `listed` is an entry of list_tiles. Without `exists`, the threads only meet at the barriers. */
TL_FUNCTION void attend_to_tile(const place *w, bool exists, i32 listed, TL_LOCAL quad *memory,
                                TL_LOCAL const quad *k, running *own) {
    TL_GLOBAL const tl_attention_table *table = w->table;
    const i32 stored = (i32)w->p->operands[TL_AT_K].stored;
    TL_LOCAL quad *wide = memory + table->wide_at, *weights = memory + table->weights_at;
    if (exists && stored != TL_STORED_F32) {
        widen_rows(&table->k, stored == TL_STORED_F16, k, wide);
        widen_rows(&table->v, stored == TL_STORED_F16, k + KEYS * table->k.stored_pitch,
                   wide + KEYS * table->k.wide_pitch);
        k = wide;
    }
    tl_local_barrier();
    if (exists) {
        score_tile(&table->k, memory, k, own);
        modify_scores(w, listed, weights, own);
    } else {
        EACH(r, THREAD_ROWS) EACH(c, THREAD_KEYS) own[r].scores[c] = -INFINITY;
    }
    weigh(exists, own, weights, memory + table->partials_at);
    if (exists) gather_values(&table->v, weights, k + KEYS * table->k.wide_pitch, own);
}

/* Each pass begins some tiles, computes on those that are ready, and ends all but `pending`. With
 * one stage, a pass either loads or computes. */
TL_FUNCTION void attend_to_list(const place *w, i32 count, TL_LOCAL const i32 *list,
                                TL_LOCAL quad *memory, running *own) {
    const i32 ahead = (i32)w->table->stages - 1, in_flight = ahead ? ahead : 1;
    const i32 at_once = in_flight < MOST_AT_ONCE ? in_flight : MOST_AT_ONCE;
    const i32 pending = in_flight - at_once;
    i32 begun = 0, ready = 0, n = 0;
    do {
        flight f;
        f.list = list;
        f.first = begun;
        if (ahead || n == ready) begun += at_once;
        f.count = (begun < count ? begun : count) - f.first;
        begin_tiles(w, &f, memory);
        do {
            attend_to_tile(w, n < ready, list[n], memory, slot_of(w->table, memory, n), own);
            tl_local_barrier();
            n += n < ready;
        } while (n < ready);
        end_tiles(w, &f, memory);
        await_copies(pending);
        tl_local_barrier();
        ready = begun - pending < count ? begun - pending : count;
    } while (n < count);
}

TL_FUNCTION void store_split(const place *w, i64 split, bool failed, const running *own,
                             const float *totals, TL_GLOBAL float *to) {
    const i64 first_row = (w->batch * w->p->kv_heads + w->kv_head) * w->p->rows + w->first_row;
    EACH(r, THREAD_ROWS) {
        if (OWN_ROW(r) >= w->rows) continue;
        TL_GLOBAL float *left = to + ((first_row + OWN_ROW(r)) * w->table->splits + split) *
                                         (TL_SPLIT_SUMS + w->p->value_dim);
        if (OWN_COLUMN(0) == 0) {
            left[TL_SPLIT_HIGHEST] = own[r].highest;
            left[TL_SPLIT_TOTAL] = failed ? NAN : totals[r];
        }
        EACH(n, THREAD_QUADS * 4) {
            const i32 column = OWN_COLUMN(n / 4) * 4 + n % 4;
            if (column < w->p->value_dim) left[TL_SPLIT_SUMS + column] = own[r].sums[n];
        }
    }
}

TL_FUNCTION void store_results(const place *w, bool failed, const running *own, const float *totals,
                               TL_GLOBAL u8 *out) {
    TL_GLOBAL const tl_attention_operand *o = &w->p->operands[TL_AT_OUT];
    EACH(r, THREAD_ROWS) {
        const i64 at = row_of_query(w, o, OWN_ROW(r));
        const float factor = 1 / totals[r];
        EACH(n, THREAD_QUADS * 4) {
            const i32 column = OWN_COLUMN(n / 4) * 4 + n % 4;
            const float x = failed ? NAN : totals[r] == 0 ? 0 : own[r].sums[n] * factor;
            if (OWN_ROW(r) < w->rows && column < w->p->value_dim)
                tl_store_float((i32)o->stored, out, at + column * o->strides[3], x);
        }
    }
}

/* Narrows the group's keys to one split of them, in whole tiles, and gives its first key. The
 * shares follow the sequence's own length, which the host does not know. */
TL_FUNCTION i32 take_split(place *w, i32 first_key, i32 split) {
    const u32 keys = w->end_key > first_key ? (u32)(w->end_key - first_key) : 0;
    const u32 in_round = (u32)w->table->splits * KEYS;
    const i32 share = (i32)((keys + in_round - 1) / in_round) * KEYS;
    first_key += split * share;
    w->end_key = (i32)tl_lesser(w->end_key, (i64)first_key + share);
    return first_key;
}

/* A head's last tiles come first, since under a causal mask they take longest. If the keys are
 * split, `out` is the workspace of attention_join. */
TL_RESIDENT_KERNEL(GROUP, 3)
TL_UNIT(TL_PREDICATE, i64 first_group, TL_GLOBAL const tl_attention_table *__restrict table,
        TL_GLOBAL i32 *info, TL_GLOBAL const u8 *pages, TL_GLOBAL const u8 *lengths,
        TL_GLOBAL u8 *out, TL_GLOBAL const u8 *q, TL_GLOBAL const u8 *k, TL_GLOBAL const u8 *v,
        TL_GLOBAL const u8 *mask, TL_GLOBAL const u8 *documents, TL_GLOBAL const u8 *x,
        TL_GLOBAL const u8 *y, TL_GLOBAL const u8 *z TL_DYNAMIC_PARAMETER(bytes)) {
    TL_DYNAMIC_DECLARE(bytes);
    if (TL_SKIPPED) return;
    TL_LOCAL quad *memory = (TL_LOCAL quad *)bytes;
    TL_LOCAL i32 *list = (TL_LOCAL i32 *)(memory + table->list_at);
    TL_GLOBAL const tl_attention_problem *p = &table->problem;
    TL_GLOBAL const tl_attention_operand *status = &p->operands[TL_AT_INFO];
    const i64 task = (first_group + tl_group()) / table->splits, head = task / table->tiles;
    const i32 split = (i32)(first_group + tl_group() - task * table->splits);
    place w = {
        table, p, k, v, pages, mask, documents, x, y, z, head / p->kv_heads, head % p->kv_heads};
    w.first_row = (i32)(table->tiles - 1 - task % table->tiles) * ROWS;
    w.rows = (i32)tl_lesser(ROWS, p->rows - w.first_row);
    const bool failed = status->stored >= 0 && info[status->first + w.batch * status->strides[0]];
    const i64 length = failed ? 0 : tl_attention_length(p, lengths, w.batch);
    w.first_position = (i32)(p->aligns_end ? length - p->queries : 0);
    w.end_key = (i32)tl_attention_end_key(p->window, position_of(&w, ROWS - 1), length);

    running own[THREAD_ROWS];
    start_rows(&w, own);
    load_queries(&w, q, memory);
    i32 first_key = (i32)tl_attention_first_key(p->window, position_of(&w, 0));
    first_key = take_split(&w, first_key, split);
    do {
        attend_to_list(&w, list_tiles(&w, first_key, list), list, memory, own);
    } while ((first_key += GROUP * KEYS) < w.end_key);

    float totals[THREAD_ROWS];
    EACH(r, THREAD_ROWS) totals[r] = own[r].total;
    tl_barrier();
    join_lanes(false, totals, memory + table->partials_at);
    if (table->splits > 1)
        store_split(&w, split, failed, own, totals, (TL_GLOBAL float *)out);
    else
        store_results(&w, failed, own, totals, out);
    tl_finish();
}
