#include "runners/slurm/batch.h"

#include "runners/case/wire.h"
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define FORMAT "trueline-batch"
enum { VERSION = 1, LONGEST_FILE_NAME = 64 };

const char *tl_task_path(const tl_batch *batch, const tl_task *task, const char *ending,
                         char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%.*s/task-%zu.%s", PATH_MAX - LONGEST_FILE_NAME, batch->folder,
             task->number, ending);
    return path;
}

const char *tl_task_name(const tl_task *task, char name[256]) {
    const char *target = tl_json_string(task->record, "target");
    const int shards = (int)tl_json_int(task->record, "shards");
    snprintf(name, 256, shards > 1 ? "%.200s, part %d of %d" : "%.200s",
             *target ? target : "any node", (int)tl_json_int(task->record, "shard"), shards);
    return name;
}

static bool fail_to_write(const char *path, tl_error *err) {
    return tl_fail(err, TL_E_IO, "work in a writable folder that the nodes share",
                   "cannot write %s: %s", path, strerror(errno));
}

static bool close_written(FILE *file, const char *path, tl_error *err) {
    const bool written = file && !ferror(file);
    return (file && fclose(file) == 0 && written) || fail_to_write(path, err);
}

bool tl_batch_save(const tl_batch *batch, tl_error *err) {
    char path[PATH_MAX + LONGEST_FILE_NAME], draft[sizeof path];
    snprintf(path, sizeof path, "%s/batch.json", batch->folder);
    snprintf(draft, sizeof draft, "%s/.batch.json.%ld", batch->folder, (long)getpid());
    FILE *file = fopen(draft, "we");
    const bool written = !file || tl_json_write(batch->manifest, file, err);
    return close_written(file, path, err) && written &&
           (rename(draft, path) == 0 || fail_to_write(path, err));
}

static bool list_tasks(tl_batch *batch, tl_error *err) {
    json_object *records = tl_json_member(batch->manifest, "tasks");
    const size_t count = tl_json_length(records);
    if (!(batch->tasks = calloc(count + 1, sizeof *batch->tasks))) return tl_fail_memory(err);
    for (; batch->count < count; batch->count++) {
        json_object *record = json_object_array_get_idx(records, batch->count);
        if (!*tl_json_string(record, "uuid"))
            return tl_fail(err, TL_E_INPUT, "import its task-N.json files instead",
                           "%s/batch.json is damaged", batch->folder);
        batch->tasks[batch->count] = (tl_task){.record = record, .number = batch->count + 1};
    }
    return true;
}

static bool add_records(json_object *records, const tl_suite_target *target, int shards,
                        tl_error *err) {
    char uuid[TL_UUID];
    if (!tl_uuid_make(uuid, err)) return false;
    for (int shard = 1; shard <= shards; shard++) {
        json_object *record = json_object_new_object(), *words = json_object_new_array();
        for (const char *const *word = target->sbatch; *word; word++)
            json_object_array_add(words, json_object_new_string(*word));
        tl_json_set_text(record, "target", target->name ? target->name : "");
        tl_json_set_int(record, "shard", shard);
        tl_json_set_int(record, "shards", shards);
        tl_json_set_text(record, "uuid", uuid);
        json_object_object_add(record, "sbatch", words);
        json_object_array_add(records, record);
    }
    return true;
}

static bool describe(const tl_options *options, const char *work_folder, tl_batch *batch,
                     tl_error *err) {
    char uuid[TL_UUID], when[32], text[2 * PATH_MAX];
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(when, sizeof when, "%Y%m%d-%H%M%S", gmtime(&now.tv_sec));
    if (!tl_uuid_make(uuid, err)) return false;
    if (snprintf(batch->folder, PATH_MAX, "%s/" TL_BATCHES "/%s.%03ld-%.4s", work_folder, when,
                 now.tv_nsec / 1000000, uuid) >= PATH_MAX - LONGEST_FILE_NAME)
        return tl_fail(err, TL_E_INPUT, "work in another folder",
                       "the working directory's name is too long");
    batch->manifest = json_object_new_object();
    if (!batch->manifest) return tl_fail_memory(err);
    tl_json_set_text(batch->manifest, "format", FORMAT);
    tl_json_set_int(batch->manifest, "version", VERSION);
    tl_json_set_text(batch->manifest, "command", options->origin.command);
    snprintf(text, sizeof text, "trueline-%.8s", uuid);
    tl_json_set_text(batch->manifest, "name", text);
    const bool is_relative = *options->db != '/';
    snprintf(text, sizeof text, "%s%s%s", is_relative ? work_folder : "", is_relative ? "/" : "",
             options->db);
    tl_json_set_text(batch->manifest, "db", text);
    json_object_object_add(batch->manifest, "tasks", json_object_new_array());
    return true;
}

static bool make_folder(const char *path, tl_error *err) {
    return mkdir(path, 0777) == 0 || errno == EEXIST || fail_to_write(path, err);
}

/* Prints a task's command and script, or for JSON adds them to its record. */
static bool show_task(const tl_batch *batch, const tl_task *task, const char *script, bool as_json,
                      tl_error *err) {
    char *command = tl_task_submission(batch, task);
    if (!command) return tl_fail_memory(err);
    if (as_json) {
        tl_json_set_text(task->record, "command", command);
        tl_json_set_text(task->record, "script", script);
    } else {
        printf("%s\n%s\n", command, script);
    }
    free(command);
    return true;
}

static bool save_script(const tl_batch *batch, const tl_task *task, const char *script,
                        tl_error *err) {
    char path[PATH_MAX];
    FILE *file = fopen(tl_task_path(batch, task, "sh", path), "we");
    if (file) fputs(script, file);
    return close_written(file, path, err);
}

bool tl_batch_create(const tl_options *options, const char *verb, const tl_suite_target *targets,
                     size_t count, tl_batch *batch, tl_error *err) {
    char work_folder[PATH_MAX];
    *batch = (tl_batch){0};
    bool ok = (getcwd(work_folder, sizeof work_folder) || fail_to_write(".", err)) &&
              describe(options, work_folder, batch, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = add_records(tl_json_member(batch->manifest, "tasks"), &targets[i],
                         options->split ? options->split : targets[i].split, err);
    ok = ok && list_tasks(batch, err) &&
         (options->dry_run || (make_folder(TL_BATCHES, err) && make_folder(batch->folder, err) &&
                               tl_batch_save(batch, err)));
    for (size_t i = 0, target = 0; ok && i < batch->count; i++) {
        const tl_task *task = &batch->tasks[i];
        target += i && tl_json_int(task->record, "shard") == 1;
        char *script = NULL;
        size_t length;
        FILE *out = open_memstream(&script, &length);
        if (!out) return tl_fail_memory(err);
        tl_task_write_script(batch, task, &targets[target], options, verb, work_folder, out);
        ok = (fclose(out) == 0 || tl_fail_memory(err)) &&
             (options->dry_run ? show_task(batch, task, script, options->json, err)
                               : save_script(batch, task, script, err));
        free(script);
    }
    return ok;
}

static bool find_newest(char folder[PATH_MAX], tl_error *err) {
    glob_t found = {0};
    const bool any = glob(TL_BATCHES "/*/", 0, NULL, &found) == 0 &&
                     realpath(found.gl_pathv[found.gl_pathc - 1], folder);
    globfree(&found);
    return any || tl_fail(err, TL_E_INPUT, "name the folder that 'run --slurm' printed",
                          "there is no batch in ./" TL_BATCHES);
}

bool tl_batch_open(const char *folder, tl_batch *batch, tl_error *err) {
    char path[PATH_MAX + LONGEST_FILE_NAME];
    *batch = (tl_batch){0};
    if (!folder && !find_newest(batch->folder, err)) return false;
    if (!folder || realpath(folder, batch->folder)) {
        snprintf(path, sizeof path, "%s/batch.json", batch->folder);
        batch->manifest = json_object_from_file(path);
    }
    if (strcmp(tl_json_string(batch->manifest, "format"), FORMAT) != 0)
        return tl_fail(err, TL_E_INPUT, "name the folder that 'run --slurm' printed",
                       "%s has no readable batch.json", folder ? folder : batch->folder);
    return tl_json_int(batch->manifest, "version") <= VERSION
               ? list_tasks(batch, err)
               : tl_fail(err, TL_E_VERSION, "upgrade Trueline", "%s is from a later release",
                         batch->folder);
}

void tl_batch_clear(tl_batch *batch) {
    json_object_put(batch->manifest);
    free(batch->tasks);
}
