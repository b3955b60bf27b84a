#include "results/import/sheet/spellings.h"
#include "results/tests/support.h"
#include <stdlib.h>
#include <time.h>

Test(spellings, numbers) {
    static const struct {
        const char *text;
        char decimal;
        double value;
    } rows[] = {{"1,234.5", '.', 1234.5}, {"1.234.567,5", ',', 1234567.5},
                {"1 234,5", ',', 1234.5}, {"1\u202f234", '.', 1234},
                {"1'234.5", '.', 1234.5}, {"\u22122,5E-03", ',', -2.5e-3},
                {".5", '.', 0.5},         {"1,5", '.', NAN},
                {"0,123", '.', NAN},      {"1234,567", '.', NAN},
                {"1,234 567", '.', NAN},  {"0x10", '.', NAN},
                {"1e", '.', NAN},         {"-", '.', NAN},
                {"12 ms", '.', NAN}};
    for (size_t i = 0; i < TL_COUNT(rows); i++) {
        char plain[TL_NUMBER_ROOM];
        const bool read = tl_plain_number(rows[i].text, rows[i].decimal, plain);
        cr_assert(read ? strtod(plain, NULL) == rows[i].value : isnan(rows[i].value), "%s",
                  rows[i].text);
    }
}

Test(spellings, dates_as_strftime_writes_them) {
    static const char *const formats[] = {"%Y-%m-%dT%H:%M:%SZ",       "%Y-%m-%d %H:%M:%S.123456",
                                          "%Y/%m/%d-%H:%M:%S",        "%d.%m.%Y %H:%M:%S",
                                          "%-d/%-m/%Y %-I:%M:%S %p",  "%d-%b-%y %H:%M:%S",
                                          "%B %-d, %Y at %I:%M:%S%p", "%a %b %-d %T %Y %z",
                                          "%a, %d %b %Y %T %z",       "%FT%T%z"};
    for (int64_t i = 0; i < 5000; i++) {
        const char *format = formats[i % (int64_t)TL_COUNT(formats)];
        const int64_t moment = 946684800 + i * 250007;
        const long zone = strstr(format, "%z") ? (i % 47 - 23) * 1800 : 0;
        const time_t local = moment + zone;
        struct tm tm;
        char text[64];
        gmtime_r(&local, &tm)->tm_gmtoff = zone;
        strftime(text, sizeof text, format, &tm);
        int64_t seconds;
        cr_assert(tl_read_date(text, true, &seconds) && seconds == moment, "%s", text);
    }
}

Test(spellings, what_is_no_date) {
    static const char *const texts[] = {"",
                                        "2023-02-29",
                                        "2024-13-01",
                                        "24-01-05",
                                        "2024-01",
                                        "yesterday",
                                        "2024-01-05 25:00",
                                        "1.5",
                                        "2024-01-05 10:00 CET"};
    for (size_t i = 0; i < TL_COUNT(texts); i++)
        cr_assert_not(tl_read_date(texts[i], true, &(int64_t){0}), "%s", texts[i]);
}

Test(spellings, units) {
    static const struct {
        const char *heading, *text;
        double per_second;
        bool is_rate;
    } rows[] = {{"parse (ms)", "ms", 1e3, false},
                {"parse [\u00b5s]", "\u00b5s", 1e6, false},
                {"parse\uff08ms\uff09", "ms", 1e3, false},
                {"parse_ns", "ns", 1e9, false},
                {"ns_per_op", "ns/op", 1e9, false},
                {"get (MB/s)", "MB/s", 0, true},
                {"ops_per_sec", "ops/sec", 0, true},
                {"gemm GFLOPS", "GFLOPS", 0, true},
                {"Throughput", "", 0, true},
                {"heap (MiB)", "MiB", 0, false},
                {"latency (min)", "min", 0, false},
                {"sort/items", "", 0, false},
                {"allocs", "", 0, false},
                {"parse/ms", "", 0, false},
                {"(", "", 0, false}};
    for (size_t i = 0; i < TL_COUNT(rows); i++) {
        const tl_unit unit = tl_unit_of(rows[i].heading);
        cr_expect(!strcmp(unit.text, rows[i].text) && unit.per_second == rows[i].per_second &&
                      unit.is_rate == rows[i].is_rate,
                  "%s gave '%s'", rows[i].heading, unit.text);
    }
}
