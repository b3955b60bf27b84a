/* attention and rope: values that mathematics gives, then each device against the reference. */
#include "engine/tests/tensor/tensor_rig.h"

#include <stdio.h>

typedef struct shapes {
    int batch, heads, kv_heads, queries, keys, dim, value_dim;
} shapes;

static tl_tensor *random4(tl_dtype dtype, const int sizes[4], layout how, uint64_t seed) {
    char shape[64];
    snprintf(shape, sizeof shape, "%d,%d,%d,%d", sizes[0], sizes[1], sizes[2], sizes[3]);
    return tensor_random(dtype, shape, how, seed);
}

/* `extras` may be NULL. */
static void compare(const device_rig *rig, shapes s, tl_dtype dtype, layout how, const char *attrs,
                    tl_tensor *const *extras) {
    tl_tensor *inputs[9] = {
        random4(dtype, (int[]){s.batch, s.heads, s.queries, s.dim}, how, 1),
        random4(dtype, (int[]){s.batch, s.kv_heads, s.keys, s.dim}, how, 2),
        random4(dtype, (int[]){s.batch, s.kv_heads, s.keys, s.value_dim}, how, 3)};
    for (int i = 0; extras && extras[i]; i++) inputs[3 + i] = extras[i];
    expect_like_reference(rig, "attention", attrs, inputs, how, dtype == TL_F32 ? 16 : 1, 2);
}

static tl_tensor *filled(tl_dtype dtype, const char *shape, double first, double step) {
    tl_tensor *made = tensor_new(dtype, shape, ROW_MAJOR);
    for (int64_t i = 0; i < tl_tensor_elements(made); i++)
        tensor_set(made, i, first + step * (double)i);
    return made;
}

static void expect_near(const tl_tensor *got, const char *shape, const double *wanted,
                        const char *what) {
    expect_close(got, tensor_of(TL_F32, shape, wanted), 8, 1, what);
}

/* Equal scores make each result the mean of the values that its query sees. */
DEVICE_TEST(attention, masks_give_means, EVERYWHERE) {
    static const struct {
        const char *attrs;
        double wanted[3];
    } cases[] = {{"", {2.5, 2.5, 2.5}},
                 {"mask=causal", {1, 1.5, 2}},
                 {"is_causal=true@align=end", {1.5, 2, 2.5}},
                 {"mask=window@window=2", {1, 1.5, 2.5}},
                 {"mask_mod=kv_idx < q_idx", {0, 1, 1.5}},
                 {"score_mod=where(q_idx == 1, -inf, log(kv_idx + 1))", {3, 0, 3}}};
    tl_tensor *const *qkv =
        TENSORS(filled(TL_F32, "1,1,3,2", 0, 0), filled(TL_F32, "1,1,4,2", 1, 1),
                filled(TL_F32, "1,1,4,1", 1, 1));
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        expect_near(run_op(rig, "attention", cases[i].attrs, qkv, ROW_MAJOR).at[0], "1,1,3,1",
                    cases[i].wanted, cases[i].attrs);
}

/* With two keys and the values 0 and 1, the result is the sigmoid of the scores' difference. */
DEVICE_TEST(attention, scores_give_sigmoids, EVERYWHERE) {
    const struct {
        const char *attrs;
        double difference;
    } cases[] = {{"", 3},
                 {"scale=0.5", 1.5},
                 {"scale=0", 0},
                 {"softcap=2", 2 * tanh(1.5)},
                 {"scale=-100", -300},
                 {"alibi=true", 3 - 1.0 / 256}};
    tl_tensor *ramp = filled(TL_F32, "1,1,2,1", 0, 1), *q = filled(TL_F32, "1,1,1,1", 3, 0);
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        expect_near(run_op(rig, "attention", cases[i].attrs, TENSORS(q, ramp, ramp), 0).at[0],
                    "1,1,1,1", &(double){1 / (1 + exp(-cases[i].difference))}, cases[i].attrs);
}

DEVICE_TEST(attention, shapes_dtypes_and_strides, TUNED) {
    static const shapes all[] = {
        {2, 2, 2, 1, 101, 64, 64}, {1, 6, 2, 23, 37, 7, 13},  {1, 1, 1, 130, 130, 16, 8},
        {1, 2, 1, 1, 9, 130, 150}, {1, 1, 1, 41, 20, 72, 80}, {1, 1, 1, 3, 0, 4, 4},
        {0, 2, 1, 3, 3, 4, 4},     {1, 1, 1, 5, 3, 0, 4},     {1, 1, 1, 2, 5, 61, 125}};
    static const char *const masks[] = {"", "mask=causal", "window=19@align=end@stages=3",
                                        "softcap=1.5@alibi=true@stages=1"};
    static const tl_dtype dtypes[] = {TL_F32, TL_BF16, TL_F32, TL_F16};
    for (size_t i = 0; i < TL_COUNT(all); i++)
        for (size_t m = 0; m < TL_COUNT(masks); m++)
            compare(rig, all[i], dtypes[(i + m) % 4], (layout)(m % 2 ? 0 : (i + m) % LAYOUTS),
                    masks[m], NULL);
}

/* One tile, and counts that leave each depth a rest. Rows of 6 f32 are not loaded ahead. */
DEVICE_TEST(attention, every_depth_of_pipeline, TUNED) {
    static const shapes all[] = {
        {1, 1, 1, 17, 200, 8, 8}, {1, 1, 1, 2, 59, 8, 6}, {1, 1, 1, 2, 5, 8, 8}};
    static const char *const depths[] = {"stages=1", "stages=2", "stages=3", "stages=4"};
    for (size_t i = 0; i < TL_COUNT(all); i++)
        for (size_t d = 0; d < TL_COUNT(depths); d++)
            compare(rig, all[i], i == 0 && d % 2 ? TL_BF16 : TL_F32, ROW_MAJOR, depths[d], NULL);
}

/* Each is classified by its bounds for some blocks, and must be evaluated for others. */
DEVICE_TEST(attention, mask_functions, TUNED) {
    static const char *const masks[] = {
        "mask_mod=d = q_idx - kv_idx; d >= 0 and d < 20",
        "mask_mod=abs(q_idx - kv_idx) <= 3 or kv_idx == 0@stages=4",
        "mask_mod=(q_idx - 70) // 64 == (kv_idx - 6) // 96",
        "mask_mod=not (kv_idx % 192 > 95) and -q_idx * 2 != -128",
        "mask_mod=where(q_idx < 64, kv_idx > 95, max(kv_idx, 5) < min(q_idx, 97))",
        "mask_mod=(q_idx ^ kv_idx) < 32@mask=causal",
        "mask_mod=kv_idx / 2 > q_idx + 0.5",
        "mask_mod=false"};
    for (size_t i = 0; i < TL_COUNT(masks); i++)
        compare(rig, (shapes){1, 1, 1, 131, 195, 4, 4}, TL_F32, ROW_MAJOR, masks[i], NULL);
}

DEVICE_TEST(attention, captured_tensors, TUNED) {
    const shapes s = {2, 4, 2, 35, 100, 8, 4}, square = {2, 1, 1, 140, 140, 4, 4};
    compare(rig, s, TL_F32, 0, "extras=attn_mask@mask_mod=t = h + b; kv_idx > t * 30",
            TENSORS(tensor_random(TL_BOOL, "2,1,35,100", COLUMN_MAJOR, 4)));
    compare(rig, s, TL_F32, 0, "extras=attn_mask", TENSORS(filled(TL_BOOL, "35,100", -3300, 1)));
    compare(rig, s, TL_F32, 0, "extras=x,attn_mask,z@score_mod=score * x + (z > 0) - h / 8",
            TENSORS(tensor_random(TL_F32, "4,1,1", 0, 5),
                    tensor_random(TL_BF16, "35,100", GAPS_AND_REVERSED, 6),
                    tensor_random(TL_I8, "2,1,1,100", 0, 7)));
    compare(rig, square, TL_F32, 0, "mask=document@extras=documents",
            TENSORS(filled(TL_I32, "2,140", 0, 1.0 / 96)));
}

/* Such blocks are never read, so not even NaN in them reaches a result. */
DEVICE_TEST(attention, hidden_blocks_are_skipped, EVERYWHERE) {
    tl_tensor *q = tensor_random(TL_F32, "1,1,9,2", 0, 1), *kv = filled(TL_F32, "1,1,192,2", 1, 0);
    for (int i = 0; i < 96 * 2; i++) tensor_set(kv, i, NAN);
    const results got = run_op(rig, "attention", "mask_mod=kv_idx >= 96", TENSORS(q, kv, kv), 0);
    expect_close(got.at[0], filled(TL_F32, "1,1,9,2", 1, 0), 4, 1, rig->name);
    const results seen = run_op(rig, "attention", "", TENSORS(q, kv, kv), 0);
    expect_close(seen.at[0], filled(TL_F32, "1,1,9,2", NAN, 0), 0, 0, rig->name);
}

DEVICE_TEST(attention, pages_are_a_permuted_cache, EVERYWHERE) {
    tl_tensor *q = tensor_random(TL_F32, "1,2,5,8", 0, 1),
              *k = tensor_random(TL_F32, "1,1,110,8", 0, 2);
    tl_tensor *pool = filled(TL_F32, "9,1,16,8", NAN, 0);
    const double order[] = {8, 2, 5, 0, 7, 1, 4, -1};
    for (int i = 0; i < 110 * 8; i++)
        tensor_set(pool, (int)order[i / 128] * 128 + i % 128, tensor_get(k, i));
    const results paged = run_op(
        rig, "attention", "mask=causal@align=end@extras=pages,lengths",
        TENSORS(q, pool, pool, tensor_of(TL_I32, "1,8", order), filled(TL_I64, "1", 110, 0)), 0);
    const results flat = run_op(rig, "attention", "mask=causal@align=end", TENSORS(q, k, k), 0);
    expect_close(paged.at[0], flat.at[0], 0, 0, rig->name);
    cr_expect(isfinite(tensor_get(paged.at[0], 0)) && tensor_get(paged.at[1], 0) == 0);
}

DEVICE_TEST(attention, bad_pages_and_lengths_are_reported, EVERYWHERE) {
    tl_tensor *pool = filled(TL_F32, "3,1,4,1", 7, 0);
    tl_tensor *pages =
        tensor_of(TL_I64, "6,2", (double[]){0, 3, 1, 2, -1, 0, 0x1p32, 0, 0, 1, 9, 9});
    tl_tensor *lengths = tensor_of(TL_I32, "6", (double[]){5, 8, 1, 4, 9, 0});
    tl_op *op;
    MUST((op = op_new("attention", "extras=lengths pages",
                      TENSORS(filled(TL_F32, "6,1,1,1", 0, 0), pool, pool, lengths, pages), 0,
                      &err)) &&
         device_rig_run(rig, op, &err));
    expect_values(op->outputs.at[0], (double[]){NAN, 7, NAN, NAN, NAN, 0}, 6, "out");
    expect_values(op->outputs.at[1], (double[]){1, 0, 1, 1, 2, 0}, 6, "info");
    tl_error why;
    cr_assert_not(tl_op_def_find("attention", &why)->status(op, &why));
    cr_expect(strstr(why.cause, "a page index of sequence 0"), "%s", why.cause);
}

Test(cpu, attention_refusals) {
    tl_tensor *q = tensor_new(TL_F32, "1,4,3,2", 0), *odd = tensor_new(TL_F32, "1,3,3,2", 0);
    tl_tensor *const *qkv = TENSORS(q, q, q);
    expect_refusal("attention", "", TENSORS(q, odd, odd), "3 heads of k and v do not divide the 4");
    expect_refusal("attention", "", TENSORS(q, q, odd), "only in their last");
    expect_refusal("attention", "", TENSORS(q, q), "3 inputs, not 2");
    expect_refusal("attention", "", TENSORS(q, tensor_new(TL_F16, "1,4,3,2", 0), q), "one dtype");
    expect_refusal("attention", "mask=window", qkv, "window=W");
    expect_refusal("attention", "mask=document", qkv, "'documents'");
    expect_refusal("attention", "scale=big", qkv, "a number");
    expect_refusal("attention", "mask_mod=q_idx - kv_idx", qkv, "not bool");
    expect_refusal("attention", "mask_mod=score > 0", qkv, "'score'");
    expect_refusal("attention", "score_mod=score + x", qkv, "'x'");
    expect_refusal("attention", "extras=page", TENSORS(q, q, q, q), "pages");
    expect_refusal("attention", "extras=attn_mask", TENSORS(q, q, q, q), "broadcast");
    expect_refusal("rope", "", TENSORS(tensor_new(TL_F32, "1,1,1,3", 0)), "in pairs");
    expect_refusal("rope", "", TENSORS(q, tensor_new(TL_I64, "4", 0)), "[batch, seq]");
}

DEVICE_TEST(rope, turns_unit_vectors, EVERYWHERE) {
    tl_tensor *x = tensor_of(TL_F32, "1,1,1,5", (double[]){1, 0, 0, 1, 9});
    const double a = 1000003, b = a / 10;
    expect_near(run_op(rig, "rope", "rotary_dim=4@base=100@offset=1000003", TENSORS(x), 0).at[0],
                "1,1,1,5", (double[]){cos(a), -sin(b), sin(a), cos(b), 9}, "half");
    expect_near(run_op(rig, "rope", "rotary_dim=4@base=100@pairing=interleaved",
                       TENSORS(x, filled(TL_I32, "1", a, 0)), 0)
                    .at[0],
                "1,1,1,5", (double[]){cos(a), sin(a), -sin(b), cos(b), 9}, "interleaved");
}

DEVICE_TEST(rope, shapes_dtypes_and_strides, TUNED) {
    static const char *const attrs[] = {"", "pairing=interleaved", "rotary_dim=38@offset=-7"};
    static const tl_dtype dtypes[] = {TL_F32, TL_BF16, TL_F16};
    for (int i = 0; i < 9; i++) {
        const layout how = (layout)(i < 3 ? ROW_MAJOR : i % LAYOUTS);
        tl_tensor *x = tensor_random(dtypes[i / 3], "2,9,19,70", how, 1);
        tl_tensor *positions = tensor_random(TL_I64, i % 4 == 1 ? "19" : "2,19", how, 2);
        expect_like_reference(rig, "rope", attrs[i % 3], TENSORS(x, i % 2 ? positions : NULL), how,
                              i < 3 ? 4 : 1, 2);
    }
}

DEVICE_TEST(cpu, rope_in_place, CPU_LEVELS) {
    tl_tensor *x = tensor_random(TL_F32, "1,2,19,38", ROW_MAJOR, 1);
    const results apart = run_op(rig, "rope", "", TENSORS(x), ROW_MAJOR);
    MUST(device_rig_run(rig, &(tl_op){sizeof(tl_op), "rope", NULL, {&x, 1}, .outputs = {&x, 1}},
                        &err));
    expect_close(x, apart.at[0], 0, 0, rig->name);
}

DEVICE_TEST(cpu, attention_is_the_same_on_threads, "cpu") {
    tl_tensor *x = tensor_random(TL_F32, "2,2,150,16", ROW_MAJOR, 1);
    const char *attrs = "mask_mod=kv_idx % 50 <= q_idx@score_mod=score * h";
    const results alone = run_op(rig, "attention", attrs, TENSORS(x, x, x), ROW_MAJOR);
    tl_device_set_threads(rig->device, 3);
    const results shared = run_op(rig, "attention", attrs, TENSORS(x, x, x), ROW_MAJOR);
    expect_close(shared.at[0], alone.at[0], 0, 0, rig->name);
}
