/* A task's batch script. All that a user wrote is quoted in it, except the set-up lines, which are
 * code. It has no #SBATCH lines, since those cannot quote everything. */
#include "results/base/members.h"
#include "runners/host/quote.h"
#include "runners/process/paths.h"
#include "runners/slurm/batch.h"
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void put_word(FILE *out, const char *before, const char *word, const char *after) {
    fputs(before, out);
    tl_write_quoted(word, out);
    fputs(after, out);
}

/* Writes words of the user's, any of which may hold a secret. */
static void put_words(FILE *out, tl_batch *batch, const char *before, const char *const *words,
                      const char *after) {
    char variable[TL_HIDDEN_NAME];
    for (; *words; words++) {
        if (tl_batch_hide(batch, *words, variable))
            fprintf(out, "%s\"${%s:?}\"%s", before, variable, after);
        else
            put_word(out, before, *words, after);
    }
}

/* The lines may make up one statement, so they are hidden together or not at all. */
static bool put_setup(FILE *out, tl_batch *batch, const char *const *lines) {
    char *code = NULL, variable[TL_HIDDEN_NAME];
    size_t length;
    FILE *joined = open_memstream(&code, &length);
    if (!joined) return false;
    for (; *lines; lines++) fprintf(joined, "%s\n", *lines);
    const bool ok = fclose(joined) == 0;
    if (ok && tl_batch_hide(batch, code, variable))
        fprintf(out, "eval \"${%s:?}\"\n", variable);
    else if (ok)
        fputs(code, out);
    free(code);
    return ok;
}

static void put_command(FILE *out, tl_batch *batch, const tl_task *task,
                        const tl_suite_target *target, const tl_batch_request *request) {
    fprintf(out, "\"$trueline\" %s --db \"$scratch/store.db\"", request->verb);
    char name[256];
    const char *machine = target->node ? tl_task_name(task, name) : target->name;
    put_words(out, batch, " --machine=", (const char *[]){machine, NULL}, "");
    if (target->price && strcmp(request->verb, "run") == 0)
        put_word(out, " --price=", target->price, "");
    put_words(out, batch, " --set=", target->vars, "");
    put_words(out, batch, " ", request->arguments, "");
    fprintf(out, " --shard=%" PRId64 "/%" PRId64 " --", tl_json_int(task->record, "shard"),
            tl_json_int(task->record, "shards"));
    put_words(out, batch, " ", request->suites, "");
}

bool tl_task_make_script(tl_batch *batch, tl_task *task, const tl_suite_target *target,
                         const tl_batch_request *request, const char *work_folder) {
    char path[PATH_MAX];
    size_t length;
    FILE *out = open_memstream(&task->script, &length);
    if (!out) return false;
    fputs("#!/bin/bash\nset -e\n", out);
    if (*target->setup) put_word(out, "cd ", work_folder, "\n");
    const bool has_setup = put_setup(out, batch, target->setup);
    put_words(out, batch, "export ", target->env, "\n");
    put_word(out, "cd ", work_folder, "\n");
    put_word(out, "trueline=", target->trueline ? target->trueline : tl_path_self(), "\n");
    put_word(out, "results=", tl_task_path(batch, task, "json", path), "\n");
    fputs("\n# SQLite needs a local disk. A job that is cancelled or out of time still hands in "
          "what it has.\n"
          "scratch=$(mktemp -d \"${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/trueline.XXXXXX\")\n"
          "trap 'rm -rf \"$scratch\" \"$results.part\"' EXIT\ntrap : TERM INT\nstatus=0\n",
          out);
    put_command(out, batch, task, target, request);
    fputs(" || status=$?\n[ -e \"$scratch/store.db\" ] || exit \"$status\"\ntrap '' TERM INT\n"
          "\"$trueline\" export --db \"$scratch/store.db\" >\"$results.part\"\n"
          "mv \"$results.part\" \"$results\"\n",
          out);
    return fclose(out) == 0 && has_setup;
}
