/* From the builder's graph to bytecode. */
#include "engine/pointwise/builder.h"

#include <stdlib.h>

enum { UNUSED = -1, TO_THE_END = TL_EXPRESSION_MAX_STEPS };

typedef struct allocation {
    int16_t last_use[TL_EXPRESSION_MAX_STEPS], place[TL_EXPRESSION_MAX_STEPS]; /* By node. */
    int busy_until[TL_REGISTERS];
} allocation;

static bool is_immediate(const tl_builder *builder, const tl_term *node, int operand) {
    const tl_term *read = &builder->nodes[node->reads[operand]];
    return operand == 1 && read->variable < 0 && read->code == TL_DO_CONSTANT;
}

static void find_last_uses(const tl_builder *builder, allocation *a) {
    for (int n = builder->count - 1; n >= 0; n--) {
        const tl_term *node = &builder->nodes[n];
        for (int i = 0; a->last_use[n] != UNUSED && i < tl_operands_of(node->code); i++)
            if (!is_immediate(builder, node, i) && a->last_use[node->reads[i]] == UNUSED)
                a->last_use[node->reads[i]] = (int16_t)n;
    }
}

static bool place_variables(const tl_builder *builder, allocation *a, tl_expression *made) {
    for (int n = 0; n < builder->count; n++) {
        if (builder->nodes[n].variable < 0 || a->last_use[n] == UNUSED) continue;
        if (made->variable_count == TL_EXPRESSION_MAX_VARIABLES)
            return tl_fail(builder->err, TL_E_INPUT, "split it", "it reads more than %d variables",
                           TL_EXPRESSION_MAX_VARIABLES);
        a->place[n] = (int16_t)made->variable_count;
        a->busy_until[made->variable_count] = TO_THE_END;
        made->variables[made->variable_count++] = builder->nodes[n].variable;
    }
    return true;
}

/* A result never shares a register with an operand, so back ends need not mind their widths. */
static bool place_instruction(const tl_builder *builder, allocation *a, int n,
                              tl_expression *made) {
    const tl_term *node = &builder->nodes[n];
    int to = made->variable_count;
    while (to < TL_REGISTERS && a->busy_until[to] >= n) to++;
    if (to == TL_REGISTERS)
        return tl_fail(builder->err, TL_E_INPUT, "split it", "it holds more than %d values at once",
                       TL_REGISTERS);
    a->place[n] = (int16_t)to;
    a->busy_until[to] = a->last_use[n];
    u8 reads[3] = {0};
    u64 immediate = node->immediate;
    for (int i = 0; i < tl_operands_of(node->code); i++) {
        reads[i] = is_immediate(builder, node, i) ? TL_IMMEDIATE : (u8)a->place[node->reads[i]];
        if (reads[i] == TL_IMMEDIATE) immediate = builder->nodes[node->reads[i]].immediate;
    }
    made->code[made->count++] = (tl_instruction){(u8)node->code, (u8)node->kind, (u8)to, reads[0],
                                                 reads[1],       reads[2],       {0},    immediate};
    return true;
}

tl_expression *tl_build_finish(const tl_builder *builder, const tl_value *results, int count) {
    tl_expression *made = calloc(1, sizeof *made + (size_t)builder->count * sizeof *made->code);
    allocation a = {0};
    for (int n = 0; n < builder->count; n++) a.last_use[n] = UNUSED;
    for (int r = 0; r < TL_REGISTERS; r++) a.busy_until[r] = UNUSED;
    for (int i = 0; i < count; i++) a.last_use[results[i].node] = TO_THE_END;
    find_last_uses(builder, &a);
    bool ok = made ? place_variables(builder, &a, made) : tl_fail_memory(builder->err);
    for (int n = 0; ok && n < builder->count; n++) {
        if (a.last_use[n] == UNUSED) continue;
        made->uses_f64 |= builder->nodes[n].kind == TL_KIND_F64;
        if (builder->nodes[n].variable < 0) ok = place_instruction(builder, &a, n, made);
    }
    for (int i = 0; ok && i < count; i++, made->result_count++) {
        made->results[i] = a.place[results[i].node];
        made->result_dtypes[i] = results[i].dtype;
        made->uses_f64 |= results[i].dtype == TL_F64;
    }
    if (ok) return made;
    free(made);
    return NULL;
}
