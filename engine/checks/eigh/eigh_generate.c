#include "engine/checks/eigh/eigh.h"
#include "engine/checks/eigh/eigh_families.h"

#include <stdlib.h>
#include <string.h>

static void store(const tl_eigh_draft *draft, const tl_matrix *to) {
    for (int64_t i = 0; i < to->n; i++) {
        const double complex *row = draft->a + i * to->n;
        for (int64_t j = 0; j < i; j++) {
            tl_matrix_set(to, i, j, row[j]);
            tl_matrix_set(to, j, i, conj(row[j]));
        }
        tl_matrix_set(to, i, i, creal(row[i]));
    }
}

static bool generate(const tl_tensor *a, size_t family, uint64_t seed) {
    const int64_t n = a->shape[a->rank - 1], count = tl_tensor_batch_count(a, a->rank - 2);
    const size_t bytes = (size_t)(n * n) * sizeof(double complex);
    bool ok = true;
#pragma omp parallel if (tl_eigh_worth_threads(count, n)) reduction(&& : ok)
    {
        tl_eigh_draft draft = {.n = n,
                               .a = malloc(bytes),
                               .order = malloc((size_t)n * sizeof(int64_t)),
                               .is_complex = tl_dtype_is_complex(a->dtype),
                               .limits = tl_float_limits_of(a->dtype)};
        ok = draft.a && draft.order;
#pragma omp for
        for (int64_t index = 0; index < count; index++) {
            if (!ok) continue;
            memset(draft.a, 0, bytes);
            draft.variant = index;
            draft.random = tl_random_for(seed, (uint64_t)index);
            tl_eigh_draft_fill(&draft, family);
            const tl_matrix matrix = tl_matrix_of(a, index);
            store(&draft, &matrix);
        }
        free(draft.a);
        free(draft.order);
    }
    return ok;
}

bool tl_eigh_generate(const tl_tensor *a, const char *family, uint64_t seed, tl_error *err) {
    const tl_dtype real = tl_dtype_real(a->dtype);
    if (a->rank < 2 || a->shape[a->rank - 1] != a->shape[a->rank - 2] ||
        (real != TL_F32 && real != TL_F64))
        return tl_fail(err, TL_E_INPUT, "", "eigh inputs are square and f32, f64, c64 or c128");
    for (size_t index = 0; tl_eigh_family_at(index); index++)
        if (strcmp(family, tl_eigh_family_at(index)) == 0)
            return tl_tensor_elements(a) == 0 || generate(a, index, seed) || tl_fail_memory(err);
    return tl_fail(err, TL_E_INPUT, "use one of: " TL_EIGH_FAMILIES, "unknown input family '%s'",
                   family);
}

void tl_eigh_poison_unread(const tl_tensor *a, bool upper) {
    const int64_t count = tl_tensor_elements(a) ? tl_tensor_batch_count(a, a->rank - 2) : 0;
    for (int64_t index = 0; index < count; index++) {
        const tl_matrix m = tl_matrix_of(a, index);
        for (int64_t i = 0; i < m.n; i++) {
            for (int64_t j = 0; j < i; j++)
                tl_matrix_set(&m, upper ? i : j, upper ? j : i, CMPLX(NAN, NAN));
            tl_matrix_set(&m, i, i, CMPLX(creal(tl_matrix_get(&m, i, i)), NAN));
        }
    }
}
