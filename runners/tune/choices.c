/* What follows from the tuner's measurements. */
#include "results/base/status.h"
#include "runners/tune/tuner.h"
#include "runners/worker/tuning_cache.h"
#include <stdlib.h>

bool tl_tuner_save_choices(const tl_tuner *tuner, const char *path, tl_error *err) {
    char *lines = calloc(tuner->count, TL_TUNING_KEY + TL_TUNING_NAME + 1), *end = lines;
    if (!lines) return tl_fail_memory(err);
    for (const tl_tuning_case *tuned = tuner->cases; tuned < tuner->cases + tuner->count; tuned++)
        if (tuned->choice && !tl_tuning_line(lines, tuned->key))
            end += sprintf(end, "%s%s\n", tuned->key, tuned->choice->name);
    const bool ok = tl_cache_merge(path, lines, err);
    free(lines);
    return ok;
}

int tl_tuner_exit_status(const tl_tuner *tuner) {
    bool unmeasured = tuner->lacks_backend, chose_any = false;
    for (const tl_tuning_case *tuned = tuner->cases; tuned < tuner->cases + tuner->count; tuned++) {
        chose_any |= tuned->choice != NULL;
        for (size_t i = 0; i < tuned->count; i++) {
            if (tuned->candidates[i].status == TL_STATUS_WRONG) return TL_EXIT_WRONG;
            unmeasured |= tuned->candidates[i].status == TL_STATUS_FAILED;
        }
    }
    return unmeasured || !chose_any ? TL_EXIT_UNMEASURED : TL_EXIT_GOOD;
}
