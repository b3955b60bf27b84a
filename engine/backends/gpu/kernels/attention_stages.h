/* Part of attention.cl: tiles of k and v on their way to a ring of stages in local memory.
 *
 * begin_stage starts a tile's loads and end_stage follows the arithmetic on an earlier tile. CUDA
 * copies asynchronously, so all stages but one are in flight. Elsewhere the loads of one tile wait
 * in registers. */

typedef struct TL_ALIGNED(16) quad {
    u32 at[4];
} quad;

#define QUADS_OF_ONE (KEYS * DIM / 4 / GROUP) /* The most that a thread moves of k, or of v. */

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define COPIES_ASYNCHRONOUSLY 1

TL_FUNCTION void copy_quad(quad *to, const quad *from) {
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((u32)__cvta_generic_to_shared(to)),
        "l"(from)
        : "memory");
}

TL_FUNCTION void commit_copies(void) { asm volatile("cp.async.commit_group;" ::: "memory"); }

/* Until all but the last `pending` commits have arrived. */
TL_FUNCTION void await_copies(i32 pending) {
    if (pending == 0) asm volatile("cp.async.wait_group 0;" ::: "memory");
    if (pending == 1) asm volatile("cp.async.wait_group 1;" ::: "memory");
    if (pending == 2) asm volatile("cp.async.wait_group 2;" ::: "memory");
    if (pending >= 3) asm volatile("cp.async.wait_group 3;" ::: "memory");
}
#else
#define COPIES_ASYNCHRONOUSLY 0
#define commit_copies() ((void)0)
#define await_copies(pending) ((void)0)
#endif

TL_FUNCTION quad zero_quad(void) {
    const quad zeros = {{0, 0, 0, 0}};
    return zeros;
}

/* Quad `column` of the row that begins at element `at`, for any stride. */
TL_ROUTINE quad assemble_quad(TL_GLOBAL const tl_attention_operand *o, TL_GLOBAL const u8 *buffer,
                              i64 at, i32 column, i32 dim) {
    quad made = zero_quad();
    TL_UNROLL
    for (i32 n = 0; n < 4; n++) {
        const i32 word = column * 4 + n;
        if (o->stored == TL_STORED_F32) {
            if (word < dim) made.at[n] = ((TL_GLOBAL const u32 *)buffer)[at + word * o->strides[3]];
        } else if (2 * word < dim) {
            TL_GLOBAL const u16 *low =
                (TL_GLOBAL const u16 *)buffer + at + 2 * word * o->strides[3];
            made.at[n] = *low | (2 * word + 1 < dim ? (u32)low[o->strides[3]] << 16 : 0);
        }
    }
    return made;
}

TL_FUNCTION i64 row_of_key(const place *w, TL_GLOBAL const tl_attention_operand *o, i32 key) {
    i64 page = w->batch;
    if (w->p->operands[TL_AT_PAGES].stored >= 0) {
        page = tl_attention_integer(&w->p->operands[TL_AT_PAGES], w->pages, w->batch,
                                    key / (i32)w->p->page_size);
        key %= (i32)w->p->page_size;
    }
    return o->first + page * o->strides[0] + w->kv_head * o->strides[1] + key * o->strides[2];
}

/* Keys past the group's last become zeros. */
TL_FUNCTION void begin_rows(const place *w, i32 operand, TL_GLOBAL const u8 *buffer, i32 first_key,
                            TL_LOCAL quad *to, quad *held) {
    TL_GLOBAL const tl_attention_rows *rows = operand == TL_AT_K ? &w->table->k : &w->table->v;
    TL_GLOBAL const tl_attention_operand *o = &w->p->operands[operand];
    const i32 dim = (i32)(operand == TL_AT_K ? w->p->dim : w->p->value_dim);
    const i32 column = tl_thread() % (DIM / 4), pitch = (i32)rows->stored_pitch;
    if (column >= rows->stored_quads) return;
    TL_UNROLL
    for (i32 n = 0; n < QUADS_OF_ONE; n++) {
        const i32 key = (n * GROUP + tl_thread()) / (DIM / 4);
        const bool exists = first_key + key < w->end_key;
        const i64 at = exists ? row_of_key(w, o, first_key + key) : 0;
        if (exists && rows->is_aligned) {
            TL_GLOBAL const quad *from =
                (TL_GLOBAL const quad *)(buffer + at * (o->stored == TL_STORED_F32 ? 4 : 2)) +
                column;
#if COPIES_ASYNCHRONOUSLY
            copy_quad(to + key * pitch + column, from);
            continue;
#else
            held[n] = *from;
#endif
        } else {
            held[n] = assemble_quad(o, buffer, at, column, exists ? dim : 0);
        }
        if (COPIES_ASYNCHRONOUSLY) to[key * pitch + column] = held[n];
    }
}

TL_FUNCTION void end_rows(TL_GLOBAL const tl_attention_rows *rows, TL_LOCAL quad *to,
                          const quad *held) {
    const i32 column = tl_thread() % (DIM / 4), pitch = (i32)rows->stored_pitch;
    const bool is_held = !COPIES_ASYNCHRONOUSLY && column < rows->stored_quads;
    TL_UNROLL
    for (i32 n = 0; n < QUADS_OF_ONE; n++)
        if (is_held) to[(n * GROUP + tl_thread()) / (DIM / 4) * pitch + column] = held[n];
}

/* Where the keys of the nth tile lie. Its values follow them. */
TL_FUNCTION TL_LOCAL quad *stage_of(TL_GLOBAL const tl_attention_table *table,
                                    TL_LOCAL quad *memory, i32 n) {
    return memory + (i32)table->ring_at +
           n % (i32)table->stages * KEYS * (i32)(table->k.stored_pitch + table->v.stored_pitch);
}

TL_FUNCTION void begin_stage(const place *w, i32 first_key, TL_LOCAL quad *stage, quad *held) {
    begin_rows(w, TL_AT_K, w->k, first_key, stage, held);
    begin_rows(w, TL_AT_V, w->v, first_key, stage + KEYS * w->table->k.stored_pitch,
               held + QUADS_OF_ONE);
}

TL_FUNCTION void end_stage(const place *w, TL_LOCAL quad *stage, const quad *held) {
    end_rows(&w->table->k, stage, held);
    end_rows(&w->table->v, stage + KEYS * w->table->k.stored_pitch, held + QUADS_OF_ONE);
}

/* From bf16 or f16 to f32, once for all the queries of the group. */
TL_FUNCTION void widen_rows(TL_GLOBAL const tl_attention_rows *rows, bool is_f16,
                            TL_LOCAL const quad *from, TL_LOCAL quad *to) {
    const i32 column = tl_thread() % (DIM / 4);
    if (column >= rows->wide_quads) return;
    TL_ROLLED
    for (i32 key = tl_thread() / (DIM / 4); key < KEYS; key += GROUP / (DIM / 4)) {
        TL_LOCAL const u32 *words = from[key * rows->stored_pitch + column / 2].at + column % 2 * 2;
        quad wide;
        TL_UNROLL
        for (i32 n = 0; n < 4; n++) {
            const u16 bits = (u16)(words[n / 2] >> n % 2 * 16);
            wide.at[n] = is_f16 ? tl_bits_of_f32(tl_f32_of_f16(bits)) : (u32)bits << 16;
        }
        to[key * rows->wide_pitch + column] = wide;
    }
}
