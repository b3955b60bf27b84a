/* The attention and rope workloads. See docs/reference/workloads/attention.md. */
#include "engine/checks/attention.h"
#include "engine/base/random.h"
#include "runners/workloads/params.h"

#include <math.h>
#include <string.h>
#include <trueline/attention.h>
#include <trueline/workload.h>

enum { MOST_INPUTS = 6, MOST_OUTPUTS = 2, USUAL_WINDOW = 128, USUAL_DOCUMENTS = 4 };

/* A case's operation, on tensors that have no memory until `declare`. */
typedef struct step {
    tl_op op;
    tl_attrs *attrs;
    const tl_op_def *def;
    const char *names[MOST_INPUTS];
    tl_tensor inputs[MOST_INPUTS], outputs[MOST_OUTPUTS];
    tl_tensor *reads[MOST_INPUTS], *writes[MOST_OUTPUTS];
} step;

/* Of a parameter for which 0 means the same as another. */
static int64_t size_or(const tl_attrs *params, const char *name, const char *other) {
    return tl_attrs_int(params, tl_attrs_int(params, name) ? name : other);
}

/* Parameters that have an attribute's name pass on to the operation. */
static bool begin(step *s, const char *op, const tl_attrs *params, tl_error *err) {
    *s = (step){.attrs = tl_attrs_new(), .def = tl_op_def_find(op, err)};
    s->op = (tl_op){sizeof s->op, op, s->attrs, .inputs.at = s->reads, .outputs.at = s->writes};
    bool ok = s->def && (s->attrs || tl_fail_memory(err));
    for (size_t i = 0; ok && s->def->attrs[i].name; i++) {
        const tl_attr *given = tl_attrs_find(params, s->def->attrs[i].name);
        ok = !given || tl_attrs_set(s->attrs, given, err);
    }
    return ok;
}

static bool add_input(step *s, const char *name, tl_dtype dtype, int rank, const int64_t *shape,
                      tl_error *err) {
    const size_t at = s->op.inputs.count++;
    s->names[at] = name;
    return tl_tensor_init(s->reads[at] = &s->inputs[at], dtype, rank, shape, err);
}

static bool describe_outputs(step *s, tl_error *err) {
    return s->def->describe(&s->op, s->outputs, &s->op.outputs.count, err);
}

static tl_cost cost_of(const step *s) {
    tl_cost cost = {.size = sizeof cost, .precision = TL_F32};
    for (size_t i = 0; i < s->op.inputs.count; i++)
        cost.tensors += (double)tl_tensor_span(&s->inputs[i]);
    cost.tensors += (double)tl_tensor_span(s->outputs);
    cost.scratch = 2 * sizeof(double) * (double)tl_tensor_elements(s->outputs);
    cost.bytes = cost.scratch > 0 ? cost.tensors : 0;
    cost.items = (double)s->outputs->shape[0] * (double)s->outputs->shape[2];
    return cost;
}

static bool declare(tl_case *c, step *s, tl_error *err) {
    for (size_t i = 0; i < s->op.inputs.count; i++)
        if (!(s->reads[i] = tl_case_input(c, s->names[i], &s->inputs[i], err))) return false;
    for (size_t i = 0; i < s->op.outputs.count; i++)
        if (!(s->writes[i] = tl_case_output(c, s->def->outputs[i], &s->outputs[i], err)))
            return false;
    tl_tensor exact, sizes;
    return tl_tensor_init(&exact, TL_F64, 4, s->outputs->shape, err) &&
           tl_tensor_init(&sizes, TL_F64, 3, s->outputs->shape, err) &&
           tl_case_private(c, "exact", &exact, err) && tl_case_private(c, "sizes", &sizes, err) &&
           tl_case_step(c, &s->op, err);
}

static void measure(tl_case *c, const tl_tensor_list *outputs, double limit, tl_verdict *verdict) {
    char where[96];
    const double error =
        tl_attention_error(tl_tensor_list_find(outputs, "out"), tl_case_find(c, "exact")->data,
                           tl_case_find(c, "sizes")->data, where);
    tl_verdict_measure(verdict, "error", error, limit, where);
}

static bool check_attention(const tl_attrs *params, tl_error *err) {
    if (tl_attrs_int(params, "window") != USUAL_WINDOW && !tl_param_is(params, "mask", "window"))
        return tl_fail(err, TL_E_INPUT, "add mask: window", "window has no effect on this mask");
    if (!tl_param_is(params, "mask", "document"))
        return tl_attrs_int(params, "documents") == USUAL_DOCUMENTS ||
               tl_fail(err, TL_E_INPUT, "add mask: document",
                       "documents has no effect on this mask");
    return (!tl_attrs_int(params, "page_size") && !tl_attrs_int(params, "queries")) ||
           tl_fail(err, TL_E_INPUT, "leave out page_size and queries",
                   "a document mask is for whole sequences");
}

static bool describe_attention(const tl_attrs *params, step *s, tl_error *err) {
    const int64_t batch = tl_attrs_int(params, "batch"), seq = tl_attrs_int(params, "seq");
    const int64_t dim = tl_attrs_int(params, "dim"), page_size = tl_attrs_int(params, "page_size");
    const int64_t pages = page_size ? (seq + page_size - 1) / page_size : 1;
    const int64_t q[] = {batch, tl_attrs_int(params, "heads"), size_or(params, "queries", "seq"),
                         dim};
    const int64_t kv[] = {batch * pages, size_or(params, "kv_heads", "heads"),
                          size_or(params, "page_size", "seq"), dim};
    const bool has_documents = tl_param_is(params, "mask", "document");
    const bool has_lengths = page_size && seq % page_size;
    const char *extras = has_documents ? "documents"
                         : has_lengths ? "pages,lengths"
                         : page_size   ? "pages"
                                       : "";
    const tl_dtype dtype = tl_param_dtype(params);
    return begin(s, "attention", params, err) && check_attention(params, err) &&
           (tl_param_is(params, "mask", "window") ||
            tl_attrs_set_int(s->attrs, "window", 0, err)) &&
           tl_attrs_set_text(s->attrs, "align", "end", err) &&
           tl_attrs_set_text(s->attrs, "extras", extras, err) &&
           add_input(s, "q", dtype, 4, q, err) && add_input(s, "k", dtype, 4, kv, err) &&
           add_input(s, "v", dtype, 4, kv, err) &&
           (!has_documents || add_input(s, "documents", TL_I32, 1, &seq, err)) &&
           (!page_size || add_input(s, "pages", TL_I32, 2, (int64_t[]){batch, pages}, err)) &&
           (!has_lengths || add_input(s, "lengths", TL_I32, 1, &batch, err)) &&
           describe_outputs(s, err);
}

/* The pairs of a query and a key, among the first `tokens`, that a window leaves. */
static double pairs_in_window(double tokens, double window) {
    const double ramp = fmin(fmax(tokens, 0), window);
    return ramp * (ramp + 1) / 2 + fmax(tokens - window, 0) * window;
}

static bool plan_attention(tl_attrs *params, tl_cost *cost, tl_error *err) {
    step s;
    const bool ok = describe_attention(params, &s, err);
    tl_attrs_free(s.attrs);
    if (!ok) return false;
    const double keys = (double)tl_attrs_int(params, "seq"), queries = (double)s.outputs->shape[2];
    const double window =
        tl_param_is(params, "mask", "window") ? (double)tl_attrs_int(params, "window") : keys;
    double pairs = queries * keys;
    if (tl_param_is(params, "mask", "document"))
        pairs /= (double)tl_attrs_int(params, "documents");
    else if (!tl_param_is(params, "mask", "none"))
        pairs = pairs_in_window(keys, window) - pairs_in_window(keys - queries, window);
    *cost = cost_of(&s);
    cost->traffic = TL_TRAFFIC_READ;
    cost->precision = tl_param_dtype(params);
    /* What a mask function hides is unknown. */
    const bool is_known = !*tl_attrs_text(params, "mask_mod");
    const double unread = is_known ? fmax(0, 1 - (queries + window - 1) / fmax(keys, 1)) : 1;
    cost->bytes = fmax(0, cost->bytes - 2 * unread * (double)tl_tensor_span(&s.inputs[1]));
    if (is_known)
        cost->flops =
            4 * pairs * (double)tl_tensor_batch_count(s.outputs, 2) * (double)s.outputs->shape[3];
    return true;
}

/* Documents are of one length, and pages are shuffled. */
static void fill_extra(const tl_case *c, const char *name, const tl_tensor *tensor) {
    const int64_t seq = tl_attrs_int(tl_case_params(c), "seq");
    const int64_t documents = tl_attrs_int(tl_case_params(c), "documents");
    tl_random random = tl_random_for(tl_case_seed(c), MOST_INPUTS);
    int32_t *values = tensor->data;
    for (int64_t i = 0; i < tl_tensor_elements(tensor); i++) {
        if (strcmp(name, "pages") == 0) {
            const int64_t other = (int64_t)tl_random_below(&random, (uint64_t)i + 1);
            values[i] = values[other];
            values[other] = (int32_t)i;
        } else {
            values[i] = (int32_t)(strcmp(name, "lengths") == 0 ? seq : i * documents / seq);
        }
    }
}

static bool setup_attention(tl_case *c, tl_error *err) {
    step s;
    bool ok = describe_attention(tl_case_params(c), &s, err) && declare(c, &s, err);
    for (size_t i = 0; ok && i < s.op.inputs.count; i++) {
        if (i < 3)
            tl_attention_fill(s.reads[i], i < 2 ? 2 : 1, tl_case_seed(c), i);
        else
            fill_extra(c, s.names[i], s.reads[i]);
    }
    ok = ok && tl_attention_expect(&s.op, tl_case_find(c, "exact")->data,
                                   tl_case_find(c, "sizes")->data, err);
    tl_attrs_free(s.attrs);
    return ok;
}

static bool judge_attention(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                            tl_error *err) {
    (void)err;
    const tl_attrs *params = tl_case_params(c);
    const double terms = (double)(tl_attrs_int(params, "seq") + tl_attrs_int(params, "dim"));
    measure(c, outputs, tl_param_dtype(params) == TL_F32 ? 32 + 2 * sqrt(terms) : 4, verdict);
    const tl_tensor *info = tl_tensor_list_find(outputs, "info");
    for (int64_t b = 0; info && b < info->shape[0]; b++)
        if (((const int32_t *)tl_tensor_address(info))[b] != TL_ATTENTION_OK)
            tl_verdict_wrong(verdict, "info is not zero, though every page is in range");
    return true;
}

static bool describe_rope(const tl_attrs *params, step *s, tl_error *err) {
    const int64_t x[] = {tl_attrs_int(params, "batch"), tl_attrs_int(params, "heads"),
                         tl_attrs_int(params, "seq"), tl_attrs_int(params, "dim")};
    return begin(s, "rope", params, err) && add_input(s, "x", tl_param_dtype(params), 4, x, err) &&
           (!tl_attrs_bool(params, "positions") ||
            add_input(s, "positions", TL_I32, 2, (int64_t[]){x[0], x[2]}, err)) &&
           describe_outputs(s, err);
}

static bool plan_rope(tl_attrs *params, tl_cost *cost, tl_error *err) {
    step s;
    const bool ok = describe_rope(params, &s, err);
    tl_attrs_free(s.attrs);
    if (ok) *cost = cost_of(&s);
    return ok;
}

static bool setup_rope(tl_case *c, tl_error *err) {
    step s;
    const bool ok = describe_rope(tl_case_params(c), &s, err) && declare(c, &s, err);
    if (ok) {
        tl_attention_fill(s.reads[0], 1, tl_case_seed(c), 0);
        tl_random random = tl_random_for(tl_case_seed(c), 1);
        for (int64_t i = 0; s.reads[1] && i < tl_tensor_elements(s.reads[1]); i++)
            ((int32_t *)s.reads[1]->data)[i] = (int32_t)tl_random_below(&random, 1 << 17);
        tl_rope_expect(&s.op, tl_case_find(c, "exact")->data, tl_case_find(c, "sizes")->data);
    }
    tl_attrs_free(s.attrs);
    return ok;
}

static bool judge_rope(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                       tl_error *err) {
    (void)err;
    measure(c, outputs, tl_param_dtype(tl_case_params(c)) == TL_F32 ? 8 : 2, verdict);
    return true;
}

/* clang-format off */
#define SHAPE_PARAMS                                                                               \
    {"batch", TL_ATTR_INT, "1", "sequences", .max = 0x1p30},                                       \
    {"heads", TL_ATTR_INT, "8", "heads of each", .max = 0x1p30},                                   \
    {"seq", TL_ATTR_INT, "1024", "tokens in each", .max = 0x1p30},                                 \
    {"dim", TL_ATTR_INT, "64", "elements in a head", .min = 1, .max = 0x1p30},                     \
    {"dtype", TL_ATTR_TEXT, "f32", "of the inputs and the output", .choices = "f32 bf16 f16"}
/* clang-format on */

static const tl_attr_spec attention_params[] = {
    SHAPE_PARAMS,
    {"kv_heads", TL_ATTR_INT, "0", "heads of k and v; 0 is as many as q has", .max = 0x1p30},
    {"queries", TL_ATTR_INT, "0", "only this many last tokens ask; 0 is all", .max = 0x1p30},
    {"mask", TL_ATTR_TEXT, "none", "a ready-made mask", .choices = "none causal window document"},
    {"window", TL_ATTR_INT, "128", "keys that a query sees with that mask", .min = 1,
     .max = 0x1p30},
    {"documents", TL_ATTR_INT, "4", "in a sequence with that mask", .min = 1, .max = 0x1p30},
    {"softcap", TL_ATTR_FLOAT, "0", "bounds the scores with tanh, unless 0", .max = 1e30},
    {"alibi", TL_ATTR_BOOL, "false", .help = "lowers a score with its key's distance"},
    {"score_mod", TL_ATTR_TEXT, "", .help = "an expression of score, b, h, q_idx and kv_idx"},
    {"mask_mod", TL_ATTR_TEXT, "", .help = "an expression of b, h, q_idx and kv_idx"},
    {"page_size", TL_ATTR_INT, "0", "tokens in a page of the cache; 0 is no pages", .max = 0x1p30},
    {"stages", TL_ATTR_INT, "2", "of a GPU's pipeline", .min = 1, .max = TL_ATTENTION_MAX_STAGES},
    {0}};

static const tl_attr_spec rope_params[] = {
    SHAPE_PARAMS,
    {"pairing", TL_ATTR_TEXT, "half", "which elements turn together",
     .choices = "half interleaved"},
    {"base", TL_ATTR_FLOAT, "10000", "of the frequencies", .min = 1, .max = 1e30},
    {"rotary_dim", TL_ATTR_INT, "0", "how many elements turn; 0 is all", .max = 0x1p30},
    {"positions", TL_ATTR_BOOL, "false", .help = "random ones below 131,072, and not 0, 1, ..."},
    {0}};

const tl_workload tl_workload_attention = {.size = sizeof(tl_workload),
                                           .abi = TL_WORKLOAD_ABI,
                                           .name = "attention",
                                           .summary =
                                               "fused attention with score and mask functions",
                                           .params = attention_params,
                                           .axis = "seq",
                                           .item = "token",
                                           .plan = plan_attention,
                                           .setup = setup_attention,
                                           .judge = judge_attention,
                                           .figures = "error"};

const tl_workload tl_workload_rope = {.size = sizeof(tl_workload),
                                      .abi = TL_WORKLOAD_ABI,
                                      .name = "rope",
                                      .summary = "rotary position embedding",
                                      .params = rope_params,
                                      .axis = "seq",
                                      .item = "token",
                                      .plan = plan_rope,
                                      .setup = setup_rope,
                                      .judge = judge_rope,
                                      .figures = "error"};
