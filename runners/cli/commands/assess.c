/* `assess`: what MX formats do to a model's output, and a recipe for a budget. */
#include "runners/assess/assess.h"
#include "reports/page/assessment.h"
#include "results/base/members.h"
#include "runners/apply/recipe.h"
#include "runners/cli/commands.h"
#include "runners/cli/outputs.h"
#include "runners/cli/tensor_text.h"
#include "runners/host/machine.h"
#include "runners/process/interrupt.h"
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { LAYERS_SHOWN = 10 };

static bool read_limit(const char *flag, const char *typed, double *limit, tl_error *err) {
    *limit = NAN;
    if (!typed) return true;
    char *end;
    *limit = strtod(typed, &end);
    return (!*end && isnormal(*limit) && *limit > 0) ||
           tl_fail(err, TL_E_INPUT, "write a number above zero, such as 5.5 or 0.05",
                   "--%s is '%s'", flag, typed);
}

static bool read_budget(const tl_options *options, tl_budget *budget, tl_error *err) {
    const int count = !!options->bits + !!options->kl + !!options->error;
    if (count > 1)
        return tl_fail(err, TL_E_INPUT, "give one", "--bits, --kl and --error exclude each other");
    if (options->recipe && count == 0)
        return tl_fail(err, TL_E_INPUT, "add --bits 5.5 or --kl 0.05", "a recipe needs a budget");
    return read_limit("bits", options->bits, &budget->bits, err) &&
           read_limit("kl", options->kl, &budget->kl, err) &&
           read_limit("error", options->error, &budget->error, err);
}

static bool read_request(const tl_options *options, tl_trial_model_request *request,
                         tl_error *err) {
    if (options->operands.count != 1 || !options->in)
        return tl_fail(err, TL_E_INPUT,
                       "for example: trueline assess model.pt2 --in batch.safetensors",
                       "assess needs a .pt2 and a file of its inputs");
    *request = (tl_trial_model_request){.file = options->operands.at[0],
                                        .inputs = options->in,
                                        .keep = options->keep.at,
                                        .threads = options->threads ? options->threads
                                                                    : tl_machine_usable_cpus()};
    return !options->scale || tl_read_mx_rule(options->scale, &request->rule, err);
}

static void print_models(const tl_assessment *a) {
    if (a->is_language_model)
        tl_print_line("%-11s %10s %6s %9s %11s %7s", "format", "size", "bits", "KL", "perplexity",
                      "top-1");
    else
        tl_print_line("%-11s %10s %6s %9s", "format", "size", "bits", "error");
    for (const tl_assessed_model *m = a->models; m < a->models + a->model_count; m++) {
        char size[16];
        tl_size_text(m->bytes, size);
        if (a->is_language_model)
            tl_print_line("%-11s %10s %6.2f %9.3g %11.4g %6.1f%%", m->name, size, m->bits,
                          m->damage.kl, m->damage.perplexity, 100 * m->damage.top1_agreement);
        else
            tl_print_line("%-11s %10s %6.2f %9.3g", m->name, size, m->bits, m->damage.error);
    }
}

static void print_layers(const tl_assessment *a) {
    tl_print_line("%9s %6s  %-11s %s", a->is_language_model ? "KL" : "error", "share",
                  a->layers->format ? "recipe" : "", "layer, alone in mxfp4");
    for (size_t i = 0; i < a->layer_count && i < LAYERS_SHOWN; i++) {
        const tl_assessed_layer *layer = &a->layers[i];
        tl_print_line("%9.3g %5.1f%%  %-11s %s",
                      a->is_language_model ? layer->damage.kl : layer->damage.error,
                      100 * layer->share, layer->format ? layer->format : "", layer->name);
    }
}

static void print_text(const tl_assessment *a, const tl_options *options) {
    print_models(a);
    tl_print_line("%s", "");
    print_layers(a);
    tl_print_line("%s", "");
    tl_print_line(
        "Bits are for each weight of the %zu layers that can be quantized, with --scale %s.",
        a->layer_count, a->rule);
    if (a->is_language_model)
        tl_print_line("The figures are means over %" PRId64 " tokens.", a->tokens);
    if (a->layers->format)
        tl_print_line("The recipe was chosen on these inputs, so it may do worse on others.");
    if (options->recipe)
        tl_print_line("Wrote %s, for 'trueline convert --recipe'.", options->recipe);
}

static void set_damage(json_object *row, const tl_assessment *a, tl_damage damage) {
    if (!a->is_language_model) {
        tl_json_set_real(row, "error", damage.error);
        return;
    }
    tl_json_set_real(row, "kl", damage.kl);
    tl_json_set_real(row, "perplexity", damage.perplexity);
    tl_json_set_real(row, "top1_agreement", damage.top1_agreement);
}

static bool print_json(const tl_assessment *a, tl_error *err) {
    json_object *answer = json_object_new_object();
    tl_json_set_text(answer, "file", a->file);
    tl_json_set_text(answer, "scale", a->rule);
    if (a->is_language_model) tl_json_set_int(answer, "token_count", a->tokens);
    for (const tl_assessed_model *m = a->models; m < a->models + a->model_count; m++) {
        json_object *row = json_object_new_object();
        tl_json_set_text(row, "format", m->name);
        tl_json_set_int(row, "bytes", m->bytes);
        tl_json_set_real(row, "bits", m->bits);
        set_damage(row, a, m->damage);
        json_object_array_add(tl_json_member_for(answer, "formats", json_object_new_array), row);
    }
    for (const tl_assessed_layer *layer = a->layers; layer < a->layers + a->layer_count; layer++) {
        json_object *row = json_object_new_object();
        tl_json_set_text(row, "name", layer->name);
        tl_json_set_int(row, "weights", layer->weights);
        tl_json_set_real(row, "share", layer->share);
        set_damage(row, a, layer->damage);
        if (layer->format) tl_json_set_text(row, "format", layer->format);
        json_object_array_add(tl_json_member_for(answer, "layers", json_object_new_array), row);
    }
    const bool ok = tl_json_write(answer, stdout, err);
    json_object_put(answer);
    return ok;
}

static bool write_recipe(const tl_trial_model *model, const char *path, tl_error *err) {
    tl_recipe recipe = {.rule = model->rule};
    bool ok = true;
    for (const tl_trial_layer *layer = model->layers;
         ok && layer < model->layers + model->layer_count; layer++)
        ok = layer->format == TL_KEPT || tl_recipe_add(&recipe, layer->name, layer->format, err);
    ok = ok && tl_recipe_write(&recipe, path, err);
    tl_recipe_clear(&recipe);
    return ok;
}

static int assess(const tl_options *options) {
    tl_trial_model_request request;
    tl_trial_model model = {0};
    tl_assessment assessment = {0};
    tl_budget budget;
    tl_error err;
    tl_interrupt_catch();
    bool ok = read_request(options, &request, &err) && read_budget(options, &budget, &err) &&
              tl_output_check(options, TL_OUTPUT_RECIPE, options->recipe, &err) &&
              tl_output_check(options, TL_OUTPUT_REPORT, options->out, &err) &&
              tl_trial_model_open(&model, &request, &err) &&
              tl_assess(&model, budget, &assessment, &err);
    if (ok) {
        const bool is_written = !options->recipe || write_recipe(&model, options->recipe, &err);
        if (!options->json) print_text(&assessment, is_written ? options : &(tl_options){0});
        ok = (!options->json || print_json(&assessment, &err)) && is_written;
    }
    ok = ok && (!options->out || tl_assessment_html(&assessment, options->out, &err));
    tl_assessment_clear(&assessment);
    tl_trial_model_clear(&model);
    return ok ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_assess = {
    .name = "assess",
    .usage = "MODEL.pt2 --in FILE [--bits B | --kl D | --error E]",
    .summary = "measures what MX formats do to a model, and chooses one for each layer",
    .most_operands = 1,
    .details =
        "It runs the model on your inputs in each format, and then with each layer alone in "
        "MXFP4.\n"
        "A language model gets its KL divergence, perplexity and top-1 agreement, and any other\n"
        "the error of its first output. With a budget it chooses a format for each layer.\n\n"
        "Examples:\n"
        "  trueline assess model.pt2 --in batch.safetensors\n"
        "  trueline assess model.pt2 --in batch.safetensors --bits 5.5 --recipe recipe.json\n"
        "  trueline convert model/ small/ --recipe recipe.json\n",
    .run = assess};
