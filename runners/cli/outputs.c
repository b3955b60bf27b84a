#include "runners/cli/outputs.h"

#include "results/store/merge.h"
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <trueline/tensor_file.h>
#include <unistd.h>

enum { START_BYTES = 1024, MOST_LINKS = 40 };

static bool refuse(const char *path, const char *what, tl_error *err) {
    return tl_fail(err, TL_E_INPUT, "name another place for the output, or move that file away",
                   "%s is %s, and the output would replace it; it was left untouched", path, what);
}

/* Writes where opening `path` would create a file: through a dangling link, that is its target.
 * False if there is no such folder. */
static bool find_place(const char *path, char place[PATH_MAX]) {
    char folder[PATH_MAX], parent[PATH_MAX], name[PATH_MAX];
    snprintf(place, PATH_MAX, "%s", path);
    for (int links = 0; links < MOST_LINKS; links++) {
        memcpy(parent, place, strlen(place) + 1);
        if (!realpath(dirname(parent), folder)) return false;
        ssize_t length = readlink(place, name, sizeof name - 1);
        const bool is_link = length >= 0;
        if (!is_link) {
            const char *slash = strrchr(place, '/');
            length = stpcpy(name, slash ? slash + 1 : place) - name;
        }
        name[length] = '\0';
        if (snprintf(place, PATH_MAX, "%s/%s", *name == '/' ? "" : folder, name) >= PATH_MAX)
            return false;
        if (!is_link) return true;
    }
    return false;
}

/* Says whether two paths lead to one ordinary file, now or once it has been made. */
static bool collide(const char *path, const char *other) {
    struct stat status;
    if (!path || !other) return false;
    if (stat(path, &status) == 0) return S_ISREG(status.st_mode) && tl_is_same_file(path, other);
    char place[PATH_MAX], other_place[PATH_MAX];
    return find_place(path, place) && find_place(other, other_place) &&
           strcmp(place, other_place) == 0;
}

static bool is_part_of_store(const char *path, const char *store) {
    char journal[PATH_MAX];
    snprintf(journal, sizeof journal, "%s-journal", store);
    return collide(path, store) || collide(path, journal);
}

/* A word may also be NAME=PATH. `path` itself is among the operands of `convert`. */
static bool is_named_by(const char *path, const tl_words *words) {
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->at[i];
        const char *equals = strchr(word, '=');
        if (word != path &&
            (tl_is_same_file(path, word) || (equals && tl_is_same_file(path, equals + 1))))
            return true;
    }
    return false;
}

static bool is_input(const tl_options *options, const char *path) {
    const char *const files[] = {options->in,  options->suite, options->targets,
                                 options->run, options->input, options->recipe};
    for (size_t i = 0; i < TL_COUNT(files); i++)
        if (files[i] != path && collide(path, files[i])) return true;
    return is_named_by(path, &options->operands) || is_named_by(path, &options->backends) ||
           is_named_by(path, &options->set);
}

static bool holds_data(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

/* Says whether `mark` is at the file's very start or, if `anywhere`, near it. */
static bool has_mark(const char *path, const char *mark, bool anywhere) {
    char start[START_BYTES];
    if (!holds_data(path)) return false;
    FILE *file = fopen(path, "rbe");
    if (!file) return false;
    const size_t size = fread(start, 1, anywhere ? sizeof start : strlen(mark), file);
    fclose(file);
    return memmem(start, size, mark, strlen(mark)) != NULL;
}

/* Tensors are written through a symbolic link, so it is the target's name that counts. */
static bool is_tensor_file(const char *path) {
    char target[PATH_MAX];
    return realpath(path, target) && tl_tensor_file_check_name(target, 1, &(tl_error){0});
}

static bool check_kind(tl_output_kind kind, const char *path, tl_error *err) {
    switch (kind) {
    case TL_OUTPUT_JUNIT:
        return has_mark(path, "<testsuite name=\"trueline\"", true) ||
               refuse(path, "not JUnit XML that Trueline wrote", err);
    case TL_OUTPUT_MARKDOWN:
        return has_mark(path, "### Trueline", false) ||
               refuse(path, "not Markdown that Trueline wrote", err);
    case TL_OUTPUT_TIME_JSON:
        return has_mark(path, "{\n  \"results\": [\n    {\n      \"command\":", false) ||
               has_mark(path, "{\n  \"results\": []", false) ||
               has_mark(path, "{\n  \"results\": [\n  ]", false) ||
               refuse(path, "not an earlier --export-json", err);
    case TL_OUTPUT_TIME_CSV:
        return has_mark(path, "command,mean,stddev,", false) ||
               refuse(path, "not an earlier --export-csv", err);
    case TL_OUTPUT_TIME_MARKDOWN:
        return has_mark(path, "| Command | Mean [", false) ||
               refuse(path, "not an earlier --export-markdown", err);
    case TL_OUTPUT_REPORT:
        return has_mark(path, "<title>Trueline report</title>", true) ||
               refuse(path, "not a page that Trueline wrote", err);
    case TL_OUTPUT_RECIPE:
        return has_mark(path, "{\n  \"recipe\":", false) ||
               refuse(path, "not a recipe that Trueline wrote", err);
    default: return is_tensor_file(path) || refuse(path, "not a tensor file", err);
    }
}

/* /dev/stdout and its like name a stream that the user has directed, and not a file of theirs. */
static bool is_stream(const char *path) {
    return strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
           strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
}

static bool check_file(const tl_options *options, tl_output_kind kind, const char *path,
                       tl_error *err) {
    if (is_part_of_store(path, options->db) || tl_is_database(path))
        return refuse(path, "a store", err);
    if (is_input(options, path)) return refuse(path, "an input of this command", err);
    if (is_stream(path)) return true;
    if (collide(path, "/dev/stdout")) return refuse(path, "where standard output goes", err);
    return !holds_data(path) || check_kind(kind, path, err);
}

/* A plot's picture and data are ours if the script beside them is, and they are not links. */
static bool check_plot(const char *path, tl_error *err) {
    char script[PATH_MAX];
    struct stat status;
    snprintf(script, sizeof script, "%.*s.gp", (int)(strrchr(path, '.') - path), path);
    if (lstat(path, &status) != 0) return true;
    const bool is_link =
        S_ISLNK(status.st_mode) || (S_ISREG(status.st_mode) && status.st_nlink > 1);
    if (is_link) return refuse(path, "a link", err);
    return !holds_data(path) || has_mark(script, "# Run in this folder: gnuplot", false) ||
           refuse(path, "not a plot that Trueline drew", err);
}

static bool check_plots(const char *folder, tl_error *err) {
    char pattern[2 * PATH_MAX + 64], *end = pattern;
    for (const char *at = folder; *at && at < folder + PATH_MAX; at++) {
        if (strchr("*?[]{},\\", *at)) *end++ = '\\';
        *end++ = *at;
    }
    stpcpy(end, "/plots/[0-9][0-9][0-9]*.{gp,dat,svg,png,pdf}");
    glob_t found = {0};
    glob(pattern, GLOB_BRACE, NULL, &found);
    bool ok = true;
    for (size_t i = 0; ok && i < found.gl_pathc; i++) ok = check_plot(found.gl_pathv[i], err);
    globfree(&found);
    return ok;
}

bool tl_output_check(const tl_options *options, tl_output_kind kind, const char *path,
                     tl_error *err) {
    if (!path) return true;
    if (kind != TL_OUTPUT_REPORT) return check_file(options, kind, path, err);
    char page[PATH_MAX];
    snprintf(page, sizeof page, "%s/index.html", path);
    return check_file(options, kind, page, err) && (!options->plots || check_plots(path, err));
}

bool tl_outputs_check_shared(const tl_options *options, tl_error *err) {
    if (collide(options->db, "/dev/stdout"))
        return tl_fail(err, TL_E_INPUT, "direct it to another file",
                       "standard output goes to the store %s", options->db);
    const struct {
        const char *flag, *path;
        tl_output_kind kind;
    } all[] = {
        {"--junit", options->junit, TL_OUTPUT_JUNIT},
        {"--markdown", options->markdown, TL_OUTPUT_MARKDOWN},
        {"--export-json", tl_output_file(options->export_json), TL_OUTPUT_TIME_JSON},
        {"--export-csv", tl_output_file(options->export_csv), TL_OUTPUT_TIME_CSV},
        {"--export-markdown", tl_output_file(options->export_markdown), TL_OUTPUT_TIME_MARKDOWN}};
    for (size_t i = 0; i < TL_COUNT(all); i++) {
        for (size_t k = i + 1; k < TL_COUNT(all); k++)
            if (collide(all[i].path, all[k].path) && !is_stream(all[i].path))
                return tl_fail(err, TL_E_INPUT, "give each a file of its own",
                               "%s and %s both name %s", all[i].flag, all[k].flag, all[i].path);
        if (!tl_output_check(options, all[i].kind, all[i].path, err)) return false;
    }
    return true;
}

const char *tl_output_file(const char *path) {
    const bool is_ours = path && (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0);
    return is_ours ? NULL : path;
}

bool tl_output_fail(const char *path, tl_error *err) {
    return tl_fail(err, TL_E_IO, "name a file in a folder that exists and has room",
                   "cannot write %s: %s", path, strerror(errno));
}

bool tl_output_can_write(const char *path, tl_error *err) {
    if (!path) return true;
    const int made = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (made >= 0) {
        close(made);
        unlink(path);
        return true;
    }
    struct stat status;
    if (errno == EEXIST && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) errno = EISDIR;
    return (errno == EEXIST && access(path, W_OK) == 0) || tl_output_fail(path, err);
}

bool tl_output_check_params(const tl_attrs *params, const char *path, tl_error *err) {
    for (size_t i = 0; i < tl_attrs_count(params); i++) {
        const tl_attr *param = tl_attrs_at(params, i);
        if (param->kind == TL_ATTR_TEXT && tl_is_same_file(path, param->as.text))
            return refuse(path, "an input of the case", err);
    }
    return true;
}
