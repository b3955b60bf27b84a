/* The recipes behind tl_eigh_generate. */
#ifndef TL_CHECKS_EIGH_FAMILIES_H
#define TL_CHECKS_EIGH_FAMILIES_H

#include "engine/base/random.h"
#include "engine/solvers/matrix.h"

/* A matrix in the making, before it is rounded to its dtype. */
typedef struct tl_eigh_draft {
    int64_t n;         /* At least 1. */
    double complex *a; /* By rows; arrives as zeros. The lower triangle is the result. */
    int64_t *order;    /* Room for a permutation. */
    bool is_complex;
    tl_float_limits limits;
    int64_t variant; /* Counts through the batch, so that a family's forms take turns. */
    tl_random random;
} tl_eigh_draft;

/* `family` is an index for tl_eigh_family_at. */
void tl_eigh_draft_fill(tl_eigh_draft *draft, size_t family);

#endif
