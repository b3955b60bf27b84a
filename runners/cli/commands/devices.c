/* `devices`. */
#include "results/base/json.h"
#include "results/base/members.h"
#include "runners/cli/commands.h"
#include "runners/cli/requests.h"
#include "runners/worker/survey.h"
#include <string.h>
#include <trueline/device.h>

static void print_device(const json_object *device) {
    char memory[32] = "";
    if (tl_json_int(device, "memory") > 0)
        snprintf(memory, sizeof memory, ", %.3g GiB",
                 (double)tl_json_int(device, "memory") / 0x1p30);
    tl_print_line("%-14s %s%s%s", tl_json_string(device, "backend"), tl_json_string(device, "name"),
                  memory, tl_json_bool(device, "emulated") ? " (emulated)" : "");
    json_object_iter property;
    json_object_object_foreachC(tl_json_member(device, "properties"), property) {
        tl_print_line("%16s %s: %.100s", "", property.key,
                      property.val ? json_object_get_string(property.val) : "");
    }
}

static void print_entry(const json_object *entry) {
    const json_object *devices = tl_json_member(entry, "devices");
    for (size_t i = 0; i < tl_json_length(devices); i++)
        print_device(json_object_array_get_idx(devices, i));
    if (tl_json_string(entry, "reason")[0])
        tl_print_line("%-14s not available: %s", tl_json_string(entry, "name"),
                      tl_json_string(entry, "reason"));
    fflush(stdout);
}

/* Those named with --backend; else the suite's; else the built-in ones and torch. */
static const char *name_at(const tl_options *options, const tl_suite *suite, size_t index) {
    if (options->backends.count) return options->backends.at[index];
    if (options->suite) return index < suite->backend_count ? suite->backends[index].name : NULL;
    if (tl_backend_name_at(index)) return tl_backend_name_at(index);
    return tl_backend_name_at(index - 1) ? "torch" : NULL;
}

static int survey_all(const tl_options *options, tl_suite *suite, json_object *entries) {
    int status = TL_EXIT_GOOD;
    for (size_t i = 0; name_at(options, suite, i); i++) {
        tl_error err;
        const tl_suite_backend *backend =
            tl_suite_backend_named(suite, name_at(options, suite, i), &err);
        if (!backend) return tl_complain(&err);
        json_object *entry = tl_survey_backend(backend);
        json_object_array_add(entries, entry);
        if (!options->json) print_entry(entry);
        if (options->backends.count && !tl_json_bool(entry, "available"))
            status = TL_EXIT_UNMEASURED;
    }
    return status;
}

static int devices(const tl_options *options) {
    json_object *answer = json_object_new_object(), *entries = json_object_new_array();
    json_object_object_add(answer, "backends", entries);
    tl_suites suites;
    tl_error err;
    int status = tl_options_load_backends(options, &suites, &err)
                     ? survey_all(options, suites.at[0], entries)
                     : tl_complain(&err);
    if (options->json && status != TL_EXIT_USAGE && !tl_json_write(answer, stdout, &err))
        status = tl_complain(&err);
    tl_suites_clear(&suites);
    json_object_put(answer);
    return status;
}

const tl_command tl_command_devices = {
    .name = "devices",
    .usage = "",
    .summary = "lists each back end with its devices, or why it has none",
    .details = "The first column is what --backend takes.\n\n"
               "Examples:\n"
               "  trueline devices\n"
               "  trueline devices --backend cuda --json\n",
    .run = devices};
