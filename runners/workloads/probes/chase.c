/* The probe of latency: one random cycle through the cache lines of a vector. A call goes on from
 * where the last one stopped, so it never finds a line that only its own last visit has cached. */
#include "engine/base/random.h"
#include "runners/case/case.h"
#include "runners/workloads/probes/kinds.h"
#include "runners/workloads/step.h"
#include <stdlib.h>
#include <string.h>

enum { LINE = 16 }; /* Elements. */

static const double SLOWEST_LOAD_SECONDS = 5e-7; /* From memory, with a miss of the TLB. */

static bool plan(const tl_attrs *given, tl_cost *cost, tl_error *err) {
    const int64_t size = tl_attrs_int(given, "size");
    if (size < LINE || size > INT32_MAX)
        return tl_fail(err, TL_E_INPUT, "change size", "a chase needs from %d to %d elements", LINE,
                       INT32_MAX);
    cost->tensors = (double)size * sizeof(int32_t);
    cost->scratch = cost->tensors / LINE;
    cost->items = (double)tl_attrs_int(given, "steps");
    return true;
}

/* Sattolo's shuffle leaves a single cycle. */
static bool link_lines(const tl_tensor *x, uint64_t seed, tl_error *err) {
    const int32_t lines = (int32_t)(x->shape[0] / LINE);
    int32_t *next = calloc((size_t)lines, sizeof *next);
    if (!next) return tl_fail_memory(err);
    tl_random random = {seed};
    for (int32_t i = 1; i < lines; i++) {
        const uint64_t other = tl_random_below(&random, (uint64_t)i);
        next[i] = next[other];
        next[other] = i;
    }
    memset(x->data, 0, (size_t)tl_tensor_span(x));
    for (int64_t i = 0; i < lines; i++) ((int32_t *)x->data)[i * LINE] = next[i] * LINE;
    free(next);
    return true;
}

static bool setup(tl_case *c, tl_error *err) {
    const int64_t size = tl_attrs_int(tl_case_params(c), "size");
    tl_tensor like;
    if (!tl_tensor_init(&like, TL_I32, 1, &size, err)) return false;
    tl_tensor *x = tl_case_input(c, "x", &like, err);
    like.shape[0] = 1;
    tl_tensor *at = x ? tl_case_state(c, "at", &like, err) : NULL;
    if (!at || !link_lines(x, tl_case_seed(c), err)) return false;
    *(int32_t *)at->data = 0;
    c->cold_seconds = SLOWEST_LOAD_SECONDS * (double)tl_attrs_int(tl_case_params(c), "steps");
    const tl_op op = {sizeof op, "probe_chase", .inputs = {&x, 1}, .in_place = {&at, 1}};
    return tl_step_add(c, &op, err);
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    (void)err;
    const int32_t *next = tl_case_find(c, "x")->data;
    int32_t at = 0;
    for (int64_t left = tl_attrs_int(tl_case_params(c), "steps"); left > 0; left--) at = next[at];
    const int32_t *reached = tl_tensor_list_find(outputs, "at")->data;
    tl_verdict_measure(verdict, "elements", *reached != at, 0, NULL);
    return true;
}

const tl_probe_kind tl_probe_chase = {"f32", plan, setup, judge};
