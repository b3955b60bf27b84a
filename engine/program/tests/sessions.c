#include "engine/program/lowering/document.h"
#include "engine/program/model/truth.h"
#include "sample.h"
#include <stdio.h>

#define DEVICES "reference cpu opencl cuda hip level-zero"

typedef struct trial {
    const device_rig *rig;
    tl_model *model;
    tl_session *session;
    sample_inputs inputs;
    float out[8 * 4];
} trial;

static void begin(trial *t, const device_rig *rig, const char *nodes, tl_mode mode,
                  tl_stance stance) {
    *t = (trial){rig, .model = sample_load(nodes)};
    MUST(tl_session_create(t->model, rig->device, mode, stance, &t->session, &err));
}

static tl_binding *call(trial *t, int64_t rows) {
    tl_binding *binding;
    MUST(tl_session_run(t->session, t->rig->stream, sample_inputs_make(&t->inputs, rows), &binding,
                        &err));
    const tl_tensor *output = tl_binding_output(binding, 0);
    tl_tensor host;
    MUST(tl_tensor_init(&host, TL_F32, output->rank, output->shape, &err));
    host.data = t->out;
    MUST(tl_stream_copy(t->rig->stream, &host, output, &err));
    return binding;
}

static void end(trial *t) {
    tl_session_destroy(t->session);
    tl_model_free(t->model);
}

static const char counter[] =
    BINARY("c", "add_.Tensor", "b", "{'as_int':1}") BINARY("out", "mul.Tensor", "x", VALUE("c"));

DEVICE_TEST(sessions, each_shape_is_captured_once_and_shares_the_buffers, DEVICES) {
    trial t;
    begin(&t, rig, counter, TL_MODE_GRAPH, TL_STANCE_FAIL_ON_BREAK);
    const tl_binding *two = call(&t, 2), *five = call(&t, 5);
    cr_assert(two != five && t.out[19] == 19 * 2);
    cr_assert(tl_binding_describe(two)->graph && tl_binding_describe(five)->graph);
    cr_assert(call(&t, 2) == two && t.out[7] == 7 * 3);
    MUST(tl_session_reset(t.session, rig->stream, &err));
    cr_assert(call(&t, 5) == five && t.out[19] == 19);
    end(&t);
}

Test(sessions, only_operators_that_write_give_a_model_state) {
    tl_model *writing = sample_load(counter),
             *pure = sample_load(UNARY("out", "to.dtype_layout", "x"));
    cr_assert(tl_model_has_state(writing) && !tl_model_has_state(pure));
    tl_model_free(writing);
    tl_model_free(pure);
}

DEVICE_TEST(sessions, a_stance_runs_later_shapes_eagerly, "cpu") {
    trial t;
    begin(&t, rig, counter, TL_MODE_GRAPH, TL_STANCE_EAGER_ON_RECAPTURE);
    cr_assert(tl_binding_describe(call(&t, 2))->graph);
    cr_assert(!tl_binding_describe(call(&t, 3))->graph && t.out[11] == 11 * 2);
    cr_assert(tl_binding_describe(call(&t, 2))->graph);
    end(&t);
}

DEVICE_TEST(sessions, constant_work_is_done_once_and_unused_work_never, "cpu") {
    trial t;
    begin(&t, rig,
          UNARY("e", "exp.default", "b") UNARY("s", "sum.default", "e")
              UNARY("unused", "sin.default", "x") BINARY("out", "add.Tensor", "x", VALUE("s")),
          TL_MODE_EAGER, TL_STANCE_ALLOW_BREAKS);
    const tl_binding_info *info = tl_binding_describe(call(&t, 2));
    cr_assert(info->constant_operations == 2 && info->operations == 1 && !info->graph);
    call(&t, 2);
    cr_assert(t.out[5] == 5 + 4);
    end(&t);
}

DEVICE_TEST(sessions, a_long_chain_reuses_memory_and_fuses, "cpu") {
    enum { LINKS = 100 };
    static char nodes[LINKS * 400] = UNARY("v0", "clone.default", "x");
    for (int i = 0; i < LINKS; i++)
        sprintf(nodes + strlen(nodes), BINARY("v%d", "add.Tensor", "v%d", "{'as_int':1}"), i,
                i + 1);
    sprintf(nodes + strlen(nodes), UNARY("out", "neg.default", "v%d"), LINKS);
    for (tl_mode mode = TL_MODE_GRAPH; mode <= TL_MODE_EAGER; mode++) {
        trial t;
        begin(&t, rig, nodes, mode, TL_STANCE_ALLOW_BREAKS);
        const tl_binding_info *info = tl_binding_describe(call(&t, 8));
        cr_assert(t.out[31] == -31 - LINKS && info->peak_bytes <= 4 * 512);
        cr_assert(mode == TL_MODE_EAGER ? info->operations == LINKS + 2 : info->operations < 10);
        end(&t);
    }
}

DEVICE_TEST(sessions, an_index_out_of_range_fails_that_call_alone, DEVICES) {
    trial t;
    begin(&t, rig,
          NODE("out", "index.Tensor",
               ARG("self", VALUE("x")) ARG("indices", "{'as_tensors':[{'name':'i'}]}")),
          TL_MODE_GRAPH, TL_STANCE_FAIL_ON_BREAK);
    const int64_t wrong[] = {3, -4, INT64_MAX, INT64_MIN, INT64_C(1) << 32};
    for (size_t n = 0; n < TL_COUNT(wrong); n++) {
        const tl_operands inputs = sample_inputs_make(&t.inputs, 3);
        tl_binding *binding;
        tl_error why;
        t.inputs.i[1] = wrong[n];
        cr_assert(!tl_session_run(t.session, rig->stream, inputs, &binding, &why));
        cr_assert(strstr(why.cause, "aten.index.Tensor): an index is out of range"), "%s",
                  why.cause);
        call(&t, 3);
        cr_assert(t.out[0] == 4 && t.out[4] == 0 && t.out[8] == 8);
    }
    end(&t);
}

/* The sum of 8 copies of x, times 32 filters that are each b. */
/* clang-format off */
static const char layer[] =
    NODE("w", "expand.default", ARG("self", VALUE("b")) ARG("size", "{'as_ints':[32,4]}"))
    NODE("r", "repeat.default", ARG("self", VALUE("x")) ARG("repeats", "{'as_ints':[8,1]}"))
    NODE("y", "linear.default", ARG("input", VALUE("r")) ARG("weight", VALUE("w")))
    UNARY("out", "sum.default", "y");

/* The same sum by a convolution, and then a batch norm that adds b to its 4 channels. */
static const char filter[] =
    NODE("e", "expand.default", ARG("self", VALUE("b")) ARG("size", "{'as_ints':[4,4]}"))
    NODE("w", "unsqueeze.default", ARG("self", VALUE("e")) ARG("dim", "{'as_int':2}"))
    NODE("image", "unsqueeze.default", ARG("self", VALUE("x")) ARG("dim", "{'as_int':2}"))
    NODE("y", "conv1d.default", ARG("input", VALUE("image")) ARG("weight", VALUE("w")))
    UNARY("one", "ones_like.default", "b")
    UNARY("zero", "zeros_like.default", "b")
    NODE("n", "_native_batch_norm_legit_no_training.default",
         ARG("input", VALUE("y")) ARG("weight", VALUE("one")) ARG("bias", VALUE("b"))
         ARG("running_mean", VALUE("zero")) ARG("running_var", VALUE("one"))
         ARG("momentum", "{'as_float':0.1}") ARG("eps", "{'as_float':0.0}"))
    UNARY("out", "sum.default", "n");
/* clang-format on */

DEVICE_TEST(sessions, a_weight_is_packed_once_for_all_shapes, "cpu") {
    trial t;
    begin(&t, rig, layer, TL_MODE_GRAPH, TL_STANCE_ALLOW_BREAKS);
    tl_tensor stored;
    MUST(tl_pt2_tensor_load(t.model->stored, "b", &stored, &err));
    float *b = tl_tensor_address(&stored);
    b[1] = 1;
    call(&t, 2);
    cr_assert_eq(t.out[0], 8 * 32 * (1 + 5));
    b[1] = 0; /* A second packing would see this. */
    call(&t, 3);
    cr_assert_eq(t.out[0], 8 * 32 * (1 + 5 + 9));
    end(&t);
}

DEVICE_TEST(sessions, each_launch_reads_exposed_weights_anew, "reference cpu") {
    const struct {
        const char *nodes;
        float factor; /* The output over b[1]. */
    } programs[] = {{layer, 8 * 32 * (1 + 5)}, {filter, 4 * (1 + 5) + 2}};
    for (size_t i = 0; i < TL_COUNT(programs); i++) {
        trial t = {rig, .model = sample_load(programs[i].nodes)};
        tl_tensor stored;
        MUST(tl_pt2_tensor_load(tl_model_expose_weights(t.model), "b", &stored, &err));
        MUST(tl_session_create(t.model, rig->device, TL_MODE_GRAPH, TL_STANCE_ALLOW_BREAKS,
                               &t.session, &err));
        for (int value = 1; value <= 3; value++) {
            ((float *)tl_tensor_address(&stored))[1] = (float)value;
            call(&t, 2);
            cr_assert_float_eq(t.out[0], programs[i].factor * (float)value, 1e-3);
        }
        end(&t);
    }
}
