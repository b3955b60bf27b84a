/* A user's own matrices as an input. */
#include "engine/base/element.h"
#include "engine/checks/eigh/eigh.h"
#include "engine/solvers/matrix.h"

#include <trueline/tensor_file.h>

static double complex get_any(const tl_matrix *m, int64_t row, int64_t column) {
    return tl_dtype_is_complex(m->dtype)
               ? tl_matrix_get(m, row, column)
               : tl_element_read(m->dtype, tl_matrix_address(m, row, column));
}

static bool is_finite(double complex x) { return isfinite(creal(x)) && isfinite(cimag(x)); }

/* False if a finite number does not stay so. */
static bool mirror(const tl_matrix *to, const tl_matrix *from, bool upper) {
    for (int64_t i = 0; i < to->n; i++)
        for (int64_t j = 0; j <= i; j++) {
            double complex x = upper ? conj(get_any(from, j, i)) : get_any(from, i, j);
            if (i == j) x = creal(x);
            tl_matrix_set(to, j, i, conj(x));
            tl_matrix_set(to, i, j, x);
            if (is_finite(x) && !is_finite(tl_matrix_get(to, i, j))) return false;
        }
    return true;
}

static bool convert(const tl_tensor *a, const tl_tensor *stored, bool upper, tl_error *err) {
    const int64_t n = a->shape[a->rank - 1], count = tl_tensor_batch_count(a, a->rank - 2);
    const bool fits = stored->rank >= 2 && stored->shape[stored->rank - 1] == n &&
                      stored->shape[stored->rank - 2] == n &&
                      (tl_dtype_is_complex(a->dtype) || !tl_dtype_is_complex(stored->dtype));
    const int64_t stored_count = fits ? tl_tensor_batch_count(stored, stored->rank - 2) : -1;
    char found[128], wanted[128];
    if (stored_count != 1 && stored_count != count)
        return tl_fail(err, TL_E_INPUT, "leave the file unchanged while it is in use",
                       "it holds %s, which cannot fill %s",
                       tl_tensor_format(stored, found, sizeof found),
                       tl_tensor_format(a, wanted, sizeof wanted));
    for (int64_t index = 0; index < count; index++) {
        const tl_matrix to = tl_matrix_of(a, index),
                        from = tl_matrix_of(stored, index % stored_count);
        if (!mirror(&to, &from, upper))
            return tl_fail(err, TL_E_INPUT, "use f64 or c128, or scale the matrix",
                           "it holds a number too large for %s", tl_dtype_name(a->dtype));
    }
    return true;
}

bool tl_eigh_read(const tl_tensor *a, const char *path, bool upper, tl_error *err) {
    tl_tensor_list *tensors;
    if (!tl_tensor_file_read(path, &tensors, err)) return false;
    const tl_tensor *stored = tl_tensor_file_pick(tensors, path, "a", err);
    const bool ok = stored && (convert(a, stored, upper, err) || tl_fail_within(err, "%s", path));
    tl_tensor_list_free(tensors);
    return ok;
}
