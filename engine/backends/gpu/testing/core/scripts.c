#include "engine/backends/gpu/testing/core/scripts.h"
#include <stdlib.h>
#include <string.h>

sim_script *sim_script_new(void) {
    sim_script *script = sim_must_have(calloc(1, sizeof *script));
    script->owners = 1;
    return script;
}

void sim_script_release(sim_script *script) {
    if (!script || --script->owners > 0) return;
    for (size_t i = 0; i < script->count; i++) {
        const sim_step *step = &script->steps[i];
        free((void *)step->work.data);
        free(step->condition);
        sim_script_release(step->bodies[0]);
        sim_script_release(step->bodies[1]);
    }
    free(script->steps);
    free(script);
}

sim_step *sim_script_add(sim_script *script, const sim_work *work) {
    script->steps = sim_must_have(realloc(script->steps, (script->count + 1) * sizeof(sim_step)));
    sim_step *step = &script->steps[script->count++];
    *step = (sim_step){0};
    if (work) {
        step->work = *work;
        step->work.data = memcpy(sim_must_have(malloc(work->size)), work->data, work->size);
    }
    return step;
}

sim_status sim_script_check(const sim_script *script) {
    for (size_t i = 0; script && i < script->count; i++) {
        const sim_step *step = &script->steps[i];
        for (int use = 0; use < SIM_MAX_USES; use++)
            if (step->work.uses[use] && !sim_is_live(step->work.uses[use]))
                return sim_violation(SIM_INVALID_VALUE, "recorded work uses what was given back");
        SIM_TRY(sim_script_check(step->bodies[0]));
        SIM_TRY(sim_script_check(step->bodies[1]));
    }
    return SIM_OK;
}

static void run(const sim_script *script);

static void run_step(const sim_step *step) {
    if (!step->condition) {
        step->work.run((void *)step->work.data);
        return;
    }
    bool truth;
    do {
        if (*step->condition == SIM_UNSET) sim_die("no kernel has set a conditional's value");
        truth = *step->condition;
        *step->condition = SIM_UNSET;
        run(step->bodies[!truth]);
    } while (step->is_loop && truth);
}

static void run(const sim_script *script) {
    for (size_t first = 0, end; script && first < script->count; first = end) {
        const sim_step *steps = script->steps;
        end = first + 1;
        while (script->unordered && !steps[first].work.is_barrier && end < script->count &&
               !steps[end].work.is_barrier)
            end++;
        for (size_t i = end; i-- > first;) run_step(&steps[i]);
    }
}

void sim_script_run(const sim_script *script) {
    if (sim_script_check(script) == SIM_OK) run(script);
}
