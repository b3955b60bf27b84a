/* Where tensors lie in memory, and whether they share any. */
#ifndef TL_GRAPH_EXTENT_H
#define TL_GRAPH_EXTENT_H

#include <trueline/tensor.h>

/* The bytes from a tensor's lowest address to its highest. On the host `base` is NULL, and the
 * bounds are addresses. */
typedef struct tl_extent {
    void *base;
    int64_t begin, end;
} tl_extent;

tl_extent tl_extent_of(const tl_tensor *tensor);
bool tl_same_view(const tl_tensor *a, const tl_tensor *b);

static inline bool tl_extents_overlap(tl_extent a, tl_extent b) {
    return a.base == b.base && a.begin < b.end && b.begin < a.end && a.begin < a.end &&
           b.begin < b.end;
}

static inline bool tl_extent_holds(tl_extent outer, tl_extent inner) {
    return tl_extents_overlap(outer, inner) && outer.begin <= inner.begin && inner.end <= outer.end;
}

#endif
