#include "runners/suite/known_wrong.h"
#include "engine/formats/json/access.h"
#include "reader.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OLDER = 1, SAME = 2, NEWER = 4 };

/* One of the conditions in "torch >= 2.9, torch < 2.14". */
typedef struct condition {
    char property[64], version[32];
    int orders; /* Those of the property's version against this one for which it holds. */
} condition;

/* Reads a condition, and moves `*text` to the comma or the end that follows it. */
static bool read_condition(const char **text, condition *read) {
    static const struct {
        const char *sign;
        int orders;
    } signs[] = {{"<", OLDER},          {"<=", OLDER | SAME}, {"==", SAME}, {"=", SAME},
                 {"!=", OLDER | NEWER}, {">=", SAME | NEWER}, {">", NEWER}};
    char sign[3];
    int length = 0;
    if (sscanf(*text, " %63[^ ,<>=!] %2[<>=!] %31[0-9.] %n", read->property, sign, read->version,
               &length) != 3)
        return false;
    *text += length;
    read->orders = 0;
    for (size_t i = 0; i < TL_COUNT(signs); i++)
        if (strcmp(sign, signs[i].sign) == 0) read->orders = signs[i].orders;
    const char *version = read->version;
    const bool is_version =
        version[0] != '.' && version[strlen(version) - 1] != '.' && !strstr(version, "..");
    return read->orders && is_version && (**text == ',' || **text == '\0');
}

/* Only as many numbers count as `wanted` has, so "2.13.1+cpu" is the same as "2.13". */
static int order_of(const char *found, const char *wanted) {
    while (*wanted) {
        char *found_end, *wanted_end;
        const long ours = strtol(wanted, &wanted_end, 10);
        long theirs = 0;
        if (isdigit((unsigned char)*found)) {
            theirs = strtol(found, &found_end, 10);
            found = *found_end == '.' ? found_end + 1 : "";
        }
        if (theirs != ours) return theirs < ours ? OLDER : NEWER;
        wanted = wanted_end + (*wanted_end == '.');
    }
    return SAME;
}

static bool versions_hold(const char *text, const json_object *properties) {
    if (!text) return true;
    for (condition each; read_condition(&text, &each); text++) {
        const char *found = json_object_get_string(tl_json_member(properties, each.property));
        if (found && *found == 'v') found++;
        if (!found || !isdigit((unsigned char)*found)) return false;
        if (!(order_of(found, each.version) & each.orders)) return false;
        if (!*text) return true;
    }
    return false;
}

bool tl_read_versions(tl_reader *r, const tl_entry *entry, void *versions) {
    if (!tl_read_name(r, entry, versions)) return false;
    const char *text = entry->value->text;
    for (condition each; read_condition(&text, &each); text++)
        if (!*text) return true;
    return tl_refuse_value(
        r, entry, "write it like \"torch < 2.14\" or \"torch >= 2.9, torch < 2.14\"",
        "'%.100s' does not compare a property of the back end with a version", entry->value->text);
}

bool tl_read_known_wrong(tl_reader *r, const tl_entry *entry, const tl_key *keys,
                         const tl_known_wrong **list, size_t *count) {
    if (!tl_expect(r, entry, TL_NODE_LIST)) return false;
    *count = entry->value->count;
    tl_known_wrong *faults = tl_arena_array(r->suite->arena, *count, sizeof *faults, r->err);
    if (!faults) return false;
    *list = faults;
    for (size_t i = 0; i < *count; i++) {
        const tl_entry item = tl_list_item(entry, i);
        if (!tl_expect(r, &item, TL_NODE_MAP) || !tl_read_keys(r, item.value, keys, &faults[i]))
            return false;
        if (!faults[i].pattern || !faults[i].reason)
            return tl_refuse_value(r, &item, "say what is wrong, and why that is known",
                                   "each item needs both '%s' and 'reason'", keys[0].name);
    }
    return true;
}

bool tl_pattern_spells(const char *pattern, const char *identity) {
    const size_t length = strlen(pattern);
    for (const char *at = identity; *at; at++) {
        const bool starts_part = at == identity || at[-1] == '/' || pattern[0] == '/';
        if (!length || !starts_part || strncmp(at, pattern, length) != 0) continue;
        if (at[length] == '\0' || at[length] == '/' || pattern[length - 1] == '/') return true;
    }
    return false;
}

bool tl_pattern_excuses(const char *pattern, const char *identity) {
    return tl_pattern_spells(pattern, identity) ||
           (strpbrk(pattern, "*?[") && fnmatch(pattern, identity, 0) == 0);
}

const char *tl_suite_case_known_wrong(const tl_suite_case *c, const tl_suite_backend *backend,
                                      const json_object *properties) {
    for (size_t i = 0; i < c->settings.known_wrong_count; i++) {
        const tl_known_wrong *fault = &c->settings.known_wrong[i];
        const bool names_it = tl_names_backend(fault->pattern, backend) ||
                              fnmatch(fault->pattern, backend->name, 0) == 0;
        if (names_it && versions_hold(fault->versions, properties)) return fault->reason;
    }
    for (size_t i = 0; i < backend->known_wrong_count; i++) {
        const tl_known_wrong *fault = &backend->known_wrong[i];
        if (tl_pattern_excuses(fault->pattern, c->identity) &&
            versions_hold(fault->versions, properties))
            return fault->reason;
    }
    return NULL;
}
