/* Work that is recorded once and run many times: graphs and closed command lists.
 *
 * 1. What a script uses must be alive when it is submitted, and when it runs.
 * 2. A conditional's value is rubbish until a kernel of the same run has set it. */
#ifndef TL_GPU_TESTING_SCRIPTS_H
#define TL_GPU_TESTING_SCRIPTS_H

#include "engine/backends/gpu/testing/core/sim.h"

typedef struct sim_step {
    sim_work work; /* It owns `data`. Unused by a conditional. */

    uint32_t *condition; /* NULL: not a conditional. */
    bool is_loop;
    sim_script *bodies[2]; /* If true, and otherwise; either may be NULL. */
} sim_step;

struct sim_script {
    int owners;
    bool unordered; /* As a stream may be. */
    sim_step *steps;
    size_t count;
};

#define SIM_UNSET 0xcdcdcdcdu

sim_script *sim_script_new(void);
void sim_script_release(sim_script *script); /* Takes NULL. With its bodies and conditions. */
sim_step *sim_script_add(sim_script *script,
                         const sim_work *work); /* NULL `work`: an empty step. */
sim_status sim_script_check(const sim_script *script);
void sim_script_run(const sim_script *script);

#endif
