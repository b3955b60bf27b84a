/* The steps of a conversion: planning, laying out a .pt2 made from another, and moving elements. */
#ifndef TL_FORMATS_CONVERT_STEPS_H
#define TL_FORMATS_CONVERT_STEPS_H

#include "engine/formats/convert/convert.h"
#include "engine/formats/tensors/format.h"

/* The jobs for a plain file, or for one model of an archive. */
typedef struct tl_convert_batch {
    tl_pt2_model *model; /* Only from a .pt2 to a .pt2, which copies unchanged storages whole. */
    tl_map items;
    tl_convert_job *jobs; /* One for each item. */
    tl_tensor_set result;
    struct tl_pt2_mx_weight *runs;
    size_t run_count;
} tl_convert_batch;

typedef struct tl_converter {
    tl_conversion *conversion;
    tl_catalog input;
    const tl_format *format;
    tl_output output;
    tl_convert_batch *batches;
    size_t batch_count;
    tl_map copies; /* From the name of a member that is copied whole to its part. */
    struct tl_convert_buffers *buffers;
    tl_stream *stream;
    int64_t done, total;
    bool output_failed; /* Which file to blame. */
    tl_error *err;
} tl_converter;

bool tl_convert_plan(tl_converter *c);
void tl_convert_clear_batch(tl_convert_batch *batch);

bool tl_convert_lay_out_archive(tl_converter *c);

bool tl_convert_run(tl_converter *c, tl_convert_job *job);
bool tl_convert_copy(tl_converter *c, const tl_entry *from, tl_part *to);

#endif
