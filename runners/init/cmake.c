/* A CMake project. A benchmark is seen only if add_executable spells its name out. */
#include "results/import/sheet/spellings.h"
#include "runners/init/cmake_calls.h"
#include "runners/sides/trees/files.h"
#include <string.h>
#include <unistd.h>

#define CONFIGURE "cmake -B .bench/cmake -DCMAKE_BUILD_TYPE=Release"
#define BUILD "cmake", "--build", ".bench/cmake", "--parallel", "2"
/* With this, a profile has files and lines. */
#define WITH_DEBUG_INFO "CFLAGS=\"-g $CFLAGS\" CXXFLAGS=\"-g $CXXFLAGS\" "
/* The shell makes the folder absolute, as CMake needs it. */
#define INTO_BIN(KIND) " -DCMAKE_" KIND "_OUTPUT_DIRECTORY_RELEASE=\"$PWD/.bench/bin\""
#define OPTIONS " \"$@\""

#define BENCHMARK_OPTIONS "*bench?(mark)?(s|ing)"
#define TEST_OPTIONS "*test?(s|ing)"

typedef enum kind { OTHER, PLAIN, GOOGLE, CATCH2, CATCH2_TAGGED } kind;

static bool has_argument(json_object *call, const char *glob) {
    for (size_t i = 1; i < tl_cmake_argument_count(call); i++)
        if (tl_spelt_like(glob, tl_cmake_argument(call, i))) return true;
    return false;
}

static kind kind_of_source(const char *path) {
    if (tl_file_is_like(path, "*benchmark/benchmark.h*")) return GOOGLE;
    if (!tl_file_is_like(path, "*TEST_CASE*BENCHMARK*")) return OTHER;
    return tl_file_is_like(path, "*\\[!benchmark]*") ? CATCH2_TAGGED : CATCH2;
}

static kind kind_by_sources(const tl_draft *draft, json_object *call) {
    for (size_t i = 0;;) {
        const char *path = tl_draft_next(draft, "*.@(cc|cpp|cxx|cu)", &i);
        if (!path) return OTHER;
        for (size_t k = 1; k < tl_cmake_argument_count(call); k++) {
            if (strcmp(basename(tl_cmake_argument(call, k)), basename(path)) != 0) continue;
            const kind found = kind_of_source(path);
            if (found != OTHER) return found;
        }
    }
}

static kind kind_of(const tl_draft *draft, json_object *call, json_object *links) {
    const char *name = tl_cmake_argument(call, 0);
    const kind by_sources = kind_by_sources(draft, call);
    if (by_sources != OTHER) return by_sources;
    for (size_t i = 0; i < tl_json_length(links); i++) {
        json_object *link = tl_json_item(links, i);
        if (strcmp(tl_cmake_argument(link, 0), name) == 0 &&
            has_argument(link, "?(benchmark::)benchmark?(_main)"))
            return GOOGLE;
    }
    return tl_spelt_like("*bench*", name) ? PLAIN : OTHER;
}

static void add_program(const tl_draft *draft, const char *name, kind its_kind) {
    char path[PATH_MAX];
    tl_path_print(path, ".bench/bin/%s", name);
    tl_draft_case c = {.what = "a benchmark program of CMake's",
                       .comment = "This program is timed whole. Add any arguments that it needs.\n",
                       .name = name,
                       .run = TL_WORDS(path)};
    if (its_kind == GOOGLE) {
        c.what = "Google Benchmark's benchmarks";
        c.comment = "Each benchmark is a case. --benchmark_filter=REGEX chooses among them.\n";
        c.workload = "google-benchmark";
    } else if (its_kind != PLAIN) {
        c.what = "Catch2's benchmarks";
        c.comment = "Each BENCHMARK is a case. The times are short, since the gate repeats them.\n";
        c.results = "-";
        TL_ADD_WORDS(c.run, "--reporter", "xml", "--benchmark-samples", "20",
                     "--benchmark-warmup-time", "10", "--benchmark-resamples", "100");
        if (its_kind == CATCH2_TAGGED) TL_ADD_WORDS(c.run, "[!benchmark]");
    }
    tl_draft_add(draft, &c);
}

static bool any_needs(json_object *targets, json_object *folders, const char *option) {
    for (size_t i = 0; i < tl_json_length(targets); i++)
        if (tl_cmake_needs_option(tl_json_item(targets, i), folders, option)) return true;
    return false;
}

/* It turns on the options that match `wanted`, and those that the `targets` need. Each of the two
 * may be NULL. */
static void add_configuration(const tl_draft *draft, const char *script, const char *wanted,
                              json_object *targets) {
    json_object *options = tl_cmake_calls(draft, "option");
    json_object *folders = tl_cmake_calls(draft, "add_subdirectory");
    json_object *words = TL_WORDS("sh", "-c", script, "cmake");
    for (size_t i = 0; i < tl_json_length(options); i++) {
        const char *name = tl_cmake_argument(tl_json_item(options, i), 0);
        const bool is_wanted = wanted && tl_spelt_like(wanted, name) &&
                               !tl_spelt_like("@(*[$]*|*disable*|*skip*|*system*|?(*_)no_*)", name);
        if (!is_wanted && !any_needs(targets, folders, name)) continue;
        char flag[PATH_MAX];
        tl_path_print(flag, "-D%s=ON", name);
        TL_ADD_WORDS(words, flag);
    }
    tl_draft_step(draft, words);
    json_object_put(folders);
    json_object_put(options);
}

static void add_benchmarks(const tl_draft *draft) {
    json_object *programs = tl_cmake_calls(draft, "add_executable");
    json_object *links = tl_cmake_calls(draft, "target_link_libraries");
    json_object *seen = json_object_new_object(), *targets = json_object_new_array();
    json_object *build = TL_WORDS(BUILD, "--target");
    const char *wanted = BENCHMARK_OPTIONS;
    for (size_t i = 0; i < tl_json_length(programs); i++) {
        json_object *call = tl_json_item(programs, i);
        const char *name = tl_cmake_argument(call, 0);
        if (!tl_spelt_like("+([-a-z0-9_.+])", name) || has_argument(call, "@(IMPORTED|ALIAS)"))
            continue;
        const kind its_kind = kind_of(draft, call, links);
        if (its_kind == OTHER || !tl_first_sight(seen, (const char *[]){name, NULL})) continue;
        add_program(draft, name, its_kind);
        TL_ADD_WORDS(build, name);
        json_object_array_add(targets, json_object_get(call));
        if (its_kind == CATCH2 || its_kind == CATCH2_TAGGED)
            wanted = "@(" BENCHMARK_OPTIONS "|" TEST_OPTIONS ")";
    }
    if (tl_json_length(targets)) {
        add_configuration(draft, WITH_DEBUG_INFO CONFIGURE INTO_BIN("RUNTIME") OPTIONS, wanted,
                          targets);
        tl_draft_step(draft, json_object_get(build));
    }
    json_object_put(build);
    json_object_put(targets);
    json_object_put(links);
    json_object_put(seen);
    json_object_put(programs);
}

/* Tests may name their programs by path, so those stay where the project puts them. */
static void add_tests(const tl_draft *draft) {
    add_configuration(draft, WITH_DEBUG_INFO CONFIGURE OPTIONS, TEST_OPTIONS, NULL);
    tl_draft_step(draft, TL_WORDS(BUILD));
    tl_draft_add(draft, &(tl_draft_case){.what = "CTest's tests",
                                         .comment = TL_NO_BENCHMARKS,
                                         .name = "ctest",
                                         .run = TL_WORDS("ctest", "--test-dir", ".bench/cmake",
                                                         "--no-tests=error")});
}

static void add_size(const tl_draft *draft) {
    add_configuration(draft,
                      CONFIGURE INTO_BIN("RUNTIME") INTO_BIN("LIBRARY") INTO_BIN("ARCHIVE") OPTIONS,
                      NULL, NULL);
    tl_draft_step(draft, TL_WORDS(BUILD));
    tl_draft_add(
        draft,
        &(tl_draft_case){
            .what = "the size of what CMake builds",
            .comment =
                "No benchmarks or tests were found, so only the size is gated. To time a program,\n"
                "add a case like {workload: command, name: NAME, run: [PROGRAM, ARGUMENT]}.\n",
            .workload = "size",
            .run = TL_WORDS(".bench/bin")});
}

static bool has_call(const tl_draft *draft, const char *command) {
    json_object *calls = tl_cmake_calls(draft, command);
    const bool has_one = tl_json_length(calls) > 0;
    json_object_put(calls);
    return has_one;
}

/* Without benchmarks it names no target, since only CMake knows which ones its options leave. */
bool tl_draft_cmake(const tl_draft *draft, bool or_tests, tl_error *err) {
    (void)err;
    if (access("CMakeLists.txt", F_OK) != 0) return true;
    if (!or_tests)
        add_benchmarks(draft);
    else if (has_call(draft, "add_test") || has_call(draft, "gtest_discover_tests") ||
             has_call(draft, "catch_discover_tests"))
        add_tests(draft);
    else if (has_call(draft, "add_executable") || has_call(draft, "add_library"))
        add_size(draft);
    return true;
}
