#include "runners/time/commands.h"
#include "engine/base/typed.h"
#include "results/secrets/secrets.h"
#include "runners/external/external.h"
#include "runners/time/words.h"
#include "runners/workloads/registry.h"
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const double LONGEST_COMMAND_SECONDS = 3600;

typedef struct maker {
    const tl_time_request *request;
    tl_timed_commands *made;
    tl_arena *arena;
    tl_launch_manner *manner;
    tl_map *repeats; /* For each identity, how often it has come. */
    size_t combination;
    tl_error *err;
} maker;

static size_t count_of(const char *const *words) {
    size_t count = 0;
    while (words[count]) count++;
    return count;
}

/* A list has one word for all the cases, or one for each. */
static const char *word_for(const char *const *words, size_t index) {
    return words[count_of(words) > 1 ? index : 0];
}

static const char *fill(const maker *m, const char *text) {
    return tl_parameters_fill(m->arena, &m->made->parameters, m->combination, text, m->err);
}

/* Sets a case's words and the parameter that records them, unless `text` is NULL or empty. */
static bool set_words(const maker *m, tl_suite_case *c, const char *key, const char *text,
                      const char *const **words) {
    if (!text || !*text) return true;
    const char *filled = fill(m, text);
    if (!filled) return false;
    tl_secrets_learn_text(filled);
    *words = tl_command_words(m->arena, filled, m->request->shell, m->err);
    return *words && tl_attrs_set_text(c->params, key, filled, m->err);
}

static const char *add_unused_parameters(const maker *m, const char *name, const char *command) {
    const tl_parameters *parameters = &m->made->parameters;
    const char *text = name;
    for (size_t i = 0; text && i < parameters->count; i++)
        if (!strstr(command, parameters->at[i].mark))
            text = tl_arena_print(m->arena, m->err, "%s%s%s = %s", text, text == name ? " (" : ", ",
                                  parameters->at[i].name,
                                  tl_parameter_value(parameters, i, m->combination));
    return text && text != name ? tl_arena_print(m->arena, m->err, "%s)", text) : text;
}

/* A name that comes again is numbered, as is one that differs only in a secret. NULL on failure. */
static const char *identity_of(const maker *m, const char *name) {
    char *masked = tl_arena_text(m->arena, name, strlen(name), m->err);
    if (!masked) return NULL;
    tl_mask(masked);
    size_t *count = tl_map_find(m->repeats, masked);
    if (count) {
        ++*count;
        return tl_arena_print(m->arena, m->err, "%s (%zu)", masked, *count + 1);
    }
    count = tl_arena_array(m->arena, 1, sizeof *count, m->err);
    return count && tl_map_put(m->repeats, masked, count, m->err) ? masked : NULL;
}

static bool name_case(const maker *m, size_t index, const char *command) {
    const char *const *names = m->request->names;
    tl_timed_command *timed = &m->made->at[index];
    const char *name = index < count_of(names) ? names[index] : NULL;
    if (m->made->parameters.count) name = word_for(names, index);
    timed->name = fill(m, name ? name : command);
    if (timed->name) timed->long_name = add_unused_parameters(m, timed->name, command);
    if (timed->long_name) m->made->suite->cases[index].identity = identity_of(m, timed->long_name);
    return m->made->suite->cases[index].identity != NULL;
}

static bool add_case(const maker *m, const char *command) {
    const tl_time_request *request = m->request;
    const size_t index = m->made->suite->case_count;
    tl_suite_case *c = &m->made->suite->cases[index];
    tl_timed_command *timed = &m->made->at[index];
    *c = (tl_suite_case){.workload = &tl_workload_command,
                         .params = tl_attrs_new(),
                         .settings = {.threads = 1,
                                      .timeout = LONGEST_COMMAND_SECONDS,
                                      .threshold = TL_USUAL_THRESHOLD},
                         .manner = m->manner};
    m->made->suite->case_count++;
    if (!c->params) return tl_fail_memory(m->err);
    timed->combination = m->combination;
    /* A blank stands in for an empty command, which is then refused and not passed over. */
    return set_words(m, c, "run", *command ? command : " ", &c->run) &&
           set_words(m, c, "prepare", word_for(request->prepares, index), &c->prepare) &&
           set_words(m, c, "setup", request->setup, &timed->setup) &&
           set_words(m, c, "cleanup", request->cleanup, &timed->cleanup) &&
           name_case(m, index, command);
}

static bool read_ignored_failures(const maker *m, const char *text) {
    if (!text) return true;
    const bool all = tl_same_name(text, TL_ALL_FAILURES);
    for (size_t status = 0; status < TL_EXIT_CODES; status++) m->manner->ignores[status] = all;
    if (all) return true;
    char *rest = tl_arena_text(m->arena, text, strlen(text), m->err);
    if (!rest) return false;
    while (rest) {
        uint64_t status;
        if (!tl_parse_unsigned(strsep(&rest, ","), &status) || status >= TL_EXIT_CODES)
            return tl_fail(m->err, TL_E_INPUT, "give it alone, or list exit statuses as in -i=1,2",
                           "'%s' is not a valid value for --ignore-failure", text);
        m->manner->ignores[status] = true;
    }
    return true;
}

static bool read_input(const maker *m, const char *path) {
    struct stat status;
    if (!path || strcmp(path, "null") == 0) return true;
    m->manner->input = path;
    if (access(path, R_OK) != 0 || stat(path, &status) != 0)
        return tl_fail(m->err, TL_E_IO, "name a file that exists", "cannot read --input %s: %s",
                       path, strerror(errno));
    return S_ISREG(status.st_mode) ||
           (S_ISCHR(status.st_mode) && strcmp(path, "/dev/stdin") != 0) ||
           tl_fail(m->err, TL_E_INPUT, "save the input in a file, and name that",
                   "--input %s is not a file that each run can read anew", path);
}

static bool check_count(const char *flag, const char *const *words, size_t cases, tl_error *err) {
    const size_t count = count_of(words);
    return count <= 1 || count == cases ||
           tl_fail(err, TL_E_INPUT, "give it once for all, or once for each",
                   "%s is given %zu times, but there are %zu commands to time", flag, count, cases);
}

bool tl_timed_commands_make(const tl_time_request *request, tl_timed_commands *made,
                            tl_error *err) {
    tl_suite *suite = tl_suite_new();
    *made = (tl_timed_commands){.suite = suite};
    if (!suite) return tl_fail_memory(err);
    if (!request->commands[0])
        return tl_fail(err, TL_E_INPUT, "for example: trueline time 'gzip -1k big' 'gzip -9k big'",
                       "time needs a command");
    if (!tl_parameters_read(suite->arena, request, &made->parameters, err)) return false;
    const size_t count = count_of(request->commands) * made->parameters.combinations;
    const bool names_the_first = !made->parameters.count && count_of(request->names) < count;
    if (!check_count("--prepare", request->prepares, count, err) ||
        (!names_the_first && !check_count("--command-name", request->names, count, err)))
        return false;
    maker m = {.request = request,
               .made = made,
               .arena = suite->arena,
               .manner = tl_arena_array(suite->arena, 1, sizeof *m.manner, err),
               .repeats = tl_arena_map(suite->arena, err),
               .err = err};
    suite->name = "time";
    suite->cases = tl_arena_array(suite->arena, count, sizeof *suite->cases, err);
    made->at = tl_arena_array(suite->arena, count, sizeof *made->at, err);
    if (!m.manner || !m.repeats || !suite->cases || !made->at) return false;
    m.manner->shown_on = request->shown_on;
    if (!read_ignored_failures(&m, request->ignored_failures) || !read_input(&m, request->input))
        return false;
    for (; m.combination < made->parameters.combinations; m.combination++)
        for (const char *const *command = request->commands; *command; command++)
            if (!add_case(&m, *command)) return false;
    return true;
}
