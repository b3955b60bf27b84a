#include "engine/tests/eigh/eigh_rig.h"

#include <stdio.h>
#include <string.h>

static void open_with_cap(const char *cap, char isa[32]) {
    tl_device *device;
    setenv("TRUELINE_ISA", cap, 1);
    MUST(tl_device_open_named("cpu", &device, &err));
    snprintf(isa, 32, "%s", tl_attrs_text(tl_device_describe(device)->properties, "isa"));
    tl_device_close(device);
}

Test(cpu, the_cap_lowers_the_instruction_set_but_never_raises_it) {
    char best[32], capped[32];
    open_with_cap("", best);
    open_with_cap("AVX512", capped);
    cr_expect_str_eq(capped, best);
    open_with_cap("avx2", capped);
    cr_expect_str_eq(capped, strcmp(best, "avx512") == 0 ? "avx2" : best);
    open_with_cap("baseline", capped);
    cr_expect_str_eq(capped, strcmp(best, "neon") == 0 ? "neon" : "baseline");
}

Test(cpu, an_unknown_cap_is_refused_with_the_choices) {
    tl_device *device;
    tl_error err;
    setenv("TRUELINE_ISA", "avx3", 1);
    cr_assert_not(tl_device_open_named("cpu", &device, &err));
    cr_expect_eq(err.code, TL_E_INPUT);
    cr_expect(strstr(err.cause, "TRUELINE_ISA") && strstr(err.cause, "avx3"), "%s", err.cause);
    cr_expect(strstr(err.remedy, "baseline, avx2 or avx512"), "%s", err.remedy);
}
