/* The attention and rope workloads. See docs/reference/workloads/attention.md. */
#include "engine/ops/attention.h"
#include "engine/base/random.h"
#include "engine/checks/attention.h"
#include "runners/workloads/params.h"
#include "runners/workloads/step.h"

#include <math.h>
#include <string.h>
#include <trueline/attention.h>
#include <trueline/workload.h>

enum { Q, K, V, FIRST_EXTRA };
enum { USUAL_WINDOW = 128, USUAL_DOCUMENTS = 4, POSITIONS = 1 << 17 };
enum { PAGES_SEQUENCE = 6, POSITIONS_SEQUENCE = 1 }; /* Of random numbers. */

/* In units in the last place. */
static const double F32_LIMIT = 32, NARROW_LIMIT = 4, ROPE_F32_LIMIT = 8, ROPE_NARROW_LIMIT = 2;

/* Of a parameter for which 0 means the same as another. */
static int64_t size_or(const tl_attrs *params, const char *name, const char *other) {
    return tl_attrs_int(params, tl_attrs_int(params, name) ? name : other);
}

static bool add_input(tl_step *s, const char *name, tl_dtype dtype, int rank, const int64_t *shape,
                      tl_error *err) {
    return tl_tensor_init(tl_step_add_input(s, name), dtype, rank, shape, err);
}

static tl_cost cost_of(const tl_step *s) {
    const tl_tensor *out = &s->outputs.layouts[0];
    tl_cost cost = {.size = sizeof cost, .precision = TL_F32};
    cost.tensors = tl_step_input_bytes(s) + (double)tl_tensor_span(out);
    cost.scratch = 2 * sizeof(double) * (double)tl_tensor_elements(out);
    cost.bytes = cost.scratch > 0 ? cost.tensors : 0;
    cost.items = (double)out->shape[0] * (double)out->shape[2];
    return cost;
}

/* The expected values wait for the first judging, since some inputs are only clocked. */
static bool declare_expected(tl_case *c, tl_step *s, tl_error *err) {
    tl_step_bind(s, c);
    const int64_t *shape = s->outputs.layouts[0].shape;
    tl_tensor exact, sizes;
    return tl_tensor_init(&exact, TL_F64, 4, shape, err) &&
           tl_tensor_init(&sizes, TL_F64, 3, shape, err) &&
           tl_case_private(c, "exact", &exact, err) && tl_case_private(c, "sizes", &sizes, err);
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

static bool add_extras(const tl_attrs *params, int64_t pages, tl_step *s, tl_error *err) {
    const int64_t batch = tl_attrs_int(params, "batch"), seq = tl_attrs_int(params, "seq");
    const int64_t page_size = tl_attrs_int(params, "page_size");
    if (tl_param_is(params, "mask", "document"))
        return add_input(s, "documents", TL_I32, 1, &seq, err) &&
               tl_attrs_set_text(s->attrs, "extras", "documents", err);
    if (!page_size) return true;
    if (!add_input(s, "pages", TL_I32, 2, (int64_t[]){batch, pages}, err)) return false;
    if (seq % page_size == 0) return tl_attrs_set_text(s->attrs, "extras", "pages", err);
    return add_input(s, "lengths", TL_I32, 1, &batch, err) &&
           tl_attrs_set_text(s->attrs, "extras", "pages,lengths", err);
}

static bool describe_attention(const tl_attrs *params, tl_step *s, tl_error *err) {
    if (!tl_step_begin(s, "attention", params, err) || !check_attention(params, err)) return false;
    if (!tl_param_is(params, "mask", "window") && !tl_attrs_set_int(s->attrs, "window", 0, err))
        return false;
    if (!tl_attrs_set_text(s->attrs, "align", "end", err)) return false;

    const int64_t batch = tl_attrs_int(params, "batch"), seq = tl_attrs_int(params, "seq");
    const int64_t dim = tl_attrs_int(params, "dim"), page_size = tl_attrs_int(params, "page_size");
    const int64_t pages = page_size ? (seq + page_size - 1) / page_size : 1;
    const int64_t q[] = {batch, tl_attrs_int(params, "heads"), size_or(params, "queries", "seq"),
                         dim};
    const int64_t kv[] = {batch * pages, size_or(params, "kv_heads", "heads"),
                          size_or(params, "page_size", "seq"), dim};
    const tl_dtype dtype = tl_param_dtype(params);
    if (!add_input(s, "q", dtype, 4, q, err) || !add_input(s, "k", dtype, 4, kv, err) ||
        !add_input(s, "v", dtype, 4, kv, err))
        return false;
    return add_extras(params, pages, s, err) && tl_step_describe(s, err);
}

/* The pairs of a query and a key, among the first `tokens`, that a window leaves. */
static double pairs_in_window(double tokens, double window) {
    const double ramp = fmin(fmax(tokens, 0), window);
    return ramp * (ramp + 1) / 2 + fmax(tokens - window, 0) * window;
}

static bool plan_attention(tl_attrs *params, tl_cost *cost, tl_error *err) {
    tl_step s;
    const bool ok = describe_attention(params, &s, err);
    tl_step_clear(&s);
    if (!ok) return false;
    const tl_tensor *out = &s.outputs.layouts[0];
    const double keys = (double)tl_attrs_int(params, "seq"), queries = (double)out->shape[2];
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
    cost->bytes = fmax(0, cost->bytes - 2 * unread * (double)tl_tensor_span(&s.inputs.layouts[K]));
    if (is_known)
        cost->flops = 4 * pairs * (double)tl_tensor_batch_count(out, 2) * (double)out->shape[3];
    return true;
}

/* Documents are of one length, and pages are shuffled. */
static void fill_extra(const tl_case *c, const char *name, const tl_tensor *tensor) {
    const int64_t seq = tl_attrs_int(tl_case_params(c), "seq");
    const int64_t documents = tl_attrs_int(tl_case_params(c), "documents");
    tl_random random = tl_random_for(tl_case_seed(c), PAGES_SEQUENCE);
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
    tl_step s;
    bool ok = describe_attention(tl_case_params(c), &s, err) && tl_step_declare(&s, c, err);
    for (size_t i = 0; ok && i < s.op.inputs.count; i++) {
        if (i < FIRST_EXTRA)
            tl_attention_fill(s.inputs.at[i], i == V ? 1 : 2, tl_case_seed(c), i);
        else
            fill_extra(c, s.inputs.names[i], s.inputs.at[i]);
    }
    tl_step_clear(&s);
    return ok;
}

static bool expect_attention(tl_case *c, tl_error *err) {
    if (tl_case_find(c, "exact")) return true;
    tl_step s;
    const bool ok = describe_attention(tl_case_params(c), &s, err) &&
                    declare_expected(c, &s, err) &&
                    tl_attention_expect(&s.op, tl_case_find(c, "exact")->data,
                                        tl_case_find(c, "sizes")->data, err);
    tl_step_clear(&s);
    return ok;
}

static bool judge_attention(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                            tl_error *err) {
    if (!expect_attention(c, err)) return false;
    const tl_attrs *params = tl_case_params(c);
    const double terms = (double)(tl_attrs_int(params, "seq") + tl_attrs_int(params, "dim"));
    measure(c, outputs,
            tl_param_dtype(params) == TL_F32 ? F32_LIMIT + 2 * sqrt(terms) : NARROW_LIMIT, verdict);
    const tl_tensor *info = tl_tensor_list_find(outputs, "info");
    for (int64_t b = 0; info && b < info->shape[0]; b++)
        if (((const int32_t *)tl_tensor_address(info))[b] != TL_ATTENTION_OK)
            tl_verdict_wrong(verdict, "info is not zero, though every page is in range");
    return true;
}

static bool describe_rope(const tl_attrs *params, tl_step *s, tl_error *err) {
    const int64_t x[] = {tl_attrs_int(params, "batch"), tl_attrs_int(params, "heads"),
                         tl_attrs_int(params, "seq"), tl_attrs_int(params, "dim")};
    if (!tl_step_begin(s, "rope", params, err) ||
        !add_input(s, "x", tl_param_dtype(params), 4, x, err))
        return false;
    if (tl_attrs_bool(params, "positions") &&
        !add_input(s, "positions", TL_I32, 2, (int64_t[]){x[0], x[2]}, err))
        return false;
    return tl_step_describe(s, err);
}

static bool plan_rope(tl_attrs *params, tl_cost *cost, tl_error *err) {
    tl_step s;
    const bool ok = describe_rope(params, &s, err);
    tl_step_clear(&s);
    if (ok) *cost = cost_of(&s);
    return ok;
}

static bool setup_rope(tl_case *c, tl_error *err) {
    tl_step s;
    const bool ok = describe_rope(tl_case_params(c), &s, err) && tl_step_declare(&s, c, err);
    if (ok) {
        tl_attention_fill(s.inputs.at[0], 1, tl_case_seed(c), 0);
        tl_random random = tl_random_for(tl_case_seed(c), POSITIONS_SEQUENCE);
        for (int64_t i = 0; s.inputs.at[1] && i < tl_tensor_elements(s.inputs.at[1]); i++)
            ((int32_t *)s.inputs.at[1]->data)[i] = (int32_t)tl_random_below(&random, POSITIONS);
    }
    tl_step_clear(&s);
    return ok;
}

static bool expect_rope(tl_case *c, tl_error *err) {
    if (tl_case_find(c, "exact")) return true;
    tl_step s;
    const bool ok = describe_rope(tl_case_params(c), &s, err) && declare_expected(c, &s, err);
    if (ok) tl_rope_expect(&s.op, tl_case_find(c, "exact")->data, tl_case_find(c, "sizes")->data);
    tl_step_clear(&s);
    return ok;
}

static bool judge_rope(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                       tl_error *err) {
    if (!expect_rope(c, err)) return false;
    measure(c, outputs,
            tl_param_dtype(tl_case_params(c)) == TL_F32 ? ROPE_F32_LIMIT : ROPE_NARROW_LIMIT,
            verdict);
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
    TL_ATTENTION_MASK_ATTR,
    {"window", TL_ATTR_INT, "128", "keys that a query sees with that mask", .min = 1,
     .max = 0x1p30},
    {"documents", TL_ATTR_INT, "4", "in a sequence with that mask", .min = 1, .max = 0x1p30},
    TL_ATTENTION_SCORE_ATTRS,
    {"page_size", TL_ATTR_INT, "0", "tokens in a page of the cache; 0 is no pages", .max = 0x1p30},
    TL_ATTENTION_STAGES_ATTR,
    {0}};

static const tl_attr_spec rope_params[] = {
    SHAPE_PARAMS,
    TL_ROPE_ATTRS,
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
