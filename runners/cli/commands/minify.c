/* `minify`. */
#include "engine/base/clock.h"
#include "runners/cli/commands.h"
#include "runners/cli/outputs.h"
#include "runners/cli/requests.h"
#include "runners/host/progress.h"
#include "runners/host/reason.h"
#include "runners/minify/shrink.h"
#include "runners/minify/suspect.h"
#include "runners/process/interrupt.h"
#include <stdlib.h>
#include <trueline/tensor_file.h>

static const double USUAL_BUDGET = 300;

static json_object *describe(const tl_suspect *suspect, const tl_shrinking *shrinking,
                             const char *path, const char *command) {
    const tl_suite_case *whole = suspect->c->record.spec;
    const tl_specimen *smallest = shrinking->smallest;
    json_object *answer = json_object_new_object(), *sizes = json_object_new_object();
    char reason[TL_REASON];
    tl_json_set_text(answer, "status", tl_status_name(smallest->status));
    tl_json_set_text(answer, "case", whole->identity);
    tl_json_set_text(answer, "backend", suspect->backend->name);
    tl_json_set_text(answer, "reason", tl_reason(&smallest->why, reason));
    json_object_object_add(answer, "sizes", sizes);
    for (size_t i = 0; i < TL_SHRINK_AXES; i++) {
        const char *axis = tl_shrink_axis(whole, i);
        if (axis) tl_json_set_int(sizes, axis, tl_attrs_int(smallest->spec.params, axis));
    }
    tl_json_set_bool(answer, "excerpt", smallest->is_excerpt);
    tl_json_set_bool(answer, "finished", !shrinking->cut_short);
    tl_json_set_int(answer, "trials", (int64_t)shrinking->trials);
    tl_json_set_text(answer, "file", path);
    tl_json_set_text(answer, "command", command);
    return answer;
}

static void print(json_object *answer, const tl_suite_case *whole) {
    tl_print_line("%s on %s: %s", tl_json_string(answer, "case"), tl_json_string(answer, "backend"),
                  tl_json_string(answer, "status"));
    json_object_object_foreach(tl_json_object(answer, "sizes"), axis, size)
        tl_print_line("  %s: from %lld to %s", axis, (long long)tl_attrs_int(whole->params, axis),
                      json_object_get_string(size));
    tl_print_line("  %s", tl_json_string(answer, "reason"));
    if (!tl_json_bool(answer, "finished"))
        puts("Stopped early: with more --budget it may shrink further.");
    const char *command = tl_json_string(answer, "command");
    tl_print_line("%s holds %s. %s", tl_json_string(answer, "file"),
                  tl_json_bool(answer, "excerpt")
                      ? "that part of its input"
                      : "the input that its workload makes for that size",
                  command[0] ? "To replay it:" : "It is more than one apply can replay.");
    if (command[0]) tl_print_line("%s", command);
}

static const tl_tensor_list *inputs_at_fault(const tl_case *c) {
    return c->inputs_at_fault ? c->inputs_at_fault : c->inputs;
}

/* NumPy has no bf16. */
static const char *usual_path(const tl_tensor_list *inputs) {
    for (size_t i = 0; i < tl_tensor_list_count(inputs); i++)
        if (tl_tensor_list_at(inputs, i)->dtype == TL_BF16) return "minified.safetensors";
    return "minified.npz";
}

static bool check_output(const tl_suspect *suspect, const char *path, const tl_options *options,
                         tl_error *err) {
    return tl_output_check(options, TL_OUTPUT_TENSORS, path, err) &&
           tl_output_check_params(suspect->c->record.spec->params, path, err);
}

static int shrink_and_show(const tl_suspect *suspect, double budget, const tl_options *options) {
    tl_shrinking shrinking = {.backend = suspect->backend, .deadline = tl_now() + budget};
    tl_error err;
    tl_progress_say(&(tl_progress){0}, "shrinking %s on %s", suspect->c->record.spec->identity,
                    suspect->backend->name);
    bool ok = (!options->out || check_output(suspect, options->out, options, &err)) &&
              tl_shrink(&shrinking, &suspect->c->record, &err);
    const tl_tensor_list *inputs = ok ? inputs_at_fault(shrinking.smallest->record.prepared) : NULL;
    const char *path = options->out ? options->out : usual_path(inputs);
    ok = ok && check_output(suspect, path, options, &err) &&
         tl_tensor_file_write(path, inputs, &err);
    if (ok) {
        char *command =
            tl_replay_command(suspect, shrinking.smallest->record.prepared, path, options->argv[0]);
        json_object *answer = describe(suspect, &shrinking, path, command);
        if (options->json)
            ok = tl_json_write(answer, stdout, &err);
        else
            print(answer, suspect->c->record.spec);
        json_object_put(answer);
        free(command);
    }
    int status = TL_EXIT_UNMEASURED;
    if (!ok)
        status = tl_complain(&err);
    else if (shrinking.smallest->status == TL_STATUS_WRONG)
        status = TL_EXIT_WRONG;
    tl_shrinking_clear(&shrinking);
    return status;
}

static int show_no_fault(const tl_suspect *suspect, bool as_json) {
    if (as_json)
        puts("{\"status\": \"ok\"}");
    else
        printf("Nothing to shrink: one call of each case is right (%zu checked).\n",
               suspect->checked);
    return TL_EXIT_GOOD;
}

static int minify(const tl_options *options) {
    const tl_suspect_request request = {.suites = tl_options_suites(options),
                                        .names_suites = options->operands.count > 0,
                                        .selection = tl_options_selection(options),
                                        .db = options->db,
                                        .run = options->run};
    tl_suspect suspect = {0};
    tl_error err;
    const double budget = options->budget > 0 ? options->budget : USUAL_BUDGET;
    tl_interrupt_catch();
    const bool ok = (!options->out || tl_tensor_file_check_name(options->out, 1, &err)) &&
                    tl_output_check(options, TL_OUTPUT_TENSORS, options->out, &err) &&
                    tl_suspect_find(&request, &suspect, &err);
    int status;
    if (!ok)
        status = tl_complain(&err);
    else if (suspect.c)
        status = shrink_and_show(&suspect, budget, options);
    else
        status = show_no_fault(&suspect, options->json);
    tl_suspect_clear(&suspect);
    return status;
}

const tl_command tl_command_minify = {
    .name = "minify",
    .usage = "[SUITE...] [--run RUN] [--out FILE]",
    .summary = "shrinks a wrong case to a small input that apply replays",
    .most_operands = SIZE_MAX,
    .details =
        "Takes the first case that is wrong or crashes, shrinks its batch and then its size,\n"
        "writes the input to FILE (default minified.npz) and prints the command that replays\n"
        "it. The exit status is that of verify. Known faults count only with --filter.\n\n"
        "Examples:\n"
        "  trueline minify conformance --backend ./libmine.so\n"
        "  trueline minify bench.yaml --run latest --filter n=32 --out fault.npy\n",
    .run = minify};
