/* Muon's Newton-Schulz iteration as products on a workspace of bf16 matrices:
 *
 *     gram = x * x^T;  blend = b * gram + c * gram * gram;  x' = a * x + blend * x
 *
 * x is the parameter's direction, transposed if it is tall, and goes to and fro between two places.
 * Its elements lie in the order that tl_optimizer_dims gives the parameter's. */
#ifndef TL_PRODUCTS_MUON_H
#define TL_PRODUCTS_MUON_H

#include "engine/ops/optimizers/optimizer.h"
#include "engine/products/product.h"

typedef struct tl_muon_layout {
    int64_t m, n; /* Of x; m <= n. */
    bool by_columns;
    int64_t x_at[2], gram_at, blend_at, bytes; /* The first x is at 0. */
} tl_muon_layout;

enum { TL_MUON_PRODUCTS = 6 }; /* Two iterations, after which they repeat. */

/* The distinct layouts of a list. Parameters take turns in one workspace, and those of a layout can
 * share their products' plans. */
typedef struct tl_muon_shapes {
    tl_muon_layout *layouts;
    size_t count;
    size_t *of_parameter; /* Its place in `layouts`, unless it is empty. */
    int64_t most_elements, most_bytes;
} tl_muon_shapes;

/* Free them even if this fails. */
bool tl_muon_list_shapes(const tl_optimizer *o, tl_muon_shapes *shapes, tl_error *err);
void tl_muon_free_shapes(tl_muon_shapes *shapes);

tl_product tl_muon_product(const tl_optimizer *o, const tl_muon_layout *layout, int number,
                           void *workspace);

#endif
