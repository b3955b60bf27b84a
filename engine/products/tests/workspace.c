/* Plans share their working memory, which must not show in their results. */
#include "rig.h"
#include <pthread.h>

typedef struct launcher {
    operands operands;
    tl_stream *stream;
    tl_plan *plan;
    void *wanted;
    int wrong;
} launcher;

static void *launch_often(void *given) {
    launcher *l = given;
    const tl_tensor *y = &l->operands.output;
    for (int i = 0; i < 40; i++) {
        const bool ok = tl_plan_launch(l->plan, l->stream, &(tl_error){0});
        l->wrong += !ok || memcmp(y->data, l->wanted, (size_t)tl_tensor_span(y)) != 0;
    }
    return NULL;
}

/* Each plan needs more than the one before it. */
RIG_TEST(cpu, plans_may_run_at_once, device_rig_list("cpu", true)) {
    launcher all[3] = {0};
    pthread_t threads[TL_COUNT(all)];
    tl_device_set_threads(rig->device, 1);
    for (size_t i = 0; i < TL_COUNT(all); i++) {
        launcher *l = &all[i];
        l->operands = new_linear("f32", 24, 64 * (int64_t)(i + 1), 200, false,
                                 (storage[3]){BY_ROWS}, &(tl_random){i});
        MUST(tl_stream_create(rig->device, &l->stream, &err));
        MUST(plan_product(rig->device, &l->operands, "packw256", &l->plan, &err));
        device_rig reference = {.name = "reference"};
        device_rig_open(&reference);
        operands wanted = l->operands;
        wanted.output = new_tensor(TL_F32, 2, wanted.output.shape, BY_ROWS);
        MUST(run_product(&reference, &wanted, "default", &err));
        device_rig_close(&reference);
        l->wanted = wanted.output.data;
    }
    for (size_t i = 0; i < TL_COUNT(all); i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, launch_often, &all[i]), 0);
    for (size_t i = 0; i < TL_COUNT(all); i++) {
        pthread_join(threads[i], NULL);
        cr_expect_eq(all[i].wrong, 0);
        tl_plan_destroy(all[i].plan);
        tl_stream_destroy(all[i].stream);
        free(all[i].wanted);
        free_operands(&all[i].operands);
    }
}
