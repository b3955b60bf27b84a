#include "variant.h"
#include "encode.h"
#if TL_SIMD_X86_BYTES == 32
#include "encode_avx2.h"
#endif

enum { GROUP_ELEMENTS = MX_GROUP * TL_MX_BLOCK };
enum { AHEAD_BYTES = 2560, PACKED_AHEAD_BYTES = 1024 }; /* How far prefetching leads. */

static void widen_group(tl_dtype dtype, const char *from, float *to) {
    if (dtype == TL_BF16) {
        for (int i = 0; i < GROUP_ELEMENTS; i += VF32_LANES)
            vbits_store(to + i, (vbits)vf32_load_bf16(from + 2 * i));
    } else {
        for (int i = 0; i < GROUP_ELEMENTS; i += VF32_LANES)
            vbits_store(to + i, (vbits)vf32_load_f16(from + 2 * i));
    }
}

static void narrow_group(tl_dtype dtype, const float *from, char *to) {
    if (dtype == TL_BF16) {
        for (int i = 0; i < GROUP_ELEMENTS; i += VF32_LANES)
            vf32_store_bf16(to + 2 * i, (vf32)vbits_load(from + i));
    } else {
        for (int i = 0; i < GROUP_ELEMENTS; i += VF32_LANES)
            vf32_store_f16(to + 2 * i, (vf32)vbits_load(from + i));
    }
}

/* Returns whether some block is unusual, and so is still to be done. */
TL_INLINE bool encode_usual(int format, uint32_t carry, const float *x, mx_ranges *ranges,
                            uint8_t *blocks, mx_ahead ahead, bool streams) {
#if TL_SIMD_X86_BYTES == 32
    if (suits_shorts(format)) {
        mx_shorts shorts[MX_GROUP];
        shorten_group(x, shorts, ranges, ahead);
        const bool has_unusual = choose_scales(format, carry, ranges);
        encode_shorts(format, x, shorts, ranges, blocks, ahead, streams && !has_unusual);
        return has_unusual;
    }
#endif
    find_largest(x, ranges);
    const bool has_unusual = choose_scales(format, carry, ranges);
    encode_group(format, x, ranges, blocks, ahead, streams && !has_unusual);
    return has_unusual;
}

/* Takes a group from each part in turn, and then what is left over. */
TL_INLINE void quantize_as(int format, const mx_run *run) {
    const uint32_t carry = tl_mx_rule_carry(format, run->rule);
    const int64_t width = run->dtype == TL_F32 ? 4 : 2;
    _Alignas(64) float wide[GROUP_ELEMENTS];
    const bool streams = run->past_caches && (uintptr_t)run->blocks % TL_SIMD_BYTES == 0;
    mx_ranges ranges;
    const int64_t part = run->count / MX_GROUP / MX_PARTS * MX_GROUP, bytes = TL_MX_BLOCK * width;
    for (int64_t turn = 0; turn * MX_GROUP < run->count; turn++) {
        const int64_t block = turn * MX_GROUP < MX_PARTS * part
                                  ? turn % MX_PARTS * part + turn / MX_PARTS * MX_GROUP
                                  : turn * MX_GROUP;
        const char *from = run->x + block * bytes;
        const float *x = width == 4 ? (const float *)from : wide;
        if (width != 4) widen_group(run->dtype, from, wide);
        uint8_t *blocks = run->blocks + block * tl_mx_block_bytes(format);
        /* A later part is wanted later, so its fetching lags by as much. */
        const int64_t share = MX_GROUP / MX_PARTS;
        const mx_ahead ahead = {(uintptr_t)run->x + turn * share * bytes + AHEAD_BYTES,
                                (size_t)((part - share) * bytes), (size_t)bytes / 2};
        if (encode_usual(format, carry, x, &ranges, blocks, ahead, streams))
            encode_unusual(format, carry, x, &ranges, blocks);
        store_scales(ranges.scale, run->scales + block);
    }
    if (streams) vbits_stream_fence();
}

TL_INLINE void decode_group(int format, const uint8_t *blocks, const uint8_t *scales, float *to,
                            bool streams) {
    const bool has_nan = format == TL_MXFP8_E4M3 || format == TL_MXFP8_E5M2;
    for (int block = 0; block < MX_GROUP; block++, blocks += tl_mx_block_bytes(format)) {
        const float scale = tl_mx_scale(scales[block]);
        __builtin_prefetch((const void *)((uintptr_t)blocks + PACKED_AHEAD_BYTES));
        TL_UNROLL
        for (int i = 0; i < MX_VECTORS; i++, to += VF32_LANES) {
            const vf32 x = mx_decode(format, blocks, i) * scale;
            const vbits bits =
                has_nan ? vbits_select(x <= __builtin_inff(), (vbits)x, vbits_splat(TL_MX_NAN_BITS))
                        : (vbits)x;
            if (streams)
                vbits_stream(to, bits);
            else
                vbits_store(to, bits);
        }
    }
}

static void copy_past_caches(char *to, const char *from, int bytes) {
    for (int i = 0; i < bytes; i += TL_SIMD_BYTES) vbits_stream(to + i, vbits_load(from + i));
}

TL_INLINE void dequantize_as(int format, const mx_run *run) {
    const bool streams = run->past_caches && (uintptr_t)run->x % TL_SIMD_BYTES == 0;
    const int64_t width = run->dtype == TL_F32 ? 4 : 2;
    _Alignas(64) float wide[GROUP_ELEMENTS];
    _Alignas(64) char narrow[2 * GROUP_ELEMENTS];
    for (int64_t block = 0; block < run->count; block += MX_GROUP) {
        const uint8_t *blocks = run->blocks + block * tl_mx_block_bytes(format);
        char *to = run->x + block * TL_MX_BLOCK * width;
        if (width == 4 && streams)
            decode_group(format, blocks, run->scales + block, (float *)to, true);
        else
            decode_group(format, blocks, run->scales + block, width == 4 ? (float *)to : wide,
                         false);
        if (width == 4) continue;
        narrow_group(run->dtype, wide, streams ? narrow : to);
        if (streams) copy_past_caches(to, narrow, sizeof narrow);
    }
    if (streams) vbits_stream_fence();
}

static void quantize(const mx_run *run) {
    switch (run->format) {
    case TL_MXFP4: quantize_as(TL_MXFP4, run); break;
    case TL_MXFP6_E2M3: quantize_as(TL_MXFP6_E2M3, run); break;
    case TL_MXFP6_E3M2: quantize_as(TL_MXFP6_E3M2, run); break;
    case TL_MXFP8_E4M3: quantize_as(TL_MXFP8_E4M3, run); break;
    case TL_MXFP8_E5M2: quantize_as(TL_MXFP8_E5M2, run); break;
    default: quantize_as(TL_MXINT8, run); break;
    }
}

static void dequantize(const mx_run *run) {
    switch (run->format) {
    case TL_MXFP4: dequantize_as(TL_MXFP4, run); break;
    case TL_MXFP6_E2M3: dequantize_as(TL_MXFP6_E2M3, run); break;
    case TL_MXFP6_E3M2: dequantize_as(TL_MXFP6_E3M2, run); break;
    case TL_MXFP8_E4M3: dequantize_as(TL_MXFP8_E4M3, run); break;
    case TL_MXFP8_E5M2: dequantize_as(TL_MXFP8_E5M2, run); break;
    default: dequantize_as(TL_MXINT8, run); break;
    }
}

const mx_loops TL_VARIANT = {quantize, dequantize};
