#include "engine/checks/attention.h"
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/solvers/attention_rows.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

void tl_attention_fill(const tl_tensor *tensor, double reach, uint64_t seed, uint64_t stream) {
    tl_random random = tl_random_for(seed, stream);
    char *at = tl_tensor_address(tensor);
    const size_t width = tl_dtype_size(tensor->dtype);
    for (int64_t left = tl_tensor_elements(tensor); left > 0; left--, at += width)
        tl_element_write(tensor->dtype, at, (2 * tl_random_unit(&random) - 1) * reach);
}

static double epsilon_of(tl_dtype dtype) {
    return dtype == TL_F32 ? 0x1p-23 : dtype == TL_F16 ? 0x1p-10 : 0x1p-7;
}

/* Rounding a score to f32 moves its weight by as many epsilons as the score is large. */
static double size_of_row(tl_row_norms norms, tl_dtype dtype) {
    enum { ORDINARY_SCORE = 8 };
    return fmax(norms.weights,
                norms.scored / ORDINARY_SCORE * epsilon_of(TL_F32) / epsilon_of(dtype));
}

bool tl_attention_expect(const tl_op *op, double *exact, double *sizes, tl_error *err) {
    const tl_tensor *out = op->outputs.at[0];
    const int64_t rows = tl_tensor_batch_count(out, 3);
    tl_attention bound;
    bool ok = tl_attention_bind(op, &bound, err);
    double *work = ok ? calloc(tl_attention_row_work(&bound.problem), sizeof *work) : NULL;
    ok = ok && (work || tl_fail_memory(err));
    for (int64_t row = 0; ok && row < rows; row++)
        sizes[row] = size_of_row(tl_reference_attention_row(&bound, tl_place_of_row(out, row), work,
                                                            exact + row * out->shape[3]),
                                 out->dtype);
    free(work);
    tl_attention_clear(&bound);
    return ok;
}

void tl_rope_expect(const tl_op *op, double *exact, double *sizes) {
    const tl_tensor *out = op->outputs.at[0];
    for (int64_t row = 0; row < tl_tensor_batch_count(out, 3); row++) {
        tl_reference_rope_row(op, tl_place_of_row(out, row), exact + row * out->shape[3]);
        sizes[row] = 1;
    }
}

double tl_attention_error(const tl_tensor *out, const double *exact, const double *sizes,
                          char where[96]) {
    const double epsilon = epsilon_of(out->dtype);
    const char *got = tl_tensor_address(out);
    const int64_t count = tl_tensor_elements(out), width = (int64_t)tl_dtype_size(out->dtype);
    double worst = 0;
    int64_t worst_row = 0;
    for (int64_t i = 0; i < count && !isnan(worst); i++) {
        const int64_t row = i / out->shape[3];
        const double x = tl_element_read(out->dtype, got + i * width);
        if (x == exact[i] || (isnan(x) && isnan(exact[i]))) continue;
        const double error = fabs(x - exact[i]) / (epsilon * fmax(sizes[row], fabs(exact[i])));
        if (!(error <= worst)) worst = error, worst_row = row;
    }
    const tl_row_place at = count ? tl_place_of_row(out, worst_row) : (tl_row_place){0};
    snprintf(where, 96, "sequence %" PRId64 ", head %" PRId64 ", token %" PRId64, at.batch, at.head,
             at.index);
    return worst;
}
