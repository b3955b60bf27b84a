/* A tensor's values as f32, a tile at a time, whatever form it is stored in. */
#ifndef TL_FORMATS_CONVERT_TILES_H
#define TL_FORMATS_CONVERT_TILES_H

#include "engine/formats/convert/steps.h"

/* In elements. A small tile stays in cache; a large one lets a strided tensor be read in long runs.
 */
enum { TL_SMALL_TILE = 1 << 17, TL_LARGE_TILE = 1 << 22 };

/* Pages that a conversion never touches cost nothing. */
typedef struct tl_convert_buffers {
    _Alignas(64) double stored[TL_LARGE_TILE];
    float wide[TL_LARGE_TILE], decoded[TL_LARGE_TILE];
    uint8_t blocks[TL_LARGE_TILE], scales[TL_LARGE_TILE / TL_MX_BLOCK];
} tl_convert_buffers;

/* A tile is whole rows, or part of one. */
typedef struct tl_tile {
    int64_t row, col, rows, cols;
} tl_tile;

int64_t tl_tile_size(const tl_entry *entry);

/* Reads `count` elements of a floating tensor into `to`. The buffer `stored` is overwritten. */
bool tl_convert_read_wide(tl_converter *c, const tl_entry *from, int64_t first, int64_t count,
                          float *to);

/* Decodes each tile of the job's input, which has a dimension, into the buffer `wide` and calls
 * `visit`. The buffer `scales` then still has those of an MX input. Checksums are verified. */
typedef bool tl_tile_visitor(tl_converter *c, tl_convert_job *job, const tl_tile *tile,
                             void *context);
bool tl_convert_each_tile(tl_converter *c, tl_convert_job *job, tl_tile_visitor *visit,
                          void *context);

/* Quantizes `wide` into the buffers `blocks` and `scales`, and adds the error to `sum`. */
bool tl_convert_quantize_tile(tl_converter *c, tl_mx_format format, const tl_tile *tile,
                              tl_quantization_error *sum);

#endif
