/* The cond workload: small models with control flow, launched eagerly or replayed as a graph. */
#include "runners/workloads/graphs/cond.h"
#include "runners/case/case.h"
#include "runners/workloads/graphs/program_case.h"
#include "runners/workloads/graphs/program_judge.h"
#include "runners/workloads/graphs/program_samples.h"
#include "runners/workloads/params.h"
#include <math.h>
#include <stdio.h>
#include <trueline/graph.h>

enum { JUDGED_CALLS = 3 };

/* Sums of f32 lose about 1e-7 each; the other branch, or a stale value, is wrong by about 1. */
static const double ERROR_LIMIT = 1e-5;

static const tl_attr_spec params[] = {
    {"body", TL_ATTR_TEXT, "layers", "what is computed", .choices = "layers chain loop training"},
    {"width", TL_ATTR_INT, "64", "elements in a vector, and rows and columns in a weight", .min = 1,
     .max = 1 << 24},
    {"length", TL_ATTR_INT, "100", "operations in the chain, or turns of the loop", .min = 1,
     .max = 10000},
    {"predicate", TL_ATTR_TEXT, "true", "from one call to the next",
     .choices = "true false alternating"},
    {"file", TL_ATTR_TEXT, "none", "a .pt2 to run in place of a body",
     .choices = "none " TL_PROGRAM_SAMPLES, .or_path = true},
    TL_PROGRAM_MODE_SPEC,
    TL_PROGRAM_STANCE_SPEC,
    {0}};

static const tl_cond_body *body_of(const tl_attrs *given) {
    static const tl_cond_body *const bodies[] = {&tl_cond_chain, &tl_cond_loop, &tl_cond_training};
    for (size_t i = 0; i < TL_COUNT(bodies); i++)
        if (tl_param_is(given, "body", bodies[i]->name)) return bodies[i];
    return &tl_cond_layers;
}

tl_tensor *tl_cond_tensor(tl_cond_builder *b, tl_case_adder *role, const char *name, tl_dtype dtype,
                          int64_t rows, int64_t columns) {
    const int64_t shape[] = {rows, columns};
    const int rank = (rows > 0) + (columns > 0);
    tl_tensor like;
    b->ok = b->ok && tl_tensor_init(&like, dtype, rank, shape + 2 - rank, b->err);
    tl_tensor *made = b->ok ? role(b->c, name, &like, b->err) : NULL;
    b->ok = made != NULL;
    return made;
}

tl_tensor *tl_cond_random(tl_cond_builder *b, tl_case_adder *role, const char *name, int64_t rows,
                          int64_t columns, double low, double high) {
    tl_tensor *made = tl_cond_tensor(b, role, name, TL_F32, rows, columns);
    for (int64_t i = 0, count = made ? tl_tensor_elements(made) : 0; i < count; i++)
        ((float *)made->data)[i] = (float)(low + (high - low) * tl_random_unit(&b->random));
    return made;
}

void tl_cond_step(tl_cond_builder *b, tl_op op, const char *attr, const char *text) {
    if (!b->ok) return;
    const tl_op_def *def = tl_op_def_find(op.name, b->err);
    tl_attrs *attrs = tl_attrs_new();
    op.size = sizeof op;
    op.attrs = attrs;
    b->ok = def && (attrs || tl_fail_memory(b->err)) &&
            (!attr || tl_attrs_parse(attrs, def->attrs, attr, text, b->err)) &&
            tl_case_step(b->c, &op, b->err);
    tl_attrs_free(attrs);
}

void tl_cond_pointwise(tl_cond_builder *b, tl_tensor *out, const char *expr, tl_tensor *first,
                       tl_tensor *second) {
    tl_tensor *const inputs[] = {first, second};
    tl_cond_step(
        b, (tl_op){.name = "pointwise", .inputs = {inputs, second ? 2 : 1}, .outputs = {&out, 1}},
        "expr", expr);
}

void tl_cond_compare(const tl_tensor_list *outputs, const char *name, const double *expected,
                     tl_verdict *verdict) {
    const tl_tensor *output = tl_tensor_list_find(outputs, name);
    const float *got = output->data;
    double largest = 0, worst = 0;
    int64_t worst_at = 0;
    for (int64_t i = 0, count = tl_tensor_elements(output); i < count && !isnan(worst); i++) {
        const double error = fabs(got[i] - expected[i]);
        largest = fmax(largest, fabs(expected[i]));
        if (error <= worst) continue;
        worst = error;
        worst_at = i;
    }
    char where[64];
    snprintf(where, sizeof where, "element %lld of %s", (long long)worst_at, name);
    tl_verdict_measure(verdict, "error", worst == 0 ? 0 : worst / largest, ERROR_LIMIT, where);
}

/* A case with a file is one of the program workload, with these parameters. NULL on failure. */
static tl_attrs *params_for_program(const tl_attrs *given, tl_error *err) {
    const char *const shared[] = {"file", "mode", "stance"};
    tl_attrs *chosen = tl_attrs_complete(NULL, tl_workload_program.params, err);
    for (size_t i = 0; chosen && i < TL_COUNT(shared); i++) {
        if (tl_attrs_set(chosen, tl_attrs_find(given, shared[i]), err)) continue;
        tl_attrs_free(chosen);
        return NULL;
    }
    return chosen;
}

static bool plan_program(const tl_attrs *given, tl_cost *cost, tl_error *err) {
    if (!tl_param_is(given, "body", "layers") || !tl_param_is(given, "predicate", "true"))
        return tl_fail(err, TL_E_INPUT, "leave out body and predicate",
                       "a file is a whole program, and decides its own branches");
    tl_attrs *chosen = params_for_program(given, err);
    const bool ok = chosen && tl_workload_program.plan(chosen, cost, err);
    tl_attrs_free(chosen);
    return ok;
}

/* Sets the case up, or with `verdict` judges it. */
static bool hand_to_program(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                            tl_error *err) {
    const tl_attrs *own = c->params;
    tl_attrs *chosen = params_for_program(own, err);
    c->params = chosen;
    const bool ok = chosen && (verdict ? tl_workload_program.judge(c, outputs, verdict, err)
                                       : tl_workload_program.setup(c, err));
    c->params = own;
    tl_attrs_free(chosen);
    return ok;
}

/* The share of the calls that take the true branch. */
static double share_taken(const tl_attrs *given) {
    if (tl_param_is(given, "predicate", "alternating")) return 0.5;
    return tl_param_is(given, "predicate", "true") ? 1 : 0;
}

static bool plan(tl_attrs *given, tl_cost *cost, tl_error *err) {
    if (!tl_param_is(given, "file", "none")) return plan_program(given, cost, err);
    const tl_cond_body *body = body_of(given);
    if (!body->flip && !tl_param_is(given, "predicate", "true"))
        return tl_fail(err, TL_E_INPUT, "leave predicate out, or use the body layers or training",
                       "the body %s has no branch to choose", body->name);
    body->cost((double)tl_attrs_int(given, "width"), (double)tl_attrs_int(given, "length"),
               share_taken(given), cost);
    return true;
}

/* Later calls of the same capture take the other branch, and then the first again. */
static bool setup(tl_case *c, tl_error *err) {
    const tl_attrs *given = tl_case_params(c);
    if (!tl_param_is(given, "file", "none")) return hand_to_program(c, NULL, NULL, err);
    tl_cond_builder b = {.c = c,
                         .random = {tl_case_seed(c)},
                         .width = tl_attrs_int(given, "width"),
                         .length = tl_attrs_int(given, "length"),
                         .alternates = tl_param_is(given, "predicate", "alternating"),
                         .is_true = !tl_param_is(given, "predicate", "false"),
                         .ok = true,
                         .err = err};
    body_of(given)->build(&b);
    if (body_of(given)->flip) tl_case_series(c, JUDGED_CALLS, 0);
    return b.ok && (tl_param_is(given, "mode", "eager") ||
                    tl_case_capture(c, tl_attrs_text(given, "stance"), err));
}

static bool renew(tl_case *c, tl_error *err) {
    (void)err;
    const tl_attrs *given = tl_case_params(c);
    if (!tl_param_is(given, "predicate", "alternating")) body_of(given)->flip(c);
    return true;
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    if (!tl_param_is(tl_case_params(c), "file", "none"))
        return hand_to_program(c, outputs, verdict, err);
    return body_of(tl_case_params(c))->judge(c, outputs, verdict, err);
}

const tl_workload tl_workload_cond = {
    .size = sizeof(tl_workload),
    .abi = TL_WORKLOAD_ABI,
    .name = "cond",
    .summary = "small programs with branches and loops, launched eagerly or replayed as a graph",
    .params = params,
    .axis = "width",
    .plan = plan,
    .setup = setup,
    .judge = judge,
    .renew = renew,
    .figures = "error " TL_PROGRAM_FIGURES};
