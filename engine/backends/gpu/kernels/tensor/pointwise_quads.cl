/* pointwise, for expressions in f32 whose operands can be moved in quads. A thread takes QUADS of
 * them, a group's width apart, so it decodes each instruction once for 16 elements. Its registers
 * lie in local memory, where an index that is known only at run time costs nothing. */
#include "../common/dialect.h"

#include "../common/quads.h"
#include "evaluate.h"
#include "pointwise_operands.h"

#define GROUP TL_QUADS_GROUP
#define QUADS TL_POINTWISE_QUADS
#define STEP (4 * GROUP) /* Elements from one of a thread's quads to the next. */

TL_FUNCTION i64 place_of(TL_GLOBAL const tl_pointwise_table *table, i32 operand, i64 index) {
    return table->operands[operand].first + tl_table_offset(&table->walk, operand, index);
}

/* An operand that is broadcast or has gaps, or a thread's share that reaches past the end. */
TL_FUNCTION void load_each_quad(TL_GLOBAL const tl_pointwise_table *table, i32 operand,
                                TL_GLOBAL const u8 *buffer, i64 first, TL_LOCAL tl_f32_quad *to) {
    const i32 stored = (i32)table->operands[operand].stored;
    const bool repeats = table->spacings[operand] == TL_REPEATED;
    TL_ROLLED
    for (i32 q = 0; q < QUADS; q++, first += STEP) {
        const i64 left = table->walk.count - first;
        tl_f32_quad loaded = tl_quad_of(0);
        const i64 at = left > 0 ? place_of(table, operand, first) : 0;
        if (left > 0 && repeats)
            loaded = tl_quad_of(tl_load_float(stored, buffer, at));
        else if (left >= 4)
            tl_load_quads(stored, buffer, at >> 2, 0, 1, 1, &loaded);
        to[q] = loaded;
        if (repeats || left >= 4) continue;
        TL_ROLLED
        for (i32 i = 0; i < left; i++) to[q].at[i] = tl_load_float(stored, buffer, at + i);
    }
}

TL_FUNCTION void store_each_quad(TL_GLOBAL const tl_pointwise_table *table, i32 operand,
                                 TL_GLOBAL u8 *buffer, i64 first,
                                 TL_LOCAL const tl_f32_quad *from) {
    const i32 stored = (i32)table->operands[operand].stored;
    TL_ROLLED
    for (i32 q = 0; q < QUADS && first < table->walk.count; q++, first += STEP) {
        const i64 left = table->walk.count - first, at = place_of(table, operand, first);
        if (left >= 4) {
            const tl_f32_quad whole = from[q];
            tl_store_quads(stored, buffer, at >> 2, 0, 1, 1, &whole);
            continue;
        }
        TL_ROLLED
        for (i32 i = 0; i < left; i++) tl_store_float(stored, buffer, at + i, from[q].at[i]);
    }
}

TL_FUNCTION void load_register(TL_GLOBAL const tl_pointwise_table *table, i32 operand,
                               TL_GLOBAL const u8 *buffer, i64 first, bool is_whole,
                               TL_LOCAL tl_f32_quad *to) {
    TL_GLOBAL const tl_table_operand *o = &table->operands[operand];
    if (!is_whole || table->spacings[operand] != TL_DENSE) {
        load_each_quad(table, operand, buffer, first, to);
        return;
    }
    tl_f32_quad quads[QUADS];
    tl_load_quads((i32)o->stored, buffer, (o->first + first) >> 2, GROUP, QUADS, QUADS, quads);
    TL_UNROLL
    for (i32 q = 0; q < QUADS; q++) to[q] = quads[q];
}

TL_FUNCTION void store_register(TL_GLOBAL const tl_pointwise_table *table, i32 operand,
                                TL_GLOBAL u8 *buffer, i64 first, bool is_whole,
                                TL_LOCAL const tl_f32_quad *from) {
    TL_GLOBAL const tl_table_operand *o = &table->operands[operand];
    if (!is_whole || table->spacings[operand] != TL_DENSE) {
        store_each_quad(table, operand, buffer, first, from);
        return;
    }
    tl_f32_quad quads[QUADS];
    TL_UNROLL
    for (i32 q = 0; q < QUADS; q++) quads[q] = from[q];
    tl_store_quads((i32)o->stored, buffer, (o->first + first) >> 2, GROUP, QUADS, QUADS, quads);
}

/* An instruction with its registers found. */
typedef struct decoded {
    TL_LOCAL tl_f32_quad *to, *a, *b, *c;
    bool reads_b;
    u32 immediate;
} decoded;

/* `code` must be a constant, so that only its own arithmetic remains. */
TL_FUNCTION void apply_to_quad(i32 code, const decoded *in, bool reads_b, i32 q) {
    const tl_f32_quad a = in->a[q];
    tl_f32_quad b = tl_quad_of(tl_f32_of_bits(in->immediate)), y;
    if (reads_b) b = in->b[q];
    TL_UNROLL
    for (i32 i = 0; i < 4; i++) y.at[i] = tl_math_f32_apply(code, a.at[i], b.at[i]);
    in->to[q] = y;
}

TL_FUNCTION void apply_unrolled(i32 code, const decoded *in) {
    if (in->reads_b) {
        TL_UNROLL
        for (i32 q = 0; q < QUADS; q++) apply_to_quad(code, in, true, q);
    } else {
        TL_UNROLL
        for (i32 q = 0; q < QUADS; q++) apply_to_quad(code, in, false, q);
    }
}

TL_FUNCTION void apply_rolled(i32 code, const decoded *in) {
    TL_ROLLED
    for (i32 q = 0; q < QUADS; q++) apply_to_quad(code, in, in->reads_b, q);
}

/* An instruction's unused operands name register 0, whose value is then ignored. */
TL_FUNCTION void apply_singly(i32 code, const decoded *in) {
    TL_ROLLED
    for (i32 n = 0; n < 4 * QUADS; n++) {
        const i32 q = n >> 2, i = n & 3;
        const u32 b = in->reads_b ? tl_bits_of_f32(in->b[q].at[i]) : in->immediate;
        const u64 y = tl_execute(code, TL_KIND_F32, in->immediate, tl_bits_of_f32(in->a[q].at[i]),
                                 b, tl_bits_of_f32(in->c[q].at[i]));
        in->to[q].at[i] = tl_f32_of_bits((u32)y);
    }
}

/* The instructions that models use most have code of their own. */
TL_FUNCTION void execute(TL_GLOBAL const tl_instruction *instruction,
                         TL_LOCAL tl_f32_quad *registers) {
    const i32 code = instruction->code;
    decoded in;
    in.reads_b = instruction->b != TL_IMMEDIATE;
    in.to = registers + instruction->to * QUADS;
    in.a = registers + instruction->a * QUADS;
    in.b = registers + (in.reads_b ? instruction->b * QUADS : 0);
    in.c = registers + instruction->c * QUADS;
    in.immediate = (u32)instruction->immediate;
    switch (code) {
    case TL_DO_ADD: apply_unrolled(TL_DO_ADD, &in); break;
    case TL_DO_SUB: apply_unrolled(TL_DO_SUB, &in); break;
    case TL_DO_MUL: apply_unrolled(TL_DO_MUL, &in); break;
    case TL_DO_DIV: apply_rolled(TL_DO_DIV, &in); break;
    case TL_DO_MIN: apply_rolled(TL_DO_MIN, &in); break;
    case TL_DO_MAX: apply_rolled(TL_DO_MAX, &in); break;
    case TL_DO_NEG: apply_rolled(TL_DO_NEG, &in); break;
    case TL_DO_SQRT: apply_rolled(TL_DO_SQRT, &in); break;
    case TL_DO_EXP: apply_rolled(TL_DO_EXP, &in); break;
    case TL_DO_TANH: apply_rolled(TL_DO_TANH, &in); break;
    case TL_DO_SIGMOID: apply_rolled(TL_DO_SIGMOID, &in); break;
    case TL_DO_GELU: apply_rolled(TL_DO_GELU, &in); break;
    default: apply_singly(code, &in);
    }
}

TL_RESIDENT_KERNEL(GROUP, 12) TL_UNIT(POINTWISE_PARAMETERS) {
    TL_DYNAMIC_DECLARE(bytes);
    if (TL_SKIPPED) return;
    TL_LOCAL tl_f32_quad *registers =
        (TL_LOCAL tl_f32_quad *)bytes + tl_thread() * (i32)table->pitch;
    const i32 outputs = (i32)table->outputs, variables = (i32)table->variables;
    const i32 instructions = (i32)table->instructions;
    const i64 count = table->walk.count;
    for (i64 first = tl_group() * (QUADS * STEP) + 4 * tl_thread(); first < count;
         first += tl_groups() * (QUADS * STEP)) {
        const bool is_whole = first + (QUADS - 1) * STEP + 4 <= count;
        TL_ROLLED
        for (i32 r = 0; r < variables; r++)
            load_register(table, outputs + r, INPUT((i32)table->operands[outputs + r].buffer),
                          first, is_whole, registers + r * QUADS);
        TL_ROLLED
        for (i32 n = 0; n < instructions; n++)
            execute((TL_GLOBAL const tl_instruction *)(table + 1) + n, registers);
        TL_ROLLED
        for (i32 n = 0; n < outputs; n++)
            store_register(table, n, OUTPUT(n), first, is_whole,
                           registers + (i32)table->results[n] * QUADS);
    }
}
