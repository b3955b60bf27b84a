#include "runners/suite/known_wrong.h"
#include "support.h"

#include <stdio.h>
#include <sys/stat.h>

SUITE_TESTS(backends);

#define ONE_CASE "cases: [{workload: solve}]\n"

Test(backends, every_kind) {
    cr_assert_eq(mkdir("side", 0700), 0);
    options.code_root = "side";
    const tl_suite *s =
        load("vars: {python: venv/bin/python}\n"
             "build: [[make, -j2], [./after, '']]\n"
             "workloads: [w.so]\n"
             "backends:\n"
             "- cuda:1\n"
             "- {name: mine, plugin: libmine.so, device: 2, required: true}\n"
             "- {name: old, type: torch, python: \"${python}\", device: cuda:1, compile: true}\n"
             "- {name: np, worker: [python3, w.py], env: {OMP_NUM_THREADS: 1},\n"
             "   options: {a: 1, b: \"1\", c: [0.5, true, ~, x/y]}}\n"
             "- {name: cpu-avx2, type: cpu, env: {TRUELINE_ISA: avx2}}\n"
             "- {name: opencl, when: gpu, baseline: true}\n"
             "- torch\n" ONE_CASE);
    cr_assert(s->backend_count == 7 && s->build_count == 2);
    cr_expect_str_eq(s->build[0][0], "make");
    expect_path(s->build[1][0], "/side/after");
    cr_expect(!s->build[1][1][0] && !s->build[1][2]);
    expect_path(loaded_plugin, "/side/w.so");

    const tl_suite_backend *b = s->backends;
    cr_expect(b[0].kind == TL_SUITE_BUILT_IN && b[0].device_index == 1 && !b[0].env[0]);
    cr_expect_str_eq(b[0].name, "cuda:1");
    cr_expect_str_eq(b[0].module, "cuda");
    cr_expect(b[1].kind == TL_SUITE_PLUGIN && b[1].device_index == 2 && b[1].required);
    expect_path(b[1].module, "/side/libmine.so");
    cr_expect(b[2].kind == TL_SUITE_TORCH && b[2].compile);
    expect_path(b[2].python, "/side/venv/bin/python");
    cr_expect_str_eq(b[2].device, "cuda:1");
    cr_expect_eq(b[3].kind, TL_SUITE_WORKER);
    expect_path(b[3].folder, "/side");
    cr_expect_str_eq(b[3].worker[1], "w.py");
    cr_expect_str_eq(b[3].env[0], "OMP_NUM_THREADS=1");
    cr_expect_str_eq(b[3].options, "{\"a\":1,\"b\":\"1\",\"c\":[0.5,true,null,\"x/y\"]}");
    cr_expect_str_eq(b[4].module, "cpu");
    cr_expect(b[5].when_gpu && b[5].baseline && !b[4].baseline);
    cr_expect(b[6].kind == TL_SUITE_TORCH && !b[6].python);
    cr_expect_str_eq(b[6].device, "cpu");
}

Test(backends, from_the_command_line) {
    tl_suite *s = load("backends: [{name: cpu, env: {A: 1}}, {name: tuned, type: cpu}]\n" ONE_CASE);
    tl_error err;
    cr_expect_eq(tl_suite_backend_named(s, "cpu", &err), &s->backends[0]);
    cr_expect_eq(tl_suite_backend_named(s, "hip:3", &err)->device_index, 3);
    cr_expect_str_eq(tl_suite_backend_named(s, "torch:cuda:1", &err)->device, "cuda:1");
    expect_path(tl_suite_backend_named(s, "./k.so", &err)->module, "/k.so");
    cr_expect_null(tl_suite_backend_named(s, "cuda:x", &err));
    cr_expect_null(tl_suite_backend_named(s, "tunde", &err));
    cr_expect_str_eq(err.remedy, "did you mean 'tuned'?");
    cr_expect_eq(s->backend_count, 2);
}

Test(backends, restrictions_and_known_faults) {
    const tl_suite *s =
        load("backends:\n"
             "- {name: cpu, known_wrong: [{case: \"*n=3\", reason: old}]}\n"
             "- cuda:1\n"
             "- {name: cuda-mine, plugin: m.so}\n"
             "cases:\n"
             "- {workload: solve, n: 3, backends: [cuda, openblas]}\n"
             "- {workload: solve, n: 32, known_wrong: [{backend: \"*mine\", reason: new}]}\n");
    const tl_suite_backend *b = s->backends;
    const tl_suite_case *c = s->cases;
    cr_expect(!tl_suite_case_runs_on(c, b) && !tl_suite_case_runs_on(c, b + 2));
    cr_expect(tl_suite_case_runs_on(c, b + 1) && tl_suite_case_runs_on(c + 1, b));
    cr_expect_str_eq(tl_suite_case_known_wrong(c, b, NULL), "old");
    cr_expect_str_eq(tl_suite_case_known_wrong(c + 1, b + 2, NULL), "new");
    cr_expect(!tl_suite_case_known_wrong(c + 1, b, NULL) &&
              !tl_suite_case_known_wrong(c, b + 2, NULL));
    cr_expect(tl_pattern_matches("n=3", "solve/n=32") && !tl_pattern_matches("n=3*", "solve/n=3"));
}

Test(backends, build_steps_are_known_before_plug_ins_exist) {
    const char *yaml = "build: [[make]]\nworkloads: absent.so\ncases: [{workload: new}]";
    expect_refusal(yaml, "s.yaml:2: workloads: no such plug-in", "");
    options.skip_cases = true;
    cr_expect_eq(load(yaml)->build_count, 1);
}

Test(backends, what_excuses_a_fault_matches_whole_parts) {
    static const char *const covered[] = {"eigh",  "n=32",  "eigh/batch=8", "batch=8/n=32",
                                          "/n=32", "eigh/", "*n=3*",        "e*"};
    static const char *const others[] = {"n=3", "/n=3", "atch=8",    "eig",
                                         "8",   "*n=3", "eigh/n=32", ""};
    for (size_t i = 0; i < TL_COUNT(covered); i++)
        cr_expect(tl_pattern_excuses(covered[i], "eigh/batch=8/n=32"), "%s", covered[i]);
    for (size_t i = 0; i < TL_COUNT(others); i++)
        cr_expect(!tl_pattern_excuses(others[i], "eigh/batch=8/n=32"), "%s", others[i]);
    cr_expect(tl_pattern_excuses("sort-10", "sort-10") &&
              !tl_pattern_excuses("sort-10", "sort-1000"));
    cr_expect(tl_pattern_excuses("test[a-10]", "python/test[a-10]"));
}

Test(backends, a_known_fault_can_depend_on_a_version) {
    static const struct {
        const char *properties;
        bool in_range, is_exact;
    } trials[] = {{"{'peer':'2.9.0'}", true, false},
                  {"{'peer':'2.13.1+cpu'}", true, true},
                  {"{'peer':2.13}", true, true},
                  {"{'peer':'v2.10'}", true, false},
                  {"{'peer':'2.14.0a0+git'}", false, false},
                  {"{'peer':'2.130'}", false, false},
                  {"{'peer':'2'}", false, false},
                  {"{'peer':'unknown'}", false, false},
                  {"{'other':'2.13'}", false, false}};
    const tl_suite *s = load(
        "backends:\n"
        "- {name: cpu, known_wrong: [{case: n=3, versions: 'peer >= 2.9, peer<2.14', reason: a}]}\n"
        "cases:\n"
        "- {workload: solve, n: 3}\n"
        "- {workload: solve, n: 4, known_wrong: [{backend: cpu, versions: peer == 2.13, reason: "
        "b}]}\n");
    for (size_t i = 0; i < TL_COUNT(trials); i++) {
        json_object *properties = json_tokener_parse(trials[i].properties);
        cr_assert(properties);
        cr_expect_eq(!!tl_suite_case_known_wrong(s->cases, s->backends, properties),
                     trials[i].in_range, "%zu", i);
        cr_expect_eq(!!tl_suite_case_known_wrong(s->cases + 1, s->backends, properties),
                     trials[i].is_exact, "%zu", i);
        json_object_put(properties);
    }
}

static void expect_names(const tl_suite *s, const char *wanted) {
    char names[256] = "";
    for (size_t i = 0; i < s->backend_count; i++)
        snprintf(names + strlen(names), sizeof names - strlen(names), "%s%s%s", i ? " " : "",
                 s->backends[i].name, s->backends[i].when_gpu ? "?" : "");
    cr_expect_str_eq(names, wanted);
}

Test(backends, gpus_stands_for_each_vendor_that_has_no_item_of_its_own) {
    expect_names(load("backends: [cpu, GPUs, torch]\n" ONE_CASE),
                 "cpu cuda? hip? level-zero? opencl? torch");
    expect_names(load("backends: [gpus, hip]\n" ONE_CASE), "cuda? level-zero? opencl? hip");
    const tl_suite *s = load("backends: [{name: gpus, when: always, device: 1}]\n" ONE_CASE);
    expect_names(s, "cuda hip level-zero opencl");
    cr_expect_str_eq(s->backends[2].module, "level-zero");
    cr_expect_eq(s->backends[2].device_index, 1);
}

Test(backends, a_case_can_keep_to_the_gpus) {
    const tl_suite *s = load("backends: [cpu, cublas, 'cuda:1', hip]\n"
                             "cases: [{workload: solve, backends: gpus}]\n");
    for (size_t i = 0; i < s->backend_count; i++)
        cr_expect_eq(tl_suite_case_runs_on(s->cases, &s->backends[i]), i >= 2);
}

Test(backends, a_back_end_that_a_suite_calls_gpus_is_only_that_one) {
    const tl_suite *s = load("backends: [{name: gpus, type: cuda}, hip]\n"
                             "cases: [{workload: solve, backends: gpus}]\n");
    expect_names(s, "gpus hip");
    cr_expect(tl_suite_case_runs_on(s->cases, &s->backends[0]));
    cr_expect(!tl_suite_case_runs_on(s->cases, &s->backends[1]));
}
