/* Score and mask functions on a block. */
#include "engine/backends/cpu/turn/turn.h"
#include "engine/formulas/bounds.h"
#include "job.h"

static const tl_attention_operand *operand_of(const attention_tile *t, int variable) {
    return &t->job->bound.problem.operands[variable];
}

/* A captured tensor's element for one row and the block's first key. */
static const void *capture_at(const attention_tile *t, int variable, int64_t row) {
    const tl_attention_operand *o = operand_of(t, variable);
    const int64_t at = o->first + t->batch * o->strides[0] + t->space->heads[row] * o->strides[1] +
                       t->space->queries[row] * o->strides[2] + t->first_key * o->strides[3];
    return (const char *)t->job->bound.tensors[variable]->data +
           at * (int64_t)tl_dtype_size((tl_dtype)o->stored);
}

static bool differs_by_row(const attention_tile *t, const tl_attention_operand *o) {
    return o->strides[2] || (o->strides[1] && t->job->bound.problem.group > 1);
}

static tl_bounds bounds_of_bools(const attention_tile *t, int variable, int64_t rows,
                                 int64_t keys) {
    const int64_t stride = operand_of(t, variable)->strides[3];
    u8 least = 1, any = 0;
    for (int64_t row = 0; row < rows && (least || !any); row++) {
        const u8 *flags = capture_at(t, variable, row);
        if (stride == 1) {
#pragma omp simd reduction(min : least) reduction(| : any)
            for (int64_t i = 0; i < keys; i++) {
                least = flags[i] < least ? flags[i] : least;
                any |= flags[i];
            }
        } else {
            for (int64_t i = 0; i < keys; i++) {
                least = flags[i * stride] ? least : 0;
                any |= flags[i * stride];
            }
        }
    }
    return tl_between(least != 0, any != 0);
}

static tl_bounds bounds_of_capture(const attention_tile *t, int variable) {
    const tl_attention_operand *o = operand_of(t, variable);
    const int64_t rows = differs_by_row(t, o) ? t->rows : 1, keys = o->strides[3] ? t->keys : 1;
    if (o->stored == TL_BOOL) return bounds_of_bools(t, variable, rows, keys);
    if (tl_kind_of((i32)o->stored) != TL_KIND_I64) return tl_unbounded();
    int64_t low = INT64_MAX, high = INT64_MIN, line[KEYS];
    for (int64_t row = 0; row < rows; row++) {
        t->job->loops->load((tl_dtype)o->stored, line, capture_at(t, variable, row), o->strides[3],
                            keys);
        for (int64_t i = 0; i < keys; i++) {
            low = tl_lesser(low, line[i]);
            high = tl_greater(high, line[i]);
        }
    }
    return tl_between(low, high);
}

static tl_bounds bounds_of(const attention_tile *t, int variable) {
    const int64_t group = t->job->bound.problem.group;
    switch (variable) {
    case TL_VAR_BATCH: return tl_between(t->batch, t->batch);
    case TL_VAR_HEAD: return tl_between(t->kv_head * group, (t->kv_head + 1) * group - 1);
    case TL_VAR_QUERY: return tl_between(t->space->positions[0], t->space->positions[ROWS - 1]);
    case TL_VAR_KEY: return tl_between(t->first_key, t->first_key + t->keys - 1);
    default: return bounds_of_capture(t, variable);
    }
}

static tl_tile_slot spread_capture(const attention_tile *t, int variable, void *values) {
    const tl_attention_operand *o = operand_of(t, variable);
    const int64_t keys = o->strides[3] ? t->keys : 1;
    const int64_t width = tl_kind_bytes(tl_kind_of((i32)o->stored));
    if (o->stored == TL_F32 && o->strides[3] == 1 && t->job->bound.problem.group == 1) {
        tl_turn_loops_for(t->job->isa, width)
            ->turn(values, ROWS, capture_at(t, variable, 0), o->strides[2], keys, t->rows);
        return (tl_tile_slot){values, ROWS * width};
    }
    union {
        u32 narrow[KEYS];
        u64 wide[KEYS];
    } line;
    for (int64_t row = 0; row < t->rows; row++) {
        if (row == 0 || differs_by_row(t, o))
            t->job->loops->load((tl_dtype)o->stored, &line, capture_at(t, variable, row),
                                o->strides[3], keys);
        if (width == 4)
            for (int64_t i = 0; i < keys; i++) ((u32 *)values)[i * ROWS + row] = line.narrow[i];
        else
            for (int64_t i = 0; i < keys; i++) ((u64 *)values)[i * ROWS + row] = line.wide[i];
    }
    return (tl_tile_slot){values, o->strides[3] ? ROWS * width : 0};
}

static tl_tile_slot spread(const attention_tile *t, int variable, uint64_t values[KEYS][ROWS]) {
    attention_space *s = t->space;
    switch (variable) {
    case TL_VAR_SCORE: return (tl_tile_slot){s->scores, sizeof *s->scores};
    case TL_VAR_HEAD: return (tl_tile_slot){s->heads, 0};
    case TL_VAR_BATCH:
    case TL_VAR_QUERY:
        for (int row = 0; row < ROWS; row++)
            values[0][row] = (uint64_t)(variable == TL_VAR_BATCH ? t->batch : s->positions[row]);
        return (tl_tile_slot){values, 0};
    case TL_VAR_KEY:
        for (int64_t i = 0; i < t->keys; i++)
            t->job->loops->load(TL_I64, values[i], &(int64_t){t->first_key + i}, 0, ROWS);
        return (tl_tile_slot){values, sizeof *values};
    default: return spread_capture(t, variable, values);
    }
}

static void run(const attention_tile *t, const tl_expression *e, const tl_tile_code *code,
                float results[KEYS][PITCH]) {
    tl_tile_frame *frame = &t->space->frame;
    for (int r = 0; r < e->variable_count; r++)
        frame->slots[r] = spread(t, e->variables[r], t->space->values[r]);
    frame->slots[TL_TILE_RESULT] = (tl_tile_slot){results, sizeof *results};
    tl_tile_run(code, frame, t->keys);
    for (int r = 0; r < e->variable_count; r++)
        frame->slots[r] = (tl_tile_slot){frame->tiles[r], 0};
}

int attention_apply_mask(const attention_tile *t) {
    const tl_expression *e = t->job->bound.mask;
    tl_bounds registers[TL_REGISTERS] = {{0}};
    for (int r = 0; r < e->variable_count; r++) registers[r] = bounds_of(t, e->variables[r]);
    const int kind = tl_classify_block(e->code, e->count, e->results[0], registers);
    if (kind != TL_BLOCK_MIXED) return kind;
    run(t, e, t->job->mask, t->space->kept);
    for (int64_t i = 0; i < t->keys; i++) {
        u32 any = 0;
#pragma omp simd reduction(| : any)
        for (int64_t row = 0; row < t->rows; row++) any |= tl_bits_of_f32(t->space->kept[i][row]);
        if (any) return TL_BLOCK_MIXED;
    }
    return TL_BLOCK_HIDDEN;
}

void attention_apply_score(const attention_tile *t) {
    run(t, t->job->bound.score, t->job->score, t->space->scores);
}
