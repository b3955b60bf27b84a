/* reduce, cumsum, softmax and layer_norm. Some threads of a group share a row: each folds its
 * elements, and a tree in local memory joins them, once or twice. A reduction of few long rows is
 * launched twice, first to leave a partial for each part of a row, then to join those. */
#include "../common/dialect.h"

#include "rows_steps.h"

#define GROUP TL_TENSOR_GROUP

TL_FUNCTION void find_share(share *s, i64 task, i64 parts, i32 lane, i32 lanes) {
    const i64 length = s->table->within.count, part_length = (length + parts - 1) / parts;
    const i64 rows = s->table->across.count, part = task / rows;
    s->row = task - part * rows;
    s->x_at = start_of(s, TL_ROW_X);
    if (s->job == TL_JOB_CUMSUM) { /* Its threads each have a run. */
        const i64 run = (length + lanes - 1) / lanes;
        s->first = lane * run, s->step = 1, s->end = s->first + run;
    } else {
        s->first = part * part_length + lane, s->step = lanes, s->end = (part + 1) * part_length;
    }
    if (s->end > length) s->end = length;
}

TL_KERNEL(GROUP) TL_UNIT(ROWS_PARAMETERS) {
    TL_SHARED partial slots[GROUP];
    if (TL_SKIPPED) return;
    const i32 lanes = (i32)table->lanes, lane_step = (i32)table->lane_step, thread = tl_thread();
    const i32 lane = thread / lane_step % lanes, leader = thread - lane * lane_step;
    const i64 parts = joins_parts ? 1 : table->parts, rows = table->across.count;
    const i64 task =
        (first_group + tl_group()) * (GROUP / lanes) + (lane_step == 1 ? thread / lanes : leader);
    const bool has_task = task < rows * parts;
    share s;
    s.table = table, s.x = x, s.job = (i32)table->job,
    s.stored = (i32)table->operands[TL_ROW_X].stored;
    s.is_float = s.stored <= TL_STORED_BF16;
    find_share(&s, has_task ? task : 0, parts, lane, lanes);
    if (!has_task || joins_parts) s.end = 0;

    folding how = first_folding(s.job);
    real centre = 0;
    partial total, other;
    bool again;
    do {
        total = nothing(how);
        fold(&s, how, centre, &total);
        for (i64 part = lane; joins_parts && has_task && part < table->parts; part += lanes) {
            other = partials[part * rows + task];
            join(&s, how, &total, &other);
        }
        /* A scan, for cumsum, and otherwise a tree that ends in the first lane. */
        i32 distance = 1;
        do {
            slots[thread] = total;
            tl_barrier();
            const i32 partner = s.job == TL_JOB_CUMSUM ? lane - distance : lane + distance;
            if (partner >= 0 && partner < lanes &&
                (partner < lane || (lane & (2 * distance - 1)) == 0)) {
                other = slots[leader + partner * lane_step];
                join(&s, how, &total, &other);
            }
            tl_barrier();
            distance *= 2;
        } while (distance < lanes);
        slots[thread] = total;
        tl_barrier();
        total = slots[s.job == TL_JOB_CUMSUM && lane ? thread - lane_step : leader];
        tl_barrier();
        again = how != second_folding(s.job);
        if (again) centre = centre_from(&s, &total);
        how = second_folding(s.job);
    } while (again);

    if (s.job == TL_JOB_CUMSUM) {
        if (lane == 0) total = nothing(SUM);
        write_sums(&s, &total, y);
    } else if (s.job > TL_JOB_CUMSUM) {
        const scaling by = scaling_from(&s, &total);
        write_scaled(&s, centre, by.rest, by.scale, y, weight, bias);
        if (has_task && lane == 0) write_stats(&s, centre, by, mean, rstd);
    } else if (has_task && lane == 0) {
        if (parts > 1)
            partials[task] = total;
        else
            put(&s, TL_ROW_Y, y, start_of(&s, TL_ROW_Y), reduced(&s, &total));
    }
    tl_finish();
}
