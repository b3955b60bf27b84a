#include "sample.h"
#include "engine/formats/tensors/output.h"
#include "engine/program/lowering/document.h"
#include <stdio.h>
#include <unistd.h>

#define FOUR "{'as_int':4}"
#define GRAPH                                                                                      \
    "{'schema_version':{'major':8},'range_constraints':{'s':{'min_val':2,'max_val':8}},"           \
    "'graph_module':{'signature':{'output_specs':[{'user_output':{}}],'input_specs':["             \
    "{'buffer':{'arg':{'name':'b'},'buffer_name':'b'}},{'user_input':{}},{'user_input':{}}]},"     \
    "'graph':{'inputs':[" VALUE("b") "," VALUE("x") "," VALUE("i") "],'outputs':[" VALUE(          \
        "out") "],'tensor_values':{'i':{'dtype':5,'sizes':[{'as_int':3}]},"                        \
               "'x':{'dtype':7,'sizes':[{'as_expr':{'expr_str':'Symbol(s)'}}," FOUR                \
               "]}},'nodes':[%s]}}}"
#define WEIGHTS                                                                                    \
    "{'config':{'b':{'path_name':'b','is_param':false,'use_pickle':false,'tensor_meta':{"          \
    "'dtype':7,'layout':7,'storage_offset':{'as_int':0},'sizes':[" FOUR "],"                       \
    "'strides':[{'as_int':1}]}}}}"

static json_object *parse(const char *format, const char *nodes) {
    char *text;
    cr_assert(asprintf(&text, format, nodes) > 0);
    for (char *quote = text; (quote = strchr(quote, '\''));) *quote = '"';
    json_object *value = json_tokener_parse(text);
    cr_assert(value, "%s", text);
    free(text);
    return value;
}

static void add(tl_output *output, const char *member, const char *text) {
    MUST(tl_output_add_bytes(output, member, text, strlen(text), &err));
}

static void add_json(tl_output *output, const char *member, json_object *value) {
    add(output, member, json_object_to_json_string(value));
    json_object_put(value);
}

tl_model *sample_load(const char *nodes) {
    char path[] = TL_BUILD_DIR "/sample-XXXXXX";
    close(mkstemp(path));
    tl_output output;
    MUST(tl_output_open(&output, path, &err));
    add(&output, "m/archive_format", "pt2");
    add(&output, "m/archive_version", "0");
    add(&output, "m/data/weights/b", "");
    add(&output, "m/data/constants/model_constants_config.json", "{\"config\":{}}");
    add_json(&output, "m/data/weights/model_weights_config.json", parse("%s", WEIGHTS));
    add_json(&output, "m/models/model.json", parse(GRAPH, nodes));
    MUST(tl_output_commit(&output, &err));
    tl_output_close(&output);
    tl_model *model;
    MUST(tl_model_load(path, &model, &err));
    unlink(path);
    return model;
}

void sample_replace_nodes(tl_model *model, const char *nodes) {
    json_object_object_add(model->graph, "nodes", parse("[%s]", nodes));
}

tl_operands sample_inputs_make(sample_inputs *inputs, int64_t rows) {
    *inputs = (sample_inputs){.i = {1, 0, -1}, .list = {&inputs->tensors[0], &inputs->tensors[1]}};
    for (size_t n = 0; n < TL_COUNT(inputs->x); n++) inputs->x[n] = (float)n;
    MUST(tl_tensor_init(&inputs->tensors[0], TL_F32, 2, (int64_t[]){rows, 4}, &err));
    MUST(tl_tensor_init(&inputs->tensors[1], TL_I64, 1, (int64_t[]){3}, &err));
    inputs->tensors[0].data = inputs->x;
    inputs->tensors[1].data = inputs->i;
    return (tl_operands){inputs->list, 2};
}
