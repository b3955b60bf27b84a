/* Folded stacks, as flame graph tools read them. */
#include "reports/comparison/comparison.h"
#include "reports/text/format.h"
#include "results/base/json.h"
#include "results/records/profile.h"
#include <string.h>

enum { DEEPEST = 1024 };
static const double PICOSECONDS =
    1e12; /* Tools want whole numbers, and a call may be very short. */

static void put_name(const char *name, FILE *out) {
    while (*name) {
        const char *start = name;
        const uint32_t code = tl_utf8_next(&name);
        if (code == ';')
            fputc(',', out);
        else if (code == TL_REPLACEMENT || tl_is_control(code))
            fputc('?', out);
        else
            fwrite(start, 1, (size_t)(name - start), out);
    }
}

static void put_change(const tl_change *change, FILE *out) {
    const char *path[DEEPEST];
    int depth = 0;
    for (size_t i = 0; i < tl_json_length(change->stacks); i++) {
        const tl_stack_node node = tl_stacks_at(change->stacks, i);
        if (node.depth < 0 || node.depth > depth || node.depth >= DEEPEST) continue;
        path[node.depth] = node.name;
        depth = node.depth + 1;
        if (!(node.base_seconds > 0 || node.head_seconds > 0)) continue;
        put_name(change->case_name, out);
        if (strcmp(change->backend, TL_NO_BACKEND) != 0) {
            fputs(" on ", out);
            put_name(change->backend, out);
        }
        for (int k = 0; k < depth; k++) {
            fputc(';', out);
            put_name(path[k], out);
        }
        if (isfinite(node.base_seconds)) fprintf(out, " %.0f", PICOSECONDS * node.base_seconds);
        fprintf(out, " %.0f\n", PICOSECONDS * node.head_seconds);
    }
}

void tl_report_folded_stacks(const tl_comparison *comparison, FILE *out) {
    for (size_t i = 0; i < comparison->change_count; i++) put_change(&comparison->changes[i], out);
}
