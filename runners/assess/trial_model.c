#include "runners/assess/trial_model.h"
#include "engine/base/element.h"
#include "engine/formats/convert/convert.h"
#include "engine/formats/folder/layers.h"
#include "engine/program/model/truth.h"
#include "results/base/array.h"
#include "runners/case/accuracy.h"
#include "runners/host/progress.h"
#include "runners/process/interrupt.h"
#include <math.h>
#include <omp.h>
#include <string.h>

static const tl_tensor *original_output(const tl_trial_model *model) {
    return tl_tensor_list_at(model->tensors->outputs, 0);
}

/* Leaves the first output in `*output`, which lasts until the next run. */
static bool run(tl_trial_model *model, const tl_tensor **output, tl_error *err) {
    if (tl_interrupted()) return tl_fail(err, TL_E_IO, "", "interrupted");
    const tl_program_call *call = &model->call;
    for (size_t i = 0; i < call->input_count; i++)
        call->input_list[i] = tl_tensor_list_at(model->tensors->inputs, i);
    tl_binding *binding;
    if (!tl_session_reset(model->session, model->stream, err) ||
        !tl_session_run(model->session, model->stream,
                        (tl_operands){call->input_list, call->input_count}, &binding, err))
        return false;
    *output = tl_binding_output(binding, 0);
    return true;
}

typedef struct listing {
    tl_trial_model *model;
    bool is_out_of_memory;
} listing;

/* A language model's layers are those that its folder could have as MX, so that a recipe does the
 * same to both. */
static bool is_layer(const tl_trial_model *model, const tl_convert_job *job) {
    if (!job->changes || job->from.scales || job->from.data->dtype == TL_F64) return false;
    return !model->is_language_model || !tl_layer_why_kept(&job->from);
}

static void add_job(void *context, const tl_convert_job *job) {
    listing *list = context;
    tl_trial_model *model = list->model;
    if (job->twin) return;
    if (!is_layer(model, job)) {
        model->other_bytes += tl_item_bytes(&job->from);
        return;
    }
    tl_trial_layer *layer = tl_append(&model->layers, &model->layer_count, sizeof *layer);
    list->is_out_of_memory |= !layer;
    if (!layer) return;
    *layer = (tl_trial_layer){.name = strdup(job->from.name),
                              .weights = tl_entry_elements(job->from.data),
                              .format = TL_KEPT};
    list->is_out_of_memory |= !layer->name;
    for (tl_mx_format format = 0; format < TL_KEPT; format++)
        layer->bytes[format] = tl_item_bytes_as_mx(&job->from, format);
    layer->bytes[TL_KEPT] = tl_item_bytes(&job->from);
}

static bool go_on(void *context, const char *name, int64_t done, int64_t total) {
    (void)context, (void)name, (void)done, (void)total;
    return !tl_interrupted();
}

static void warn(void *context, const char *text) {
    (void)context;
    tl_progress_say(&(tl_progress){0}, "warning: %s", text);
}

static bool find_layers(tl_trial_model *model, const tl_trial_model_request *request,
                        tl_error *err) {
    listing list = {.model = model};
    tl_conversion plan = {.in = request->file,
                          .quantize = true,
                          .format = TL_MXFP4,
                          .keep = request->keep,
                          .device = model->device,
                          .context = &list,
                          .progress = go_on,
                          .report = add_job,
                          .warn = warn};
    if (!tl_convert(&plan, err)) return false;
    if (list.is_out_of_memory) return tl_fail_memory(err);
    return model->layer_count > 0 ||
           tl_fail(err, TL_E_INPUT,
                   "give the unquantized model; 'trueline convert' says why it keeps a tensor",
                   "%s has no weight that can be quantized", request->file);
}

static bool check_output(const tl_trial_model *model, tl_error *err) {
    const tl_tensor *output = original_output(model);
    if (tl_is_exact(output->dtype))
        return tl_fail(err, TL_E_INPUT, "export a program that returns its scores or logits first",
                       "its first output is %s, which cannot show a small damage",
                       tl_dtype_name(output->dtype));
    return tl_root_mean_square(output) > 0 ||
           tl_fail(err, TL_E_INPUT, "give real inputs", "its first output is all zeros or NaN");
}

static bool load(tl_trial_model *model, const tl_trial_model_request *request, tl_error *err) {
    tl_program_call *call = &model->call;
    if (!tl_program_call_open(call, request->file, err) ||
        !tl_program_call_take_layouts(call, request->inputs, err) ||
        !tl_program_call_describe(call, err) || !tl_pt2_open(request->file, &model->original, err))
        return false;
    if (tl_pt2_model_count(model->original) > 1)
        return tl_fail(err, TL_E_INPUT, "save the one to assess by itself",
                       "%s holds several models", request->file);
    model->tensors = tl_case_new(NULL, 0, err);
    return model->tensors &&
           tl_program_call_add(call, model->tensors, "graph", "allow_breaks", request->inputs, err);
}

bool tl_trial_model_open(tl_trial_model *model, const tl_trial_model_request *request,
                         tl_error *err) {
    model->rule = request->rule;
    if (!load(model, request, err) || !tl_device_open_named("cpu", &model->device, err))
        return false;
    tl_device_set_threads(model->device, request->threads);
    omp_set_num_threads(request->threads);
    model->weights = tl_model_expose_weights(model->call.model);
    const tl_tensor *output;
    if (!tl_stream_create(model->device, &model->stream, err) ||
        !tl_session_create(model->call.model, model->device, TL_MODE_GRAPH, TL_STANCE_ALLOW_BREAKS,
                           &model->session, err) ||
        !run(model, &output, err) || !tl_tensor_copy_host(original_output(model), output, err))
        return false;
    if (!check_output(model, err)) return tl_fail_within(err, "%s", request->file);
    model->is_language_model =
        tl_find_tokens(model->tensors->inputs, original_output(model), &model->tokens);
    return find_layers(model, request, err);
}

void tl_trial_model_clear(tl_trial_model *model) {
    for (size_t i = 0; i < model->layer_count; i++) free(model->layers[i].name);
    free(model->layers);
    free(model->room.memory);
    tl_session_destroy(model->session);
    if (model->stream) tl_stream_destroy(model->stream);
    tl_case_free(model->tensors);
    tl_program_call_clear(&model->call);
    if (model->original) tl_pt2_close(model->original);
    if (model->device) tl_device_close(model->device);
}

/* Gives `decoded` what quantizing leaves of `x`. */
static bool round_trip(const tl_trial_model *model, tl_mx_format format, tl_tensor *x,
                       tl_tensor *decoded, tl_error *err) {
    tl_tensor blocks = {0}, scales = {0};
    tl_tensor *packed[] = {&blocks, &scales};
    tl_attrs *to = tl_attrs_new(), *from = tl_attrs_new();
    const char *name = tl_mx_format_info(format)->name;
    const tl_op encode = {sizeof encode, "mx_quantize", to, {&x, 1}, .outputs = {packed, 2}};
    const tl_op decode = {
        sizeof decode, "mx_dequantize", from, {packed, 2}, .outputs = {&decoded, 1}};
    const bool ok =
        ((to && from) || tl_fail_memory(err)) && tl_mx_describe(x, format, &blocks, &scales, err) &&
        tl_tensor_allocate(&blocks, NULL, err) && tl_tensor_allocate(&scales, NULL, err) &&
        tl_attrs_set_text(to, "format", name, err) &&
        tl_attrs_set_text(to, "scale", tl_mx_rule_name(model->rule), err) &&
        tl_attrs_set_text(from, "format", name, err) &&
        tl_attrs_set_text(from, "dtype", tl_dtype_name(x->dtype), err) &&
        tl_attrs_set_int(from, "cols", x->shape[x->rank - 1], err) &&
        tl_stream_run(model->stream, &encode, err) && tl_stream_run(model->stream, &decode, err);
    tl_attrs_free(to);
    tl_attrs_free(from);
    tl_tensor_free(&blocks);
    tl_tensor_free(&scales);
    return ok;
}

/* Some thousands of weights tell the mean error well enough. The step is a prime, so that they lie
 * in all columns. */
static double squared_distance(const tl_tensor *one, const tl_tensor *other) {
    enum { PRIME = 17, MANY = 1 << 17 };
    const int64_t count = tl_tensor_elements(one), step = count > MANY ? PRIME : 1;
    double sum = 0;
    for (int64_t i = 0; i < count; i += step) {
        const double gap = tl_element_read(one->dtype, tl_element_address(one, i)) -
                           tl_element_read(other->dtype, tl_element_address(other, i));
        sum += gap * gap;
    }
    return sum * (double)step;
}

bool tl_trial_model_set_format(tl_trial_model *model, size_t index, tl_mx_format format,
                               tl_error *err) {
    tl_trial_layer *layer = &model->layers[index];
    if (layer->format == format) return true;
    tl_tensor weight, original;

    if (!tl_pt2_tensor_load(model->weights, layer->name, &weight, err) ||
        !tl_pt2_tensor_borrow(tl_pt2_model_at(model->original, 0), layer->name, &original,
                              &model->room, err))
        return false;
    const bool ok = format == TL_KEPT ? tl_tensor_copy_host(&weight, &original, err)
                                      : round_trip(model, format, &original, &weight, err);
    if (ok && format != TL_KEPT && layer->noise[format] == 0)
        layer->noise[format] = squared_distance(&weight, &original);
    layer->format = format;
    return ok;
}

static bool compare(tl_trial_model *model, const tl_tensor *output, tl_damage *damage,
                    tl_error *err) {
    const tl_tensor *original = original_output(model);
    *damage = (tl_damage){NAN, NAN, NAN, NAN};
    if (!model->is_language_model) {
        damage->error = tl_errors_of(output, (tl_yardstick){.truth = original}).norm;
        return true;
    }
    tl_language_figures figures;
    if (!tl_compare_logits(model->tokens, output, original, &figures)) return tl_fail_memory(err);
    *damage = (tl_damage){NAN, figures.kl, figures.perplexity, figures.top1_agreement};
    model->token_count = figures.count;
    return true;
}

bool tl_trial_model_measure(tl_trial_model *model, tl_damage *damage, tl_error *err) {
    const tl_tensor *output;
    return run(model, &output, err) && compare(model, output, damage, err);
}
