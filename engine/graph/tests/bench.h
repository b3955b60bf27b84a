/* Tensors, plans and a graph on a device, which a test need not free one by one. */
#ifndef TL_GRAPH_TESTS_BENCH_H
#define TL_GRAPH_TESTS_BENCH_H

#include "engine/tests/device_rig.h"
#include <string.h>

enum { BENCH_CAPACITY = 2048 };

typedef struct bench {
    const device_rig *rig;
    tl_graph *graph;
    tl_tensor_list *tensors;
    tl_plan *plans[BENCH_CAPACITY];
    size_t plan_count;
} bench;

void bench_open(bench *b, const device_rig *rig);
void bench_close(bench *b);

#define BENCH_TEST_ON(suite, test, list)                                                           \
    static void on_bench_##test(bench *b);                                                         \
    RIG_TEST(suite, test, list) {                                                                  \
        bench b;                                                                                   \
        bench_open(&b, rig);                                                                       \
        on_bench_##test(&b);                                                                       \
        bench_close(&b);                                                                           \
    }                                                                                              \
    static void on_bench_##test(bench *b)

#define BENCH_TEST(suite, test)                                                                    \
    BENCH_TEST_ON(suite, test, device_rig_list("reference cpu opencl", false))
#define ONLY_ON(devices) device_rig_list(devices, true)

#define TENSORS(...)                                                                               \
    ((tl_operands){(tl_tensor *[]){__VA_ARGS__}, TL_COUNT(((tl_tensor *[]){__VA_ARGS__}))})
#define NONE ((tl_operands){0})
#define BLOCK(results, ...)                                                                        \
    (&(tl_block){(tl_plan *[]){__VA_ARGS__}, TL_COUNT(((tl_plan *[]){__VA_ARGS__})), results})
#define ONLY(results) (&(tl_block){NULL, 0, results})

/* Asserts that a call which takes `&err` fails, with `words` in its cause. */
#define REFUSED(call, words)                                                                       \
    do {                                                                                           \
        tl_error err = {0};                                                                        \
        cr_assert(!(call), "%s succeeded", #call);                                                 \
        cr_assert(strstr(err.cause, words), "%s", err.cause);                                      \
    } while (0)

tl_tensor *bench_vector(bench *b, tl_dtype dtype, int64_t length);
tl_tensor *bench_number(bench *b, float value); /* An f32[1]. */
void bench_write(bench *b, const tl_tensor *tensor, const void *from);
void bench_read(bench *b, const tl_tensor *tensor, void *to);
float bench_value(bench *b, const tl_tensor *number);

tl_plan *bench_plan(bench *b, const tl_op *op);
tl_plan *bench_pointwise(bench *b, tl_tensor *out, const char *expr, tl_operands inputs);
tl_plan *bench_cond(bench *b, const tl_tensor *predicate, const tl_block *if_true,
                    const tl_block *if_false, tl_operands outputs);
tl_plan *bench_loop(bench *b, const tl_block *test, const tl_block *body, tl_operands carried);

/* Captures the block's plans anew, with its results as the temporaries. */
const tl_graph_info *bench_capture(bench *b, const tl_block *block);
void bench_launch(bench *b, const tl_block *block);
void bench_replay(bench *b);

#endif
