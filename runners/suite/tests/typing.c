/* What people type gives the suite that our own spelling gives. */
#include "engine/base/typed.h"
#include "support.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

SUITE_TESTS(typing);

Test(typing, whole_numbers) {
    static const struct {
        const char *text;
        int64_t value;
    } good[] = {{"1_000", 1000},
                {"1e3", 1000},
                {"8.0", 8},
                {"010", 10},
                {"0x10", 16},
                {"-3", -3},
                {"4k", 4096},
                {"4K", 4096},
                {"4KiB", 4096},
                {"4 kib", 4096},
                {"4Ki", 4096},
                {"4kB", 4000},
                {"1.1kB", 1100},
                {"1.5k", 1536},
                {"64B", 64},
                {"2M", 2097152},
                {"3MB", 3000000},
                {"1GiB", 1073741824},
                {"1T", 1099511627776},
                {"9223372036854775807", INT64_MAX},
                {"-9223372036854775808", INT64_MIN}};
    static const char *const bad[] = {
        "",    "k",   "1,000", "1.5", "1.1k", "_1",  "1_",   "1__0",
        "4kk", "4 x", "4 ",    "7b",  "nan",  "inf", "1e30", "9223372036854775808"};
    int64_t value;
    for (size_t i = 0; i < TL_COUNT(good); i++)
        cr_expect(tl_parse_whole(good[i].text, &value) && value == good[i].value, "%s",
                  good[i].text);
    for (size_t i = 0; i < TL_COUNT(bad); i++)
        cr_expect(!tl_parse_whole(bad[i], &value), "%s", bad[i]);
}

Test(typing, every_64_bit_number_comes_back) {
    unsigned short state[3] = {1, 2, 3};
    for (int i = 0; i < 10000; i++) {
        const uint64_t high = (uint32_t)jrand48(state),
                       number = high << 32 | (uint32_t)jrand48(state);
        char text[32];
        uint64_t value;
        snprintf(text, sizeof text, "%" PRIu64 "_%03" PRIu64, number / 1000, number % 1000);
        cr_assert(tl_parse_unsigned(text, &value) && value == number, "%s", text);
    }
}

Test(typing, dtypes_by_the_names_of_pytorch_and_numpy) {
    static const char *const names[][2] = {{"float32", "f32"},     {"FP32", "f32"},
                                           {"torch.float", "f32"}, {"np.single", "f32"},
                                           {"double", "f64"},      {"numpy.float64", "f64"},
                                           {"torch.half", "f16"},  {"torch.bfloat16", "bf16"},
                                           {"complex64", "c64"},   {"torch.cfloat", "c64"},
                                           {"cdouble", "c128"},    {"torch.long", "i64"},
                                           {"int8", "i8"},         {"np.uint16", "u16"},
                                           {"np.bool_", "bool"},   {"float8_e4m3fn", "f8_e4m3"},
                                           {"F8-E5M2", "f8_e5m2"}};
    tl_dtype dtype;
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        cr_assert(tl_dtype_from_name(names[i][0], &dtype), "%s", names[i][0]);
        cr_expect_str_eq(tl_dtype_name(dtype), names[i][1]);
    }
    /* NumPy's are twice as wide as PyTorch's of these names. */
    cr_expect(!tl_dtype_from_name("np.float", &dtype) && !tl_dtype_from_name("np.cfloat", &dtype));
}

Test(typing, identities_have_one_spelling) {
    expect_cases("Cases: [{Workload: solve, N: 1e1, Batch: 4k, DType: float64, THREADS: 2.0}]",
                 "solve/batch=4096/dtype=f64/n=10/threads=2");
    expect_cases("Defaults: {Memory-Threshold: 5%, N: 1_0}\ncases: [{workload: solve}]",
                 "solve/n=10");
}

Test(typing, a_matrix_knows_a_value_in_another_spelling) {
    expect_cases(
        "cases:\n- workload: solve\n  Matrix:\n    N: [1k, 3]\n    dtype: [f32, f64]\n"
        "    Exclude: [{N: 1024, dtype: float64}]\n    Include: [{N: 3, dtype: FP64, batch: 7}]",
        "solve/n=1024 solve/n=3 solve/batch=7/dtype=f64/n=3");
}

Test(typing, an_axis_that_is_used_as_a_variable_is_no_parameter) {
    expect_cases("cases: [{workload: solve, batch: '${N}', matrix: {N: [5]}}]", "solve/batch=5");
}

Test(typing, back_ends) {
    tl_suite *suite =
        load("backends: [CPU, {Name: Level_Zero}, {name: My-CPU, Type: CPU}, 'Torch:CUDA']\n"
             "cases: [{workload: solve, backends: [my_cpu, Cpu]}]");
    static const char *const names[] = {"cpu", "level-zero", "My-CPU", "torch:cuda"};
    static const bool runs[] = {true, false, true, false};
    for (size_t i = 0; i < TL_COUNT(names); i++) {
        cr_expect_str_eq(suite->backends[i].name, names[i]);
        cr_expect_eq(tl_suite_case_runs_on(suite->cases, &suite->backends[i]), runs[i]);
    }
    tl_error err;
    cr_expect_eq(tl_suite_backend_named(suite, "CPU", &err), &suite->backends[0]);
    cr_expect_str_eq(tl_suite_backend_named(suite, "CUDA:1", &err)->name, "cuda:1");
}
