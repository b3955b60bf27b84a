/* The loops of matrix products, for one precision of the sums and one instruction set. */
#include "dots.h"
#include "integers.h"
#include "sweeps.h"
#include "tiled.h"

#include <pthread.h>

static void fill_tables(void) {
#if TL_REAL_BITS == 32
    for (int scale = 0; scale < 256; scale++) scale_values[scale] = tl_mx_scale(scale);
#endif
#if HAS_HALVES
    for (int format = 0; format < TL_MX_FORMAT_COUNT; format++)
        for (int scale = 0; scale < 256; scale++) halves_set(format, scale);
#endif
#if FP4_HAS_TABLES
    for (int scale = 0; scale < 256; scale++)
        for (int code = 0; code < 16; code++)
            fp4_set(scale, code, tl_mx_scaled(tl_mx_element(TL_MXFP4, code), scale));
#endif
}

static void prepare(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_tables);
}

const product_variant TL_VARIANT = {
    .lanes = LANES,
    .has_masks = TL_SIMD_MASKS,
    .dot_rows = WIDE_MOST_ROWS,
    .tile_columns = TILE_COLUMNS,
    .prepare = prepare,
    .methods[PRODUCT_TILED] = {run_tiled, tiled_workspace_bytes},
    .methods[PRODUCT_DOTS] = {run_dots, dots_workspace_bytes},
    .methods[PRODUCT_SWEEPS] = {run_sweeps, sweeps_workspace_bytes},
#if HAS_INTEGERS
    .methods[PRODUCT_INTEGERS] = {run_integers, integers_workspace_bytes},
#endif
    .row = run_row};
