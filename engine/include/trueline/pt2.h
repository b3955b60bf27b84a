/* The .pt2 archives of torch.export: each model's graph, weights and constants. Nothing in an
 * archive is ever unpickled. tensor_file.h reads and writes the same files as plain tensors.
 * An open archive serves one thread at a time. */
#ifndef TRUELINE_PT2_H
#define TRUELINE_PT2_H

#include <trueline/tensor.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tl_pt2 tl_pt2;
typedef struct tl_pt2_model tl_pt2_model; /* Belongs to its archive. */
struct json_object;                       /* json-c's. */

#define TL_PT2_MAX_DEPTH 256 /* No graph's JSON nests deeper. */

/* Reads the graphs and checks versions and every tensor's layout, but reads no tensor yet. */
bool tl_pt2_open(const char *path, tl_pt2 **archive, tl_error *err);
void tl_pt2_close(tl_pt2 *archive); /* Also frees what was loaded from it. */

size_t tl_pt2_model_count(const tl_pt2 *archive);
tl_pt2_model *tl_pt2_model_at(const tl_pt2 *archive, size_t index);
const char *tl_pt2_model_name(const tl_pt2_model *model);

/* With no name (NULL or ""), the only model, or else the one called "model". NULL on failure. */
tl_pt2_model *tl_pt2_model_find(const tl_pt2 *archive, const char *name, tl_error *err);

/* All of models/NAME.json. Its schema version is known, and graph_module.graph and
 * graph_module.signature are objects; the rest is the caller's to check. Equal parts may be one
 * object, so change only a copy (json_object_deep_copy). */
struct json_object *tl_pt2_graph(const tl_pt2_model *model);

/* Weights and constants, under the names that the graph's signature gives them ("fc.weight"). */
size_t tl_pt2_tensor_count(const tl_pt2_model *model);
const char *tl_pt2_tensor_name(const tl_pt2_model *model, size_t index);

/* The dtype, shape, strides and offset, with no memory. */
bool tl_pt2_tensor_describe(const tl_pt2_model *model, const char *name, tl_tensor *tensor,
                            tl_error *err);

/* A view of writable host memory that the archive owns. A storage is read, and its checksum
 * verified, on first use. Tensors that share one have the same `data`; strides may be zero. */
bool tl_pt2_tensor_load(tl_pt2_model *model, const char *name, tl_tensor *tensor, tl_error *err);

/* The schema's numbers for dtypes, such as 7 for f32. The number is 0 where there is none. */
bool tl_pt2_dtype(int64_t number, tl_dtype *dtype, tl_error *err);
int tl_pt2_dtype_number(tl_dtype dtype);

#ifdef __cplusplus
}
#endif
#endif
