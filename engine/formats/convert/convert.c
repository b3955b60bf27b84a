#include "engine/formats/convert/steps.h"
#include "engine/formats/pt2/archive.h"

#include <stdlib.h>
#include <string.h>

static bool lay_out(tl_converter *c) {
    tl_tensor_set *set = &c->batches[0].result;
    const bool ok = (c->batches[0].model ? tl_convert_lay_out_archive(c)
                                         : c->format->lay_out(&c->output, set, c->err)) &&
                    tl_output_check_room(&c->output, c->err);
    c->output_failed = !ok && (!c->batches[0].model || c->err->code == TL_E_IO);
    for (const tl_part *part = c->output.first; part; part = part->next)
        c->total += part->size - part->written;
    return ok;
}

static bool run_job(tl_converter *c, const tl_convert_batch *batch, tl_convert_job *job) {
    if (job->twin && job->changes) {
        job->is_measured = job->twin->is_measured;
        job->signal = job->twin->signal;
        job->noise = job->twin->noise;
        job->worst_error = job->twin->worst_error;
        job->nan_blocks = job->twin->nan_blocks;
    } else if ((job->changes || !batch->model) && !tl_convert_run(c, job)) {
        return false;
    }
    if (!batch->model ||
        strncmp(job->from.name, TL_PT2_TABLE_PREFIX, strlen(TL_PT2_TABLE_PREFIX)) != 0)
        c->conversion->report(c->conversion->context, job);
    return true;
}

static bool copy_member(tl_converter *c, tl_part *part) {
    tl_tensor_set one = {0};
    tl_tensor bytes;
    tl_entry *entry = tl_tensor_init(&bytes, TL_U8, 1, &part->size, c->err)
                          ? tl_set_add(&one, part->member, &bytes, c->err)
                          : NULL;
    if (entry) entry->storage = tl_zip_find(c->input.zip, part->member);
    const bool ok = entry && tl_convert_copy(c, entry, part);
    tl_set_clear(&one);
    return ok;
}

static bool fill(tl_converter *c) {
    for (const tl_convert_batch *batch = c->batches; batch < c->batches + c->batch_count; batch++)
        for (size_t i = 0; i < batch->items.count; i++)
            if (!run_job(c, batch, &batch->jobs[i])) return false;
    for (size_t i = 0; i < c->copies.count; i++)
        if (!copy_member(c, tl_map_at(&c->copies, i))) return false;
    if (!tl_catalog_verify(&c->input, c->err)) return false;
    c->output_failed = !tl_output_commit(&c->output, c->err);
    return !c->output_failed;
}

static bool convert(tl_converter *c) {
    tl_conversion *conversion = c->conversion;
    if (!tl_catalog_open(&c->input, conversion->in, false, c->err) || !tl_convert_plan(c))
        return tl_fail_within(c->err, "%s", conversion->in);
    if (!c->batches[0].model &&
        !tl_format_for_writing(conversion->out, c->batches[0].result.entries.count, c->err))
        return false;
    c->output_failed = !tl_output_open(&c->output, conversion->out, c->err);
    const bool ok = !c->output_failed && lay_out(c) && fill(c);
    conversion->bytes_in = c->input.whole.storage.size;
    conversion->bytes_out = c->output.end;
    tl_output_close(&c->output);
    return ok || tl_fail_within(c->err, "%s", c->output_failed ? conversion->out : conversion->in);
}

bool tl_convert(tl_conversion *conversion, tl_error *err) {
    tl_converter c = {conversion, .format = tl_format_for_writing(conversion->out, 1, err),
                      .err = err};
    const bool ok = c.format && convert(&c);
    if (c.stream) tl_stream_destroy(c.stream);
    for (size_t i = 0; i < c.batch_count; i++) tl_convert_clear_batch(&c.batches[i]);
    tl_map_clear(&c.copies, NULL);
    free(c.batches);
    free(c.buffers);
    tl_catalog_close(&c.input);
    return ok;
}
