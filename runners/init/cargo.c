/* Cargo knows a workspace's targets, so it is asked for them. */
#include "results/base/text_file.h"
#include "results/import/sheet/spellings.h"
#include "runners/init/draft.h"
#include "runners/process/answer.h"
#include "runners/sides/trees/files.h"
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Returns the version of criterion that the package asks for, or NULL. */
static const char *criterion_of(json_object *package) {
    json_object *dependencies = tl_json_member(package, "dependencies");
    for (size_t i = 0; i < tl_json_length(dependencies); i++) {
        json_object *dependency = tl_json_item(dependencies, i);
        if (tl_spelt_like("?(codspeed-)criterion?(-compat)", tl_json_string(dependency, "name")))
            return tl_json_string(dependency, "req");
    }
    return NULL;
}

static json_object *cargo_bench(json_object *package, json_object *target, bool is_nightly) {
    json_object *words = is_nightly ? TL_WORDS("cargo", "+nightly") : TL_WORDS("cargo");
    TL_ADD_WORDS(words, "bench", "-p", tl_json_string(package, "name"), "--bench",
                 tl_json_string(target, "name"));
    json_object *features = tl_json_member(target, "required-features");
    for (size_t i = 0; i < tl_json_length(features); i++)
        TL_ADD_WORDS(words, "--features", json_object_get_string(tl_json_item(features, i)));
    return words;
}

static void add_target(const tl_draft *draft, json_object *package, json_object *target) {
    const char *source = tl_json_string(target, "src_path"), *version = criterion_of(package);
    const bool is_libtest = tl_file_is_like(source, "*feature(test)*");
    const bool is_criterion = version && !is_libtest && tl_file_is_like(source, "*[cC]riterion*");
    char name[PATH_MAX];
    tl_path_print(name, "%s/%s", tl_json_string(package, "name"), tl_json_string(target, "name"));
    tl_draft_step(draft, TL_ADD_WORDS(cargo_bench(package, target, is_libtest), "--no-run"));
    tl_draft_case c = {.what = "a benchmark program of Cargo's",
                       .comment =
                           "This uses neither criterion nor libtest, so it is timed whole.\n",
                       .name = name,
                       .run = cargo_bench(package, target, is_libtest)};
    if (is_libtest || is_criterion) c.results = "-";
    if (is_libtest) {
        c.what = "libtest's benchmarks";
        c.comment = "Each #[bench] is a case. They need a nightly toolchain.\n";
    } else if (is_criterion) {
        const bool is_old = tl_spelt_like("*([!0-9])0.[1-3]?(.*)", version);
        c.what = "criterion's benchmarks";
        c.comment = is_old
                        ? "Each benchmark is a case. From 0.4 on, criterion takes fractions of a "
                          "second, such as 0.05,\nwith which the gate decides much sooner.\n"
                        : "Each benchmark is a case. The times are short, since the gate repeats "
                          "them.\n";
        TL_ADD_WORDS(c.run, "--", "--noplot", "--sample-size=10", "--nresamples=1001",
                     is_old ? "--warm-up-time=1" : "--warm-up-time=0.02",
                     is_old ? "--measurement-time=1" : "--measurement-time=0.05");
    }
    tl_draft_add(draft, &c);
}

static bool add_benchmarks(const tl_draft *draft, tl_error *err) {
    const char *const argv[] = {"cargo", "metadata", "--no-deps", "--format-version=1", NULL};
    char *text = tl_process_answer(
        &(tl_question){.argv = argv, .name = "cargo metadata", .if_absent = "install cargo"}, err);
    json_object *root = NULL;
    const bool ok = text && tl_text_parse_json(text, &root, err);
    json_object *packages = tl_json_member(root, "packages");
    for (size_t i = 0; i < tl_json_length(packages); i++) {
        json_object *package = tl_json_item(packages, i);
        json_object *targets = tl_json_member(package, "targets");
        for (size_t k = 0; k < tl_json_length(targets); k++) {
            json_object *target = tl_json_item(targets, k);
            const char *kind =
                json_object_get_string(tl_json_item(tl_json_member(target, "kind"), 0));
            if (kind && strcmp(kind, "bench") == 0) add_target(draft, package, target);
        }
    }
    json_object_put(root);
    free(text);
    return ok;
}

bool tl_draft_cargo(const tl_draft *draft, bool or_tests, tl_error *err) {
    if (access("Cargo.toml", F_OK) != 0) return true;
    if (!or_tests) return add_benchmarks(draft, err);
    tl_draft_step(draft, TL_WORDS("cargo", "test", "--release", "--tests", "--no-run"));
    tl_draft_add(draft, &(tl_draft_case){.what = "Cargo's tests",
                                         .comment = TL_NO_BENCHMARKS,
                                         .name = "cargo-tests",
                                         .run = TL_WORDS("cargo", "test", "--release", "--tests")});
    return true;
}
