#include "results/devices/list.h"

#include "results/base/json.h"
#include "results/base/members.h"
#include <stdlib.h>
#include <string.h>

bool tl_run_names_work(const tl_run *run) {
    for (size_t i = 0; i < run->result_count; i++)
        if (*run->results[i].work) return true;
    return false;
}

/* Programs name no device. Beside back ends, they would leave no case that all devices have. */
static bool has_only_programs(const tl_run *run) {
    for (size_t i = 0; i < run->backend_count; i++)
        if (*run->backends[i].device) return false;
    return true;
}

bool tl_was_throttled_when_sustained(const tl_result *result) {
    for (size_t i = 0; i < result->round_count; i++)
        if (json_object_get_boolean(
                tl_json_member(result->rounds[i].metrics, "sustained_throttled")))
            return true;
    return false;
}

unsigned tl_cautions_on(const tl_listed_device *device, const tl_result *result) {
    unsigned cautions = tl_result_cautions(result);
    if (tl_was_throttled_when_sustained(result)) cautions |= TL_CAUTION_THROTTLED;
    if (!device->is_gpu && tl_json_bool(result->params, TL_ALL_THREADS) &&
        tl_json_real(result->params, "threads") < tl_json_real(device->run->hardware, "cores"))
        cautions |= TL_CAUTION_FEW_CORES;
    return cautions;
}

/* A worker need not know what its machine's processor is called. */
static const char *name_of(const tl_run *machine, const tl_run_backend *backend) {
    if (backend->is_gpu || strcmp(backend->device, "host") != 0) return backend->device;
    const size_t cpu = tl_run_find_backend(machine, "cpu");
    const char *name = cpu < machine->backend_count ? machine->backends[cpu].device : "";
    if (!*name) name = tl_json_string(machine->hardware, "cpu");
    return *name ? name : backend->device;
}

/* Says whether the figure that a card shows has changed. */
static bool has_risen(tl_rates before, tl_rates after) {
    if (after.whole > 0) return after.whole != before.whole;
    return after.one_core > 0 && after.one_core != before.one_core;
}

static size_t find_device(const tl_device_list *list, size_t place, const char *name) {
    for (size_t i = 0; i < list->count; i++)
        if (list->at[i].place == place && strcmp(list->at[i].name, name) == 0) return i;
    return TL_NO_DEVICE;
}

static void add_device(tl_device_list *list, const tl_run *run, size_t place, const char *name) {
    if (find_device(list, place, name) != TL_NO_DEVICE) return;
    list->at[list->count++] = (tl_listed_device){run, place, name, .portable_only = true,
                                                 .facts = tl_device_facts_none()};
}

static void add_entry(const tl_cases *cases, const tl_entry *entry, tl_listed_device *device) {
    const tl_run_backend *backend = &cases->run->backends[entry->backend];
    const tl_result *result = entry->result;
    device->is_gpu |= backend->is_gpu;
    device->faults += result->status == TL_STATUS_FAILED ||
                      (result->status == TL_STATUS_WRONG && !*result->known_wrong);
    if (!tl_result_is_ranked(result)) return;
    const unsigned cautions = tl_cautions_on(device, result);
    device->timed++;
    device->cautions |= cautions;
    for (size_t i = 0; i < TL_CAUTIONS; i++) device->struck[i] += cautions >> i & 1;
    if (!tl_json_bool(backend->properties, "portable_kernels")) device->portable_only = false;
    const tl_device_facts before = device->facts;
    tl_device_facts_add(&device->facts, device->run, backend, result);
    for (size_t i = 0; i < TL_PRECISIONS; i++)
        if (has_risen(before.peaks[i], device->facts.peaks[i])) device->peak_cautions[i] = cautions;
    if (has_risen(before.bandwidth, device->facts.bandwidth)) device->bandwidth_cautions = cautions;
}

/* `place_of` is NULL for a single run. */
static bool list_devices(const tl_cases *cases, const tl_place *places, const size_t *place_of,
                         tl_device_list *list) {
    const tl_run *run = cases->run;
    const bool only_programs = has_only_programs(run);
    *list = (tl_device_list){.at = calloc(run->backend_count + 1, sizeof *list->at),
                             .of_backend = calloc(run->backend_count + 1, sizeof(size_t))};
    if (!list->at || !list->of_backend) return false;
    for (size_t i = 0; i < run->backend_count; i++) {
        const tl_run_backend *backend = &run->backends[i];
        const size_t place = place_of ? place_of[i] : 0;
        if ((place_of || cases->tallies[i].ok) && !backend->emulated &&
            (*backend->device || only_programs))
            add_device(list, places[place].run, place, name_of(places[place].run, backend));
    }
    for (size_t i = 0; i < run->backend_count; i++) {
        const tl_run_backend *backend = &run->backends[i];
        const size_t place = place_of ? place_of[i] : 0;
        list->of_backend[i] = backend->emulated
                                  ? TL_NO_DEVICE
                                  : find_device(list, place, name_of(places[place].run, backend));
    }
    for (const tl_entry *entry = cases->entries; entry < cases->entries + cases->count; entry++)
        if (list->of_backend[entry->backend] != TL_NO_DEVICE)
            add_entry(cases, entry, &list->at[list->of_backend[entry->backend]]);
    return true;
}

bool tl_list_devices_of_run(const tl_cases *cases, tl_device_list *list) {
    return list_devices(cases, &(tl_place){.run = cases->run}, NULL, list);
}

bool tl_list_devices_of_ranking(const tl_ranking *ranking, tl_device_list *list) {
    return list_devices(&ranking->cases, ranking->places, ranking->place_of, list);
}

void tl_device_list_free(tl_device_list *list) {
    free(list->at);
    free(list->of_backend);
}
