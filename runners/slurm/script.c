/* A task's batch script. All that a user wrote is quoted in it, except the set-up lines, which are
 * code. It has no #SBATCH lines, since those cannot quote everything. */
#include "runners/case/wire.h"
#include "runners/host/quote.h"
#include "runners/process/paths.h"
#include "runners/slurm/batch.h"
#include <inttypes.h>

static void put_words(FILE *out, const char *before, const char *const *words, const char *after) {
    for (; *words; words++) {
        fputs(before, out);
        tl_write_quoted(*words, out);
        fputs(after, out);
    }
}

static void put_word(FILE *out, const char *before, const char *word, const char *after) {
    put_words(out, before, (const char *[]){word, NULL}, after);
}

static void put_arguments(FILE *out, const tl_task *task, const tl_suite_target *target,
                          const tl_options *options) {
    put_word(out, " --machine=", target->name, "");
    put_words(out, " --set=", target->vars, "");
    tl_options_forward(options, out);
    fprintf(out, " --shard=%" PRId64 "/%" PRId64 " --", tl_json_int(task->record, "shard"),
            tl_json_int(task->record, "shards"));
    put_words(out, " ", options->operands.at, "");
}

void tl_task_write_script(const tl_batch *batch, const tl_task *task, const tl_suite_target *target,
                          const tl_options *options, const char *verb, const char *work_folder,
                          FILE *out) {
    char path[PATH_MAX];
    fputs("#!/bin/bash\nset -e\n", out);
    if (*target->setup) put_word(out, "cd ", work_folder, "\n");
    for (const char *const *line = target->setup; *line; line++) fprintf(out, "%s\n", *line);
    put_words(out, "export ", target->env, "\n");
    put_word(out, "cd ", work_folder, "\n");
    put_word(out, "trueline=", target->trueline ? target->trueline : tl_path_self(), "\n");
    put_word(out, "results=", tl_task_path(batch, task, "json", path), "\n");
    fputs("\n# SQLite needs a local disk. A job that is cancelled or out of time still hands in "
          "what it has.\n"
          "scratch=$(mktemp -d \"${SLURM_TMPDIR:-${TMPDIR:-/tmp}}/trueline.XXXXXX\")\n"
          "trap 'rm -rf \"$scratch\" \"$results.part\"' EXIT\ntrap : TERM INT\nstatus=0\n",
          out);
    fprintf(out, "\"$trueline\" %s --db \"$scratch/store.db\"", verb);
    put_arguments(out, task, target, options);
    fputs(" || status=$?\n[ -e \"$scratch/store.db\" ] || exit \"$status\"\ntrap '' TERM INT\n"
          "\"$trueline\" export --db \"$scratch/store.db\" >\"$results.part\"\n"
          "mv \"$results.part\" \"$results\"\n",
          out);
}
