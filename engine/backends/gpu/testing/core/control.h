/* How a test steers the test drivers. They all stand on one core, the target gpu-test-core. */
#ifndef TL_GPU_TESTING_CONTROL_H
#define TL_GPU_TESTING_CONTROL_H

#include <stdbool.h>

typedef struct sim_settings {
    int device_count;          /* 0, 1 or 2 */
    int cuda_version;          /* As cuDriverGetVersion gives it; 0 for the toolkit's own. */
    const char *architecture;  /* Replaces that of every CUDA or HIP device: "sm_75", "gfx90a". */
    int hip_version;           /* As hipRuntimeGetVersion gives it; 0 for 7.0, like its file. */
    bool lacks_virtual_memory; /* On CUDA and Level Zero. */
    int compute_units;         /* On CUDA; 0 for SIM_COMPUTE_UNITS. */
    bool lacks_peer_access;    /* On CUDA and HIP. */
    /* Unless NULL, CUDA's devices are in exclusive-process mode, and keep their locks here. */
    const char *exclusive_folder;
    /* A broken rule ends the process, so that it cannot go unseen. With this it is only noted, and
     * the call gives the vendor's error. */
    bool tolerate_violations;
} sim_settings;

/* A test of the command sets some of these by variables; see read_environment in calls.c. */
extern sim_settings sim_setup;

/* The last rule that was broken, or "". Reading it clears it. */
const char *sim_take_violation(void);

/* Makes the call after the next `skipped` fail; a negative number makes none fail. With
 * `lose_device`, queued work is dropped and all later calls fail too.
 * A failing call that waits, selects or gives back still does so, as when a real driver reports a
 * fault of earlier work. Any other does nothing. */
void sim_fail_call(long skipped, bool lose_device);
const char *sim_failed_call(void); /* The name of the first that failed since, or NULL. */

/* The application's calls so far. A graph or a closed list is one launch. */
typedef struct sim_counts {
    long launches, host_waits, creations;
    long fencing_events; /* Those made on HIP that would empty the caches. */
    /* On CUDA, summed over the threads of the kernels that have run: the instructions of PTX, also
     * those whose guard was false, and those among them that reached a thread's local memory. */
    long instructions, stack_accesses;
} sim_counts;

extern sim_counts sim_counted;

int sim_live_objects(void); /* What the application has not given back. */

#endif
