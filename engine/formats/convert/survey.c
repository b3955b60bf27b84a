/* Reading a tensor before the output is laid out, to learn whether MX would damage it, or
 * whether it lacks a scale. */
#include "engine/formats/convert/tiles.h"
#include "engine/formulas/narrow.h"

#include <math.h>

enum { MAGNITUDE_BITS = 0x7fffffff };

typedef struct survey {
    int32_t largest; /* The bits of a magnitude, which are in its order, with Inf and NaN last. */
    bool measures;
    tl_quantization_error error;
} survey;

static int32_t largest_of(const float *values, int64_t count, int32_t largest) {
    for (int64_t i = 0; i < count; i++) {
        const int32_t bits = (int32_t)(tl_bits_of_f32(values[i]) & MAGNITUDE_BITS);
        largest = bits > largest ? bits : largest;
    }
    return largest;
}

/* A block of an MX input that is all NaN loses nothing by staying so. */
static bool survey_tile(tl_converter *c, tl_convert_job *job, const tl_tile *tile, void *context) {
    survey *s = context;
    const uint8_t *scale = c->buffers->scales;
    for (int64_t row = 0; row < tile->rows; row++) {
        for (int64_t col = 0; col < tile->cols; col += TL_MX_BLOCK, scale++) {
            if (job->from.scales && *scale == TL_MX_SCALE_NAN) continue;
            const float *block = c->buffers->wide + row * tile->cols + col;
            /* The compiler makes vector code of a loop whose length it knows. */
            s->largest = tile->cols - col >= TL_MX_BLOCK
                             ? largest_of(block, TL_MX_BLOCK, s->largest)
                             : largest_of(block, tile->cols - col, s->largest);
        }
    }
    return (!s->measures || tl_convert_quantize_tile(c, job->format, tile, &s->error)) &&
           tl_convert_show_progress(c, TL_CONVERT_CHECKING, job->from.name,
                                    tile->rows * tile->cols * (int64_t)sizeof(float));
}

/* An f64 beyond f32's range was read as its largest number, and one below it as its smallest. A
 * value in a dtype's last binade may round up to Inf when it is decoded to that dtype. */
static const char *find_damage(const tl_convert_job *job, const survey *s) {
    const float largest = tl_f32_of_bits((uint32_t)s->largest);
    const float last_binade = job->from.data->dtype == TL_F16 ? 0x1p15f : 0x1p127f;
    if (!isfinite(largest)) return "it holds NaN or Inf, which would turn whole blocks to NaN";
    if (largest >= last_binade) return "it holds values so large that they may become Inf";
    if (largest > 0 && largest < 0x1p-127f) return "its values are below the range of MX";
    return s->error.noise > 0 ? "it would grow, and lose precision too" : NULL;
}

bool tl_convert_survey(tl_converter *c, tl_convert_job *job, bool must_be_exact) {
    survey s = {.measures = must_be_exact};
    if (!tl_convert_each_tile(c, job, survey_tile, &s)) return false;
    job->note = find_damage(job, &s);
    return true;
}

static bool find_largest_in_tile(tl_converter *c, tl_convert_job *job, const tl_tile *tile,
                                 void *context) {
    float *largest = context;
    const int64_t count = tile->rows * tile->cols;
    for (int64_t i = 0; i < count; i++) {
        const float size = fabsf(c->buffers->wide[i]);
        if (size > *largest && isfinite(size)) *largest = size;
    }
    return tl_convert_show_progress(c, TL_CONVERT_CHECKING, job->from.name,
                                    count * (int64_t)sizeof(float));
}

bool tl_convert_find_largest(tl_converter *c, tl_convert_job *job, float *largest) {
    *largest = 0;
    return tl_convert_each_tile(c, job, find_largest_in_tile, largest) ||
           tl_fail_within(c->err, "tensor '%.200s'", job->from.name);
}
