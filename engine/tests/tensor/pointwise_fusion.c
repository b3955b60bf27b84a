#include "engine/ops/tensor/fuse.h"
#include "engine/tests/tensor/tensor_rig.h"

enum { LONGEST = 700 };

typedef struct chain {
    const tl_op *ops[LONGEST];
    bool temporary[LONGEST];
    size_t count;
} chain;

static tl_tensor *append(chain *c, const char *attrs, tl_tensor *const *inputs, tl_tensor *out) {
    tl_op *op;
    MUST(op = op_new("pointwise", attrs, inputs, ROW_MAJOR, &err));
    if (out) *op->outputs.at[0] = *out;
    c->ops[c->count++] = op;
    return op->outputs.at[0];
}

/* Returns the number of launches. */
static size_t run_chain(const device_rig *rig, const chain *c, bool fuse) {
    size_t launches = 0;
    for (size_t at = 0; at < c->count; launches++) {
        tl_fused fused = {0};
        if (fuse)
            MUST(tl_pointwise_fuse(c->ops + at, c->temporary + at, c->count - at, &fused, &err));
        MUST(device_rig_run(rig, fused.count ? &fused.op : c->ops[at], &err));
        at += fused.count ? fused.count : 1;
        tl_fused_free(&fused);
    }
    return launches;
}

static void random_chain(chain *c, uint64_t seed) {
    static const char *const steps[] = {"expr=a + b",
                                        "expr=tanh(a * b)@dtype=bf16",
                                        "expr=a * 100@dtype=i8",
                                        "expr=a = b - 0.1; t = a * a; b = t / 3; max(a, b)",
                                        "expr=a > b",
                                        "expr=a@dtype=f16",
                                        "expr=0.3@dtype=f64",
                                        "expr=where(index % 2, a, -b), a",
                                        "expr=e = 1e1; gelu(a) / e@dtype=f32"};
    tl_tensor *pool[20] = {tensor_random(TL_F32, "5,30", COLUMN_MAJOR, seed),
                           tensor_random(TL_BF16, "5,30", 0, 1)};
    tl_random random = {seed};
    for (size_t n = 2; n < TL_COUNT(pool); n++) {
        const uint64_t r = tl_random_next(&random);
        pool[n] =
            append(c, steps[r % TL_COUNT(steps)], TENSORS(pool[n - 1], pool[r / 16 % n]), NULL);
        c->temporary[n - 2] = n + 1 < TL_COUNT(pool) && r / 1024 % 4;
    }
}

DEVICE_TEST(fusion, gives_the_same_bits, EVERYWHERE) {
    for (uint64_t seed = 0; seed < 12; seed++) {
        chain apart = {0}, together = {0};
        random_chain(&apart, seed);
        random_chain(&together, seed);
        cr_expect_lt(2 * run_chain(rig, &together, true), run_chain(rig, &apart, false));
        for (size_t i = 0; i < apart.count; i++)
            if (!apart.temporary[i])
                expect_close(together.ops[i]->outputs.at[0], apart.ops[i]->outputs.at[0], 0, 0,
                             "fused");
    }
}

CPU_TEST(a_long_chain_in_place_takes_few_launches) {
    chain c = {0};
    tl_tensor *x = tensor_of(TL_F32, "2", (double[]){0, 1});
    while (c.count < LONGEST) append(&c, "expr=a + 1", TENSORS(x), x);
    cr_expect_eq(run_chain(rig, &c, true), 3);
    expect_values(x, (double[]){LONGEST, LONGEST + 1}, 2, "x");
}

CPU_TEST(fusion_stops_where_elements_would_meet) {
    for (int reads_result = 0; reads_result < 2; reads_result++) {
        chain c = {0};
        tl_tensor *x = tensor_of(TL_F32, "2,2", (double[]){1, 2, 3, 4});
        tl_tensor *y = append(&c, "expr=a * 10", TENSORS(x), NULL), turned = reads_result ? *y : *x;
        tl_tensor_transpose(&turned, 0, 1);
        const tl_tensor *z = reads_result ? append(&c, "expr=a + 1", TENSORS(&turned), NULL)
                                          : append(&c, "expr=a + 1", TENSORS(y), &turned);
        cr_expect_eq(run_chain(rig, &c, true), 2);
        expect_values(reads_result ? z : x, (double[]){11, 31, 21, 41}, 4, "transposed");
    }
}
