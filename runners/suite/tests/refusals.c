#include "support.h"

#include <stdlib.h>
#include <string.h>

SUITE_TESTS(refusals);

#define CASE "cases:\n- workload: solve\n"

static const struct {
    const char *yaml, *cause, *remedy;
} refusals[] = {
    {"", "s.yaml:1: the suite is empty", "cases"},
    {"- a", "s.yaml:1: this is not a suite", "cases"},
    {"name: x", "s.yaml:1: the key 'cases' is missing", "cases"},
    {"cases:", "s.yaml:1: cases: the suite has no cases", "workload"},
    {"cases: {workload: solve}", "s.yaml:1: cases: expected a list", "- "},
    {CASE "\tn: 3", "s.yaml:3: invalid YAML", "tabs"},
    {CASE "  n: 3 # caf\xe9 x\n", "s.yaml:3: invalid", "UTF-8"},
    {"```yaml\n" CASE "```", "s.yaml:1: invalid YAML", "Markdown fence"},
    {"name:\xC2\xA0x\n" CASE, "invalid YAML", "no-break space"},
    {CASE "  matrix: {n: [${n}]}", "s.yaml:3: invalid YAML", "quote"},
    {"// note\n" CASE, "invalid YAML", "with #"},
    {CASE "  name: \"\\ud83d\\ude00\"", "s.yaml:3: invalid YAML", ".json"},
    {CASE "---\n" CASE, "s.yaml:3: a second YAML document", "file"},
    {CASE "bakends: [cpu]", "s.yaml:3: unknown key 'bakends'", "'backends'"},
    {CASE "  n: 1\n  n: 2", "s.yaml:4: duplicate key 'n', also on line 3", ""},
    {CASE "- {workload: solve, n: 8}", "s.yaml:3: cases: duplicate case 'solve', also from line 2",
     ""},
    {CASE "  name: a\n  matrix: {n: [1, 2]}", "name: duplicate case 'a'", "${axis}"},
    {"cases:\n- workload: slove", "s.yaml:2: workload: unknown workload 'slove'", "'solve'"},
    {"cases:\n- n: 1\n  wokrload: solve", "s.yaml:3: unknown key 'wokrload'", "'workload'"},
    {"cases:\n- n: 1", "s.yaml:2: cases: this case has no 'workload'", "list"},
    {CASE "  bacth: 1", "s.yaml:3: unknown key 'bacth'", "'batch'"},
    {CASE "  threads: 1\n  Threads: 2", "s.yaml:4: duplicate key 'Threads', also on line 3", ""},
    {CASE "Cases: []", "s.yaml:3: duplicate key 'Cases', also on line 1", ""},
    {CASE "defaults: {n: 1, N: 2}", "s.yaml:3: duplicate key 'N'", ""},
    {CASE "  matrix: {n: [1, 2], include: [{N: 1, batch: 2}]}", "duplicate key 'N'", "alike"},
    {CASE "  n: 1,000", "s.yaml:3: '1,000' is not a valid value for 'n'", "whole number"},
    {CASE "  dtype: f46", "s.yaml:3: unknown dtype 'f46'", "'f64'"},
    {CASE "  input: gradde", "s.yaml:3: input: unknown value or file 'gradde'", "'graded'"},
    {CASE "  input: no.npy", "s.yaml:3: input: cannot read", "suite's folder"},
    {CASE "  n: -1", "s.yaml:3: '-1' is not a valid value for 'n'", "from 0"},
    {CASE "  n:", "s.yaml:3: n: the value is missing", ""},
    {CASE "  n: [1, 2]", "s.yaml:3: n: expected one value", "matrix"},
    {CASE "  n: 1e9\n  batch: 1e9", "s.yaml:2: solve/batch=1000000000/n=1000000000: too large",
     "less"},
    {CASE "  threads: 0", "s.yaml:3: threads: '0' is not a whole number from 1", ""},
    {CASE "  seed: -1", "s.yaml:3: seed:", ""},
    {CASE "  timeout: soon", "s.yaml:3: timeout:", "60s"},
    {CASE "  threshold: 0.03", "s.yaml:3: threshold:", "3%"},
    {CASE "  tolerance: nan", "s.yaml:3: tolerance:", "number"},
    {CASE "  backends: [cup]", "s.yaml:3: backends: unknown back end 'cup'", "'cpu'"},
    {CASE "  known_wrong: [{backend: cpu, reason: a, versions: <2.14}]",
     "s.yaml:3: versions: '<2.14' does not", "torch < 2.14"},
    {CASE "  known_wrong: [{backend: cpu, reason: a, versions: a < 2.x}]",
     "s.yaml:3: versions: ", "torch < 2.14"},
    {CASE "  known_wrong: [{backend: cpu}]", "s.yaml:3: known_wrong: each item needs", ""},
    {CASE "  n: ${siez}\nvars: {size: 1}", "s.yaml:3: n: unknown variable 'siez'", "'size'"},
    {CASE "  n: ${size", "s.yaml:3: n: '${size' is not a variable", "${name}"},
    {CASE "  name: a${v}\nvars: {v: [1]}", "s.yaml:3: name: a list or map", "whole"},
    {CASE "  name: \"a\\nb\"", "s.yaml:3: name: the text holds a line break", ""},
    {CASE "  name: \"a\\0b\"", "s.yaml:3: text holds a NUL", ""},
    {CASE "  n: *size", "s.yaml:3: alias '*size' has no anchor", ""},
    {"cases: &all [*all]", "s.yaml:1: alias '*all' has no anchor", ""},
    {CASE "  n: !include x", "s.yaml:3: the tag '!include'", ""},
    {CASE "  <<: 3", "s.yaml:3: <<: only maps", ""},
    {CASE "  matrix:\n    dtyep: [f32]", "s.yaml:4: matrix: unknown key 'dtyep'", "'dtype'"},
    {CASE "  matrix: {n: [1], exlude: [{n: 1}]}", "unknown key 'exlude'", "'exclude'"},
    {CASE "  matrix:\n    n:\n    - 1\n    - x", "s.yaml:6: 'x' is not a valid value", ""},
    {CASE "  matrix: {n: []}", "s.yaml:3: n: this axis has no values", ""},
    {CASE "  matrix: {batch: [1], exclude: [{btach: 1}]}", "exclude: unknown axis", "'batch'"},
    {CASE "  matrix: {n: [1], exclude: [{n: 1}]}", "matrix: it has no combinations", ""},
    {CASE "defaults: {timout: 1s}", "s.yaml:3: defaults: unknown key 'timout'", "'timeout'"},
    {CASE "defaults: {matrix: {n: [1]}}", "s.yaml:3: defaults: 'matrix' belongs", "anchor"},
    {CASE "build: [make all]", "s.yaml:3: build: a command is a list", "[sh, -c"},
    {CASE "backends: [opneblas]", "s.yaml:3: backends: unknown back end 'opneblas'", "'openblas'"},
    {CASE "backends: [cpu, cpu]", "s.yaml:3: backends: duplicate back end 'cpu'", ""},
    {CASE "backends: [{name: a, plugn: a.so}]", "s.yaml:3: unknown key 'plugn'", "'plugin'"},
    {CASE "backends: [{name: a, type: cpu, plugin: a.so}]", "exclude each other", ""},
    {CASE "backends: [{worker: [w]}]", "needs a 'name'", ""},
    {CASE "backends: [{name: cpu, compile: true}]", "s.yaml:3: compile: only", ""},
    {CASE "backends: [{name: cpu, when: gpus}]", "s.yaml:3: when:", "'gpu'"},
    {CASE "backends: [{name: cpu, baseline: yes}, {name: hip, baseline: on}]", "'cpu' is the", ""},
};

Test(refusals, name_file_line_key_and_remedy) {
    for (size_t i = 0; i < TL_COUNT(refusals); i++)
        expect_refusal(refusals[i].yaml, refusals[i].cause, refusals[i].remedy);
}

Test(refusals, files_that_are_not_suites) {
    static const char *const paths[][2] = {
        {"absent.yaml", "No such file"}, {".", "directory"}, {"/dev/zero", "4 MiB"}};
    for (size_t i = 0; i < TL_COUNT(paths); i++) {
        tl_suite *s;
        tl_error err;
        cr_expect(!tl_suite_load(paths[i][0], &options, &s, &err) &&
                  strstr(err.cause, paths[i][1]));
    }
}

Test(refusals, damaged_suites_load_or_name_a_line) {
    static const char yaml[] =
        "vars: {v: [1, 2], w: {k: 3}}\nbuild: [[a, b]]\nx-a: &a {workload: solve, seed: 1}\n"
        "backends: [cpu, {name: w, worker: [a], env: {A: 1}, options: {o: [1]}}]\n"
        "cases:\n- <<: *a\n  batch: ${w.k}\n  tolerance: {a: 1}\n"
        "  matrix: {n: \"${v}\", include: [{n: 1, backends: [w]}], exclude: [{n: 2}]}\n";
    static const char marks[] = "{}[]:,-*&$~\"\n 1an";
    load(yaml);
    unsigned seed = 1;
    for (int i = 0; i < 500; i++) {
        char damaged[sizeof yaml];
        memcpy(damaged, yaml, sizeof yaml);
        damaged[rand_r(&seed) % (sizeof yaml - 1)] = marks[rand_r(&seed) % (sizeof marks - 1)];
        tl_error err = {0};
        cr_assert(load_bytes(damaged, sizeof yaml - 1, &err) || strstr(err.cause, "s.yaml:"));
    }
}
