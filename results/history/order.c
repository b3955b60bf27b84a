/* Commit order: as git knows it, and otherwise by when each commit was first measured. */
#include "results/history/gather.h"

#include "results/base/json.h"
#include "results/stats/stats.h"
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_HASH = 7 };

typedef struct commit {
    const char *name;
    size_t rank;
    size_t in_git; /* Its line in git's list, from 1; 0 if it has none. */
} commit;

static int compare_sizes(size_t a, size_t b) { return (a > b) - (a < b); }

static int by_time(const void *left, const void *right) {
    const tl_source *a = *(tl_source *const *)left, *b = *(tl_source *const *)right;
    const int order = strcmp(a->started, b->started);
    return order ? order : compare_sizes(a->order, b->order);
}

static int by_name(const void *left, const void *right) {
    return strcmp((*(commit *const *)left)->name, (*(commit *const *)right)->name);
}

static int by_git(const void *left, const void *right) {
    const commit *a = *(commit *const *)left, *b = *(commit *const *)right;
    return a->in_git != b->in_git ? compare_sizes(a->in_git, b->in_git)
                                  : compare_sizes(a->rank, b->rank);
}

static bool is_hash(const char *name) {
    const size_t digits = strspn(name, "0123456789abcdef");
    return digits >= SHORTEST_HASH && !name[digits];
}

/* `hashes` are sorted by name, and may be abbreviated. */
static void find_in_git(commit **hashes, size_t count, const char *list) {
    for (size_t line = 1; *list; line++) {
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
                hashes[low]->in_git = line;
        list += length + (list[length] != '\0');
    }
}

/* The commits that git knows change places among themselves. */
static bool follow_git(commit *commits, size_t count, const tl_history_rules *rules,
                       bool *followed) {
    commit **hashes = calloc(count + 1, sizeof(commit *));
    if (!hashes) return false;
    size_t hash_count = 0, known = 0;
    for (size_t i = 0; i < count; i++)
        if (is_hash(commits[i].name)) hashes[hash_count++] = &commits[i];
    char *list = hash_count > 1 && rules->list_commits ? rules->list_commits() : NULL;
    qsort(hashes, hash_count, sizeof(commit *), by_name);
    if (list) find_in_git(hashes, hash_count, list);
    for (size_t i = 0; i < hash_count; i++)
        if (hashes[i]->in_git) hashes[known++] = hashes[i];
    qsort(hashes, known, sizeof(commit *), by_git);
    for (size_t i = 0, next = 0; i < count && next < known; i++)
        if (commits[i].in_git) hashes[next++]->rank = i;
    *followed = known > 1;
    free(list);
    free(hashes);
    return true;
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
        commits[*count] = (commit){source->commit, *count, 0};
        index = json_object_new_int64((int64_t)(*count)++);
        ok = index && !json_object_object_add(seen, source->commit, index);
    }
    json_object_put(seen);
    return ok;
}

static int by_order(const void *left, const void *right) {
    return compare_sizes(((const tl_reading *)left)->source->order,
                         ((const tl_reading *)right)->source->order);
}

static bool is_repeat(const tl_source *a, const tl_source *b) {
    return a->commit_rank == b->commit_rank && *a->commit && !a->dirty && !b->dirty &&
           a->setting == b->setting;
}

bool tl_series_put_in_order(tl_series *series) {
    tl_reading *readings = series->readings;
    double *values = calloc(series->count + 1, sizeof *values);
    if (!values) return false;
    size_t sorted = 1, kept = 0;
    while (sorted < series->count && by_order(&readings[sorted - 1], &readings[sorted]) <= 0)
        sorted++;
    if (sorted < series->count) qsort(readings, series->count, sizeof *readings, by_order);
    for (size_t start = 0, end = 0; start < series->count; start = end) {
        for (; end < series->count &&
               (end == start || is_repeat(readings[start].source, readings[end].source));
             end++)
            values[end - start] = readings[end].value;
        readings[kept++] = (tl_reading){
            end - start > 1 ? tl_median(values, end - start) : values[0], readings[start].source};
    }
    series->count = kept;
    free(values);
    return true;
}

bool tl_history_order_sources(tl_history *history, const tl_history_rules *rules) {
    const size_t total = history->source_count;
    if (!total) return true;
    qsort(history->sources, total, sizeof(tl_source *), by_time);
    commit *commits = calloc(total, sizeof *commits);
    size_t count = 0;
    bool ok = commits && list_commits(history, commits, &count) &&
              follow_git(commits, count, rules, &history->ordered_by_git);
    for (size_t i = 0; ok && i < total; i++) {
        tl_source *source = history->sources[i];
        source->commit_rank = commits[source->order].rank;
        source->order = source->commit_rank * total + i;
    }
    free(commits);
    return ok;
}
