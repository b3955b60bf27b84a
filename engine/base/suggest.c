#include "engine/base/suggest.h"
#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { MAX_NAME = sizeof((tl_suggestion){0}).nearest - 1 };

static size_t smaller(size_t a, size_t b) { return a < b ? a : b; }

static bool alike(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* Insertions, deletions, substitutions and swaps of neighbours, ignoring letter case. */
static size_t edit_distance(const char *a, const char *b) {
    const size_t rows = strnlen(a, MAX_NAME), columns = strnlen(b, MAX_NAME);
    unsigned char cost[MAX_NAME + 1][MAX_NAME + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !alike(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) && alike(a[i - 2], b[j - 1]))
                best = smaller(best, cost[i - 2][j - 2] + 1u);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[rows][columns];
}

static bool is_listed(const char *list, const char *name) {
    const size_t length = strlen(name);
    for (const char *at = list; length && (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ',')) return true;
    return false;
}

void tl_suggest_offer(tl_suggestion *suggestion, const char *valid) {
    const size_t distance = edit_distance(suggestion->typed, valid);
    if (!suggestion->nearest[0] || distance < suggestion->distance) {
        snprintf(suggestion->nearest, sizeof suggestion->nearest, "%s", valid);
        suggestion->distance = distance;
    }
    const size_t used = strlen(suggestion->all), room = sizeof suggestion->all - used;
    if (strstr(suggestion->all, "...") || is_listed(suggestion->all, valid)) return;
    const bool fits = strlen(valid) + sizeof ", , ..." <= room;
    snprintf(suggestion->all + used, room, "%s%s", used ? ", " : "", fits ? valid : "...");
}

void tl_suggest_error(const tl_suggestion *suggestion, const char *what, tl_error *err) {
    char remedy[sizeof err->remedy] = "";
    const size_t length = strlen(suggestion->typed);
    const bool is_near = suggestion->distance <= (length + 2) / 3 && suggestion->distance < length;
    if (suggestion->nearest[0] && is_near)
        snprintf(remedy, sizeof remedy, "did you mean '%s'?", suggestion->nearest);
    else if (suggestion->all[0])
        snprintf(remedy, sizeof remedy, "use one of: %s", suggestion->all);
    tl_error_set(err, TL_E_INPUT, remedy, "unknown %s '%.100s'", what, suggestion->typed);
}
