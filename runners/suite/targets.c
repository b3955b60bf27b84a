/* A suite's targets: the kinds of node on which `run --slurm` runs it. */
#include "reader.h"

#include <ctype.h>
#include <string.h>

static const char *const no_words[] = {NULL};

const tl_suite_target tl_blank_target = {
    .sbatch = no_words, .setup = no_words, .env = no_words, .vars = no_words, .split = 1};

static bool read_lines(tl_reader *r, const tl_entry *entry, void *field) {
    return (entry->value->kind == TL_NODE_LIST && entry->value->count == 0) ||
           tl_read_words(r, entry, field);
}

static bool read_sbatch(tl_reader *r, const tl_entry *entry, void *field) {
    if (!read_lines(r, entry, field)) return false;
    const char *const *words = *(const char *const **)field;
    for (const char *const *word = words; *word; word++) {
        const bool is_option = **word == '-';
        if ((word == words && !is_option) || (is_option && strstr(*word, " -")) ||
            (is_option && (*word)[strcspn(*word, " =")] == ' '))
            return tl_refuse_value(
                r, entry, "write a list of single arguments, like [--partition=gpu, --gres=gpu:1]",
                "'%.100s' is not one option of sbatch", *word);
    }
    return true;
}

static bool read_shell_env(tl_reader *r, const tl_entry *entry, void *field) {
    if (!tl_read_env(r, entry, field)) return false;
    for (const char *const *pair = *(const char *const **)field; *pair; pair++) {
        const char *end = *pair;
        while (isalnum((unsigned char)*end) || *end == '_') end++;
        if (*end != '=' || isdigit((unsigned char)**pair))
            return tl_refuse_value(r, entry, "use letters, digits and _",
                                   "'%.*s' cannot name a shell's variable",
                                   (int)strcspn(*pair, "="), *pair);
    }
    return true;
}

static bool read_split(tl_reader *r, const tl_entry *entry, void *field) {
    uint64_t count;
    if (!tl_read_whole(r, entry, 1, TL_MOST_SHARDS, &count)) return false;
    *(int *)field = (int)count;
    return true;
}

static bool read_price(tl_reader *r, const tl_entry *entry, void *field) {
    double price;
    return tl_read_name(r, entry, field) && (tl_parse_price(entry->value->text, &price, r->err) ||
                                             tl_fail_located(r, entry->value->line, entry->key));
}

const tl_key tl_target_keys[] = {{"name", tl_read_name, offsetof(tl_suite_target, name)},
                                 {"sbatch", read_sbatch, offsetof(tl_suite_target, sbatch)},
                                 {"setup", read_lines, offsetof(tl_suite_target, setup)},
                                 {"env", read_shell_env, offsetof(tl_suite_target, env)},
                                 {"vars", tl_read_env, offsetof(tl_suite_target, vars)},
                                 {"split", read_split, offsetof(tl_suite_target, split)},
                                 {"each_node", tl_read_bool, offsetof(tl_suite_target, each_node)},
                                 {"price", read_price, offsetof(tl_suite_target, price)},
                                 {"trueline", tl_read_name, offsetof(tl_suite_target, trueline)},
                                 {0}};

bool tl_read_targets(tl_reader *r, const tl_entry *entry, void *record) {
    tl_suite *suite = record;
    if (!tl_expect(r, entry, TL_NODE_LIST)) return false;
    tl_map *names = tl_arena_map(r->scratch, r->err);
    suite->targets =
        tl_arena_array(suite->arena, entry->value->count + 1, sizeof *suite->targets, r->err);
    if (!names || !suite->targets) return false;
    for (; suite->target_count < entry->value->count; suite->target_count++) {
        const tl_entry item = tl_list_item(entry, suite->target_count);
        tl_suite_target *target = &suite->targets[suite->target_count];
        *target = tl_blank_target;
        if (!tl_expect(r, &item, TL_NODE_MAP) ||
            !tl_read_keys(r, item.value, tl_target_keys, target))
            return false;
        if (!target->name || tl_map_find(names, target->name))
            return tl_refuse(r, item.line, item.key, "give each a name of its own",
                             "this target %s",
                             target->name ? "has an earlier one's name" : "needs a 'name'");
        if (!tl_map_put(names, target->name, target, r->err)) return false;
    }
    return true;
}
