/* Commits take the order that git knows. Those that it does not know go by their stored dates, or
 * else by when they were first measured. */
#include "results/history/gather.h"

#include "results/base/array.h"
#include "results/base/json.h"
#include "results/history/machine.h"
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_HASH = 7 };

typedef struct commit {
    const char *name;
    size_t rank;
    const char *in_git; /* Its line in git's list, or NULL. */
} commit;

static const char *time_of(const tl_source *source) {
    return *source->date ? source->date : source->started;
}

static int by_time(const void *left, const void *right) {
    const tl_source *a = *(tl_source *const *)left, *b = *(tl_source *const *)right;
    int order = strcmp(time_of(a), time_of(b));
    if (!order) order = strcmp(a->started, b->started);
    return order ? order : TL_ORDER(a->order, b->order);
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(commit *const *)left)->name, (*(commit *const *)right)->name);
}

static int by_git(const void *left, const void *right) {
    const commit *a = *(commit *const *)left, *b = *(commit *const *)right;
    return a->in_git != b->in_git ? TL_ORDER(a->in_git, b->in_git) : TL_ORDER(a->rank, b->rank);
}

static bool is_hash(const char *name) {
    const size_t digits = strspn(name, "0123456789abcdef");
    return digits >= SHORTEST_HASH && !name[digits];
}

/* `hashes` are sorted by name, and may be abbreviated. */
static void find_in_git(commit **hashes, size_t count, const char *list) {
    while (*list) {
        const size_t length = strcspn(list, "\n");
        size_t low = 0;
        for (size_t high = count; low < high;) {
            const size_t middle = (low + high) / 2;
            if (strncmp(hashes[middle]->name, list, SHORTEST_HASH) < 0)
                low = middle + 1;
            else
                high = middle;
        }
        for (; low < count && !strncmp(hashes[low]->name, list, SHORTEST_HASH); low++)
            if (!strncmp(hashes[low]->name, list, strlen(hashes[low]->name)))
                hashes[low]->in_git = list;
        list += length + (list[length] != '\0');
    }
}

/* The commits that git knows change places among themselves. `*list` is for the caller to free. */
static bool follow_git(commit *commits, size_t count, const tl_history_rules *rules, char **list,
                       bool *followed) {
    commit **hashes = calloc(count + 1, sizeof(commit *));
    if (!hashes) return false;
    size_t hash_count = 0, known = 0;
    for (size_t i = 0; i < count; i++)
        if (is_hash(commits[i].name)) hashes[hash_count++] = &commits[i];
    if (hash_count > 1 && rules->list_commits) *list = rules->list_commits();
    qsort(hashes, hash_count, sizeof(commit *), by_name);
    if (*list) find_in_git(hashes, hash_count, *list);
    for (size_t i = 0; i < hash_count; i++)
        if (hashes[i]->in_git) hashes[known++] = hashes[i];
    qsort(hashes, known, sizeof(commit *), by_git);
    for (size_t i = 0, next = 0; i < count && next < known; i++)
        if (commits[i].in_git) hashes[next++]->rank = i;
    *followed = known > 1;
    free(hashes);
    return true;
}

/* Imports, and runs that were stored without them, get their subject and date from git's line. */
static void describe_commit(tl_source *source, const char *line) {
    if (!line || *source->date) return;
    char *rest, date[TL_DATE];
    tl_date_text(strtoll(line + strcspn(line, " \n"), &rest, 10), date);
    const char *subject = rest + (*rest == ' ');
    tl_text_set((const char **)&source->date, "%s", date);
    tl_text_set((const char **)&source->subject, "%.*s", (int)strcspn(subject, "\n"), subject);
}

/* Sets each source's `order` to the index of its commit. A run without one is its own. */
static bool list_commits(const tl_history *history, commit *commits, size_t *count) {
    json_object *seen = json_object_new_object();
    bool ok = seen;
    for (size_t i = 0; ok && i < history->source_count; i++) {
        tl_source *source = history->sources[i];
        json_object *index = *source->commit ? tl_json_member(seen, source->commit) : NULL;
        source->order = index ? (size_t)json_object_get_int64(index) : *count;
        if (index) continue;
        commits[*count] = (commit){.name = source->commit, .rank = *count};
        index = json_object_new_int64((int64_t)*count);
        ++*count;
        ok = index && !json_object_object_add(seen, source->commit, index);
    }
    json_object_put(seen);
    return ok;
}

static int by_order(const void *left, const void *right) {
    return TL_ORDER(((const tl_reading *)left)->source->order,
                    ((const tl_reading *)right)->source->order);
}

static bool is_repeat(const tl_source *a, const tl_source *b) {
    return a->commit_rank == b->commit_rank && *a->commit && !a->dirty && !b->dirty &&
           a->setting == b->setting;
}

/* Measuring a commit again on a quiet machine replaces what a busy one gave. */
static tl_reading join_repeats(const tl_reading *repeats, size_t count, double *scratch) {
    double *values = scratch, *probes = scratch + count;
    float fastest = NAN;
    for (size_t i = 0; i < count; i++) fastest = fminf(fastest, repeats[i].probe);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!isnan(fastest) && !(logf(repeats[i].probe / fastest) <= TL_PROBE_TOLERANCE)) continue;
        values[kept] = repeats[i].value;
        probes[kept] = repeats[i].probe;
        kept++;
    }
    return (tl_reading){.value = tl_median(values, kept),
                        .source = repeats->source,
                        .probe = (float)tl_median(probes, kept)};
}

bool tl_series_put_in_order(tl_series *series) {
    tl_reading *readings = series->readings;
    double *scratch = calloc(2 * series->count + 1, sizeof *scratch);
    if (!scratch) return false;
    size_t sorted = 1, kept = 0;
    while (sorted < series->count && by_order(&readings[sorted - 1], &readings[sorted]) <= 0)
        sorted++;
    if (sorted < series->count) qsort(readings, series->count, sizeof *readings, by_order);
    for (size_t start = 0, end; start < series->count; start = end) {
        end = start + 1;
        while (end < series->count && is_repeat(readings[start].source, readings[end].source))
            end++;
        const size_t count = end - start;
        readings[kept++] =
            count > 1 ? join_repeats(readings + start, count, scratch) : readings[start];
    }
    series->count = kept;
    free(scratch);
    return true;
}

bool tl_history_order_sources(tl_history *history, const tl_history_rules *rules) {
    const size_t total = history->source_count;
    if (!total) return true;
    qsort(history->sources, total, sizeof(tl_source *), by_time);
    commit *commits = calloc(total, sizeof *commits);
    char *list = NULL;
    size_t count = 0;
    const bool ok = commits && list_commits(history, commits, &count) &&
                    follow_git(commits, count, rules, &list, &history->ordered_by_git);
    for (size_t i = 0; ok && i < total; i++) {
        tl_source *source = history->sources[i];
        const commit *own = &commits[source->order];
        describe_commit(source, own->in_git);
        source->commit_rank = own->rank;
        source->order = own->rank * total + i;
    }
    free(list);
    free(commits);
    return ok;
}
