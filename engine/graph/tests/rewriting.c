/* Fusing and sharing buffers: they save what they should, and change no bit. */
#include "engine/base/random.h"
#include "engine/graph/tests/bench.h"

enum { LENGTH = 64, BYTES = LENGTH * sizeof(float) };

static tl_tensor *ramp(bench *b) {
    float values[LENGTH];
    for (int i = 0; i < LENGTH; i++) values[i] = 0.37f * (float)(i - 20);
    tl_tensor *tensor = bench_vector(b, TL_F32, LENGTH);
    bench_write(b, tensor, values);
    return tensor;
}

/* An operation that is never fused. */
static tl_plan *copy(bench *b, tl_tensor *to, tl_tensor *from) {
    return bench_plan(
        b, &(tl_op){sizeof(tl_op), "probe_copy", .inputs = {&from, 1}, .outputs = {&to, 1}});
}

static const tl_graph_info *check_chain(bench *b, bool can_fuse) {
    const char *const exprs[] = {"a * 1.1", "a + 0.3", "tanh(a)", "a - b"};
    tl_tensor *x = ramp(b), *tensors[100];
    tl_plan *plans[100];
    for (size_t i = 0; i < 100; i++) {
        tl_tensor *last = i ? tensors[i - 1] : x;
        tensors[i] = ramp(b);
        plans[i] = !can_fuse ? copy(b, tensors[i], last)
                             : bench_pointwise(b, tensors[i], exprs[i % 4],
                                               i % 4 == 3 ? TENSORS(last, x) : TENSORS(last));
    }
    const tl_block chain = {plans, 100, {tensors, 99}};
    float eager[LENGTH], replayed[LENGTH] = {0};
    bench_launch(b, &chain);
    bench_read(b, tensors[99], eager);
    bench_write(b, tensors[99], replayed);
    const tl_graph_info *info = bench_capture(b, &chain);
    bench_replay(b);
    bench_read(b, tensors[99], replayed);
    cr_assert_arr_eq(eager, replayed, BYTES);
    cr_assert(info->operations == 100 && info->temporary_bytes == INT64_C(99) * BYTES);
    return info;
}

BENCH_TEST_ON(rewriting, a_chain_is_fused_and_its_temporaries_vanish, ONLY_ON("cpu opencl")) {
    const tl_graph_info *info = check_chain(b, true);
    cr_assert(info->kernels == 1 && info->buffer_bytes == 0, "%d kernels", (int)info->kernels);
}

BENCH_TEST_ON(rewriting, a_chain_needs_two_buffers, ONLY_ON("cpu opencl")) {
    const tl_graph_info *info = check_chain(b, false);
    cr_assert(info->kernels == 100 && info->buffer_bytes == INT64_C(2) * BYTES);
}

/* Random programs. Each step reads only temporaries that are sure to have been written. */

enum { KEPT = 3, TEMPORARY = 8, SLOTS = KEPT + TEMPORARY, MOST_STEPS = 10, DEEPEST = 2 };

typedef struct generator {
    bench *b;
    tl_random random;
    tl_tensor *slots[SLOTS];
    tl_tensor halves[SLOTS][2];
} generator;

static size_t below(generator *g, size_t limit) { return tl_random_below(&g->random, limit); }

static size_t pick_written(generator *g, unsigned written) {
    size_t slot = below(g, SLOTS);
    while (!(written >> slot & 1)) slot = below(g, SLOTS);
    return slot;
}

static tl_plan *random_kernel(generator *g, unsigned *written) {
    const char *const exprs[] = {"a * 0.75 + b", "a - b * 0.5", "min(a, b) + 0.1", "sin(a) * b"};
    const char *expr = exprs[below(g, TL_COUNT(exprs))];
    const size_t first = pick_written(g, *written), second = pick_written(g, *written);
    const size_t to = below(g, SLOTS), choice = below(g, 6), half = below(g, 2);
    if (choice == 0 && *written >> to & 1)
        return bench_pointwise(g->b, &g->halves[to][half], expr,
                               TENSORS(&g->halves[first][!half], &g->halves[second][half]));
    *written |= 1u << to;
    if (choice == 1 && to != first) return copy(g->b, g->slots[to], g->slots[first]);
    return bench_pointwise(g->b, g->slots[to], expr, TENSORS(g->slots[first], g->slots[second]));
}

static tl_block random_block(generator *g, int depth, unsigned *written, tl_plan **plans);

static tl_plan *random_cond(generator *g, int depth, unsigned *written) {
    tl_tensor low_byte = *g->slots[pick_written(g, *written)];
    low_byte.dtype = TL_U8;
    low_byte.shape[0] = 1;
    tl_tensor *predicate = bench_vector(g->b, TL_BOOL, 1);
    tl_plan *plans[2][MOST_STEPS];
    unsigned after[2] = {*written, *written};
    const tl_block if_true = random_block(g, depth + 1, &after[0], plans[0]);
    const tl_block if_false = random_block(g, depth + 1, &after[1], plans[1]);
    *written = after[0] & after[1];
    tl_plan *decide = bench_pointwise(g->b, predicate, "a & 4 == 0", TENSORS(&low_byte));
    tl_plan *cond = bench_cond(g->b, predicate, &if_true, &if_false, NONE);
    return bench_cond(g->b, bench_number(g->b, 1), BLOCK(NONE, decide, cond), NULL, NONE);
}

/* Its test goes 2, 1, 0, so it makes two turns each time. */
static tl_plan *random_loop(generator *g, int depth, unsigned written) {
    tl_tensor *left = bench_number(g->b, 0);
    tl_plan *plans[MOST_STEPS], *count = bench_pointwise(g->b, left, "(a + 2) % 3", TENSORS(left));
    const tl_block body = random_block(g, depth + 1, &written, plans);
    return bench_loop(g->b, BLOCK(TENSORS(left), count), &body, NONE);
}

static tl_block random_block(generator *g, int depth, unsigned *written, tl_plan **plans) {
    const size_t count = depth ? below(g, MOST_STEPS / 2 + 1) : MOST_STEPS;
    for (size_t i = 0; i < count; i++) {
        const size_t choice = depth < DEEPEST ? below(g, 8) : 2;
        plans[i] = choice == 0   ? random_cond(g, depth, written)
                   : choice == 1 ? random_loop(g, depth, *written)
                                 : random_kernel(g, written);
    }
    return (tl_block){plans, count, NONE};
}

static void run_from_start(generator *g, const tl_block *eager, float results[KEPT][LENGTH]) {
    for (size_t slot = 0; slot < SLOTS; slot++) {
        float values[LENGTH];
        for (int i = 0; i < LENGTH; i++)
            values[i] = slot < KEPT || eager ? 0.013f * (float)(i + 7 * slot) - 0.5f : 1e9f;
        bench_write(g->b, g->slots[slot], values);
    }
    for (int call = 0; call < 2; call++) {
        if (eager) bench_launch(g->b, eager);
        if (!eager) bench_replay(g->b);
    }
    for (size_t slot = 0; slot < KEPT; slot++) bench_read(g->b, g->slots[slot], results[slot]);
}

RIG_TEST(rewriting, random_programs_replay_to_eager_bits, ONLY_ON("cpu opencl")) {
    const uint64_t programs = tl_device_is_host(rig->device) ? 1000 : 30;
    int64_t fused = 0, saved = 0;
    for (uint64_t seed = 0; seed < programs; seed++) {
        bench b;
        bench_open(&b, rig);
        generator g = {.b = &b, .random = {seed}};
        for (size_t slot = 0; slot < SLOTS; slot++) {
            g.halves[slot][0] = *(g.slots[slot] = bench_vector(&b, TL_F32, LENGTH));
            g.halves[slot][0].shape[0] = LENGTH / 2;
            g.halves[slot][1] = g.halves[slot][0];
            g.halves[slot][1].offset += BYTES / 2;
        }
        tl_plan *plans[MOST_STEPS];
        tl_block program = random_block(&g, 0, &(unsigned){(1u << KEPT) - 1}, plans);
        program.results = (tl_operands){g.slots + KEPT, TEMPORARY};
        float eager[KEPT][LENGTH], replayed[KEPT][LENGTH];
        run_from_start(&g, &program, eager);
        const tl_graph_info *info = bench_capture(&b, &program);
        run_from_start(&g, NULL, replayed);
        cr_assert_arr_eq(eager, replayed, sizeof eager, "seed %d", (int)seed);
        fused += info->operations - info->kernels;
        saved += info->temporary_bytes - info->buffer_bytes;
        bench_close(&b);
    }
    cr_assert(fused > 0 && saved > 0);
}
