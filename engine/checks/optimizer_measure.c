#include "engine/checks/optimizer.h"
#include "engine/solvers/optimizer_step.h"
#include <float.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK = 256, PARALLEL_FROM = 1 << 16, DRIFT_TENSORS = 16 };

typedef struct format {
    double epsilon, least_normal;
} format;

static format format_of(tl_dtype dtype) {
    return dtype == TL_F64    ? (format){DBL_EPSILON, DBL_MIN}
           : dtype == TL_F32  ? (format){FLT_EPSILON, FLT_MIN}
           : dtype == TL_BF16 ? (format){0x1p-7, FLT_MIN}
                              : (format){0x1p-10, 0x1p-14};
}

static double larger(double a, double b) { return a > b ? a : b; }

static double last_place(format f, double x) {
    double power = larger(fabs(x), f.least_normal);
    uint64_t bits;
    memcpy(&bits, &power, sizeof bits);
    bits &= UINT64_C(0x7FF) << 52;
    memcpy(&power, &bits, sizeof bits);
    return power * f.epsilon;
}

static double rounded(format f, double x) {
    if (f.epsilon == DBL_EPSILON) return x;
    const double shift = 0x1.8p52 * last_place(f, x); /* Its own last place is the format's. */
    return x + shift - shift;
}

static void note(tl_optimizer_worst *worst, double value, size_t parameter, int64_t element) {
    if (!(value <= worst->value) && !isnan(worst->value))
        *worst = (tl_optimizer_worst){value, parameter, element};
}

/* A run of a parameter's elements. */
typedef struct run {
    const tl_optimizer *before, *after;
    size_t index;
    int64_t first, count;
    tl_reference_element *old, *wanted, *given;
    double *work; /* Muon's. */
} run;

static const tl_tensor *param_of(const run *r) { return r->before->slots[TL_SLOT_PARAM][r->index]; }

static void read_and_step(const run *r, int steps) {
    const tl_tensor *param = param_of(r);
    const format f = format_of(param->dtype);
    tl_reference_moment now = tl_reference_moment_of(r->before, r->index);
    tl_reference_read_elements(r->before, r->index, r->first, r->count, r->old);
    tl_reference_read_elements(r->after, r->index, r->first, r->count, r->given);
    memcpy(r->wanted, r->old, (size_t)r->count * sizeof *r->old);
    for (int step = 0; step < steps; step++, now.done++) {
        if (r->work)
            tl_solve_muon(r->before, param, now, r->wanted, r->work, omp_get_max_threads());
        else
            tl_reference_step(r->before, param->dtype, now, r->wanted, r->count);
        for (int slot = 0; slot < TL_STORED_SLOTS; slot++)
            for (int64_t i = 0; slot != TL_SLOT_GRAD && r->before->slots[slot] && i < r->count; i++)
                r->wanted[i].slots[slot] = rounded(f, r->wanted[i].slots[slot]);
    }
}

static void compare_slot(const run *r, int slot, tl_optimizer_worst *worst, double *least_move) {
    const format f = format_of(param_of(r)->dtype);
    const bool skipped = tl_reference_moment_of(r->before, r->index).skipped;
    for (int64_t i = 0; i < r->count; i++) {
        const double old = r->old[i].slots[slot], wanted = r->wanted[i].slots[slot];
        const double change = fabs(wanted - old);
        const double unit = last_place(f, larger(larger(fabs(old), fabs(wanted)), change));
        const double error = fabs(r->given[i].slots[slot] - wanted);
        if (!(error <= worst->value * unit) || (skipped && error != 0))
            note(worst, skipped ? INFINITY : error / unit, r->index, r->first + i);
        if (least_move && !skipped && change < *least_move * unit) *least_move = change / unit;
    }
}

static void measure_block(run r, tl_optimizer_errors *errors) {
    tl_reference_element old[BLOCK], wanted[BLOCK], given[BLOCK];
    r.old = old;
    r.wanted = wanted;
    r.given = given;
    read_and_step(&r, 1);
    compare_slot(&r, TL_SLOT_PARAM, &errors->param, &errors->least_move);
    for (int slot = TL_SLOT_MEAN; slot < TL_STORED_SLOTS; slot++)
        if (r.before->slots[slot]) compare_slot(&r, slot, &errors->state, NULL);
}

static void measure_elementwise(const run *whole, tl_optimizer_errors *errors) {
#pragma omp parallel if (whole->count >= PARALLEL_FROM)
    {
        tl_optimizer_errors own = {.least_move = INFINITY};
#pragma omp for nowait
        for (int64_t first = 0; first < whole->count; first += BLOCK) {
            run r = *whole;
            r.first = first;
            r.count = whole->count - first < BLOCK ? whole->count - first : BLOCK;
            measure_block(r, &own);
        }
#pragma omp critical
        {
            note(&errors->param, own.param.value, own.param.parameter, own.param.element);
            note(&errors->state, own.state.value, own.state.parameter, own.state.element);
            errors->least_move = fmin(errors->least_move, own.least_move);
        }
    }
}

static bool allocate_run(run *r, tl_error *err) {
    const size_t count = (size_t)r->count + 1;
    r->old = calloc(3 * count, sizeof *r->old);
    if (!r->old) return tl_fail_memory(err);
    r->wanted = r->old + count;
    r->given = r->wanted + count;
    if (r->before->algorithm != TL_MUON) return true;
    r->work = calloc(tl_reference_muon_work(param_of(r)) + 1, sizeof *r->work);
    if (!r->work) free(r->old);
    return r->work || tl_fail_memory(err);
}

static void free_run(const run *r) {
    free(r->old);
    free(r->work);
}

typedef struct spread {
    double squared_errors, squared_changes;
    tl_optimizer_worst largest;
} spread;

static void add_spread(const run *r, spread *s) {
    for (int64_t i = 0; i < r->count; i++) {
        const double wanted = r->wanted[i].slots[TL_SLOT_PARAM];
        const double error = r->given[i].slots[TL_SLOT_PARAM] - wanted;
        const double change = wanted - r->old[i].slots[TL_SLOT_PARAM];
        s->squared_errors += error * error;
        s->squared_changes += change * change;
        note(&s->largest, fabs(error), r->index, i);
    }
}

static double relative(const spread *s, double squares) {
    return squares == 0 ? 0 : sqrt(squares / s->squared_changes);
}

/* The iteration amplifies each singular value's rounding error, and a few do not average out. */
static double weight_of_shape(const tl_tensor *matrix) {
    enum { ENOUGH = 16 };
    return sqrt(fmin(fmin((double)matrix->shape[0], (double)matrix->shape[1]) / ENOUGH, 1));
}

static bool measure_muon(run *r, tl_optimizer_errors *errors, tl_error *err) {
    if (!allocate_run(r, err)) return false;
    spread s = {0};
    read_and_step(r, 1);
    add_spread(r, &s);
    compare_slot(r, TL_SLOT_MEAN, &errors->state, NULL);
    note(&errors->update, relative(&s, s.squared_errors) * weight_of_shape(param_of(r)), r->index,
         s.largest.element);
    note(&errors->entry, relative(&s, s.largest.value * s.largest.value * (double)r->count),
         r->index, s.largest.element);
    free_run(r);
    return true;
}

bool tl_optimizer_measure(const tl_optimizer *before, const tl_optimizer *after,
                          tl_optimizer_errors *errors, tl_error *err) {
    *errors = (tl_optimizer_errors){.least_move = INFINITY};
    for (size_t i = 0; i < before->count; i++) {
        run r = {before, after, i, .count = tl_tensor_elements(before->slots[TL_SLOT_PARAM][i])};
        if (before->algorithm != TL_MUON)
            measure_elementwise(&r, errors);
        else if (!measure_muon(&r, errors, err))
            return false;
        const tl_reference_moment now = tl_reference_moment_of(before, i);
        if (before->steps)
            note(&errors->count,
                 fabs(tl_reference_moment_of(after, i).done - (float)(now.done + !now.skipped)), i,
                 0);
    }
    return true;
}

bool tl_optimizer_drift(const tl_optimizer *before, const tl_optimizer *after, int steps,
                        double *drift, tl_error *err) {
    spread s = {0};
    for (size_t i = 0; i < before->count; i += before->count / DRIFT_TENSORS + 1) {
        const int64_t count = tl_tensor_elements(before->slots[TL_SLOT_PARAM][i]);
        const int64_t first = before->algorithm != TL_MUON && count > BLOCK ? count - BLOCK : 0;
        run r = {before, after, i, first, .count = count - first};
        if (!allocate_run(&r, err)) return false;
        read_and_step(&r, steps);
        add_spread(&r, &s);
        free_run(&r);
    }
    *drift = relative(&s, s.squared_errors);
    return true;
}
