#include "engine/checks/linear.h"

#include "engine/base/random.h"
#include "engine/checks/split.h"
#include "engine/ops/linear.h"
#include "engine/solvers/mx_codec.h"
#include "engine/solvers/weights.h"
#include <stdlib.h>
#include <string.h>

/* The sum of four uniform numbers: in (-2, 2), with a deviation of 0.58. */
static double draw_bell(tl_random *random) {
    double sum = -2;
    for (int i = 0; i < 4; i++) sum += tl_random_unit(random);
    return sum;
}

enum { CHOICES = 1 << 12 };

/* The codes nearest to bell-shaped numbers that reach the format's largest. */
static void choose_codes(tl_mx_format format, uint8_t codes[CHOICES], tl_random *random) {
    const tl_mx_info *info = tl_mx_format_info(format);
    double values[256];
    for (int code = 0; code < 256; code++) values[code] = tl_weight_code_value(format, code);
    for (int i = 0; i < CHOICES; i++) {
        const double wanted = draw_bell(random) * info->max * 0.7;
        codes[i] = 0;
        for (int code = 1; code < 1 << info->bits; code++)
            if (fabs(values[code] - wanted) < fabs(values[codes[i]] - wanted))
                codes[i] = (uint8_t)code;
    }
}

static void fill_codes(const tl_tensor *w, tl_mx_format format, tl_random *random) {
    uint8_t codes[CHOICES], *to = tl_tensor_address(w);
    choose_codes(format, codes, random);
    const int bits = tl_mx_format_info(format)->bits;
    unsigned pending = 0;
    for (int64_t i = 0, count = tl_tensor_elements(w), held = 0; i < count; i++, held -= 8) {
        for (; held < 8; held += bits)
            pending |= (unsigned)codes[tl_random_next(random) % CHOICES] << held;
        to[i] = (uint8_t)pending;
        pending >>= 8;
    }
}

/* Drawing and rounding each of many millions would take longer than timing them. So a number is one
 * of a few thousand, with its last bits drawn anew. */
static void fill_numbers(const tl_tensor *tensor, tl_random *random) {
    const size_t size = tl_dtype_size(tensor->dtype);
    union {
        double f64[CHOICES];
        uint32_t f32[CHOICES];
        uint16_t narrow[CHOICES];
    } choices;
    for (int i = 0; i < CHOICES; i++)
        tl_element_write(tensor->dtype, (char *)&choices + i * size, draw_bell(random));
    void *to = tl_tensor_address(tensor);
    for (int64_t i = 0, count = tl_tensor_elements(tensor); i < count; i++) {
        const uint64_t drawn = tl_random_next(random), choice = drawn % CHOICES;
        if (size == 2) ((uint16_t *)to)[i] = choices.narrow[choice];
        if (size == 4) ((uint32_t *)to)[i] = choices.f32[choice] ^ (uint32_t)(drawn >> 48);
        if (size == 8) ((double *)to)[i] = choices.f64[choice] * (1 + (double)drawn * 0x1p-70);
    }
}

void tl_linear_generate(const tl_op *op, uint64_t seed) {
    const tl_weights weights = tl_weights_of(op);
    for (size_t i = 0; i < op->inputs.count; i++) {
        const tl_tensor *input = op->inputs.at[i];
        tl_random random = tl_random_for(seed, i);
        if (weights.scales && input == weights.scales) {
            const int largest = 127 - tl_mx_format_info(weights.format)->emax;
            uint8_t *scales = tl_tensor_address(input);
            for (int64_t j = 0, count = tl_tensor_elements(input); j < count; j++)
                scales[j] = (uint8_t)(largest - (int)tl_random_below(&random, 3));
        } else if (tl_dtype_size(input->dtype) > 1) {
            fill_numbers(input, &random);
        } else {
            fill_codes(input,
                       weights.scales               ? weights.format
                       : input->dtype == TL_F8_E4M3 ? TL_MXFP8_E4M3
                                                    : TL_MXFP8_E5M2,
                       &random);
        }
    }
}

/* Decodes rows of weights by tables of what the reference makes of each code. */
typedef struct decoder {
    tl_weights weights;
    tl_tensor w; /* As [n, k], or as blocks. */
    double codes[1 << 16], scales[256];
} decoder;

static void start_decoder(decoder *d, const tl_op *op) {
    d->weights = tl_weights_of(op);
    d->w = *d->weights.w;
    if (strcmp(op->name, "matmul") == 0) tl_tensor_transpose(&d->w, 0, 1);
    const size_t size = tl_dtype_size(d->w.dtype);
    for (int code = 0; size == 2 && code < 1 << 16; code++)
        d->codes[code] = tl_ieee_value(code, 16, d->w.dtype == TL_F16 ? 10 : 7);
    for (int code = 0; size == 1 && code < 256; code++) {
        d->codes[code] = d->weights.scales ? tl_weight_code_value(d->weights.format, code)
                                           : tl_float8_value(d->w.dtype, code);
        d->scales[code] = tl_float8_value(TL_F8_E8M0, code);
    }
}

static void decode_row(const decoder *d, int64_t row, int64_t k, double *to) {
    const tl_tensor *w = &d->w, *scales = d->weights.scales;
    const int64_t size = (int64_t)tl_dtype_size(w->dtype);
    if (k == 0) return;
    const uint8_t *from = (const uint8_t *)tl_tensor_address(w) + row * w->strides[0] * size;
    const int64_t step = w->strides[1];
    for (int64_t i = 0; !scales && size == 1 && i < k; i++) to[i] = d->codes[from[i * step]];
    for (int64_t i = 0; size == 2 && i < k; i++)
        to[i] = d->codes[((const uint16_t *)from)[i * step]];
    for (int64_t i = 0; size == 4 && i < k; i++) to[i] = ((const float *)from)[i * step];
    for (int64_t i = 0; size == 8 && i < k; i++) to[i] = ((const double *)from)[i * step];
    if (!scales) return;
    const uint8_t *scale = (const uint8_t *)tl_tensor_address(scales) + row * scales->strides[0];
    const int64_t bits = w->shape[2] * 8 / TL_MX_BLOCK;
    for (size_t i = 0, width = (size_t)bits; i < (size_t)k; i++) {
        const int both = from[i * width / 8] | from[(i * width + width - 1) / 8] << 8;
        to[i] = d->codes[both >> i * width % 8 & ((1 << width) - 1)] *
                d->scales[scale[i / TL_MX_BLOCK]];
    }
}

enum { ROWS_AT_ONCE = 16, GROUP = 4, LANES = 4 };

/* Adds the products of `x` with GROUP rows of `w`. Each lane has its own sum, so that the order of
 * additions is the same on every machine. */
TL_WITH_WIDE_VECTORS
static void add_terms(const double *x, const double *w, int64_t k, double sums[GROUP],
                      double squares[GROUP]) {
    typedef double lanes __attribute__((vector_size(LANES * sizeof(double))));
    lanes lane_sums[GROUP] = {{0}}, lane_squares[GROUP] = {{0}};
    const int64_t whole = k - k % LANES;
    for (int64_t i = 0; i < whole; i += LANES) {
        lanes of_x;
        memcpy(&of_x, x + i, sizeof of_x);
        for (int j = 0; j < GROUP; j++) {
            lanes terms;
            memcpy(&terms, w + j * k + i, sizeof terms);
            terms *= of_x;
            lane_sums[j] += terms;
            lane_squares[j] += terms * terms;
        }
    }
    for (int j = 0; j < GROUP; j++)
        for (int lane = 0; lane < LANES; lane++) {
            const double last = whole + lane < k ? x[whole + lane] * w[j * k + whole + lane] : 0;
            sums[j] += lane_sums[j][lane] + last;
            squares[j] += lane_squares[j][lane] + last * last;
        }
}

/* Products of f32 numbers are exact in double, but those of doubles need more. */
static double wide_sum(const double *x, const double *w, int64_t k) {
    long double sum = 0;
    for (int64_t i = 0; i < k; i++) sum += (long double)x[i] * w[i];
    return (double)sum;
}

/* `w` has room for whole groups of rows. */
static void expect_columns(const tl_op *op, const double *x, const double *w, int64_t first,
                           int64_t count, double *exact, double *norms) {
    const tl_tensor *y = op->outputs.at[0], *bias = tl_linear_bias(op);
    const int64_t k = op->inputs.at[0]->shape[1];
    for (int64_t i = 0; i < y->shape[0]; i++) {
        double sums[ROWS_AT_ONCE] = {0}, squares[ROWS_AT_ONCE] = {0};
        for (int64_t j = 0; j < count; j += GROUP)
            add_terms(x + i * k, w + j * k, k, sums + j, squares + j);
        for (int64_t j = 0; j < count; j++) {
            const int64_t at = i * y->shape[1] + first + j;
            const double added = bias ? *(const float *)tl_element_address(bias, first + j) : 0;
            exact[at] = added + (y->dtype == TL_F64 ? wide_sum(x + i * k, w + j * k, k) : sums[j]);
            norms[at] = sqrt(added * added + squares[j]);
        }
    }
}

bool tl_linear_expect(const tl_op *op, double *exact, double *norms, tl_error *err) {
    const tl_tensor *input = op->inputs.at[0];
    const int64_t m = input->shape[0], k = input->shape[1], n = op->outputs.at[0]->shape[1];
    if (m == 0 || n == 0) return true;
    decoder *d = malloc(sizeof *d);
    double *x = calloc((size_t)((m + ROWS_AT_ONCE) * k + 1), sizeof *x);
    const bool ok = (d && x) || tl_fail_memory(err);
    if (ok) start_decoder(d, op);
    for (int64_t i = 0; ok && i < m * k; i++)
        x[i] = tl_element_read(input->dtype, tl_element_address(input, i));
    tl_mx_format format;
    if (ok && tl_linear_quantizes(op, &format))
        for (int64_t i = 0; i < m; i++) tl_solve_mx_round(format, TL_MX_FLOOR, x + i * k, k);
    for (int64_t first = 0; ok && first < n; first += ROWS_AT_ONCE) {
        const int64_t count = n - first < ROWS_AT_ONCE ? n - first : ROWS_AT_ONCE;
        for (int64_t j = 0; j < count; j++) decode_row(d, first + j, k, x + (m + j) * k);
        expect_columns(op, x, x + m * k, first, count, exact, norms);
    }
    free(x);
    free(d);
    return ok;
}

/* What rounding to a narrow result may have moved it by. */
static double half_spacing(tl_dtype dtype, double value) {
    if (tl_dtype_size(dtype) > 2) return 0;
    const int least = dtype == TL_F16 ? -14 : -126;
    const int exponent = fabs(value) >= ldexp(1, least) && isfinite(value) ? ilogb(value) : least;
    return ldexp(1, exponent - (dtype == TL_F16 ? 11 : 8));
}

tl_linear_errors tl_linear_measure(const tl_tensor *y, const double *exact, const double *norms,
                                   int64_t k) {
    const double unit = (y->dtype == TL_F64 ? 0x1p-53 : 0x1p-24) * sqrt((double)k + 1);
    tl_linear_errors errors = {0};
    double error_squares = 0, squares = 0;
    for (int64_t i = 0, count = tl_tensor_elements(y); i < count; i++) {
        const double got = tl_element_read(y->dtype, tl_element_address(y, i));
        const double off = fabs(got - exact[i]), excess = off - half_spacing(y->dtype, got);
        const double error = excess <= 0 ? 0 : excess / (unit * norms[i]);
        if (!(error <= errors.worst) && !isnan(errors.worst)) {
            errors.worst = error;
            errors.worst_at = i;
        }
        error_squares += off * off;
        squares += exact[i] * exact[i];
    }
    errors.relative = error_squares == 0 ? 0 : sqrt(error_squares / squares);
    return errors;
}

/* With terms of random sign, a partial sum is a few norms at most, and k roundings of it add up
 * like a random walk: one long chain has a deviation near 0.3 units. tf32 may cut 2^-10 off each
 * operand. */
double tl_linear_limit(int64_t k, bool is_tf32) {
    enum { UNITS = 8 };
    return UNITS * (1 + (is_tf32 ? 0x1p14 / sqrt((double)k + 1) : 0));
}
