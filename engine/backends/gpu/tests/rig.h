/* What the GPU tests add to the rig of the eigh tests. */
#ifndef TL_GPU_TESTS_RIG_H
#define TL_GPU_TESTS_RIG_H

#include "engine/backends/gpu/tests/altered.h"
#include "engine/tests/eigh/eigh_rig.h"

device_rig gpu_open(void); /* The first OpenCL device. */
device_rig gpu_open_altered(alteration change);

/* An operation with one input, or one tensor in place, and its outputs, all on the device. */
typedef struct gpu_job {
    const device_rig *rig;
    tl_tensor host[4], device[4];
    tl_tensor *operands[4];
    size_t count;
    tl_op op;
    tl_attrs *attrs;
} gpu_job;

/* The outputs start as 0xFF bytes. A probe's vector begins `skipped` elements into its buffer,
 * and holds small integers. */
gpu_job *gpu_eigh_job(const device_rig *rig, tl_dtype dtype, int64_t batch, int64_t n);
gpu_job *gpu_probe_job(const device_rig *rig, const char *name, tl_dtype dtype, int64_t n,
                       int64_t skipped);
void gpu_job_free(gpu_job *job);

tl_plan *gpu_plan(const gpu_job *job);
bool gpu_job_changed(const gpu_job *job); /* Whether the device's bytes differ from the host's. */

/* Runs a probe, and expects every element to be as engine/ops/probes.c defines it. */
void gpu_check_probe(const device_rig *rig, const char *name, tl_dtype dtype, int64_t n,
                     int64_t skipped);
void gpu_check_probes(const device_rig *rig, int64_t n, int64_t skipped); /* Each, in f32. */

/* With vectors, and without from the upper triangle. */
void gpu_check_eigh(const device_rig *rig, tl_dtype dtype, int64_t batch, int64_t n,
                    const char *family);

#endif
