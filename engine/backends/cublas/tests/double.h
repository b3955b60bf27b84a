/* What a test can tell and ask the test double of cuBLAS. */
#ifndef TL_CUBLAS_TESTS_DOUBLE_H
#define TL_CUBLAS_TESTS_DOUBLE_H

#include <stdint.h>

typedef struct tl_cublas_double {
    int64_t fail_at; /* The value of `calls` at which a call fails; 0 for none. */
    int64_t calls, product_calls, live_handles;
} tl_cublas_double;

__attribute__((visibility("default"))) extern tl_cublas_double cublas_double;

#endif
