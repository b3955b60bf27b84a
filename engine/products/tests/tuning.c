/* How the engine reads the tuning cache. */
#include "engine/products/tuning.h"
#include "rig.h"

#include <stdio.h>
#include <unistd.h>

static char path[] = TL_BUILD_DIR "/tests/tuning-XXXXXX";
static device_rig rig = {.name = "cpu@baseline"};

static void set_up(void) {
    device_rig_open(&rig);
    close(mkstemp(path));
    setenv(TL_TUNING_VARIABLE, path, 1);
}

static void tear_down(void) {
    device_rig_close(&rig);
    unlink(path);
}

TestSuite(tuning, .init = set_up, .fini = tear_down);

static void write_file(const char *text, size_t size) {
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(text, 1, size, file) != size || fclose(file) != 0) abort();
}

/* Returns the file's text. */
static char *choose(const char *candidate) {
    static char text[1024];
    const tl_device_info *info = tl_device_describe(rig.device);
    char line[512], sum[TL_TUNING_NAME];
    snprintf(line, sizeof line, "cpu: %s, %s, threads=1\tf32 nk ieee m<=3 n<=48 k<=64\t%s\n",
             info->name, tl_attrs_text(info->properties, "isa"), candidate);
    tl_tuning_checksum_line(line, strlen(line), sum);
    write_file(text, (size_t)snprintf(text, sizeof text, TL_TUNING_HEADING "%s%s", line, sum));
    return text;
}

static bool runs(const char *candidate, const char *kernel, int64_t n) {
    operands o = new_linear("f32", 3, n, 50, false, (storage[3]){BY_ROWS}, &(tl_random){0});
    tl_plan *plan;
    MUST(plan_product(rig.device, &o, kernel, &plan, &err));
    const bool found = strstr(tl_plan_kernel(plan), candidate);
    tl_plan_destroy(plan);
    free_operands(&o);
    return found;
}

Test(tuning, a_choice_holds_for_its_class_and_threads_unless_a_kernel_is_named) {
    choose("packx256");
    cr_expect(runs("packx256", "auto", 33) && runs("packx256", "auto", 48));
    cr_expect(runs("vector", "auto", 32) && runs("vector", "auto", 49));
    cr_expect(runs("vector", "default", 40) && runs("packw512", "packw512", 40));
    tl_device_set_threads(rig.device, 2);
    cr_expect(runs("vector", "auto", 40));
}

Test(tuning, the_default_stands_in_for_a_cached_candidate_but_not_for_a_pinned_one) {
    choose("of_a_later_release");
    cr_expect(runs("vector", "auto", 40));
    operands o = new_linear("f32", 3, 40, 50, false, (storage[3]){BY_ROWS}, &(tl_random){0});
    tl_error why;
    cr_expect_not(run_product(&rig, &o, "tile64", &why));
    cr_expect_eq(why.code, TL_E_UNSUPPORTED);
    free_operands(&o);
}

Test(tuning, any_changed_byte_or_cut_is_found) {
    char *text = choose("packx256"), *lines;
    const size_t size = strlen(text);
    if (size == 0) abort();
    for (size_t at = 0; at < 2 * size; at++) {
        const char flip = (char)(at < size);
        text[at % size] ^= flip;
        write_file(text, flip ? size : at - size);
        text[at % size] ^= flip;
        tl_error why;
        cr_assert_not(tl_tuning_read(path, &lines, &why), "at %zu", at);
        cr_assert_eq(why.code, TL_E_INPUT, "at %zu", at);
    }
    cr_expect(runs("vector", "auto", 40));
}

Test(tuning, a_byte_order_mark_and_crlf_are_no_damage) {
    char copy[1024] = "\xEF\xBB\xBF";
    size_t size = 3;
    for (const char *at = choose("packx256"); *at; copy[size++] = *at++)
        if (*at == '\n') copy[size++] = '\r';
    write_file(copy, size);
    cr_expect(runs("packx256", "auto", 40));
}
