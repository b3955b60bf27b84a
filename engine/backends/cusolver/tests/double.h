/* What a test can tell and ask the test double of cuSOLVER. */
#ifndef TL_CUSOLVER_TESTS_DOUBLE_H
#define TL_CUSOLVER_TESTS_DOUBLE_H

#include <stddef.h>
#include <stdint.h>

typedef struct tl_cusolver_double {
    int64_t fail_at;         /* The value of `calls` at which a call fails; 0 for none. */
    int64_t most_matrices;   /* A larger batch is refused; 0 for no limit but the documented one. */
    int64_t diverge_at;      /* The value of `matrices` at which one does not converge. */
    size_t bytes_per_matrix; /* More device workspace for each matrix but the first. */

    int64_t calls, solver_calls, matrices;
    int64_t live; /* Handles and parameter sets not yet destroyed. */
    const char *failed_function;
} tl_cusolver_double;

__attribute__((visibility("default"))) extern tl_cusolver_double cusolver_double;

#endif
