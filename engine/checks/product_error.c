#include "engine/checks/product_error.h"

#include <stdlib.h>

enum { WIDTH = 8 };

/* One number from each of WIDTH columns. A panel holds such a strip for every row and part. */
typedef struct strip {
    double head[WIDTH], tail[WIDTH];
} strip;

bool tl_columns_init(tl_columns *x, tl_dtype dtype, int64_t n) {
    const int parts = tl_dtype_is_complex(dtype) ? 2 : 1;
    const size_t length = (size_t)(n * parts);
    *x = (tl_columns){n, parts, tl_dtype_real(dtype) == TL_F64,
                      malloc((length * (size_t)n + 1) * sizeof(tl_split)),
                      malloc((length * (size_t)parts + 1) * sizeof(strip))};
    return x->at && x->panel;
}

void tl_columns_free(tl_columns *x) {
    free(x->at);
    free(x->panel);
}

/* Packs `width` columns from `first` on. Complex ones are followed by a second panel of -i times
 * them: as real vectors, x · v is the real part of xᴴv and x · (-i v) is the imaginary part. */
static void pack(const tl_columns *v, int64_t first, int width, strip *panel) {
    const int64_t length = v->n * v->parts;
    for (int64_t k = 0; k < length; k++) {
        panel[k] = (strip){0};
        for (int c = 0; c < width; c++) {
            const tl_split value = v->at[(first + c) * length + k];
            panel[k].head[c] = value.head;
            panel[k].tail[c] = value.tail;
        }
    }
    for (int64_t k = 0; v->parts == 2 && k < length; k += 2) {
        panel[length + k] = panel[k + 1];
        for (int c = 0; c < WIDTH; c++) {
            panel[length + k + 1].head[c] = -panel[k].head[c];
            panel[length + k + 1].tail[c] = -panel[k].tail[c];
        }
    }
}

/* Writes x · panel − target. */
TL_WITH_WIDE_VECTORS
static void subtract_from_dots(const tl_split *x, const strip *panel, int64_t length, bool is_split,
                               const strip *target, double *difference) {
    double head[WIDTH] = {0}, tail[WIDTH] = {0};
    for (int64_t k = 0; k < length; k++) {
#pragma omp simd
        for (int c = 0; c < WIDTH; c++) head[c] += x[k].head * panel[k].head[c];
    }
    for (int64_t k = 0; is_split && k < length; k++) {
        const double whole = x[k].head + x[k].tail;
#pragma omp simd
        for (int c = 0; c < WIDTH; c++)
            tail[c] += x[k].tail * panel[k].head[c] + whole * panel[k].tail[c];
    }
    for (int c = 0; c < WIDTH; c++)
        difference[c] = (head[c] - target->head[c]) + (tail[c] - target->tail[c]);
}

static strip multiply(const strip *x, const strip *y) {
    strip product;
    for (int c = 0; c < WIDTH; c++) {
        const tl_split one = tl_split_product((tl_split){x->head[c], x->tail[c]},
                                              (tl_split){y->head[c], y->tail[c]});
        product.head[c] = one.head;
        product.tail[c] = one.tail;
    }
    return product;
}

/* The largest column sum of the error in columns `first` to `first + width`. */
static double panel_error(const tl_columns *x, const tl_columns *v, const double *d, int64_t first,
                          int width) {
    const int64_t length = v->n * v->parts;
    strip *panel = v->panel, factors = {0};
    pack(v, first, width, panel);
    for (int c = 0; d && c < width; c++) {
        const tl_split factor = tl_columns_split(v, d[first + c]);
        factors.head[c] = factor.head;
        factors.tail[c] = factor.tail;
    }
    double sums[WIDTH] = {0};
    for (int64_t i = 0; i < v->n; i++) {
        double error[2][WIDTH] = {0};
        for (int part = 0; part < v->parts; part++) {
            strip target = d ? multiply(&panel[i * v->parts + part], &factors) : (strip){0};
            if (!d && part == 0 && i >= first && i < first + width) target.head[i - first] = 1;
            subtract_from_dots(x->at + i * length, panel + part * length, length, v->is_split,
                               &target, error[part]);
        }
        for (int c = 0; c < WIDTH; c++)
            sums[c] += v->parts == 1 ? fabs(error[0][c])
                                     : sqrt(error[0][c] * error[0][c] + error[1][c] * error[1][c]);
    }
    double worst = 0;
    for (int c = 0; c < width; c++) worst = tl_worse(worst, sums[c]);
    return worst;
}

double tl_product_error(const tl_columns *x, const tl_columns *v, const double *d) {
    double worst = 0;
    for (int64_t first = 0; first < v->n; first += WIDTH) {
        const int width = v->n - first < WIDTH ? (int)(v->n - first) : WIDTH;
        worst = tl_worse(worst, panel_error(x, v, d, first, width));
    }
    return worst;
}
