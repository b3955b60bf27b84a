/* The lock around every call, faults on request, and broken rules. */
#include "engine/backends/gpu/testing/core/sim.h"
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

sim_settings sim_setup = {.device_count = SIM_DEVICES};
sim_counts sim_counted;

__attribute__((constructor)) static void read_environment(void) {
    const char *units = getenv("TRUELINE_TEST_COMPUTE_UNITS");
    sim_setup.compute_units = units ? (int)strtol(units, NULL, 10) : 0;
    sim_setup.architecture = getenv("TRUELINE_TEST_ARCHITECTURE");
    sim_setup.lacks_peer_access = getenv("TRUELINE_TEST_NO_PEER_ACCESS");
    sim_setup.exclusive_folder = getenv("TRUELINE_TEST_EXCLUSIVE_FOLDER");
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t call_ended = PTHREAD_COND_INITIALIZER;
static _Thread_local const char *current_call = "";
static _Thread_local bool current_call_fails;

static long calls_until_fault = -1;
static bool fault_loses_device;
static const char *failed_call;
static char violation[512];

void sim_fail_call(long skipped, bool lose_device) {
    calls_until_fault = skipped;
    fault_loses_device = lose_device;
    failed_call = NULL;
}

const char *sim_failed_call(void) { return failed_call; }
bool sim_device_lost(void) { return failed_call && fault_loses_device; }

/* The three vendors name their functions alike. */
static void count(const char *function) {
    sim_counted.launches += strstr(function, "Launch") || strstr(function, "ExecuteCommandLists");
    sim_counted.host_waits += strstr(function, "Synchronize") || strstr(function, "DtoH");
    sim_counted.creations += strcasestr(function, "alloc") || strstr(function, "Create") ||
                             strstr(function, "Instantiate");
}

bool sim_begin(const char *function) {
    pthread_mutex_lock(&lock);
    count(function);
    const bool is_due = calls_until_fault >= 0 && calls_until_fault-- == 0;
    if (is_due) failed_call = function;
    if (sim_device_lost()) sim_drop_all_work();
    current_call = function;
    return current_call_fails = is_due || sim_device_lost();
}

sim_status sim_end(sim_status status) {
    pthread_cond_broadcast(&call_ended);
    pthread_mutex_unlock(&lock);
    return current_call_fails ? SIM_FAULT : status;
}

void sim_wait_for_other_calls(void) { pthread_cond_wait(&call_ended, &lock); }

static void describe(const char *format, va_list args) {
    const int used = snprintf(violation, sizeof violation, "%s: ", current_call);
    vsnprintf(violation + used, sizeof violation - (size_t)used, format, args);
}

__attribute__((noreturn)) static void stop(void) {
    fprintf(stderr, "test driver: %s\n", violation);
    abort();
}

void sim_report(const char *format, ...) {
    va_list args;
    va_start(args, format);
    describe(format, args);
    va_end(args);
    if (!sim_setup.tolerate_violations) stop();
}

void sim_die(const char *format, ...) {
    va_list args;
    va_start(args, format);
    describe(format, args);
    va_end(args);
    stop();
}

void *sim_must_have(void *memory) {
    if (!memory) sim_die("out of memory");
    return memory;
}

const char *sim_take_violation(void) {
    static char taken[sizeof violation];
    memcpy(taken, violation, sizeof taken);
    violation[0] = '\0';
    return taken;
}

double sim_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}
