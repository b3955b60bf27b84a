/* Attention's score and mask functions: the caller's expressions, joined with what attn_mask and
 * the documents add. */
#include "engine/ops/attention.h"

#include <stdio.h>
#include <stdlib.h>

enum { VARIABLES = TL_AT_QUERY_DOCUMENTS + 1 };

static const char *const names[VARIABLES] = {
    "score", "b", "h", "q_idx", "kv_idx", "attn_mask", "kv_document", "x", "y", "z", "q_document"};

/* Offers only the variables that exist, and then numbers them as the kernels do. */
static tl_expression *compile(const tl_attention *a, const char *text, bool is_mask,
                              tl_error *err) {
    tl_variable variables[VARIABLES];
    int numbers[VARIABLES];
    size_t count = 0;
    for (int v = is_mask ? TL_VAR_BATCH : TL_VAR_SCORE; v < VARIABLES; v++) {
        if (v >= TL_AT_MASK && !a->tensors[v]) continue;
        const tl_dtype dtype = v >= TL_AT_MASK     ? a->tensors[v]->dtype
                               : v == TL_VAR_SCORE ? TL_F32
                                                   : TL_I64;
        numbers[count] = v;
        variables[count++] = (tl_variable){names[v], dtype};
    }
    tl_expression *made =
        tl_expression_compile(text, variables, count, is_mask ? TL_DTYPE_AUTO : TL_F32, err);
    for (int r = 0; made && r < made->variable_count; r++)
        made->variables[r] = numbers[made->variables[r]];
    return made;
}

/* The caller's text is compiled alone first, so that an error quotes only that. */
static bool check_own(const tl_attention *a, const char *text, bool is_mask, tl_error *err) {
    tl_expression *own = compile(a, text, is_mask, err);
    bool ok = own;
    if (ok && own->result_count != 1)
        ok = tl_fail(err, TL_E_INPUT, "give one", "it has %d results", own->result_count);
    if (ok && is_mask && own->result_dtypes[0] != TL_BOOL)
        ok = tl_fail(err, TL_E_INPUT, "write a comparison, such as 'q_idx >= kv_idx'",
                     "it gives %s and not bool", tl_dtype_name(own->result_dtypes[0]));
    free(own);
    return ok || tl_fail_within(err, "%s", is_mask ? "mask_mod" : "score_mod");
}

static bool compile_score(const char *own, tl_attention *a, tl_error *err) {
    const bool adds = a->tensors[TL_AT_MASK] && a->tensors[TL_AT_MASK]->dtype != TL_BOOL;
    if (!*own && !adds) return true;
    if (*own && !check_own(a, own, false, err)) return false;
    char *text;
    if (asprintf(&text, "%s%s", adds ? "score = score + attn_mask; " : "", *own ? own : "score") <
        0)
        return tl_fail_memory(err);
    a->score = compile(a, text, false, err);
    free(text);
    return a->score;
}

static bool compile_mask(const char *own, tl_attention *a, tl_error *err) {
    static const char *const ready_made[] = {"", "attn_mask", "q_document == kv_document",
                                             "attn_mask and q_document == kv_document"};
    const bool keeps = a->tensors[TL_AT_MASK] && a->tensors[TL_AT_MASK]->dtype == TL_BOOL;
    const char *ready = ready_made[keeps + 2 * (a->tensors[TL_AT_DOCUMENTS] != NULL)];
    if (*own && !check_own(a, own, true, err)) return false;
    if (!*own && !*ready) return true;
    if (!*own || !*ready) return (a->mask = compile(a, *own ? own : ready, true, err));
    const char *semicolon = strrchr(own, ';'), *result = semicolon ? semicolon + 1 : own;
    char *text;
    if (asprintf(&text, "ready_made_ = %s; %.*s (%s) and ready_made_", ready, (int)(result - own),
                 own, result) < 0)
        return tl_fail_memory(err);
    a->mask = compile(a, text, true, err);
    free(text);
    return a->mask;
}

bool tl_attention_compile(const tl_attrs *attrs, tl_attention *bound, tl_error *err) {
    return compile_score(tl_attrs_text(attrs, "score_mod"), bound, err) &&
           compile_mask(tl_attrs_text(attrs, "mask_mod"), bound, err);
}
