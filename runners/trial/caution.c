#include "runners/trial/caution.h"

#include "results/base/json.h"
#include "results/base/members.h"
#include "results/base/text.h"
#include "results/records/metrics.h"
#include "runners/host/machine.h"
#include "runners/host/progress.h"
#include <stdlib.h>

static void warn_once(const char *caution) {
    static json_object *said;
    if (!said) said = json_object_new_object();
    if (tl_first_sight(said, (const char *[]){caution, NULL}))
        tl_progress_say(&(tl_progress){0}, "warning: %s", caution);
}

static void note(json_object *metrics, const char *name, const char *caution) {
    if (!caution || !*caution) return;
    tl_json_set_text(metrics, name, caution);
    warn_once(caution);
}

void tl_note_cautions(const json_object *hello, int threads, json_object *metrics) {
    note(metrics, TL_METRIC_HANDICAP,
         tl_json_string(tl_json_object(hello, "properties"), "caution"));
    const char *caution = NULL;
    if (threads > 1 && threads > tl_machine_cpu_quota())
        tl_text_add(&caution,
                    "%d threads exceed the control group's quota of %g CPUs, so they are throttled",
                    threads, tl_machine_cpu_quota());
    else if (threads > 1 && threads > tl_machine_usable_cpus())
        tl_text_add(&caution, "%d threads take turns, since the process may use %d of the CPUs",
                    threads, tl_machine_usable_cpus());
    note(metrics, TL_METRIC_TOO_MANY_THREADS, caution);
    free((char *)caution);
}
