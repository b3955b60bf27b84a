/* A model of any nodes, over the inputs x f32[2 to 8, 4] and i i64[3] and the buffer b, f32[4] of
 * zeros. It returns `out`. JSON is written with single quotes, and may have spare commas. */
#ifndef TL_PROGRAM_TESTS_SAMPLE_H
#define TL_PROGRAM_TESTS_SAMPLE_H

#include "engine/tests/device_rig.h"

#define VALUE(name) "{'as_tensor':{'name':'" name "'}}"
#define ARG(key, value) "{'name':'" key "','arg':" value "},"
#define NODE(out, op, args)                                                                        \
    "{'target':'torch.ops.aten." op "','inputs':[" args "],'outputs':[" VALUE(out) "]},"
#define UNARY(out, op, self) NODE(out, op, ARG("self", VALUE(self)))
#define BINARY(out, op, self, other) NODE(out, op, ARG("self", VALUE(self)) ARG("other", other))

tl_model *sample_load(const char *nodes);
void sample_replace_nodes(tl_model *model, const char *nodes);

/* Element n of x is n. */
typedef struct sample_inputs {
    float x[8 * 4];
    int64_t i[3];
    tl_tensor tensors[2], *list[2];
} sample_inputs;

tl_operands sample_inputs_make(sample_inputs *inputs, int64_t rows);

#endif
