#include "engine/checks/mx.h"
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "engine/formulas/narrow.h"

/* Each family fills one block. */
typedef void fill_block(float *x, tl_mx_format format, tl_random *random);

static float signed_at_random(float size, tl_random *random) {
    return tl_random_below(random, 2) ? -size : size;
}

/* Marsaglia's polar method. */
static void normal(float *x, tl_mx_format format, tl_random *random) {
    (void)format;
    for (int i = 0; i < TL_MX_BLOCK;) {
        const uint64_t bits = tl_random_next(random);
        const float u = (float)(int32_t)bits * 0x1p-31f,
                    v = (float)(int32_t)(bits >> 32) * 0x1p-31f;
        const float square = u * u + v * v;
        if (square >= 1 || square == 0) continue;
        const float factor = sqrtf(-2 * logf(square) / square);
        x[i++] = u * factor;
        x[i++] = v * factor;
    }
}

static void uniform(float *x, tl_mx_format format, tl_random *random) {
    (void)format;
    for (int i = 0; i < TL_MX_BLOCK; i++) x[i] = (float)(2 * tl_random_unit(random) - 1);
}

static void outliers(float *x, tl_mx_format format, tl_random *random) {
    normal(x, format, random);
    if (tl_random_below(random, 4) == 0) x[tl_random_below(random, TL_MX_BLOCK)] *= 30;
}

static float nudged(float size, tl_random *random) {
    const uint64_t choice = tl_random_below(random, 3);
    return choice ? nextafterf(size, choice == 1 ? 0 : INFINITY) : size;
}

/* Ties between two elements, and a maximum at which some rule changes its scale; or their
 * neighbours in f32. */
static void boundaries(float *x, tl_mx_format format, tl_random *random) {
    const tl_mx_info *info = tl_mx_format_info(format);
    const int exponent = (int)tl_random_below(random, 21) - 20;
    const float power = ldexpf(1, info->emax);
    const float maxima[] = {power, (float)info->max,
                            2 * power - ldexpf(power, -info->fraction_bits - 1)};
    const float largest = maxima[tl_random_below(random, TL_COUNT(maxima))];
    for (int i = 0; i < TL_MX_BLOCK; i++) {
        const int code = (int)tl_random_below(random, (1u << (info->bits - 1)) - 1);
        const float tie =
            (tl_mx_element_value(format, code) + tl_mx_element_value(format, code + 1)) / 2;
        x[i] = tie < largest ? tie : 0;
    }
    x[tl_random_below(random, TL_MX_BLOCK)] = largest;
    for (int i = 0; i < TL_MX_BLOCK; i++)
        x[i] = signed_at_random(nudged(ldexpf(x[i], exponent), random), random);
}

/* Every exponent of f32, the ends most often, with zeros, NaN and Inf. */
static void extremes(float *x, tl_mx_format format, tl_random *random) {
    (void)format;
    static const struct {
        int least, count;
    } tops[] = {{-149, 277}, {-149, 277}, {-130, 8}, {-135, 50}, {95, 33}, {126, 2}, {-26, 43}};
    const uint64_t kind = tl_random_below(random, TL_COUNT(tops) + 1);
    const int top =
        kind == TL_COUNT(tops)
            ? -200
            : tops[kind].least + (int)tl_random_below(random, (uint64_t)tops[kind].count);
    for (int i = 0; i < TL_MX_BLOCK; i++) {
        const int below = (int)tl_random_below(random, i % 2 ? 40 : 8);
        x[i] = signed_at_random(
            ldexpf(1 + (float)tl_random_below(random, 1 << 23) * 0x1p-23f, top - below), random);
    }
    if (tl_random_below(random, 12) == 0)
        x[tl_random_below(random, TL_MX_BLOCK)] =
            signed_at_random(tl_random_below(random, 2) ? NAN : INFINITY, random);
}

static void zeros(float *x, tl_mx_format format, tl_random *random) {
    (void)format, (void)random;
    memset(x, 0, TL_MX_BLOCK * sizeof *x);
}

static fill_block *find_family(const char *name) {
    static const struct {
        const char *name;
        fill_block *fill;
    } families[] = {{"normal", normal},         {"uniform", uniform},   {"outliers", outliers},
                    {"boundaries", boundaries}, {"extremes", extremes}, {"zeros", zeros}};
    for (size_t i = 0; i < TL_COUNT(families); i++)
        if (strcmp(families[i].name, name) == 0) return families[i].fill;
    return NULL;
}

bool tl_mx_is_family(const char *name) { return find_family(name) != NULL; }

static void store(tl_dtype dtype, char *to, float x) {
    if (dtype == TL_F32)
        *(float *)to = x;
    else
        *(uint16_t *)to = dtype == TL_BF16 ? tl_bf16_of_f32(x) : tl_f16_of_f32(x);
}

bool tl_mx_generate(const tl_tensor *x, const char *family, tl_mx_format format, uint64_t seed,
                    tl_error *err) {
    fill_block *fill = find_family(family);
    if (!fill)
        return tl_fail(err, TL_E_INPUT, "use one of " TL_MX_FAMILIES, "no family is called '%s'",
                       family);
    const int64_t cols = x->shape[x->rank - 1], rows = cols ? tl_tensor_elements(x) / cols : 0;
    const int64_t step = x->strides[x->rank - 1] * (int64_t)tl_dtype_size(x->dtype);
#pragma omp parallel for schedule(static) if (rows * cols > 1 << 18)
    for (int64_t row = 0; row < rows; row++) {
        tl_random random = tl_random_for(seed, (uint64_t)row);
        char *first = tl_element_address(x, row * cols);
        float block[TL_MX_BLOCK];
        for (int64_t col = 0; col < cols; col++) {
            if (col % TL_MX_BLOCK == 0) fill(block, format, &random);
            store(x->dtype, first + col * step, block[col % TL_MX_BLOCK]);
        }
    }
    return true;
}

static double read_at(const tl_tensor *tensor, int64_t index) {
    const void *all = tl_tensor_address(tensor);
    if (tensor->dtype == TL_F32) return ((const float *)all)[index];
    const uint16_t bits = ((const uint16_t *)all)[index];
    return tensor->dtype == TL_BF16 ? tl_f32_of_bf16(bits) : tl_f32_of_f16(bits);
}

tl_mx_errors tl_mx_measure(const tl_tensor *original, const tl_tensor *decoded) {
    double signal = 0, noise = 0, worst = 0;
    for (int64_t i = 0, count = tl_tensor_elements(original); i < count; i++) {
        const double x = read_at(original, i), error = fabs(read_at(decoded, i) - x);
        if (!isfinite(error)) continue;
        signal += x * x;
        noise += error * error;
        worst = error > worst ? error : worst;
    }
    return (tl_mx_errors){noise > 0 ? 10 * log10(signal / noise) : INFINITY, worst};
}

int64_t tl_mx_count_differences(const tl_tensor *a, const tl_tensor *b, int64_t *first) {
    const char *left = tl_tensor_address(a), *right = tl_tensor_address(b);
    const int64_t count = tl_tensor_elements(a), width = (int64_t)tl_dtype_size(a->dtype);
    if (count == 0 || memcmp(left, right, (size_t)(count * width)) == 0) return 0;
    int64_t differences = 0;
    for (int64_t i = 0; i < count; i++) {
        if (memcmp(left + i * width, right + i * width, (size_t)width) == 0 ||
            (width > 1 && isnan(read_at(a, i)) && isnan(read_at(b, i))))
            continue;
        if (differences++ == 0) *first = i;
    }
    return differences;
}
