/* The CMakeLists.txt files are only read: configuring a project may download things or change its
 * files. So a target is seen only if add_executable spells its name out. */
#include "results/import/lines.h"
#include "results/import/sheet/spellings.h"
#include "runners/init/draft.h"
#include "runners/sides/trees/files.h"
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char SPACE[] = " \t\r\n\"";

typedef enum kind { OTHER, PLAIN, GOOGLE, CATCH2, CATCH2_TAGGED } kind;

static void drop_comments(char *text) {
    for (char *mark = strchr(text, '#'); mark; mark = strchr(mark, '#'))
        memset(mark, ' ', strcspn(mark, "\n"));
}

/* Adds the arguments of each call of `command` in the text to `calls`, as a list. */
static void find_calls(const char *text, const char *command, json_object *calls) {
    for (const char *at = strcasestr(text, command); at; at = strcasestr(at + 1, command)) {
        const char *open = tl_unindented(at + strlen(command));
        if (*open != '(' || (at > text && (isalnum((unsigned char)at[-1]) || at[-1] == '_')))
            continue;
        json_object *words = json_object_new_array();
        for (const char *word = open + 1 + strspn(open + 1, SPACE); *word && *word != ')';) {
            const size_t length = strcspn(word, " \t\r\n\")");
            json_object_array_add(words, json_object_new_string_len(word, (int)length));
            word += length + strspn(word + length, SPACE);
        }
        json_object_array_add(calls, words);
    }
}

/* The caller releases the list. */
static json_object *calls_of(const tl_draft *draft, const char *command) {
    json_object *calls = json_object_new_array();
    for (size_t i = 0;;) {
        const char *path = tl_draft_next(draft, "?(*/)CMakeLists.txt", &i);
        if (!path) return calls;
        char *text = tl_draft_read(path);
        if (!text) continue;
        drop_comments(text);
        find_calls(text, command, calls);
        free(text);
    }
}

static const char *argument(json_object *call, size_t index) {
    return index < tl_json_length(call) ? json_object_get_string(tl_json_item(call, index)) : "";
}

static bool has_argument(json_object *call, const char *glob) {
    for (size_t i = 1; i < tl_json_length(call); i++)
        if (tl_spelt_like(glob, argument(call, i))) return true;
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
        for (size_t k = 1; k < tl_json_length(call); k++) {
            if (strcmp(basename(argument(call, k)), basename(path)) != 0) continue;
            const kind found = kind_of_source(path);
            if (found != OTHER) return found;
        }
    }
}

static kind kind_of(const tl_draft *draft, json_object *call, json_object *links) {
    const char *name = argument(call, 0);
    const kind by_sources = kind_by_sources(draft, call);
    if (by_sources != OTHER) return by_sources;
    for (size_t i = 0; i < tl_json_length(links); i++) {
        json_object *link = tl_json_item(links, i);
        if (strcmp(argument(link, 0), name) == 0 &&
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
    if (its_kind == OTHER) {
        c.what = "a program's size";
        c.comment =
            "No benchmarks were found, so only this program's size is gated. To time it, add\n"
            "a case like {workload: command, name: NAME, run: [PROGRAM, ARGUMENT]}.\n";
        c.workload = "size";
    } else if (its_kind == GOOGLE) {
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

/* Benchmarks are often left out of a build unless an option asks for them, or for the tests. */
static void add_configuration(const tl_draft *draft, bool needs_tests) {
    json_object *options = calls_of(draft, "option");
    /* The shell makes the folder absolute, as CMake needs it. */
    json_object *words = TL_WORDS(
        "sh", "-c",
        "cmake -B .bench/cmake -DCMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE=\"$PWD/.bench/bin\" \"$@\"",
        "cmake", "-DCMAKE_BUILD_TYPE=Release");
    for (size_t i = 0; i < tl_json_length(options); i++) {
        const char *name = argument(tl_json_item(options, i), 0);
        const bool is_wanted = tl_spelt_like("*bench?(mark)?(s|ing)", name) ||
                               (needs_tests && tl_spelt_like("*test?(s|ing)", name));
        if (!is_wanted || tl_spelt_like("@(*[$]*|*disable*|*skip*|*system*|?(*_)no_*)", name))
            continue;
        char flag[PATH_MAX];
        tl_path_print(flag, "-D%s=ON", name);
        TL_ADD_WORDS(words, flag);
    }
    tl_draft_step(draft, words);
    json_object_put(options);
}

bool tl_draft_cmake(const tl_draft *draft, bool or_tests, tl_error *err) {
    (void)err;
    if (access("CMakeLists.txt", F_OK) != 0) return true;
    json_object *programs = calls_of(draft, "add_executable"), *seen = json_object_new_object();
    json_object *links = calls_of(draft, "target_link_libraries");
    json_object *build =
        TL_WORDS("cmake", "--build", ".bench/cmake", "--parallel", "2", "--target");
    bool needs_tests = or_tests;
    for (size_t i = 0; i < tl_json_length(programs); i++) {
        json_object *call = tl_json_item(programs, i);
        const char *name = argument(call, 0);
        if (!tl_spelt_like("+([-a-z0-9_.+])", name) || has_argument(call, "@(IMPORTED|ALIAS)"))
            continue;
        const kind its_kind = kind_of(draft, call, links);
        if ((its_kind == OTHER && !or_tests) || !tl_first_sight(seen, (const char *[]){name, NULL}))
            continue;
        add_program(draft, name, its_kind);
        TL_ADD_WORDS(build, name);
        needs_tests |= its_kind == CATCH2 || its_kind == CATCH2_TAGGED;
    }
    if (json_object_object_length(seen)) {
        add_configuration(draft, needs_tests);
        tl_draft_step(draft, json_object_get(build));
    }
    json_object_put(build);
    json_object_put(links);
    json_object_put(seen);
    json_object_put(programs);
    return true;
}
