#include "runners/sampler/recording.h"
#include "results/base/array.h"
#include <errno.h>

enum { GAVE_UP = 125 };

FILE *tl_recording;

void tl_give_up(const char *what) {
    fprintf(tl_recording, "\n%c %s (%s)\n", TL_LINE_FAILURE, what, strerror(errno));
    exit(GAVE_UP);
}

void *tl_must_have(void *memory) {
    if (!memory) tl_give_up("the sampler has no memory left");
    return memory;
}

size_t tl_module_number(const char *path) {
    static char **paths;
    static size_t count;
    for (size_t i = 0; i < count; i++)
        if (strcmp(paths[i], path) == 0) return i;
    char **added = tl_must_have(tl_append(&paths, &count, sizeof *added));
    *added = tl_must_have(strdup(path));
    fprintf(tl_recording, "%c %s\n", TL_LINE_MODULE, path);
    return count - 1;
}
