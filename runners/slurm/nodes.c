/* Finding a target's nodes. Slurm itself says which ones suit the target's arguments. */
#include "results/base/array.h"
#include "runners/host/progress.h"
#include "runners/host/words.h"
#include "runners/slurm/batch.h"
#include "runners/suite/arena.h"
#include <stdio.h>

#define UNNAMED "nodes" /* Stands for the target of a suite that has none. */

typedef struct search {
    tl_suite_target target;
    tl_arena *arena;
    tl_map seen; /* sinfo lists a node once for each of its partitions. */
    tl_targets *found;
    tl_error refusal;
} search;

/* Returns the last value of an option among sbatch's arguments, or NULL. */
static const char *find_option(const char *const *words, const char *brief, const char *full) {
    const char *value = NULL;
    for (; *words; words++) {
        if (strcmp(*words, brief) == 0 || strcmp(*words, full) == 0)
            value = words[1];
        else if (strncmp(*words, full, strlen(full)) == 0 && (*words)[strlen(full)] == '=')
            value = *words + strlen(full) + 1;
        else if (strncmp(*words, brief, strlen(brief)) == 0)
            value = *words + strlen(brief);
    }
    return value;
}

/* Returns lines of a node and its state, which the caller frees. NULL on failure. */
static char *list_nodes(const search *s, tl_error *err) {
    static const struct {
        const char *brief, *full, *of_sinfo;
    } narrowing[] = {{"-p", "--partition", "--partition"},
                     {"-w", "--nodelist", "--nodes"},
                     {"-M", "--clusters", "--clusters"}};
    enum { FIRST_WORDS = 4 };
    const char *argv[FIRST_WORDS + 2 * TL_COUNT(narrowing) + 1] = {"sinfo", "--noheader", "--Node",
                                                                   "--format=node %N %T"};
    const char **next = argv + FIRST_WORDS;
    for (size_t i = 0; i < TL_COUNT(narrowing); i++) {
        const char *value = find_option(s->target.sbatch, narrowing[i].brief, narrowing[i].full);
        if (!value) continue;
        *next++ = narrowing[i].of_sinfo;
        *next++ = value;
    }
    return tl_slurm_ask(argv, err);
}

/* A job for any other would wait until someone mends it. A star marks one that does not respond. */
static bool takes_jobs(const char *state) {
    static const char *const states[] = {"idle",    "alloc",    "mix",  "comp",
                                         "planned", "reserved", "power"};
    for (size_t i = 0; i < TL_COUNT(states); i++)
        if (strncmp(state, states[i], strlen(states[i])) == 0) return !strchr(state, '*');
    return false;
}

/* The last --nodelist wins. Returns NULL if memory ran out. */
static const char **words_for(const search *s, const char *node, tl_error *err) {
    size_t count = 0;
    while (s->target.sbatch[count]) count++;
    const char **words = tl_arena_array(s->arena, count + 2, sizeof *words, err);
    if (!words) return NULL;
    memcpy(words, s->target.sbatch, count * sizeof *words);
    words[count] = tl_arena_print(s->arena, err, "--nodelist=%s", node);
    return words[count] ? words : NULL;
}

static bool add_if_accepted(search *s, const char *node, tl_error *err) {
    tl_suite_target one = s->target;
    one.node = tl_arena_print(s->arena, err, "%s", node);
    one.sbatch = one.node ? words_for(s, node, err) : NULL;
    if (!one.sbatch) return false;
    const char *const *const lists[] = {(const char *[]){"sbatch", "--nodes=1", NULL}, one.sbatch,
                                        (const char *[]){"--test-only", "--wrap=true", NULL}};
    const char **argv = tl_join_words(lists, TL_COUNT(lists));
    if (!argv) return tl_fail_memory(err);
    char *answer = tl_slurm_ask(argv, &s->refusal);
    free(argv);
    if (!answer) return true;
    free(answer);
    tl_suite_target *added = tl_append(&s->found->at, &s->found->count, sizeof *added);
    if (!added) return tl_fail_memory(err);
    *added = one;
    return true;
}

static bool consider(search *s, const char *line, tl_error *err) {
    char node[256], state[64];
    if (sscanf(line, "node %255s %63s", node, state) != 2 || tl_map_find(&s->seen, node))
        return true;
    if (!tl_map_put(&s->seen, node, s, err)) return false;
    if (takes_jobs(state)) return add_if_accepted(s, node, err);
    tl_progress_say(&(tl_progress){0}, "%s: left out %s, which is %s", s->target.name, node, state);
    return true;
}

static bool add_nodes(search *s, tl_error *err) {
    if (s->target.split > 1)
        return tl_fail(err, TL_E_INPUT, "leave out 'split'", "each node runs the whole suite");
    char *listing = list_nodes(s, err);
    if (!listing) return false;
    const size_t before = s->found->count;
    bool ok = true;
    for (char *rest = listing; ok && rest;) ok = consider(s, strsep(&rest, "\n"), err);
    free(listing);
    tl_map_clear(&s->seen, NULL);
    if (!ok || s->found->count > before) return ok;
    return tl_fail(err, TL_E_INPUT, "check its 'sbatch' against sinfo", "no node takes its job%s%s",
                   s->refusal.code ? ": " : "", s->refusal.cause);
}

bool tl_targets_to_nodes(tl_targets *targets, bool all, tl_arena *arena, tl_error *err) {
    const tl_targets given = *targets;
    *targets = (tl_targets){0};
    bool ok = true;
    for (size_t i = 0; ok && i < given.count; i++) {
        search s = {.target = given.at[i], .arena = arena, .found = targets};
        if (all || s.target.each_node) {
            if (!s.target.name) s.target.name = UNNAMED;
            ok = add_nodes(&s, err) || tl_fail_within(err, "target '%s'", s.target.name);
            continue;
        }
        tl_suite_target *kept = tl_append(&targets->at, &targets->count, sizeof *kept);
        if (kept) *kept = s.target;
        ok = kept || tl_fail_memory(err);
    }
    free(given.at);
    return ok;
}
