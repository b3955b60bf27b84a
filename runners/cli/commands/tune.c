/* `tune`. */
#include "runners/cli/commands.h"
#include "runners/cli/requests.h"
#include "runners/process/interrupt.h"
#include "runners/tune/tuner.h"
#include "runners/worker/tuning_cache.h"

static json_object *candidate_json(const tl_candidate *candidate) {
    json_object *object = json_object_new_object();
    tl_json_set_text(object, "name", candidate->name);
    tl_json_set_text(object, "kernel", candidate->kernel);
    tl_json_set_text(object, "status", tl_status_name(candidate->status));
    tl_json_set_text(object, "reason", candidate->reason);
    tl_json_set_real(object, "seconds", candidate->median);
    tl_json_set_real(object, "ratio", candidate->ratio);
    tl_json_set_int(object, "rounds", candidate->rounds);
    return object;
}

static json_object *case_json(const tl_tuning_case *tuned) {
    json_object *object = json_object_new_object(), *candidates = json_object_new_array();
    char device[TL_TUNING_KEY] = "", shapes[TL_TUNING_KEY] = "";
    sscanf(tuned->key, "%383[^\t]\t%383[^\t]", device, shapes);
    tl_json_set_text(object, "case", tuned->c->record.spec->identity);
    tl_json_set_text(object, "backend", tuned->entry->spec->name);
    tl_json_set_text(object, "device", device);
    tl_json_set_text(object, "class", shapes);
    json_object_object_add(object, "choice",
                           tuned->choice ? json_object_new_string(tuned->choice->name) : NULL);
    for (size_t i = 0; i < tuned->count; i++)
        json_object_array_add(candidates, candidate_json(&tuned->candidates[i]));
    json_object_object_add(object, "candidates", candidates);
    return object;
}

static bool show_json(const tl_tuner *tuner, const char *path, bool rebuilt, tl_error *err) {
    json_object *answer = json_object_new_object(), *cases = json_object_new_array();
    tl_json_set_text(answer, "cache", path);
    tl_json_set_bool(answer, "rebuilt", rebuilt);
    for (size_t i = 0; i < tuner->count; i++)
        json_object_array_add(cases, case_json(&tuner->cases[i]));
    json_object_object_add(answer, "cases", cases);
    const bool ok = tl_json_write(answer, stdout, err);
    json_object_put(answer);
    return ok;
}

static void show_text(const tl_tuner *tuner, const char *path) {
    for (const tl_tuning_case *tuned = tuner->cases; tuned < tuner->cases + tuner->count; tuned++) {
        tl_print_line("%s on %s", tuned->c->record.spec->identity, tuned->entry->spec->name);
        for (const tl_candidate *c = tuned->candidates; c < tuned->candidates + tuned->count; c++) {
            if (c->status == TL_STATUS_OK)
                tl_print_line("  %-9s %12.3f us %6.2fx%s", c->name, c->median * 1e6, c->ratio,
                              c == tuned->choice ? "  chosen" : "");
            else
                tl_print_line("  %-9s %s: %s", c->name, tl_status_name(c->status), c->reason);
        }
    }
    tl_print_line("The choices are in %s", path);
}

static int tune(const tl_options *options) {
    const char *const usual[] = {"linear", NULL};
    const tl_selection selection = tl_options_selection(options);
    tl_suite_request request = tl_options_suites(options);
    if (!options->operands.count) request.names = usual;
    tl_suites suites;
    tl_worklist worklist = {0};
    tl_tuner tuner = {0};
    char path[TL_TUNING_PATH];
    bool rebuilt = false;
    tl_error err;
    bool ok = tl_suites_load(&request, &suites, &err) &&
              tl_worklist_make(suites.at, suites.count, &selection, &worklist, &err) &&
              tl_cache_open(path, &rebuilt, &err);
    tl_interrupt_catch();
    ok = ok && tl_tuner_run(&tuner, &worklist, &err);
    if (ok && !options->json) show_text(&tuner, path);
    ok = ok && (!options->json || show_json(&tuner, path, rebuilt, &err)) &&
         tl_tuner_save_choices(&tuner, path, &err);
    const int status = ok ? tl_tuner_exit_status(&tuner) : tl_complain(&err);
    tl_tuner_clear(&tuner);
    tl_worklist_clear(&worklist);
    tl_suites_clear(&suites);
    return status;
}

const tl_command tl_command_tune = {
    .name = "tune",
    .usage = "[SUITE...]",
    .summary = "finds the fastest kernel for each shape of linear, and remembers it",
    .most_operands = SIZE_MAX,
    .details =
        "SUITE is a file or a built-in name; the default is linear. Each candidate is verified\n"
        "and timed on each case of the linear workload. The winners go to the file that\n"
        "TRUELINE_TUNING names, or else to ~/.cache/trueline/tuning.tsv; nothing goes to --db.\n"
        "A choice holds for one device, number of threads and class of shapes.\n\n"
        "Examples:\n"
        "  trueline tune\n"
        "  trueline tune my-shapes.yaml --backend cpu --threads 8\n",
    .run = tune};
