/* Weights that another program quantized, whose scales are tensors of their own. FP8 with one known
 * multiplier is decoded. Any other scheme is kept whole, which --dequantize does only if told to.
 */
#include "engine/formats/convert/names.h"
#include "engine/formats/convert/steps.h"

#include <stdlib.h>
#include <string.h>

#define KEEP_IT "leave it as it is with --keep, or decode it with the program that wrote it"
#define GIVE_FOLDER "convert the model's whole folder, or leave it as it is with --keep"

/* A multiplier's name is its weight's, with one ending in place of the other. */
static const struct {
    const char *scale, *weight;
} multipliers[] = {{"_scale", ""}, {"_scale_inv", ""}, {"scale_weight", "weight"}};

typedef struct pairing {
    tl_converter *converter;
    tl_map jobs;        /* By name. */
    tl_map code_owners; /* From a module's name to a tensor of codes in it. */
    tl_map strays;      /* From a module's name to a scale or zero point that no weight took. */
    bool has_pairs;
} pairing;

/* Scales cover a size in whole blocks of a power of two, but for the last. With two scales or more
 * at most one power of two does so. */
static int64_t block_length(int64_t size, int64_t scales) {
    if (scales == 1) return size > 0 ? size : 1;
    for (int64_t block = 1; block < size; block *= 2)
        if ((size + block - 1) / block == scales) return block;
    return 0;
}

bool tl_scale_blocks(const tl_entry *weight, const tl_entry *scale, tl_scale_grid *grid) {
    const bool is_single = tl_entry_elements(scale) == 1;
    if (weight->rank == 0 || (scale->rank > weight->rank && !is_single)) return false;
    for (int dim = 0; dim < weight->rank; dim++) {
        const int64_t size = weight->geometry[dim];
        grid->count[dim] = dim < scale->rank ? scale->geometry[dim] : 1;
        grid->block[dim] = block_length(size, grid->count[dim]);
        /* A shorter list of scales might be for fused layers of any sizes. */
        const bool is_unclear =
            scale->rank < weight->rank && grid->count[dim] != 1 && grid->count[dim] != size;
        if (!grid->block[dim] || is_unclear) return false;
    }
    return true;
}

static bool is_fp8_weight(const tl_convert_job *job) {
    const tl_dtype dtype = job->from.data->dtype;
    return !job->from.scales && tl_is_tiny_float(dtype) && dtype != TL_F4X2 && dtype != TL_F8_E8M0;
}

/* These mean nothing without scales. */
static bool is_packed(const tl_convert_job *job) {
    const tl_entry *entry = job->from.data;
    if (job->from.scales || entry->rank < 2 || tl_is_wide_float(entry->dtype)) return false;
    const bool is_bytes = tl_dtype_size(entry->dtype) == 1;
    return (is_bytes && tl_name_has_word(entry->name, "blocks")) ||
           tl_name_ends_with(entry->name, "weight_packed") ||
           tl_name_has_word(entry->name, "qweight");
}

static bool holds_codes(const tl_convert_job *job) {
    const tl_entry *entry = job->from.data;
    if (job->from.scales || tl_is_wide_float(entry->dtype) || tl_name_is_decoder(entry->name))
        return false;
    if (is_packed(job)) return true;
    return entry->rank >= 2 &&
           (tl_is_tiny_float(entry->dtype) || tl_name_has_word(entry->name, "weight data"));
}

static bool put_in_module(const pairing *p, tl_map *map, const tl_convert_job *job) {
    char *module = strndup(job->from.name, tl_name_module_length(job->from.name));
    tl_error *err = p->converter->err;
    const bool ok = module ? tl_map_put(map, module, job, err) : tl_fail_memory(err);
    free(module);
    return ok;
}

/* Looks up the first `length` bytes of `name`, followed by `ending`. */
static bool look_up(const pairing *p, const tl_map *map, const char *name, size_t length,
                    const char *ending, tl_convert_job **found) {
    char *key;
    if (asprintf(&key, "%.*s%s", (int)length, name, ending) < 0)
        return tl_fail_memory(p->converter->err);
    *found = tl_map_find(map, key);
    free(key);
    return true;
}

static bool find_weight(const pairing *p, const char *name, tl_convert_job **weight) {
    *weight = NULL;
    for (size_t i = 0; i < TL_COUNT(multipliers); i++)
        if (tl_name_ends_with(name, multipliers[i].scale))
            return look_up(p, &p->jobs, name, strlen(name) - strlen(multipliers[i].scale),
                           multipliers[i].weight, weight);
    return true;
}

static bool pair_scale(pairing *p, tl_convert_job *job) {
    tl_convert_job *weight;
    if (!find_weight(p, job->from.name, &weight)) return false;
    if (weight && !weight->scale && !job->from.scales) {
        job->scaled = weight;
        if (weight->from.scales) return true;
        if (tl_is_wide_float(weight->from.data->dtype)) {
            weight->has_idle_scale = p->converter->conversion->dequantize && !job->note &&
                                     tl_name_has_word(weight->from.name, "weight");
            return true;
        }
        weight->scale = job;
        p->has_pairs = true;
        return true;
    }
    /* A scale that the user keeps is on its own, and one in FP8 was cast with a whole model. */
    if (job->note || !tl_name_is_decoder(job->from.name) || is_fp8_weight(job)) return true;
    return put_in_module(p, &p->strays, job);
}

/* `other` is the tensor that shows the reason, or NULL. */
static bool cannot_decode(const pairing *p, tl_convert_job *job, const tl_convert_job *other,
                          const char *reason, const char *remedy) {
    const bool is_kept = job->note != NULL;
    if (!is_kept) job->note = reason;
    if (is_kept || !p->converter->conversion->dequantize) return true;
    if (!other)
        return tl_fail(p->converter->err, TL_E_INPUT, remedy, "cannot dequantize '%.200s': %s",
                       job->from.name, reason);
    return tl_fail(p->converter->err, TL_E_INPUT, remedy,
                   "cannot dequantize '%.200s', which has '%.200s' beside it: %s", job->from.name,
                   other->from.name, reason);
}

static bool check_codes(const pairing *p, tl_convert_job *job) {
    static const char unknown[] = "it is quantized in a way that is not known";
    const char *name = job->from.name;
    tl_convert_job *beside, *below, *scale = job->scale;
    if (!look_up(p, &p->strays, name, tl_name_module_length(name), "", &beside) ||
        !look_up(p, &p->strays, name, strlen(name), ".", &below))
        return false;
    if (!scale && !below && !look_up(p, &p->strays, name, strlen(name), "_quantizer.", &below))
        return false;
    if (scale && scale->note && !job->note) job->note = "its scale is kept";
    if (beside || below) return cannot_decode(p, job, beside ? beside : below, unknown, KEEP_IT);
    if (!scale) {
        const bool needs_one = is_packed(job) || (p->has_pairs && is_fp8_weight(job) &&
                                                  tl_name_has_word(name, "weight"));
        return !needs_one ||
               cannot_decode(p, job, NULL, "no scale that is known for it is in this file",
                             GIVE_FOLDER);
    }
    const tl_dtype dtype = scale->from.data->dtype;
    if (!is_fp8_weight(job) || !(tl_is_wide_float(dtype) || dtype == TL_F8_E8M0))
        return cannot_decode(p, job, scale, unknown, KEEP_IT);
    return tl_scale_blocks(job->from.data, scale->from.data, &(tl_scale_grid){0}) ||
           cannot_decode(p, job, scale,
                         "its scale's shape is not that of a tensor's, a row's or a block's",
                         KEEP_IT);
}

/* A scale that no weight took stays with the codes in its module, which have been checked. */
static bool check_stray(const pairing *p, tl_convert_job *job) {
    const char *name = job->from.name;
    const tl_dtype dtype = job->from.data->dtype;
    tl_convert_job *codes;
    if (!look_up(p, &p->code_owners, name, tl_name_module_length(name), "", &codes)) return false;
    if (codes && codes->note && !job->note) job->note = "its weight is kept";
    if (job->from.scales) return true;
    const bool is_half =
        tl_name_ends_with(name, "weight_scale") || tl_name_ends_with(name, "_scale_inv") ||
        tl_name_ends_with(name, "scale_weight") ||
        (tl_name_ends_with(name, "scales") && (dtype == TL_U8 || dtype == TL_F8_E8M0));
    return !is_half || cannot_decode(p, job, NULL, "it is a scale whose weight is not in this file",
                                     GIVE_FOLDER);
}

static bool is_stray(const tl_convert_job *job) {
    return !job->scaled && tl_name_is_decoder(job->from.name);
}

/* Says whether only its values can tell if a tensor still needs a scale. */
static bool is_doubtful(const pairing *p, const tl_convert_job *job) {
    if (!p->converter->conversion->dequantize || job->note || job->scale) return false;
    if (job->from.data->rank < 2 || tl_name_is_decoder(job->from.name)) return false;
    if (job->has_idle_scale) return true;
    return is_fp8_weight(job) &&
           (p->has_pairs || tl_name_has_word(job->from.name, "weight proj w1 w2 w3 w13"));
}

/* A scale takes a weight's largest value to the format's, or to half of that if it is a power of
 * two. Some leave as much again to spare. Weights that were only cast are far smaller. */
static float least_scaled_magnitude(tl_dtype dtype) {
    enum { LARGEST_E4M3 = 448, LARGEST_E4M3FNUZ = 240, LARGEST_E5M2 = 57344, SPARE = 4 };
    if (dtype == TL_F8_E4M3FNUZ) return (float)LARGEST_E4M3FNUZ / SPARE;
    if (dtype == TL_F8_E4M3 || tl_is_wide_float(dtype)) return (float)LARGEST_E4M3 / SPARE;
    return (float)LARGEST_E5M2 / SPARE;
}

static bool check_magnitude(const pairing *p, tl_convert_job *job) {
    float largest;
    if (!tl_convert_find_largest(p->converter, job, &largest)) return false;
    if (largest < least_scaled_magnitude(job->from.data->dtype)) return true;
    if (job->has_idle_scale)
        return cannot_decode(p, job, NULL,
                             "it has a scale and values as large as FP8 codes, so it may be those "
                             "codes in a wider dtype",
                             "convert the FP8 original, or leave it as it is with --keep");
    return cannot_decode(p, job, NULL,
                         "its values fill the range of FP8, as a scaled weight's do, and no scale "
                         "for it is in this file",
                         GIVE_FOLDER "; if it has no scale, convert to .npz without --dequantize");
}

/* compressed-tensors leaves the scale beside a weight that it has not yet compressed, or has
 * decompressed. Such a weight has its true values. */
static bool check_unscaled(const pairing *p, tl_convert_job *jobs, const tl_convert_job *end) {
    for (const tl_convert_job *job = jobs; job < end; job++)
        if (is_doubtful(p, job))
            p->converter->to_check += (double)tl_entry_elements(job->from.data) * sizeof(float);
    for (tl_convert_job *job = jobs; job < end; job++) {
        if (is_doubtful(p, job) && !check_magnitude(p, job)) return false;
        if (job->has_idle_scale && !job->note)
            job->note = "it has its true values already, so its scale is not applied";
    }
    return true;
}

bool tl_convert_find_scales(tl_converter *c, tl_convert_batch *batch) {
    pairing p = {.converter = c};
    tl_convert_job *const end = batch->jobs + batch->items.count;
    bool ok = true;
    for (tl_convert_job *job = batch->jobs; ok && job < end; job++)
        ok = tl_map_put(&p.jobs, job->from.name, job, c->err);
    for (tl_convert_job *job = batch->jobs; ok && job < end; job++) ok = pair_scale(&p, job);
    for (tl_convert_job *job = batch->jobs; ok && job < end; job++)
        if (job->scale || holds_codes(job))
            ok = put_in_module(&p, &p.code_owners, job) && check_codes(&p, job);
    for (tl_convert_job *job = batch->jobs; ok && job < end; job++)
        if (is_stray(job)) ok = check_stray(&p, job);
    ok = ok && check_unscaled(&p, batch->jobs, end);
    tl_map_clear(&p.jobs, NULL);
    tl_map_clear(&p.code_owners, NULL);
    tl_map_clear(&p.strays, NULL);
    return ok;
}
