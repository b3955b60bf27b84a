/* pointwise. A thread takes TL_TENSOR_ITEMS elements, a group's width apart. */
#include "../common/dialect.h"

#include "evaluate.h"
#include "tensor_tables.h"

#define ITEMS TL_TENSOR_ITEMS
#define TILE (TL_TENSOR_GROUP * ITEMS)

/* Items past the end repeat the thread's first, which no other thread writes. */
TL_FUNCTION void load_items(TL_GLOBAL const tl_pointwise_table *table, i32 operand,
                            TL_GLOBAL const u8 *buffer, i64 first, u64 *values) {
    TL_GLOBAL const tl_table_operand *o = &table->operands[operand];
    i64 at[ITEMS];
    TL_UNROLL
    for (i32 i = 0; i < ITEMS; i++) {
        const i64 index = first + i * TL_TENSOR_GROUP;
        at[i] = o->first +
                tl_table_offset(&table->walk, operand, index < table->walk.count ? index : first);
    }
    if (o->stored == TL_STORED_F32 || o->stored == TL_STORED_U32) {
        TL_UNROLL
        for (i32 i = 0; i < ITEMS; i++) values[i] = ((TL_GLOBAL const u32 *)buffer)[at[i]];
    } else {
        TL_UNROLL
        for (i32 i = 0; i < ITEMS; i++)
            values[i] = o->buffer < 0 ? (u64)at[i] : tl_load_value((i32)o->stored, buffer, at[i]);
    }
}

TL_FUNCTION void store_items(TL_GLOBAL const tl_pointwise_table *table, i32 operand,
                             TL_GLOBAL u8 *buffer, i64 first, const u64 *values) {
    TL_GLOBAL const tl_table_operand *o = &table->operands[operand];
    TL_ROLLED
    for (i32 i = 0; i < ITEMS && first < table->walk.count; i++, first += TL_TENSOR_GROUP)
        tl_store_value((i32)o->stored, buffer,
                       o->first + tl_table_offset(&table->walk, operand, first), values[i]);
}

#define ONE_OF_FOUR(n, a, b, c, d) ((n)&2 ? ((n)&1 ? (d) : (c)) : (n)&1 ? (b) : (a))

TL_KERNEL(TL_TENSOR_GROUP)
TL_UNIT(TL_PREDICATE, TL_GLOBAL const tl_pointwise_table *table, TL_GLOBAL u8 *out0,
        TL_GLOBAL u8 *out1, TL_GLOBAL u8 *out2, TL_GLOBAL u8 *out3, TL_GLOBAL const u8 *a,
        TL_GLOBAL const u8 *b, TL_GLOBAL const u8 *c, TL_GLOBAL const u8 *d, TL_GLOBAL const u8 *e,
        TL_GLOBAL const u8 *f, TL_GLOBAL const u8 *g, TL_GLOBAL const u8 *h) {
    if (TL_SKIPPED) return;
    const i32 outputs = (i32)table->outputs, variables = (i32)table->variables;
    for (i64 first = tl_group() * TILE + tl_thread(); first < table->walk.count;
         first += tl_groups() * TILE) {
        u64 registers[TL_REGISTERS * ITEMS];
        TL_ROLLED
        for (i32 r = 0; r < variables; r++) {
            const i32 n = (i32)table->operands[outputs + r].buffer;
            load_items(table, outputs + r,
                       n < 8 ? ONE_OF_FOUR(n, a, b, c, d) : ONE_OF_FOUR(n, e, f, g, h), first,
                       registers + r * ITEMS);
        }
        tl_evaluate((TL_GLOBAL const tl_instruction *)(table + 1), (i32)table->instructions,
                    registers, ITEMS);
        TL_ROLLED
        for (i32 n = 0; n < outputs; n++)
            store_items(table, n, ONE_OF_FOUR(n, out0, out1, out2, out3), first,
                        registers + table->results[n] * ITEMS);
    }
}
