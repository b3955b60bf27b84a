/* The optimizer workload: one call is one step on a list of tensors. See
 * docs/reference/workloads/optimizers.md. */
#include "engine/checks/optimizer.h"
#include "results/records/metrics.h"
#include "runners/workloads/operations/optimizer_operands.h"
#include "runners/workloads/params.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { JUDGED_STEPS = 3, SKIPPED_CALL = 1, DRIFT_STEPS = 100 };

static const double GRAD_SCALE = 1024;
static const double MUON_UPDATE_LIMIT = 0.1, MUON_ENTRY_LIMIT = 0.4;
static const double MUON_SCRATCH_BYTES = 160;      /* For each element of the largest parameter. */
static const double QUICK_DRIFT_WORK = 0x1p22;     /* Elements, and flops, in one step. */
static const double GOLDEN_SECTION = 0.6180339887; /* Its multiples scatter evenly in [0, 1). */

/* An attribute whose default depends on the algorithm. Its definition reads and checks it. */
#define OPTION(name)                                                                               \
    { name, TL_ATTR_TEXT, "auto", .help = "as in PyTorch; auto is its default" }

static const tl_attr_spec params_spec[] = {
    {"algorithm", TL_ATTR_TEXT, "adam", "the optimizer", .choices = "adam adamw sgd adagrad muon"},
    {"tensors", TL_ATTR_INT, "1", "parameters in the list", .min = 0, .max = 100000},
    {"size", TL_ATTR_INT, "1024", "elements in each", .min = 0, .max = 0x1p40},
    {"shapes", TL_ATTR_TEXT, "equal", "ragged has sizes from 0 to 'size'; a model has its own",
     .choices = "equal ragged " TL_OPTIMIZER_MODELS},
    {"rows", TL_ATTR_INT, "0", "makes matrices; 0 is vectors, or as square as can be where needed",
     .min = 0, .max = 0x1p40},
    {"grad_layout", TL_ATTR_TEXT, "same", "how a gradient lies beside its parameter",
     .choices = "same transposed"},
    {"dtype", TL_ATTR_TEXT, "f32", "element type", .choices = "f32 f64 bf16 f16"},
    TL_OPTIMIZER_PATH_ATTRS,
    {"step", TL_ATTR_INT, "0", "steps that the state has behind it", .min = 0, .max = 1 << 23},
    {"amp", TL_ATTR_BOOL, "false",
     .help = "with grad_scale and found_inf; one judged step is skipped"},
    {"device_lr", TL_ATTR_BOOL, "false", .help = "the learning rate is a tensor, and changes"},
    {"drift", TL_ATTR_TEXT, "auto", "store the drift over 100 steps; auto does where that is quick",
     .choices = "auto true false"},
    {"lr", TL_ATTR_FLOAT, "0.1", "learning rate", .min = 1e-4, .max = 1},
    OPTION("weight_decay"),
    OPTION("betas"),
    OPTION("eps"),
    OPTION("amsgrad"),
    OPTION("maximize"),
    OPTION("momentum"),
    OPTION("dampening"),
    OPTION("nesterov"),
    OPTION("lr_decay"),
    OPTION("initial_accumulator_value"),
    OPTION("ns_steps"),
    OPTION("adjust_lr_fn"),
    {0}};

static bool is_option(const tl_attr_spec *spec) {
    return !spec->choices && strcmp(spec->initial, "auto") == 0;
}

static bool is_model(const tl_attrs *params) {
    return !tl_param_is(params, "shapes", "equal") && !tl_param_is(params, "shapes", "ragged");
}

static bool pass_on(const tl_attrs *params, const tl_op_def *def, tl_attrs *given, tl_error *err) {
    for (const tl_attr_spec *spec = params_spec; spec->name; spec++)
        if (is_option(spec) && !tl_param_is(params, spec->name, "auto") &&
            !tl_attrs_parse(given, def->attrs, spec->name, tl_attrs_text(params, spec->name), err))
            return false;
    /* Beside a tensor the attribute keeps its default, so that using it is a fault that shows. */
    return (tl_attrs_bool(params, "device_lr") ||
            tl_attrs_set(given, tl_attrs_find(params, "lr"), err)) &&
           tl_attrs_set(given, tl_attrs_find(params, "fused"), err) &&
           (tl_param_is(params, "algorithm", "muon") ||
            tl_attrs_set(given, tl_attrs_find(params, "foreach"), err));
}

/* Clear the step afterwards, even if this fails. */
static bool begin_step(tl_optimizer_step *s, const tl_attrs *params, tl_error *err) {
    *s = (tl_optimizer_step){0};
    const tl_op_def *def = tl_op_def_find(tl_attrs_text(params, "algorithm"), err);
    if (!def) return false;
    tl_attrs *given = tl_attrs_new();
    if (!given) return tl_fail_memory(err);
    const bool ok = pass_on(params, def, given, err) && tl_optimizer_step_begin(s, def, given, err);
    tl_attrs_free(given);
    return ok || tl_fail_within(err, "%s", def->name);
}

static int64_t squarest_rows(int64_t size) {
    int64_t rows = (int64_t)sqrt((double)size);
    while (rows > 1 && size % rows) rows--;
    return rows ? rows : 1;
}

static bool describe_param(const tl_attrs *params, int64_t index, tl_tensor *param, tl_error *err) {
    const tl_dtype dtype = tl_param_dtype(params);
    int64_t shape[4], size = tl_attrs_int(params, "size"), rows = tl_attrs_int(params, "rows");
    if (is_model(params)) {
        const int rank = tl_model_shape(tl_attrs_text(params, "shapes"), (size_t)index, shape);
        return tl_tensor_init(param, dtype, rank, shape, err);
    }
    if (rows && size % rows)
        return tl_fail(err, TL_E_INPUT, "give a 'rows' that divides 'size'",
                       "%" PRId64 " elements do not make %" PRId64 " rows", size, rows);
    /* The whole size first, then nothing, then scattered sizes. */
    if (tl_param_is(params, "shapes", "ragged") && index > 0)
        size = (int64_t)(fmod((double)(index - 1) * GOLDEN_SECTION, 1) * (double)size);
    if (!rows && !tl_param_is(params, "algorithm", "muon") &&
        tl_param_is(params, "grad_layout", "same"))
        return tl_tensor_init(param, dtype, 1, &size, err);
    if (!rows) rows = squarest_rows(size);
    if (size < rows) return tl_tensor_init(param, dtype, 2, (int64_t[]){0, 1}, err);
    return tl_tensor_init(param, dtype, 2, (int64_t[]){rows, size / rows}, err);
}

/* Two of an iteration's three products are symmetric, and need only half of their entries. */
static double muon_flops(const tl_optimizer *o, const tl_tensor *param) {
    const double m = fmin((double)param->shape[0], (double)param->shape[1]);
    return o->ns_steps * m * (3 * (double)tl_tensor_elements(param) + m * m);
}

static bool count_cost(const tl_attrs *params, const tl_optimizer_step *s, tl_cost *cost,
                       tl_error *err) {
    double written = 0, largest = 0;
    for (size_t role = TL_ROLE_PARAM; role < s->roles.count; role++)
        written += !s->roles.at[role].is_count;
    *cost = (tl_cost){.size = sizeof *cost, .traffic = TL_TRAFFIC_UPDATE, .precision = TL_F32};
    for (int64_t i = 0; i < tl_attrs_int(params, "tensors"); i++) {
        tl_tensor param;
        if (!describe_param(params, i, &param, err)) return false;
        const double bytes = (double)tl_tensor_span(&param);
        cost->bytes += (2 * written + 1) * bytes;
        cost->tensors += (written + 1) * bytes;
        cost->items += (double)tl_tensor_elements(&param);
        if (s->o.algorithm != TL_MUON) continue;
        cost->flops += muon_flops(&s->o, &param);
        cost->precision = TL_BF16; /* That of its iteration. */
        largest = fmax(largest, (double)tl_tensor_elements(&param));
    }
    /* The outputs, a copy of the inputs, and Muon's matrices in double. */
    cost->scratch = 2 * cost->tensors + MUON_SCRATCH_BYTES * largest;
    return true;
}

/* A model decides how many tensors there are, and `size` becomes their mean. */
static bool plan_model(tl_attrs *params, tl_error *err) {
    if (tl_param_is(params, "algorithm", "muon"))
        return tl_fail(err, TL_E_INPUT, "give 'size' and 'rows' in place of 'shapes'",
                       "Muon takes 2-D parameters only, and %s has others",
                       tl_attrs_text(params, "shapes"));
    int64_t count = 0, elements = 0;
    for (tl_tensor param; describe_param(params, count, &param, err) && param.rank; count++)
        elements += tl_tensor_elements(&param);
    return tl_attrs_set_int(params, "tensors", count, err) &&
           tl_attrs_set_int(params, "size", count ? elements / count : 0, err);
}

/* So that 0.10 and 0.1 name one case. */
static bool respell_options(tl_attrs *params, const tl_attrs *attrs, tl_error *err) {
    char text[32];
    for (const tl_attr_spec *spec = params_spec; spec->name; spec++)
        if (is_option(spec) && !tl_param_is(params, spec->name, "auto") &&
            !tl_attrs_set_text(params, spec->name,
                               tl_attr_format(tl_attrs_find(attrs, spec->name), text), err))
            return false;
    return true;
}

static bool plan_step(tl_attrs *params, const tl_optimizer_step *s, tl_cost *cost, tl_error *err) {
    if (!respell_options(params, s->attrs, err)) return false;
    if (s->o.momentum >= 1)
        return tl_fail(err, TL_E_INPUT, "give a momentum below 1",
                       "with this momentum the state would grow without bound while it is timed");
    if (is_model(params) && !plan_model(params, err)) return false;
    return count_cost(params, s, cost, err);
}

static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    tl_optimizer_step s;
    const bool ok = begin_step(&s, params, err) && plan_step(params, &s, cost, err);
    tl_optimizer_step_clear(&s);
    return ok;
}

static bool declare_tensors(tl_case *c, const tl_optimizer_step *s, tl_error *err) {
    const tl_attrs *params = tl_case_params(c);
    for (int64_t i = 0; i < tl_attrs_int(params, "tensors"); i++) {
        char label[24];
        snprintf(label, sizeof label, "%" PRId64, i);
        tl_tensor param, grad;
        if (!describe_param(params, i, &param, err)) return false;
        grad = param;
        if (tl_param_is(params, "grad_layout", "transposed") && param.rank >= 2) {
            grad.strides[0] = param.strides[1];
            grad.strides[1] = param.strides[1] * param.shape[0];
        }
        if (!tl_optimizer_step_declare(s, c, label, &param, &grad, err)) return false;
    }
    const bool wanted[] = {[TL_OPTIMIZER_GRAD_SCALE] = tl_attrs_bool(params, "amp"),
                           [TL_OPTIMIZER_FOUND_INF] = tl_attrs_bool(params, "amp"),
                           [TL_OPTIMIZER_LR] = tl_attrs_bool(params, "device_lr")};
    return tl_optimizer_declare_scalars(c, wanted, err);
}

static void fill_scalars(const tl_case *c, const tl_optimizer *o) {
    const int call = tl_case_call(c);
    const double values[] = {
        [TL_OPTIMIZER_GRAD_SCALE] = call > SKIPPED_CALL ? GRAD_SCALE / 2 : GRAD_SCALE,
        [TL_OPTIMIZER_FOUND_INF] = call == SKIPPED_CALL,
        [TL_OPTIMIZER_LR] = tl_attrs_float(tl_case_params(c), "lr") * (1 + 0.25 * call)};
    for (int i = 0; i < TL_OPTIMIZER_SCALARS; i++)
        if (o->scalars[i]) *(float *)tl_tensor_address(o->scalars[i]) = (float)values[i];
}

static bool wants_drift(const tl_attrs *params, const tl_optimizer_step *s) {
    if (!tl_param_is(params, "drift", "auto")) return tl_param_is(params, "drift", "true");
    tl_cost cost;
    return count_cost(params, s, &cost, &(tl_error){0}) && cost.items <= QUICK_DRIFT_WORK &&
           cost.flops <= QUICK_DRIFT_WORK;
}

static bool add_step(tl_case *c, tl_optimizer_step *s, tl_error *err) {
    const tl_attrs *params = tl_case_params(c);
    if (!declare_tensors(c, s, err) || !tl_optimizer_step_bind(s, c, NULL, err)) return false;
    fill_scalars(c, &s->o); /* The state is made to suit them. */
    tl_optimizer_fill_state(&s->o, tl_case_seed(c), tl_attrs_int(params, "step"));
    tl_optimizer_fill_gradients(&s->o, tl_case_seed(c), 0);
    tl_case_series(c, JUDGED_STEPS + tl_attrs_bool(params, "amp"),
                   wants_drift(params, s) ? DRIFT_STEPS : 0);
    return tl_case_step(c, &s->op, err);
}

static bool setup(tl_case *c, tl_error *err) {
    tl_optimizer_step s;
    const bool ok = begin_step(&s, tl_case_params(c), err) && add_step(c, &s, err);
    tl_optimizer_step_clear(&s);
    return ok;
}

static bool bind_step(tl_optimizer_step *s, const tl_case *c, const tl_tensor_list *outputs,
                      tl_error *err) {
    return begin_step(s, tl_case_params(c), err) && tl_optimizer_step_bind(s, c, outputs, err);
}

static bool renew(tl_case *c, tl_error *err) {
    tl_optimizer_step s;
    const bool ok = bind_step(&s, c, NULL, err);
    if (ok) {
        fill_scalars(c, &s.o);
        tl_optimizer_fill_gradients(&s.o, tl_case_seed(c), tl_case_call(c));
    }
    tl_optimizer_step_clear(&s);
    return ok;
}

/* Each is far below the error of a step that was not made. */
static double limit_in_last_places(const tl_case *c, const tl_optimizer *o) {
    const tl_attrs *params = tl_case_params(c);
    /* PyTorch's 1 - beta^step cancels, and for f64 it has no wider type to do so in. */
    if (tl_param_is(params, "dtype", "f64")) return 32 + 2 / (1 - fmax(o->beta1, o->beta2));
    if (tl_param_is(params, "dtype", "f32")) return 32;
    return o->fused ? 3 : 8; /* PyTorch's separate operations each round to the dtype. */
}

static void record(const tl_case *c, tl_verdict *verdict, const char *name,
                   tl_optimizer_worst worst, double limit) {
    char where[96];
    snprintf(where, sizeof where, "step %d, tensor %zu, element %" PRId64, tl_case_call(c) + 1,
             worst.parameter, worst.element);
    tl_verdict_measure(verdict, name, worst.value, limit, where);
}

static bool record_all(const tl_case *c, const tl_optimizer *o, const tl_optimizer_errors *errors,
                       tl_verdict *verdict, tl_error *err) {
    if (errors->least_move < TL_OPTIMIZER_LEAST_MOVE)
        return tl_fail(err, TL_E_INPUT, "use milder options, or a wider dtype",
                       "step %d moves a parameter by only %.3g units in the last place, so doing "
                       "nothing could pass",
                       tl_case_call(c) + 1, errors->least_move);
    if (o->algorithm == TL_MUON) {
        record(c, verdict, "update", errors->update, MUON_UPDATE_LIMIT);
        record(c, verdict, "entry", errors->entry, MUON_ENTRY_LIMIT);
    } else {
        record(c, verdict, "param", errors->param, limit_in_last_places(c, o));
    }
    if (o->slots[TL_SLOT_MEAN] || o->slots[TL_SLOT_SQUARES])
        record(c, verdict, "state", errors->state, limit_in_last_places(c, o));
    if (errors->count.value != 0)
        tl_verdict_wrong(verdict, "after step %d, the step count of tensor %zu is off by %g",
                         tl_case_call(c) + 1, errors->count.parameter, errors->count.value);
    return true;
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    tl_optimizer_step before, after = {0};
    tl_optimizer_errors errors;
    const bool ok = bind_step(&before, c, NULL, err) && bind_step(&after, c, outputs, err) &&
                    tl_optimizer_measure(&before.o, &after.o, &errors, err) &&
                    record_all(c, &before.o, &errors, verdict, err);
    tl_optimizer_step_clear(&after);
    tl_optimizer_step_clear(&before);
    return ok;
}

static bool drift(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    tl_optimizer_step before, after = {0};
    double value;
    const bool ok = bind_step(&before, c, NULL, err) && bind_step(&after, c, outputs, err) &&
                    tl_optimizer_drift(&before.o, &after.o, DRIFT_STEPS, &value, err);
    if (ok) tl_verdict_measure(verdict, TL_FIGURE_DRIFT, value, INFINITY, NULL);
    tl_optimizer_step_clear(&after);
    tl_optimizer_step_clear(&before);
    return ok;
}

const tl_workload tl_workload_optimizer = {
    .size = sizeof(tl_workload),
    .abi = TL_WORKLOAD_ABI,
    .name = "optimizer",
    .summary = "one step of Adam, AdamW, SGD, Adagrad or Muon on a list of tensors",
    .params = params_spec,
    .axis = "size",
    .item = "element",
    .plan = plan,
    .setup = setup,
    .judge = judge,
    .figures = "param state update entry",
    .renew = renew,
    .drift = drift};
