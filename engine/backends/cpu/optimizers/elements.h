/* Moving a piece's elements between their dtype and `real`. */
#ifndef TL_CPU_OPTIMIZERS_ELEMENTS_H
#define TL_CPU_OPTIMIZERS_ELEMENTS_H

#include "engine/backends/cpu/simd/stored.h"
#include "variant.h"

enum { PAIR = 2 * LANES }; /* Loops take two vectors at a time. */

TL_INLINE int64_t width_of(tl_dtype dtype) { return dtype == REAL_DTYPE ? sizeof(real) : 2; }

/* A pair of bf16 vectors holds the even and the odd elements, which needs no shuffle. */
TL_INLINE vec load_half(tl_dtype dtype, const char *pair, int half) {
#if TL_REAL_BITS == 32
    if (dtype == TL_BF16)
        return (vec)(half ? (vu32)vbits_load(pair) & 0xFFFF0000u : (vu32)vbits_load(pair) << 16);
    if (dtype == TL_F16) return vf32_load_f16(pair + half * LANES * 2);
#endif
    (void)dtype;
    return (vec)vbits_load(pair + half * TL_SIMD_BYTES);
}

/* A NaN here came from a bf16 or is the processor's own, so its low bits are zero and rounding
 * cannot carry out of it. */
TL_INLINE vu32 round_to_bf16(vec x) { return (vu32)x + 0x7FFFu + ((vu32)x >> 16 & 1); }

TL_INLINE void store_pair(tl_dtype dtype, char *pair, vec first, vec second) {
#if TL_REAL_BITS == 32
    if (dtype == TL_BF16) {
        vbits_store(pair,
                    (vbits)(round_to_bf16(first) >> 16 | (round_to_bf16(second) & 0xFFFF0000u)));
        return;
    }
    if (dtype == TL_F16) {
        vf32_store_f16(pair, first);
        vf32_store_f16(pair + LANES * 2, second);
        return;
    }
#endif
    (void)dtype;
    vbits_store(pair, (vbits)first);
    vbits_store(pair + TL_SIMD_BYTES, (vbits)second);
}

TL_INLINE void move_one(bool inward, tl_dtype dtype, char *stored, real *value) {
    uint16_t bits;
    if (dtype == REAL_DTYPE) {
        memcpy(inward ? (char *)value : stored, inward ? stored : (char *)value, sizeof *value);
    } else if (inward) {
        memcpy(&bits, stored, sizeof bits);
        *value = dtype == TL_BF16 ? tl_f32_of_bf16(bits) : tl_f32_of_f16(bits);
    } else {
        bits = dtype == TL_BF16 ? tl_bf16_of_f32((float)*value) : tl_f16_of_f32((float)*value);
        memcpy(stored, &bits, sizeof bits);
    }
}

/* Returns how many of `count` neighbours it moved. */
TL_INLINE int64_t move_vectors(bool inward, tl_dtype dtype, char *stored, real *values,
                               int64_t count) {
    if (dtype == REAL_DTYPE) {
        memcpy(inward ? (char *)values : stored, inward ? stored : (char *)values,
               (size_t)count * sizeof(real));
        return count;
    }
    int64_t i = 0;
#if TL_REAL_BITS == 32
    for (; i + LANES <= count; i += LANES) {
        char *at = stored + 2 * i;
        if (inward)
            vec_store(values + i, dtype == TL_BF16 ? vf32_load_bf16(at) : vf32_load_f16(at));
        else if (dtype == TL_BF16)
            vf32_store_bf16(at, vec_load(values + i));
        else
            vf32_store_f16(at, vec_load(values + i));
    }
#endif
    return i;
}

static int64_t offset_of(const optimizer_piece *piece, int slot, int64_t index) {
    int64_t offset = 0;
    for (const tl_optimizer_dim *dim = piece->dims; dim < piece->dims + piece->rank; dim++) {
        offset += index % dim->size * dim->strides[slot];
        index /= dim->size;
    }
    return piece->rank ? offset : index;
}

TL_INLINE void move(bool inward, const optimizer_piece *piece, int slot, int64_t first,
                    int64_t count, real *values) {
    const tl_dtype dtype = TL_REAL_BITS == 64 ? TL_F64 : piece->dtype;
    const int64_t width = width_of(dtype), stride = piece->rank ? piece->dims->strides[slot] : 1;
    for (int64_t run; count > 0; first += run, count -= run, values += run) {
        run = piece->rank ? piece->dims->size - first % piece->dims->size : count;
        if (run > count) run = count;
        char *stored = piece->at[slot] + offset_of(piece, slot, first) * width;
        for (int64_t i = stride == 1 ? move_vectors(inward, dtype, stored, values, run) : 0;
             i < run; i++)
            move_one(inward, dtype, stored + i * stride * width, values + i);
    }
}

static int64_t whole_pairs(int64_t count) { return (count + PAIR - 1) / PAIR * PAIR; }

/* Fills whole pairs, the last with zeros. */
static void gather(const optimizer_piece *piece, int slot, int64_t first, int64_t count, real *to) {
    move(true, piece, slot, first, count, to);
    memset(to + count, 0, (size_t)(whole_pairs(count) - count) * sizeof *to);
}

static void scatter(const optimizer_piece *piece, int slot, int64_t first, int64_t count,
                    real *from) {
    move(false, piece, slot, first, count, from);
}

#endif
