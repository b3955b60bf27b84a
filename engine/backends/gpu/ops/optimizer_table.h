/* The host's side of kernels/optimizers/optimizer_layout.h: the parameters of one precision, on the
 * device. */
#ifndef TL_GPU_OPTIMIZER_TABLE_H
#define TL_GPU_OPTIMIZER_TABLE_H

#include "engine/backends/gpu/kernels/optimizers/optimizer_layout.h"
#include "engine/backends/gpu/layer.h"
#include "engine/ops/optimizers/optimizer.h"

/* Chunks that one launch can take, with the buffers that it is given for them. */
typedef struct tl_optimizer_run {
    size_t parameter; /* The first. */
    int64_t first_chunk, end_chunk;
    void *buffers[TL_PLACES];
} tl_optimizer_run;

typedef struct tl_optimizer_table {
    const tl_optimizer *o;
    const char *unit;
    void *buffer;
    tl_optimizer_run *runs; /* For Muon, one for each parameter. */
    size_t run_count;
    void **reached; /* As in tl_gpu_launch. */
    size_t reached_count;
    int temporaries;       /* The slots that an unfused step keeps in scratch, */
    int64_t scratch_bytes; /* and their size. */
} tl_optimizer_table;

enum { TL_OPTIMIZER_TABLES = 2 }; /* One for f64, and one for the rest. */

/* Leaves it without runs if there is no such parameter. Release it even if this fails. */
bool tl_optimizer_table_make(tl_gpu *gpu, const tl_optimizer *o, bool of_f64,
                             tl_optimizer_table *table, tl_error *err);
void tl_optimizer_table_release(tl_gpu *gpu, tl_optimizer_table *table);

/* Launches a kernel that has STEP_PARAMETERS. */
bool tl_optimizer_table_launch(const tl_call *call, const tl_optimizer_table *table,
                               const tl_optimizer_run *run, void *function, void *scratch,
                               int64_t pass, tl_error *err);

#endif
