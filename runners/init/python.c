/* pytest-benchmark and asv. Each side installs the project in a virtual environment of its own. */
#include "runners/init/draft.h"
#include "runners/sides/trees/files.h"
#include <string.h>
#include <unistd.h>

#define TESTS "?(*/)@(test*|*_test|bench*).py"

static void add_installation(const tl_draft *draft, bool has_pytest, bool has_asv) {
    json_object *words = TL_WORDS(".bench/venv/bin/pip", "install", "-q");
    if (access("setup.py", F_OK) == 0 || tl_file_is_like("pyproject.toml", "*\\[project]*") ||
        tl_file_is_like("pyproject.toml", "*\\[build-system]*"))
        TL_ADD_WORDS(words, ".");
    else if (access("requirements.txt", F_OK) == 0)
        TL_ADD_WORDS(words, "-r", "requirements.txt");
    if (has_pytest) TL_ADD_WORDS(words, "pytest-benchmark");
    if (has_asv) TL_ADD_WORDS(words, "asv");
    tl_draft_step(draft, TL_WORDS("python3", "-m", "venv", ".bench/venv"));
    fputs("  # Add any other package that the benchmarks or pytest's settings need.\n",
          draft->build);
    tl_draft_step(draft, words);
}

/* Returns the test files that use the fixture `benchmark`, for the caller to release. */
static json_object *pytest_files(const tl_draft *draft) {
    json_object *files = json_object_new_array();
    for (size_t i = 0;;) {
        const char *path = tl_draft_next(draft, TESTS, &i);
        if (!path) return files;
        if (tl_file_is_like(path, "*def test*[( ]benchmark[,):]*[ \t]benchmark[(.]*"))
            TL_ADD_WORDS(files, path);
    }
}

static void add_pytest(const tl_draft *draft, json_object *files) {
    json_object *run = TL_WORDS(".bench/venv/bin/python", "-m", "pytest", "--benchmark-only",
                                "--benchmark-max-time=0.05", "--benchmark-json=.bench/pytest.json");
    for (size_t i = 0; i < tl_json_length(files); i++)
        json_object_array_add(run, json_object_get(tl_json_item(files, i)));
    tl_draft_add(draft, &(tl_draft_case){
                            .what = "pytest-benchmark's tests",
                            .comment = "Each test that uses the fixture `benchmark` is a case. Add "
                                       "new files to the list.\n",
                            .run = run,
                            .results = ".bench/pytest.json"});
}

/* asv gets settings of its own, so that it builds nothing and leaves the project's results alone.
 */
static void add_asv_settings(const tl_draft *draft, const char *path) {
    json_object *theirs = json_object_from_file(path), *ours = json_object_new_object();
    const char *given = tl_json_string(theirs, "benchmark_dir");
    char folder[PATH_MAX];
    tl_path_print(folder, "../%.*s%s", (int)(basename(path) - path), path,
                  *given ? given : "benchmarks");
    tl_json_set_int(ours, "version", 1);
    tl_json_set_text(ours, "repo", "..");
    json_object_object_add(ours, "branches", TL_WORDS("HEAD"));
    tl_json_set_text(ours, "environment_type", "existing");
    tl_json_set_text(ours, "benchmark_dir", folder);
    fputs(
        "  # These settings keep asv from building the project, and from adding to your results.\n",
        draft->build);
    tl_draft_step(draft,
                  TL_WORDS("sh", "-c", "printf %s \"$0\" > .bench/asv.json",
                           json_object_to_json_string_ext(ours, JSON_C_TO_STRING_NOSLASHESCAPE)));
    tl_draft_step(
        draft,
        TL_WORDS("sh", "-c", "test -e ~/.asv-machine.json || .bench/venv/bin/asv machine --yes"));
    json_object_put(theirs);
    json_object_put(ours);
}

static void add_asv(const tl_draft *draft, const char *settings) {
    add_asv_settings(draft, settings);
    tl_draft_add(
        draft,
        &(tl_draft_case){.what = "asv's benchmarks",
                         .comment = "Each benchmark is a case, for each choice of its parameters. "
                                    "--bench=REGEX chooses among them.\n",
                         .run = TL_WORDS(".bench/venv/bin/asv", "run", "--config=.bench/asv.json",
                                         "--environment=existing", "--set-commit-hash=HEAD",
                                         "--record-samples", "-a", "rounds=1", "-a", "repeat=5"),
                         .results = ".bench/results"});
}

static void add_tests(const tl_draft *draft) {
    if (!tl_draft_has(draft, TESTS, "*def test*")) return;
    add_installation(draft, true, false);
    tl_draft_add(draft,
                 &(tl_draft_case){.what = "pytest's tests",
                                  .comment = TL_NO_BENCHMARKS,
                                  .name = "pytest",
                                  .run = TL_WORDS(".bench/venv/bin/python", "-m", "pytest")});
}

bool tl_draft_python(const tl_draft *draft, bool or_tests, tl_error *err) {
    (void)err;
    if (or_tests) {
        add_tests(draft);
        return true;
    }
    const char *asv = tl_draft_next(draft, "?(*/)asv.conf.json?(c)", &(size_t){0});
    json_object *files = pytest_files(draft);
    if (asv || tl_json_length(files)) add_installation(draft, tl_json_length(files), asv);
    if (tl_json_length(files)) add_pytest(draft, files);
    if (asv) add_asv(draft, asv);
    json_object_put(files);
    return true;
}
