/* Yuen's test: Welch's, on trimmed means. */
#include "results/compare/unpaired.h"

#include "results/stats/stats.h"

/* Rounds that agree better than this do so by luck, or through a coarse clock. */
static const double LEAST_DEVIATION = 0.003;
static const double CLEAR_TREND = 4; /* In standard errors of the slope. */

enum { TRIMMED_ONE_IN = 8 };

static double mean_of(const double *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += values[i];
    return sum / (double)count;
}

static double squares_of(const double *values, size_t count) {
    const double mean = mean_of(values, count);
    double sum = 0;
    for (size_t i = 0; i < count; i++) sum += (values[i] - mean) * (values[i] - mean);
    return sum;
}

static double drift_of(const double *values, size_t count) {
    if (count < 4) return 0;
    const double n = (double)count, spread = n * (n * n - 1) / 12;
    double slope = 0;
    for (size_t i = 0; i < count; i++)
        slope += ((double)i - (n - 1) / 2) * (values[i] - values[0]) / spread;
    const double explained = slope * slope * spread, rest = squares_of(values, count) - explained;
    return explained > CLEAR_TREND * CLEAR_TREND * rest / (n - 2) ? slope * n : 0;
}

tl_summary tl_summarise(double *values, size_t count) {
    size_t n = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] > 0 && isfinite(values[i])) values[n++] = log(values[i]);
    const size_t trimmed = n / TRIMMED_ONE_IN;
    tl_summary summary = {n, n - 2 * trimmed, NAN, NAN, drift_of(values, n)};
    if (!n) return summary;
    tl_sort(values, n);
    summary.centre = mean_of(values + trimmed, summary.kept);
    for (size_t i = 0; i < trimmed; i++) {
        values[i] = values[trimmed];
        values[n - 1 - i] = values[n - 1 - trimmed];
    }
    if (n > 1) summary.variance = squares_of(values, n) / (double)(summary.kept - 1);
    return summary;
}

tl_interval tl_unpaired_ratio(tl_summary base, tl_summary head, double least_variance,
                              double risk) {
    const double change = head.centre - base.centre;
    if (base.count < 2 || head.count < 2) return (tl_interval){exp(change), NAN, NAN};
    const double least = fmax(least_variance, LEAST_DEVIATION * LEAST_DEVIATION);
    const double a = fmax(base.variance, least) / (double)base.kept;
    const double b = fmax(head.variance, least) / (double)head.kept;
    const double degrees =
        (a + b) * (a + b) / (a * a / (double)(base.kept - 1) + b * b / (double)(head.kept - 1));
    /* A machine that drifted during a run may have drifted as far between the runs. */
    const double half_width = tl_student_quantile(risk, (size_t)(degrees + 1e-9)) * sqrt(a + b) +
                              fmax(fabs(base.drift), fabs(head.drift));
    return (tl_interval){exp(change), exp(change - half_width), exp(change + half_width)};
}
