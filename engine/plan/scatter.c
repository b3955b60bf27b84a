/* scatter on the host, in time that is linear in its operands. Only values that differ in their
 * place along `dim` can meet, so any order of the dimensions gives the same result. */
#include "engine/plan/scatter.h"
#include "engine/ops/scatter.h"
#include "engine/ops/tensor/walk.h"
#include <string.h>
#include <trueline/tensor_ops.h>

enum { TO, FROM, INDEX, OPERANDS };

/* Elements that move along a walk. Strides are in elements. */
typedef struct move {
    tl_walk walk;
    char *to;
    const char *from;
    const int64_t *index;
    int64_t places, stride; /* Of the indexed dimension. */
    tl_dtype dtype;
    bool adds;
} move;

static inline void put(const move *m, size_t size, char *to, const char *from) {
    if (!m->adds)
        memcpy(to, from, size);
    else if (m->dtype == TL_F64)
        *(double *)to += *(const double *)from;
    else
        *(uint64_t *)to += *(const uint64_t *)from;
}

/* The innermost dimension. Gives false if an index is out of range. */
static inline __attribute__((always_inline)) bool move_line(const move *m, const int64_t *offsets,
                                                            int64_t size) {
    const int64_t *steps = m->walk.strides[m->walk.rank - 1],
                  count = m->walk.shape[m->walk.rank - 1];
    const bool is_one_run = !m->adds && steps[INDEX] == 0 && steps[TO] == 1 && steps[FROM] == 1;
    bool ok = true;
    for (int64_t i = 0; i < (is_one_run ? 1 : count); i++) {
        const int64_t place = m->index[offsets[INDEX] + i * steps[INDEX]];
        if (place < 0 || place >= m->places) {
            ok = false;
            continue;
        }
        char *to = m->to + (offsets[TO] + i * steps[TO] + place * m->stride) * size;
        const char *from = m->from + (offsets[FROM] + i * steps[FROM]) * size;
        if (is_one_run)
            memcpy(to, from, (size_t)(count * size));
        else
            put(m, (size_t)size, to, from);
    }
    return ok;
}

static bool move_all(move *m) {
    tl_walk_sort(&m->walk, FROM);
    tl_walk_merge(&m->walk);
    const int64_t size = (int64_t)tl_dtype_size(m->dtype), count = tl_walk_count(&m->walk);
    bool ok = true;
    for (int64_t done = 0; done < count; done += m->walk.shape[m->walk.rank - 1]) {
        int64_t offsets[OPERANDS] = {0};
        tl_walk_offsets(&m->walk, done, offsets);
        switch (size) { /* A constant size makes each copy one instruction. */
        case 2: ok &= move_line(m, offsets, 2); break;
        case 4: ok &= move_line(m, offsets, 4); break;
        case 8: ok &= move_line(m, offsets, 8); break;
        default: ok &= move_line(m, offsets, size);
        }
    }
    return ok;
}

/* As it stands, this copies `from` to the same places of y. */
static move move_between(const tl_tensor *from, const tl_tensor *y) {
    static const int64_t first_place = 0;
    move m = {.walk = {from->rank, .operands = OPERANDS},
              .to = tl_tensor_address(y),
              .from = tl_tensor_address(from),
              .index = &first_place,
              .places = 1,
              .dtype = y->dtype};
    for (int dim = 0; dim < from->rank; dim++) {
        m.walk.shape[dim] = from->shape[dim];
        m.walk.strides[dim][TO] = y->strides[dim];
        m.walk.strides[dim][FROM] = from->strides[dim];
    }
    return m;
}

static bool launch(const tl_call *call, tl_error *err) {
    const tl_op *op = call->op;
    const tl_tensor *index = op->inputs.at[TL_SCATTER_INDEX], *y = op->outputs.at[TL_GATHER_Y];
    int dim;
    if (!tl_resolve_dim(y, tl_attrs_int(op->attrs, "dim"), &dim, err)) return false;
    move m = move_between(op->inputs.at[TL_SCATTER_X], y);
    if (m.from != m.to) move_all(&m);
    m = move_between(op->inputs.at[TL_SCATTER_VALUES], y);
    m.index = tl_tensor_address(index);
    m.places = y->shape[dim];
    m.stride = y->strides[dim];
    m.adds = tl_attrs_bool(op->attrs, "add");
    m.walk.strides[dim][TO] = 0;
    for (int d = 0; d < y->rank; d++) m.walk.strides[d][INDEX] = index->strides[d];
    int32_t *info = tl_tensor_address(op->outputs.at[TL_GATHER_INFO]);
    *info = move_all(&m) ? TL_GATHER_OK : TL_GATHER_OUT_OF_RANGE;
    return true;
}

const tl_kernel tl_scatter = {.size = sizeof(tl_kernel), .op = "scatter", .launch = launch};
