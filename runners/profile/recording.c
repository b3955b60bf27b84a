#include "runners/profile/recording.h"
#include "results/base/array.h"
#include <errno.h>

enum { LONGEST_GAP = 8 }; /* Ticks. */

typedef struct sample {
    tl_call *call;
    double seconds, unseen;
    tl_activity activity;
} sample;

typedef struct tick {
    double start, end;
    bool is_timed;
    size_t first, count; /* Its samples. */
} tick;

typedef struct reading {
    const tl_timed_part *part;
    int side;
    tl_call_tree *tree;
    tl_error *err;
    tl_module **modules;
    tl_frame **functions; /* Python's. */
    sample *samples;
    tick *ticks;
    size_t module_count, function_count, sample_count, tick_count;
    bool is_whole;
    tl_stack native, python;
    tl_shaped shaped;
} reading;

static bool fail_broken(tl_error *err) {
    return tl_fail(err, TL_E_IO, "check that TMPDIR has room", "the sampler's recording is broken");
}

static bool read_module(reading *r, const char *path) {
    tl_module **module = tl_append(&r->modules, &r->module_count, sizeof *module);
    if (!module) return tl_fail_memory(r->err);
    *module = tl_symbols_module(&r->tree->symbols, path, r->err);
    return *module != NULL;
}

static const char *copy_item(const reading *r, json_object *list, size_t index) {
    const char *text = json_object_get_string(tl_json_item(list, index));
    return tl_arena_print(r->tree->symbols.arena, r->err, "%s", text ? text : "");
}

static bool read_function(reading *r, const char *text) {
    tl_frame **function = tl_append(&r->functions, &r->function_count, sizeof *function);
    if (!function) return tl_fail_memory(r->err);
    *function = tl_arena_array(r->tree->symbols.arena, 1, sizeof **function, r->err);
    if (!*function) return false;
    json_object *list = json_tokener_parse(text);
    **function = (tl_frame){.name = copy_item(r, list, 0),
                            .file = copy_item(r, list, 1),
                            .line = json_object_get_int(tl_json_item(list, 2)),
                            .is_named = true};
    json_object_put(list);
    return (*function)->name && (*function)->file;
}

static bool read_tick(reading *r, char *text) {
    tick *t = tl_append(&r->ticks, &r->tick_count, sizeof *t);
    if (!t) return tl_fail_memory(r->err);
    t->start = strtod(text, &text);
    t->end = strtod(text, NULL);
    t->first = r->sample_count;
    r->is_whole = t->start > r->part->end; /* Nothing later counts, and a worker may be killed. */
    return true;
}

static bool read_frame(reading *r, char *word) {
    const bool is_python = *word == TL_LINE_PYTHON;
    const size_t number = strtoul(word + is_python, &word, 10);
    if (number >= (is_python ? r->function_count : r->module_count)) return fail_broken(r->err);
    if (is_python) {
        tl_stack_push(&r->python, r->functions[number]);
        return true;
    }
    if (*word != ':') return fail_broken(r->err);
    const tl_site *site = tl_module_site(r->modules[number], strtoull(word + 1, NULL, 16), r->err);
    for (size_t i = 0; site && i < site->count; i++) tl_stack_push(&r->native, &site->frames[i]);
    return site != NULL;
}

static bool read_sample(reading *r, char *text) {
    if (!r->tick_count) return fail_broken(r->err);
    tick *t = &r->ticks[r->tick_count - 1];
    if (t->start < r->part->start || t->end > r->part->end) return true;
    const double seconds = strtod(text, &text);
    const double unseen = strtod(text, &text);
    const bool is_blocked = strtol(text, &text, 10);
    r->native.depth = 0;
    r->python.depth = 0;
    for (char *space = strrchr(text, ' '); space;
         space = memrchr(text, ' ', (size_t)(space - text)))
        if (!read_frame(r, space + 1)) return false;
    tl_stack_shape(&r->native, &r->python, is_blocked, r->part->timing_functions, &r->shaped);
    if (!r->shaped.stack.depth) return true;
    tl_call *call = tl_call_tree_find(r->tree, r->side, &r->shaped, r->err);
    if (!call) return false;
    sample *s = tl_append(&r->samples, &r->sample_count, sizeof *s);
    if (!s) return tl_fail_memory(r->err);
    *s = (sample){call, seconds, unseen, r->shaped.activity};
    t->count++;
    t->is_timed |= r->shaped.is_timed || !r->part->timing_functions;
    return true;
}

static bool read_line(reading *r, char *line) {
    line[strcspn(line, "\n")] = '\0';
    if (strlen(line) < 2) return true;
    char *rest = line + 2;
    switch (*line) {
    case TL_LINE_MODULE: return read_module(r, rest);
    case TL_LINE_PYTHON: return read_function(r, rest);
    case TL_LINE_TICK: return read_tick(r, rest);
    case TL_LINE_SAMPLE: return read_sample(r, rest);
    case TL_LINE_NOTE:
        r->tree->note = tl_arena_print(r->tree->symbols.arena, r->err, "%s", rest);
        return r->tree->note != NULL;
    case TL_LINE_END: r->is_whole = true; return true;
    default: return fail_broken(r->err);
    }
}

/* Threads that run, or wait for a lock, count in full. Other waits count only while no thread runs,
 * or an idle pool and a parent would grow with whatever they wait for. The threads that are most
 * likely the cause then share that time. */
static void count_tick(const reading *r, const tick *t, double scale) {
    const sample *samples = r->samples + t->first;
    tl_activity leading = TL_JOINS;
    size_t sharers = 0;
    for (size_t i = 0; i < t->count; i++)
        if (samples[i].activity != TL_WAITS_FOR_LOCK && samples[i].activity < leading)
            leading = samples[i].activity;
    for (size_t i = 0; i < t->count; i++) sharers += samples[i].activity == leading;
    for (const sample *s = samples; s < samples + t->count; s++) {
        if (s->activity <= TL_WAITS_FOR_LOCK)
            tl_call_tree_add(r->tree, r->side, s->call, scale * s->seconds);
        else if (s->activity == leading)
            tl_call_tree_add(r->tree, r->side, s->call, scale * s->seconds / (double)sharers);
    }
}

/* On a busy machine the sampler is often late. The one sample that follows says little about all
 * that time, so it is shared among the samples of running threads. */
static void spread_unseen(const reading *r) {
    double whole = 0, seen = 0;
    for (const tick *t = r->ticks; t < r->ticks + r->tick_count; t++) {
        for (size_t i = t->first; t->is_timed && i < t->first + t->count; i++) {
            const sample *s = &r->samples[i];
            whole += s->activity == TL_RUNS ? s->seconds : 0;
            seen += s->activity == TL_RUNS ? s->seconds - s->unseen : 0;
        }
    }
    for (size_t i = 0; i < r->sample_count && seen > 0; i++) {
        sample *s = &r->samples[i];
        if (s->activity == TL_RUNS) s->seconds = (s->seconds - s->unseen) * whole / seen;
    }
}

/* A few ticks between timed ones are most likely stacks that could not be unwound to their end. */
static void close_gaps(const reading *r) {
    tick *latest = NULL;
    for (size_t i = 0; i < r->tick_count; i++) {
        tick *t = &r->ticks[i];
        if (!t->is_timed) continue;
        if (latest && t - latest <= LONGEST_GAP)
            for (tick *between = latest; between < t; between++) between->is_timed = true;
        latest = t;
    }
}

static bool is_idle(const reading *r, const tick *t) {
    for (size_t i = t->first; r->samples && i < t->first + t->count; i++)
        if (r->samples[i].activity < TL_WAITS) return false;
    return true;
}

/* A worker's part begins and ends with its wait for our requests. */
static void trim_idle_ends(const reading *r) {
    size_t first = 0, end = r->tick_count;
    while (first < end && is_idle(r, &r->ticks[first])) first++;
    while (first < end && is_idle(r, &r->ticks[end - 1])) end--;
    for (size_t i = 0; first < end && i < r->tick_count; i++)
        if (i < first || i >= end) r->ticks[i].is_timed = false;
}

static bool count_ticks(const reading *r) {
    double span = 0;
    if (isfinite(r->part->end)) trim_idle_ends(r);
    close_gaps(r);
    for (size_t i = 0; i < r->tick_count; i++)
        if (r->ticks[i].is_timed) span += r->ticks[i].end - r->ticks[i].start;
    if (!(span > 0) && r->part->timing_functions)
        return tl_fail(r->err, TL_E_ABSENT, "", "%s",
                       r->tree->note ? r->tree->note
                                     : "its timed calls cannot be found: it has no symbols, or is "
                                       "timed by an unknown tool");
    if (!r->samples || !(span > 0)) return true; /* It ended before the first tick. */
    spread_unseen(r);
    const double scale = r->part->call_seconds > 0 ? r->part->call_seconds / span : 1;
    for (size_t i = 0; i < r->tick_count; i++)
        if (r->ticks[i].is_timed) count_tick(r, &r->ticks[i], scale);
    return true;
}

bool tl_recording_read(const char *path, const tl_timed_part *part, int side, tl_call_tree *tree,
                       tl_error *err) {
    FILE *file = fopen(path, "re");
    if (!file) return tl_fail(err, TL_E_IO, "", "cannot read %s: %s", path, strerror(errno));
    reading r = {.part = part, .side = side, .tree = tree, .err = err};
    char *line = NULL;
    bool ok = true;
    for (size_t capacity = 0; ok && !r.is_whole && getline(&line, &capacity, file) > 0;)
        ok = read_line(&r, line);
    ok = ok && (r.is_whole || fail_broken(err)) && count_ticks(&r);
    free(line);
    fclose(file);
    free(r.modules);
    free(r.functions);
    free(r.samples);
    free(r.ticks);
    return ok;
}

void tl_recording_explain_failure(const char *path, tl_error *err) {
    FILE *file = fopen(path, "re");
    if (!file) return;
    char *line = NULL;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;)
        if (*line == TL_LINE_FAILURE && line[1] == ' ')
            tl_error_set(err, TL_E_UNSUPPORTED, "", "%.*s", (int)strcspn(line + 2, "\n"), line + 2);
    free(line);
    fclose(file);
}
