/* The keys that every case has, whatever its workload, and what the runner asks about them. */
#include "reader.h"

#include "engine/core/builtin_backends.h"
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_THREADS = 4096, MAX_ROUNDS = 10000 };

static bool read_count(tl_reader *r, const tl_entry *entry, int max, int *count) {
    uint64_t value;
    if (!tl_read_whole(r, entry, 1, (uint64_t)max, &value)) return false;
    *count = (int)value;
    return true;
}

static bool read_threads(tl_reader *r, const tl_entry *entry, void *target) {
    tl_case_settings *settings = target;
    settings->has_all_threads =
        entry->value->kind == TL_NODE_TEXT && tl_same_name(entry->value->text, "all");
    if (!settings->has_all_threads) return read_count(r, entry, MAX_THREADS, &settings->threads);
    settings->threads = r->options->cores > 0 ? r->options->cores : 1;
    return true;
}

static bool read_rounds(tl_reader *r, const tl_entry *entry, void *rounds) {
    return read_count(r, entry, MAX_ROUNDS, rounds);
}

static bool read_seed(tl_reader *r, const tl_entry *entry, void *target) {
    tl_case_settings *settings = target;
    settings->has_seed = true;
    return tl_read_whole(r, entry, 0, UINT64_MAX, &settings->seed);
}

static bool read_duration(tl_reader *r, const tl_entry *entry, void *seconds) {
    return tl_expect(r, entry, TL_NODE_TEXT) &&
           (tl_parse_duration(entry->value->text, seconds, r->err) ||
            tl_fail_located(r, entry->value->line, entry->key));
}

static bool read_threshold(tl_reader *r, const tl_entry *entry, void *fraction) {
    return tl_expect(r, entry, TL_NODE_TEXT) &&
           (tl_parse_percent(entry->value->text, fraction, r->err) ||
            tl_fail_located(r, entry->value->line, entry->key));
}

static bool read_figure_threshold(tl_reader *r, const tl_entry *entry,
                                  tl_figure_threshold *threshold) {
    threshold->figure = tl_keep(r, entry->key);
    if (!threshold->figure || !tl_expect(r, entry, TL_NODE_TEXT)) return false;
    const char *text = entry->value->text;
    threshold->limits_fall = text[0] == '-';
    return tl_parse_percent(text + threshold->limits_fall, &threshold->fraction, r->err) ||
           tl_fail_located(r, entry->value->line, entry->key);
}

static bool read_thresholds(tl_reader *r, const tl_entry *entry, void *target) {
    tl_case_settings *settings = target;
    if (!tl_expect(r, entry, TL_NODE_MAP)) return false;
    const size_t count = entry->value->count;
    tl_figure_threshold *thresholds =
        tl_arena_array(r->suite->arena, count + 1, sizeof *thresholds, r->err);
    if (!thresholds) return false;
    settings->thresholds = thresholds;
    settings->threshold_count = count;
    for (size_t i = 0; i < count; i++)
        if (!read_figure_threshold(r, &entry->value->entries[i], &thresholds[i])) return false;
    return true;
}

static bool read_limit(tl_reader *r, const tl_entry *entry, double *limit) {
    if (!tl_expect(r, entry, TL_NODE_TEXT)) return false;
    const char *text = entry->value->text;
    const bool is_number = tl_parse_real(tl_same_name(text, ".inf") ? "inf" : text, limit);
    return (is_number && *limit >= 0) ||
           tl_refuse_value(r, entry, "write a number, or a map such as {residual: 10}",
                           "'%.100s' is not a number from 0 up", text);
}

static bool read_tolerance(tl_reader *r, const tl_entry *entry, void *target) {
    tl_case_settings *settings = target;
    const bool by_figure = entry->value->kind == TL_NODE_MAP;
    const size_t count = by_figure ? entry->value->count : 1;
    tl_tolerance *tolerances = tl_arena_array(r->suite->arena, count, sizeof *tolerances, r->err);
    if (!tolerances) return false;
    settings->tolerances = tolerances;
    settings->tolerance_count = count;
    if (!by_figure) return read_limit(r, entry, &tolerances->limit);
    for (size_t i = 0; i < count; i++) {
        tolerances[i].figure = tl_keep(r, entry->value->entries[i].key);
        if (!tolerances[i].figure ||
            !read_limit(r, &entry->value->entries[i], &tolerances[i].limit))
            return false;
    }
    return true;
}

/* Gives `*name` the back end's own spelling. One that the suite does not define may still come from
 * --backend. */
static bool resolve_backend(tl_reader *r, const tl_entry *entry, const char **name) {
    const tl_suite_backend *backend = tl_map_find(r->backends, *name);
    if (!backend) {
        backend = tl_suite_backend_named(r->suite, *name, r->err);
        if (!backend) return tl_fail_located(r, entry->value->line, entry->key);
        if (!tl_map_put(r->backends, *name, backend, r->err)) return false;
    }
    *name = backend->name;
    return true;
}

static bool means_every_gpu(const tl_reader *r, const char *word) {
    return tl_same_name(word, TL_EVERY_GPU) && !tl_map_find(r->backends, word);
}

static bool read_backend_names(tl_reader *r, const tl_entry *entry, void *field) {
    const char **words;
    if (!tl_read_words(r, entry, &words)) return false;
    size_t room = 1;
    for (size_t i = 0; words[i]; i++)
        room += means_every_gpu(r, words[i]) ? tl_count_gpu_backends() : 1;
    const char **names = tl_arena_array(r->suite->arena, room, sizeof *names, r->err);
    if (!names) return false;
    *(const char ***)field = names;
    size_t count = 0;
    for (; *words; words++) {
        if (means_every_gpu(r, *words)) {
            for (size_t gpu = 0; tl_gpu_backend_name_at(gpu); gpu++)
                names[count++] = tl_gpu_backend_name_at(gpu);
            continue;
        }
        if (!resolve_backend(r, entry, words)) return false;
        names[count++] = *words;
    }
    return true;
}

static bool read_former_names(tl_reader *r, const tl_entry *entry, void *names) {
    return tl_read_words(r, entry, names);
}

const tl_key tl_case_fault_keys[] = {
    {"backend", tl_read_name, offsetof(tl_known_wrong, pattern)},
    {"reason", tl_read_reason, offsetof(tl_known_wrong, reason)},
    {"versions", tl_read_versions, offsetof(tl_known_wrong, versions)},
    {0}};

static bool read_faults(tl_reader *r, const tl_entry *entry, void *target) {
    tl_case_settings *settings = target;
    if (!tl_read_known_wrong(r, entry, tl_case_fault_keys, &settings->known_wrong,
                             &settings->known_wrong_count))
        return false;
    for (size_t i = 0; i < settings->known_wrong_count; i++) {
        tl_known_wrong *fault = (tl_known_wrong *)&settings->known_wrong[i];
        if (!strpbrk(fault->pattern, "*?[") && !resolve_backend(r, entry, &fault->pattern))
            return false;
    }
    return true;
}

const tl_key tl_case_keys[] = {
    {"workload", NULL, 0},
    {"matrix", NULL, 0},
    {"name", tl_read_name, offsetof(tl_suite_case, identity)},
    {"formerly", read_former_names, offsetof(tl_suite_case, formerly)},
    {"threads", read_threads, offsetof(tl_suite_case, settings)},
    {"kind_of_work", tl_read_name, offsetof(tl_suite_case, settings.kind_of_work)},
    {"sustain", read_duration, offsetof(tl_suite_case, settings.sustain)},
    {"skip_after", read_duration, offsetof(tl_suite_case, settings.skip_after)},
    {"timeout", read_duration, offsetof(tl_suite_case, settings.timeout)},
    {"threshold", read_threshold, offsetof(tl_suite_case, settings.threshold)},
    {"memory_threshold", read_threshold, offsetof(tl_suite_case, settings.memory_threshold)},
    {"thresholds", read_thresholds, offsetof(tl_suite_case, settings)},
    {"tolerance", read_tolerance, offsetof(tl_suite_case, settings)},
    {"seed", read_seed, offsetof(tl_suite_case, settings)},
    {"rounds", read_rounds, offsetof(tl_suite_case, settings.rounds)},
    {"backends", read_backend_names, offsetof(tl_suite_case, settings.backends)},
    {"known_wrong", read_faults, offsetof(tl_suite_case, settings)},
    {0}};

bool tl_pattern_matches(const char *pattern, const char *text) {
    if (strstr(text, pattern)) return true;
    return strpbrk(pattern, "*?[") && fnmatch(pattern, text, 0) == 0;
}

/* "cuda" stands for "cuda:1" too. */
bool tl_names_backend(const char *name, const tl_suite_backend *backend) {
    const size_t length = strlen(name);
    return strncmp(name, backend->name, length) == 0 &&
           (backend->name[length] == '\0' || backend->name[length] == ':');
}

bool tl_suite_case_runs_on(const tl_suite_case *c, const tl_suite_backend *backend) {
    if (!c->settings.backends) return true;
    for (const char *const *name = c->settings.backends; *name; name++)
        if (tl_names_backend(*name, backend)) return true;
    return false;
}

const tl_figure_threshold *tl_suite_case_threshold(const tl_suite_case *c, const char *figure) {
    for (size_t i = 0; i < c->settings.threshold_count; i++) {
        const tl_figure_threshold *threshold = &c->settings.thresholds[i];
        if (tl_same_name(threshold->figure, figure) ||
            fnmatch(threshold->figure, figure, FNM_CASEFOLD) == 0)
            return threshold;
    }
    return NULL;
}

static double own_tolerance(const tl_suite_case *c, const char *figure, double usual) {
    for (size_t i = 0; i < c->settings.tolerance_count; i++) {
        const tl_tolerance *tolerance = &c->settings.tolerances[i];
        if (tolerance->figure ? tl_same_name(tolerance->figure, figure) : isfinite(usual))
            return tolerance->limit;
    }
    return usual;
}

double tl_suite_case_tolerance(const tl_suite_case *c, const char *figure, double usual) {
    const double own = own_tolerance(c, figure, usual);
    return c->as_on_base ? fmin(own, own_tolerance(c->as_on_base, figure, usual)) : own;
}
