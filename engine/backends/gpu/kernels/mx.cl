/* The MX codecs. Neighbouring threads take neighbouring runs of a block, so that loads and stores
 * are coalesced. The flat kernels move whole words of row-major, aligned operands; the strided ones
 * take any. The format is an argument: every thread branches on it alike. */
#include "common/dialect.h"

/* These need the dialect. */
#include "../../../formulas/mx.h"
#include "common/convert.h"
#include "mx_layout.h"

#define MX_PARAMETERS                                                                              \
    TL_PREDICATE, TL_GLOBAL u8 *x, i64 x_at, TL_GLOBAL u8 *blocks, i64 blocks_at,                  \
        TL_GLOBAL u8 *scales, i64 scales_at, TL_GLOBAL const tl_mx_layout *layout, i64 count,      \
        i32 format, i32 dtype

typedef struct TL_ALIGNED(16) four_words {
    u32 a, b, c, d;
} four_words;

typedef struct TL_ALIGNED(8) two_words {
    u32 a, b;
} two_words;

/* Where a run begins in each tensor, in bytes, and how many of its elements exist. */
typedef struct place {
    i64 x, blocks, scales;
    i32 present;
} place;

TL_FUNCTION place locate(TL_GLOBAL const tl_mx_layout *layout, i32 format, i64 run, i32 length) {
    const i32 within = (i32)(run % (TL_MX_BLOCK / length)) * length;
    i64 rest = run / (TL_MX_BLOCK / length);
    const i64 left = layout->cols - rest % layout->dims[0].size * TL_MX_BLOCK - within;
    place p = {within * layout->col_stride, within * tl_mx_bits(format) / 8 * layout->byte_stride,
               0, left < length ? (i32)left : length};
    for (i32 dim = 0; dim < layout->rank; dim++) {
        const i64 index = rest % layout->dims[dim].size;
        rest /= layout->dims[dim].size;
        p.x += index * layout->dims[dim].x;
        p.blocks += index * layout->dims[dim].blocks;
        p.scales += index * layout->dims[dim].scales;
    }
    return p;
}

TL_FUNCTION u32 widen(i32 dtype, u32 narrow) {
    return dtype == TL_MX_X_BF16 ? narrow << 16 : tl_bits_of_f32(tl_widen_f16((u16)narrow));
}

TL_FUNCTION u32 narrow(i32 dtype, float value) {
    return dtype == TL_MX_X_BF16 ? tl_bf16_of_f32(value) : tl_f16_of_f32(value);
}

#include "mx_encode.h"

TL_FUNCTION void spread(u32 *bits, four_words words) {
    bits[0] = words.a, bits[1] = words.b, bits[2] = words.c, bits[3] = words.d;
}

TL_FUNCTION void store_codes(TL_GLOBAL u8 *to, i32 width, two_words codes) {
    if (width == 8) {
        *(TL_GLOBAL two_words *)to = codes;
    } else if (width == 4) {
        *(TL_GLOBAL u32 *)to = codes.a | codes.b << 16;
    } else {
        ((TL_GLOBAL u16 *)to)[0] = (u16)codes.a;
        ((TL_GLOBAL u16 *)to)[1] = (u16)(codes.a >> 16 | codes.b << 8);
        ((TL_GLOBAL u16 *)to)[2] = (u16)(codes.b >> 8);
    }
}

/* A thread takes TL_MX_ITEMS runs of eight, as shares of 32 bytes that lie a group's width
 * apart. `dtype` is a constant. Shares past the end repeat the group's first, so that every thread
 * takes part in the shuffles. */
TL_FUNCTION void quantize_tile(const tl_mx_encoder *e, i32 dtype, TL_GLOBAL const four_words *x,
                               TL_GLOBAL u8 *blocks, TL_GLOBAL u8 *scales, u32 runs,
                               TL_LOCAL float *slots) {
    const u32 thread = (u32)tl_thread(), in_share = dtype == TL_MX_X_F32 ? 1 : 2;
    const u32 lanes = 4 / in_share, shares = runs / in_share;
    u32 words[TL_MX_ITEMS][8];
    TL_UNROLL
    for (u32 k = 0; k < TL_MX_ITEMS / in_share; k++) {
        const u32 wanted = k * TL_MX_GROUP + thread;
        TL_GLOBAL const four_words *from = x + (wanted < shares ? 2 * wanted : 0);
        spread(words[k], from[0]);
        spread(words[k] + 4, from[1]);
    }
    TL_UNROLL_SHUFFLES
    for (u32 k = 0; k < TL_MX_ITEMS / in_share; k++) {
        const u32 share = k * TL_MX_GROUP + thread;
        eight own[2];
        TL_UNROLL
        for (u32 n = 0; n < in_share; n++) own[n] = take_apart(dtype, words[k] + 4 * n);
        const u32 largest = larger(largest_of(&own[0]), largest_of(&own[in_share - 1]));
        const u32 scale = scale_of_block(e, largest, lanes, slots);
        if (share < shares) {
            two_words codes[2];
            encode(e, dtype, own, in_share, scale, codes);
            TL_GLOBAL u8 *to = blocks + share * in_share * e->width;
            TL_UNROLL
            for (u32 n = 0; n < in_share; n++) store_codes(to + n * e->width, e->width, codes[n]);
            if (thread % lanes == 0) scales[share / lanes] = (u8)scale;
        }
    }
}

TL_FUNCTION void quantize_flat(tl_mx_encoder e, i32 dtype, TL_GLOBAL const u8 *x,
                               TL_GLOBAL u8 *blocks, TL_GLOBAL u8 *scales, i64 runs,
                               TL_LOCAL float *slots) {
    const i64 tile = TL_MX_GROUP * TL_MX_ITEMS;
    for (i64 first = tl_group() * tile; first < runs; first += tl_groups() * tile)
        quantize_tile(&e, dtype,
                      (TL_GLOBAL const four_words *)x + first * (dtype == TL_MX_X_F32 ? 2 : 1),
                      blocks + first * e.width, scales + (first >> 2),
                      (u32)(runs - first < tile ? runs - first : tile), slots);
}

#define QUANTIZE_FLAT(name, of_dtype)                                                              \
    TL_KERNEL(TL_MX_GROUP) name(MX_PARAMETERS) {                                                   \
        TL_SHARED float slots[TL_SHUFFLE_SLOTS(TL_MX_GROUP)];                                      \
        if (TL_SKIPPED) return;                                                                    \
        quantize_flat(layout->encoder, of_dtype, x + x_at, blocks + blocks_at, scales + scales_at, \
                      4 * count, slots);                                                           \
        tl_finish();                                                                               \
    }

QUANTIZE_FLAT(mx_quantize_flat_f32, TL_MX_X_F32)
QUANTIZE_FLAT(mx_quantize_flat_bf16, TL_MX_X_BF16)
QUANTIZE_FLAT(mx_quantize_flat_f16, TL_MX_X_F16)

TL_RESIDENT_KERNEL(TL_MX_GROUP, 4) mx_quantize_strided(MX_PARAMETERS) {
    TL_SHARED float slots[TL_SHUFFLE_SLOTS(TL_MX_GROUP)];
    if (TL_SKIPPED) return;
    const i64 runs = 4 * count;
    const tl_mx_encoder e = layout->encoder;
    for (i64 first = tl_group() * TL_MX_GROUP; first < runs; first += tl_groups() * TL_MX_GROUP) {
        const i64 run = first + tl_thread();
        const place p = locate(layout, format, run, 8); /* Past the end, it wraps around. */
        u32 bits[8];
        TL_UNROLL
        for (i32 i = 0; i < 8; i++) {
            TL_GLOBAL const u8 *from =
                x + x_at + p.x + (i < p.present ? i * layout->col_stride : 0);
            bits[i] = i >= p.present         ? 0
                      : dtype == TL_MX_X_F32 ? *(TL_GLOBAL const u32 *)from
                                             : widen(dtype, *(TL_GLOBAL const u16 *)from);
        }
        const eight own = take_apart(TL_MX_X_F32, bits);
        const u32 scale = scale_of_block(&e, largest_of(&own), 4, slots);
        if (run < runs) {
            two_words halves;
            encode(&e, TL_MX_X_F32, &own, 1, scale, &halves);
            const u64 codes = halves.a | (u64)halves.b << 4 * e.width;
            for (i32 i = 0; i < e.width; i++)
                blocks[blocks_at + p.blocks + i * layout->byte_stride] = (u8)(codes >> 8 * i);
            if (run % 4 == 0) scales[scales_at + p.scales] = (u8)scale;
        }
    }
    tl_finish();
}

/* The bits of four values. */
TL_ROUTINE four_words decode_four(i32 format, u32 codes, u32 scale) {
    const i32 width = tl_mx_bits(format);
    const u32 beyond_max =
        (codes & 0x7F7F7F7Fu) + (u32)(0x7F - tl_mx_max_code(format)) * 0x01010101u;
    const float factor = tl_f32_of_bits(scale << 23);
    float values[4];
    if (!tl_mx_scale_is_ordinary(scale) || (width == 8 && (beyond_max & 0x80808080u))) {
        TL_UNROLL
        for (i32 i = 0; i < 4; i++)
            values[i] = tl_mx_scaled(tl_mx_element(format, codes >> i * width), scale);
    } else if (format == TL_MXINT8) {
        TL_UNROLL
        for (i32 i = 0; i < 4; i++) values[i] = tl_mx_element(TL_MXINT8, codes >> i * 8) * factor;
    } else {
        TL_UNROLL
        for (i32 i = 0; i < 4; i++)
            values[i] = tl_mx_finite_float(format, codes >> i * width) * factor;
    }
    const four_words bits = {tl_bits_of_f32(values[0]), tl_bits_of_f32(values[1]),
                             tl_bits_of_f32(values[2]), tl_bits_of_f32(values[3])};
    return bits;
}

TL_FUNCTION u32 load_codes(TL_GLOBAL const u8 *blocks, i64 run, i32 width) {
    if (width == 8) return ((TL_GLOBAL const u32 *)blocks)[run];
    if (width == 4) return ((TL_GLOBAL const u16 *)blocks)[run];
    return blocks[3 * run] | (u32)blocks[3 * run + 1] << 8 | (u32)blocks[3 * run + 2] << 16;
}

/* The device's own rounding would give a NaN other bits than the CPU's. */
TL_FUNCTION u32 narrow_pair(i32 dtype, u32 low, u32 high) {
    const float first = tl_f32_of_bits(low), second = tl_f32_of_bits(high);
    if (first != first || second != second)
        return narrow(dtype, first) | narrow(dtype, second) << 16;
    return tl_round_pair(dtype == TL_MX_X_F16, first, second);
}

TL_KERNEL(TL_MX_GROUP) mx_dequantize_flat(MX_PARAMETERS) {
    if (TL_SKIPPED) return;
    const i64 tile = TL_MX_GROUP * TL_MX_ITEMS, runs = 8 * count;
    for (i64 first = tl_group() * tile + tl_thread(); first < runs; first += tl_groups() * tile) {
        u32 codes[TL_MX_ITEMS], scale[TL_MX_ITEMS];
        TL_UNROLL
        for (i32 k = 0; k < TL_MX_ITEMS; k++) {
            const i64 run = first + k * TL_MX_GROUP < runs ? first + k * TL_MX_GROUP : 0;
            codes[k] = load_codes(blocks + blocks_at, run, tl_mx_bits(format));
            scale[k] = scales[scales_at + (run >> 3)];
        }
        TL_UNROLL
        for (i32 k = 0; k < TL_MX_ITEMS; k++) {
            const i64 run = first + k * TL_MX_GROUP;
            const four_words bits = decode_four(format, codes[k], scale[k]);
            if (run < runs && dtype == TL_MX_X_F32) {
                ((TL_GLOBAL four_words *)(x + x_at))[run] = bits;
            } else if (run < runs) {
                const two_words pairs = {narrow_pair(dtype, bits.a, bits.b),
                                         narrow_pair(dtype, bits.c, bits.d)};
                ((TL_GLOBAL two_words *)(x + x_at))[run] = pairs;
            }
        }
    }
}

TL_KERNEL(TL_MX_GROUP) mx_dequantize_strided(MX_PARAMETERS) {
    if (TL_SKIPPED) return;
    for (i64 run = tl_group() * TL_MX_GROUP + tl_thread(); run < 8 * count;
         run += tl_groups() * TL_MX_GROUP) {
        const place p = locate(layout, format, run, 4);
        u32 codes = 0, bits[4];
        for (i32 i = 0; i < tl_mx_bits(format) / 2; i++)
            codes |= (u32)blocks[blocks_at + p.blocks + i * layout->byte_stride] << 8 * i;
        spread(bits, decode_four(format, codes, scales[scales_at + p.scales]));
        TL_UNROLL
        for (i32 i = 0; i < 4; i++) {
            const i64 at = x_at + p.x + i * layout->col_stride;
            if (i < p.present && dtype == TL_MX_X_F32)
                *(TL_GLOBAL u32 *)(x + at) = bits[i];
            else if (i < p.present)
                *(TL_GLOBAL u16 *)(x + at) = (u16)narrow(dtype, tl_f32_of_bits(bits[i]));
        }
    }
}
