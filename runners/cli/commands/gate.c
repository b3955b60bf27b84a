/* `gate`. */
#include "runners/gate/gate.h"
#include "runners/cli/commands.h"
#include "runners/cli/verdict.h"
#include <string.h>

/* Two sides in one directory may build into the same files, which would compare head with itself.
 */
static bool load_sides(tl_gate_side *base, tl_gate_side *head, const tl_options *options,
                       tl_error *err) {
    if (!tl_side_load(base, head, options, &options->base_set, err)) return false;
    const bool share = strcmp(base->root, head->root) == 0;
    const tl_hash built = share ? tl_side_hash_code(base, false) : (tl_hash){0};
    if (!tl_side_load(head, base, options, &options->head_set, err)) return false;
    return !share || strcmp(built.hex, tl_side_hash_code(base, false).hex) == 0 ||
           tl_fail(err, TL_E_INPUT,
                   "put the variable in the name of what is built, or give two directories",
                   "head's build overwrote base's code in %s", base->root);
}

static int gate(const tl_options *options) {
    tl_gate_side base = {0}, head = {0};
    tl_comparison *comparison = NULL;
    tl_store *store = NULL;
    tl_error err;
    tl_gate_settings settings;
    const bool ok = tl_gate_begin(options, &settings, &err) &&
                    tl_side_find(&base, "base", options->base, &err) &&
                    tl_side_find(&head, "head", options->head ? options->head : ".", &err) &&
                    tl_store_open(options->db, TL_STORE_WRITE, &store, &err) &&
                    load_sides(&base, &head, options, &err) &&
                    tl_gate_run(&base, &head, &settings, store, &comparison, &err);
    const int status =
        ok ? tl_complain_also(tl_verdict_show(comparison, options), &head.worklist.absence)
           : tl_verdict_fail(options, &err);
    tl_comparison_free(comparison);
    tl_store_close(store);
    tl_side_clear(&base);
    tl_side_clear(&head);
    return status;
}

const tl_command tl_command_gate = {
    .name = "gate",
    .usage = "SUITE... --base SIDE [--head SIDE]",
    .summary = "fails if head is slower, wrong or larger than base",
    .most_operands = SIZE_MAX,
    .details =
        "SIDE is a directory, which is built in place, or a git revision, which is built in a\n"
        "temporary working tree. The gate stops when every case is decided or the budget\n"
        "(default 5m) is spent; --rounds is the least number of pairs.\n\n"
        "Examples:\n"
        "  trueline gate bench.yaml --base main\n"
        "  trueline gate bench.yaml --base v1.2 --head v1.3 --budget 1m --json\n"
        "  trueline gate bench.yaml --base . --base-set python=old/bin/python \\\n"
        "      --head-set python=new/bin/python\n",
    .run = gate};
