#include "engine/checks/eigh/eigh.h"
#include "engine/checks/eigh/eigh_expected.h"
#include "engine/checks/product_error.h"

#include <inttypes.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One matrix and the answer that was given for it. */
typedef struct answer {
    int64_t index;
    tl_matrix a, w, v; /* v.n is 0 without vectors. */
    int32_t info;
    bool upper;
} answer;

/* One thread's working memory and findings. */
typedef struct judge {
    long double *expected; /* The reference's eigenvalues, then its working memory. */
    double *scaled_w;
    tl_columns a, v;
    tl_float_limits limits;
    tl_eigh_errors errors;
    int64_t fault_at;
    bool reference_failed;
} judge;

static bool judge_init(judge *j, tl_dtype dtype, int64_t n) {
    j->limits = tl_float_limits_of(dtype);
    j->expected =
        malloc((size_t)(n + 1) * sizeof(long double) + tl_eigh_expected_work_bytes(dtype, n));
    j->scaled_w = malloc((size_t)(n + 1) * sizeof(double));
    return j->expected && j->scaled_w && tl_columns_init(&j->a, dtype, n) &&
           tl_columns_init(&j->v, dtype, n);
}

double tl_eigh_scratch_bytes(const tl_tensor *a) {
    const int64_t n = a->shape[a->rank - 1], count = tl_tensor_batch_count(a, a->rank - 2);
    const double split_matrix =
        (double)n * (double)n * (double)sizeof(tl_split) * (tl_dtype_is_complex(a->dtype) ? 2 : 1);
    return fmin((double)count, omp_get_max_threads()) *
           (2 * split_matrix + (double)tl_eigh_expected_work_bytes(a->dtype, n));
}

static void judge_free(judge *j) {
    free(j->expected);
    free(j->scaled_w);
    tl_columns_free(&j->a);
    tl_columns_free(&j->v);
}

/* Ties go to the first matrix, so that the result does not depend on the threads. */
static void keep_worst(tl_worst *worst, tl_worst other) {
    const bool tie = other.value == worst->value || (isnan(other.value) && isnan(worst->value));
    if (tie ? other.matrix < worst->matrix : other.value > worst->value || isnan(other.value))
        *worst = other;
}

static void note_fault(judge *j, const answer *given, const char *what) {
    if (given->index >= j->fault_at) return;
    j->fault_at = given->index;
    snprintf(j->errors.fault, sizeof j->errors.fault, "matrix %" PRId64 " (info %" PRId32 "): %s",
             given->index, given->info, what);
}

static void merge(judge *all, const judge *one) {
    keep_worst(&all->errors.residual, one->errors.residual);
    keep_worst(&all->errors.orthogonality, one->errors.orthogonality);
    keep_worst(&all->errors.eigenvalues, one->errors.eigenvalues);
    all->reference_failed |= one->reference_failed;
    if (one->fault_at >= all->fault_at) return;
    all->fault_at = one->fault_at;
    memcpy(all->errors.fault, one->errors.fault, sizeof all->errors.fault);
}

/* Outputs start as 0xFF bytes. That is a NaN too, but not one that arithmetic makes. */
static bool is_unwritten(const tl_matrix *m, int64_t row, int64_t column) {
    static const uint64_t poison[] = {UINT64_MAX, UINT64_MAX};
    return memcmp(tl_matrix_address(m, row, column), poison, tl_dtype_size(m->dtype)) == 0;
}

static const char *fault_in_failed(const tl_matrix *m, int64_t columns) {
    for (int64_t i = 0; i < m->n; i++)
        for (int64_t k = 0; k < columns; k++) {
            if (!isnan(creal(tl_matrix_get(m, i, k)))) return "it failed, but is not all NaN";
            if (is_unwritten(m, i, k)) return "it failed, and its outputs were not all written";
        }
    return NULL;
}

static const char *broken_rule(const answer *given, bool finite) {
    if (given->info == -1) return "info was not written";
    if (given->info < 0) return "info is negative";
    if (finite && given->info != TL_EIGH_OK) return "it is finite, but was reported as failed";
    if (!finite && given->info == TL_EIGH_OK) return "it holds NaN or Inf, but did not fail";
    if (!finite) {
        const char *fault = fault_in_failed(&given->w, 1);
        return fault ? fault : fault_in_failed(&given->v, given->v.n);
    }
    double previous = -INFINITY;
    for (int64_t i = 0; i < given->w.n; i++) {
        const double value = creal(tl_matrix_get(&given->w, i, 0));
        if (isnan(value) && is_unwritten(&given->w, i, 0)) return "an eigenvalue was not written";
        if (value < previous) return "the eigenvalues are not in ascending order";
        previous = value;
    }
    return NULL;
}

/* The largest real or imaginary part that is read, or NaN. */
static double largest_part(const answer *given) {
    double largest = 0;
    for (int64_t row = 0; row < given->a.n; row++)
        for (int64_t column = 0; column <= row; column++) {
            const double complex x = tl_hermitian_get(&given->a, given->upper, row, column);
            largest = tl_worse(largest, tl_worse(fabs(creal(x)), fabs(cimag(x))));
        }
    return largest;
}

/* Loads the scaled input and returns its norm. */
static double load_input(judge *j, const answer *given, double scale) {
    double norm = j->limits.smallest_normal * scale;
    for (int64_t column = 0; column < given->a.n; column++) {
        double sum = 0;
        for (int64_t row = 0; row < given->a.n; row++) {
            const double complex x = scale * tl_hermitian_get(&given->a, given->upper, row, column);
            if (given->v.n) tl_columns_set(&j->a, row, column, x);
            sum += cimag(x) == 0 ? fabs(creal(x)) : sqrt(creal(x) * creal(x) + cimag(x) * cimag(x));
        }
        norm = tl_worse(norm, sum);
    }
    return norm;
}

/* Fills scaled_w and returns its largest error. An infinity stands for any number too large for the
 * dtype, so it is taken as the nearest of those to the right answer. */
static double load_eigenvalues(judge *j, const answer *given, double scale) {
    double worst = 0;
    for (int64_t i = 0; i < given->w.n; i++) {
        long double value = creal(tl_matrix_get(&given->w, i, 0));
        if (value > j->limits.largest) value = fmaxl(j->expected[i], j->limits.largest);
        if (value < -j->limits.largest) value = fminl(j->expected[i], -j->limits.largest);
        j->scaled_w[i] = (double)(value * scale);
        worst = tl_worse(worst, (double)(fabsl(value - j->expected[i]) * scale));
    }
    return worst;
}

/* Scaling by a power of two is exact, and leaves nothing that matters near the ends of the range.
 */
static void measure_errors(judge *j, const answer *given, double largest) {
    const int64_t n = given->a.n, index = given->index;
    const double scale = ldexp(1, -1 - ilogb(fmax(largest, j->limits.smallest_normal)));
    const double unit = (double)n * j->limits.epsilon;
    if (!tl_eigh_expected(&given->a, given->upper, scale, j->expected, j->expected + n)) {
        j->reference_failed = true;
        return;
    }
    const double norm = load_input(j, given, scale);
    const double eigenvalues = load_eigenvalues(j, given, scale);
    keep_worst(&j->errors.eigenvalues, (tl_worst){eigenvalues / (unit * norm), index});
    if (given->v.n == 0) return;
    for (int64_t column = 0; column < n; column++)
        for (int64_t row = 0; row < n; row++)
            tl_columns_set(&j->v, row, column, tl_matrix_get(&given->v, row, column));
    const double residual = tl_product_error(&j->a, &j->v, j->scaled_w);
    const double orthogonality = tl_product_error(&j->v, &j->v, NULL);
    keep_worst(&j->errors.residual, (tl_worst){residual / (unit * norm), index});
    keep_worst(&j->errors.orthogonality, (tl_worst){orthogonality / unit, index});
}

static void judge_matrix(judge *j, const tl_op *op, bool upper, int64_t index) {
    const tl_tensor *info = op->outputs.at[TL_EIGH_INFO];
    answer given = {.index = index,
                    .a = tl_matrix_of(op->inputs.at[0], index),
                    .w = tl_matrix_of_vector(op->outputs.at[TL_EIGH_W], index),
                    .info = *(const int32_t *)tl_batch_item(info, info->rank, index),
                    .upper = upper};
    if (op->outputs.count > TL_EIGH_V) given.v = tl_matrix_of(op->outputs.at[TL_EIGH_V], index);
    const double largest = largest_part(&given);
    const char *fault = broken_rule(&given, isfinite(largest));
    if (fault) note_fault(j, &given, fault);
    if (isfinite(largest) && given.a.n > 0) measure_errors(j, &given, largest);
}

bool tl_eigh_measure(const tl_op *op, tl_eigh_errors *errors, tl_error *err) {
    const tl_tensor *a = op->inputs.at[0];
    const int64_t n = a->shape[a->rank - 1], count = tl_tensor_batch_count(a, a->rank - 2);
    const char uplo = tl_attrs_text(op->attrs, "uplo")[0];
    judge all = {.fault_at = INT64_MAX};
    bool ok = true;
#pragma omp parallel if (tl_eigh_worth_threads(count, n)) reduction(&& : ok)
    {
        judge one = {.fault_at = INT64_MAX};
#pragma omp for schedule(guided)
        for (int64_t index = 0; index < count; index++) {
            ok = ok && (one.expected || judge_init(&one, a->dtype, n));
            if (ok) judge_matrix(&one, op, uplo == 'U' || uplo == 'u', index);
        }
#pragma omp critical
        merge(&all, &one);
        judge_free(&one);
    }
    *errors = all.errors;
    if (!ok) return tl_fail_memory(err);
    return !all.reference_failed || tl_fail(err, TL_E_DEVICE, "report this input as a bug",
                                            "the reference eigensolver did not converge");
}
