/* `programs KIND` does a few milliseconds of one kind of work, and prints a checksum.
 * `programs KIND N` repeats it N times in one process, and prints the seconds of each.
 * A file `extra.KIND` in the working directory holds a fraction of further work; `KIND.ANY` is that
 * kind with a file of its own.
 * `programs stalling` sleeps for 10 ms. A file `stall` holds N and F, and at random one run in N
 * sleeps F times as long. */
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static uint32_t next_random(void) {
    static uint32_t state = 1;
    state ^= state << 13;
    state ^= state >> 17;
    return state ^= state << 5;
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory) abort();
    return memory;
}

/* Rows of the Mandelbrot set. */
static double compute(size_t rows) {
    double inside = 0;
    for (size_t row = 0; row < rows; row++) {
        for (int column = 0; column < 16; column++) {
            const double cx = column / 8.0 - 1.5, cy = (double)(row % 20) / 20;
            double x = 0, y = 0;
            for (int step = 0; step < 100 && x * x + y * y < 4; step++, inside++) {
                const double next = x * x - y * y + cx;
                y = 2 * x * y + cy;
                x = next;
            }
        }
    }
    return inside;
}

/* Adam's update, over 256 KiB. */
static double cache(size_t updates) {
    enum { COUNT = 16384 };
    float *p = allocate(4 * COUNT, sizeof *p), *g = p + COUNT, *m = g + COUNT, *v = m + COUNT;
    for (size_t i = 0; i < COUNT; i++) g[i] = (float)(next_random() % 1000 + 1) / 1000;
    for (size_t done = 0; done < updates; done++) {
        const size_t i = done % COUNT;
        m[i] = 0.9f * m[i] + 0.1f * g[i];
        v[i] = 0.999f * v[i] + 0.001f * g[i] * g[i];
        p[i] -= 0.001f * m[i] / (sqrtf(v[i]) + 1e-8f);
    }
    const double first = p[0];
    free(p);
    return first;
}

/* Streams through fresh memory, far more than a core's own caches hold. */
static double memory(size_t words) {
    uint64_t *data = allocate(words, sizeof *data), sum = 0;
    for (size_t i = 0; i < words; i++) data[i] = i;
    for (size_t pass = 0; pass < 8; pass++)
        for (size_t i = pass; i < words; i += 8) sum += data[i]++;
    free(data);
    return (double)sum;
}

static int ascending(const void *a, const void *b) {
    const uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
    return (x > y) - (x < y);
}

/* Sorts lists of random numbers. */
static double branchy(size_t lists) {
    enum { COUNT = 128 };
    uint32_t keys[COUNT];
    double medians = 0;
    for (size_t list = 0; list < lists; list++) {
        for (size_t i = 0; i < COUNT; i++) keys[i] = next_random();
        qsort(keys, COUNT, sizeof *keys, ascending);
        const uint32_t median = keys[COUNT / 2];
        medians += median;
    }
    return medians;
}

/* Replaces blocks of random sizes in a pool. */
static double allocating(size_t blocks) {
    enum { POOL = 1024 };
    static char *pool[POOL];
    double bytes = 0;
    for (size_t i = 0; i < blocks; i++) {
        const size_t slot = next_random() % POOL, size = 16 + next_random() % 496;
        free(pool[slot]);
        pool[slot] = allocate(size, 1);
        bytes += (double)size;
    }
    return bytes;
}

static int sleep_or_stall(void) {
    char text[64], *rest;
    unsigned draw;
    FILE *file = fopen("stall", "r");
    if (!file) return 2;
    const bool is_read = fgets(text, sizeof text, file) != NULL;
    fclose(file);
    if (!is_read || getentropy(&draw, sizeof draw) != 0) return 2;
    const unsigned long one_in = strtoul(text, &rest, 10), factor = strtoul(rest, NULL, 10);
    return usleep(10000 * (one_in && draw % one_in == 0 ? factor : 1));
}

static double read_extra(const char *kind) {
    char text[64];
    snprintf(text, sizeof text, "extra.%s", kind);
    FILE *file = fopen(text, "r");
    if (!file) return 0;
    const double extra = fgets(text, sizeof text, file) ? strtod(text, NULL) : 0;
    fclose(file);
    return extra;
}

static double now(void) {
    struct timespec time;
    timespec_get(&time, TIME_UTC);
    return (double)(time.tv_sec % 86400) + 1e-9 * (double)time.tv_nsec;
}

static void repeat(double (*work)(size_t amount), size_t amount, long times) {
    for (long i = 0; i < times; i++) {
        const double start = now(), checksum = work(amount);
        printf("%.9f %g\n", now() - start, checksum);
    }
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        double (*work)(size_t amount);
        double amount;
    } kinds[] = {{"compute", compute, 600},
                 {"cache", cache, 400000},
                 {"memory", memory, 262144},
                 {"branchy", branchy, 200},
                 {"allocating", allocating, 20000}};
    if (argc >= 2 && strcmp(argv[1], "stalling") == 0) return sleep_or_stall();
    for (size_t i = 0; argc >= 2 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strncmp(argv[1], kinds[i].name, strlen(kinds[i].name)) != 0) continue;
        const size_t amount = (size_t)(kinds[i].amount * (1 + read_extra(argv[1])));
        if (argc > 2)
            repeat(kinds[i].work, amount, strtol(argv[2], NULL, 10));
        else
            printf("%g\n", kinds[i].work(amount));
        return 0;
    }
    fputs("usage: programs compute|cache|memory|branchy|allocating [TIMES]\n", stderr);
    return 2;
}
