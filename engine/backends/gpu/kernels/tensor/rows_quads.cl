/* Sums, moments, softmax and norms of rows that can be moved in quads. `lanes` neighbouring threads
 * share a row, and each holds HELD quads of it at a time. A row that fits those registers is read
 * once, and a longer one again in each pass. The arithmetic is that of rows.cl. */
#include "../common/dialect.h"

#include "../common/quads.h"
#include "../common/reduce.h"
#include "rows_steps.h"

#define GROUP TL_ROW_QUADS_GROUP
#define HELD TL_ROW_QUADS
#define SUBGROUP 32

#define EACH_HELD(q, o) TL_UNROLL for (i32 q = 0; q < HELD; q++) if (q < (o)->present)
#define EACH_OF_FOUR(i) TL_UNROLL for (i32 i = 0; i < 4; i++)

/* A thread's part of a row, in quads: first, first + lanes, ... below end. It holds `present` of
 * them. */
typedef struct own {
    share s;
    i32 lanes, lane, first, end, present;
    bool has_task, fits;
    tl_f32_quad held[HELD];
} own;

TL_FUNCTION void find_own(own *o, TL_GLOBAL const tl_rows_table *table, TL_GLOBAL const u8 *x,
                          i64 group, i32 part) {
    const i32 shift = (i32)table->lane_bits, quads = (i32)(table->within.count >> 2);
    const i32 part_quads = (i32)table->part_quads;
    const i64 row = (group * GROUP + tl_thread()) >> shift;
    o->lanes = 1 << shift;
    o->lane = tl_thread() & (o->lanes - 1);
    o->has_task = row < table->across.count;
    o->first = part * part_quads + o->lane;
    o->end = (part + 1) * part_quads < quads ? (part + 1) * part_quads : quads;
    if (!o->has_task) o->end = 0;
    o->fits = quads <= HELD << shift;
    o->present = 0;
    o->s.table = table;
    o->s.x = x;
    o->s.job = (i32)table->job;
    o->s.stored = (i32)table->operands[TL_ROW_X].stored;
    o->s.is_float = true;
    o->s.row = o->has_task ? row : 0;
    o->s.x_at = start_of(&o->s, TL_ROW_X);
}

#define EACH_CHUNK(at, o)                                                                          \
    TL_ROLLED for (i32 at = (o)->first; at < (o)->end; at += HELD * (o)->lanes)

TL_FUNCTION void load_chunk(own *o, i32 at) {
    o->present = ((o->end - at - 1) >> (i32)o->s.table->lane_bits) + 1;
    tl_load_quads(o->s.stored, o->s.x, (o->s.x_at >> 2) + at, o->lanes, HELD, o->present, o->held);
}

TL_FUNCTION void store_chunk(const own *o, TL_GLOBAL u8 *y, i64 y_at, i32 at) {
    tl_store_quads(o->s.stored, y, (y_at >> 2) + at, o->lanes, HELD, o->present, o->held);
}

TL_FUNCTION float sum_of_quad(tl_f32_quad x) { return (x.at[0] + x.at[1]) + (x.at[2] + x.at[3]); }

TL_FUNCTION float sum_of_squares(tl_f32_quad x) {
    float sum = x.at[0] * x.at[0];
    TL_UNROLL
    for (i32 i = 1; i < 4; i++) sum = tl_fma(x.at[i], x.at[i], sum);
    return sum;
}

/* The whole group must call this. Every lane of a row gets the same bits. */
TL_FUNCTION float join_lanes(const own *o, bool maximum, float value, TL_LOCAL float *slots,
                             TL_LOCAL float *of_subgroups) {
    i32 mask = (o->lanes < SUBGROUP ? o->lanes : SUBGROUP) / 2;
    TL_ROLLED
    do {
        value = combine(maximum, value, tl_shuffle_xor(value, mask, slots));
        mask >>= 1;
    } while (mask > 0);
    if (TL_HAS_SUBGROUPS && o->lanes <= SUBGROUP) return value; /* PoCL must meet every barrier. */
    tl_local_barrier();
    if (tl_thread() % SUBGROUP == 0) of_subgroups[(u32)tl_thread() / SUBGROUP] = value;
    tl_local_barrier();
    if (o->lanes <= SUBGROUP) return value;
    of_subgroups += (u32)(tl_thread() - o->lane) / SUBGROUP;
    value = of_subgroups[0];
    TL_ROLLED
    for (i32 n = 1; n * SUBGROUP < o->lanes; n++) value = combine(maximum, value, of_subgroups[n]);
    return value;
}

#define DECLARE_SLOTS()                                                                            \
    TL_SHARED float slots[TL_SHUFFLE_SLOTS(GROUP)], of_subgroups[GROUP / SUBGROUP]
#define JOIN(o, maximum, value) join_lanes(o, maximum, value, slots, of_subgroups)

TL_FUNCTION float sum_of_own(own *o) {
    float sum = 0;
    EACH_CHUNK(at, o) {
        load_chunk(o, at);
        float of_chunk = 0;
        TL_UNROLL
        for (i32 q = 0; q < HELD; q++) of_chunk += sum_of_quad(o->held[q]);
        sum += of_chunk;
    }
    return sum;
}

/* sum and mean. The groups of a split row leave partial sums, which a second launch joins. */
TL_KERNEL(GROUP) rows_sum_quads(ROWS_PARAMETERS) {
    DECLARE_SLOTS();
    if (TL_SKIPPED) return;
    const i32 parts = (i32)table->parts;
    const bool leaves_part = parts > 1 && !joins_parts;
    const i64 group = first_group + tl_group();
    const i32 part = leaves_part ? (i32)((u32)group % (u32)parts) : 0;
    own o;
    find_own(&o, table, x, leaves_part ? (u32)group / (u32)parts : group, part);
    TL_GLOBAL float *part_sums = (TL_GLOBAL float *)partials;
    partial total = nothing(SUM);
    if (!joins_parts) total.number = sum_of_own(&o);
    TL_ROLLED
    for (i32 n = o.lane; joins_parts && n < parts; n += o.lanes)
        total.number += part_sums[o.s.row * parts + n];
    total.number = JOIN(&o, false, total.number);
    if (o.has_task && o.lane == 0) {
        if (leaves_part)
            part_sums[o.s.row * parts + part] = total.number;
        else
            put(&o.s, TL_ROW_Y, y, start_of(&o.s, TL_ROW_Y), reduced(&o.s, &total));
    }
    tl_finish();
}

TL_FUNCTION void raise_held(own *o, float centre) {
    EACH_HELD(q, o) EACH_OF_FOUR(i) o->held[q].at[i] = tl_real_exp(o->held[q].at[i] - centre);
}

/* The maximum passes over NaN, which then makes the sum NaN. */
TL_KERNEL(GROUP) rows_softmax_quads(ROWS_PARAMETERS) {
    DECLARE_SLOTS();
    if (TL_SKIPPED) return;
    own o;
    find_own(&o, table, x, first_group + tl_group(), 0);
    partial total = nothing(GREATEST);
    total.number = -INFINITY;
    EACH_CHUNK(at, &o) {
        load_chunk(&o, at);
        EACH_HELD(q, &o) EACH_OF_FOUR(i) total.number = tl_max(total.number, o.held[q].at[i]);
    }
    total.number = JOIN(&o, true, total.number);
    const float centre = centre_from(&o.s, &total);

    total.number = 0;
    EACH_CHUNK(at, &o) {
        if (!o.fits) load_chunk(&o, at);
        raise_held(&o, centre);
        EACH_HELD(q, &o) total.number += sum_of_quad(o.held[q]);
    }
    total.number = JOIN(&o, false, total.number);

    const scaling by = scaling_from(&o.s, &total);
    const bool takes_log = o.s.job == TL_JOB_LOG_SOFTMAX;
    const i64 y_at = start_of(&o.s, TL_ROW_Y);
    EACH_CHUNK(at, &o) {
        if (!o.fits || takes_log) load_chunk(&o, at);
        if (takes_log) {
            EACH_HELD(q, &o) EACH_OF_FOUR(i) o.held[q].at[i] = o.held[q].at[i] - centre - by.rest;
        } else {
            if (!o.fits) raise_held(&o, centre);
            EACH_HELD(q, &o) EACH_OF_FOUR(i) o.held[q].at[i] *= by.scale;
        }
        store_chunk(&o, y, y_at, at);
    }
    tl_finish();
}

/* Multiplies what is held by the weight, or adds the bias, if there is one. */
TL_FUNCTION void apply_affine(own *o, i32 operand, TL_GLOBAL const u8 *buffer, i32 at) {
    TL_GLOBAL const tl_table_operand *given = &o->s.table->operands[operand];
    if (given->buffer < 0) return;
    tl_f32_quad terms[HELD];
    tl_load_quads((i32)given->stored, buffer, (given->first >> 2) + at, o->lanes, HELD, o->present,
                  terms);
    TL_UNROLL
    for (i32 q = 0; q < HELD; q++) EACH_OF_FOUR(i) {
            if (operand == TL_ROW_WEIGHT)
                o->held[q].at[i] *= terms[q].at[i];
            else
                o->held[q].at[i] += terms[q].at[i];
        }
}

/* layer_norm, its RMS form, var and std. */
TL_KERNEL(GROUP) rows_norm_quads(ROWS_PARAMETERS) {
    DECLARE_SLOTS();
    if (TL_SKIPPED) return;
    own o;
    find_own(&o, table, x, first_group + tl_group(), 0);
    const bool is_centred = o.s.job != TL_JOB_RMS_NORM;
    partial total = nothing(SUM);
    if (is_centred || o.fits) total.number = sum_of_own(&o);
    total.number = JOIN(&o, false, total.number);
    const float centre = is_centred ? centre_from(&o.s, &total) : 0;

    float deviations = 0, squares = 0;
    EACH_CHUNK(at, &o) {
        if (!o.fits) load_chunk(&o, at);
        EACH_HELD(q, &o) {
            EACH_OF_FOUR(i) o.held[q].at[i] -= centre;
            deviations += sum_of_quad(o.held[q]);
            squares += sum_of_squares(o.held[q]);
        }
    }
    total.number = JOIN(&o, false, deviations);
    total.whole = tl_value_of_real(JOIN(&o, false, squares));

    const bool is_first_lane = o.has_task && o.lane == 0;
    const i64 y_at = start_of(&o.s, TL_ROW_Y);
    if (o.s.job >= TL_JOB_LAYER_NORM) {
        const scaling by = scaling_from(&o.s, &total);
        EACH_CHUNK(at, &o) {
            if (!o.fits) {
                load_chunk(&o, at);
                EACH_HELD(q, &o) EACH_OF_FOUR(i) o.held[q].at[i] -= centre;
            }
            TL_UNROLL
            for (i32 q = 0; q < HELD; q++)
                EACH_OF_FOUR(i) o.held[q].at[i] = (o.held[q].at[i] - by.rest) * by.scale;
            apply_affine(&o, TL_ROW_WEIGHT, weight, at);
            apply_affine(&o, TL_ROW_BIAS, bias, at);
            store_chunk(&o, y, y_at, at);
        }
        if (is_first_lane) write_stats(&o.s, centre, by, mean, rstd);
    } else if (is_first_lane) {
        put(&o.s, TL_ROW_Y, y, y_at, reduced(&o.s, &total));
    }
    tl_finish();
}
