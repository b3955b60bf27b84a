/* A file of samples/ gives the shape of the input x, the layers, and the graph's nodes as a .pt2
 * has them. A layer NAME has the parameters NAME_weight and NAME_bias; one without columns is a
 * normalisation. The graph's result is called out. */
#include "runners/workloads/graphs/program_samples.h"
#include "engine/base/random.h"
#include "engine/formats/convert/convert.h"
#include "engine/formats/json/access.h"
#include "runners/process/paths.h"
#include "runners/process/scratch.h"
#include <math.h>
#include <string.h>
#include <unistd.h>

static const double NORMALISATION_SPREAD = 0.1;

/* What the graphs of all samples have in common. */
static const char MODEL[] =
    "{\"schema_version\":{\"major\":8,\"minor\":20},\"range_constraints\":{\"s\":{\"min_val\":1}},"
    "\"graph_module\":{\"graph\":{\"inputs\":[],\"tensor_values\":{},\"nodes\":[],"
    "\"outputs\":[{\"as_tensor\":{\"name\":\"out\"}}]},\"signature\":{\"input_specs\":[],"
    "\"output_specs\":[{\"user_output\":{\"arg\":{\"as_tensor\":{\"name\":\"out\"}}}}]}}}";

enum {
    SCALAR_TYPE_FLOAT = 7,
    LAYOUT_STRIDED = 7
}; /* As the schema of torch.export numbers them. */

typedef struct writer {
    tl_output output;
    json_object *graph, *input_specs, *config; /* Parts of the trees that are written. */
    tl_random random;
} writer;

/* Returns {key: value}, which owns the value. */
static json_object *wrap(const char *key, json_object *value) {
    json_object *object = json_object_new_object();
    json_object_object_add(object, key, value);
    return object;
}

static json_object *fixed_size(int64_t size) { return wrap("as_int", json_object_new_int64(size)); }

static json_object *dynamic_size(int64_t hint) {
    json_object *expression = wrap("expr_str", json_object_new_string("Symbol('s')"));
    json_object_object_add(expression, "hint", fixed_size(hint));
    return wrap("as_expr", expression);
}

static json_object *name_object(const char *name) {
    return wrap("name", json_object_new_string(name));
}

/* Returns the description of an f32 tensor, which owns `sizes`. */
static json_object *describe(json_object *sizes) {
    json_object *record = wrap("dtype", json_object_new_int(SCALAR_TYPE_FLOAT));
    json_object_object_add(record, "layout", json_object_new_int(LAYOUT_STRIDED));
    json_object_object_add(record, "storage_offset", fixed_size(0));
    json_object_object_add(record, "sizes", sizes);
    const size_t rank = tl_json_length(sizes);
    if (rank > 2) return record; /* Only x can be, and an input's strides are not read. */
    json_object *strides = json_object_new_array();
    if (rank == 2) json_object_array_add(strides, json_object_get(tl_json_item(sizes, 1)));
    json_object_array_add(strides, fixed_size(1));
    json_object_object_add(record, "strides", strides);
    return record;
}

/* The graph takes over `spec` and `record`. */
static void add_input(writer *w, const char *name, json_object *spec, json_object *record) {
    json_object_array_add(tl_json_member(w->graph, "inputs"), wrap("as_tensor", name_object(name)));
    json_object_array_add(w->input_specs, spec);
    json_object_object_add(tl_json_member(w->graph, "tensor_values"), name, record);
}

static void add_x(writer *w, const json_object *shape) {
    json_object *sizes = json_object_new_array();
    for (size_t dim = 0; dim < tl_json_length(shape); dim++) {
        json_object *size = tl_json_item(shape, dim);
        const int64_t hint = tl_json_int(size, "dynamic");
        json_object_array_add(sizes,
                              hint ? dynamic_size(hint) : fixed_size(json_object_get_int64(size)));
    }
    json_object *spec = wrap("user_input", wrap("arg", wrap("as_tensor", name_object("x"))));
    add_input(w, "x", spec, describe(sizes));
}

static void declare_parameter(writer *w, const char *name, int64_t rows, int64_t columns) {
    json_object *sizes = json_object_new_array();
    json_object_array_add(sizes, fixed_size(rows));
    if (columns) json_object_array_add(sizes, fixed_size(columns));
    json_object *record = describe(sizes);

    json_object *entry = wrap("path_name", json_object_new_string(name));
    json_object_object_add(entry, "is_param", json_object_new_boolean(true));
    json_object_object_add(entry, "use_pickle", json_object_new_boolean(false));
    json_object_object_add(entry, "tensor_meta", json_object_get(record));
    json_object_object_add(w->config, name, entry);

    json_object *spec = wrap("arg", name_object(name));
    json_object_object_add(spec, "parameter_name", json_object_new_string(name));
    add_input(w, name, wrap("parameter", spec), record);
}

static bool write_values(writer *w, const char *name, int64_t count, double center, double spread,
                         tl_error *err) {
    char member[64];
    float chunk[4096];
    snprintf(member, sizeof member, "sample/data/weights/%s", name);
    tl_part *part = tl_output_add(&w->output, member, count * (int64_t)sizeof(float), err);
    for (int64_t left = count; part && left > 0; left -= (int64_t)TL_COUNT(chunk)) {
        const int64_t size = left < (int64_t)TL_COUNT(chunk) ? left : (int64_t)TL_COUNT(chunk);
        for (int64_t i = 0; i < size; i++)
            chunk[i] = (float)(center + spread * (2 * tl_random_unit(&w->random) - 1));
        if (!tl_output_append(&w->output, part, chunk, size * (int64_t)sizeof(float), err))
            return false;
    }
    return part;
}

/* Values are uniform within 1 / sqrt(columns), as nn.Linear starts. A normalisation's weights lie
 * around 1. */
static bool add_layer(writer *w, const json_object *layer, tl_error *err) {
    const int64_t rows = tl_json_int(layer, "rows"), columns = tl_json_int(layer, "columns");
    const double spread = columns ? 1 / sqrt((double)columns) : NORMALISATION_SPREAD;
    char weight[32], bias[32];
    snprintf(weight, sizeof weight, "%s_weight", tl_json_string(layer, "name"));
    snprintf(bias, sizeof bias, "%s_bias", tl_json_string(layer, "name"));
    declare_parameter(w, weight, rows, columns);
    declare_parameter(w, bias, rows, 0);
    return write_values(w, weight, columns ? rows * columns : rows, columns ? 0 : 1, spread, err) &&
           write_values(w, bias, rows, 0, spread, err);
}

static bool add_text(writer *w, const char *member, const char *text, tl_error *err) {
    if (!text) return tl_fail_memory(err);
    return tl_output_add_bytes(&w->output, member, text, strlen(text), err);
}

static bool write_members(writer *w, const json_object *sample, json_object *model,
                          json_object *weights, tl_error *err) {
    if (!add_text(w, "sample/archive_format", "pt2", err) ||
        !add_text(w, "sample/archive_version", "0", err) ||
        !add_text(w, "sample/data/constants/model_constants_config.json", "{\"config\":{}}", err))
        return false;
    const json_object *layers = tl_json_member(sample, "layers");
    for (size_t i = 0; i < tl_json_length(layers); i++)
        if (!add_layer(w, tl_json_item(layers, i), err)) return false;
    add_x(w, tl_json_member(sample, "x"));
    json_object_object_add(w->graph, "nodes", json_object_get(tl_json_member(sample, "nodes")));
    return add_text(w, "sample/data/weights/model_weights_config.json",
                    json_object_to_json_string_ext(weights, JSON_C_TO_STRING_PLAIN), err) &&
           add_text(w, "sample/models/model.json",
                    json_object_to_json_string_ext(model, JSON_C_TO_STRING_PLAIN), err);
}

static bool write_sample(const json_object *sample, const char *path, tl_error *err) {
    json_object *model = json_tokener_parse(MODEL);
    json_object *weights = wrap("config", json_object_new_object());
    writer w = {.graph = tl_json_at(model, "graph_module.graph", json_type_object),
                .input_specs =
                    tl_json_at(model, "graph_module.signature.input_specs", json_type_array),
                .config = tl_json_object(weights, "config"),
                .random = {1}};
    const bool ok = tl_output_open(&w.output, path, err) &&
                    write_members(&w, sample, model, weights, err) &&
                    tl_output_commit(&w.output, err);
    tl_output_close(&w.output);
    json_object_put(weights);
    json_object_put(model);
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

static bool make_sample(const char *name, const char *path, tl_error *err) {
    char file[64], source[PATH_MAX];
    snprintf(file, sizeof file, "programs/%s.json", name);
    json_object *sample = json_object_from_file(tl_path_shared(file, source));
    if (!sample) return tl_fail(err, TL_E_IO, "install Trueline again", "cannot read %s", source);
    bool ok = write_sample(sample, path, err);
    if (ok && tl_json_bool(sample, "mxfp4")) ok = quantize(path, err);
    json_object_put(sample);
    return ok;
}

bool tl_program_sample_path(const char *name, char path[PATH_MAX], tl_error *err) {
    snprintf(path, PATH_MAX, "%s", name);
    if (strpbrk(name, "./")) return true;
    char file[64];
    snprintf(file, sizeof file, "%s.pt2", name);
    if (!tl_scratch_path(file, path, err)) return false;
    return access(path, R_OK) == 0 || make_sample(name, path, err);
}
