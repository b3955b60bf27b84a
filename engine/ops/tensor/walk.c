#include "engine/ops/tensor/walk.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void move_dim(tl_walk *walk, int to, const tl_walk *source, int from) {
    walk->shape[to] = source->shape[from];
    memmove(walk->strides[to], source->strides[from], sizeof walk->strides[to]);
}

void tl_walk_sort(tl_walk *walk, int operand) {
    const tl_walk given = *walk;
    for (int dim = 1; dim < walk->rank; dim++) {
        int to = dim;
        for (; to && llabs(walk->strides[to - 1][operand]) < llabs(given.strides[dim][operand]);
             to--)
            move_dim(walk, to, walk, to - 1);
        move_dim(walk, to, &given, dim);
    }
}

static bool continues(const tl_walk *walk, int outer, int inner) {
    for (int i = 0; i < walk->operands; i++)
        if (walk->strides[outer][i] != walk->strides[inner][i] * walk->shape[inner]) return false;
    return true;
}

void tl_walk_merge(tl_walk *walk) {
    const int64_t count = tl_walk_count(walk);
    int rank = 0;
    for (int dim = 0; count && dim < walk->rank; dim++) {
        if (walk->shape[dim] == 1) continue;
        const int64_t outer = rank && continues(walk, rank - 1, dim) ? walk->shape[--rank] : 1;
        move_dim(walk, rank, walk, dim);
        walk->shape[rank++] *= outer;
    }
    walk->rank = rank ? rank : 1;
    if (rank) return;
    walk->shape[0] = count;
    memset(walk->strides[0], 0, sizeof walk->strides[0]);
}

int64_t tl_walk_count(const tl_walk *walk) {
    int64_t count = 1;
    for (int dim = 0; dim < walk->rank; dim++) count *= walk->shape[dim];
    return count;
}

bool tl_broadcast_shape(tl_tensor *shape, const tl_tensor *tensor, tl_error *err) {
    const int rank = shape->rank > tensor->rank ? shape->rank : tensor->rank;
    int64_t sizes[TL_MAX_RANK];
    for (int back = 1; back <= rank; back++) {
        const int64_t a = back <= shape->rank ? shape->shape[shape->rank - back] : 1;
        const int64_t b = back <= tensor->rank ? tensor->shape[tensor->rank - back] : 1;
        char own[128], others[128];
        if (a != b && a != 1 && b != 1)
            return tl_fail(err, TL_E_INPUT, "counting from the end, sizes must be equal or 1",
                           "%s does not broadcast with %s",
                           tl_tensor_format(tensor, own, sizeof own),
                           strchr(tl_tensor_format(shape, others, sizeof others), '['));
        sizes[rank - back] = a == 1 ? b : a;
    }
    return tl_tensor_init(shape, shape->dtype, rank, sizes, err);
}

bool tl_parse_numbers(const char *name, const char *text, int64_t *numbers, int *count,
                      tl_error *err) {
    const char *at = text + strspn(text, " [(");
    for (*count = 0; at[strspn(at, " ])")]; at += strspn(at, " ,")) {
        char *end;
        errno = 0;
        const int64_t number = strtoll(at, &end, 10);
        if (end == at || errno || !strchr(" ,])", *end) || *count == TL_MAX_RANK)
            return tl_fail(err, TL_E_INPUT, "give up to 32 whole numbers, separated by commas",
                           "'%.100s' is not a valid value for '%s'", text, name);
        numbers[(*count)++] = number;
        at = end;
    }
    return true;
}

bool tl_resolve_dim(const tl_tensor *tensor, int64_t given, int *dim, tl_error *err) {
    const int rank = tensor->rank ? tensor->rank : 1;
    char text[128];
    if (given < -rank || given >= rank)
        return tl_fail(err, TL_E_INPUT, "dimensions count from 0, or back from -1",
                       "%s has no dimension %" PRId64, tl_tensor_format(tensor, text, sizeof text),
                       given);
    *dim = (int)(given < 0 ? given + rank : given);
    return true;
}
