#include "engine/backends/gpu/tests/rig.h"
#include <stdio.h>
#include <string.h>

enum { FMA_STEPS = 19 }; /* One unrolled pass and a rest, and all exact in f32. */

device_rig gpu_open(void) {
    device_rig rig = {.name = "opencl"};
    device_rig_open(&rig);
    return rig;
}

device_rig gpu_open_altered(alteration change) {
    device_rig rig = {0};
    snprintf(rig.name, sizeof rig.name, "%s:%d", TL_BUILD_DIR "/tests/altered.so", change);
    device_rig_open(&rig);
    return rig;
}

static gpu_job *new_job(const device_rig *rig, const char *name, tl_dtype dtype, int rank,
                        const int64_t *shape) {
    gpu_job *job = calloc(1, sizeof *job);
    MUST(job || tl_fail_memory(&err));
    for (size_t i = 0; i < TL_COUNT(job->operands); i++) job->operands[i] = &job->device[i];
    job->rig = rig;
    job->attrs = tl_attrs_new();
    job->op = (tl_op){.size = sizeof job->op, .name = name, .attrs = job->attrs};
    *(strcmp(name, "probe_update") == 0 ? &job->op.in_place : &job->op.inputs) =
        (tl_operands){job->operands, 1};
    job->op.outputs.at = job->operands + 1;
    MUST(tl_tensor_init(job->device, dtype, rank, shape, &err) &&
         tl_op_def_find(name, &err)
             ->describe(&job->op, job->device + 1, &job->op.outputs.count, &err));
    job->count = 1 + job->op.outputs.count;
    for (size_t i = 0; i < job->count; i++) {
        job->host[i] = job->device[i];
        MUST(tl_tensor_allocate(&job->host[i], NULL, &err));
        memset(job->host[i].data, 0xFF, (size_t)tl_tensor_span(&job->host[i]));
    }
    return job;
}

static void upload(gpu_job *job, int64_t skipped) {
    for (size_t i = 0; i < job->count; i++) {
        tl_tensor longer = job->device[i];
        longer.shape[0] += skipped;
        MUST(tl_tensor_allocate(&longer, job->rig->device, &err));
        longer.shape[0] -= skipped;
        longer.offset += skipped * (int64_t)tl_dtype_size(longer.dtype);
        job->device[i] = longer;
        MUST(tl_stream_copy(job->rig->stream, &job->device[i], &job->host[i], &err));
    }
}

gpu_job *gpu_eigh_job(const device_rig *rig, tl_dtype dtype, int64_t batch, int64_t n) {
    gpu_job *job = new_job(rig, "eigh", dtype, 3, (int64_t[]){batch, n, n});
    MUST(tl_eigh_generate(job->host, "random", 1, &err));
    upload(job, 0);
    return job;
}

static double probe_input(int64_t i) { return (double)(i * i % 13 - 5); }

gpu_job *gpu_probe_job(const device_rig *rig, const char *name, tl_dtype dtype, int64_t n,
                       int64_t skipped) {
    gpu_job *job = new_job(rig, name, dtype, 1, &n);
    const tl_matrix x = tl_matrix_of_vector(job->host, 0);
    for (int64_t i = 0; i < n; i++) tl_matrix_set(&x, i, 0, probe_input(i));
    if (strcmp(name, "probe_fma") == 0)
        MUST(tl_attrs_set_int(job->attrs, "steps", FMA_STEPS, &err));
    upload(job, skipped);
    return job;
}

void gpu_job_free(gpu_job *job) {
    for (size_t i = 0; i < job->count; i++) {
        tl_tensor_free(&job->host[i]);
        tl_tensor_free(&job->device[i]);
    }
    tl_attrs_free(job->attrs);
    free(job);
}

tl_plan *gpu_plan(const gpu_job *job) {
    tl_plan *plan;
    MUST(tl_plan_create(job->rig->device, &job->op, &plan, &err));
    return plan;
}

bool gpu_job_changed(const gpu_job *job) {
    bool changed = false;
    for (size_t i = 0; i < job->count; i++) {
        tl_tensor now = job->host[i];
        MUST(tl_tensor_allocate(&now, NULL, &err) &&
             tl_stream_copy(job->rig->stream, &now, &job->device[i], &err));
        changed |= memcmp(now.data, job->host[i].data, (size_t)tl_tensor_span(&now)) != 0;
        tl_tensor_free(&now);
    }
    return changed;
}

static double probe_output(const char *name, int64_t n, int64_t i) {
    if (strcmp(name, "probe_copy") == 0) return probe_input(i);
    if (strcmp(name, "probe_update") == 0) return -probe_input(i);
    if (strcmp(name, "probe_fma") == 0) return 2 + ldexp(probe_input(i) - 2, -FMA_STEPS);
    double sum = 0;
    for (int64_t k = 0; k < n; k++) sum += probe_input(k);
    return sum;
}

void gpu_check_probe(const device_rig *rig, const char *name, tl_dtype dtype, int64_t n,
                     int64_t skipped) {
    gpu_job *job = gpu_probe_job(rig, name, dtype, n, skipped);
    const tl_tensor *result = &job->host[job->count - 1];
    MUST(tl_stream_run(rig->stream, &job->op, &err) &&
         tl_stream_copy(rig->stream, result, &job->device[job->count - 1], &err));
    const tl_matrix y = tl_matrix_of_vector(result, 0);
    int64_t wrong = 0;
    for (int64_t i = 0; i < y.n; i++) wrong += tl_matrix_get(&y, i, 0) != probe_output(name, n, i);
    cr_expect_eq(wrong, 0, "%s, n = %ld, from %ld: %ld wrong", name, n, skipped, wrong);
    gpu_job_free(job);
}

void gpu_check_probes(const device_rig *rig, int64_t n, int64_t skipped) {
    static const char *const names[] = {"probe_read", "probe_copy", "probe_update", "probe_fma"};
    for (size_t i = 0; i < TL_COUNT(names); i++) gpu_check_probe(rig, names[i], TL_F32, n, skipped);
}

void gpu_check_eigh(const device_rig *rig, tl_dtype dtype, int64_t batch, int64_t n,
                    const char *family) {
    eigh_problem p = eigh_from_family(dtype, batch, n, family);
    eigh_check(rig, &p);
    p.vectors = false;
    p.upper = true;
    eigh_check(rig, &p);
    eigh_free(&p);
}
