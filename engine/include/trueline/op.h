/* Operations. An operation is data; a definition says what makes one valid. */
#ifndef TRUELINE_OP_H
#define TRUELINE_OP_H

#include <trueline/attrs.h>
#include <trueline/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tl_operands {
    tl_tensor *const *at;
    size_t count;
} tl_operands;

typedef struct tl_op {
    size_t size; /* sizeof(tl_op) */
    const char *name;
    const tl_attrs *attrs; /* NULL: the defaults. Definitions and kernels see them completed. */
    tl_operands inputs;    /* Only read. */
    tl_operands outputs;   /* Only written. */
    tl_operands in_place;  /* Read and written. */
} tl_op;

typedef struct tl_op_def {
    size_t size; /* sizeof(tl_op_def) */
    const char *name;
    const char *summary;
    const tl_attr_spec *attrs;
    const char *const *inputs; /* The operands' names in files, in order, ending with NULL. */
    const char *const *outputs;

    /* Checks the inputs and attributes, then describes each output in its preferred layout and
     * sets `*count`. `outputs` has room for every name above. */
    bool (*describe)(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err);

    /* Optional. Given host outputs, fails if the operation flagged part of its work as failed. */
    bool (*status)(const tl_op *op, tl_error *err);
} tl_op_def;

/* Built-in definitions, then those of the modules loaded so far. NULL past the last. */
const tl_op_def *tl_op_def_at(size_t index);
const tl_op_def *tl_op_def_find(const char *name, tl_error *err);

/* eigh. Input a[..., n, n]; attributes `uplo` ("L" or "U") and `vectors`.
 * Outputs: w[..., n] ascending; info[...] as i32; with `vectors`, v[..., n, n] in columns.
 * The other triangle and the imaginary part of the diagonal are never read. A matrix whose info
 * is not TL_EIGH_OK has NaN throughout its w and v. */
enum { TL_EIGH_W, TL_EIGH_INFO, TL_EIGH_V };
enum { TL_EIGH_OK, TL_EIGH_NOT_FINITE, TL_EIGH_NO_CONVERGENCE };

#ifdef __cplusplus
}
#endif
#endif
