#include "reports/text/format.h"

#include "results/base/json.h"
#include <float.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const tl_phrase nothing;

/* With three digits, this share of a power of ten already rounds up to it. */
static const double ROUNDS_UP = 0.9995;
/* A number outside this range is written with an exponent. */
static const double LEAST_PLAIN = 0.001, MOST_PLAIN = 99999.5;

tl_phrase tl_phrase_start(const char *text, size_t most) {
    tl_phrase phrase = {0};
    const char *end = text;
    for (const char *next = text; *next && most > 0; most--) {
        tl_utf8_next(&next);
        if ((size_t)(next - text) >= sizeof phrase.text) break;
        end = next;
    }
    memcpy(phrase.text, text, (size_t)(end - text));
    return phrase;
}

tl_phrase tl_phrase_of(const char *format, ...) {
    enum { LONGEST_CHARACTER = 4 };
    char text[sizeof(tl_phrase) + LONGEST_CHARACTER];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    return tl_phrase_start(text, SIZE_MAX);
}

tl_phrase tl_format_number(double value) {
    const double size = fabs(value);
    if (isnan(value)) return nothing;
    if (size == 0) return tl_phrase_of("0");
    if (size < LEAST_PLAIN || size >= MOST_PLAIN) return tl_phrase_of("%.1e", value);
    int decimals = 0;
    while (size * pow(10, decimals) < 100 * ROUNDS_UP) decimals++;
    return tl_phrase_of("%.*f", decimals, value);
}

typedef struct unit {
    const char *name;
    double seconds;
} unit;

static unit unit_for(double seconds) {
    static const unit units[] = {{"s", 1}, {"ms", 1e-3}, {"us", 1e-6}, {"ns", 1e-9}, {"ps", 1e-12}};
    size_t i = 0;
    while (i + 1 < TL_COUNT(units) && seconds > 0 && seconds < ROUNDS_UP * units[i].seconds) i++;
    return units[i];
}

tl_phrase tl_format_time(double seconds) {
    if (!isfinite(seconds)) return nothing;
    const unit in = unit_for(seconds);
    return tl_phrase_of("%s %s", tl_format_number(seconds / in.seconds).text, in.name);
}

int tl_digits_to_show(double value, double step) {
    const double digits = floor(log10(fabs(value))) - floor(log10(fabs(step))) + 1;
    return isfinite(digits) ? (int)fmin(fmax(digits, 1), DBL_DECIMAL_DIG) : 1;
}

tl_phrase tl_format_fine_time(double seconds, double step) {
    enum { USUAL_DIGITS = 3 };
    const int digits = tl_digits_to_show(seconds, step);
    if (digits <= USUAL_DIGITS) return tl_format_time(seconds);
    const unit in = unit_for(seconds);
    const int decimals = (int)fmax(0, -floor(log10(fabs(step) / in.seconds)));
    return tl_phrase_of("%.*f %s", decimals, seconds / in.seconds, in.name);
}

tl_phrase tl_format_round_time(double seconds) {
    const unit in = unit_for(seconds);
    return tl_phrase_of("%g %s", seconds / in.seconds, in.name);
}

static tl_phrase bounds(double low, double high) {
    if (isnan(low) || isnan(high)) return nothing;
    return tl_phrase_of("[%s, %s]", tl_format_number(low).text, tl_format_number(high).text);
}

bool tl_is_too_wide(tl_interval interval) { return interval.high > TL_WIDEST_SPAN * interval.low; }

tl_phrase tl_format_time_bounds(tl_interval seconds) {
    return tl_is_too_wide(seconds) ? tl_phrase_of(TL_TOO_FEW_ROUNDS)
                                   : tl_format_difference_bounds(seconds);
}

tl_phrase tl_format_difference_bounds(tl_interval seconds) {
    const unit in = unit_for(seconds.median);
    return bounds(seconds.low / in.seconds, seconds.high / in.seconds);
}

tl_phrase tl_format_time_per_item(const tl_result *result) {
    return result->items > 0 ? tl_format_time(result->seconds.median / result->items) : nothing;
}

static const char *scale_bytes(double *bytes) {
    static const char *const names[] = {"B", "kB", "MB", "GB", "TB"};
    size_t i = 0;
    for (; i + 1 < TL_COUNT(names) && *bytes >= 1000 * ROUNDS_UP; i++) *bytes /= 1000;
    return names[i];
}

tl_phrase tl_format_round_bytes(double bytes) {
    const char *name = scale_bytes(&bytes);
    return tl_phrase_of("%g %s", bytes, name);
}

tl_phrase tl_format_bytes(double bytes) {
    if (!(bytes >= 1000)) return isnan(bytes) ? nothing : tl_format_round_bytes(round(bytes));
    const char *name = scale_bytes(&bytes);
    return tl_phrase_of("%s %s", tl_format_number(bytes).text, name);
}

tl_phrase tl_format_with_prefix(double value, const char *name) {
    static const char *const prefixes[] = {"n", "u", "m", "", "k", "M", "G", "T", "P"};
    if (!(value > 0)) return nothing;
    size_t i = 0;
    for (value *= 1e9; i + 1 < TL_COUNT(prefixes) && value >= 1000 * ROUNDS_UP; i++) value /= 1000;
    return tl_phrase_of("%s %s%s", tl_format_number(value).text, prefixes[i], name);
}

static tl_phrase caution_words(unsigned cautions) {
    static const struct {
        tl_caution flag;
        const char *words;
    } all[] = {{TL_CAUTION_HANDICAP, "handicapped"},
               {TL_CAUTION_THREADS, "too many threads"},
               {TL_CAUTION_BUSY, "machine busy"},
               {TL_CAUTION_THROTTLED, "throttled"}};
    tl_phrase phrase = nothing;
    for (size_t i = 0; i < TL_COUNT(all); i++)
        if (cautions & all[i].flag)
            phrase = tl_phrase_of("%s%s%s", phrase.text, *phrase.text ? ", " : "", all[i].words);
    return phrase;
}

tl_phrase tl_format_cautions(unsigned own, unsigned of_baseline) {
    /* What both suffered is said once, but a handicap belongs to one library. */
    const unsigned further = of_baseline & ~(own & ~(unsigned)TL_CAUTION_HANDICAP);
    if (!further) return caution_words(own);
    return tl_phrase_of("%s%sbaseline %s", caution_words(own).text, own ? "; " : "",
                        caution_words(further).text);
}

tl_phrase tl_format_ratio(double ratio) {
    return isnan(ratio) ? nothing : tl_phrase_of("%sx", tl_format_number(ratio).text);
}

tl_phrase tl_format_ratio_bounds(tl_interval ratio) {
    return tl_is_too_wide(ratio) ? tl_phrase_of(TL_TOO_FEW_ROUNDS) : bounds(ratio.low, ratio.high);
}

tl_phrase tl_format_percent(double fraction) {
    if (isnan(fraction)) return nothing;
    static const double ROUNDS_TO_ZERO = 0.0005, ROUNDS_TO_TEN_PERCENT = 0.0995;
    if (fraction < ROUNDS_TO_ZERO) return tl_phrase_of("<0.1%%");
    return tl_phrase_of("%.*f%%", fraction < ROUNDS_TO_TEN_PERCENT, 100 * fraction);
}

/* A mark that nothing judged the result, and no measure of its error. */
static bool is_unverified(tl_figure figure) {
    return strcmp(figure.name, TL_FIGURE_UNVERIFIED) == 0;
}

tl_phrase tl_format_error(tl_figure figure) {
    if (!figure.name) return nothing;
    if (is_unverified(figure)) return tl_phrase_of("%s", figure.name);
    return isnan(figure.value) ? tl_phrase_of("not finite") : tl_format_number(figure.value);
}

tl_phrase tl_format_figure(tl_figure figure) {
    if (!figure.name || is_unverified(figure)) return tl_format_error(figure);
    const tl_phrase named =
        tl_phrase_of("%s %s", tl_phrase_start(figure.name, 48).text, tl_format_error(figure).text);
    return isnan(figure.tolerance) ? named : tl_phrase_of("%s of %g", named.text, figure.tolerance);
}

tl_phrase tl_format_speedups(const tl_geomean *mean) {
    const tl_phrase typical = tl_format_ratio(tl_geomean_value(mean));
    if (mean->count < 2) return typical;
    return tl_phrase_of("%s (%s to %s)", typical.text, tl_format_number(mean->least).text,
                        tl_format_number(mean->most).text);
}

tl_phrase tl_format_count(size_t count, const char *noun) {
    return tl_phrase_of("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

tl_phrase tl_format_tally(const tl_tally *tally) {
    const struct {
        size_t count;
        const char *name;
    } parts[] = {{tally->wrong, "wrong"},
                 {tally->failed, "failed"},
                 {tally->known, tally->known == 1 ? "known fault" : "known faults"},
                 {tally->skipped, "skipped"}};
    tl_phrase phrase = tl_phrase_of("%zu ok", tally->ok);
    for (size_t i = 0; i < TL_COUNT(parts); i++)
        if (parts[i].count)
            phrase = tl_phrase_of("%s, %zu %s", phrase.text, parts[i].count, parts[i].name);
    return phrase;
}

/* Rounds without samples, such as a warm-up, count only if no round has any. */
static size_t count_rounds(const tl_result *result) {
    size_t timed = 0;
    for (size_t i = 0; i < result->round_count; i++)
        timed += result->rounds[i].hot_count ||
                 tl_json_member(result->rounds[i].metrics, TL_SUMMARY_SECONDS);
    return timed ? timed : result->round_count;
}

tl_phrase tl_format_rounds(const tl_run *run) {
    size_t least = SIZE_MAX, most = 0;
    for (size_t i = 0; i < run->result_count; i++) {
        const size_t count = count_rounds(&run->results[i]);
        if (count && count < least) least = count;
        if (count > most) most = count;
    }
    if (!most) return nothing;
    return least < most ? tl_phrase_of("%zu to %zu rounds", least, most)
                        : tl_format_count(most, "round");
}

const char *tl_format_status(const tl_result *result) {
    const bool known = result->status == TL_STATUS_WRONG && *result->known_wrong;
    return known ? "known fault" : tl_status_name(result->status);
}

const char *tl_format_backend(const char *name) {
    return tl_is_program_backend(name) ? "programs" : name;
}

const char *tl_short_case_name(const tl_result *result) {
    const char *name = result->case_name;
    const size_t length = strlen(result->workload);
    const bool is_derived =
        !strncmp(name, result->workload, length) && name[length] == '/' && strchr(name, '=');
    return is_derived ? name + length + 1 : name;
}

const char *tl_common_item(const tl_run *run) {
    const char *item = NULL;
    for (const tl_result *r = run->results; r < run->results + run->result_count; r++) {
        if (!(r->items > 0)) continue;
        if (!*r->item || (item && strcmp(item, r->item) != 0)) return "item";
        item = r->item;
    }
    return item ? item : "item";
}

bool tl_is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

bool tl_is_outside_xml(uint32_t code) { return code == 0xfffe || code == 0xffff; }
