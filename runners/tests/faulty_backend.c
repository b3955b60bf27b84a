/* A deliberately broken back end. It runs the reference's eigh, then commits the fault that the
 * variable FAULT names, but only for n = 5, so that its other cases show a run going on. Faults
 * named any-n-* strike at every size. */
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <trueline/backend.h>
#include <unistd.h>

typedef struct state {
    tl_device *device;
    tl_stream *stream;
    tl_plan *plan;
    const char *fault;
    long calls;
} state;

static bool commits(const state *s, const char *fault) { return strcmp(s->fault, fault) == 0; }

static bool prepare(tl_call *call, tl_error *err) {
    const tl_tensor *a = call->op->inputs.at[0];
    state *s = call->state = calloc(1, sizeof *s);
    if (!s) return tl_fail_memory(err);
    const char *fault = getenv("FAULT");
    s->fault = fault && (a->shape[a->rank - 1] == 5 || strstr(fault, "any-n")) ? fault : "";
    if (commits(s, "unsupported"))
        return tl_fail(err, TL_E_UNSUPPORTED, "", "five is not supported");
    return tl_device_open_named("reference", &s->device, err) &&
           tl_stream_create(s->device, &s->stream, err) &&
           tl_plan_create(s->device, call->op, &s->plan, err);
}

static void spoil(const tl_op *op, const state *s) {
    const tl_tensor *w = op->outputs.at[TL_EIGH_W], *v = op->outputs.at[TL_EIGH_V];
    float *values = tl_tensor_address(w), *vectors = tl_tensor_address(v);
    float *last_value = &values[tl_tensor_elements(w) - 1];
    if (commits(s, "last-value") || (commits(s, "late") && s->calls > 1)) *last_value *= 1.001f;
    if (commits(s, "last-vector")) vectors[tl_tensor_elements(v) - 1] += 0.001f;
    if (commits(s, "nan")) vectors[tl_tensor_elements(v) / 2] = NAN;
    if (commits(s, "partly-unwritten")) memset(last_value, 0xff, sizeof *last_value);
    if (commits(s, "wobble") && s->calls > 1) *last_value = nextafterf(*last_value, INFINITY);
    if (commits(s, "last-bit")) *last_value = nextafterf(*last_value, INFINITY);
    if (commits(s, "overrun")) last_value[1] = 0;
    if (commits(s, "changes-input")) ((float *)tl_tensor_address(op->inputs.at[0]))[1] = 7;
}

/* A matrix whose corner is above 0.98 spoils its own last eigenvalue or, as if they shared a vector
 * register, that of a next one whose corner is below -0.5. */
static void spoil_by_input(const tl_op *op, bool of_neighbour) {
    const tl_tensor *a = op->inputs.at[0];
    const float *corners = tl_tensor_address(a);
    float *values = tl_tensor_address(op->outputs.at[TL_EIGH_W]);
    const int64_t n = a->shape[a->rank - 1];
    for (int64_t i = of_neighbour; n >= 3 && i < tl_tensor_batch_count(a, a->rank - 2); i++)
        if (corners[(i - of_neighbour) * n * n] > 0.98f &&
            (!of_neighbour || corners[i * n * n] < -0.5f))
            values[i * n + n - 1] += 1;
}

static bool launch(const tl_call *call, tl_error *err) {
    state *s = call->state;
    s->calls++;
    if (commits(s, "crash")) {
        signal(SIGSEGV, SIG_DFL);
        raise(SIGSEGV);
    }
    static volatile char hoard[16 << 20];
    for (size_t i = 0; s->calls == 1 && commits(s, "hoard") && i < sizeof hoard; i += 4096)
        hoard[i]++;
    if (commits(s, "slow")) usleep(2000);
    if (commits(s, "exit")) _exit(0);
    if (commits(s, "killed")) raise(SIGKILL);
    if (commits(s, "hang-with-child")) (void)!fork();
    while (commits(s, "hang") || commits(s, "hang-with-child")) pause();
    if (commits(s, "error")) return tl_fail(err, TL_E_DEVICE, "", "the device caught fire");
    if (commits(s, "chatter") && s->calls == 1) puts("{\"status\": \"debugging\"}");
    if (commits(s, "unwritten") || (commits(s, "only-once") && s->calls > 1)) return true;
    if (!tl_plan_launch(s->plan, s->stream, err)) return false;
    spoil(call->op, s);
    if (commits(s, "any-n-corner") || commits(s, "any-n-neighbour"))
        spoil_by_input(call->op, commits(s, "any-n-neighbour"));
    return true;
}

static void release(tl_call *call) {
    state *s = call->state;
    if (!s) return;
    tl_plan_destroy(s->plan);
    tl_stream_destroy(s->stream);
    tl_device_close(s->device);
    free(s);
}

const tl_backend *tl_backend_entry(void) {
    static const tl_kernel eigh = {sizeof eigh, "eigh", prepare, launch, release};
    static const tl_kernel *const kernels[] = {&eigh, NULL};
    static const tl_backend table = {sizeof table, TL_BACKEND_ABI, "faulty", "broken on purpose",
                                     .kernels = kernels};
    return &table;
}
