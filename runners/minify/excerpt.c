#include "runners/minify/shrink.h"
#include <string.h>

static bool fits(const tl_tensor *from, const tl_tensor *to, int64_t before, int64_t count) {
    if (!from || from->dtype != to->dtype || from->rank != to->rank) return false;
    for (int d = 0; d < to->rank; d++)
        if (from->shape[d] != to->shape[d] && (from->shape[d] != before || to->shape[d] != count))
            return false;
    return true;
}

static void gather(const tl_tensor *from, const tl_tensor *to, const int64_t *kept) {
    const int64_t size = (int64_t)tl_dtype_size(to->dtype), elements = tl_tensor_elements(to);
    for (int64_t element = 0; element < elements; element++) {
        int64_t source = 0, target = 0, rest = element;
        for (int d = to->rank - 1; d >= 0; d--) {
            const int64_t i = rest % to->shape[d];
            source += from->strides[d] * (from->shape[d] == to->shape[d] ? i : kept[i]);
            target += to->strides[d] * i;
            rest /= to->shape[d];
        }
        memcpy((char *)tl_tensor_address(to) + target * size,
               (const char *)tl_tensor_address(from) + source * size, (size_t)size);
    }
}

static const tl_tensor *namesake(const tl_case *from, const tl_case *to, size_t index) {
    return tl_tensor_list_find(from->inputs, tl_tensor_list_name(to->inputs, index));
}

bool tl_excerpt(const tl_case *from, const tl_case *to, int64_t before, const int64_t *kept,
                int64_t count) {
    const size_t inputs = tl_tensor_list_count(to->inputs);
    if (tl_tensor_list_count(to->privates)) return false;
    for (size_t i = 0; i < inputs; i++)
        if (!fits(namesake(from, to, i), tl_tensor_list_at(to->inputs, i), before, count))
            return false;
    for (size_t i = 0; i < inputs; i++)
        gather(namesake(from, to, i), tl_tensor_list_at(to->inputs, i), kept);
    return true;
}
