/* Part of attention.cl: score and mask functions, on one element and over a tile. */

TL_FUNCTION TL_GLOBAL const tl_instruction *code_of(const place *w, i32 function) {
    return (TL_GLOBAL const tl_instruction *)(w->table + 1) + w->table->functions[function].first;
}

TL_FUNCTION u64 captured(const place *w, i32 variable, i32 row, i32 key) {
    TL_GLOBAL const tl_attention_operand *o = &w->p->operands[variable];
    TL_GLOBAL const u8 *buffer = variable == TL_AT_MASK ? w->mask
                                 : variable == TL_AT_X  ? w->x
                                 : variable == TL_AT_Y  ? w->y
                                 : variable == TL_AT_Z  ? w->z
                                                        : w->documents;
    return tl_load_value((i32)o->stored, buffer, row_of_query(w, o, row) + key * o->strides[3]);
}

TL_FUNCTION float evaluate(const place *w, i32 function, i32 row, i32 key, float score) {
    TL_GLOBAL const tl_attention_function *f = &w->table->functions[function];
    u64 registers[TL_REGISTERS];
    TL_ROLLED
    for (i32 r = 0; r < f->variable_count; r++) {
        const i32 variable = (i32)f->variables[r];
        registers[r] = variable == TL_VAR_SCORE   ? (u64)tl_bits_of_f32(score)
                       : variable == TL_VAR_BATCH ? (u64)w->batch
                       : variable == TL_VAR_HEAD  ? (u64)head_of(w, row)
                       : variable == TL_VAR_QUERY ? (u64)(i64)position_of(w, row)
                       : variable == TL_VAR_KEY   ? (u64)key
                                                  : captured(w, variable, row, key);
    }
    tl_evaluate(code_of(w, function), (i32)f->count, registers, 1);
    return tl_f32_of_bits((u32)registers[f->result]);
}

TL_FUNCTION tl_bounds bounds_of_capture(const place *w, i32 variable, i32 first, i32 last) {
    TL_GLOBAL const tl_attention_operand *o = &w->p->operands[variable];
    const bool is_bool = o->stored == TL_STORED_BOOL;
    if (!is_bool && tl_kind_of((i32)o->stored) != TL_KIND_I64) return tl_unbounded();
    const i32 rows = o->strides[1] || o->strides[2] ? w->rows : 1;
    i64 low = TL_BOUNDS_LIMIT, high = -TL_BOUNDS_LIMIT;
    for (i32 row = 0; row < rows && !(is_bool && low < high); row++) {
        for (i32 key = first; key <= (o->strides[3] ? last : first); key++) {
            const u64 value = captured(w, variable, row, key);
            low = tl_lesser(low, is_bool ? value != 0 : (i64)value);
            high = tl_greater(high, is_bool ? value != 0 : (i64)value);
        }
    }
    return tl_between(low, high);
}

TL_FUNCTION i32 classify(const place *w, i32 first) {
    TL_GLOBAL const tl_attention_function *f = &w->table->functions[MASK];
    if (first >= w->end_key) return TL_BLOCK_HIDDEN;
    if (!FUNCTIONS || !f->is_present) return TL_BLOCK_SEEN;
    const i32 last = (i32)tl_lesser(first + KEYS, w->end_key) - 1;
    tl_bounds registers[TL_REGISTERS];
    TL_ROLLED
    for (i32 r = 0; r < TL_REGISTERS; r++) {
        const i32 variable = r < f->variable_count ? (i32)f->variables[r] : TL_VAR_BATCH;
        if (variable == TL_VAR_BATCH) registers[r] = tl_between(w->batch, w->batch);
        if (variable == TL_VAR_HEAD)
            registers[r] = tl_between(w->kv_head * w->p->group, (w->kv_head + 1) * w->p->group - 1);
        if (variable == TL_VAR_QUERY)
            registers[r] = tl_between(position_of(w, 0), position_of(w, ROWS - 1));
        if (variable == TL_VAR_KEY) registers[r] = tl_between(first, last);
        if (variable >= TL_AT_MASK) registers[r] = bounds_of_capture(w, variable, first, last);
    }
    return tl_classify_block(code_of(w, MASK), (i32)f->count, (i32)f->result, registers);
}

/* Each thread classifies one of the GROUP tiles from `first_key` on. The list then has the first
 * key of each tile that is not hidden, doubled and plus one if it is mixed; their count is
 * returned. */
TL_FUNCTION i32 list_tiles(const place *w, i32 first_key, TL_LOCAL i32 *list) {
    tl_barrier();
    list[tl_thread()] = classify(w, first_key + tl_thread() * KEYS);
    tl_barrier();
    if (tl_thread() == 0) {
        i32 count = 0;
        for (i32 n = 0, key = first_key; n < GROUP && key < w->end_key; n++, key += KEYS) {
            const i32 kind = list[n];
            if (kind != TL_BLOCK_HIDDEN) list[count++] = 2 * key + (kind == TL_BLOCK_MIXED);
        }
        list[GROUP] = count;
    }
    tl_barrier();
    return list[GROUP];
}
