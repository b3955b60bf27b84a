#include "engine/formats/convert/tiles.h"
#include "engine/formats/convert/to_folder.h"
#include "engine/formats/files/open.h"
#include "engine/formats/pt2/archive.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool tl_convert_show_progress(tl_converter *c, tl_convert_stage stage, const char *name,
                              int64_t bytes) {
    tl_conversion *conversion = c->conversion;
    if (stage != conversion->stage) c->done = 0;
    conversion->stage = stage;
    c->done += bytes;
    const int64_t total =
        stage == TL_CONVERT_WRITING ? c->to_write : (int64_t)fmin(c->to_check, 0x1p62);
    return conversion->progress(conversion->context, name, c->done, total) ||
           tl_fail(c->err, TL_E_IO, "", "interrupted");
}

static bool lay_out(tl_converter *c) {
    tl_tensor_set *set = &c->batches[0].result;
    const bool ok = (c->batches[0].model ? tl_convert_lay_out_archive(c)
                                         : c->format->lay_out(&c->output, set, c->err)) &&
                    tl_output_check_room(&c->output, 0, c->err);
    c->output_failed = !ok && (!c->batches[0].model || c->err->code == TL_E_IO);
    for (const tl_part *part = c->output.first; part; part = part->next)
        c->to_write += part->size - part->written;
    return ok;
}

static bool run_job(tl_converter *c, const tl_convert_batch *batch, tl_convert_job *job) {
    if (job->is_applied) return true;
    if (job->twin && job->changes) {
        job->error = job->twin->error;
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
    const bool ok = entry && tl_convert_copy(c, entry, &c->output, part);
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
    c->output_failed =
        c->writes_folder ? !tl_convert_finish_folder(c) : !tl_output_commit(&c->output, c->err);
    return !c->output_failed;
}

static bool open_input(tl_converter *c) {
    const char *path = c->conversion->in;
    if (!tl_is_model_folder(path)) return tl_catalog_open(&c->input, path, false, c->err);
    c->folder = malloc(sizeof *c->folder);
    return c->folder ? tl_model_folder_open(c->folder, path, &c->input, c->err)
                     : tl_fail_memory(c->err);
}

static bool blame(const tl_converter *c) {
    return tl_fail_within(c->err, "%s", c->output_failed ? c->conversion->out : c->conversion->in);
}

static bool is_same_folder(const char *one, const char *other) {
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool convert_to_folder(tl_converter *c) {
    tl_conversion *conversion = c->conversion;
    if (!tl_convert_check_folder(c)) return blame(c);
    if (is_same_folder(c->folder->path, conversion->out))
        return tl_fail(c->err, TL_E_INPUT, "name a new folder",
                       "%s is the input, and the output would replace it", conversion->out);
    c->output_failed = !tl_new_folder_open(&c->new_folder, conversion->out, c->err);
    const bool ok =
        !c->output_failed && tl_convert_plan(c) && tl_convert_lay_out_folder(c) && fill(c);
    conversion->bytes_out = c->to_write;
    return ok || blame(c);
}

static bool convert_to_file(tl_converter *c) {
    tl_conversion *conversion = c->conversion;
    c->output_failed = !tl_output_open(&c->output, conversion->out, c->err);
    const bool is_planned = !c->output_failed && tl_convert_plan(c);
    const bool is_misnamed =
        is_planned && !c->batches[0].model &&
        !tl_format_for_writing(conversion->out, c->batches[0].result.entries.count, c->err);
    const bool ok = is_planned && !is_misnamed && lay_out(c) && fill(c);
    conversion->bytes_out = c->output.end;
    tl_output_close(&c->output);
    if (is_misnamed) return false;
    return ok || blame(c);
}

static bool report_plan(tl_converter *c) {
    c->output.descriptor = -1;
    if (!tl_convert_plan(c)) return blame(c);
    for (const tl_convert_batch *batch = c->batches; batch < c->batches + c->batch_count; batch++)
        for (size_t i = 0; i < batch->items.count; i++)
            c->conversion->report(c->conversion->context, &batch->jobs[i]);
    return true;
}

static bool convert(tl_converter *c) {
    tl_conversion *conversion = c->conversion;
    if (conversion->quantize && conversion->format != TL_MXFP4 && !c->format->holds_metadata)
        return tl_fail(c->err, TL_E_INPUT, "write a .safetensors or .pt2 file",
                       "%s: a %s file has no metadata to record the format %s", conversion->out,
                       c->format->ending, tl_mx_format_info(conversion->format)->name);
    c->buffers = aligned_alloc(_Alignof(tl_convert_buffers), sizeof *c->buffers);
    if (!c->buffers) return tl_fail_memory(c->err);
    if (!open_input(c)) return blame(c);
    conversion->bytes_in = c->input.whole.storage.size;
    if (!conversion->out) return report_plan(c);
    return c->writes_folder ? convert_to_folder(c) : convert_to_file(c);
}

bool tl_converts_to_folder(const tl_conversion *conversion) {
    return conversion->out && tl_is_model_folder(conversion->in) &&
           !tl_format_for_writing(conversion->out, 1, &(tl_error){0});
}

static void close_shard(void *item) {
    tl_convert_shard *shard = item;
    tl_output_close(&shard->output);
    tl_set_clear(&shard->set);
    free(shard);
}

bool tl_convert(tl_conversion *conversion, tl_error *err) {
    tl_converter c = {conversion, .writes_folder = tl_converts_to_folder(conversion), .err = err};
    if (c.writes_folder)
        c.format = &tl_format_safetensors;
    else
        c.format =
            conversion->out ? tl_format_for_writing(conversion->out, 1, err) : &tl_format_pt2;
    const bool ok = c.format && convert(&c);
    tl_map_clear(&c.shards, close_shard);
    tl_new_folder_close(&c.new_folder);
    if (c.stream) tl_stream_destroy(c.stream);
    for (size_t i = 0; i < c.batch_count; i++) tl_convert_clear_batch(&c.batches[i]);
    tl_map_clear(&c.copies, NULL);
    free(c.batches);
    free(c.buffers);
    tl_catalog_close(&c.input);
    if (c.folder) tl_model_folder_close(c.folder);
    free(c.folder);
    return ok;
}
