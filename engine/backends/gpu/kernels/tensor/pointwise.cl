/* pointwise. A thread takes TL_TENSOR_ITEMS elements, a group's width apart. Its registers
 * lie in local memory: in private memory they would need scratch, which is costly on AMD. */
#include "../common/dialect.h"

#define TL_REGISTER_SPACE TL_LOCAL
#include "evaluate.h"
#include "pointwise_operands.h"

#define ITEMS TL_TENSOR_ITEMS
#define TILE (tl_group_size() * ITEMS)

/* Items past the end repeat the thread's first, which no other thread writes. */
TL_FUNCTION void load_items(TL_GLOBAL const tl_pointwise_table *table, i32 operand,
                            TL_GLOBAL const u8 *buffer, i64 first, TL_LOCAL u64 *values) {
    TL_GLOBAL const tl_table_operand *o = &table->operands[operand];
    i64 at[ITEMS];
    TL_UNROLL
    for (i32 i = 0; i < ITEMS; i++) {
        const i64 index = first + i * tl_group_size();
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
                             TL_GLOBAL u8 *buffer, i64 first, TL_LOCAL const u64 *values) {
    TL_GLOBAL const tl_table_operand *o = &table->operands[operand];
    TL_ROLLED
    for (i32 i = 0; i < ITEMS && first < table->walk.count; i++, first += tl_group_size())
        tl_store_value((i32)o->stored, buffer,
                       o->first + tl_table_offset(&table->walk, operand, first), values[i]);
}

TL_KERNEL(TL_TENSOR_GROUP) TL_UNIT(POINTWISE_PARAMETERS) {
    TL_DYNAMIC_DECLARE(bytes);
    if (TL_SKIPPED) return;
    TL_LOCAL u64 *registers = (TL_LOCAL u64 *)bytes + tl_thread() * (i32)table->pitch;
    const i32 outputs = (i32)table->outputs, variables = (i32)table->variables;
    for (i64 first = tl_group() * TILE + tl_thread(); first < table->walk.count;
         first += tl_groups() * TILE) {
        TL_ROLLED
        for (i32 r = 0; r < variables; r++) {
            const i32 n = (i32)table->operands[outputs + r].buffer;
            load_items(table, outputs + r, INPUT(n), first, registers + r * ITEMS);
        }
        tl_evaluate((TL_GLOBAL const tl_instruction *)(table + 1), (i32)table->instructions,
                    registers, ITEMS);
        TL_ROLLED
        for (i32 n = 0; n < outputs; n++)
            store_items(table, n, OUTPUT(n), first, registers + table->results[n] * ITEMS);
    }
}
