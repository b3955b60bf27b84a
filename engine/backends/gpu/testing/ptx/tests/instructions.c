/* What instructions give. The examples are worked out from NVIDIA's manual. The sweeps compare with
 * the host's own rounding, and with engine/formulas, which PyTorch and ml_dtypes check. */
#include "engine/backends/gpu/testing/ptx/tests/rig.h"
#include "engine/base/random.h"
#include "engine/formulas/float8.h"
#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#define ONE 0x3f800000
#define ALL UINT64_MAX

static const struct example {
    const char *code;
    int bits; /* Of the result. */
    u64 a, b, c, result;
} examples[] = {
    {"mul.wide.s16 %d, %a, %b;", 32, 0x1fffe, 3, 0, 0xfffffffa},
    {"mul.hi.u32 %d, %a, %b;", 32, ALL, ALL, 0, 0xfffffffe},
    {"mul.hi.s64 %d, %a, %b;", 64, 1ull << 63, 4, 0, ALL - 1},
    {"div.s32 %d, %a, %b;", 32, 0xfffffff9, 2, 0, 0xfffffffd},
    {"rem.s32 %d, %a, %b;", 32, 0xfffffff9, 2, 0, 0xffffffff},
    {"div.s64 %d, %a, %b;", 64, 1ull << 63, ALL, 0, 1ull << 63},
    {"min.s16 %d, %a, %b;", 16, 0x8000, 1, 0, 0x8000},
    {"min.u16 %d, %a, %b;", 16, 0x8000, 1, 0, 1},
    {"shl.b32 %d, %a, %b;", 32, 1, 65, 0, 0},
    {"shr.s32 %d, %a, %b;", 32, 0x80000000, 70, 0, 0xffffffff},
    {"shr.u16 %d, %a, %b;", 16, 0xff8000, 15, 0, 1},
    {"shf.l.wrap.b32 %d, %a, %b, %c;", 32, 0xab000000, 0x00123456, 40, 0x123456ab},
    {"shf.r.clamp.b32 %d, %a, %b, %c;", 32, 0xab000000, 0x00123456, 40, 0x00123456},
    {"bfe.s32 %d, %a, %b, %c;", 32, 0x0c00, 8, 4, 0xfffffffc},
    {"bfe.s32 %d, %a, %b, %c;", 32, 0x80000000, 40, 4, 0xffffffff},
    {"bfe.u32 %d, %a, %b, %c;", 32, ALL, 28, 8, 0xf},
    {"bfi.b32 %d, %a, %b, 8, 4;", 32, 0xf5, 0x12345678, 0, 0x12345578},
    {"prmt.b32 %d, %a, %b, %c;", 32, 0x83828100, 0x07060504, 0x7c91, 0x0700ff81},
    {"lop3.b32 %d, %a, %b, %c, 0x1a;", 8, 0xf0, 0xcc, 0xaa, 0x1a},
    {"clz.b32 %d, %a;", 32, 0xf00001000, 0, 0, 19},
    {"bfind.u32 %d, %a;", 32, 0, 0, 0, 0xffffffff},
    {"popc.b32 %d, %a;", 32, ALL, 0, 0, 32},
    {"brev.b32 %d, %a;", 32, 6, 0, 0, 0x60000000},
    {"cvt.s32.s8 %d, %a;", 64, 0x180, 0, 0, ALL - 127},
    {"ld.global.s16 %d, [%own];", 64, 0x8000, 0, 0, ALL - 0x7fff},
    {"{ .reg .b16 lo, hi; mov.b32 {lo, hi}, %a; mov.b32 %d, {hi, lo}; }", 32, 0x12345678, 0, 0,
     0x56781234},
    {"setp.ltu.f32 %p0, %a, %b; selp.u32 %d, 1, 2, %p0;", 32, 0x7fc00000, ONE, 0, 1},
    {"setp.ne.f32 %p0, %a, %b; selp.u32 %d, 1, 2, %p0;", 32, 0x7fc00000, ONE, 0, 2},
    {"add.rn.f32 %d, %a, %b;", 32, 0xffc00001, ONE, 0, 0x7fffffff},
    {"add.rm.f32 %d, %a, %b;", 32, 0xbf800000, ONE, 0, 0x80000000},
    {"mul.ftz.f32 %d, %a, 0f40000000;", 32, 0x80400000, 0, 0, 0x80000000},
    {"max.f32 %d, %a, %b;", 32, 0x7fc00000, ONE, 0, ONE},
    {"max.NaN.f32 %d, %a, %b;", 32, 0x7fc00000, ONE, 0, 0x7fffffff},
    {"max.f32 %d, %a, %b;", 32, 0x80000000, 0, 0, 0},
    {"min.f32 %d, %a, %b;", 32, 0, 0x80000000, 0, 0x80000000},
    {"copysign.f32 %d, %a, %b;", 32, 0xc0000000, ONE, 0, 0xbf800000},
    {"fma.rn.f16x2 %d, %a, %b, %c;", 32, 0x40003c00, 0x4200c000, 0x3c003800, 0x4700be00},
    {"max.bf16x2 %d, %a, %b;", 32, 0x3f80c000, 0x4000c040, 0, 0x4000c000},
    {"neg.f16x2 %d, %a;", 32, 0x8001, 0, 0, 0x80000001},
    {"cvt.rzi.s32.f32 %d, %a;", 32, 0x7fc00000, 0, 0, 0},
    {"cvt.rzi.s64.f32 %d, %a;", 64, 0x7fc00000, 0, 0, 1ull << 63},
    {"cvt.rzi.s32.f32 %d, %a;", 32, 0x4f000000, 0, 0, 0x7fffffff},
    {"cvt.rzi.u32.f32 %d, %a;", 32, 0xbf800000, 0, 0, 0},
    {"cvt.rni.f32.f32 %d, %a;", 32, 0x40200000, 0, 0, 0x40000000},
    {"cvt.sat.f32.f32 %d, %a;", 32, 0x7fc00000, 0, 0, 0},
    {"cvt.rn.f32.u64 %d, %a;", 32, 0x8000008000000001, 0, 0, 0x5f000001},
    {"cvt.rn.f16x2.f32 %d, %a, %b;", 32, ONE, 0xffc00000, 0, 0x3c007fff},
    {"cvt.rn.relu.bf16x2.f32 %d, %a, %b;", 32, 0xbf800000, ONE, 0, 0x00003f80},
    {"cvt.rz.f16.f32 %d, %a;", 16, 0x7f000000, 0, 0, 0x7bff},
    {"cvt.rn.satfinite.e4m3x2.f32 %d, %a, %b;", 16, 0xff800000, 0x7fc00000, 0, 0xfe7f},
    {"cvt.rn.satfinite.e5m2x2.f16x2 %d, %a;", 16, 0x7c00bc00, 0, 0, 0x7bbc},
    {"cvt.rn.f16x2.e4m3x2 %d, %a;", 32, 0x7e81, 0, 0, 0x5f009800},
    {"ex2.approx.ftz.f32 %d, %a;", 32, 0xc3020000, 0, 0, 0},
    {"rcp.approx.f32 %d, %a;", 32, 0x80000000, 0, 0, 0xff800000},
    {"div.approx.f32 %d, %a, %b;", 32, 0x7f000000, 0x7f000000, 0, 0},
};

Test(ptx_instructions, give_what_the_manual_says) {
    for (const struct example *e = examples; e < examples + TL_COUNT(examples); e++) {
        cells one = {e->a, e->b, e->c, 0};
        cr_assert_str_empty(run_ptx(e->code, &one, 1, 1));
        const u64 result = one.result & ALL >> (64 - e->bits);
        cr_expect_eq(result, e->result, "%s gives %#" PRIx64, e->code, result);
    }
}

/* What lanes 0, 9 and 31 get, when each offers its own number. */
Test(ptx_instructions, pass_values_between_lanes) {
    static const struct {
        const char *code;
        u32 results[3];
    } meetings[] = {
        {"shfl.sync.up.b32 %d, %t, 2, 0x1800, -1;", {0, 9, 29}}, /* Segments of 8. */
        {"shfl.sync.down.b32 %d, %t, 2, 31, -1;", {2, 11, 31}},
        {"shfl.sync.bfly.b32 %d, %t, 8, 31, -1;", {8, 1, 23}},
        {"shfl.sync.idx.b32 %d, %t, 43, 0x181f, -1;", {3, 11, 27}},
        {"shfl.sync.down.b32 %r0|%p0, %t, 2, 31, -1; selp.u32 %d, 1, 0, %p0;", {1, 1, 0}},
        {"setp.lt.u32 %p0, %t, 3; vote.sync.ballot.b32 %d, %p0, -1;", {7, 7, 7}},
        {"setp.lt.u32 %p0, %t, 3; vote.sync.all.pred %d, %p0, -1;", {0, 0, 0}},
        {"setp.lt.u32 %p0, %t, 3; vote.sync.any.pred %d, %p0, -1;", {1, 1, 1}},
        {"redux.sync.add.u32 %d, %t, -1;", {496, 496, 496}},
        {"sub.s32 %r0, %t, 4; redux.sync.max.s32 %d, %r0, -1;", {27, 27, 27}},
        {"atom.shared.add.u32 %r0, [fixed], 1; bar.sync 0; ld.shared.u32 %d, [fixed];",
         {31, 31, 31}},
    };
    for (size_t i = 0; i < TL_COUNT(meetings); i++) {
        cells lanes[32] = {0};
        cr_assert_str_empty(run_ptx(meetings[i].code, lanes, 32, 32));
        const u32 seen[] = {(u32)lanes[0].result, (u32)lanes[9].result, (u32)lanes[31].result};
        cr_expect_arr_eq(seen, meetings[i].results, sizeof seen, "%s", meetings[i].code);
    }
}

enum { SWEEP = 1 << 16 };
static cells sweep[SWEEP];

static float a_of(int i) { return tl_f32_of_bits((u32)sweep[i].a); }
static float b_of(int i) { return tl_f32_of_bits((u32)sweep[i].b); }
static float c_of(int i) { return tl_f32_of_bits((u32)sweep[i].c); }

/* Every sign and exponent, with many ties for the narrow types. */
static void run_sweep(const char *code) {
    tl_random random = tl_random_for(1, 0);
    for (u32 i = 0; i < SWEEP; i++) {
        const u64 noise = tl_random_next(&random);
        const u32 low = noise & 1 ? (u32)(noise >> 8) & 0xffff : (u32)(noise >> 8) & 0xf000;
        sweep[i] = (cells){i << 16 | low, (u32)(noise >> 32), (u32)(noise >> 16), i};
    }
    cr_assert_str_empty(run_ptx(code, sweep, SWEEP, 128));
}

static void expect_same(const char *what, int i, float seen, float expected) {
    if (isnan(expected) ? !isnan(seen) : tl_bits_of_f32(seen) != tl_bits_of_f32(expected))
        cr_assert_fail("%s gives %a and not %a, in thread %d", what, seen, expected, i);
}

static float result_of(int i) { return tl_f32_of_bits((u32)sweep[i].result); }

Test(ptx_instructions, convert_as_the_formulas_do) {
    run_sweep("cvt.f32.f16 %d, %d;");
    for (int i = 0; i < SWEEP; i++) expect_same("widening", i, result_of(i), tl_f32_of_f16((u16)i));
    run_sweep("cvt.rn.f16.f32 %d, %a; cvt.f32.f16 %d, %d;");
    for (int i = 0; i < SWEEP; i++)
        expect_same("f16", i, result_of(i), tl_f32_of_f16(tl_f16_of_f32(a_of(i))));
    run_sweep("cvt.rn.bf16x2.f32 %d, %a, 0f00000000;");
    for (int i = 0; i < SWEEP; i++)
        expect_same("bf16", i, result_of(i), tl_f32_of_bf16(tl_bf16_of_f32(a_of(i))));
    run_sweep(
        "cvt.rn.satfinite.e4m3x2.f32 %d, %b, %a; cvt.rn.f16x2.e4m3x2 %d, %d; cvt.f32.f16 %d, %d;");
    for (int i = 0; i < SWEEP; i++)
        expect_same("e4m3", i, result_of(i), tl_f32_narrow(TL_STORED_E4M3, a_of(i)));
}

Test(ptx_instructions, round_in_each_direction_as_the_host_does) {
    const char *const codes[] = {"fma.rz.f32 %d, %a, %b, %c;", "fma.rm.f32 %d, %a, %b, %c;",
                                 "fma.rp.f32 %d, %a, %b, %c;"};
    const int modes[] = {FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    for (size_t mode = 0; mode < TL_COUNT(modes); mode++) {
        run_sweep(codes[mode]);
        fesetround(modes[mode]);
        for (int i = 0; i < SWEEP; i++)
            expect_same(codes[mode], i, result_of(i), fmaf(a_of(i), b_of(i), c_of(i)));
        fesetround(FE_TONEAREST);
    }
}

static double reciprocal(double x) { return 1 / x; }
static double reciprocal_root(double x) { return 1 / sqrt(x); }

Test(ptx_instructions, approximations_err_within_the_bounds_of_the_manual) {
    static const struct {
        const char *code;
        double (*exact)(double), relative, absolute;
    } functions[] = {{"rcp.approx.f32 %d, %a;", reciprocal, 0x1p-23, 0},
                     {"sqrt.approx.f32 %d, %a;", sqrt, 0x1p-23, 0},
                     {"rsqrt.approx.f32 %d, %a;", reciprocal_root, 0x1.1p-23, 0},
                     {"ex2.approx.f32 %d, %a;", exp2, 0x1p-23, 0},
                     {"lg2.approx.f32 %d, %a;", log2, 0x1p-22, 0x1p-22},
                     {"tanh.approx.f32 %d, %a;", tanh, 0x1p-11, 0}};
    for (size_t f = 0; f < TL_COUNT(functions); f++) {
        run_sweep(functions[f].code);
        int above = 0, below = 0;
        for (int i = 0; i < SWEEP; i++) {
            const double exact = functions[f].exact(a_of(i));
            if (!isnormal((float)exact)) continue;
            const double bound = fmax(functions[f].relative * fabs(exact), functions[f].absolute);
            if (!(fabs(result_of(i) - exact) <= bound))
                cr_assert_fail("%s of %a is %a", functions[f].code, a_of(i), result_of(i));
            above += result_of(i) > (float)exact;
            below += result_of(i) < (float)exact;
        }
        cr_expect(above > 100 && below > 100, "%s is too exact", functions[f].code);
    }
}
