/* Finding the tensors that stay as they are, and the reason for each. The first reason stands. */
#include "engine/formats/convert/names.h"
#include "engine/formats/convert/to_folder.h"
#include "engine/formats/pt2/archive.h"
#include "engine/formats/pt2/mx_weights.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#define KEPT "--keep"
#define TIED "tied to a kept tensor"
#define OWN_WAY "the graph decodes it in its own way"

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
            ok = tl_map_put(reasons, item->data->name, OWN_WAY, err);
    }
    tl_map_clear(&decoded, NULL);
    return ok;
}

static bool ask_graph(tl_converter *c, tl_convert_batch *batch) {
    tl_map reasons = {0};
    const bool ok = find_reasons(batch, &reasons, c->err);
    for (tl_convert_job *job = batch->jobs; ok && job < batch->jobs + batch->items.count; job++) {
        const bool is_tiny = !job->from.scales && tl_is_tiny_float(job->from.data->dtype);
        job->note = is_tiny ? OWN_WAY : tl_map_find(&reasons, job->from.data->name);
    }
    tl_map_clear(&reasons, NULL);
    return ok;
}

/* An MX tensor has been taken for a weight before, and may grow if it loses nothing. */
static const char *why_not_quantized(const tl_convert_job *job, tl_mx_format format) {
    if (job->from.scales) return NULL;
    const char *reason = tl_name_why_no_weight(job->from.name);
    if (reason) return reason;
    if (tl_is_tiny_float(job->from.data->dtype) && !job->scale)
        return "it is FP8 or FP4 already, with no scale in this file";
    return tl_item_bytes_as_mx(&job->from, format) >= tl_convert_bytes_before(job)
               ? "it would be no smaller"
               : NULL;
}

static bool is_to_quantize(const tl_converter *c, const tl_convert_job *job) {
    return c->conversion->quantize && !job->note && tl_convert_concerns(c->conversion, job);
}

static void print_view(tl_string_buffer *key, const tl_entry *entry) {
    tl_string_add(key, "%p %" PRId64 " %d", (void *)entry->storage, entry->offset, entry->dtype);
    tl_string_add_numbers(key, entry->geometry, 2 * entry->rank);
}

/* Tied weights are the same view of one storage. If one stays as it is, so does the first. */
static bool find_twin(tl_convert_job *job, tl_map *first_of_view, tl_error *err) {
    tl_string_buffer key = {0};
    print_view(&key, job->from.data);
    if (job->from.scales) print_view(&key, job->from.scales);
    if (job->scale) print_view(&key, job->scale->from.data);
    tl_string_add(&key, " %d %" PRId64, job->from.format, job->from.cols);
    void **slot = tl_string_check(&key, err) ? tl_map_slot(first_of_view, key.at, err) : NULL;
    tl_string_clear(&key);
    if (!slot) return false;
    tl_convert_job *first = *slot;
    if (!first) *slot = job;
    if (first && (job->note || job->format != first->format) && !first->note) first->note = TIED;
    job->twin = first;
    return true;
}

static bool judge_by_layouts(tl_converter *c) {
    tl_map first_of_view = {0};
    double least_output = 0;
    bool ok = true;
    for (const tl_convert_batch *batch = c->batches; batch < c->batches + c->batch_count; batch++) {
        for (tl_convert_job *job = batch->jobs; ok && job < batch->jobs + batch->items.count;
             job++) {
            if (is_to_quantize(c, job)) job->note = why_not_quantized(job, job->format);
            if (c->input.pt2) ok = find_twin(job, &first_of_view, c->err);
            if (!ok || job->twin || !is_to_quantize(c, job)) continue;
            const tl_tensor layout = tl_item_layout(&job->from);
            c->to_check += (double)tl_tensor_elements(&layout) * sizeof(float);
            least_output += (double)tl_item_bytes_as_mx(&job->from, job->format);
        }
    }
    tl_map_clear(&first_of_view, NULL);
    /* Reading it all would be in vain if the result cannot fit. */
    c->output_failed =
        ok && !c->writes_folder && !tl_output_check_room(&c->output, least_output, c->err);
    return ok && !c->output_failed;
}

static bool judge_by_values(tl_converter *c) {
    for (const tl_convert_batch *batch = c->batches; batch < c->batches + c->batch_count; batch++) {
        for (tl_convert_job *job = batch->jobs; job < batch->jobs + batch->items.count; job++) {
            if (job->twin && job->twin->note && !job->note) job->note = TIED;
            if (job->twin || !is_to_quantize(c, job)) continue;
            const bool grows =
                tl_item_bytes_as_mx(&job->from, job->format) > tl_convert_bytes_before(job);
            if (!tl_convert_survey(c, job, grows))
                return tl_fail_within(c->err, "tensor '%.200s'", job->from.name);
        }
    }
    return true;
}

bool tl_convert_find_kept(tl_converter *c) {
    tl_convert_batch *first = c->batches;
    for (tl_convert_batch *batch = first; batch < first + c->batch_count; batch++)
        if (batch->model && !ask_graph(c, batch)) return false;
    apply_patterns(c);
    if (c->conversion->recipe && !tl_convert_apply_recipe(c)) return false;
    if (!first->model && !tl_convert_find_scales(c, first)) return false;
    if (c->writes_folder) tl_convert_keep_for_loader(c);
    if (!judge_by_layouts(c) || !judge_by_values(c)) return false;
    if (c->writes_folder) tl_convert_keep_experts_alike(c);
    return true;
}
