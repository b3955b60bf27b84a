/* Part of variant.c: one instruction on floats, over any number of tiles. */

/* A cheap instruction takes this many vectors at a time, to spread the choice of dtype. */
enum { CHEAP_VECTORS = 4 };

typedef struct stream {
    char *at;
    int64_t advance;
    tl_dtype stored;
} stream;

TL_INLINE stream stream_of(const tl_tile_slot *slot, int64_t tile, tl_dtype stored) {
    return (stream){tile_of(slot, tile), slot->advance, stored};
}

/* An operand that is written is asked for too. */
TL_INLINE void prefetch_stream(stream s, ptrdiff_t first, int vectors, int ahead) {
    TL_UNROLL
    for (ptrdiff_t k = 0; k < vectors; k += 64 / TL_SIMD_BYTES)
        prefetch_stored(s.stored, s.at, (first + k) * VF32_LANES, ahead);
}

/* `first` counts vectors. */
TL_INLINE void read_stream(int kind, stream s, ptrdiff_t first, int vectors, vbits *x) {
    if (kind == TL_KIND_F64 || s.stored == TL_F32)
        EACH_OF(vectors) x[k] = vbits_load(s.at + (first + k) * TL_SIMD_BYTES);
    else if (s.stored == TL_BF16)
        EACH_OF(vectors) x[k] = (vbits)vf32_load_bf16((u16 *)s.at + (first + k) * VF32_LANES);
    else
        EACH_OF(vectors) x[k] = (vbits)vf32_load_f16((u16 *)s.at + (first + k) * VF32_LANES);
}

TL_INLINE void write_stream(int kind, stream s, ptrdiff_t first, int vectors, const vbits *x) {
    if (kind == TL_KIND_F64 || s.stored == TL_F32)
        EACH_OF(vectors) vbits_store(s.at + (first + k) * TL_SIMD_BYTES, x[k]);
    else if (s.stored == TL_BF16 && vectors == 1)
        vf32_store_bf16((u16 *)s.at + first * VF32_LANES, (vf32)x[0]);
    else if (s.stored == TL_BF16)
        EACH_OF(vectors / 2)
    vf32_store_bf16_pair((u16 *)s.at + (first + 2 * k) * VF32_LANES, (vf32)x[2 * k],
                         (vf32)x[2 * k + 1]);
    else EACH_OF(vectors) vf32_store_f16((u16 *)s.at + (first + k) * VF32_LANES, (vf32)x[k]);
}

TL_INLINE void map_as(int code, int kind, int vectors, const tl_tile_step *step,
                      const tl_tile_slot *slots, int64_t first, int64_t end) {
    const tl_instruction *in = &step->in;
    const int ahead = step->bytes_ahead;
    const tl_tail_table *tail = step->tail;
    const bool is_interleaved = kind == TL_KIND_F32 && moderate_size(code) > 0;
    const bool reads_b = code >= TL_DO_ADD && in->b != TL_IMMEDIATE;
    const vbits number = kind == TL_KIND_F64 ? (vbits)(in->immediate + (vwords64){0})
                                             : (vbits)((u32)in->immediate + (vu32){0});
    stream to = stream_of(slots + in->to, first, step->stored[0]);
    stream a = stream_of(slots + in->a, first, step->stored[1]);
    stream b = reads_b ? stream_of(slots + in->b, first, step->stored[2]) : a;
    for (int64_t tile = first; tile < end; tile++) {
        for (ptrdiff_t i = 0; i < TL_TILE * tl_kind_bytes(kind) / TL_SIMD_BYTES; i += vectors) {
            vbits x[CHEAP_VECTORS] = {0}, y[CHEAP_VECTORS] = {0};
            if (ahead) {
                prefetch_stream(a, i, vectors, ahead);
                prefetch_stream(to, i, vectors, ahead);
                if (reads_b) prefetch_stream(b, i, vectors, ahead);
            }
            read_stream(kind, a, i, vectors, x);
            EACH_OF(vectors) y[k] = number;
            if (reads_b) read_stream(kind, b, i, vectors, y);
            if (is_interleaved)
                apply_interleaved(code, tail, vectors, x, y);
            else
                EACH_OF(vectors) x[k] = apply(code, kind, x[k], y[k]);
            write_stream(kind, to, i, vectors, x);
        }
        to.at += to.advance;
        a.at += a.advance;
        b.at += b.advance;
    }
}

/* clang-format off */
#define CHEAP_CODES(X) X(CONVERT) X(NEG) X(ABS) X(FLOOR) X(CEIL) X(ROUND) X(TRUNC) X(ADD) X(SUB) \
    X(MUL) X(DIV) X(MIN) X(MAX)
#define COSTLY_CODES(X) X(SQRT) X(EXPM1) X(LOG) X(LOG1P) X(SIN) X(COS) X(TANH) X(POW)
#define INTERLEAVED_CODES(X) X(TL_DO_EXP) X(TL_DO_SIGMOID) X(TL_TILE_SIGMOID_TIMES) X(TL_DO_ERF) \
    X(TL_DO_GELU)
#define COMPARISONS(X) X(EQ) X(NE) X(LT) X(LE) X(GT) X(GE)
/* clang-format on */

#define CASE_CHEAP(name)                                                                           \
    case TL_DO_##name:                                                                             \
        map_as(TL_DO_##name, kind, CHEAP_VECTORS, step, slots, first, end);                        \
        return;
#define CASE_COSTLY(name)                                                                          \
    case TL_DO_##name:                                                                             \
        map_as(TL_DO_##name, kind, 1, step, slots, first, end);                                    \
        return;
#define CASE_INTERLEAVED(code)                                                                     \
    case code:                                                                                     \
        map_as(code, kind, kind == TL_KIND_F32 ? TL_SIMD_REGISTERS / 8 : 1, step, slots, first,    \
               end);                                                                               \
        return;

TL_INLINE void map_kind(int kind, const tl_tile_step *step, const tl_tile_slot *slots,
                        int64_t first, int64_t end) {
    const int code = step->in.code;
    switch (code) {
        CHEAP_CODES(CASE_CHEAP)
        COSTLY_CODES(CASE_COSTLY)
        INTERLEAVED_CODES(CASE_INTERLEAVED)
    case TL_DO_FLOOR_DIV:
    case TL_DO_FMOD:
    case TL_DO_REMAINDER: map_as(code, kind, 1, step, slots, first, end); return;
    default: break;
    }
    switch (kind == TL_KIND_F32 ? code : TL_DO_CONSTANT) {
        COMPARISONS(CASE_COSTLY)
    default: __builtin_unreachable();
    }
}

__attribute__((noinline)) static void map(const tl_tile_step *step, const tl_tile_slot *slots,
                                          int64_t first, int64_t end) {
    if (step->in.kind == TL_KIND_F64)
        map_kind(TL_KIND_F64, step, slots, first, end);
    else
        map_kind(TL_KIND_F32, step, slots, first, end);
}
