#include "runners/check/faults.h"
#include "results/base/array.h"
#include "runners/process/scratch.h"
#include "runners/workloads/kernel/kernel.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <trueline/tensor_file.h>

enum { NAME = 64, HASH_DIGITS = 12 };

typedef struct tl_kept_inputs {
    const tl_suite_case *spec;
    char *reason;
    char name[NAME];
} kept_inputs;

/* A file is named by its contents, so it never replaces one that holds anything else. */
static void name_file(const tl_case *c, char name[NAME]) {
    const char *ending = "safetensors";
    for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++)
        if (tl_tensor_list_at(c->inputs, i)->dtype == TL_C128) ending = "npz";
    snprintf(name, NAME, "%.*s.%s", HASH_DIGITS, tl_case_input_hash(c).hex, ending);
}

/* If this fails, the fault is replayed from the seed. */
static void keep(void *context, const tl_case *c, const tl_verdict *verdict) {
    tl_faults *faults = context;
    kept_inputs kept = {.spec = verdict->spec};
    char path[PATH_MAX];
    tl_error ignored;
    name_file(c, kept.name);
    if (!tl_scratch_path(kept.name, path, &ignored) ||
        !tl_tensor_file_write(path, c->inputs, &ignored))
        return;
    kept_inputs *added = tl_append(&faults->kept, &faults->count, sizeof *added);
    if (!added) return;
    *added = kept;
    added->reason = strdup(verdict->wrong);
}

void tl_faults_begin(tl_faults *faults) {
    *faults = (tl_faults){0};
    tl_kernel_listen(keep, faults);
}

void tl_faults_clear(tl_faults *faults) {
    tl_kernel_listen(NULL, NULL);
    for (size_t i = 0; i < faults->count; i++) free(faults->kept[i].reason);
    free(faults->kept);
}

/* Any other reason depends on more than one call's inputs. */
static const kept_inputs *find_kept(const tl_faults *faults, const tl_suite_case *spec,
                                    const char *reason) {
    for (size_t i = 0; i < faults->count; i++) {
        const kept_inputs *kept = &faults->kept[i];
        if (kept->spec == spec && kept->reason && strcmp(kept->reason, reason) == 0) return kept;
    }
    return NULL;
}

static bool write_file(const tl_tensor_list *inputs, const char *folder, const char *name,
                       char path[PATH_MAX], tl_error *err) {
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return tl_fail(err, TL_E_IO, "choose another with --out", "cannot make the folder %s: %s",
                       folder, strerror(errno));
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return tl_tensor_file_write(path, inputs, err);
}

static bool write_kept(const kept_inputs *kept, const char *folder, char path[PATH_MAX],
                       tl_error *err) {
    tl_tensor_list *inputs;
    if (!tl_scratch_path(kept->name, path, err) || !tl_tensor_file_read(path, &inputs, err))
        return false;
    const bool ok = write_file(inputs, folder, kept->name, path, err);
    tl_tensor_list_free(inputs);
    return ok;
}

/* Where the inputs cannot be made, that is the failure, and `path` stays empty. */
static bool write_first(tl_case_record *record, const char *folder, char path[PATH_MAX],
                        tl_error *err) {
    if (!tl_record_prepare(record, &(tl_error){0})) return true;
    char name[NAME];
    name_file(record->prepared, name);
    const bool ok = write_file(record->prepared->inputs, folder, name, path, err);
    tl_record_release(record);
    return ok;
}

static const tl_result *find_fault(const tl_run *run, const tl_suite_case *spec,
                                   const tl_suite_backend *backend) {
    for (const tl_result *r = run->results; r < run->results + run->result_count; r++)
        if ((r->status == TL_STATUS_WRONG || r->status == TL_STATUS_FAILED) &&
            strcmp(r->case_name, spec->identity) == 0 && strcmp(r->backend, backend->name) == 0)
            return r;
    return NULL;
}

static bool add_entry(json_object *list, const tl_result *result, const char *path, char *command,
                      tl_error *err) {
    if (!command) return tl_fail_memory(err);
    json_object *entry = json_object_new_object();
    tl_json_set_text(entry, "case", result->case_name);
    tl_json_set_text(entry, "backend", result->backend);
    tl_json_set_text(entry, "file", path);
    tl_json_set_text(entry, "command", command);
    json_object_array_add(list, entry);
    free(command);
    return true;
}

bool tl_faults_save(const tl_faults *faults, const tl_run *run, tl_worklist *worklist,
                    const char *folder, const char *trueline, json_object *list, tl_error *err) {
    for (tl_listed_case *c = worklist->cases; c < worklist->cases + worklist->case_count; c++) {
        const tl_suite_case *spec = c->record.spec;
        for (size_t i = c->first_entry; i < c->first_entry + c->entry_count; i++) {
            const tl_suite_backend *backend = worklist->entries[i].spec;
            const tl_result *result = find_fault(run, spec, backend);
            if (!result) continue;
            const kept_inputs *kept = find_kept(faults, spec, result->reason);
            char path[PATH_MAX] = "";
            const bool is_written = kept ? write_kept(kept, folder, path, err)
                                         : write_first(&c->record, folder, path, err);
            if (!is_written) return false;
            if (!path[0]) continue;
            char *command = tl_kernel_replay_command(trueline, spec, backend, c->record.seed,
                                                     kept ? path : NULL);
            if (!add_entry(list, result, path, command, err)) return false;
        }
    }
    return true;
}
