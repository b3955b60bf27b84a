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
    const char *node = tl_json_string(task->record, "node");
    if (*node) {
        snprintf(name, 256, "%.150s/%.100s", target, node);
        return name;
    }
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
    batch->tasks = calloc(count + 1, sizeof *batch->tasks);
    if (!batch->tasks) return tl_fail_memory(err);
    for (; batch->count < count; batch->count++) {
        json_object *record = json_object_array_get_idx(records, batch->count);
        if (!*tl_json_string(record, "uuid"))
            return tl_fail(err, TL_E_INPUT, "import its task-N.json files instead",
                           "%s/batch.json is damaged", batch->folder);
        batch->tasks[batch->count] = (tl_task){.record = record, .number = batch->count + 1};
    }
    return true;
}

static bool add_records(tl_batch *batch, const tl_suite_target *target, int shards, tl_error *err) {
    char uuid[TL_UUID];
    if (!tl_uuid_make(uuid, err)) return false;
    for (int shard = 1; shard <= shards; shard++) {
        json_object *record = json_object_new_object(), *words = json_object_new_array();
        for (const char *const *word = target->sbatch; *word; word++) {
            char reference[1 + TL_HIDDEN_NAME] = "$";
            const bool is_hidden = tl_batch_hide(batch, *word, reference + 1);
            json_object_array_add(words, json_object_new_string(is_hidden ? reference : *word));
        }
        tl_json_set_text(record, "target", target->name ? target->name : "");
        if (target->node) tl_json_set_text(record, "node", target->node);
        tl_json_set_int(record, "shard", shard);
        tl_json_set_int(record, "shards", shards);
        tl_json_set_text(record, "uuid", uuid);
        json_object_object_add(record, "sbatch", words);
        json_object_array_add(tl_json_member(batch->manifest, "tasks"), record);
    }
    return true;
}

static bool describe(const tl_batch_request *request, const char *work_folder, tl_batch *batch,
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
    tl_json_set_text(batch->manifest, "command", request->command);
    snprintf(text, sizeof text, "trueline-%.8s", uuid);
    tl_json_set_text(batch->manifest, "name", text);
    const bool is_relative = *request->db != '/';
    snprintf(text, sizeof text, "%s%s%s", is_relative ? work_folder : "", is_relative ? "/" : "",
             request->db);
    tl_json_set_text(batch->manifest, "db", text);
    json_object_object_add(batch->manifest, "hidden", json_object_new_object());
    json_object_object_add(batch->manifest, "tasks", json_object_new_array());
    return true;
}

static bool make_folder(const char *path, tl_error *err) {
    return mkdir(path, 0777) == 0 || errno == EEXIST || fail_to_write(path, err);
}

bool tl_batch_write(const tl_batch *batch, tl_error *err) {
    if (!make_folder(TL_BATCHES, err) || !make_folder(batch->folder, err) ||
        !tl_batch_save(batch, err))
        return false;
    for (const tl_task *task = batch->tasks; task < batch->tasks + batch->count; task++) {
        char path[PATH_MAX];
        FILE *file = fopen(tl_task_path(batch, task, "sh", path), "we");
        if (file) fputs(task->script, file);
        if (!close_written(file, path, err)) return false;
    }
    return true;
}

static int count_shards(const tl_batch_request *request, const tl_suite_target *target) {
    return request->split && !target->node ? request->split : target->split;
}

bool tl_batch_make(const tl_batch_request *request, tl_batch *batch, tl_error *err) {
    char work_folder[PATH_MAX];
    *batch = (tl_batch){0};
    if (!getcwd(work_folder, sizeof work_folder)) return fail_to_write(".", err);
    if (!describe(request, work_folder, batch, err)) return false;
    const tl_suite_target *targets = request->targets.at;
    for (size_t i = 0; i < request->targets.count; i++)
        if (!add_records(batch, &targets[i], count_shards(request, &targets[i]), err)) return false;
    if (!list_tasks(batch, err)) return false;
    for (size_t i = 0, target = 0; i < batch->count; i++) {
        if (i > 0 && tl_json_int(batch->tasks[i].record, "shard") == 1) target++;
        if (!tl_task_make_script(batch, &batch->tasks[i], &targets[target], request, work_folder))
            return tl_fail_memory(err);
    }
    return true;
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
    for (size_t i = 0; i < batch->count; i++) free(batch->tasks[i].script);
    free(batch->tasks);
}
