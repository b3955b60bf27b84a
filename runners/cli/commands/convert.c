/* `convert`: one tensor file to another, to or from MX. */
#include "engine/formats/convert/convert.h"
#include "engine/base/clock.h"
#include "engine/formats/files/open.h"
#include "engine/formats/folder/folder.h"
#include "results/store/merge.h"
#include "runners/apply/recipe.h"
#include "runners/cli/commands.h"
#include "runners/cli/outputs.h"
#include "runners/cli/tensor_text.h"
#include "runners/host/progress.h"
#include "runners/process/interrupt.h"
#include <fnmatch.h>
#include <inttypes.h>
#include <libgen.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORTH_ANNOUNCING = 4 << 20 }; /* Bytes. Less shows progress only if it turns out slow. */

/* These are the seconds between two lines of progress. */
static const double PAUSE_ON_A_TERMINAL = 0.1, PAUSE_IN_A_LOG = 2;

typedef struct display {
    const tl_conversion *conversion;
    json_object *tensors; /* With --json. */
    bool on_terminal, line_is_open;
    double shown_at;
    size_t count, changed;
} display;

static void clear_line(display *s) {
    if (s->line_is_open) fputs("\r\033[K", stderr);
    s->line_is_open = false;
}

static bool show_progress(void *context, const char *name, int64_t done, int64_t total) {
    display *s = context;
    const double now = tl_now();
    if (!s->shown_at && total < WORTH_ANNOUNCING) s->shown_at = now;
    if (!s->shown_at ||
        now - s->shown_at >= (s->on_terminal ? PAUSE_ON_A_TERMINAL : PAUSE_IN_A_LOG)) {
        char shown[48], size[16];
        snprintf(shown, sizeof shown, "%s", name);
        tl_make_printable(shown);
        clear_line(s);
        fprintf(stderr, "%3.0f%% of %s %s: %s%s", 100.0 * (double)done / fmax((double)total, 1),
                tl_size_text(total, size),
                s->conversion->stage == TL_CONVERT_WRITING ? "written" : "checked", shown,
                s->on_terminal ? "" : "\n");
        s->line_is_open = s->on_terminal;
        s->shown_at = now;
    }
    return !tl_interrupted();
}

static void warn(void *context, const char *text) {
    char shown[512];
    snprintf(shown, sizeof shown, "%s", text);
    tl_make_printable(shown);
    clear_line(context);
    fprintf(stderr, "trueline: warning: %s\n", shown);
}

static double decibels(const tl_convert_job *job) {
    return 10 * log10(job->error.signal / job->error.noise);
}

static void record(display *s, const tl_convert_job *job) {
    json_object *row = tl_item_json(&job->to);
    if (job->model) tl_json_set_text(row, "model", job->model);
    tl_json_set_text(row, "from", tl_item_type(&job->from));
    tl_json_set_int(row, "bytes_before", tl_convert_bytes_before(job));
    if (job->note) tl_json_set_text(row, "note", job->note);
    if (job->scale) tl_json_set_text(row, "scaled_by", job->scale->from.name);
    if (job->twin) tl_json_set_text(row, "tied_to", job->twin->from.name);
    if (job->is_measured) {
        tl_json_set_real(row, "sqnr_db", decibels(job));
        tl_json_set_real(row, "worst_error", job->error.worst);
        tl_json_set_int(row, "nan_blocks", job->error.nan_blocks);
    }
    tl_json_append_flat(s->tensors, row);
}

static void print_row(const display *s, const tl_convert_job *job) {
    if (s->count == 1)
        tl_print_line("%-14s %-11s %-11s %9s %9s %8s %11s  %s", "shape", "from", "to", "before",
                      "after", "SQNR dB", "worst error", "tensor");
    char shape[128], before[16], after[16], sqnr[16] = "-", worst[16] = "-", note[300] = "";
    if (job->is_measured) {
        snprintf(sqnr, sizeof sqnr, job->error.noise > 0 ? "%.1f" : "exact", decibels(job));
        snprintf(worst, sizeof worst, "%.3g", job->error.worst);
    }
    if (job->error.nan_blocks)
        snprintf(note, sizeof note, " (NaN in %" PRId64 " block%s)", job->error.nan_blocks,
                 job->error.nan_blocks == 1 ? "" : "s");
    else if (job->note)
        snprintf(note, sizeof note, " (%s%s)", job->changes ? "" : "kept: ", job->note);
    else if (job->scale)
        snprintf(note, sizeof note, " (times %.200s)", job->scale->from.name);
    else if (job->twin)
        snprintf(note, sizeof note, " (tied to %.200s)", job->twin->from.name);
    tl_print_line("%-14s %-11s %-11s %9s %9s %8s %11s  %s%s%s%s", tl_shape_text(&job->to, shape),
                  tl_item_type(&job->from), tl_item_type(&job->to),
                  tl_size_text(tl_convert_bytes_before(job), before),
                  tl_size_text(tl_item_bytes(&job->to), after), sqnr, worst,
                  job->model ? job->model : "", job->model ? "/" : "", job->from.name, note);
}

static void report(void *context, const tl_convert_job *job) {
    display *s = context;
    s->count++;
    s->changed += job->changes;
    clear_line(s);
    if (s->tensors)
        record(s, job);
    else
        print_row(s, job);
}

/* A shard that is converted by itself has our own names, which transformers does not know. */
static void warn_of_folder(display *s) {
    const tl_conversion *conversion = s->conversion;
    char copy[PATH_MAX], config[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", conversion->in);
    const bool is_of_model =
        tl_is_model_folder(copy) ||
        (fnmatch("model*.safetensors", basename(copy), 0) == 0 &&
         access(tl_path_in(dirname(copy), TL_FOLDER_CONFIG, config), F_OK) == 0);
    if (s->changed && conversion->quantize && is_of_model &&
        fnmatch("*.safetensors", conversion->out, FNM_CASEFOLD) == 0)
        warn(s, "transformers cannot load this file; to get a model that it loads, convert the "
                "whole folder to a folder");
}

static bool read_options(const tl_options *options, tl_recipe *recipe, tl_conversion *conversion,
                         tl_error *err) {
    if (options->operands.count != 2)
        return tl_fail(err, TL_E_INPUT,
                       "for example: trueline convert model.pt2 small.pt2 --mx mxfp4",
                       "convert needs the file to read and the file to write");
    if (options->mx && options->dequantize)
        return tl_fail(err, TL_E_INPUT, "give one; --mx alone also converts from another MX format",
                       "--mx and --dequantize exclude each other");
    if (options->recipe && (options->mx || options->dequantize))
        return tl_fail(err, TL_E_INPUT, "give one; the recipe has the formats",
                       "--recipe and --%s exclude each other", options->mx ? "mx" : "dequantize");
    conversion->quantize = options->mx || options->recipe;
    if (options->scale && !conversion->quantize)
        return tl_fail(err, TL_E_INPUT, "add --mx FORMAT", "--scale applies only to --mx");
    if (options->recipe) {
        if (!tl_recipe_read(options->recipe, recipe, err)) return false;
        conversion->recipe = &recipe->formats;
        conversion->rule = recipe->rule;
    }
    if (options->mx && !tl_read_mx_format(options->mx, &conversion->format, err)) return false;
    if (options->scale && !tl_read_mx_rule(options->scale, &conversion->rule, err)) return false;
    conversion->in = options->operands.at[0];
    conversion->out = options->operands.at[1];
    conversion->takes_any_model = options->any_model;
    conversion->dequantize = options->dequantize;
    conversion->keep = options->keep.at;
    if (!conversion->quantize && !options->dequantize) return true;
    if (!tl_device_open_named("cpu", &conversion->device, err)) return false;
    if (options->threads) tl_device_set_threads(conversion->device, options->threads);
    return true;
}

/* The files of a model's folder are inputs too. */
static bool check_spares_shards(const tl_conversion *conversion, tl_error *err) {
    if (!tl_is_model_folder(conversion->in)) return true;
    tl_model_folder folder;
    tl_catalog all;
    char path[PATH_MAX];
    bool ok = true;
    (void)tl_model_folder_open(&folder, conversion->in, &all, &(tl_error){0});
    for (size_t i = 0; ok && i < folder.shards.count; i++)
        if (tl_is_same_file(conversion->out,
                            tl_path_in(folder.path, tl_map_key(&folder.shards, i), path)))
            ok = tl_fail(err, TL_E_INPUT, "name another place for the output",
                         "%s is an input of this command, and the output would replace it",
                         conversion->out);
    tl_catalog_close(&all);
    tl_model_folder_close(&folder);
    return ok;
}

static bool announce(display *s, const tl_conversion *conversion, tl_error *err) {
    if (!s->changed && (conversion->quantize || conversion->dequantize))
        warn(s, conversion->quantize ? "no tensor was quantized" : "no tensor was dequantized");
    warn_of_folder(s);
    if (!s->tensors) {
        char before[16], after[16];
        tl_print_line("%s: %s, from %s; %zu of %zu tensors converted", conversion->out,
                      tl_size_text(conversion->bytes_out, after),
                      tl_size_text(conversion->bytes_in, before), s->changed, s->count);
        return true;
    }
    json_object *answer = json_object_new_object();
    tl_json_set_text(answer, "in", conversion->in);
    tl_json_set_text(answer, "out", conversion->out);
    tl_json_set_int(answer, "bytes_before", conversion->bytes_in);
    tl_json_set_int(answer, "bytes", conversion->bytes_out);
    json_object_object_add(answer, "tensors", json_object_get(s->tensors));
    const bool ok = tl_json_write(answer, stdout, err);
    json_object_put(answer);
    return ok;
}

static int convert(const tl_options *options) {
    display s = {.tensors = options->json ? json_object_new_array() : NULL,
                 .on_terminal = isatty(STDERR_FILENO)};
    tl_conversion conversion = {
        .context = &s, .progress = show_progress, .report = report, .warn = warn};
    s.conversion = &conversion;
    tl_recipe recipe = {0};
    tl_error err;
    tl_interrupt_catch();
    /* A reader that leaves early must not end the work with its temporary file in place. */
    signal(SIGPIPE, SIG_IGN);
    bool ok = read_options(options, &recipe, &conversion, &err) &&
              (tl_converts_to_folder(&conversion) ||
               tl_output_check(options, TL_OUTPUT_TENSORS, conversion.out, &err)) &&
              check_spares_shards(&conversion, &err) && tl_convert(&conversion, &err);
    clear_line(&s);
    ok = ok && announce(&s, &conversion, &err);
    if (conversion.device) tl_device_close(conversion.device);
    json_object_put(s.tensors);
    tl_recipe_clear(&recipe);
    return ok ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_convert = {
    .name = "convert",
    .usage = "IN OUT [--mx FORMAT | --recipe FILE | --dequantize]",
    .summary = "converts a model's folder, a .pt2 or a tensor file, to or from MX",
    .most_operands = 2,
    .details =
        "IN is a .safetensors, .pt2, .npz, .npy or Matrix Market file. OUT's ending gives its "
        "format.\n"
        "IN may also be a Hugging Face model's folder, and OUT then a folder that transformers "
        "loads.\n"
        "--mx stores each floating tensor X of two or more dimensions as X.blocks and X.scales,\n"
        "and keeps, with the reason, what that would damage or not make smaller.\n"
        "From a .pt2 to a .pt2 it does so for the weights, and puts their decoding in the "
        "graph,\n"
        "so that torch.export.load runs the result. From a plain file, a .pt2 returns the "
        "tensors.\n"
        "An FP8 weight is multiplied by its weight_scale or weight_scale_inv.\n\n"
        "Formats: " TL_MX_FORMAT_NAMES "\n\n"
        "Examples:\n"
        "  trueline convert model/ small/ --mx mxfp4\n"
        "  trueline convert model.pt2 small.pt2 --mx mxfp4 --keep '*embed*'\n"
        "  trueline convert model.safetensors small.safetensors --mx mxfp8_e4m3 --scale rceil\n"
        "  trueline convert small.safetensors plain.npz --dequantize\n",
    .run = convert};
