/* The nodes that pt2_mx.h describes, given once for both writing and recognising them. */
#ifndef TL_FORMATS_PT2_DECODING_H
#define TL_FORMATS_PT2_DECODING_H

#include "engine/formats/json/parse.h"
#include "engine/formats/tensors/items.h"

/* A table for each format, then FP6's two, then the one for scales that are stored as u8. */
enum {
    TL_PT2_TABLE_SHARES = TL_MX_FORMAT_COUNT,
    TL_PT2_TABLE_ROWS,
    TL_PT2_TABLE_SCALES,
    TL_PT2_TABLES
};

typedef struct tl_pt2_table {
    const char *name;
    tl_tensor layout; /* Its `data` is below. */
    union {
        float values[256 * 2];
        int64_t integers[768 * 4];
    };
} tl_pt2_table;

void tl_pt2_table_make(int which, tl_pt2_table *table);

/* Both return a value's name in the graph, or NULL to stop. `inputs` is the node's JSON list. */
typedef struct tl_pt2_pen tl_pt2_pen;
struct tl_pt2_pen {
    const char *(*node)(tl_pt2_pen *pen, const char *operator_name, const tl_string_buffer *inputs,
                        const tl_tensor *result, bool is_last);
    const char *(*table)(tl_pt2_pen *pen, int which, size_t argument); /* Of the coming node. */
};

/* Draws the decoding of `item` from the values `blocks` and `scales`, into the dtype and order of
 * dimensions of `wanted`. Returns the last value. */
const char *tl_pt2_draw_decoding(tl_pt2_pen *pen, const tl_item *item, const char *blocks,
                                 const char *scales, tl_dtype scale_dtype, const tl_tensor *wanted);

#endif
