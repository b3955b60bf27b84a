/* Deciding what becomes of each tensor. */
#include "engine/formats/convert/steps.h"
#include "engine/formats/pt2/archive.h"
#include "engine/formats/pt2/mx_weights.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define KEPT "--keep"
#define UNNAMED "arr_0" /* As numpy.savez calls it. */

static bool is_wide_float(tl_dtype dtype) {
    return dtype == TL_F32 || dtype == TL_F64 || dtype == TL_F16 || dtype == TL_BF16;
}

static bool is_tiny_float(tl_dtype dtype) { return dtype >= TL_F8_E4M3 && dtype <= TL_F4X2; }

static bool matches(const char *pattern, const tl_convert_job *job, bool exactly) {
    char name[2048];
    const char *own = job->from.name;
    const int length = snprintf(name, sizeof name, "%s/%s", job->model ? job->model : "", own);
    const char *whole = job->model && length < (int)sizeof name ? name : own;
    if (exactly) return strcmp(pattern, own) == 0 || strcmp(pattern, whole) == 0;
    if (!strpbrk(pattern, "*?[")) return strstr(whole, pattern) != NULL;
    return fnmatch(pattern, own, 0) == 0 || fnmatch(pattern, whole, 0) == 0;
}

static size_t keep_matching(const tl_converter *c, const char *pattern, bool exactly) {
    size_t count = 0;
    for (const tl_convert_batch *batch = c->batches; batch < c->batches + c->batch_count; batch++) {
        for (tl_convert_job *job = batch->jobs; job < batch->jobs + batch->items.count; job++) {
            if (!matches(pattern, job, exactly)) continue;
            job->note = KEPT;
            count++;
        }
    }
    return count;
}

static void apply_patterns(const tl_converter *c) {
    const tl_conversion *conversion = c->conversion;
    for (const char *const *pattern = conversion->keep; pattern && *pattern; pattern++) {
        if (keep_matching(c, *pattern, true) || keep_matching(c, *pattern, false)) continue;
        char text[300];
        snprintf(text, sizeof text, "--keep '%.200s' matches no tensor", *pattern);
        conversion->warn(conversion->context, text);
    }
}

/* An MX weight can change its form only if we know the nodes that decode it. */
static bool find_reasons(tl_convert_batch *batch, tl_map *reasons, tl_error *err) {
    bool ok = tl_pt2_find_fixed(batch->model, reasons, err) &&
              tl_pt2_mx_weights(batch->model, &batch->runs, &batch->run_count, err);
    tl_map decoded = {0};
    for (size_t i = 0; ok && i < batch->run_count; i++)
        ok = tl_map_put(&decoded, batch->runs[i].blocks, batch, err);
    for (size_t i = 0; ok && i < batch->items.count; i++) {
        const tl_item *item = tl_map_at(&batch->items, i);
        if (item->scales &&
            (!tl_map_find(&decoded, item->data->name) || tl_map_find(reasons, item->scales->name)))
            ok = tl_map_put(reasons, item->data->name, "the graph decodes it in its own way", err);
    }
    tl_map_clear(&decoded, NULL);
    return ok;
}

static bool list_jobs(tl_converter *c, tl_convert_batch *batch) {
    const tl_tensor_set *set = batch->model ? &batch->model->set : &c->input.set;
    tl_map reasons = {0};
    bool ok =
        tl_items_find(set, c->conversion->dequantize && !batch->model, &batch->items, c->err) &&
        (!batch->model || find_reasons(batch, &reasons, c->err)) &&
        ((batch->jobs = calloc(batch->items.count + 1, sizeof *batch->jobs)) ||
         tl_fail_memory(c->err));
    for (size_t i = 0; ok && i < batch->items.count; i++) {
        const tl_item *item = tl_map_at(&batch->items, i);
        batch->jobs[i] =
            (tl_convert_job){batch->model && c->batch_count > 1 ? batch->model->name : NULL, *item,
                             *item, .note = tl_map_find(&reasons, item->data->name)};
    }
    tl_map_clear(&reasons, NULL);
    return ok;
}

static void print_view(tl_string_buffer *key, const tl_entry *entry) {
    tl_string_add(key, "%p %" PRId64 " %d", (void *)entry->storage, entry->offset, entry->dtype);
    tl_string_add_numbers(key, entry->geometry, 2 * entry->rank);
}

/* Tied weights are the same view of one storage. If one stays as it is, so do the others. */
static bool find_twins(tl_converter *c) {
    tl_map first_of_view = {0};
    bool ok = true;
    for (const tl_convert_batch *batch = c->batches; batch < c->batches + c->batch_count; batch++) {
        for (tl_convert_job *job = batch->jobs; ok && job < batch->jobs + batch->items.count;
             job++) {
            tl_string_buffer key = {0};
            print_view(&key, job->from.data);
            if (job->from.scales) print_view(&key, job->from.scales);
            tl_string_add(&key, " %d %" PRId64, job->from.format, job->from.cols);
            void **slot =
                tl_string_check(&key, c->err) ? tl_map_slot(&first_of_view, key.at, c->err) : NULL;
            tl_convert_job *first = slot ? *slot : NULL;
            if (slot && !first) *slot = job;
            if (first && job->note && !first->note) first->note = "tied to a kept tensor";
            job->twin = first;
            ok = slot != NULL;
            tl_string_clear(&key);
        }
    }
    tl_map_clear(&first_of_view, NULL);
    return ok;
}

static tl_entry *add_result(tl_converter *c, tl_convert_batch *batch, const char *stem,
                            const char *ending, const tl_tensor *layout) {
    char *name = tl_name_join(stem[0] ? stem : UNNAMED, ending, c->err);
    tl_entry *entry = name ? tl_set_add(&batch->result, name, layout, c->err) : NULL;
    free(name);
    return entry;
}

static bool plan_quantizing(tl_converter *c, tl_convert_batch *batch, tl_convert_job *job) {
    tl_tensor plain = tl_item_layout(&job->from), blocks, scales;
    tl_item *to = &job->to;
    plain.dtype = TL_F32;
    if (!to->name[0]) to->name = UNNAMED;
    to->format = c->conversion->format;
    to->cols = plain.shape[plain.rank - 1];
    return tl_mx_describe(&plain, to->format, &blocks, &scales, c->err) &&
           (to->data = add_result(c, batch, to->name, ".blocks", &blocks)) &&
           (to->scales = add_result(c, batch, to->name, ".scales", &scales)) &&
           tl_item_describe(to, to->name, &batch->result.metadata, c->err);
}

static bool plan_widening(tl_converter *c, tl_convert_batch *batch, tl_convert_job *job) {
    tl_tensor from = tl_item_layout(&job->from), wide;
    if (from.dtype == TL_F4X2 && from.rank == 0) from.shape[from.rank++] = 1;
    if (from.dtype == TL_F4X2) from.shape[from.rank - 1] *= 2;
    job->to.scales = NULL;
    return tl_tensor_init(&wide, TL_F32, from.rank, from.shape, c->err) &&
           (job->to.data = add_result(c, batch, job->to.name, "", &wide));
}

static bool plan_copy(tl_converter *c, tl_convert_batch *batch, tl_convert_job *job) {
    tl_item *to = &job->to;
    const bool as_bytes = to->scales && !c->format->holds_metadata;
    if (as_bytes && (to->format != TL_MXFP4 || to->cols % TL_MX_BLOCK))
        return tl_fail(c->err, TL_E_INPUT, "write a .safetensors or .pt2 file, or dequantize it",
                       "a %s file has no metadata to record its MX format and length",
                       c->format->ending);
    tl_entry **entries[] = {&to->data, &to->scales};
    for (size_t i = 0; !batch->model && i < TL_COUNT(entries) && *entries[i]; i++) {
        tl_tensor layout = tl_entry_layout(*entries[i]);
        if (as_bytes) layout.dtype = TL_U8;
        if (!(*entries[i] = add_result(c, batch, (*entries[i])->name, "", &layout))) return false;
    }
    return true;
}

static bool wants_quantizing(const tl_conversion *conversion, const tl_item *item) {
    if (!conversion->quantize) return false;
    if (item->scales) return item->format != conversion->format;
    return is_wide_float(item->data->dtype) && item->data->rank >= 2;
}

static bool plan_job(tl_converter *c, tl_convert_batch *batch, tl_convert_job *job) {
    const tl_conversion *conversion = c->conversion;
    const tl_item *from = &job->from;
    const tl_dtype dtype = from->data->dtype;
    if (!job->note && job->twin && job->twin->note && !job->twin->changes)
        job->note = "tied to a kept tensor";
    const bool quantizes = wants_quantizing(conversion, from);
    const bool widens =
        conversion->dequantize && (from->scales || (is_tiny_float(dtype) && !batch->model));
    const bool must_widen =
        !from->scales && !c->format->holds_metadata && (is_tiny_float(dtype) || dtype == TL_BF16);
    job->changes = must_widen || (!job->note && (quantizes || widens));
    if (job->changes && quantizes && !job->note) {
        if (!plan_quantizing(c, batch, job)) return false;
        return c->format->holds_metadata ||
               (job->to.format == TL_MXFP4 && job->to.cols % TL_MX_BLOCK == 0) ||
               plan_copy(c, batch, job);
    }
    if (!quantizes && !widens) job->note = NULL;
    if (must_widen) job->note = "NumPy lacks its dtype";
    return job->changes ? plan_widening(c, batch, job) : plan_copy(c, batch, job);
}

static bool plan_metadata(tl_converter *c, tl_convert_batch *batch) {
    const tl_map *old = batch->model ? &batch->model->set.metadata : &c->input.set.metadata;
    tl_map changed = {0};
    bool ok = true, dropped = false;
    for (const tl_convert_job *job = batch->jobs; ok && job < batch->jobs + batch->items.count;
         job++)
        if (job->changes)
            ok = tl_map_put(&changed, job->from.name, job->from.scales ? &job->from : &job->to,
                            c->err);
    for (size_t i = 0; ok && i < old->count; i++) {
        const char *key = tl_map_key(old, i);
        if (tl_item_of_key(&changed, key)) continue;
        dropped |= !c->format->holds_metadata && !tl_item_of_key(&batch->items, key);
        ok = tl_map_set_text(&batch->result.metadata, key, tl_map_at(old, i), c->err);
    }
    tl_map_clear(&changed, NULL);
    if (dropped)
        c->conversion->warn(c->conversion->context,
                            "the metadata is left out, since NumPy's formats have none");
    return ok;
}

bool tl_convert_plan(tl_converter *c) {
    const bool by_model = c->input.pt2 && c->format == &tl_format_pt2;
    const size_t count = by_model ? tl_pt2_model_count(c->input.pt2) : 1;
    if (!(c->batches = calloc(count, sizeof *c->batches))) return tl_fail_memory(c->err);
    c->batch_count = count;
    for (size_t i = 0; i < count; i++) {
        c->batches[i].model = by_model ? tl_pt2_model_at(c->input.pt2, i) : NULL;
        if (!list_jobs(c, &c->batches[i])) return false;
    }
    apply_patterns(c);
    if (c->input.pt2 && !find_twins(c)) return false;
    for (tl_convert_batch *batch = c->batches; batch < c->batches + count; batch++) {
        for (tl_convert_job *job = batch->jobs; job < batch->jobs + batch->items.count; job++) {
            if (!plan_job(c, batch, job))
                return tl_fail_within(c->err, "tensor '%.200s'", job->from.name);
            if (!by_model) job->twin = NULL; /* A plain file has no way to share. */
        }
        if (!plan_metadata(c, batch)) return false;
    }
    return true;
}

void tl_convert_clear_batch(tl_convert_batch *batch) {
    tl_map_clear(&batch->items, free);
    tl_set_clear(&batch->result);
    free(batch->jobs);
    free(batch->runs);
}
