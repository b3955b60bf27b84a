/* Deciding what becomes of each tensor, and listing those of the result. */
#include "engine/formats/convert/steps.h"
#include "engine/formats/pt2/archive.h"

#include <stdlib.h>
#include <string.h>

#define UNNAMED "arr_0" /* As numpy.savez calls it. */

int64_t tl_convert_bytes_before(const tl_convert_job *job) {
    return tl_item_bytes(&job->from) + (job->scale ? tl_item_bytes(&job->scale->from) : 0);
}

bool tl_convert_concerns(const tl_conversion *conversion, const tl_convert_job *job) {
    const tl_item *item = &job->from;
    const tl_dtype dtype = item->data->dtype;
    if (conversion->dequantize) return item->scales || tl_is_tiny_float(dtype);
    if (!conversion->quantize) return false;
    if (item->scales) return item->format != job->format;
    return (tl_is_wide_float(dtype) || tl_is_tiny_float(dtype)) && item->data->rank >= 2;
}

static bool list_jobs(tl_converter *c, tl_convert_batch *batch) {
    const tl_tensor_set *set = batch->model ? &batch->model->set : &c->input.set;
    if (!tl_items_find(set, c->conversion->dequantize && !batch->model, &batch->items, c->err))
        return false;
    batch->jobs = calloc(batch->items.count + 1, sizeof *batch->jobs);
    if (!batch->jobs) return tl_fail_memory(c->err);
    const char *model = batch->model && c->batch_count > 1 ? batch->model->name : NULL;
    for (size_t i = 0; i < batch->items.count; i++) {
        const tl_item *item = tl_map_at(&batch->items, i);
        batch->jobs[i] = (tl_convert_job){.model = model,
                                          .from = *item,
                                          .to = *item,
                                          .format = c->conversion->format,
                                          .output = &c->output};
    }
    return true;
}

static tl_entry *add_result(tl_converter *c, tl_convert_batch *batch, const char *stem,
                            const char *ending, const tl_tensor *layout) {
    char *name = tl_name_join(stem[0] ? stem : UNNAMED, ending, c->err);
    tl_entry *entry = name ? tl_set_add(&batch->result, name, layout, c->err) : NULL;
    free(name);
    return entry;
}

static bool check_needs_no_metadata(const tl_converter *c, const tl_item *mx) {
    return c->format->holds_metadata || (mx->format == TL_MXFP4 && mx->cols % TL_MX_BLOCK == 0) ||
           tl_fail(c->err, TL_E_INPUT, "write a .safetensors or .pt2 file, or dequantize it",
                   "a %s file has no metadata to record its MX format and length",
                   c->format->ending);
}

static bool plan_quantizing(tl_converter *c, tl_convert_batch *batch, tl_convert_job *job) {
    tl_tensor plain = tl_item_layout(&job->from), blocks, scales;
    tl_item *to = &job->to;
    plain.dtype = TL_F32;
    if (!to->name[0]) to->name = UNNAMED;
    to->format = job->format;
    to->cols = plain.shape[plain.rank - 1];
    job->is_measured = true;
    if (!check_needs_no_metadata(c, to) ||
        !tl_mx_describe(&plain, to->format, &blocks, &scales, c->err))
        return false;
    to->data = add_result(c, batch, to->name, ".blocks", &blocks);
    to->scales = to->data ? add_result(c, batch, to->name, ".scales", &scales) : NULL;
    return to->scales && tl_item_describe(to, to->name, &batch->result.metadata, c->err);
}

static bool plan_widening(tl_converter *c, tl_convert_batch *batch, tl_convert_job *job) {
    tl_tensor from = tl_item_layout(&job->from), wide;
    if (from.dtype == TL_F4X2 && from.rank == 0) from.shape[from.rank++] = 1;
    if (from.dtype == TL_F4X2) from.shape[from.rank - 1] *= 2;
    /* transformers keeps gpt-oss's experts with their inputs last only while they are MX. */
    job->is_transposed = c->writes_folder && job->from.scales && from.rank == 3 &&
                         strcmp(tl_model_folder_type(c->folder), "gpt_oss") == 0;
    if (job->is_transposed) {
        from.shape[2] = from.shape[1];
        from.shape[1] = job->from.cols;
    }
    if (!tl_tensor_init(&wide, TL_F32, from.rank, from.shape, c->err)) return false;
    job->to.scales = NULL;
    job->to.data = add_result(c, batch, job->to.name, "", &wide);
    return job->to.data != NULL;
}

static bool plan_copy(tl_converter *c, tl_convert_batch *batch, tl_convert_job *job) {
    tl_item *to = &job->to;
    if (to->scales && !check_needs_no_metadata(c, to)) return false;
    const bool as_bytes = to->scales && !c->format->holds_metadata;
    tl_entry **entries[] = {&to->data, &to->scales};
    for (size_t i = 0; !batch->model && i < TL_COUNT(entries) && *entries[i]; i++) {
        tl_tensor layout = tl_entry_layout(*entries[i]);
        if (as_bytes) layout.dtype = TL_U8;
        *entries[i] = add_result(c, batch, (*entries[i])->name, "", &layout);
        if (!*entries[i]) return false;
    }
    return true;
}

/* A weight that changes takes its scale in, and one that does not leaves it a tensor of its own. */
static void settle_changes(const tl_converter *c, tl_convert_job *job) {
    const bool is_concerned = tl_convert_concerns(c->conversion, job);
    if (job->scaled && !job->note) job->note = "its weight is kept";
    job->changes = is_concerned && !job->note;
    if (!is_concerned && !job->has_idle_scale) job->note = NULL;
    if (!job->scale) return;
    job->scale->is_applied = job->changes;
    if (!job->changes) job->scale = NULL;
}

static bool plan_job(tl_converter *c, tl_convert_batch *batch, tl_convert_job *job) {
    if (job->is_applied) return true;
    if (job->changes)
        return c->conversion->quantize ? plan_quantizing(c, batch, job)
                                       : plan_widening(c, batch, job);
    const tl_dtype dtype = job->from.data->dtype;
    const bool is_lacking =
        !c->format->holds_metadata && (tl_is_tiny_float(dtype) || dtype == TL_BF16);
    if (job->from.scales || !is_lacking) return plan_copy(c, batch, job);
    job->changes = true;
    job->note = "NumPy lacks its dtype";
    return plan_widening(c, batch, job);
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
    c->batches = calloc(count, sizeof *c->batches);
    if (!c->batches) return tl_fail_memory(c->err);
    c->batch_count = count;
    for (size_t i = 0; i < count; i++) {
        c->batches[i].model = by_model ? tl_pt2_model_at(c->input.pt2, i) : NULL;
        if (!list_jobs(c, &c->batches[i])) return false;
    }
    if (!tl_convert_find_kept(c)) return false;
    for (tl_convert_batch *batch = c->batches; batch < c->batches + count; batch++) {
        tl_convert_job *const end = batch->jobs + batch->items.count;
        for (tl_convert_job *job = batch->jobs; job < end; job++) settle_changes(c, job);
        for (tl_convert_job *job = batch->jobs; job < end; job++) {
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
