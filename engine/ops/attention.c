/* What makes an attention valid. Its meaning stands in <trueline/attention.h>. */
#include "engine/ops/attention.h"
#include "engine/base/suggest.h"
#include "engine/ops/tensor/walk.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static const char *const input_names[] = {"q",         "k", "v", "pages", "lengths", "attn_mask",
                                          "documents", "x", "y", "z",     NULL};

enum { REQUIRED_INPUTS = TL_AT_V + 1, INPUTS = TL_COUNT(input_names) - 1 };

static bool refuse(const tl_attention *a, int operand, const char *remedy, tl_error *err) {
    char text[128], q[128], k[128];
    return tl_fail(err, TL_E_INPUT, remedy, "%s cannot be %s where q is %s and k is %s",
                   input_names[operand], tl_tensor_format(a->tensors[operand], text, sizeof text),
                   tl_tensor_format(a->tensors[TL_AT_Q], q, sizeof q),
                   tl_tensor_format(a->tensors[TL_AT_K], k, sizeof k));
}

static bool find_extra(const char *name, int *operand, tl_error *err) {
    tl_suggestion suggestion = {.typed = name};
    for (*operand = TL_AT_PAGES; input_names[*operand]; ++*operand) {
        if (strcasecmp(name, input_names[*operand]) == 0) return true;
        tl_suggest_offer(&suggestion, input_names[*operand]);
    }
    return tl_fail_unknown(&suggestion, "extra input", err);
}

static bool find_inputs(const tl_op *op, tl_attention *a, tl_error *err) {
    size_t count = REQUIRED_INPUTS;
    if (op->inputs.count < count)
        return tl_fail(err, TL_E_INPUT, "give q, k and v", "it takes at least 3 inputs, not %zu",
                       op->inputs.count);
    for (int i = TL_AT_Q; i <= TL_AT_V; i++) a->tensors[i] = op->inputs.at[i];
    char name[32];
    bool is_named[TL_AT_OPERANDS] = {0};
    const char *at = tl_attrs_text(op->attrs, "extras");
    for (int used, operand; sscanf(at += strspn(at, ", "), "%31[^, ]%n", name, &used) == 1;
         at += used, count++) {
        if (!find_extra(name, &operand, err)) return false;
        if (is_named[operand])
            return tl_fail(err, TL_E_INPUT, "name it once", "'extras' has '%s' twice", name);
        is_named[operand] = true;
        if (count < op->inputs.count) a->tensors[operand] = op->inputs.at[count];
    }
    return (count == op->inputs.count && op->in_place.count == 0) ||
           tl_fail(err, TL_E_INPUT, "give q, k, v and the inputs that 'extras' names",
                   "it takes %zu inputs, not %zu", count, op->inputs.count);
}

static bool check_qkv(const tl_attention *a, tl_error *err) {
    const tl_tensor *q = a->tensors[TL_AT_Q], *k = a->tensors[TL_AT_K], *v = a->tensors[TL_AT_V];
    char text[128];
    for (int i = TL_AT_Q; i <= TL_AT_V; i++) {
        if (a->tensors[i]->rank != 4 || !tl_attention_takes(a->tensors[i]->dtype))
            return tl_fail(err, TL_E_INPUT, "give [batch, heads, seq, dim] in f32, bf16 or f16",
                           "%s cannot be %s", input_names[i],
                           tl_tensor_format(a->tensors[i], text, sizeof text));
        if (a->tensors[i]->dtype != q->dtype) return refuse(a, i, "give q, k and v one dtype", err);
    }
    if (k->shape[3] != q->shape[3]) return refuse(a, TL_AT_K, "give q and k one dim", err);
    if (!a->tensors[TL_AT_PAGES] && k->shape[0] != q->shape[0])
        return refuse(a, TL_AT_K, "give q and k one batch size, or give pages", err);
    if (memcmp(k->shape, v->shape, 3 * sizeof *k->shape) != 0)
        return refuse(a, TL_AT_V, "k and v may differ only in their last dimension", err);
    return (k->shape[1] ? q->shape[1] % k->shape[1] : q->shape[1]) == 0 ||
           tl_fail(err, TL_E_INPUT, "give each key head the same number of query heads",
                   "the %" PRId64 " heads of k and v do not divide the %" PRId64 " heads of q",
                   k->shape[1], q->shape[1]);
}

static bool check_table(const tl_attention *a, int operand, int rank, const char *remedy,
                        tl_error *err) {
    const tl_tensor *t = a->tensors[operand];
    return !t ||
           ((t->dtype == TL_I32 || t->dtype == TL_I64) && t->rank == rank &&
            t->shape[0] == a->tensors[TL_AT_Q]->shape[0]) ||
           refuse(a, operand, remedy, err);
}

static bool find_sizes(tl_attention *a, tl_error *err) {
    const int64_t *q = a->tensors[TL_AT_Q]->shape, *v = a->tensors[TL_AT_V]->shape;
    const tl_tensor *pages = a->tensors[TL_AT_PAGES];
    const int64_t group = v[1] ? q[1] / v[1] : 0, count = pages ? pages->shape[1] : 1;
    if ((double)count * (double)v[2] > 0x1p30 || (double)group * (double)q[2] > 0x1p30)
        return tl_fail(err, TL_E_INPUT, "split the sequence",
                       "a key head may have at most 2^30 keys and 2^30 queries");
    a->problem = (tl_attention_problem){q[0],         v[1], group, q[2],         group * q[2],
                                        count * v[2], q[3], v[3],  .pool = v[0], .page_size = v[2]};
    return true;
}

static bool broadcasts_to(const tl_tensor *t, int rank, const int64_t *shape) {
    bool fits = t->rank <= rank;
    for (int d = 1; fits && d <= t->rank; d++)
        fits = t->shape[t->rank - d] == 1 || t->shape[t->rank - d] == shape[rank - d];
    return fits;
}

static bool check_captures(const tl_attention *a, tl_error *err) {
    const tl_attention_problem *p = &a->problem;
    const int64_t scores[] = {p->batch, p->kv_heads * p->group, p->queries, p->keys};
    for (int i = TL_AT_MASK; i <= TL_AT_Z; i++)
        if (a->tensors[i] && i != TL_AT_DOCUMENTS &&
            !(tl_dtype_is_number(a->tensors[i]->dtype) && broadcasts_to(a->tensors[i], 4, scores)))
            return refuse(a, i, "give real numbers that broadcast to [batch, heads, queries, keys]",
                          err);
    const tl_tensor *mask = a->tensors[TL_AT_MASK], *documents = a->tensors[TL_AT_DOCUMENTS];
    if (mask && mask->dtype != TL_BOOL && !tl_dtype_is_floating(mask->dtype))
        return refuse(a, TL_AT_MASK, "give bools to keep, or floats to add", err);
    if (!documents) return true;
    if (p->queries != p->keys)
        return refuse(a, TL_AT_DOCUMENTS, "with unequal lengths, write mask_mod='x == y'", err);
    return (tl_dtype_is_integer(documents->dtype) &&
            broadcasts_to(documents, 2, (int64_t[]){p->batch, p->keys})) ||
           refuse(a, TL_AT_DOCUMENTS, "give integers [keys] or [batch, keys]", err);
}

static bool read_scale(const tl_attrs *attrs, tl_attention_problem *p, tl_error *err) {
    static const tl_attr_spec number[] = {{"scale", TL_ATTR_FLOAT, .min = -1e30, .max = 1e30}, {0}};
    const tl_attr *given = tl_attrs_find(attrs, "scale");
    char scratch[32];
    const char *text = given ? tl_attr_format(given, scratch) : "auto";
    p->scale = p->dim ? (float)(1 / sqrt((double)p->dim)) : 1;
    if (strcasecmp(text, "auto") == 0) return true;
    tl_attrs *parsed = tl_attrs_new();
    const bool ok =
        parsed ? tl_attrs_parse(parsed, number, "scale", text, err) : tl_fail_memory(err);
    p->scale = (float)tl_attrs_float(parsed, "scale");
    tl_attrs_free(parsed);
    return ok;
}

static bool read_attributes(const tl_attrs *attrs, tl_attention *a, tl_error *err) {
    tl_attention_problem *p = &a->problem;
    const char *mask = tl_attrs_text(attrs, "mask");
    p->window = tl_attrs_int(attrs, "window");
    if (strcmp(mask, "window") == 0 && !p->window)
        return tl_fail(err, TL_E_INPUT, "add window=W, with W at least 1",
                       "mask=window needs the window's size");
    if (strcmp(mask, "document") == 0 && !a->tensors[TL_AT_DOCUMENTS])
        return tl_fail(err, TL_E_INPUT, "give each token's document as integers [batch, keys]",
                       "mask=document needs the input 'documents'");
    if (p->window > INT32_MAX ||
        (!p->window && (strcmp(mask, "causal") == 0 || tl_attrs_bool(attrs, "is_causal"))))
        p->window = INT32_MAX;
    p->aligns_end = strcmp(tl_attrs_text(attrs, "align"), "end") == 0;
    p->has_alibi = tl_attrs_bool(attrs, "alibi");
    p->softcap = (float)tl_attrs_float(attrs, "softcap");
    return read_scale(attrs, p, err);
}

tl_attention_operand tl_attention_operand_of(const tl_tensor *tensor, int rank) {
    if (!tensor) return (tl_attention_operand){.stored = -1};
    tl_attention_operand made = {tensor->dtype,
                                 .first = tensor->offset / (int64_t)tl_dtype_size(tensor->dtype)};
    for (int d = 0; d < rank; d++) made.strides[d] = tl_broadcast_stride(tensor, rank, d);
    return made;
}

static void place_operands(const tl_op *op, tl_attention *a) {
    static const int ranks[TL_AT_OPERANDS] = {
        [TL_AT_PAGES] = 2, [TL_AT_LENGTHS] = 1, [TL_AT_DOCUMENTS] = 2, [TL_AT_INFO] = 1};
    tl_attention_operand *operands = a->problem.operands;
    for (size_t i = 0; i < op->outputs.count && i <= TL_ATTENTION_INFO; i++)
        a->tensors[TL_AT_OUT + i] = op->outputs.at[i];
    for (int i = 0; i < TL_AT_OPERANDS; i++)
        operands[i] = tl_attention_operand_of(a->tensors[i], ranks[i] ? ranks[i] : 4);
    tl_attention_operand *of_keys = &operands[TL_AT_DOCUMENTS];
    const int64_t along = of_keys->strides[1];
    of_keys->strides[1] = 0;
    operands[TL_AT_QUERY_DOCUMENTS] = *of_keys;
    operands[TL_AT_QUERY_DOCUMENTS].strides[2] = of_keys->strides[3] = along;
    a->tensors[TL_AT_QUERY_DOCUMENTS] = a->tensors[TL_AT_DOCUMENTS];
}

bool tl_attention_bind(const tl_op *op, tl_attention *bound, tl_error *err) {
    *bound = (tl_attention){0};
    if (!(find_inputs(op, bound, err) && check_qkv(bound, err) &&
          check_table(bound, TL_AT_PAGES, 2, "give i32 or i64 [batch, pages]", err) &&
          check_table(bound, TL_AT_LENGTHS, 1, "give i32 or i64 [batch]", err) &&
          find_sizes(bound, err) && check_captures(bound, err) &&
          read_attributes(op->attrs, bound, err)))
        return false;
    place_operands(op, bound);
    return tl_attention_compile(op->attrs, bound, err);
}

void tl_attention_clear(tl_attention *bound) {
    free(bound->score);
    free(bound->mask);
}

int tl_attention_check_sequence(const tl_attention *bound, int64_t sequence, tl_error *err) {
    const tl_attention_problem *p = &bound->problem;
    const tl_tensor *lengths = bound->tensors[TL_AT_LENGTHS], *pages = bound->tensors[TL_AT_PAGES];
    const int64_t length = lengths ? tl_attention_length(p, lengths->data, sequence) : p->keys;
    if (length < 0 || length > p->keys) {
        if (err)
            tl_error_set(err, TL_E_INPUT, "correct the length",
                         "lengths[%" PRId64 "] is %" PRId64
                         ", out of range for a sequence of %" PRId64 " keys",
                         sequence, length, p->keys);
        return TL_ATTENTION_BAD_LENGTH;
    }
    for (int64_t n = 0; pages && n * p->page_size < length; n++) {
        const int64_t page =
            tl_attention_integer(&p->operands[TL_AT_PAGES], pages->data, sequence, n);
        if (page >= 0 && page < p->pool) continue;
        if (err)
            tl_error_set(err, TL_E_INPUT, "correct it, or give lengths that end before that page",
                         "pages[%" PRId64 ", %" PRId64 "] is %" PRId64
                         ", out of range for a cache of %" PRId64 " pages",
                         sequence, n, page, p->pool);
        return TL_ATTENTION_BAD_PAGE;
    }
    return TL_ATTENTION_OK;
}

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    tl_op inputs_only = *op;
    inputs_only.outputs.count = 0;
    tl_attention a;
    const bool ok = tl_attention_bind(&inputs_only, &a, err);
    tl_attention_clear(&a);
    if (!ok) return false;
    const tl_tensor *q = op->inputs.at[TL_AT_Q];
    const int64_t shape[] = {q->shape[0], q->shape[1], q->shape[2], a.problem.value_dim};
    *count = a.tensors[TL_AT_PAGES] || a.tensors[TL_AT_LENGTHS] ? 2 : 1;
    return tl_tensor_init(outputs, q->dtype, 4, shape, err) &&
           (*count == 1 || tl_tensor_init(&outputs[TL_ATTENTION_INFO], TL_I32, 1, shape, err));
}

static bool status(const tl_op *op, tl_error *err) {
    if (op->outputs.count <= TL_ATTENTION_INFO) return true;
    const tl_tensor *info = op->outputs.at[TL_ATTENTION_INFO];
    const int32_t *codes = tl_tensor_address(info);
    for (int64_t b = 0; b < info->shape[0]; b++) {
        const int32_t code = codes[b * info->strides[0]];
        if (code != TL_ATTENTION_OK)
            return tl_fail(err, TL_E_INPUT, "check pages and lengths; that sequence's out is NaN",
                           "%s of sequence %" PRId64 " is out of range",
                           code == TL_ATTENTION_BAD_PAGE ? "a page index" : "the length", b);
    }
    return true;
}

/* The inputs that were found say what `extras` is. */
static bool arrange(tl_named_operands *named, tl_error *err) {
    char extras[128] = "";
    for (size_t i = REQUIRED_INPUTS; i < tl_tensor_list_count(named->inputs); i++) {
        const size_t used = strlen(extras);
        snprintf(extras + used, sizeof extras - used, "%s%s", used ? "," : "",
                 tl_tensor_list_name(named->inputs, i));
    }
    const char *given = tl_attrs_text(named->attrs, "extras");
    if (*given && strcmp(given, extras) != 0)
        return tl_fail(err, TL_E_INPUT, "leave out 'extras'", "the file's extras are '%s'", extras);
    return tl_attrs_set_text(named->attrs, "extras", extras, err);
}

static bool check_values(const tl_op *op, tl_error *err) {
    tl_attention bound;
    bool ok = tl_attention_bind(op, &bound, err);
    for (int64_t b = 0; ok && bound.tensors[TL_AT_INFO] && b < bound.problem.batch; b++)
        ok = tl_attention_check_sequence(&bound, b, err) == TL_ATTENTION_OK;
    tl_attention_clear(&bound);
    return ok;
}

static const tl_lookalike lookalikes[] = {{"attn_mask", "*mask* *bias*"},
                                          {"lengths", "*length* *len *lens*"},
                                          {"pages", "*page* block_table*"},
                                          {"documents", "doc* segment*"},
                                          {0}};

static const tl_attr_spec attrs[] = {
    TL_ATTENTION_MASK_ATTR,
    {"is_causal", TL_ATTR_BOOL, "false", .help = "the same as mask=causal"},
    {"window", TL_ATTR_INT, "0", "a query sees this many keys, its own last", .max = 0x1p62},
    {"align", TL_ATTR_TEXT, "start", "where the queries lie among the keys",
     .choices = "start end"},
    {"scale", TL_ATTR_TEXT, "auto", .help = "of q times k; auto is 1 / sqrt(dim)"},
    TL_ATTENTION_SCORE_ATTRS,
    TL_ATTENTION_STAGES_ATTR,
    {"extras", TL_ATTR_TEXT, "", .help = "the names of the inputs after v"},
    {0}};

const tl_op_def tl_op_attention = {.size = sizeof(tl_op_def),
                                   .name = "attention",
                                   .summary = "softmax(q k^T) v, with score and mask functions",
                                   .attrs = attrs,
                                   .inputs = input_names,
                                   .outputs = (const char *const[]){"out", "info", NULL},
                                   .describe = describe,
                                   .status = status,
                                   .optional_inputs = INPUTS - REQUIRED_INPUTS,
                                   .lookalikes = lookalikes,
                                   .arrange = arrange,
                                   .check_values = check_values};
