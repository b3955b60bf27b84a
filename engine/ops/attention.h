/* attention and rope as kernels need them. */
#ifndef TL_OPS_ATTENTION_H
#define TL_OPS_ATTENTION_H

#include "engine/formulas/attention.h"
#include "engine/pointwise/expression.h"
#include <trueline/attention.h>
#include <trueline/op.h>

typedef struct tl_attention {
    tl_attention_problem problem;
    const tl_tensor *tensors[TL_AT_OPERANDS]; /* NULL where absent. */
    /* NULL where there is nothing to compute. `score` adds a floating attn_mask and applies
     * score_mod; `mask` joins a bool attn_mask, the documents and mask_mod. */
    tl_expression *score, *mask;
} tl_attention;

/* Checks the operation too. Clear `bound` afterwards, even if this fails. */
bool tl_attention_bind(const tl_op *op, tl_attention *bound, tl_error *err);
void tl_attention_clear(tl_attention *bound);

bool tl_attention_compile(const tl_attrs *attrs, tl_attention *bound, tl_error *err); /* Of bind. */

/* For host tensors: a sequence's `info`. `err` (may be NULL) says what is out of range. */
int tl_attention_check_sequence(const tl_attention *bound, int64_t sequence, tl_error *err);

static inline bool tl_attention_takes(tl_dtype dtype) {
    return dtype == TL_F32 || dtype == TL_BF16 || dtype == TL_F16;
}

/* The strides are those of broadcasting to `rank` dimensions. `tensor` may be NULL. */
tl_attention_operand tl_attention_operand_of(const tl_tensor *tensor, int rank);

/* Of a valid operation. */
tl_rope_problem tl_rope_bind(const tl_op *op);
uint64_t *tl_rope_steps(const tl_op *op); /* For tl_rope_angle; free() them. NULL: no memory. */

/* The attributes that are parameters of the workload too. */
/* clang-format off */
#define TL_ATTENTION_MASK_ATTR \
    {"mask", TL_ATTR_TEXT, "none", "a ready-made mask", .choices = "none causal window document"}

#define TL_ATTENTION_SCORE_ATTRS \
    {"softcap", TL_ATTR_FLOAT, "0", "bounds the scores with tanh, unless 0", .max = 1e30}, \
    {"alibi", TL_ATTR_BOOL, "false", .help = "lowers a score with its key's distance"}, \
    {"score_mod", TL_ATTR_TEXT, "", .help = "an expression of score, b, h, q_idx and kv_idx"}, \
    {"mask_mod", TL_ATTR_TEXT, "", .help = "an expression of b, h, q_idx and kv_idx"}

#define TL_ATTENTION_STAGES_ATTR \
    {"stages", TL_ATTR_INT, "2", "of a GPU's pipeline", .min = 1, .max = TL_ATTENTION_MAX_STAGES}

#define TL_ROPE_ATTRS \
    {"pairing", TL_ATTR_TEXT, "half", "which elements turn together", \
     .choices = "half interleaved"}, \
    {"base", TL_ATTR_FLOAT, "10000", "of the frequencies", .min = 1, .max = 1e30}, \
    {"rotary_dim", TL_ATTR_INT, "0", "how many elements turn; 0 is all", .max = 0x1p62}
/* clang-format on */

#endif
