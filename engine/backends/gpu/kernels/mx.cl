/* The MX codecs. Neighbouring threads take neighbouring runs of a block, so that loads and stores
 * are coalesced. The flat kernels move whole words of row-major, aligned operands; the strided ones
 * take any. The format and dtype are arguments: every thread branches on them alike. */
#include "common/dialect.h"

/* These need the dialect. */
#include "../../../formulas/mx.h"
#include "../../../formulas/narrow.h"
#include "mx_layout.h"

#define MX_PARAMETERS                                                                              \
    TL_PREDICATE, TL_GLOBAL u8 *x, i64 x_at, TL_GLOBAL u8 *blocks, i64 blocks_at,                  \
        TL_GLOBAL u8 *scales, i64 scales_at, TL_GLOBAL const tl_mx_layout *layout, i64 count,      \
        i32 format, i32 dtype, i32 rule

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
    return dtype == TL_MX_X_BF16 ? narrow << 16 : tl_bits_of_f32(tl_f32_of_f16((u16)narrow));
}

TL_FUNCTION u32 narrow(i32 dtype, float value) {
    return dtype == TL_MX_X_BF16 ? tl_bf16_of_f32(value) : tl_f16_of_f32(value);
}

TL_FUNCTION u32 larger(u32 a, u32 b) { return a > b ? a : b; }

/* The largest magnitude among the runs of four neighbouring threads. */
TL_FUNCTION u32 largest_of_block(const u32 *bits, TL_LOCAL float *slots) {
    u32 largest = 0;
    TL_UNROLL
    for (i32 i = 0; i < 8; i++) largest = larger(largest, bits[i] & 0x7FFFFFFFu);
    largest = larger(largest, tl_bits_of_f32(tl_shuffle_xor(tl_f32_of_bits(largest), 1, slots)));
    return larger(largest, tl_bits_of_f32(tl_shuffle_xor(tl_f32_of_bits(largest), 2, slots)));
}

/* Four packed codes. With a scale that is not extreme, dividing is one multiplication, and what a
 * device flushes would round to zero anyway. */
TL_ROUTINE u32 encode_four(i32 format, four_words given, u32 scale) {
    const u32 bits[4] = {given.a, given.b, given.c, given.d};
    const i32 width = tl_mx_bits(format);
    u32 codes = 0;
    if (scale < 32 || scale > 253) {
        TL_UNROLL
        for (i32 i = 0; i < 4; i++) codes |= tl_mx_encode(format, bits[i], scale) << i * width;
        return codes;
    }
    const float inverse = tl_mx_power_of_two(127 - (i32)scale);
    if (format == TL_MXINT8) {
        TL_UNROLL
        for (i32 i = 0; i < 4; i++) {
            const float size = tl_abs(tl_f32_of_bits(bits[i])) * inverse;
            codes |= tl_mx_round(TL_MXINT8, size, bits[i] >> 31 != 0) << i * 8;
        }
        return codes;
    }
    TL_UNROLL
    for (i32 i = 0; i < 4; i++) {
        const float size = tl_abs(tl_f32_of_bits(bits[i])) * inverse;
        codes |= (tl_mx_round_size(format, size) | bits[i] >> 31 << (width - 1)) << i * width;
    }
    return codes;
}

TL_FUNCTION u64 encode_eight(i32 format, const u32 *bits, u32 scale) {
    const four_words low = {bits[0], bits[1], bits[2], bits[3]};
    const four_words high = {bits[4], bits[5], bits[6], bits[7]};
    return encode_four(format, low, scale) | (u64)encode_four(format, high, scale)
                                                 << 4 * tl_mx_bits(format);
}

TL_FUNCTION void spread(u32 *bits, four_words words) {
    bits[0] = words.a, bits[1] = words.b, bits[2] = words.c, bits[3] = words.d;
}

TL_FUNCTION void store_codes(TL_GLOBAL u8 *blocks, i64 run, i32 width, u64 codes) {
    if (width == 8) {
        ((TL_GLOBAL u64 *)blocks)[run] = codes;
    } else if (width == 4) {
        ((TL_GLOBAL u32 *)blocks)[run] = (u32)codes;
    } else {
        TL_UNROLL
        for (i32 i = 0; i < 3; i++) ((TL_GLOBAL u16 *)blocks)[3 * run + i] = (u16)(codes >> 16 * i);
    }
}

TL_KERNEL(TL_MX_GROUP) mx_quantize_flat(MX_PARAMETERS) {
    TL_SHARED float slots[TL_SHUFFLE_SLOTS(TL_MX_GROUP)];
    if (TL_SKIPPED) return;
    const i64 tile = TL_MX_GROUP * TL_MX_QUANTIZE_ITEMS, runs = 4 * count;
    const u32 carry = tl_mx_rule_carry(format, rule);
    TL_GLOBAL const four_words *from = (TL_GLOBAL const four_words *)(x + x_at);
    for (i64 first = tl_group() * tile; first < runs; first += tl_groups() * tile) {
        u32 bits[TL_MX_QUANTIZE_ITEMS][8];
        TL_UNROLL
        for (i32 k = 0; k < TL_MX_QUANTIZE_ITEMS; k++) {
            const i64 wanted = first + k * TL_MX_GROUP + tl_thread(),
                      run = wanted < runs ? wanted : 0;
            spread(bits[k], from[dtype == TL_MX_X_F32 ? 2 * run : run]);
            if (dtype == TL_MX_X_F32) spread(bits[k] + 4, from[2 * run + 1]);
        }
        TL_UNROLL_SHUFFLES
        for (i32 k = 0; k < TL_MX_QUANTIZE_ITEMS; k++) {
            const i64 run = first + k * TL_MX_GROUP + tl_thread();
            if (dtype != TL_MX_X_F32) {
                TL_UNROLL
                for (i32 i = 7; i >= 0; i--)
                    bits[k][i] = widen(dtype, bits[k][i / 2] >> i % 2 * 16);
            }
            const u32 scale = tl_mx_choose_scale(format, carry, largest_of_block(bits[k], slots));
            if (run < runs) {
                store_codes(blocks + blocks_at, run, tl_mx_bits(format),
                            encode_eight(format, bits[k], scale));
                if (run % 4 == 0) scales[scales_at + run / 4] = (u8)scale;
            }
        }
    }
    tl_finish();
}

TL_KERNEL(TL_MX_GROUP) mx_quantize_strided(MX_PARAMETERS) {
    TL_SHARED float slots[TL_SHUFFLE_SLOTS(TL_MX_GROUP)];
    if (TL_SKIPPED) return;
    const i64 runs = 4 * count;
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
        const u32 scale = tl_mx_choose_scale(format, tl_mx_rule_carry(format, rule),
                                             largest_of_block(bits, slots));
        if (run < runs) {
            const u64 codes = encode_eight(format, bits, scale);
            for (i32 i = 0; i < tl_mx_bits(format); i++)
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

TL_FUNCTION u32 narrow_pair(i32 dtype, u32 low, u32 high) {
    return narrow(dtype, tl_f32_of_bits(low)) | narrow(dtype, tl_f32_of_bits(high)) << 16;
}

TL_KERNEL(TL_MX_GROUP) mx_dequantize_flat(MX_PARAMETERS) {
    if (TL_SKIPPED) return;
    const i64 tile = TL_MX_GROUP * TL_MX_DEQUANTIZE_ITEMS, runs = 8 * count;
    for (i64 first = tl_group() * tile + tl_thread(); first < runs; first += tl_groups() * tile) {
        u32 codes[TL_MX_DEQUANTIZE_ITEMS], scale[TL_MX_DEQUANTIZE_ITEMS];
        TL_UNROLL
        for (i32 k = 0; k < TL_MX_DEQUANTIZE_ITEMS; k++) {
            const i64 run = first + k * TL_MX_GROUP < runs ? first + k * TL_MX_GROUP : 0;
            codes[k] = load_codes(blocks + blocks_at, run, tl_mx_bits(format));
            scale[k] = scales[scales_at + (run >> 3)];
        }
        TL_UNROLL
        for (i32 k = 0; k < TL_MX_DEQUANTIZE_ITEMS; k++) {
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
