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

/* An operation's operands, as chosen by name from host tensors such as a file's. */
typedef struct tl_named_operands {
    size_t size;
    const char *op;
    const tl_tensor_list *given;
    tl_attrs *attrs; /* Every attribute is present. */

    /* In the operation's order. Each is a view of a given tensor, or a new one. */
    tl_tensor_list *inputs, *in_place;
    tl_tensor_list *results; /* Views of those in place that the user is to get back. */

    void (*note)(const char *format, ...) TL_PRINTF(1, 2); /* Tells the user of a choice. */
} tl_named_operands;

/* Names that other libraries give to an optional input. A tensor of such a name is refused where
 * that input is absent, since the answer would not be the intended one. */
typedef struct tl_lookalike {
    const char *input;
    const char *patterns; /* As in the shell, in any letter case, separated by spaces. */
} tl_lookalike;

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

    /* The rest is optional, and says how `trueline apply` finds the operands in a file. */

    size_t optional_inputs;         /* This many of the last inputs may be left out. */
    const tl_lookalike *lookalikes; /* Ends with a row whose input is NULL. */

    /* Arrives with the inputs that were found by their names, and may refuse them, add operands or
     * set attributes. Without it, an optional input needs all those before it. */
    bool (*arrange)(tl_named_operands *named, tl_error *err);

    /* Given the host inputs of a valid operation, refuses values that are out of range. */
    bool (*check_values)(const tl_op *op, tl_error *err);
} tl_op_def;

/* Built-in definitions, then those of the modules loaded so far. NULL past the last. On a module's
 * own devices, its own definition of a name hides any other. */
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
