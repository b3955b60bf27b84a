#include "runners/init/init.h"

#include "runners/init/draft.h"
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUITE "bench.yaml"
#define GITHUB ".github/workflows/gate.yml"
#define GITLAB "gate.gitlab-ci.yml"

static const char SUITE_TEXT[] =
    "# What Trueline measures in this repository.\n"
    "#   trueline run " SUITE " --build        tries it\n"
    "#   trueline gate " SUITE " --base main   fails if your changes made anything slower\n"
    "\n"
    "# These commands build the old code and the new. No shell reads them.\n"
    "build:\n%s\n"
    "# To measure the old code with benchmarks that are new, name their files:\n"
    "# harness: [benchmarks/]\n"
    "\n"
    "defaults:\n"
    "  threshold: 3%% # The slowdown that fails the gate.\n"
    "  timeout: 30m # For one run of a program, with all its benchmarks.\n"
    "\n"
    "cases:\n%s";

#define REPLACE_OWNER                                                                              \
    "# Replace OWNER/trueline by a repository that holds Trueline, and main by the tag that you "  \
    "want.\n"

static const char GITHUB_TEXT[] =
    REPLACE_OWNER "name: Benchmarks\n"
                  "on:\n"
                  "  pull_request:\n"
                  "    types: [opened, synchronize, reopened, labeled, unlabeled]\n"
                  "permissions: {contents: read, pull-requests: write}\n"
                  "jobs:\n"
                  "  gate:\n"
                  "    runs-on: ubuntu-latest\n"
                  "    steps:\n"
                  "      - uses: actions/checkout@v7\n"
                  "      # Install what the build in " SUITE " needs here.\n"
                  "      - uses: OWNER/trueline/ci/action@main\n"
                  "        with:\n"
                  "          suites: " SUITE "\n";

static const char GITLAB_TEXT[] =
    REPLACE_OWNER "# Then add this file to `include` in .gitlab-ci.yml.\n"
                  "include:\n"
                  "  - {project: OWNER/trueline, ref: main, file: ci/gate.gitlab-ci.yml}\n"
                  "gate:\n"
                  "  extends: .trueline-gate\n"
                  "  variables:\n"
                  "    GATE_SOURCE: $CI_SERVER_URL/OWNER/trueline.git\n"
                  "    GATE_SOURCE_REF: main\n"
                  "    GATE_SUITES: " SUITE "\n";

static bool exists(const char *path) { return lstat(path, &(struct stat){0}) == 0; }

static bool fail_to_write(const char *path, tl_error *err) {
    return tl_fail(err, TL_E_IO, "check the folder's permissions and free space",
                   "cannot write %s: %s", path, strerror(errno));
}

TL_PRINTF(3, 4) static bool write_new(const char *path, tl_error *err, const char *format, ...) {
    FILE *file = fopen(path, "wxe");
    if (!file) return fail_to_write(path, err);
    va_list args;
    va_start(args, format);
    const bool is_written = vfprintf(file, format, args) >= 0;
    va_end(args);
    if (fclose(file) == 0 && is_written) return true;
    (void)fail_to_write(path, err);
    unlink(path);
    return false;
}

/* Tests are timed only if the repository has no benchmarks of any kind. */
static bool fill(const tl_draft *draft, tl_error *err) {
    static bool (*const kinds[])(const tl_draft *, bool, tl_error *) = {
        tl_draft_cargo, tl_draft_go, tl_draft_python, tl_draft_cmake};
    if (!tl_list_project_files(draft->files, err)) return false;
    for (size_t i = 0; i < TL_COUNT(kinds); i++)
        if (!kinds[i](draft, false, err)) return false;
    for (size_t i = 0; i < TL_COUNT(kinds) && !tl_json_length(draft->found); i++)
        if (!kinds[i](draft, true, err)) return false;
    return tl_json_length(draft->found) ||
           tl_fail(err, TL_E_INPUT,
                   "run it at the top of the repository, or write " SUITE
                   " yourself: cases: [{workload: command, run: [./program]}]",
                   "found nothing to measure of CMake, Cargo, Go, pytest or asv here");
}

static void tell_of_suite(json_object *found) {
    json_object *seen = json_object_new_object();
    printf("Wrote " SUITE ", which measures:\n");
    for (size_t i = 0; i < tl_json_length(found); i++) {
        const char *what = json_object_get_string(tl_json_item(found, i));
        if (tl_first_sight(seen, (const char *[]){what, NULL})) printf("  %s\n", what);
    }
    printf("Have git ignore trueline.db* and .bench, then try: trueline run " SUITE " --build\n");
    json_object_put(seen);
}

static bool write_suite(tl_error *err) {
    char *build = NULL, *cases = NULL;
    size_t build_size, cases_size;
    const tl_draft draft = {json_object_new_array(), open_memstream(&build, &build_size),
                            open_memstream(&cases, &cases_size), json_object_new_array()};
    bool ok = ((draft.build && draft.cases) || tl_fail_memory(err)) && fill(&draft, err);
    if (draft.build && fclose(draft.build) != 0) ok = tl_fail_memory(err);
    if (draft.cases && fclose(draft.cases) != 0) ok = tl_fail_memory(err);
    ok = ok && write_new(SUITE, err, SUITE_TEXT, build, cases);
    if (ok) tell_of_suite(draft.found);
    json_object_put(draft.files);
    json_object_put(draft.found);
    free(build);
    free(cases);
    return ok;
}

static bool write_workflow(const char *path, tl_error *err) {
    const bool is_github = strcmp(path, GITHUB) == 0;
    if (is_github) { /* If these fail, so does the writing. */
        mkdir(".github", ACCESSPERMS);
        mkdir(".github/workflows", ACCESSPERMS);
    }
    if (!write_new(path, err, "%s", is_github ? GITHUB_TEXT : GITLAB_TEXT)) return false;
    printf("Wrote %s. In it, replace OWNER/trueline by a repository that holds Trueline.\n", path);
    return true;
}

bool tl_init(bool with_workflow, tl_error *err) {
    const char *workflow = exists(".gitlab-ci.yml") && !exists(".github") ? GITLAB : GITHUB;
    const bool needs_workflow = with_workflow && !exists(workflow);
    if (exists(SUITE) && !needs_workflow)
        return tl_fail(err, TL_E_INPUT, "to start afresh, move it away",
                       SUITE " exists already, and init overwrites nothing");
    if (exists(SUITE))
        printf("Kept " SUITE ", which exists already.\n");
    else if (!write_suite(err))
        return false;
    if (needs_workflow) return write_workflow(workflow, err);
    if (with_workflow) printf("Kept %s, which exists already.\n", workflow);
    return true;
}
