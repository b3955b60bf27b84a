/* The probe runs on every usable CPU at once, so that it meets a neighbour wherever that runs. Its
 * work must never change: its times are compared with those that earlier releases stored. */
#include "runners/measure/machine_probe.h"

#include "engine/base/clock.h"
#include "results/base/array.h"
#include "results/stats/stats.h"
#include "runners/host/machine.h"
#include "runners/process/account.h"
#include <pthread.h>
#include <stdint.h>

/* The table outgrows a core's own caches, and the whole lasts several of the scheduler's slices. */
enum { TABLE_WORDS = 1 << 20, WORDS_IN_A_LINE = 8, PASSES = 24, MIXINGS = 8 << 20 };

/* A reading serves for this many times as long as it took. */
static const double LIFETIME = 100;

typedef struct prober {
    pthread_t thread;
    const volatile uint64_t *table;
    uint64_t result;
    double cpu_seconds;
} prober;

/* Four chains keep the core's units busy, so a sibling thread that competes for them shows. */
static uint64_t mix(uint64_t seed) {
    const uint64_t odd = 0x9e3779b97f4a7c15u;
    uint64_t a = seed, b = seed + 1, c = seed + 2, d = seed + 3;
    for (int i = 0; i < MIXINGS; i++) {
        a = (a ^ d >> 29) * odd;
        b = (b ^ b >> 31) * odd;
        c = (c ^ c >> 27) * odd;
        d = (d ^ d >> 33) * odd;
    }
    return a ^ b ^ c ^ d;
}

static void *work(void *argument) {
    prober *p = argument;
    const double start = tl_cpu_time(CLOCK_THREAD_CPUTIME_ID);
    uint64_t sum = 0;
    for (int pass = 0; pass < PASSES; pass++)
        for (size_t i = 0; i < TABLE_WORDS; i += WORDS_IN_A_LINE) sum += p->table[i];
    p->result = mix(sum);
    p->cpu_seconds = tl_cpu_time(CLOCK_THREAD_CPUTIME_ID) - start;
    return NULL;
}

/* If a thread cannot be started, the reading is unknown. */
static void run_probers(prober *probers, int count, const uint64_t *table,
                        tl_machine_probe *probe) {
    const double start = tl_now();
    int started = 0;
    for (; started < count; started++) {
        probers[started].table = table;
        if (pthread_create(&probers[started].thread, NULL, work, &probers[started]) != 0) break;
    }
    double cpu_seconds = 0;
    for (int i = 0; i < started; i++) {
        pthread_join(probers[i].thread, NULL);
        cpu_seconds += probers[i].cpu_seconds;
    }
    probe->seconds = started == count ? tl_now() - start : NAN;
    probe->cpu_seconds = started == count ? cpu_seconds / count : NAN;
}

static bool read_probe(tl_machine_probe *probe) {
    const double start = tl_now();
    if (start < probe->stale_at) return true;
    const int count = tl_machine_usable_cpus();
    prober *probers = calloc((size_t)count, sizeof *probers);
    uint64_t *table = malloc(TABLE_WORDS * sizeof *table);
    const bool ok = probers && table;
    if (ok) {
        memset(table, 1, TABLE_WORDS * sizeof *table);
        run_probers(probers, count, table, probe);
        probe->stale_at = tl_now() + LIFETIME * fmin(probe->cpu_seconds, tl_now() - start);
    }
    free(probers);
    free(table);
    return ok;
}

/* The wait is known only for all of the samples together, so it comes off their mean. If it fell
 * on few of them, their median is free of it already. */
static double without_wait(const tl_samples *samples, double median, double queued) {
    double sum = 0;
    for (size_t i = 0; i < samples->hot_count; i++) sum += samples->hot[i];
    const double rest = sum / (double)samples->hot_count - queued;
    return rest > 0 ? fmin(median, rest) : NAN;
}

static bool append(double **values, size_t count, double value) {
    double *slot = tl_append(values, &count, sizeof *slot);
    if (slot) *slot = value;
    return slot;
}

bool tl_machine_share_add(tl_machine_share *share, tl_machine_probe *probe,
                          const tl_samples *samples, double queued) {
    double median;
    if (!samples->hot_count) return true;
    if (!read_probe(probe) || !tl_median_of_copy(samples->hot, samples->hot_count, &median))
        return false;
    const double unqueued = without_wait(samples, median, queued);
    /* A time that still holds its wait is set beside a probe that does too. */
    const bool knows_wait = !isnan(unqueued);
    if (!append(&share->unqueued, share->count, knows_wait ? unqueued : median) ||
        !append(&share->probes, share->count, knows_wait ? probe->cpu_seconds : probe->seconds))
        return false;
    share->count++;
    share->knows_wait |= knows_wait;
    return true;
}

double tl_machine_share_unqueued(const tl_machine_share *share) {
    return share->knows_wait ? tl_median(share->unqueued, share->count) : NAN;
}

double tl_machine_share_probe(const tl_machine_share *share) {
    return tl_median(share->probes, share->count);
}

void tl_machine_share_clear(tl_machine_share *share) {
    free(share->unqueued);
    free(share->probes);
    *share = (tl_machine_share){0};
}
