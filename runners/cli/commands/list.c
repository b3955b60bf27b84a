/* `list`: the built-in suites and workloads, or a suite's cases. */
#include "runners/cli/commands.h"
#include "runners/cli/requests.h"
#include "runners/measure/worklist.h"
#include "runners/workloads/registry.h"

static json_object *add_list(json_object *object, const char *key) {
    json_object *list = json_object_new_array();
    json_object_object_add(object, key, list);
    return list;
}

static json_object *add_named(json_object *list, const char *key, const char *name) {
    json_object *item = json_object_new_object();
    tl_json_set_text(item, key, name);
    json_object_array_add(list, item);
    return item;
}

static void list_cases(const tl_options *options, const tl_suite *suite, json_object *cases) {
    const tl_selection selection = {.filters = options->filters.at};
    for (const tl_suite_case *c = suite->cases; c < suite->cases + suite->case_count; c++) {
        if (!tl_selection_has_case(&selection, c)) continue;
        if (!options->json) {
            tl_print_line("%s", c->identity);
            continue;
        }
        json_object *item = add_named(cases, "case", c->identity);
        tl_json_set_text(item, "workload", c->workload->name);
        tl_json_set_bool(item, "needs_backend", c->workload->kind != TL_WORKLOAD_EXTERNAL);
        json_object_object_add(item, "params", tl_suite_case_stored_params(c));
    }
}

static void list_suites(const tl_options *options, const tl_suites *suites, json_object *list) {
    if (!options->json) puts("Suites");
    for (size_t i = 0; i < suites->count; i++) {
        const tl_suite *suite = suites->at[i];
        json_object *item = add_named(list, "name", suite->name);
        tl_json_set_text(item, "description", suite->description);
        tl_json_set_int(item, "cases", (int64_t)suite->case_count);
        if (!options->json)
            tl_print_line("  %-12s %s (%zu cases)", suite->name, suite->description,
                          suite->case_count);
    }
}

static void list_parameter(const tl_options *options, const tl_attr_spec *spec, json_object *list) {
    static const char *const kinds[] = {"bool", "int", "float", "text"};
    json_object *item = add_named(list, "name", spec->name);
    tl_json_set_text(item, "type", kinds[spec->kind]);
    tl_json_set_text(item, "default", spec->initial);
    tl_json_set_text(item, "help", spec->help);
    tl_json_set_text(item, "choices", spec->choices);
    if (options->json) return;
    tl_print_line("  %-16s %-9s %s", spec->name, spec->initial ? spec->initial : "required",
                  spec->help);
    if (spec->choices) tl_print_line("  %-26s one of: %s", "", spec->choices);
}

static void list_workloads(const tl_options *options, json_object *list) {
    for (size_t i = 0; tl_workload_at(i); i++) {
        const tl_workload *workload = tl_workload_at(i);
        json_object *item = add_named(list, "name", workload->name);
        tl_json_set_text(item, "summary", workload->summary);
        if (!options->json)
            printf("\nWorkload %s: %s\n  %-16s %s\n", workload->name, workload->summary,
                   "parameter", "default");
        json_object *params = add_list(item, "params");
        for (const tl_attr_spec *spec = workload->params; spec && spec->name; spec++)
            list_parameter(options, spec, params);
    }
}

static int list(const tl_options *options) {
    glob_t builtin;
    tl_suites_find_builtin(&builtin);
    const bool lists_builtin = !options->operands.count && builtin.gl_pathc;
    json_object *answer = json_object_new_object();
    tl_suites suites;
    tl_error err;
    tl_suite_request request = tl_options_suites(options);
    request.names = lists_builtin ? (const char **)builtin.gl_pathv : options->operands.at;
    bool ok = tl_suites_load(&request, &suites, &err);
    if (ok && options->operands.count) {
        list_cases(options, suites.at[0], add_list(answer, "cases"));
    } else if (ok) {
        list_suites(options, &suites, add_list(answer, "suites"));
        list_workloads(options, add_list(answer, "workloads"));
    }
    ok = ok && (!options->json || tl_json_write(answer, stdout, &err));
    tl_suites_clear(&suites);
    json_object_put(answer);
    globfree(&builtin);
    return ok ? TL_EXIT_GOOD : tl_complain(&err);
}

const tl_command tl_command_list = {
    .name = "list",
    .usage = "[SUITE]",
    .summary = "lists the built-in suites and workloads, or a suite's cases",
    .most_operands = 1,
    .details = "Listing a suite also checks it, without running anything.\n\n"
               "Examples:\n"
               "  trueline list\n"
               "  trueline list eigh --filter c64\n",
    .run = list};
