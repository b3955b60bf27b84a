/* A reader that expanded these suites before refusing them would not finish. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>

SUITE_TESTS(limits);

static char *yaml;
static size_t yaml_size;
static FILE *out;

static void begin(const char *text) {
    out = open_memstream(&yaml, &yaml_size);
    fputs(text, out);
}

static void repeat(int count, const char *before, const char *after) {
    for (int i = 0; i < count; i++) fprintf(out, "%s%d%s", before, i, after);
}

static void end_refused(const char *text, const char *cause) {
    fputs(text, out);
    fclose(out);
    expect_refusal(yaml, cause, "");
    free(yaml);
}

static void end_loaded(const char *text, size_t case_count) {
    fputs(text, out);
    fclose(out);
    cr_expect_eq(load(yaml)->case_count, case_count);
    free(yaml);
}

Test(limits, bytes) {
    begin("cases: [{workload: solve}] #");
    fprintf(out, "%*s", (int)((4 << 20) - ftell(out)), "");
    end_loaded("", 1);
    begin("cases: [{workload: solve}] #");
    fprintf(out, "%*s", (int)((4 << 20) - ftell(out)), "");
    end_refused(" ", "4 MiB");
}

Test(limits, nesting) {
    for (int depth = 63; depth <= 64; depth++) {
        begin("cases: [{workload: solve}]\nx-deep: ");
        for (int i = 0; i < 2 * depth; i++) fputc(i < depth ? '[' : ']', out);
        depth == 63 ? end_loaded("", 1) : end_refused("", "limit of 64");
    }
    begin("");
    for (int i = 0; i < 1000000; i++) fputc('[', out);
    end_refused("", "limit of 64");
    begin("x-0: &a0 []\n");
    for (int i = 1; i < 99; i++) fprintf(out, "x-%d: &a%d [*a%d]\n", i, i, i - 1);
    end_refused("", "limit of 64");
}

static void begin_full_matrix(void) {
    begin("cases:\n- workload: solve\n  matrix:\n    n: [");
    repeat(20000, "", ",");
    fputs("]\n    batch: [1, 2, 3, 4, 5]\n", out);
}

Test(limits, cases) {
    begin_full_matrix();
    fputs("    include: [", out);
    repeat(20000, "{seed: 1, n: ", "},");
    end_loaded("]", 100000);
    begin_full_matrix();
    end_refused("- workload: zoo", "100,000 cases");
    begin("x-list: [");
    repeat(100001, "", ",");
    end_refused("]", "100,000 cases or items");
    begin("cases: [{workload: solve, matrix: {");
    repeat(70, "k", ": [1, 2],");
    end_refused("}}]", "100,000 cases");
}

Test(limits, bombs) {
    begin("x-0: &a0 [{workload: solve}]\n");
    for (int i = 1; i < 40; i++) fprintf(out, "x-%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    end_refused("cases: *a39", "100,000 cases");
    begin("x-0: &a0 {a: 1}\n");
    for (int i = 1; i < 30; i++)
        fprintf(out, "x-%d: &a%d {<<: [*a%d, *a%d]}\n", i, i, i - 1, i - 1);
    end_refused("", "10 million values");
    begin("vars:\n  v0: text\n");
    for (int i = 1; i < 60; i++) fprintf(out, "  v%d: ${v%d}${v%d}\n", i, i - 1, i - 1);
    end_refused("", "limit");
    begin_full_matrix();
    fputs("    include: [", out);
    repeat(20000, "{seed: ", "},");
    end_refused("]", "10 million values");
}
