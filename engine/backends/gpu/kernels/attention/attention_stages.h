/* Part of attention.cl: tiles of k and v on their way to slots in local memory.
 *
 * begin_tiles starts loads, the group computes on earlier tiles, and end_tiles follows. All stages
 * but one are in flight meanwhile. CUDA copies asynchronously, a tile at a time. Elsewhere the
 * loads wait in registers, and begin and end together, since a compiler could not tell the oldest.
 *
 * On AMD a wait for one load is a wait for all before it, so the arithmetic must read no global
 * memory but the table, whose `__restrict` lets it go through the scalar cache. */

typedef struct TL_ALIGNED(16) quad {
    u32 at[4];
} quad;

#define QUADS_OF_ONE (KEYS * DIM / 4 / GROUP) /* The most that a thread moves of k, or of v. */
#define MOVED_COLUMN (own_thread() % (DIM / 4))
#define MOVED_KEY(n) (((n)*GROUP + own_thread()) / (DIM / 4))

enum { K, V, SIDES };

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define COPIES_ASYNCHRONOUSLY 1
#define MOST_AT_ONCE 1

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
    if (pending >= 2) asm volatile("cp.async.wait_group 2;" ::: "memory");
}
#else
#define COPIES_ASYNCHRONOUSLY 0
#define MOST_AT_ONCE 3
#define copy_quad(to, from) ((void)0)
#define commit_copies() ((void)0)
#define await_copies(pending) settle_loads()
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

typedef struct key_place {
    i32 page, key;
} key_place;

/* Keys past the group's last have a negative page. */
TL_ROUTINE key_place find_key(const place *w, i32 key) {
    key_place found = {key < w->end_key ? (i32)w->batch : -1, key};
    if (key < w->end_key && w->p->operands[TL_AT_PAGES].stored >= 0) {
        found.page = (i32)tl_attention_integer(&w->p->operands[TL_AT_PAGES], w->pages, w->batch,
                                               (u32)key / (u32)w->p->page_size);
        found.key = (u32)key % (u32)w->p->page_size;
    }
    return found;
}

#define OPERAND_OF(w, side) (&(w)->p->operands[(side) == K ? TL_AT_K : TL_AT_V])
#define ROWS_OF(w, side) ((side) == K ? &(w)->table->k : &(w)->table->v)
#define BUFFER_OF(w, side) ((side) == K ? (w)->k : (w)->v)

TL_FUNCTION i64 row_of_key(const place *w, TL_GLOBAL const tl_attention_operand *o, key_place at) {
    return o->first + at.page * o->strides[0] + w->kv_head * o->strides[1] + at.key * o->strides[2];
}

/* Where the keys of the nth tile lie. Its values follow them. */
TL_FUNCTION TL_LOCAL quad *slot_of(TL_GLOBAL const tl_attention_table *table, TL_LOCAL quad *memory,
                                   i32 n) {
    return memory + (i32)table->ring_at +
           n % (i32)table->slots * KEYS * (i32)(table->k.stored_pitch + table->v.stored_pitch);
}

/* Where the nth quad that this thread moves of a side belongs. */
TL_FUNCTION TL_LOCAL quad *target_of(const place *w, TL_LOCAL quad *slot, i32 side, i32 n) {
    return slot + side * KEYS * (i32)w->table->k.stored_pitch +
           MOVED_KEY(n) * (i32)ROWS_OF(w, side)->stored_pitch + MOVED_COLUMN;
}

TL_FUNCTION bool moves_quads(const place *w, i32 side, bool aligned) {
    return ROWS_OF(w, side)->is_aligned == aligned && MOVED_COLUMN < ROWS_OF(w, side)->stored_quads;
}

/* Tiles on their way: `count` of `list`, from its entry `first` on. */
typedef struct flight {
    TL_LOCAL const i32 *list;
    i32 first, count;
    quad held[MOST_AT_ONCE][SIDES][QUADS_OF_ONE];
} flight;

TL_FUNCTION i32 moved_key(const flight *f, i32 tile, i32 n) {
    return f->list[f->first + tile] / 2 + MOVED_KEY(n);
}

/* Every page is looked up before the first load of a row. */
TL_FUNCTION void begin_tiles(const place *w, flight *f, TL_LOCAL quad *memory) {
    key_place places[MOST_AT_ONCE][QUADS_OF_ONE];
    EACH(tile, MOST_AT_ONCE) EACH(n, QUADS_OF_ONE) {
        places[tile][n] = find_key(w, tile < f->count ? moved_key(f, tile, n) : w->end_key);
    }
    settle_loads();
    EACH(tile, MOST_AT_ONCE) EACH(side, SIDES) {
        if (tile >= f->count || !moves_quads(w, side, true)) continue;
        TL_GLOBAL const tl_attention_operand *o = OPERAND_OF(w, side);
        EACH(n, QUADS_OF_ONE) {
            if (places[tile][n].page < 0) continue;
            const i64 at = row_of_key(w, o, places[tile][n]) * (o->stored == TL_STORED_F32 ? 4 : 2);
            TL_GLOBAL const quad *from =
                (TL_GLOBAL const quad *)(BUFFER_OF(w, side) + at) + MOVED_COLUMN;
            if (COPIES_ASYNCHRONOUSLY)
                copy_quad(target_of(w, slot_of(w->table, memory, f->first + tile), side, n), from);
            else
                f->held[tile][side][n] = *from;
        }
    }
    commit_copies();
}

/* Rows that are not whole, aligned quads are only loaded here, and so overlap nothing. */
TL_FUNCTION void assemble_tiles(const place *w, const flight *f, i32 side, TL_LOCAL quad *memory) {
    TL_GLOBAL const tl_attention_operand *o = OPERAND_OF(w, side);
    const i32 dim = (i32)(side == K ? w->p->dim : w->p->value_dim);
    TL_ROLLED
    for (i32 i = 0; i < f->count * QUADS_OF_ONE; i++) {
        const i32 tile = i / QUADS_OF_ONE, n = i % QUADS_OF_ONE;
        const key_place at = find_key(w, moved_key(f, tile, n));
        *target_of(w, slot_of(w->table, memory, f->first + tile), side, n) = assemble_quad(
            o, BUFFER_OF(w, side), row_of_key(w, o, at), MOVED_COLUMN, at.page < 0 ? 0 : dim);
    }
}

/* Keys past the group's last become zeros. */
TL_FUNCTION void end_tiles(const place *w, const flight *f, TL_LOCAL quad *memory) {
    EACH(tile, MOST_AT_ONCE) EACH(side, SIDES) {
        if (tile >= f->count || !moves_quads(w, side, true)) continue;
        TL_LOCAL quad *slot = slot_of(w->table, memory, f->first + tile);
        EACH(n, QUADS_OF_ONE) {
            const bool exists = moved_key(f, tile, n) < w->end_key;
            if (COPIES_ASYNCHRONOUSLY && exists) continue;
            quad moved;
            EACH(i, 4) moved.at[i] = exists ? f->held[tile][side][n].at[i] : 0;
            *target_of(w, slot, side, n) = moved;
        }
    }
    EACH(side, SIDES) if (moves_quads(w, side, false)) assemble_tiles(w, f, side, memory);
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
            wide.at[n] = is_f16 ? tl_bits_of_f32(tl_widen_f16(bits)) : (u32)bits << 16;
        }
        to[key * rows->wide_pitch + column] = wide;
    }
}
