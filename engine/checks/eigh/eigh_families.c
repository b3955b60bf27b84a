/* The input families. They use only arithmetic that IEEE 754 defines exactly, so a seed gives the
 * same bits on every machine, and none costs more than n² log n. */
#include "engine/checks/eigh/eigh_families.h"

#include "engine/checks/eigh/eigh.h"

static double complex *at(const tl_eigh_draft *m, int64_t i, int64_t j) {
    return &m->a[i * m->n + j];
}

static double uniform(tl_eigh_draft *m) { return 2 * tl_random_unit(&m->random) - 1; }

static int64_t below(tl_eigh_draft *m, int64_t bound) {
    return (int64_t)tl_random_below(&m->random, (uint64_t)bound);
}

static double complex element(tl_eigh_draft *m) {
    const double real = uniform(m);
    return CMPLX(real, m->is_complex ? uniform(m) : 0);
}

static double square(double complex x) { return creal(x) * creal(x) + cimag(x) * cimag(x); }

/* 1, -1, i or -i: a factor that changes no magnitude, even by rounding. */
static double complex unit(tl_eigh_draft *m) {
    static const double complex units[] = {1, -1, I, -I};
    return units[below(m, m->is_complex ? 4 : 2)];
}

static int precision(const tl_eigh_draft *m) { return -ilogb(m->limits.epsilon); }

/* Falls from 1 at place 0 to 2^-bits at place n - 1. */
static double grade(const tl_eigh_draft *m, int64_t place, int bits) {
    return m->n > 1 ? ldexp(1, -(int)(place * bits / (m->n - 1))) : 1;
}

static void shuffle(tl_eigh_draft *m) {
    for (int64_t i = 0; i < m->n; i++) {
        const int64_t j = below(m, i + 1);
        m->order[i] = j == i ? i : m->order[j];
        m->order[j] = i;
    }
}

/* Multiplies from the left by a dense unitary matrix: log n rounds of rotations of random pairs. */
static void rotate_rows(tl_eigh_draft *m) {
    for (int64_t reach = 1; reach < 2 * m->n; reach *= 2) {
        shuffle(m);
        for (int64_t pair = 0; pair + 1 < m->n; pair += 2) {
            const double complex tangent = 2 * element(m);
            const double cosine = 1 / sqrt(1 + square(tangent));
            const double complex sine = cosine * tangent;
            double complex *x = at(m, m->order[pair], 0), *y = at(m, m->order[pair + 1], 0);
            for (int64_t j = 0; j < m->n; j++) {
                const double complex first = x[j], second = y[j];
                x[j] = cosine * first + sine * second;
                y[j] = cosine * second - conj(sine) * first;
            }
        }
    }
}

/* Turns a diagonal D into Q D Qᴴ. */
static void hide_spectrum(tl_eigh_draft *m) {
    const tl_random same_rotations = m->random;
    rotate_rows(m);
    for (int64_t i = 0; i < m->n; i++)
        for (int64_t j = 0; j <= i; j++) {
            const double complex lower = *at(m, i, j);
            *at(m, i, j) = conj(*at(m, j, i));
            *at(m, j, i) = conj(lower);
        }
    m->random = same_rotations;
    rotate_rows(m);
}

static void fill_block(tl_eigh_draft *m, int64_t first, int64_t end, double scale) {
    for (int64_t i = first; i < end; i++) {
        for (int64_t j = first; j < i; j++) *at(m, i, j) = scale * element(m);
        *at(m, i, i) = scale * uniform(m);
    }
}

static void make_random(tl_eigh_draft *m) { fill_block(m, 0, m->n, 1); }

static void make_repeated(tl_eigh_draft *m) {
    for (int64_t i = 0; i < m->n; i++) {
        const int64_t pair = i / 2;
        const double forms[] = {(double)(pair % 3) - 1.5, i % 2 ? 1 : -1, i ? 1 : 2,
                                (double)pair + 1, 1};
        *at(m, i, i) = forms[m->variant % TL_COUNT(forms)];
    }
    hide_spectrum(m);
}

static void make_clustered(tl_eigh_draft *m) {
    const double epsilon = m->limits.epsilon;
    for (int64_t i = 0; i < m->n; i++) {
        const double jitter = uniform(m);
        const double forms[] = {(i % 3 ? 1 : -1) + 16 * epsilon * jitter,
                                1 + sqrt(epsilon) * jitter, 1 + 4 * epsilon * (double)i,
                                i ? 8 * epsilon * jitter : 1, 1 + grade(m, i, precision(m))};
        *at(m, i, i) = forms[m->variant % TL_COUNT(forms)];
    }
    hide_spectrum(m);
}

/* D A D, where D falls, rises, is shuffled or has a valley. Elements span 1/ε², or in every other
 * turn of the forms the whole range below 1. The last form grades the eigenvalues instead. */
static void make_graded(tl_eigh_draft *m) {
    enum { FORMS = 5 };
    const int64_t n = m->n, form = m->variant % FORMS;
    const int bits = m->variant / FORMS % 2 ? -ilogb(m->limits.smallest_normal) / 2 : precision(m);
    if (form == FORMS - 1) {
        for (int64_t i = 0; i < n; i++) *at(m, i, i) = (i % 2 ? -1 : 1) * grade(m, i, bits);
        hide_spectrum(m);
        return;
    }
    make_random(m);
    shuffle(m);
    for (int64_t i = 0; i < n; i++) {
        const int64_t places[] = {i, n - 1 - i, m->order[i], 2 * (2 * i < n ? i : n - 1 - i)};
        const double factor = grade(m, places[form], bits);
        for (int64_t j = 0; j <= i; j++) *at(m, i, j) *= factor;
        for (int64_t j = i; j < n; j++) *at(m, j, i) *= factor;
    }
}

/* In the exact forms, a reduction leaves rounding errors of rounding errors until they underflow.
 */
static void make_low_rank(tl_eigh_draft *m) {
    const int64_t form = m->variant % 4;
    if (form == 0 || form == 2) {
        const int64_t rank = form == 0 ? (m->n + 3) / 4 : 1;
        for (int64_t i = 0; i < rank; i++) *at(m, i, i) = uniform(m);
        hide_spectrum(m);
        return;
    }
    const int64_t step = form == 1 ? 2 : 1;
    for (int64_t i = 0; i < m->n; i += step)
        for (int64_t j = 0; j <= i; j += step) *at(m, i, j) = 1;
}

/* W+, whose eigenvalues come in close pairs; copies of W21+ glued by √ε; W-; and the tridiagonal
 * with a zero diagonal, on which simple shifts stall. */
static void make_wilkinson(tl_eigh_draft *m) {
    const int64_t form = m->variant % 4;
    const int64_t glued = m->n >= 42 ? 21 : (m->n + 1) / 2, size = form == 1 ? glued : m->n;
    for (int64_t i = 0; i < m->n; i++) {
        const double from_middle = (double)(size - 1) / 2 - (double)(i % size);
        const double forms[] = {fabs(from_middle), fabs(from_middle), from_middle, 0};
        *at(m, i, i) = forms[form];
        if (i > 0) *at(m, i, i - 1) = unit(m) * (i % size ? 1 : sqrt(m->limits.epsilon));
    }
}

static void make_diagonal(tl_eigh_draft *m) {
    for (int64_t i = 0; i < m->n; i++) {
        const double x = uniform(m);
        const double forms[] = {x, (double)(m->n - i), round(2 * x), 1,
                                x * grade(m, below(m, m->n), 4 * precision(m))};
        *at(m, i, i) = forms[m->variant % TL_COUNT(forms)];
    }
}

/* Blocks of random sizes, so that matrices split in different places: plain, of unlike scales,
 * coupled just at the threshold of deflation, or with some blocks zero. */
static void make_block_diagonal(tl_eigh_draft *m) {
    const int64_t form = m->variant % 4;
    for (int64_t first = 0, end; first < m->n; first = end) {
        end = first + 1 + below(m, (m->n + 1) / 2);
        if (end > m->n) end = m->n;
        const double small = ldexp(1, -(int)below(m, 4 * precision(m)));
        const double scales[] = {1, small, 1, (double)below(m, 2)};
        fill_block(m, first, end, scales[form]);
        if (form == 2 && first > 0) *at(m, first, first - 1) = 2 * m->limits.epsilon * element(m);
    }
}

static void make_zero(tl_eigh_draft *m) {
    for (int64_t i = 0; m->variant % 2 && i < m->n; i++)
        for (int64_t j = 0; j <= i; j++) *at(m, i, j) = -0.0;
}

static double one_norm(const tl_eigh_draft *m) {
    double norm = 0;
    for (int64_t j = 0; j < m->n; j++) {
        double sum = 0;
        for (int64_t i = 0; i < m->n; i++) sum += sqrt(square(i < j ? *at(m, j, i) : *at(m, i, j)));
        if (sum > norm) norm = sum;
    }
    return norm;
}

/* A dense, a tridiagonal or a nearly diagonal matrix, scaled to one of `norms` in turn. */
static void make_scaled(tl_eigh_draft *m, const double *norms, int64_t count) {
    const int64_t form = m->variant / count % 3;
    if (form == 1)
        make_wilkinson(m);
    else
        fill_block(m, 0, m->n, form == 0 ? 1 : 0x1p-10);
    for (int64_t i = 0; form == 2 && i < m->n; i++) *at(m, i, i) = i % 2 ? -1 : 1;
    const double norm = one_norm(m), wanted = norms[m->variant % count];
    for (int64_t i = 0; norm > 0 && i < m->n; i++)
        for (int64_t j = 0; j <= i; j++) *at(m, i, j) = *at(m, i, j) / norm * wanted;
}

/* The norm bounds the eigenvalues, so they stay finite; their differences and squares do not. */
static void make_near_overflow(tl_eigh_draft *m) {
    const double largest = m->limits.largest;
    const double norms[] = {0.9 * largest, 4 * (double)m->n * sqrt(largest), sqrt(largest) / 2};
    make_scaled(m, norms, TL_COUNT(norms));
}

/* Elements around the smallest normal number, all subnormal, with subnormal squares, and with
 * subnormal rounding errors. */
static void make_near_underflow(tl_eigh_draft *m) {
    const double smallest = m->limits.smallest_normal;
    const double norms[] = {2 * (double)m->n * smallest, smallest / 16, sqrt(smallest) / 16,
                            smallest / m->limits.epsilon};
    make_scaled(m, norms, TL_COUNT(norms));
}

static void make_mixed(tl_eigh_draft *m);

static void make_nonfinite(tl_eigh_draft *m) {
    static const double spoilers[] = {NAN, INFINITY, -INFINITY};
    const int64_t index = m->variant;
    make_mixed(m);
    if (index % 3 != 0) return;
    const double spoiler = spoilers[index / 3 % 3];
    const int64_t i = below(m, m->n), j = below(m, i + 1);
    const bool imaginary = m->is_complex && i != j && below(m, 2);
    *at(m, i, j) = imaginary ? CMPLX(0, spoiler) : CMPLX(spoiler, 0);
}

static const struct {
    const char *name;
    void (*make)(tl_eigh_draft *m);
} families[] = {{"random", make_random},
                {"repeated", make_repeated},
                {"clustered", make_clustered},
                {"graded", make_graded},
                {"low-rank", make_low_rank},
                {"wilkinson", make_wilkinson},
                {"diagonal", make_diagonal},
                {"block-diagonal", make_block_diagonal},
                {"zero", make_zero},
                {"near-overflow", make_near_overflow},
                {"near-underflow", make_near_underflow},
                {"mixed", make_mixed},
                {"nonfinite", make_nonfinite}};

static void make_mixed(tl_eigh_draft *m) {
    const int64_t plain_families = TL_COUNT(families) - 2, family = m->variant % plain_families;
    m->variant /= plain_families;
    families[family].make(m);
}

const char *tl_eigh_family_at(size_t index) {
    return index < TL_COUNT(families) ? families[index].name : NULL;
}

void tl_eigh_draft_fill(tl_eigh_draft *draft, size_t family) { families[family].make(draft); }
