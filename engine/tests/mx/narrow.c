/* The kernels' bf16 and f16 conversions against the reference's, which follow the definitions. */
#include "engine/formulas/narrow.h"
#include "engine/base/element.h"
#include <criterion/criterion.h>

static void check_every_code(tl_dtype dtype, float (*widen)(u16), u16 (*narrow)(float)) {
    for (int i = 0; i < 1 << 16; i++) {
        const u16 code = (u16)i, next = (u16)(i + 1);
        const float x = (float)tl_element_read(dtype, &code);
        if (isnan(x) ? !isnan(widen(code)) || !isnan(widen(narrow(x)))
                     : tl_bits_of_f32(widen(code)) != tl_bits_of_f32(x) || narrow(x) != code)
            cr_assert_fail("code %#x", i);
        if (!isfinite(x)) continue;
        const u16 previous = (u16)(i - 1);
        const double above = tl_element_read(dtype, &next);
        const float tie = (float)(isinf(above) ? x + (x - tl_element_read(dtype, &previous)) / 2
                                               : (x + above) / 2);
        for (int step = -1; step <= 1; step++) {
            const float near = tl_f32_of_bits(tl_bits_of_f32(tie) + step);
            const u16 right = step < 0 || (step == 0 && i % 2 == 0) ? code : next;
            u16 written;
            tl_element_write(dtype, &written, near);
            if (narrow(near) != right || written != right) cr_assert_fail("%a", near);
        }
    }
}

Test(narrow, bf16_rounds_to_even_at_every_boundary) {
    cr_assert(tl_f32_of_bf16(0x3FC0) == 1.5f);
    check_every_code(TL_BF16, tl_f32_of_bf16, tl_bf16_of_f32);
}

Test(narrow, f16_rounds_to_even_at_every_boundary) {
    cr_assert(tl_f32_of_f16(0x7BFF) == 65504 && tl_f32_of_f16(1) == 0x1p-24f);
    cr_assert(tl_f16_of_f32(1e30f) == 0x7C00);
    check_every_code(TL_F16, tl_f32_of_f16, tl_f16_of_f32);
}
