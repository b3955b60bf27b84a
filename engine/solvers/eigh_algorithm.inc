/* Householder reduction to a real tridiagonal matrix, then QR steps with Wilkinson's shift (Golub
 * and Van Loan, Matrix Computations, section 8.3). eigh_solver.c includes this once for each dtype.
 *
 * Nothing is scaled: REAL has the range for the square of any input, and whatever falls below
 * `noise` is dropped long before its square could underflow. */

#define PROBLEM TYPED(problem)

typedef struct PROBLEM {
    int64_t n;
    SCALAR *a;     /* The lower triangle, by rows. Reflector k ends up in row k. */
    SCALAR *z;     /* The eigenvectors, one in each row; NULL if they are not wanted. */
    SCALAR *below; /* below[k] is the tridiagonal's element (k, k - 1). */
    SCALAR *p;
    REAL *d, *e; /* The real tridiagonal: d[k] is (k, k), and e[k] is (k, k - 1). */
    REAL noise;
} PROBLEM;

static REAL TYPED(square)(SCALAR x) { return (REAL)(x * CONJ(x)); }

static bool TYPED(load)(PROBLEM *s, const tl_matrix *a, bool upper) {
    REAL squares = 0;
    for (int64_t i = 0; i < s->n; i++)
        for (int64_t j = 0; j <= i; j++) {
            const SCALAR x = (SCALAR)tl_hermitian_get(a, upper, i, j);
            s->a[i * s->n + j] = x;
            squares += TYPED(square)(x);
        }
    s->noise = MATH(sqrt)(squares) * EPSILON * EPSILON;
    return isfinite(squares);
}

/* Turns the first k elements of row k into the u for which H = I - u uᴴ, applied from the right,
 * clears all but the last of them. False, with u = 0, if they are clear already. */
static bool TYPED(make_reflector)(PROBLEM *s, int64_t k) {
    SCALAR *u = s->a + k * s->n;
    const SCALAR last = u[k - 1];
    REAL others = 0;
    for (int64_t j = 0; j < k - 1; j++) others += TYPED(square)(u[j]);
    if (others <= s->noise * s->noise) {
        s->below[k] = last;
        for (int64_t j = 0; j < k; j++) u[j] = 0;
        return false;
    }
    const REAL norm = MATH(sqrt)(others + TYPED(square)(last));
    const REAL size = MATH(sqrt)(TYPED(square)(last));
    const SCALAR phase = size > norm * EPSILON * EPSILON ? last / size : 1;
    s->below[k] = -phase * norm;
    u[k - 1] += phase * norm;
    const REAL scale = 1 / MATH(sqrt)(norm * (norm + size));
    for (int64_t j = 0; j < k; j++) u[j] = CONJ(u[j]) * scale;
    return true;
}

/* Replaces the leading k by k block B with H B H = B - u pᴴ - p uᴴ, for p = B u - (uᴴ B u / 2) u.
 */
static void TYPED(reflect_block)(PROBLEM *s, int64_t k) {
    const SCALAR *restrict u = s->a + k * s->n;
    SCALAR *restrict p = s->p;
    for (int64_t i = 0; i < k; i++) {
        const SCALAR *row = s->a + i * s->n;
        SCALAR sum = (REAL)row[i] * u[i];
        for (int64_t j = 0; j < i; j++) {
            sum += row[j] * u[j];
            p[j] += CONJ(row[j]) * u[i];
        }
        p[i] = sum;
    }
    REAL half = 0;
    for (int64_t i = 0; i < k; i++) half += (REAL)(CONJ(u[i]) * p[i]) / 2;
    for (int64_t i = 0; i < k; i++) p[i] -= half * u[i];
    for (int64_t i = 0; i < k; i++) {
        SCALAR *restrict row = s->a + i * s->n;
        for (int64_t j = 0; j <= i; j++) row[j] -= u[i] * CONJ(p[j]) + p[i] * CONJ(u[j]);
    }
}

static void TYPED(tridiagonalize)(PROBLEM *s) {
    for (int64_t k = s->n - 1; k > 0; k--) {
        if (TYPED(make_reflector)(s, k)) TYPED(reflect_block)(s, k);
        s->e[k] = MATH(sqrt)(TYPED(square)(s->below[k]));
    }
    for (int64_t k = 0; k < s->n; k++) s->d[k] = (REAL)s->a[k * s->n + k];
}

/* Sets z to the basis in which the input is the real tridiagonal: unit vectors, turned by the
 * phases that make `below` real, and then reflected. */
static void TYPED(form_basis)(PROBLEM *s) {
    const int64_t n = s->n;
    SCALAR phase = 1;
    for (int64_t i = 0; i < n; i++) {
        if (i > 0 && s->e[i] > s->noise) phase *= s->below[i] / s->e[i];
        SCALAR *z = s->z + i * n;
        for (int64_t j = 0; j < n; j++) z[j] = j == i ? phase : 0;
        for (int64_t k = i + 1; k < n; k++) {
            const SCALAR *u = s->a + k * n;
            SCALAR along = 0;
            for (int64_t j = 0; j < k; j++) along += CONJ(u[j]) * z[j];
            for (int64_t j = 0; j < k; j++) z[j] -= along * u[j];
        }
    }
}

static void TYPED(rotate_vectors)(PROBLEM *s, int64_t k, REAL cosine, REAL sine) {
    SCALAR *restrict first = s->z + (k - 1) * s->n, *restrict second = s->z + k * s->n;
    for (int64_t j = 0; j < s->n; j++) {
        const SCALAR x = first[j], y = second[j];
        first[j] = cosine * x + sine * y;
        second[j] = cosine * y - sine * x;
    }
}

/* One implicit QR step on rows `first` to `last`. Each rotation clears the bulge under `head`. */
static void TYPED(qr_step)(PROBLEM *s, int64_t first, int64_t last) {
    REAL *d = s->d, *e = s->e;
    const REAL gap = (d[last - 1] - d[last]) / 2, coupling = e[last] * e[last];
    const REAL root = MATH(sqrt)(gap * gap + coupling);
    const REAL shift = d[last] - coupling / (gap < 0 ? gap - root : gap + root);
    REAL head = d[first] - shift, bulge = e[first + 1];
    for (int64_t k = first + 1; k <= last; k++) {
        const REAL length = MATH(sqrt)(head * head + bulge * bulge);
        const REAL cosine = length > 0 ? head / length : 1, sine = length > 0 ? bulge / length : 0;
        if (k > first + 1) e[k - 1] = length;
        const REAL t = sine * (d[k] - d[k - 1]) + 2 * cosine * e[k];
        d[k - 1] += sine * t;
        d[k] -= sine * t;
        head = cosine * t - e[k];
        if (k < last) {
            bulge = sine * e[k + 1];
            e[k + 1] *= cosine;
        }
        if (s->z) TYPED(rotate_vectors)(s, k, cosine, sine);
    }
    e[last] = head;
}

static bool TYPED(splits_at)(const PROBLEM *s, int64_t k) {
    const REAL neighbours = MATH(fabs)(s->d[k - 1]) + MATH(fabs)(s->d[k]);
    return MATH(fabs)(s->e[k]) <= EPSILON * neighbours + s->noise;
}

static bool TYPED(diagonalize)(PROBLEM *s) {
    int64_t steps_left = 60 * s->n;
    for (int64_t last = s->n - 1; last > 0; last--)
        while (!TYPED(splits_at)(s, last)) {
            int64_t first = last - 1;
            while (first > 0 && !TYPED(splits_at)(s, first)) first--;
            if (first > 0) s->e[first] = 0;
            if (steps_left-- == 0) return false;
            TYPED(qr_step)(s, first, last);
        }
    return true;
}

/* Each eigenvalue goes to the place given by the number of those that precede it. */
static void TYPED(store_sorted)(const PROBLEM *s, long double *w, const tl_matrix *v) {
    for (int64_t k = 0; k < s->n; k++) {
        int64_t place = 0;
        for (int64_t j = 0; j < k; j++) place += s->d[j] <= s->d[k];
        for (int64_t j = k + 1; j < s->n; j++) place += s->d[j] < s->d[k];
        w[place] = s->d[k];
        for (int64_t i = 0; v && i < s->n; i++)
            tl_matrix_set(v, i, place, (double complex)s->z[k * s->n + i]);
    }
}

static int TYPED(solve)(const tl_matrix *a, bool upper, long double *w, const tl_matrix *v,
                        void *work) {
    const int64_t n = a->n;
    PROBLEM s = {.n = n, .a = work};
    s.below = s.a + n * n;
    s.p = s.below + n;
    s.d = (REAL *)(s.p + n);
    s.e = (REAL *)(s.p + 2 * n);
    s.z = v ? s.p + 3 * n : NULL;
    if (!TYPED(load)(&s, a, upper)) return TL_EIGH_NOT_FINITE;
    TYPED(tridiagonalize)(&s);
    if (v) TYPED(form_basis)(&s);
    if (!TYPED(diagonalize)(&s)) return TL_EIGH_NO_CONVERGENCE;
    TYPED(store_sorted)(&s, w, v);
    return TL_EIGH_OK;
}

#undef PROBLEM
#undef SCALAR
#undef CONJ
#undef TYPED
