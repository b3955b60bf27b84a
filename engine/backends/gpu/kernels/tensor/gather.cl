/* gather. Threads that meet an index out of range all write the same status. */
#include "../common/dialect.h"

#include "tensor_tables.h"
#include "values.h"

enum { Y, X, INDEX };

TL_FUNCTION void move(i32 width, TL_GLOBAL u8 *y, i64 to, TL_GLOBAL const u8 *x, i64 from,
                      bool in_range) {
    if (width == 1) y[to] = in_range ? x[from] : 0;
    if (width == 2) ((TL_GLOBAL u16 *)y)[to] = in_range ? ((TL_GLOBAL const u16 *)x)[from] : 0;
    if (width == 4) ((TL_GLOBAL u32 *)y)[to] = in_range ? ((TL_GLOBAL const u32 *)x)[from] : 0;
    for (i32 words = width / 8, i = 0; i < words; i++)
        ((TL_GLOBAL u64 *)y)[to * words + i] =
            in_range ? ((TL_GLOBAL const u64 *)x)[from * words + i] : 0;
}

TL_FUNCTION i64 place(TL_GLOBAL const tl_gather_table *table, i32 operand, i64 index) {
    return table->operands[operand].first + tl_table_offset(&table->walk, operand, index);
}

TL_KERNEL(TL_TENSOR_GROUP)
gather_reset(TL_PREDICATE, TL_GLOBAL i32 *info, i64 info_at) {
    if (TL_SKIPPED) return;
    if (tl_thread() == 0) info[info_at] = 0;
}

TL_KERNEL(TL_TENSOR_GROUP)
gather(TL_PREDICATE, TL_GLOBAL i32 *info, i64 info_at, TL_GLOBAL const tl_gather_table *table,
       TL_GLOBAL u8 *y, TL_GLOBAL const u8 *x, TL_GLOBAL const u8 *index0,
       TL_GLOBAL const u8 *index1, TL_GLOBAL const u8 *index2, TL_GLOBAL const u8 *index3) {
    if (TL_SKIPPED) return;
    for (i64 n = tl_group() * TL_TENSOR_GROUP + tl_thread(); n < table->walk.count;
         n += tl_groups() * TL_TENSOR_GROUP) {
        i64 from = place(table, X, n);
        bool in_range = true;
        TL_ROLLED
        for (i32 k = 0; k < table->indices; k++) {
            TL_GLOBAL const u8 *indices = k == 0   ? index0
                                          : k == 1 ? index1
                                          : k == 2 ? index2
                                                   : index3;
            i64 value = (i64)tl_load_value((i32)table->operands[INDEX + k].stored, indices,
                                           place(table, INDEX + k, n));
            if (value < 0 && table->allows_negative) value += table->sizes[k];
            if ((u64)value < (u64)table->sizes[k])
                from += value * table->strides[k];
            else
                in_range = false;
        }
        move((i32)table->width, y, place(table, Y, n), x, from, in_range);
        if (!in_range) info[info_at] = 1;
    }
}
