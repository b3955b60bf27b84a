/* The steps of a conversion: planning, laying out a .pt2 made from another, and moving elements. */
#ifndef TL_FORMATS_CONVERT_STEPS_H
#define TL_FORMATS_CONVERT_STEPS_H

#include "engine/formats/convert/convert.h"
#include "engine/formats/folder/folder.h"
#include "engine/formats/folder/new_folder.h"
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

typedef struct tl_convert_shard {
    char name[64];
    tl_tensor_set set;
    tl_output output;
} tl_convert_shard;

typedef struct tl_converter {
    tl_conversion *conversion;
    tl_catalog input;
    const tl_format *format;
    tl_output output;
    tl_model_folder *folder; /* NULL if the input is a file. */
    bool writes_folder;      /* Then these two stand for `output`. */
    tl_new_folder new_folder;
    tl_map shards; /* Of tl_convert_shard. */
    tl_convert_batch *batches;
    size_t batch_count;
    tl_map copies; /* From the name of a member that is copied whole to its part. */
    struct tl_convert_buffers *buffers;
    tl_stream *stream;
    int64_t done, to_write;
    double to_check;
    bool output_failed; /* Which file to blame. */
    tl_error *err;
} tl_converter;

static inline bool tl_is_wide_float(tl_dtype dtype) {
    return dtype == TL_F32 || dtype == TL_F64 || dtype == TL_F16 || dtype == TL_BF16;
}

static inline bool tl_is_tiny_float(tl_dtype dtype) {
    return dtype >= TL_F8_E4M3 && dtype <= TL_F4X2;
}

/* Counts bytes as done. It fails if the user has stopped the work. */
bool tl_convert_show_progress(tl_converter *c, tl_convert_stage stage, const char *name,
                              int64_t bytes);

/* Says whether the job's tensor is of the kind that the conversion changes, unless it is kept. */
bool tl_convert_concerns(const tl_conversion *conversion, const tl_convert_job *job);

/* Gives each job its format from the recipe, and a note if that does not name it. */
bool tl_convert_apply_recipe(tl_converter *c);

/* Gives a note to each job whose tensor must stay as it is, and finds twins and scales. */
bool tl_convert_find_kept(tl_converter *c);

/* Pairs FP8 weights with their scales, and notes or refuses what cannot be decoded. */
bool tl_convert_find_scales(tl_converter *c, tl_convert_batch *batch);

/* For each dimension of a weight, how many scales there are and how many elements each covers. */
typedef struct tl_scale_grid {
    int64_t count[TL_MAX_RANK], block[TL_MAX_RANK];
} tl_scale_grid;

/* Fills the grid, or gives false if the shapes do not tell how the scale covers the weight. */
bool tl_scale_blocks(const tl_entry *weight, const tl_entry *scale, tl_scale_grid *grid);

/* Reads the job's tensor, and gives it a note if quantizing would damage it. */
bool tl_convert_survey(tl_converter *c, tl_convert_job *job, bool must_be_exact);

/* Reads the job's tensor, and gives its largest finite magnitude. */
bool tl_convert_find_largest(tl_converter *c, tl_convert_job *job, float *largest);

bool tl_convert_plan(tl_converter *c);
void tl_convert_clear_batch(tl_convert_batch *batch);

bool tl_convert_lay_out_archive(tl_converter *c);

bool tl_convert_run(tl_converter *c, tl_convert_job *job);
bool tl_convert_copy(tl_converter *c, const tl_entry *from, tl_output *output, tl_part *to);

#endif
