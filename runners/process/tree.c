#include "runners/process/tree.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct tally {
    const char *file, *key; /* Where in /proc a process's kibibytes stand. */
    double total, largest;
} tally;

/* A process that has just ended holds nothing. */
static double read_bytes(pid_t pid, const tally *t) {
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/%s", (int)pid, t->file);
    FILE *file = fopen(line, "re");
    if (!file) return 0;
    double kibibytes = 0;
    while (fgets(line, sizeof line, file))
        if (strncmp(line, t->key, strlen(t->key)) == 0)
            kibibytes = strtod(line + strlen(t->key), NULL);
    fclose(file);
    return 1024 * kibibytes;
}

static void add_descendants(pid_t parent, tally *t);

static void add_children_of_thread(pid_t parent, const char *thread, tally *t) {
    char path[320], *word = NULL;
    snprintf(path, sizeof path, "/proc/%d/task/%s/children", (int)parent, thread);
    FILE *file = fopen(path, "re");
    if (!file) return;
    for (size_t capacity = 0; getdelim(&word, &capacity, ' ', file) > 0;) {
        const pid_t child = (pid_t)strtol(word, NULL, 10);
        const double bytes = read_bytes(child, t);
        t->total += bytes;
        t->largest = fmax(t->largest, bytes);
        add_descendants(child, t);
    }
    free(word);
    fclose(file);
}

static void add_descendants(pid_t parent, tally *t) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task", (int)parent);
    DIR *threads = opendir(path);
    if (!threads) return;
    for (const struct dirent *thread = readdir(threads); thread; thread = readdir(threads))
        if (thread->d_name[0] != '.') add_children_of_thread(parent, thread->d_name, t);
    closedir(threads);
}

double tl_descendants_bytes(pid_t root) {
    tally t = {.file = "smaps_rollup", .key = "Pss:"};
    add_descendants(root, &t);
    return t.total;
}

double tl_lesser_descendants_bytes(pid_t root) {
    tally t = {.file = "status", .key = "VmRSS:"};
    add_descendants(root, &t);
    return t.total - t.largest;
}
