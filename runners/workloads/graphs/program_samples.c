#include "runners/workloads/graphs/program_samples.h"
#include "engine/base/random.h"
#include "engine/formats/convert/convert.h"
#include "engine/formats/json/parse.h"
#include "runners/process/scratch.h"
#include <math.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are strings that join. */
/* Pieces of a graph's JSON. Each ends in a comma, which json-c allows before a closing bracket. */
#define NAMED(name) "{\"name\":\"" name "\"},"
#define VALUE(name) "{\"as_tensor\":{\"name\":\"" name "\"}},"
#define ARG(key, value) "{\"name\":\"" key "\",\"arg\":" value "},"
#define TENSOR(key, name) ARG(key, VALUE(name))
#define PLAIN(key, kind, ...) ARG(key, "{\"as_" kind "\":" #__VA_ARGS__ "}")
#define CALL(target, outputs, args)                                                                \
    "{\"target\":\"torch.ops." target "\",\"inputs\":[" args "],\"outputs\":[" outputs "]},"
#define ATEN(out, op, self, args) CALL("aten." op, VALUE(out), TENSOR("self", self) args)
#define LAYER(out, op, in, layer, args)                                                            \
    CALL("aten." op ".default", VALUE(out),                                                        \
         TENSOR("input", in) TENSOR("weight", layer "_weight") TENSOR("bias", layer "_bias") args)
#define LINEAR(out, in, layer) LAYER(out, "linear", in, layer, "")
#define SWAP(out, in)                                                                              \
    ATEN(out, "transpose.int", in, PLAIN("dim0", "int", 1) PLAIN("dim1", "int", 2))
#define MATMUL(out, a, b) ATEN(out, "matmul.default", a, TENSOR("other", b))

#define OPERANDS(each) each("h") each("a_weight") each("a_bias") each("b_weight") each("b_bias")
#define BRANCH(layer, activation)                                                                  \
    ARG("", "{\"as_graph\":{\"graph\":{\"inputs\":[" OPERANDS(VALUE) "],\"outputs\":[" VALUE("z")  \
            "],\"nodes\":[" LINEAR("y", "h", layer) ATEN("z", activation, "y", "") "]}}}")

static const char mlp_cond[] =
    LINEAR("l", "x", "in") ATEN("h", "relu.default", "l", "")
    ATEN("s", "sum.default", "x", "") ATEN("p", "gt.Scalar", "s", PLAIN("other", "int", 0))
    CALL("higher_order.cond", VALUE("out"),
         TENSOR("", "p") BRANCH("a", "gelu.default") BRANCH("b", "tanh.default")
         ARG("", "{\"as_tensors\":[" OPERANDS(NAMED) "]}"));

/* x (x'x / 64 + 0.001 I)^(-1/2), which does not depend on the eigenvectors' signs. */
static const char whitening[] =
    ATEN("xt", "mT.default", "x", "") MATMUL("gram", "xt", "x")
    ATEN("cov", "mul.Tensor", "gram", PLAIN("other", "float", 0.015625))
    CALL("aten.eye.default", VALUE("eye"), PLAIN("n", "int", 16))
    ATEN("damped", "add.Tensor", "cov", TENSOR("other", "eye") PLAIN("alpha", "float", 0.001))
    CALL("aten.linalg_eigh.default", VALUE("w") VALUE("v"), TENSOR("self", "damped"))
    ATEN("r", "rsqrt.default", "w", "")
    ATEN("row", "unsqueeze.default", "r", PLAIN("dim", "int", -2))
    ATEN("scaled", "mul.Tensor", "v", TENSOR("other", "row")) ATEN("vt", "mT.default", "v", "")
    MATMUL("root", "scaled", "vt") MATMUL("out", "x", "root");

static const char mlp[] =
    LINEAR("l", "x", "up") ATEN("h", "gelu.default", "l", "") LINEAR("out", "h", "down");

#define NORM(out, in, layer, width)                                                                \
    LAYER(out, "layer_norm", in, layer, PLAIN("normalized_shape", "ints", [width]))
#define HEADS(name, heads)                                                                         \
    ATEN(name "1", "view.default", name "0", PLAIN("size", "ints", [1, -1, heads, 64]))            \
    SWAP(name, name "1")
#define GPT2_BLOCK(width, heads)                                                                   \
    NORM("n1", "x", "ln1", width) LINEAR("qkv", "n1", "qkv")                                       \
    CALL("aten.split.Tensor", "{\"as_tensors\":[" NAMED("q0") NAMED("k0") NAMED("v0") "]}",        \
         TENSOR("self", "qkv") PLAIN("split_size", "int", width) PLAIN("dim", "int", 2))           \
    HEADS("q", heads) HEADS("k", heads) HEADS("v", heads)                                          \
    CALL("aten.scaled_dot_product_attention.default", VALUE("a"),                                  \
         TENSOR("query", "q") TENSOR("key", "k") TENSOR("value", "v")                              \
         PLAIN("is_causal", "bool", true))                                                         \
    SWAP("at", "a") ATEN("all", "reshape.default", "at", PLAIN("shape", "ints", [1, -1, width]))   \
    LINEAR("o", "all", "proj") ATEN("r", "add.Tensor", "x", TENSOR("other", "o"))                  \
    NORM("n2", "r", "ln2", width) LINEAR("l", "n2", "up")                                          \
    ATEN("h", "gelu.default", "l", PLAIN("approximate", "string", "tanh"))                         \
    LINEAR("m", "h", "down") ATEN("out", "add.Tensor", "r", TENSOR("other", "m"))
#define GPT2_LAYERS(w)                                                                             \
    {{"ln1", w, 0}, {"qkv", 3 * (w), w}, {"proj", w, w}, {"ln2", w, 0}, {"up", 4 * (w), w},        \
     {"down", w, 4 * (w)}}
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

typedef struct layer {
    const char *name;
    int64_t rows, columns; /* Of its weight; a normalisation has no columns. */
} layer;

typedef struct sample {
    const char *name, *nodes;
    int64_t input[4]; /* The shape of x, ending with 0. A negative size is dynamic. */
    layer layers[7];
    bool is_mx;
} sample;

static const sample samples[] = {
    {"mlp-cond", mlp_cond, {-8, 64}, .layers = {{"in", 64, 64}, {"a", 64, 64}, {"b", 64, 64}}},
    {"whitening", whitening, .input = {-64, 64, 16}},
    {"mx-mlp", mlp, {-1, 768}, {{"up", 3072, 768}, {"down", 768, 3072}}, .is_mx = true},
    {"gpt2-tiny", GPT2_BLOCK(128, 2), {1, -32, 128}, .layers = GPT2_LAYERS(128)},
    {"gpt2-block", GPT2_BLOCK(768, 12), {1, -128, 768}, .layers = GPT2_LAYERS(768)}};

typedef struct writer {
    tl_output output;
    tl_string_buffer inputs, specs, records, config;
    tl_random random;
} writer;

static void add_sizes(tl_string_buffer *text, const char *key, const int64_t *sizes, int rank) {
    tl_string_add(text, "\"%s\":[", key);
    for (int dim = 0; dim < rank; dim++)
        if (sizes[dim] > 0)
            tl_string_add(text, "{\"as_int\":%lld},", (long long)sizes[dim]);
        else
            tl_string_add(
                text, "{\"as_expr\":{\"expr_str\":\"Symbol('s')\",\"hint\":{\"as_int\":%lld}}},",
                (long long)-sizes[dim]);
    tl_string_add(text, "],");
}

static void add_record(tl_string_buffer *text, const char *key, const int64_t *shape, int rank) {
    const int64_t strides[] = {shape[rank - 1], 1};
    tl_string_add(text, "\"%s\":{\"dtype\":7,\"layout\":7,\"storage_offset\":{\"as_int\":0},", key);
    add_sizes(text, "sizes", shape, rank);
    if (rank <= 2) add_sizes(text, "strides", strides + 2 - rank, rank);
    tl_string_add(text, "},");
}

static bool write_values(writer *w, const char *name, int64_t count, double center, double spread,
                         tl_error *err) {
    char member[64];
    float chunk[4096];
    snprintf(member, sizeof member, "sample/data/weights/%s", name);
    tl_part *part = tl_output_add(&w->output, member, count * (int64_t)sizeof(float), err);
    for (int64_t left = count, size; part && left > 0; left -= size) {
        size = left < (int64_t)TL_COUNT(chunk) ? left : (int64_t)TL_COUNT(chunk);
        for (int64_t i = 0; i < size; i++)
            chunk[i] = (float)(center + spread * (2 * tl_random_unit(&w->random) - 1));
        if (!tl_output_append(&w->output, part, chunk, size * (int64_t)sizeof(float), err))
            return false;
    }
    return part;
}

/* Uniform within 1 / sqrt(columns), as nn.Linear starts. */
static bool add_parameter(writer *w, const layer *each, bool is_bias, tl_error *err) {
    char name[32];
    snprintf(name, sizeof name, "%s_%s", each->name, is_bias ? "bias" : "weight");
    const int64_t shape[] = {each->rows, each->columns};
    const int rank = is_bias || !each->columns ? 1 : 2;
    tl_string_add(&w->inputs, VALUE("%s"), name);
    tl_string_add(&w->specs, "{\"parameter\":{\"arg\":" NAMED("%s") "\"parameter_name\":\"%s\"}},",
                  name, name);
    add_record(&w->records, name, shape, rank);
    tl_string_add(&w->config,
                  "\"%s\":{\"path_name\":\"%s\",\"is_param\":true,\"use_pickle\":false,", name,
                  name);
    add_record(&w->config, "tensor_meta", shape, rank);
    tl_string_add(&w->config, "},");
    return write_values(w, name, rank == 2 ? shape[0] * shape[1] : shape[0],
                        !is_bias && !each->columns,
                        each->columns ? 1 / sqrt((double)each->columns) : 0.1, err);
}

/* Writes `text` without its spare commas, and clears it. */
static bool add_json(writer *w, const char *member, tl_string_buffer *text, tl_error *err) {
    bool ok = tl_string_check(text, err);
    json_object *parsed = ok ? json_tokener_parse(text->at) : NULL;
    const char *strict = json_object_to_json_string_ext(parsed, JSON_C_TO_STRING_PLAIN);
    ok = ok && ((parsed && strict) || tl_fail_memory(err)) &&
         tl_output_add_bytes(&w->output, member, strict, strlen(strict), err);
    json_object_put(parsed);
    tl_string_clear(text);
    return ok;
}

static bool add_graph(writer *w, const sample *s, tl_error *err) {
    int rank = 0;
    while (s->input[rank]) rank++;
    tl_string_add(&w->inputs, VALUE("x"));
    tl_string_add(&w->specs, "{\"user_input\":{\"arg\":" VALUE("x") "}}");
    add_record(&w->records, "x", s->input, rank);
    if (!tl_string_check(&w->inputs, err) || !tl_string_check(&w->specs, err) ||
        !tl_string_check(&w->records, err))
        return false;
    tl_string_buffer text = {0};
    tl_string_add(&text,
                  "{\"schema_version\":{\"major\":8,\"minor\":20},"
                  "\"range_constraints\":{\"s\":{\"min_val\":1}},\"graph_module\":{"
                  "\"graph\":{\"inputs\":[%s],\"tensor_values\":{%s},\"nodes\":[%s],"
                  "\"outputs\":[" VALUE("out") "]},\"signature\":{\"input_specs\":[%s],"
                                               "\"output_specs\":[{\"user_output\":{\"arg\":" VALUE(
                                                   "out") "}}]}}}",
                  w->inputs.at, w->records.at, s->nodes, w->specs.at);
    return add_json(w, "sample/models/model.json", &text, err);
}

static bool write_members(writer *w, const sample *s, tl_error *err) {
    static const char *const fixed[][2] = {
        {"sample/archive_format", "pt2"},
        {"sample/archive_version", "0"},
        {"sample/data/constants/model_constants_config.json", "{\"config\":{}}"}};
    for (size_t i = 0; i < TL_COUNT(fixed); i++)
        if (!tl_output_add_bytes(&w->output, fixed[i][0], fixed[i][1], strlen(fixed[i][1]), err))
            return false;
    tl_string_add(&w->config, "{\"config\":{");
    for (const layer *each = s->layers; each->name; each++)
        if (!add_parameter(w, each, false, err) || !add_parameter(w, each, true, err)) return false;
    tl_string_add(&w->config, "}}");
    return add_json(w, "sample/data/weights/model_weights_config.json", &w->config, err) &&
           add_graph(w, s, err);
}

static bool write_sample(const sample *s, const char *path, tl_error *err) {
    writer w = {.random = {1}};
    const bool ok = tl_output_open(&w.output, path, err) && write_members(&w, s, err) &&
                    tl_output_commit(&w.output, err);
    tl_output_close(&w.output);
    tl_string_buffer *drafts[] = {&w.inputs, &w.specs, &w.records, &w.config};
    for (size_t i = 0; i < TL_COUNT(drafts); i++) tl_string_clear(drafts[i]);
    return ok;
}

static bool go_on(void *context, const char *name, int64_t done, int64_t total) {
    (void)context, (void)name, (void)done, (void)total;
    return true;
}

static void ignore_job(void *context, const tl_convert_job *job) { (void)context, (void)job; }

static void ignore_text(void *context, const char *text) { (void)context, (void)text; }

static bool quantize(const char *path, tl_error *err) {
    tl_conversion conversion = {path,
                                path,
                                .quantize = true,
                                .format = TL_MXFP4,
                                .keep = (const char *const[]){NULL},
                                .progress = go_on,
                                .report = ignore_job,
                                .warn = ignore_text};
    const bool ok =
        tl_device_open_named("cpu", &conversion.device, err) && tl_convert(&conversion, err);
    if (conversion.device) tl_device_close(conversion.device);
    if (!ok) unlink(path);
    return ok;
}

bool tl_program_sample_path(const char *name, char path[PATH_MAX], tl_error *err) {
    const sample *s = samples;
    while (s < samples + TL_COUNT(samples) && strcmp(s->name, name) != 0) s++;
    snprintf(path, PATH_MAX, "%s", name);
    if (s == samples + TL_COUNT(samples)) return true;
    char file[64];
    snprintf(file, sizeof file, "%s.pt2", name);
    return tl_scratch_path(file, path, err) &&
           (access(path, R_OK) == 0 ||
            (write_sample(s, path, err) && (!s->is_mx || quantize(path, err))));
}
