/* Each check of the interpreter fails a faulty kernel, and passes the kernel once it is mended. */
#include "engine/backends/gpu/testing/ptx/tests/rig.h"
#include <signal.h>
#include <unistd.h>

enum { THREADS = 64 };
static cells threads[THREADS];

static const char *run(const char *body) {
    for (uint64_t i = 0; i < THREADS; i++) threads[i] = (cells){.a = 100 + i};
    return run_ptx(body, threads, THREADS, THREADS);
}

static void fails(const char *body, const char *words) {
    const char *report = run(body);
    cr_assert(strstr(report, words), "%s gives '%s'", body, report);
}

static void passes(const char *body) {
    const char *report = run(body);
    cr_assert_str_empty(report, "%s gives '%s'", body, report);
}

Test(ptx_checks, accesses_stay_in_bounds) {
    passes("ld.global.u8 %d, [%own+31];");
    fails("ld.global.u8 %d, [%own+32];", "thread 63 of group 0");
    fails("st.global.u8 [%own+-1], %a;", "thread 0 of group 0");
    passes("ld.shared.u32 %d, [fixed+60]; ld.shared.u32 %d, [dynamic+2044];");
    fails("ld.shared.u32 %d, [fixed+64];", "4 bytes at 64 overrun the 64");
    fails("ld.shared.u32 %d, [fixed+-4];", "at -4 overrun");
    fails("ld.shared.u32 %d, [dynamic+2048];", "overrun the 2048");
    fails("st.local.u64 [stack+64], %a;", "overrun the 64");
    passes("ld.const.u16 %d, [table+4];");
    cr_assert_eq(threads[5].result, 9);
    fails("ld.const.u16 %d, [table+6];", "overrun the 6");
    fails("ld.global.u32 %d, [%s];", "of that space");
    fails("atom.global.add.u32 %d, [%own+32], 1;", "in no allocation");
}

Test(ptx_checks, accesses_are_aligned_to_their_whole_size) {
    passes("ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%own+16];");
    fails("ld.global.v4.u32 {%r0, %r1, %r2, %r3}, [%own+8];", "misaligned for 16");
    fails("st.global.u16 [%own+1], %a;", "misaligned for 2");
    fails("ld.shared.u64 %d, [fixed];", "misaligned for 8"); /* It was declared with 4. */
}

Test(ptx_checks, a_false_guard_reaches_no_memory) {
    passes("setp.lt.u32 %p0, %t, 63; @%p0 ld.global.u64 %d, [%own+32];");
    cr_assert(threads[62].result == 163 && threads[63].result == 0);
}

Test(ptx_checks, new_memory_holds_nans) {
    passes("ld.shared.u32 %r0, [%s]; ld.local.u32 %r1, [stack]; mov.b64 %d, {%r0, %r1};");
    cr_assert_eq(threads[40].result, UINT64_MAX);
}

Test(ptx_checks, all_threads_reach_the_same_barrier) {
    passes("setp.lt.u32 %p0, %t, 5; @%p0 bra aside; back: bar.sync 0; bra end;"
           "aside: mov.u64 %d, 1; bra back; end:");
    fails("setp.eq.u32 %p0, %t, 37; @!%p0 bar.sync 0;", "thread 37 of group 0: divergence");
    fails("setp.lt.u32 %p0, %t, 32; @%p0 bar.sync 0; @!%p0 bar.sync 0;", "divergence");
}

Test(ptx_checks, all_lanes_of_a_mask_reach_the_same_shuffle) {
#define HALVES "setp.lt.u32 %p0, %laneid, 16;"
    passes(HALVES "@%p0 shfl.sync.bfly.b32 %d, %a, 1, 31, 0xffff;");
    cr_assert(threads[2].result == 103 && threads[18].result == 0);
    fails(HALVES "@%p0 shfl.sync.bfly.b32 %d, %a, 1, 31, -1; bar.sync 0;", "divergence");
    fails(HALVES "@%p0 bar.warp.sync -1; bar.sync 0;", "divergence");
    fails(HALVES "@%p0 shfl.sync.bfly.b32 %d, %a, 16, 31, 0xffff;", "takes no part");
    fails(HALVES "@!%p0 ret; shfl.sync.bfly.b32 %d, %a, 16, 31, -1;", "takes no part");
    fails("shfl.sync.bfly.b32 %d, %a, 1, 31, 0xffff;", "not in its own mask");
}

#define WRITE "st.shared.u64 [%s], %a;"
#define READ(other)                                                                                \
    "xor.b32 %r0, %t, " #other "; mad.lo.u32 %r0, %r0, 16, dynamic; ld.shared.u64 %d, [%r0];"

Test(ptx_checks, shared_memory_passes_between_threads_only_over_a_barrier) {
    passes(WRITE READ(0) WRITE);
    fails(WRITE READ(1), "a race: thread 1 wrote");
    passes(WRITE "bar.warp.sync -1;" READ(1));
    cr_assert_eq(threads[2].result, 103);
    fails(WRITE "bar.warp.sync -1;" READ(32), "a race");
    passes(WRITE "bar.sync 0;" READ(32));
    cr_assert_eq(threads[2].result, 134);
    fails(WRITE "bar.sync 0;" READ(1) WRITE, "a race: thread 1 read");
}

#define COPY(at) "cp.async.ca.shared.global [%s+" #at "], [%own], 8; cp.async.commit_group;"

Test(ptx_checks, an_asynchronous_copy_arrives_at_its_wait) {
    const char *early = "has not been waited for";
    fails(COPY(0) READ(0), early);
    fails(COPY(0) "bar.sync 0;" WRITE, early);
    fails("cp.async.ca.shared.global [%s], [%own], 8; cp.async.wait_group 0;" READ(0), early);
    fails(COPY(8) COPY(0) "cp.async.wait_group 1;" READ(0), early);
    passes(COPY(0) COPY(8) "cp.async.wait_group 1;" READ(0));
    cr_assert_eq(threads[33].result, 133);
    fails(COPY(0) "bar.sync 0; cp.async.wait_all;" READ(1), "a race");
    passes(COPY(0) "cp.async.wait_all; bar.sync 0;" READ(1));
    fails("cp.async.cg.shared.global [%s], [%own+8], 16;", "misaligned");
    fails("cp.async.cg.shared.global [%s], [%own+32], 16;", "in no allocation");
}

Test(ptx_checks, an_unknown_instruction_ends_the_process, .signal = SIGABRT) {
    close(STDERR_FILENO);
    run("add.sat.s32 %d, %a, %b;");
}

static sim_counts counts_of(const char *body) {
    sim_counted = (sim_counts){0};
    passes(body);
    return sim_counted;
}

Test(ptx_checks, each_thread_counts_what_it_executes) {
    const long frame = counts_of("").instructions;
    cr_assert_eq(frame, 9 * THREADS);
    /* Thread t goes round t + 1 times. */
    const sim_counts loop = counts_of("mov.u32 %r1, 0; again: add.u32 %r1, %r1, 1;"
                                      "setp.le.u32 %p0, %r1, %t; @%p0 bra again; bar.sync 0;");
    cr_assert_eq(loop.instructions - frame, 2 * THREADS + 3 * THREADS * (THREADS + 1) / 2);
    cr_assert_eq(loop.stack_accesses, 0);
    const sim_counts stack = counts_of("setp.lt.u32 %p0, %t, 3; @%p0 st.local.u64 [stack], %a;");
    cr_assert_eq(stack.instructions - frame, 2 * THREADS);
    cr_assert_eq(stack.stack_accesses, 3);
}
