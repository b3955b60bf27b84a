/* Hard inputs for eigh, and the error of an answer. The kernels' tests and the eigh workload share
 * them. All tensors are on the host, with any strides. */
#ifndef TL_CHECKS_EIGH_H
#define TL_CHECKS_EIGH_H

#include <trueline/op.h>

/* "mixed" cycles through all before it; "nonfinite" is mixed, with NaN or Inf in some matrices. */
#define TL_EIGH_FAMILIES                                                                           \
    "random repeated clustered graded low-rank wilkinson diagonal block-diagonal zero "            \
    "near-overflow near-underflow mixed nonfinite"

const char *tl_eigh_family_at(size_t index); /* NULL past the last. */

/* Fills both triangles of a[..., n, n]. Matrix k depends only on the seed, k, n and the dtype. */
bool tl_eigh_generate(const tl_tensor *a, const char *family, uint64_t seed, tl_error *err);

/* Fills both triangles of a[..., n, n] from one triangle of a file's tensor "a", or its only
 * tensor, in any dtype. A single matrix is repeated. */
bool tl_eigh_read(const tl_tensor *a, const char *path, bool upper, tl_error *err);

/* Writes NaN over all that eigh must not read. */
void tl_eigh_poison_unread(const tl_tensor *a, bool upper);

typedef struct tl_worst {
    double value;   /* NaN if any matrix gave NaN. */
    int64_t matrix; /* Where. */
} tl_worst;

/* In units of n ε ‖A‖₁ (orthogonality: n ε), worst over every matrix. */
typedef struct tl_eigh_errors {
    tl_worst residual, orthogonality, eigenvalues;
    char fault[160]; /* Empty, or a broken rule: order, info, or a failed matrix without NaN. */
} tl_eigh_errors;

/* Judges the outputs of `op`, an eigh that has run, in higher precision against the reference. */
bool tl_eigh_measure(const tl_op *op, tl_eigh_errors *errors, tl_error *err);

/* The working memory that making or judging `a` takes, on all threads together. */
double tl_eigh_scratch_bytes(const tl_tensor *a);

/* Whether making or judging a batch takes long enough to pay for starting threads. */
static inline bool tl_eigh_worth_threads(int64_t count, int64_t n) {
    return count > 1 && (double)count * (double)n * (double)n >= 1 << 16;
}

#endif
