#include "runners/init/draft.h"
#include "runners/sides/trees/files.h"
#include <string.h>

/* Returns the go.mod of the module that a file belongs to, or NULL. */
static const char *module_of(const tl_draft *draft, const char *file) {
    const char *nearest = NULL;
    for (size_t i = 0;;) {
        const char *module = tl_draft_next(draft, "?(*/)go.mod", &i);
        if (!module) return nearest;
        const bool holds = strncmp(module, file, strlen(module) - strlen("go.mod")) == 0;
        if (holds && (!nearest || strlen(module) > strlen(nearest))) nearest = module;
    }
}

static bool has_test_like(const tl_draft *draft, const char *module, const char *glob) {
    for (size_t i = 0;;) {
        const char *file = tl_draft_next(draft, "*_test.go", &i);
        if (!file) return false;
        if (module_of(draft, file) == module && tl_file_is_like(file, glob)) return true;
    }
}

/* `folder` is "" for the module at the top. */
static json_object *go_test(const char *folder) {
    return *folder ? TL_WORDS("go", "-C", folder, "test") : TL_WORDS("go", "test");
}

static void add_module(const tl_draft *draft, const char *module, bool or_tests) {
    char folder[PATH_MAX];
    const char *slash = strrchr(module, '/');
    tl_path_print(folder, "%.*s", slash ? (int)(slash - module) : 0, module);
    tl_draft_step(draft, TL_ADD_WORDS(go_test(folder), "-run=^$", "./..."));
    if (or_tests) {
        tl_draft_add(draft,
                     &(tl_draft_case){.what = "Go's tests",
                                      .comment = TL_NO_BENCHMARKS,
                                      .name = *folder ? folder : "go-tests",
                                      .run = TL_ADD_WORDS(go_test(folder), "-count=1", "./...")});
        return;
    }
    tl_draft_add(
        draft,
        &(tl_draft_case){.what = "Go's benchmarks",
                         .comment = "Each benchmark is a case, and its allocations are gated too. "
                                    "-bench chooses among them.\n",
                         .run = TL_ADD_WORDS(go_test(folder), "-run=^$", "-bench=.", "-benchmem",
                                             "-benchtime=30ms", "./..."),
                         .results = "-"});
}

bool tl_draft_go(const tl_draft *draft, bool or_tests, tl_error *err) {
    (void)err;
    for (size_t i = 0;;) {
        const char *module = tl_draft_next(draft, "?(*/)go.mod", &i);
        if (!module) return true;
        if (has_test_like(draft, module, or_tests ? "*\nfunc Test*" : "*\nfunc Benchmark*"))
            add_module(draft, module, or_tests);
    }
}
