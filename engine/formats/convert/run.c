/* Moving a tensor's elements from one file to the other. */
#include "engine/formats/convert/tiles.h"

#include <stdlib.h>

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static bool emit(tl_converter *c, const char *name, tl_output *output, tl_part *part,
                 const void *data, int64_t bytes) {
    c->output_failed = !tl_output_append(output, part, data, bytes, c->err);
    return !c->output_failed && tl_convert_show_progress(c, TL_CONVERT_WRITING, name, bytes);
}

bool tl_convert_copy(tl_converter *c, const tl_entry *from, tl_output *output, tl_part *to) {
    const int64_t width = (int64_t)tl_dtype_size(from->dtype), total = tl_entry_elements(from);
    const int64_t step = tl_tile_size(from) * (int64_t)sizeof(double) / width;
    bool ok = true;
    for (int64_t first = 0, count; ok && first < total; first += count) {
        count = least(total - first, step);
        ok = tl_entry_read(from, first, count, c->buffers->stored, c->err) &&
             emit(c, from->name, output, to, c->buffers->stored, count * width);
    }
    return ok && tl_entry_finish(from, c->err);
}

static bool run_widening(tl_converter *c, const tl_convert_job *job) {
    const tl_entry *from = job->from.data;
    const int64_t total = tl_entry_elements(from), each = from->dtype == TL_F4X2 ? 2 : 1;
    bool ok = true;
    for (int64_t first = 0, count; ok && first < total; first += count) {
        count = least(total - first, tl_tile_size(from) / each);
        ok = tl_convert_read_wide(c, from, first, count, c->buffers->wide) &&
             emit(c, from->name, job->output, job->to.data->part, c->buffers->wide,
                  count * each * (int64_t)sizeof(float));
    }
    return ok && tl_entry_finish(from, c->err);
}

static bool write_tile(tl_converter *c, tl_convert_job *job, const tl_tile *t, void *context) {
    (void)context;
    const tl_item *to = &job->to;
    const tl_convert_buffers *b = c->buffers;
    if (!to->scales)
        return emit(c, to->name, job->output, to->data->part, b->wide,
                    t->rows * t->cols * (int64_t)sizeof(float));
    const int64_t count = t->rows * tl_mx_block_count(t->cols);
    return tl_convert_quantize_tile(c, job->format, t, &job->error) &&
           emit(c, to->name, job->output, to->data->part, b->blocks,
                count * tl_mx_format_info(to->format)->block_bytes) &&
           emit(c, to->name, job->output, to->scales->part, b->scales, count);
}

/* `context` has room for one matrix, which is written when its last element has come. */
static bool transpose_tile(tl_converter *c, tl_convert_job *job, const tl_tile *t, void *context) {
    float *matrix = context;
    const int64_t cols = job->to.data->geometry[1], rows = job->to.data->geometry[2];
    for (int64_t i = 0; i < t->rows; i++) {
        const int64_t row = (t->row + i) % rows;
        for (int64_t k = 0; k < t->cols; k++)
            matrix[(t->col + k) * rows + row] = c->buffers->wide[i * t->cols + k];
        if (row == rows - 1 && t->col + t->cols == cols &&
            !emit(c, job->to.name, job->output, job->to.data->part, matrix,
                  rows * cols * (int64_t)sizeof *matrix))
            return false;
    }
    return true;
}

static bool run_transposing(tl_converter *c, tl_convert_job *job) {
    const int64_t *sizes = job->to.data->geometry;
    if (tl_entry_elements(job->to.data) == 0) return true;
    float *matrix = calloc((size_t)(sizes[1] * sizes[2]), sizeof *matrix);
    const bool ok =
        matrix ? tl_convert_each_tile(c, job, transpose_tile, matrix) : tl_fail_memory(c->err);
    free(matrix);
    return ok;
}

bool tl_convert_run(tl_converter *c, tl_convert_job *job) {
    const tl_item *from = &job->from, *to = &job->to;
    if (!job->changes)
        return tl_convert_copy(c, from->data, job->output, to->data->part) &&
               (!from->scales || tl_convert_copy(c, from->scales, job->output, to->scales->part));
    if (!to->data->part)
        return tl_fail_damaged(c->err, "the graph has no input for '%.200s'", from->name);
    if (job->is_transposed) return run_transposing(c, job);
    if (from->scales || to->scales || job->scale)
        return tl_convert_each_tile(c, job, write_tile, NULL);
    return run_widening(c, job);
}
