/* Muon. Its matrices are rounded to bf16 wherever PyTorch's are; sums are in double. */
#include "engine/base/element.h"
#include "engine/solvers/optimizer_step.h"
#include <string.h>

enum { ROWS = 16 }; /* Of a product, made together so that its right side is read less often. */

static double to_bf16(double x) { return tl_ieee_value(tl_ieee_code(x, 16, 7), 16, 7); }

/* out = alpha * a * b + beta * c, for a[m, k] and b[k, n]. */
typedef struct product {
    double *out;
    const double *a, *b, *c;
    int64_t m, n, k;
    double alpha, beta;
} product;

#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__)
__attribute__((target_clones("avx2", "default")))
#endif
static void
multiply_rows(const product *p, int64_t first, int64_t end) {
    const int64_t n = p->n, k = p->k;
    memset(p->out + first * n, 0, (size_t)((end - first) * n) * sizeof *p->out);
    for (int64_t l = 0; l < k; l += l + 4 <= k ? 4 : 1) {
        for (int64_t i = first; i < end; i++) {
            double *restrict row = p->out + i * n;
            const double *restrict a = p->a + i * k + l, *restrict b = p->b + l * n;
            if (l + 4 > k)
                for (int64_t j = 0; j < n; j++) row[j] += a[0] * b[j];
            else
                for (int64_t j = 0; j < n; j++)
                    row[j] +=
                        a[0] * b[j] + a[1] * b[n + j] + a[2] * b[2 * n + j] + a[3] * b[3 * n + j];
        }
    }
    for (int64_t i = first * n; i < end * n; i++)
        p->out[i] = to_bf16(p->alpha * p->out[i] + (p->c ? p->beta * p->c[i] : 0));
}

static void multiply(product p, int threads) {
#pragma omp parallel for num_threads(threads) if (threads > 1 && p.m * p.n * p.k > 1 << 22)
    for (int64_t first = 0; first < p.m; first += ROWS)
        multiply_rows(&p, first, first + ROWS < p.m ? first + ROWS : p.m);
}

/* x[m, n] with m <= n. `work` has room for one more such matrix, and two of [m, m]. */
static void orthogonalise(const tl_optimizer *o, double *x, int64_t m, int64_t n, double *work,
                          int threads) {
    double *other = work, *gram = other + m * n, *blend = gram + m * m, squares = 0;
    const double a = o->ns_coefficients[0], b = o->ns_coefficients[1], c = o->ns_coefficients[2];
    for (int64_t i = 0; i < m * n; i++) squares += x[i] * x[i];
    const double norm = to_bf16(sqrt(squares) < o->eps ? o->eps : sqrt(squares));
    for (int64_t i = 0; i < m * n; i++) x[i] = to_bf16(x[i] / norm);
    for (int step = 0; step < o->ns_steps; step++) {
        for (int64_t i = 0; i < m; i++)
            for (int64_t j = 0; j < n; j++) other[j * m + i] = x[i * n + j];
        multiply((product){gram, x, other, NULL, m, m, n, 1, 0}, threads);
        multiply((product){blend, gram, gram, gram, m, m, m, c, b}, threads);
        multiply((product){other, blend, x, x, m, n, m, 1, a}, threads);
        memcpy(x, other, (size_t)(m * n) * sizeof *x);
    }
}

size_t tl_reference_muon_work(const tl_tensor *param) {
    return 4 * (size_t)tl_tensor_elements(param);
}

void tl_solve_muon(const tl_optimizer *o, const tl_tensor *param, tl_reference_moment now,
                   tl_reference_element *elements, double *work, int threads) {
    const int64_t rows = param->shape[0], columns = param->shape[1], count = rows * columns;
    if (now.skipped || count == 0) return;
    const bool tall = rows > columns;
    for (int64_t i = 0; i < count; i++) {
        double *x = elements[i].slots;
        const long double g = (long double)x[TL_SLOT_GRAD] / now.grad_scale, keep = o->momentum;
        const long double buffer = keep * x[TL_SLOT_MEAN] + (1 - keep) * g;
        x[TL_SLOT_MEAN] = (double)buffer;
        work[tall ? i % columns * rows + i / columns : i] =
            to_bf16((double)(o->nesterov ? keep * buffer + (1 - keep) * g : buffer));
    }
    const int64_t shorter = tall ? columns : rows, longer = tall ? rows : columns;
    orthogonalise(o, work, shorter, longer, work + count, threads);
    const double ratio = (double)(o->spectral_unclamped ? rows : longer) / (double)columns;
    const double stretch = o->match_rms_adamw ? 0.2 * sqrt((double)longer) : sqrt(ratio);
    for (int64_t i = 0; i < count; i++) {
        double *p = &elements[i].slots[TL_SLOT_PARAM];
        *p = *p * (1 - now.lr * o->weight_decay) -
             now.lr * stretch * work[tall ? i % columns * rows + i / columns : i];
    }
}
