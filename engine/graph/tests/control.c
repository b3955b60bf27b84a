/* cond and while_loop, each launched eagerly and replayed from one capture. */
#include "engine/graph/tests/bench.h"
#include <math.h>

/* Turns 0 and 1 are eager, and the rest replays. */
enum { TURNS = 6 };

static void run(bench *b, int turn, const tl_block *block) {
    if (turn == 2) bench_capture(b, block);
    if (turn < 2)
        bench_launch(b, block);
    else
        bench_replay(b);
}

static void set(bench *b, const tl_tensor *number, float value) { bench_write(b, number, &value); }

static void check_chain(bench *b, size_t count, const char *twice, float if_true) {
    tl_tensor *p = bench_number(b, 0), *first = bench_number(b, 1), *x = first;
    tl_plan *conds[300];
    for (size_t i = 0; i < count; i++) {
        tl_tensor *y = bench_number(b, 0);
        conds[i] =
            bench_cond(b, p, BLOCK(TENSORS(y), bench_pointwise(b, y, twice, TENSORS(x))),
                       BLOCK(TENSORS(y), bench_pointwise(b, y, "a + 1", TENSORS(x))), TENSORS(y));
        x = y;
    }
    for (int turn = 1; turn < TURNS - 1; turn++) {
        set(b, p, (float)(turn % 2));
        run(b, turn, &(tl_block){conds, count, NONE});
        cr_assert_eq(bench_value(b, x), turn % 2 ? if_true : (float)count + 1, "turn %d", turn);
    }
    cr_assert_eq(tl_graph_describe(b->graph)->breaks, 0);
}

/* pytorch#187893 */
BENCH_TEST(cond, twenty_in_a_chain) { check_chain(b, 20, "2 * a", 1048576); }

BENCH_TEST(cond, three_hundred_in_a_chain) { check_chain(b, 300, "a + 2", 601); }

BENCH_TEST(cond, nested_with_several_outputs) {
    tl_tensor *p = bench_number(b, 0), *q = bench_number(b, 0), *x = bench_number(b, 3);
    tl_tensor *t = bench_number(b, 0), *u = bench_number(b, 0), *count = bench_number(b, 0);
    tl_tensor *first = bench_number(b, 0), *second = bench_number(b, 0);
    tl_plan *inner = bench_cond(b, q,
                                BLOCK(TENSORS(t), bench_pointwise(b, t, "a * a", TENSORS(x)),
                                      bench_pointwise(b, count, "a + 1", TENSORS(count))),
                                ONLY(TENSORS(x)), TENSORS(u));
    tl_plan *outer = bench_cond(b, p, BLOCK(TENSORS(u, x), inner),
                                BLOCK(TENSORS(x, t), bench_pointwise(b, t, "-a", TENSORS(x))),
                                TENSORS(first, second));
    const float expected[4][2] = {{3, -3}, {3, 3}, {3, -3}, {9, 3}};
    for (int turn = 0; turn < 8; turn++) {
        set(b, p, (float)(turn & 1));
        set(b, q, (float)(turn & 2));
        run(b, turn < 4 ? 0 : turn - 2, BLOCK(NONE, outer));
        cr_assert_eq(bench_value(b, first), expected[turn % 4][0], "turn %d", turn);
        cr_assert_eq(bench_value(b, second), expected[turn % 4][1], "turn %d", turn);
    }
    cr_assert_eq(bench_value(b, count), 2, "a branch that was not taken had an effect");
}

BENCH_TEST(cond, a_branch_may_change_the_predicate) {
    tl_tensor *p = bench_number(b, 1), *x = bench_number(b, 0);
    tl_plan *flip = bench_pointwise(b, p, "1 - a", TENSORS(p));
    tl_plan *cond =
        bench_cond(b, p, BLOCK(NONE, flip, bench_pointwise(b, x, "a + 1", TENSORS(x))),
                   BLOCK(NONE, flip, bench_pointwise(b, x, "a * 10", TENSORS(x))), NONE);
    for (int turn = 0; turn < TURNS; turn++) run(b, turn, BLOCK(NONE, cond));
    cr_assert_eq(bench_value(b, x), 1110);
}

BENCH_TEST(cond, any_value_but_zero_is_true) {
    const struct {
        uint64_t bits;
        tl_dtype dtype;
        bool truth;
    } values[] = {{1, TL_BOOL, true},         {0, TL_BOOL, false},
                  {0x80, TL_I8, true},        {UINT64_C(1) << 40, TL_I64, true},
                  {0x80000000, TL_I32, true}, {0x80000000, TL_F32, false},
                  {0x7fc00000, TL_F32, true}, {1, TL_F32, true},
                  {0x8000, TL_BF16, false},   {UINT64_C(1) << 63, TL_F64, false}};
    tl_tensor *yes = bench_number(b, 1), *no = bench_number(b, 0), *out = bench_number(b, NAN);
    for (size_t i = 0; i < TL_COUNT(values); i++) {
        tl_tensor *three = bench_vector(b, values[i].dtype, 3), middle = *three;
        bench_write(b, three, (int64_t[]){-1, -1, -1});
        middle.rank = 0;
        middle.offset += (int64_t)tl_dtype_size(middle.dtype);
        bench_write(b, &middle, &values[i].bits);
        tl_plan *cond = bench_cond(b, &middle, ONLY(TENSORS(yes)), ONLY(TENSORS(no)), TENSORS(out));
        for (int turn = 1; turn < 3; turn++) {
            set(b, out, NAN);
            run(b, turn, BLOCK(NONE, cond));
            cr_assert_eq(bench_value(b, out), values[i].truth, "value %zu, turn %d", i, turn);
        }
    }
}

BENCH_TEST_ON(cond, refuses_branches_that_differ_and_odd_predicates, ONLY_ON("cpu")) {
    tl_device *device = b->rig->device;
    tl_tensor *one = bench_number(b, 0), *two = bench_vector(b, TL_F32, 2);
    tl_tensor *whole = bench_vector(b, TL_I32, 1), *none = bench_vector(b, TL_BOOL, 0);
    tl_plan *plan = NULL;
    const tl_block *gives_one = ONLY(TENSORS(one));
#define COND(predicate, if_false, outputs)                                                         \
    tl_plan_create_cond(device, predicate, gives_one, if_false, outputs, &plan, &err)
    REFUSED(COND(one, ONLY(TENSORS(two)), TENSORS(one)),
            "result 0 is f32[1] in the true branch, but f32[2] in the false branch");
    REFUSED(COND(one, ONLY(TENSORS(whole)), TENSORS(one)), "but i32[1] in the false branch");
    REFUSED(COND(one, ONLY(TENSORS(one, one)), TENSORS(one)), "but the false branch has 2");
    REFUSED(COND(one, gives_one, TENSORS(two)), "but f32[2] in the list of outputs");
    REFUSED(COND(two, gives_one, TENSORS(one)), "one bool, integer or real value, not f32[2]");
    REFUSED(COND(none, gives_one, TENSORS(one)), "not bool[0]");
    REFUSED(COND(bench_vector(b, TL_C64, 1), gives_one, TENSORS(one)), "not c64[1]");
    REFUSED(tl_plan_create_while_loop(device, gives_one, gives_one, TENSORS(two), &plan, &err),
            "while_loop: result 0 is f32[1] in the body");
    REFUSED(tl_plan_create_while_loop(device, ONLY(TENSORS(two)), ONLY(NONE), NONE, &plan, &err),
            "not f32[2]");
    REFUSED(tl_plan_create_while_loop(device, ONLY(NONE), ONLY(NONE), NONE, &plan, &err),
            "the test has 0 results");
    cr_assert_null(plan);
}

/* The body gives (y, x + y), so one result is another's place. */
BENCH_TEST(while_loop, carries_its_results_all_at_once) {
    tl_tensor *x = bench_number(b, 0), *y = bench_number(b, 0), *left = bench_number(b, 0);
    tl_tensor *sum = bench_number(b, 0), *go = bench_vector(b, TL_BOOL, 1);
    tl_plan *loop =
        bench_loop(b, BLOCK(TENSORS(go), bench_pointwise(b, go, "a > 0", TENSORS(left))),
                   BLOCK(TENSORS(sum, y, left), bench_pointwise(b, sum, "a + b", TENSORS(x, y)),
                         bench_pointwise(b, left, "a - 1", TENSORS(left))),
                   TENSORS(y, x, left));
    const float fibonacci[TURNS][2] = {{10, 55}, {0, 0}, {20, 6765}, {0, 0}, {1, 1}, {7, 13}};
    for (int turn = 0; turn < TURNS; turn++) {
        set(b, x, 0);
        set(b, y, 1);
        set(b, left, fibonacci[turn][0]);
        run(b, turn, BLOCK(NONE, loop));
        cr_assert_eq(bench_value(b, x), fibonacci[turn][1], "turn %d", turn);
    }
}

/* cond(wanted, while (n > 1) { n = cond(odd, 3n + 1, n / 2); steps++ }) */
BENCH_TEST(while_loop, nests_with_cond_both_ways) {
    tl_tensor *wanted = bench_number(b, 1), *n = bench_number(b, 0), *steps = bench_number(b, 0);
    tl_tensor *odd = bench_number(b, 0), *go = bench_vector(b, TL_BOOL, 1);
    tl_plan *step = bench_cond(b, odd, BLOCK(NONE, bench_pointwise(b, n, "3 * a + 1", TENSORS(n))),
                               BLOCK(NONE, bench_pointwise(b, n, "a / 2", TENSORS(n))), NONE);
    tl_plan *loop = bench_loop(b, BLOCK(TENSORS(go), bench_pointwise(b, go, "a > 1", TENSORS(n))),
                               BLOCK(NONE, bench_pointwise(b, odd, "a % 2", TENSORS(n)), step,
                                     bench_pointwise(b, steps, "a + 1", TENSORS(steps))),
                               NONE);
    tl_plan *whole = bench_cond(b, wanted, BLOCK(NONE, loop), NULL, NONE);
    const float collatz[TURNS][2] = {{6, 8}, {6, 0}, {27, 111}, {27, 0}, {7, 16}, {7, 0}};
    for (int turn = 0; turn < TURNS; turn++) {
        set(b, wanted, (float)(1 - turn % 2));
        set(b, n, collatz[turn][0]);
        set(b, steps, 0);
        run(b, turn, BLOCK(NONE, whole));
        cr_assert_eq(bench_value(b, steps), collatz[turn][1], "turn %d", turn);
    }
    const tl_graph_info *info = tl_graph_describe(b->graph);
    const bool is_decided = tl_device_is_host(b->rig->device) || strstr(info->kind, "WHILE");
    cr_assert_eq(info->breaks, is_decided ? 0 : 2);
    cr_assert(is_decided || strstr(info->first_break, "within cond, while_loop needs the host"));
}
