#include "engine/solvers/optimizer_step.h"
#include "engine/base/element.h"
#include <string.h>
#include <tgmath.h>

#define number double
#define NAMED(name) name##_in_double
#include "engine/solvers/optimizer_algorithm.inc"

#define number long double
#define NAMED(name) name##_in_long_double
#include "engine/solvers/optimizer_algorithm.inc"

void tl_reference_step(const tl_optimizer *o, tl_dtype dtype, tl_reference_moment now,
                       tl_reference_element *elements, int64_t count) {
    if (!now.skipped)
        (dtype == TL_F64 ? step_in_long_double : step_in_double)(o, now, elements, count);
}

static double scalar_or(const tl_tensor *scalar, double absent) {
    return scalar ? tl_element_read(scalar->dtype, tl_tensor_address(scalar)) : absent;
}

tl_reference_moment tl_reference_moment_of(const tl_optimizer *o, size_t index) {
    return (tl_reference_moment){.lr = scalar_or(o->scalars[TL_OPTIMIZER_LR], o->lr),
                                 .grad_scale = scalar_or(o->scalars[TL_OPTIMIZER_GRAD_SCALE], 1),
                                 .done = scalar_or(o->steps ? o->steps[index] : NULL, 0),
                                 .skipped = scalar_or(o->scalars[TL_OPTIMIZER_FOUND_INF], 0) != 0};
}

/* A judge reads many millions of elements, and a bf16 is the upper half of an f32. */
static double read_element(tl_dtype dtype, const void *at) {
    if (dtype != TL_BF16) return tl_element_read(dtype, at);
    const uint32_t bits = (uint32_t) * (const uint16_t *)at << 16;
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

void tl_reference_read_elements(const tl_optimizer *o, size_t index, int64_t first, int64_t count,
                                tl_reference_element *elements) {
    memset(elements, 0, (size_t)count * sizeof *elements);
    for (int slot = 0; slot < TL_STORED_SLOTS; slot++) {
        if (!o->slots[slot]) continue;
        const tl_tensor *tensor = o->slots[slot][index];
        const tl_dtype dtype = tensor->dtype;
        const int64_t size = (int64_t)tl_dtype_size(dtype);
        const char *row = tl_tensor_is_contiguous(tensor) ? tl_tensor_address(tensor) : NULL;
        const bool is_plain = row && dtype == TL_F32; /* The usual case has a quick loop. */
        for (int64_t i = 0; is_plain && i < count; i++)
            elements[i].slots[slot] = ((const float *)row)[first + i];
        for (int64_t i = 0; !is_plain && i < count; i++)
            elements[i].slots[slot] = read_element(
                dtype, row ? row + (first + i) * size : tl_element_address(tensor, first + i));
    }
}

void tl_reference_write_elements(const tl_optimizer *o, size_t index, int64_t first, int64_t count,
                                 const tl_reference_element *elements) {
    for (int slot = 0; slot < TL_STORED_SLOTS; slot++) {
        if (!o->slots[slot] || slot == TL_SLOT_GRAD) continue;
        const tl_tensor *tensor = o->slots[slot][index];
        for (int64_t i = 0; i < count; i++)
            tl_element_write(tensor->dtype, tl_element_address(tensor, first + i),
                             elements[i].slots[slot]);
    }
}
