/* Each plot as a picture beside its data and script. Only letters and digits of a title go into a
 * file's name. */
#include "reports/plots/plot.h"

#include "results/base/array.h"
#include "results/base/text.h"
#include <ctype.h>
#include <errno.h>
#include <limits.h>

enum { LONGEST_STEM = 64 };

static void append_words(char stem[LONGEST_STEM + 1], const char *text) {
    size_t length = strlen(stem);
    for (bool gap = true; *text && length + 2 <= LONGEST_STEM; text++) {
        const bool plain = (unsigned char)*text < 128 && isalnum((unsigned char)*text);
        if (plain && gap) stem[length++] = '-';
        if (plain) stem[length++] = (char)tolower(*text);
        gap = !plain;
    }
    stem[length] = '\0';
}

static FILE *create(const tl_plot_folder *folder, const char *stem, const char *ending) {
    char path[PATH_MAX + LONGEST_STEM + 8];
    snprintf(path, sizeof path, "%s/%s.%s", folder->path, stem, ending);
    return fopen(path, "we");
}

static bool close_whole(FILE *file) {
    const bool written = file && !ferror(file);
    return file && fclose(file) == 0 && written;
}

bool tl_plot_folder_add(tl_plot_folder *folder, tl_plot *plot, const tl_series_look *looks,
                        const char *heading, tl_error *err) {
    char stem[LONGEST_STEM + 1];
    snprintf(stem, sizeof stem, "%03zu", folder->count + 1);
    append_words(stem, plot->title);
    append_words(stem, heading);
    char *name = tl_text_of("%s.gp", stem);
    if (!name) return tl_fail_memory(err);
    char **slot = tl_append(&folder->scripts, &folder->count, sizeof *slot);
    if (!slot) {
        free(name);
        return tl_fail_memory(err);
    }
    *slot = name;
    const tl_plot_file file = {stem, folder->format, heading, create(folder, stem, "dat")};
    FILE *script = create(folder, stem, "gp");
    const bool made =
        !file.data || !script || tl_plot_write_script(plot, looks, &file, script, err);
    const bool has_data = close_whole(file.data), has_script = close_whole(script);
    return made && ((has_data && has_script) ||
                    tl_fail(err, TL_E_IO, "name a writable folder with free space with --out",
                            "cannot write %s/%s: %s", folder->path, name, strerror(errno)));
}

bool tl_plot_folder_draw(const tl_plot_folder *folder, tl_error *err) {
    return !folder->count ||
           tl_gnuplot_run_scripts(folder->path, folder->scripts, folder->count, err);
}

void tl_plot_folder_free(tl_plot_folder *folder) {
    for (size_t i = 0; i < folder->count; i++) free(folder->scripts[i]);
    free(folder->scripts);
}
