#include "results/records/timed_runs.h"

#include "results/base/json.h"

tl_timed_runs tl_timed_runs_of(const tl_result *result) {
    tl_timed_runs runs = {.least = INFINITY};
    if (result->status != TL_STATUS_OK) return runs;
    double squares = 0;
    for (size_t i = 0; i < result->round_count; i++) {
        const tl_round *round = &result->rounds[i];
        if (!round->hot_count) continue;
        runs.count++;
        const double seconds = round->hot[0], count = (double)runs.count;
        const double step = seconds - runs.mean;
        runs.mean += step / count;
        squares += step * (seconds - runs.mean);
        runs.least = fmin(runs.least, seconds);
        runs.most = fmax(runs.most, seconds);
        runs.user += (tl_json_real(round->metrics, TL_METRIC_USER_SECONDS) - runs.user) / count;
        runs.system +=
            (tl_json_real(round->metrics, TL_METRIC_SYSTEM_SECONDS) - runs.system) / count;
        runs.failures += tl_json_real(round->metrics, TL_METRIC_EXIT_CODE) > 0;
    }
    runs.deviation = runs.count > 1 ? sqrt(squares / (double)(runs.count - 1)) : NAN;
    return runs;
}
