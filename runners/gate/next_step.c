/* The command to run next, for a case that grew in memory or became wrong. */
#include "results/secrets/secrets.h"
#include "runners/gate/state.h"
#include "runners/host/quote.h"
#include "runners/process/paths.h"
#include "runners/sides/trees/files.h"
#include <stdlib.h>
#include <string.h>

enum { SHORT_COMMIT = 10 };

static void put_word(FILE *out, const char *word) {
    fputc(' ', out);
    tl_write_quoted(word, out);
}

static void put_flag(FILE *out, const char *flag, const char *value) {
    put_word(out, flag);
    put_word(out, value);
}

/* Writes the arguments by which one of our commands finds the case. */
static void put_selection(FILE *out, const tl_gate_side *head, const tl_outcome *outcome) {
    put_word(out, outcome->c->suite->path);
    put_flag(out, "--filter", outcome->c->record.spec->identity);
    if (outcome->entry->spec != &tl_no_backend)
        put_flag(out, "--backend", outcome->entry->spec->name);
    for (const char *const *set = head->request.suites.set; set && *set; set++)
        put_flag(out, "--set", *set);
}

/* Head's folder may be a temporary one, so a path within it is written from there. */
static void put_run(FILE *out, const tl_suite_case *c) {
    for (const char *const *word = c->run; *word; word++) {
        char path[PATH_MAX];
        const char *below = tl_path_within(c->folder, *word);
        put_word(out, below ? tl_path_print(path, ".%s", below) : *word);
    }
    if (!c->member || c->reported) return;
    char flag[PATH_MAX];
    put_word(out, tl_path_print(flag, "--benchmark_filter=%s", c->member));
}

static void advise_on_memory(FILE *out, const tl_gate_side *head, const tl_outcome *outcome) {
    const tl_suite_case *c = outcome->c->record.spec;
    char script[PATH_MAX];
    fputs("to see what holds the memory, run on head: ", out);
    if (strcmp(c->workload->name, "python") == 0) {
        fputs("memray run -o memray.bin", out);
        put_word(out, tl_path_shared("python/time_function.py", script));
        fputs(" 0 /dev/stdout ''", out);
        put_word(out, tl_attrs_text(c->params, "setup"));
        put_run(out, c);
        return;
    }
    fputs("valgrind --tool=massif --trace-children=yes", out);
    if (tl_external(c->workload)) {
        put_run(out, c);
    } else {
        fputs(" trueline verify", out);
        put_selection(out, head, outcome);
    }
}

static void advise_on_result(FILE *out, const tl_gate *gate, const tl_outcome *outcome) {
    const tl_gate_side *base = gate->sides[TL_BASE], *head = gate->sides[TL_HEAD];
    const bool has_commits = tl_side_is_revision(base) && head->commit[0] && !head->dirty &&
                             strcmp(base->commit, head->commit) != 0;
    if (outcome->entry->spec != &tl_no_backend && outcome->status == TL_STATUS_WRONG) {
        fputs("to get a small input that shows it, run on head: trueline minify", out);
        put_selection(out, head, outcome);
    } else if (has_commits) {
        fputs("to find the commit, run: trueline bisect", out);
        put_selection(out, head, outcome);
        fprintf(out, " --base %.*s --head %.*s", SHORT_COMMIT, base->commit, SHORT_COMMIT,
                head->commit);
    } else if (tl_side_is_revision(base) || tl_side_is_revision(head)) {
        const tl_gate_side *revision = tl_side_is_revision(base) ? base : head;
        fprintf(out, "to see what changed, run: git diff %.*s", SHORT_COMMIT, revision->commit);
    } else if (strcmp(base->root, head->root) != 0) {
        fputs("to see what changed, run: diff -ru", out);
        put_word(out, base->name);
        put_word(out, head->name);
    } else {
        fputs("to run head's side alone: trueline verify", out);
        put_selection(out, head, outcome);
    }
}

void tl_gate_write_next_step(const tl_gate *gate, const tl_outcome *head, tl_change *change) {
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out) return;
    if (change->verdict == TL_FINDING_WRONG)
        advise_on_result(out, gate, head);
    else
        advise_on_memory(out, gate->sides[TL_HEAD], head);
    if (fclose(out) != 0) return;
    tl_mask(text);
    tl_text_set(&change->next_step, "%s", text);
    free(text);
}
