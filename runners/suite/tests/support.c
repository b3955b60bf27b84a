#include "support.h"

#include "engine/base/suggest.h"
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char folder[4096], loaded_plugin[4096];
static tl_suite *current;

static bool plan_solve(tl_attrs *params, tl_cost *cost, tl_error *err) {
    if (tl_attrs_text(params, "input")[0] == '/' && !tl_attrs_set_int(params, "n", 5, err))
        return false;
    if (strcmp(tl_attrs_text(params, "dtype"), "auto") == 0 &&
        !tl_attrs_set_text(params, "dtype", "f32", err))
        return false;
    cost->flops = (double)tl_attrs_int(params, "n") * (double)tl_attrs_int(params, "batch");
    return cost->flops < 1e17 || tl_fail(err, TL_E_INPUT, "use less", "too large");
}

static bool plan_nothing(tl_attrs *params, tl_cost *cost, tl_error *err) {
    (void)params, (void)cost, (void)err;
    return true;
}

static const tl_attr_spec solve_params[] = {
    {.name = "n", .kind = TL_ATTR_INT, .initial = "8", .max = 1e9},
    {.name = "batch", .kind = TL_ATTR_INT, .initial = "1", .max = 1e9},
    {.name = "dtype", .kind = TL_ATTR_TEXT, .initial = "auto", .choices = "auto f32 f64"},
    {.name = "vectors", .kind = TL_ATTR_BOOL, .initial = "true"},
    {.name = "shift", .kind = TL_ATTR_FLOAT, .initial = "0"},
    {.name = "input",
     .kind = TL_ATTR_TEXT,
     .initial = "random",
     .choices = "random graded",
     .or_path = true},
    {0}};

static const tl_attr_spec zoo_params[] = {{.name = "fruit", .kind = TL_ATTR_TEXT, .initial = ""},
                                          {.name = "animal", .kind = TL_ATTR_TEXT, .initial = ""},
                                          {.name = "color", .kind = TL_ATTR_TEXT, .initial = ""},
                                          {.name = "shape", .kind = TL_ATTR_TEXT, .initial = ""},
                                          {0}};

static const tl_workload *find_workload(const tl_suite *suite, const char *name, tl_error *err) {
    (void)suite;
    static const tl_workload workloads[] = {
        {.name = "solve", .params = solve_params, .plan = plan_solve},
        {.name = "zoo", .params = zoo_params, .plan = plan_nothing}};
    for (size_t i = 0; i < TL_COUNT(workloads); i++)
        if (strcmp(name, workloads[i].name) == 0) return &workloads[i];
    tl_suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < TL_COUNT(workloads); i++)
        tl_suggest_offer(&suggestion, workloads[i].name);
    tl_suggest_error(&suggestion, "workload", err);
    return NULL;
}

static bool load_workloads(const char *path, tl_error *err) {
    snprintf(loaded_plugin, sizeof loaded_plugin, "%s", path);
    return !strstr(path, "absent") || tl_fail(err, TL_E_ABSENT, "", "no such plug-in");
}

tl_suite_options options = {.find_workload = find_workload, .load_workloads = load_workloads};

void enter_folder(void) {
    char name[] = "/tmp/trueline-suite-XXXXXX";
    cr_assert(mkdtemp(name) && chdir(name) == 0 && getcwd(folder, sizeof folder));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void leave_folder(void) {
    tl_suite_free(current);
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void write_file(const char *name, const void *bytes, size_t size) {
    FILE *file = fopen(name, "wb");
    cr_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

tl_suite *load_bytes(const void *bytes, size_t size, tl_error *err) {
    write_file("s.yaml", bytes, size);
    tl_suite_free(current);
    const bool ok = tl_suite_load("s.yaml", &options, &current, err);
    cr_assert_eq(ok, current != NULL);
    return current;
}

tl_suite *load(const char *yaml) {
    tl_error err = {0};
    cr_assert(load_bytes(yaml, strlen(yaml), &err), "%s; %s", err.cause, err.remedy);
    return current;
}

void expect_cases(const char *yaml, const char *identities_with_spaces) {
    const tl_suite *suite = load(yaml);
    char *all;
    size_t size;
    FILE *out = open_memstream(&all, &size);
    for (size_t i = 0; i < suite->case_count; i++)
        fprintf(out, "%s%s", i ? " " : "", suite->cases[i].identity);
    fclose(out);
    cr_expect(strcmp(all, identities_with_spaces) == 0, "got\n%s\nnot\n%s", all,
              identities_with_spaces);
    free(all);
}

void expect_refusal(const char *yaml, const char *cause, const char *remedy) {
    tl_error err = {0};
    cr_expect_null(load_bytes(yaml, strlen(yaml), &err), "accepted: %.200s", yaml);
    cr_expect(strstr(err.cause, cause) && strstr(err.remedy, remedy), "%.200s\ngave: %s; %s", yaml,
              err.cause, err.remedy);
}

void expect_path(const char *path, const char *within_folder) {
    const size_t length = strlen(folder);
    cr_expect(strncmp(path, folder, length) == 0 && strcmp(path + length, within_folder) == 0,
              "%s is not %s%s", path, folder, within_folder);
}
