/* What makes a rotary embedding valid. Its meaning stands in <trueline/attention.h>. */
#include "engine/ops/attention.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static int64_t rotary_dim(const tl_op *op) {
    const int64_t given = tl_attrs_int(op->attrs, "rotary_dim");
    return given ? given : op->inputs.at[0]->shape[3];
}

static bool fits(const tl_tensor *positions, const tl_tensor *x) {
    if (positions->dtype != TL_I32 && positions->dtype != TL_I64) return false;
    if (positions->rank == 1) return positions->shape[0] == x->shape[2];
    return positions->rank == 2 && positions->shape[1] == x->shape[2] &&
           (positions->shape[0] == 1 || positions->shape[0] == x->shape[0]);
}

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    if (op->inputs.count < 1 || op->inputs.count > 2 || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "to work in place, give x as the output too",
                       "it takes x, and perhaps positions");
    const tl_tensor *x = op->inputs.at[0];
    char text[128], other[128];
    tl_tensor_format(x, text, sizeof text);
    if (x->rank != 4 || !tl_attention_takes(x->dtype))
        return tl_fail(err, TL_E_INPUT, "give [batch, heads, seq, dim] in f32, bf16 or f16",
                       "x cannot be %s", text);
    if (rotary_dim(op) % 2 || rotary_dim(op) > x->shape[3])
        return tl_fail(err, TL_E_INPUT, "give an even rotary_dim, no larger than dim",
                       "%" PRId64 " elements of %s cannot turn in pairs", rotary_dim(op), text);
    if (op->inputs.count == 2 && !fits(op->inputs.at[1], x))
        return tl_fail(err, TL_E_INPUT, "give i32 or i64 [seq] or [batch, seq]",
                       "positions cannot be %s where x is %s",
                       tl_tensor_format(op->inputs.at[1], other, sizeof other), text);
    *count = 1;
    return tl_tensor_init(outputs, x->dtype, 4, x->shape, err);
}

tl_rope_problem tl_rope_bind(const tl_op *op) {
    const int64_t *shape = op->inputs.at[0]->shape, pairs = rotary_dim(op) / 2;
    const bool interleaves = strcmp(tl_attrs_text(op->attrs, "pairing"), "interleaved") == 0;
    return (tl_rope_problem){
        shape[0],
        shape[1],
        shape[2],
        shape[3],
        pairs,
        .offset = tl_attrs_int(op->attrs, "offset"),
        .pair_step = interleaves ? 2 : 1,
        .partner = interleaves ? 1 : pairs,
        .x = tl_attention_operand_of(op->inputs.at[0], 4),
        .positions = tl_attention_operand_of(op->inputs.count > 1 ? op->inputs.at[1] : NULL, 2),
        .out = tl_attention_operand_of(op->outputs.at[0], 4)};
}

uint64_t *tl_rope_steps(const tl_op *op) {
    const int64_t pairs = rotary_dim(op) / 2;
    const double base = tl_attrs_float(op->attrs, "base");
    uint64_t *steps = calloc((size_t)pairs + 1, sizeof *steps);
    for (int64_t i = 0; steps && i < pairs; i++)
        steps[i] = (uint64_t)ldexp(pow(base, -(double)i / (double)pairs) / (2 * M_PI), 64);
    return steps;
}

static const tl_attr_spec attrs[] = {
    TL_ROPE_ATTRS, {"offset", TL_ATTR_INT, "0", .help = "added to each position"}, {0}};

const tl_op_def tl_op_rope = {.size = sizeof(tl_op_def),
                              .name = "rope",
                              .summary = "rotary position embedding",
                              .attrs = attrs,
                              .inputs = (const char *const[]){"x", "positions", NULL},
                              .outputs = (const char *const[]){"out", NULL},
                              .describe = describe,
                              .optional_inputs = 1,
                              .lookalikes = (const tl_lookalike[]){{"positions", "*pos*"}, {0}}};
