/* The interpreter, for one instruction set and every kind. */
#include "engine/backends/cpu/simd/elementary.h"
#include "machine.h"

#include "transfer.h"

TL_INLINE char *tile_of(const tl_tile_slot *slot, int64_t tile) {
    return (char *)slot->first + tile * slot->advance;
}

#include "apply.h"
#include "map.h"

enum { HELD = TL_TILE / VF32_LANES };

#define EACH_ELEMENT _Pragma("omp simd") for (int i = 0; i < TL_TILE; i++)

/* clang-format off */
#define INTEGER_CODES(X) X(NEG) X(ABS) X(ADD) X(SUB) X(MUL) X(MIN) X(MAX) X(AND) X(OR) X(XOR) \
    X(SHIFT_LEFT) X(SHIFT_RIGHT) X(EQ) X(NE) X(LT) X(LE) X(GT) X(GE)
/* clang-format on */

static void compare_f64(int code, float *to, const double *a, const double *b) {
    double flags[TL_TILE];
    switch (code) {
#define CASE_F64(name)                                                                             \
    case TL_DO_##name:                                                                             \
        for (int i = 0; i < TL_TILE; i += VF64_LANES)                                              \
            vbits_store(flags + i,                                                                 \
                        apply(TL_DO_##name, TL_KIND_F64, vbits_load(a + i), vbits_load(b + i)));   \
        break;
        COMPARISONS(CASE_F64)
    default: __builtin_unreachable();
    }
    EACH_ELEMENT to[i] = (float)flags[i];
}

TL_INLINE void map_integers(int code, bool is_signed, void *to, const u64 *a, const u64 *b) {
    const u64 *second = code >= TL_DO_ADD ? b : a;
    if (tl_is_comparison(code)) {
        float *truths = to;
        EACH_ELEMENT truths[i] = (float)(i32)tl_integer_apply(code, is_signed, a[i], second[i]);
    } else {
        u64 *results = to;
        EACH_ELEMENT results[i] = tl_integer_apply(code, is_signed, a[i], second[i]);
    }
}

static void on_integers(int code, bool is_signed, void *to, const u64 *a, const u64 *b) {
    switch (is_signed ? code : TL_DO_DIV) {
#define CASE_INTEGER(name)                                                                         \
    case TL_DO_##name: map_integers(TL_DO_##name, true, to, a, b); break;
        INTEGER_CODES(CASE_INTEGER)
    default: map_integers(code, is_signed, to, a, b);
    }
}

/* Only AVX-512 and NEON convert 64-bit integers in vectors, but most fit in 32 bits. */
static void f32_of_i64(float *to, const i64 *from) {
    u64 high = 0;
#pragma omp simd reduction(| : high)
    for (int i = 0; i < TL_TILE; i++) high |= (u64)from[i] + 0x80000000u;
    if (high >> 32) // NOLINT(bugprone-branch-clone): it cannot see into OpenMP loops.
        EACH_ELEMENT to[i] = (float)from[i];
    else
        EACH_ELEMENT to[i] = (float)(i32)from[i];
}

static void convert(int to_kind, int kind, void *to, const void *from) {
    const float *f32s = from;
    const double *f64s = from;
    const bool to_signed = to_kind == TL_KIND_I64;
    if (to_kind == kind) {
        memmove(to, from, (size_t)(TL_TILE * tl_kind_bytes(kind)));
    } else if (to_kind == TL_KIND_F32) {
        if (kind == TL_KIND_F64) EACH_ELEMENT((float *)to)[i] = (float)f64s[i];
        if (kind == TL_KIND_I64) f32_of_i64(to, from);
        if (kind == TL_KIND_U64) EACH_ELEMENT((float *)to)[i] = (float)((const u64 *)from)[i];
    } else if (to_kind == TL_KIND_F64) {
        if (kind == TL_KIND_F32) EACH_ELEMENT((double *)to)[i] = f32s[i];
        if (kind == TL_KIND_I64) EACH_ELEMENT((double *)to)[i] = (double)((const i64 *)from)[i];
        if (kind == TL_KIND_U64) EACH_ELEMENT((double *)to)[i] = (double)((const u64 *)from)[i];
    } else {
        for (int i = 0; i < TL_TILE; i++) {
            const double x = kind == TL_KIND_F32 ? f32s[i] : f64s[i];
            ((u64 *)to)[i] = TL_INTEGER_OF_FLOAT(x, to_signed);
        }
    }
}

static void narrow(tl_dtype dtype, void *to, const void *from) {
    u64 packed[TL_TILE];
    store(dtype, packed, from, 1, TL_TILE);
    load(dtype, to, packed, 1, TL_TILE);
}

static void fill(int kind, void *to, u64 bits) {
    if (kind == TL_KIND_F32) // NOLINT(bugprone-branch-clone): it cannot see into OpenMP loops.
        EACH_ELEMENT((u32 *)to)[i] = (u32)bits;
    else
        EACH_ELEMENT((u64 *)to)[i] = bits;
}

static void choose(int kind, void *to, const u32 *flags, const void *yes, const void *no) {
    if (kind != TL_KIND_F32) {
        EACH_ELEMENT {
            const u64 mask = flags[i] ? ~(u64)0 : 0;
            ((u64 *)to)[i] = (((const u64 *)yes)[i] & mask) | (((const u64 *)no)[i] & ~mask);
        }
        return;
    }
    for (int i = 0; i < TL_TILE; i += VF32_LANES)
        vbits_store((u32 *)to + i,
                    vbits_select(vbits_load(flags + i) == 0, vbits_load((const u32 *)no + i),
                                 vbits_load((const u32 *)yes + i)));
}

__attribute__((noinline)) static void in_memory(const tl_instruction *in, const tl_tile_slot *slots,
                                                int64_t tile) {
    void *to = tile_of(slots + in->to, tile);
    const void *a = tile_of(slots + in->a, tile), *b = tile_of(slots + in->b, tile);
    switch (in->code) {
    case TL_DO_CONSTANT: fill(in->kind, to, in->immediate); break;
    case TL_DO_CONVERT: convert((int)in->immediate, in->kind, to, a); break;
    case TL_DO_NARROW: narrow((tl_dtype)in->immediate, to, a); break;
    case TL_DO_WHERE: choose(in->kind, to, (void *)tile_of(slots + in->c, tile), a, b); break;
    default:
        if (in->kind == TL_KIND_F64)
            compare_f64(in->code, to, a, b);
        else
            on_integers(in->code, in->kind == TL_KIND_I64, to, a, b);
    }
}

#define EACH_HELD TL_UNROLL for (int i = 0; i < HELD; i++)
#define OPERAND ((vf32)vbits_load(memory + i * TL_SIMD_BYTES))
#define NUMBER (tl_f32_of_bits((u32)step->in.immediate) - (vf32){0})
#define CASE_UNARY(name)                                                                           \
    case TL_DO_##name:                                                                             \
        EACH_HELD held[i] = vf32_apply(TL_DO_##name, held[i], held[i]);                            \
        break;
#define CASE_BINARY(name)                                                                          \
    case TL_DO_##name:                                                                             \
        memory = tile_of(slots + step->slot, tile);                                                \
        EACH_HELD held[i] = vf32_apply(TL_DO_##name, held[i], OPERAND);                            \
        break;                                                                                     \
    case TL_DO_##name + TL_TILE_WITH_NUMBER:                                                       \
        EACH_HELD held[i] = vf32_apply(TL_DO_##name, held[i], NUMBER);                             \
        break;

__attribute__((noinline)) static void interpret(const tl_tile_step *steps,
                                                const tl_tile_slot *slots, int64_t tiles) {
    vf32 held[HELD];
    EACH_HELD held[i] = (vf32){0};
    const tl_tile_step *next = steps;
    for (int64_t tile = 0; tile < tiles;) {
        const tl_tile_step *step = next++;
        char *memory;
        switch (step->action) {
            TL_TILE_HELD_UNARY(CASE_UNARY)
            TL_TILE_HELD_BINARY(CASE_BINARY)
        case TL_DO_CONSTANT: EACH_HELD held[i] = NUMBER; break;
        case TL_TILE_LOAD:
            memory = tile_of(slots + step->slot, tile);
            EACH_HELD held[i] = OPERAND;
            break;
        case TL_TILE_STORE:
            memory = tile_of(slots + step->slot, tile);
            EACH_HELD vbits_store(memory + i * TL_SIMD_BYTES, (vbits)held[i]);
            break;
        case TL_TILE_IN_MEMORY:
        case TL_TILE_MAP:
            if (step->action == TL_TILE_MAP)
                map(step, slots, tile, tile + 1);
            else
                in_memory(&step->in, slots, tile);
            EACH_HELD held[i] =
                (vf32){0}; /* So that the compiler need not save them for the call. */
            break;
        case TL_TILE_END: next = steps, tile++; break;
        default: __builtin_unreachable();
        }
    }
}

static void run(const tl_tile_step *steps, const tl_tile_slot *slots, int64_t tiles) {
    if (tl_tile_is_one_map(steps))
        map(steps, slots, 0, tiles);
    else
        interpret(steps, slots, tiles);
}

const tl_tile_loops TL_VARIANT = {run, load, store};
