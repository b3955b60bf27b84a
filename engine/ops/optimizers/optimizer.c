/* The optimizers' definitions and attributes. */
#include "engine/ops/optimizers/optimizer.h"
#include "engine/ops/optimizers/optimizer_names.h"
#include <stdio.h>
#include <string.h>

#define NUMBER(name, initial, help)                                                                \
    { name, TL_ATTR_FLOAT, initial, help, .min = 0, .max = 1e30 }
#define FLAG(name, initial, text)                                                                  \
    { name, TL_ATTR_BOOL, initial, .help = (text) }
#define LR(initial) NUMBER("lr", initial, "learning rate")
#define WEIGHT_DECAY(initial) NUMBER("weight_decay", initial, "weight decay")
#define EPS(initial) NUMBER("eps", initial, "keeps the divisor from zero")
#define COMMON FLAG("maximize", "false", "climb the gradient"), TL_OPTIMIZER_PATH_ATTRS
#define ADAM                                                                                       \
    LR("0.001"), {"betas", TL_ATTR_TEXT, "0.9,0.999", .help = "decay rates of the two averages"},  \
        EPS("1e-8"), FLAG("amsgrad", "false", "divide by the largest average of squares so far"),  \
        COMMON

static const tl_attr_spec adam_attrs[] = {
    ADAM, WEIGHT_DECAY("0"), FLAG("decoupled_weight_decay", "false", "decay as adamw does"), {0}};

static const tl_attr_spec adamw_attrs[] = {ADAM, WEIGHT_DECAY("0.01"), {0}};

static const tl_attr_spec sgd_attrs[] = {LR("0.001"),
                                         NUMBER("momentum", "0", "momentum factor"),
                                         {"dampening", TL_ATTR_FLOAT, "0",
                                          "share of a gradient that the momentum leaves out",
                                          .min = 0, .max = 1},
                                         WEIGHT_DECAY("0"),
                                         FLAG("nesterov", "false", "Nesterov momentum"),
                                         COMMON,
                                         {0}};

static const tl_attr_spec adagrad_attrs[] = {
    LR("0.01"),
    NUMBER("lr_decay", "0", "decay of the learning rate"),
    WEIGHT_DECAY("0"),
    NUMBER("initial_accumulator_value", "0", "what the state 'sum' starts from"),
    EPS("1e-10"),
    COMMON,
    {0}};

static const tl_attr_spec muon_attrs[] = {
    LR("0.001"),
    WEIGHT_DECAY("0.1"),
    NUMBER("momentum", "0.95", "momentum factor"),
    FLAG("nesterov", "true", "Nesterov momentum"),
    {"ns_coefficients", TL_ATTR_TEXT, "3.4445,-4.775,2.0315",
     .help = "coefficients of the Newton-Schulz polynomial"},
    EPS("1e-7"),
    {"ns_steps", TL_ATTR_INT, "5", "Newton-Schulz iterations", .min = 0, .max = 99},
    {"adjust_lr_fn", TL_ATTR_TEXT, "original", "how the shape changes the learning rate",
     .choices = "original match_rms_adamw spectral_unclamped none"},
    FLAG("fused", "true", "has no effect: Muon has one path"),
    {0}};

/* Reads "1,2" or "(1, 2)". */
static bool read_numbers(const tl_attrs *attrs, const char *name, double *numbers, int count,
                         tl_error *err) {
    const tl_attr_spec specs[] = {{name, TL_ATTR_FLOAT, .min = -1e30, .max = 1e30}, {0}};
    const char *text = tl_attrs_text(attrs, name), *at = text + strspn(text, "([ ");
    tl_attrs *parsed = tl_attrs_new();
    if (!parsed) return tl_fail_memory(err);
    bool ok = true;
    for (int i = 0, used = 0; ok && i < count; i++, at += used) {
        char word[64];
        ok = sscanf(at, i ? " , %63[^], )]%n" : "%63[^], )]%n", word, &used) == 1 &&
             tl_attrs_parse(parsed, specs, name, word, err);
        numbers[i] = tl_attrs_float(parsed, name);
        if (!ok) used = 0;
    }
    tl_attrs_free(parsed);
    return (ok && !at[strspn(at, ")] ")]) ||
           tl_fail(err, TL_E_INPUT, "separate them with commas",
                   "'%s' takes %d numbers, not '%.100s'", name, count, text);
}

static bool read_betas(const tl_attrs *attrs, tl_optimizer *o, tl_error *err) {
    double betas[2];
    if (!read_numbers(attrs, "betas", betas, 2, err)) return false;
    for (int i = 0; i < 2; i++)
        if (betas[i] < 0 || betas[i] >= 1)
            return tl_fail(err, TL_E_INPUT, "give 'betas' from 0 to just below 1, as in 0.9,0.999",
                           "beta%d is %g, outside [0, 1)", i + 1, betas[i]);
    o->beta1 = betas[0];
    o->beta2 = betas[1];
    return true;
}

static tl_algorithm algorithm_of(const char *name) {
    if (strcmp(name, "sgd") == 0) return TL_SGD;
    if (strcmp(name, "adagrad") == 0) return TL_ADAGRAD;
    return strcmp(name, "muon") == 0 ? TL_MUON : TL_ADAM;
}

bool tl_optimizer_read_attrs(const char *name, const tl_attrs *attrs, tl_optimizer *o,
                             tl_error *err) {
    const tl_algorithm algorithm = algorithm_of(name);
    *o = (tl_optimizer){
        .algorithm = algorithm,
        .lr = tl_attrs_float(attrs, "lr"),
        .weight_decay = tl_attrs_float(attrs, "weight_decay"),
        .eps = tl_attrs_float(attrs, "eps"),
        .momentum = tl_attrs_float(attrs, "momentum"),
        .dampening = tl_attrs_float(attrs, "dampening"),
        .lr_decay = tl_attrs_float(attrs, "lr_decay"),
        .initial_sum = tl_attrs_float(attrs, "initial_accumulator_value"),
        .fused = tl_attrs_bool(attrs, "fused"),
        .decoupled = strcmp(name, "adamw") == 0 || algorithm == TL_MUON ||
                     tl_attrs_bool(attrs, "decoupled_weight_decay"),
        .amsgrad = tl_attrs_bool(attrs, "amsgrad"),
        .maximize = tl_attrs_bool(attrs, "maximize"),
        .nesterov = tl_attrs_bool(attrs, "nesterov"),
        .ns_steps = (int)tl_attrs_int(attrs, "ns_steps"),
        .match_rms_adamw = strcmp(tl_attrs_text(attrs, "adjust_lr_fn"), "match_rms_adamw") == 0,
        .spectral_unclamped =
            strcmp(tl_attrs_text(attrs, "adjust_lr_fn"), "spectral_unclamped") == 0};
    if (algorithm == TL_ADAM) return read_betas(attrs, o, err);
    if (algorithm == TL_MUON)
        return read_numbers(attrs, "ns_coefficients", o->ns_coefficients, 3, err);
    return !o->nesterov || (o->momentum > 0 && o->dampening == 0) ||
           tl_fail(err, TL_E_INPUT, "set 'momentum' above 0, and leave 'dampening' at 0",
                   "nesterov needs momentum and no dampening");
}

size_t tl_optimizer_list_states(const tl_optimizer *o, tl_optimizer_state *states, int *slots) {
    const bool adam = o->algorithm == TL_ADAM, adagrad = o->algorithm == TL_ADAGRAD;
    const bool momentum = o->algorithm == TL_SGD && o->momentum != 0;
    const struct {
        bool wanted;
        int slot;
        tl_optimizer_state state;
    } all[] = {{adam || adagrad || momentum, -1, {"step", 0, true}},
               {adam, TL_SLOT_MEAN, {"exp_avg", 0, false}},
               {adam, TL_SLOT_SQUARES, {"exp_avg_sq", 0, false}},
               {o->amsgrad, TL_SLOT_PEAK, {"max_exp_avg_sq", 0, false}},
               {momentum || o->algorithm == TL_MUON, TL_SLOT_MEAN, {"momentum_buffer", 0, false}},
               {adagrad, TL_SLOT_SQUARES, {"sum", o->initial_sum, false}}};
    size_t count = 0;
    for (size_t i = 0; i < TL_COUNT(all); i++) {
        if (!all[i].wanted) continue;
        slots[count] = all[i].slot;
        states[count++] = all[i].state;
    }
    return count;
}

bool tl_optimizer_states(const char *name, const tl_attrs *attrs,
                         tl_optimizer_state states[TL_OPTIMIZER_MOST_STATES], size_t *count,
                         tl_error *err) {
    const tl_op_def *def = tl_op_def_find(name, err);
    if (!def) return false;
    if (def->arrange != tl_optimizer_arrange)
        return tl_fail(err, TL_E_INPUT, "use adam, adamw, sgd, adagrad or muon",
                       "%s is not an optimizer", name);
    tl_attrs *complete = tl_attrs_complete(attrs, def->attrs, err);
    tl_optimizer o;
    int slots[TL_OPTIMIZER_MOST_STATES];
    const bool ok = complete && tl_optimizer_read_attrs(name, complete, &o, err);
    if (ok) *count = tl_optimizer_list_states(&o, states, slots);
    tl_attrs_free(complete);
    return ok;
}

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    (void)outputs;
    *count = 0;
    tl_optimizer o;
    return tl_optimizer_read(op, &o, err) && tl_optimizer_check_tensors(&o, NULL, err);
}

static const char *const no_names[] = {NULL};

static const tl_lookalike lookalikes[] = {{"lr", "lr learning_rate"},
                                          {"grad_scale", "grad_scal* loss_scale scale"},
                                          {"found_inf", "found_inf*"},
                                          {0}};

#define DEFINITION(name, summary, attrs)                                                           \
    {                                                                                              \
        sizeof(tl_op_def), name, summary, attrs, no_names, no_names,                               \
            .describe = describe, .lookalikes = lookalikes, .arrange = tl_optimizer_arrange        \
    }

const tl_op_def tl_op_adam = DEFINITION("adam", "a step of Adam on a list of tensors", adam_attrs);
const tl_op_def tl_op_adamw =
    DEFINITION("adamw", "a step of Adam with decoupled weight decay", adamw_attrs);
const tl_op_def tl_op_sgd =
    DEFINITION("sgd", "a step of gradient descent, with or without momentum", sgd_attrs);
const tl_op_def tl_op_adagrad =
    DEFINITION("adagrad", "a step of Adagrad on a list of tensors", adagrad_attrs);
const tl_op_def tl_op_muon =
    DEFINITION("muon", "a step of Muon: momentum made orthogonal, for matrices", muon_attrs);
