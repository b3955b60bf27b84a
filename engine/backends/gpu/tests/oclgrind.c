/* The optimised kernels in Oclgrind, which logs races, stray accesses and divergent barriers. It
 * reports them nowhere else, so these tests read the log, and two plant a fault for it to find. */
#include "engine/backends/gpu/tests/rig.h"
#include "engine/products/tests/rig.h"
#include "engine/tests/mx/mx_rig.h"
#include "engine/tests/optimizers/optimizer_rig.h"
#include "engine/tests/tensor/tensor_rig.h"
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static char log_path[] = TL_BUILD_DIR "/tests/oclgrind-XXXXXX";

static void use_oclgrind(void) {
    if (access(TL_OCLGRIND_ICD, R_OK) != 0) {
        fprintf(stderr, "[SKIP] races and bounds are not checked: Oclgrind is not installed\n");
        cr_skip_test();
    }
    close(mkstemp(log_path));
    setenv("OCL_ICD_VENDORS", TL_OCLGRIND_ICD, 1);
    setenv("OCLGRIND_LOG", log_path, 1);
    setenv("OCLGRIND_DATA_RACES", "1", 1);
    setenv("OCLGRIND_MAX_ERRORS", "3", 1);
    setenv("OCLGRIND_BUILD_OPTIONS",
           "-include " TL_SOURCE_DIR "/engine/backends/gpu/tests/reserved_types.cl", 1);
}

static const char *close_and_read_log(device_rig *rig) {
    static char text[4096];
    cr_expect(tl_device_describe(rig->device)->emulated);
    cr_expect_not(tl_device_describe(rig->device)->is_gpu);
    device_rig_close(rig);
    FILE *log = fopen(log_path, "r");
    MUST(log || tl_fail(&err, TL_E_IO, "", "cannot read %s", log_path));
    text[fread(text, 1, sizeof text - 1, log)] = '\0';
    fclose(log);
    unlink(log_path);
    return text;
}

static void expect_clean(device_rig *rig) {
    const char *log = close_and_read_log(rig);
    cr_expect_str_empty(log, "%s", log);
}

static void check_eigh(tl_dtype dtype, int64_t batch, int64_t n) {
    use_oclgrind();
    device_rig rig = gpu_open();
    eigh_problem p = eigh_from_family(dtype, batch, n, "nonfinite");
    /* The first matrix of that family fails, and the large kernels have time for only one. */
    if (batch == 1) MUST(tl_eigh_generate(&p.a, "block-diagonal", 1, &err));
    eigh_check(&rig, &p);
    eigh_free(&p);
    expect_clean(&rig);
}

Test(oclgrind, eigh_thread) { check_eigh(TL_F64, 131, 3); }
Test(oclgrind, eigh_subgroup8) { check_eigh(TL_C128, 11, 7); }
Test(oclgrind, eigh_subgroup16) { check_eigh(TL_C64, 3, 9); }
Test(oclgrind, eigh_subgroup32) { check_eigh(TL_C128, 1, 19); }
Test(oclgrind, eigh_block_local) { check_eigh(TL_F32, 1, 33); }

Test(oclgrind, eigh_block_global) {
    setenv("OCLGRIND_LOCAL_MEM_SIZE", "4096", 1); /* Less than the matrix. */
    check_eigh(TL_F32, 1, 33);
}

Test(oclgrind, mx) {
    use_oclgrind();
    device_rig rig = gpu_open();
    for (int i = 0; i < 4; i++) {
        const int64_t shape[] = {1, 3, i < 3 ? 64 : 33};
        mx_problem p = mx_new(i, TL_MX_FLOOR, i % 2 ? TL_BF16 : TL_F32, shape, MX_ROW_MAJOR);
        mx_fill_random_bytes(&p.x, 1);
        mx_check_quantize(&rig, &p);
        mx_check_dequantize(&rig, &p);
        mx_free(&p);
    }
    expect_clean(&rig);
}

Test(oclgrind, products) {
    static const struct {
        const char *kernel, *weight;
        int64_t k;
        storage how;
    } cases[] = {{"vector", "mxfp6_e3m2", 75, BY_ROWS},
                 {"vector", "bf16", 16, BY_ROWS},
                 {"tile64", "f32", 20, BY_COLUMNS}};
    use_oclgrind();
    device_rig rig = gpu_open();
    for (size_t i = 0; i < TL_COUNT(cases); i++) {
        const storage layouts[] = {BY_ROWS, cases[i].how, BY_ROWS};
        operands o = new_linear(cases[i].weight, 3, 6, cases[i].k, true, layouts, &(tl_random){i});
        cr_expect(expect_reference(&rig, &o, cases[i].kernel));
        free_operands(&o);
    }
    expect_clean(&rig);
}

Test(oclgrind, probes_and_timing) {
    use_oclgrind();
    device_rig rig = gpu_open();
    gpu_check_probes(&rig, 4096 + 5, 0);
    gpu_check_probes(&rig, 4096 + 5, 1);
    MUST(tl_stream_hold(rig.stream, &err) && tl_stream_flush_cache(rig.stream, &err) &&
         tl_stream_resume(rig.stream, &err) && tl_stream_synchronize(rig.stream, &err));
    expect_clean(&rig);
}

Test(oclgrind, tensor_operations) {
    use_oclgrind();
    device_rig rig = gpu_open();
    tl_tensor *x = tensor_random(TL_F32, "19,33", GAPS_AND_REVERSED, 1);
    tl_tensor *row = tensor_random(TL_BF16, "33", ROW_MAJOR, 2);
    tl_tensor *index = tensor_random(TL_I8, "20", ROW_MAJOR, 3); /* Most are out of range. */
    expect_like_reference(&rig, "pointwise", "expr=a * b + i0, a > b", TENSORS(x, row), 1, 0, 0);
    expect_like_reference(&rig, "gather", "negative=true", TENSORS(x, index), 0, 0, 0);
    expect_like_reference(&rig, "layer_norm", "stats=true", TENSORS(x, row, row), 0, 16, 2);
    expect_like_reference(&rig, "cumsum", "", TENSORS(x), 0, 16, 16);
    expect_like_reference(&rig, "reduce", "op=argmax@dims=0",
                          TENSORS(tensor_random(TL_F32, "130,33", ROW_MAJOR, 4)), 0, 0, 0);
    expect_clean(&rig);
}

Test(oclgrind, kernels_for_common_cases) {
    use_oclgrind();
    device_rig rig = gpu_open();
    tl_tensor *x = tensor_random(TL_F16, "3,1028", ROW_MAJOR, 1);
    tl_tensor *row = tensor_random(TL_BF16, "1028", ROW_MAJOR, 2);
    tl_tensor *odd = tensor_random(TL_F32, "1031", ROW_MAJOR, 3);
    expect_like_reference(&rig, "pointwise", "expr=a * b", TENSORS(x, row), ROW_MAJOR, 0, 0);
    expect_like_reference(&rig, "pointwise", "expr=abs(a)", TENSORS(odd), ROW_MAJOR, 0, 0);
    expect_like_reference(&rig, "layer_norm", "", TENSORS(x, row, row), ROW_MAJOR, 1, 2);
    expect_like_reference(&rig, "softmax", "", TENSORS(x), ROW_MAJOR, 1, 0);
    expect_like_reference(&rig, "reduce", "", TENSORS(tensor_random(TL_BF16, "8200", ROW_MAJOR, 4)),
                          ROW_MAJOR, 1, 1);
    tl_tensor *kv = tensor_random(TL_F32, "1,1,259,4", ROW_MAJOR, 5);
    expect_like_reference(&rig, "attention", "",
                          TENSORS(tensor_random(TL_F32, "1,2,1,4", ROW_MAJOR, 6), kv, kv),
                          ROW_MAJOR, 16, 2);
    const storage plain[] = {BY_ROWS, BY_ROWS, BY_ROWS};
    operands o = new_linear("mxfp4", 1, 9, 96, true, plain, &(tl_random){7});
    cr_expect(expect_reference(&rig, &o, "default"));
    free_operands(&o);
    expect_clean(&rig);
}

/* Its buffers may move, so this is also the path of a launch for each tensor. */
Test(oclgrind, optimizers) {
    static const char *const kinds[] = {"adam amsgrad=true", "sgd momentum=0.5 fused=false",
                                        "muon ns_steps=0"};
    const parameter list[] = {
        {TL_F32, 1, 4101, PLAIN}, {TL_BF16, 3, 5, SPARSE}, {TL_F16, 1, 9, PLAIN}};
    use_oclgrind();
    device_rig rig = gpu_open();
    for (size_t i = 0; i < TL_COUNT(kinds); i++) {
        const size_t first = i == 1, count = TL_COUNT(list) - first;
        problem *before = problem_new(kinds[i], list + first, count, 2, true);
        problem *after = problem_new(kinds[i], list + first, count, 2, true);
        problem_step(&rig, after);
        problem_expect_right(before, after, kinds[i]);
        problem_free(before);
        problem_free(after);
    }
    expect_clean(&rig);
}

Test(oclgrind, attention_and_rope) {
    setenv("OCLGRIND_LOCAL_MEM_SIZE", "65536", 1);
    use_oclgrind();
    device_rig rig = gpu_open();
    tl_tensor *q = tensor_random(TL_F32, "1,2,9,4", ROW_MAJOR, 1);
    tl_tensor *kv = tensor_random(TL_F32, "1,1,70,4", ROW_MAJOR, 2);
    tl_tensor *mask = tensor_random(TL_BOOL, "70", ROW_MAJOR, 3);
    expect_like_reference(&rig, "attention", "extras=attn_mask", TENSORS(q, kv, kv, mask), 0, 16,
                          2);
    tl_tensor *few = tensor_random(TL_F16, "2,1,2,5", GAPS_AND_REVERSED, 4);
    tl_tensor *pool = tensor_random(TL_F16, "3,1,13,5", GAPS_AND_REVERSED, 5);
    tl_tensor *pages = tensor_of(TL_I32, "2,2", (double[]){2, 0, 1, 3}); /* 3 is out of range. */
    expect_like_reference(&rig, "attention", "extras=pages@stages=3",
                          TENSORS(few, pool, pool, pages), GAPS_AND_REVERSED, 1, 2);
    expect_like_reference(&rig, "attention", "stages=1", TENSORS(pool, pool, pool), 0, 1, 2);
    tl_tensor *one = tensor_random(TL_BF16, "1,1,1,8", ROW_MAJOR, 6);
    tl_tensor *aligned = tensor_random(TL_BF16, "1,1,35,8", ROW_MAJOR, 7);
    expect_like_reference(&rig, "attention", "stages=4", TENSORS(one, aligned, aligned), 0, 1, 2);
    expect_like_reference(&rig, "rope", "rotary_dim=4", TENSORS(few, pages), 0, 1, 2);
    expect_clean(&rig);
}

static void expect_logged(device_rig *rig, gpu_job *job, const char *words) {
    MUST(tl_stream_run(rig->stream, &job->op, &err));
    gpu_job_free(job);
    const char *log = close_and_read_log(rig);
    cr_expect(strstr(log, words), "%s", log);
}

Test(oclgrind, finds_a_missing_barrier) {
    use_oclgrind();
    device_rig rig = gpu_open_altered(WITHOUT_BARRIERS);
    expect_logged(&rig, gpu_probe_job(&rig, "probe_read", TL_F32, 300, 0), "data race");
}

Test(oclgrind, finds_a_write_past_the_end) {
    use_oclgrind();
    device_rig rig = gpu_open();
    gpu_job *job = gpu_probe_job(&rig, "probe_copy", TL_F32, 300, 0);
    job->device[1].offset += sizeof(float);
    expect_logged(&rig, job, "Invalid write");
}
