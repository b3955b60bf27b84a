/* Rows of integers and bools. */
#include "engine/formulas/exact.h"
#include "problem.h"

enum { CHUNK = ROW_BUFFER_BYTES / sizeof(u64) };

typedef struct running {
    u64 total;
    int64_t place;
} running;

static void find_extreme(running *so_far, int job, bool is_signed, const u64 *x, int64_t first,
                         int64_t count) {
    const int better = job == TL_JOB_MAX || job == TL_JOB_ARGMAX ? TL_DO_GT : TL_DO_LT;
    for (int64_t i = 0; i < count; i++)
        if (first + i == 0 || tl_integer_apply(better, is_signed, x[i], so_far->total))
            *so_far = (running){x[i], first + i};
}

static u64 add_up(int job, u64 total, u64 *x, int64_t count) {
    if (job == TL_JOB_PROD)
        for (int64_t i = 0; i < count; i++) total *= x[i];
    else if (job == TL_JOB_CUMSUM)
        for (int64_t i = 0; i < count; i++) x[i] = total += x[i];
    else
        for (int64_t i = 0; i < count; i++) total += x[i];
    return total;
}

/* any and all of contiguous bytes, which is what masks need. */
static bool has_byte(const row *r, bool zero) {
    const u8 *x = (const u8 *)row_address(r, TL_ROW_X, 0);
    if (zero) return memchr(x, 0, (size_t)r->length);
    return x[0] || memcmp(x, x + 1, (size_t)r->length - 1) != 0;
}

static void row_of_integers(const row *r) {
    const tl_rows *rows = &r->problem->rows;
    const int job = rows->job;
    const tl_dtype dtype = rows->tensors[TL_ROW_X]->dtype;
    const bool is_logic = job == TL_JOB_ANY || job == TL_JOB_ALL;
    const bool is_extreme = job >= TL_JOB_MAX && job <= TL_JOB_ARGMIN;
    if (is_logic && r->problem->operands[TL_ROW_X].width == 1 && rows->within.rank == 1 &&
        rows->within.strides[0][TL_ROW_X] == 1) {
        row_put_integer(r, job == TL_JOB_ANY ? has_byte(r, false) : !has_byte(r, true));
        return;
    }
    running so_far = {job == TL_JOB_PROD, 0};
    u64 x[CHUNK];
    for (int64_t first = 0; first < r->length; first += CHUNK) {
        const int64_t count = tl_lesser(CHUNK, r->length - first);
        row_transfer(r, TL_ROW_X, first, count, x);
        for (int64_t i = 0; (is_logic || dtype == TL_BOOL) && i < count; i++) x[i] = x[i] != 0;
        if (is_extreme)
            find_extreme(&so_far, job, dtype != TL_U64, x, first, count);
        else
            so_far.total = add_up(job, so_far.total, x, count);
        if (job == TL_JOB_CUMSUM) row_transfer(r, TL_ROW_Y, first, count, x);
    }
    if (is_logic)
        so_far.total = job == TL_JOB_ANY ? so_far.total > 0 : so_far.total == (u64)r->length;
    if (job == TL_JOB_ARGMAX || job == TL_JOB_ARGMIN) so_far.total = (u64)so_far.place;
    if (job != TL_JOB_CUMSUM) row_put_integer(r, so_far.total);
}

void rows_of_integers(row *r, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        if (i) row_advance(r, 1);
        row_of_integers(r);
    }
}
