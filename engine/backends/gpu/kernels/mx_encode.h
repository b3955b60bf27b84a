/* Part of mx.cl: from runs of eight elements to their scale and codes. */

/* Magnitudes as the bits of f32, and signs in pairs, as the top bits of the halves of a word. */
typedef struct eight {
    u32 sizes[8], signs[4];
} eight;

/* `words` are the elements as they are stored. */
TL_FUNCTION eight take_apart(i32 dtype, const u32 *words) {
    eight run;
    TL_UNROLL
    for (i32 i = 0; i < 4; i++) {
        if (dtype == TL_MX_X_F32) {
            run.sizes[2 * i] = words[2 * i] & 0x7FFFFFFFu;
            run.sizes[2 * i + 1] = words[2 * i + 1] & 0x7FFFFFFFu;
            run.signs[i] = (words[2 * i] >> 16 & 0x8000u) | (words[2 * i + 1] & 0x80000000u);
        } else {
            float two[2];
            tl_widen_pair(dtype == TL_MX_X_F16, words[i] & 0x7FFF7FFFu, two);
            run.sizes[2 * i] = tl_bits_of_f32(two[0]);
            run.sizes[2 * i + 1] = tl_bits_of_f32(two[1]);
            run.signs[i] = words[i] & 0x80008000u;
        }
    }
    return run;
}

TL_FUNCTION u32 larger(u32 a, u32 b) { return a > b ? a : b; }

TL_FUNCTION u32 largest_of(const eight *run) {
    u32 largest = 0;
    TL_UNROLL
    for (i32 i = 0; i < 8; i++) largest = larger(largest, run->sizes[i]);
    return largest;
}

/* `lanes` neighbouring threads, 2 or 4, share the block, and each gives its largest magnitude. */
TL_FUNCTION u32 scale_of_block(const tl_mx_encoder *e, u32 largest, u32 lanes,
                               TL_LOCAL float *slots) {
    largest = larger(largest, tl_bits_of_f32(tl_shuffle_xor(tl_f32_of_bits(largest), 1, slots)));
    if (lanes == 4)
        largest =
            larger(largest, tl_bits_of_f32(tl_shuffle_xor(tl_f32_of_bits(largest), 2, slots)));
    return tl_mx_choose_scale(e->format, e->carry, largest);
}

/* Rounds a magnitude times `factor` to the format. Adding a number that is e->lift times as large
 * leaves just the format's precision, provided that the sum keeps that number's exponent. Numbers
 * of 16 bits end in enough zeros for that, and an f32 gives up its fraction. */
TL_FUNCTION float round_size(const tl_mx_encoder *e, i32 dtype, u32 size, float factor) {
    const float coarse = tl_f32_of_bits(dtype == TL_MX_X_F32 ? size & 0x7F800000u : size);
    const float large = tl_max_f32(coarse * (factor * e->lift), e->least_lifted);
    return tl_min_f32(tl_fma_f32(tl_f32_of_bits(size), factor, large) - large, e->largest);
}

/* The packed codes of elements `first` to `first + 3`. `factor` divides by the scale, and moves the
 * format's least normal number to that of f16. A code is then the leading bits of an f16. */
TL_FUNCTION u32 encode_four(const tl_mx_encoder *e, i32 dtype, const eight *run, i32 first,
                            float factor) {
    u32 pairs[2];
    TL_UNROLL
    for (i32 n = 0; n < 2; n++) {
        const i32 i = first + 2 * n;
        const u32 sizes = tl_round_pair(true, round_size(e, dtype, run->sizes[i], factor),
                                        round_size(e, dtype, run->sizes[i + 1], factor));
        const u32 apart = sizes >> e->unused_bits | run->signs[i / 2] >> (16 - e->width);
        pairs[n] = apart + (apart >> 16) * e->closing;
    }
    return pairs[0] | pairs[1] << 2 * e->width;
}

/* From four bytes of sign and magnitude, with no carry from one into the next. */
TL_FUNCTION u32 twos_complement(u32 codes) {
    const u32 signs = codes & 0x80808080u, ones = signs >> 7;
    return ((codes ^ ones * 0xFF) + ones) ^ signs;
}

TL_ROUTINE u32 encode_four_carefully(i32 format, four_words sizes, two_words signs, u32 scale) {
    const u32 bits[4] = {sizes.a | signs.a << 16, sizes.b | (signs.a & 0x80000000u),
                         sizes.c | signs.b << 16, sizes.d | (signs.b & 0x80000000u)};
    u32 codes = 0;
    TL_UNROLL
    for (i32 i = 0; i < 4; i++)
        codes |= tl_mx_encode(format, bits[i], scale) << i * tl_mx_bits(format);
    return codes;
}

TL_FUNCTION u32 encode_half_carefully(i32 format, const eight *run, i32 first, u32 scale) {
    const u32 *at = run->sizes + first;
    const four_words sizes = {at[0], at[1], at[2], at[3]};
    const two_words signs = {run->signs[first / 2], run->signs[first / 2 + 1]};
    return encode_four_carefully(format, sizes, signs, scale);
}

/* Gives four codes in each word, for a constant `count` of runs. With a scale that is not extreme,
 * the factor is a normal number, and what a device flushes would round to zero anyway. */
TL_FUNCTION void encode(const tl_mx_encoder *e, i32 dtype, const eight *runs, u32 count, u32 scale,
                        two_words *codes) {
    if (scale < 32 || scale > 239) {
        TL_UNROLL
        for (u32 n = 0; n < count; n++) {
            codes[n].a = encode_half_carefully(e->format, &runs[n], 0, scale);
            codes[n].b = encode_half_carefully(e->format, &runs[n], 4, scale);
        }
        return;
    }
    const float factor = tl_mx_power_of_two(e->shift + 127 - (i32)scale);
    TL_UNROLL
    for (u32 n = 0; n < count; n++) {
        codes[n].a = encode_four(e, dtype, &runs[n], 0, factor);
        codes[n].b = encode_four(e, dtype, &runs[n], 4, factor);
    }
    if (e->format != TL_MXINT8) return;
    TL_UNROLL
    for (u32 n = 0; n < count; n++) {
        codes[n].a = twos_complement(codes[n].a);
        codes[n].b = twos_complement(codes[n].b);
    }
}
