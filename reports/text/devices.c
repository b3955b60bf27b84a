#include "reports/text/devices.h"

#include "results/base/json.h"
#include "results/base/members.h"
#include <assert.h>

static tl_phrase format_watts(double watts) {
    return isnan(watts) ? (tl_phrase){0} : tl_phrase_of("%s W", tl_format_number(watts).text);
}

static tl_fact *add_fact(tl_facts *facts, tl_phrase name, tl_phrase value) {
    assert(facts->count < TL_FACTS);
    facts->at[facts->count] = (tl_fact){.name = name, .value = value};
    return &facts->at[facts->count++];
}

static tl_fact *add_rates(tl_facts *facts, tl_phrase name, tl_rates rates, const char *unit) {
    const tl_phrase one_core = tl_format_with_prefix(rates.one_core, unit);
    tl_fact *fact = add_fact(facts, name, tl_format_with_prefix(rates.whole, unit));
    if (isnan(rates.one_core) || rates.whole == rates.one_core) return fact;
    if (isnan(rates.whole))
        fact->value = tl_phrase_of("%s on one core", one_core.text);
    else
        fact->aside = tl_phrase_of(
            "%s one core's %s", tl_format_ratio(rates.whole / rates.one_core).text, one_core.text);
    return fact;
}

static void add_peaks(const tl_listed_device *device, tl_facts *facts) {
    for (tl_precision each = 0; each < TL_PRECISIONS; each++) {
        tl_fact *fact =
            add_rates(facts, tl_phrase_of("%s peak", tl_precision_name(each)),
                      device->facts.peaks[each], each == TL_PRECISION_INT8 ? "OP/s" : "FLOP/s");
        fact->on_card = true;
        fact->cautions = device->peak_cautions[each];
    }
}

static void expect_on_card(tl_fact *fact) {
    fact->on_card = true;
    fact->is_expected = true;
}

static void add_memory(const tl_listed_device *device, tl_facts *facts) {
    const tl_device_facts *measured = &device->facts;
    const double gibibytes = measured->memory_bytes / 0x1p30;
    const tl_phrase size = tl_phrase_of("%.*f GiB", gibibytes < 10, gibibytes);
    tl_fact *bandwidth = add_rates(facts, tl_phrase_of("bandwidth"), measured->bandwidth, "B/s");
    bandwidth->cautions = device->bandwidth_cautions;
    expect_on_card(bandwidth);
    expect_on_card(add_fact(facts, tl_phrase_of("memory"), gibibytes > 0 ? size : (tl_phrase){0}));
    for (const tl_memory_level *l = measured->levels; l < measured->levels + TL_LEVELS; l++)
        add_rates(facts, tl_phrase_of("reading %s", l->name), l->bandwidth, "B/s");
    for (const tl_memory_level *l = measured->levels; l < measured->levels + TL_LEVELS; l++)
        add_fact(facts, tl_phrase_of("%s latency", l->name), tl_format_time(l->latency));
    add_fact(facts, tl_phrase_of("host to device"),
             tl_format_with_prefix(measured->to_device, "B/s"));
    add_fact(facts, tl_phrase_of("device to host"),
             tl_format_with_prefix(measured->to_host, "B/s"));
}

static tl_phrase format_whole(double value) {
    if (!(value > 0)) return (tl_phrase){0};
    return tl_phrase_of("%.10g", value);
}

tl_phrase tl_format_cores(const tl_listed_device *device) {
    const double used = device->facts.threads, all = tl_json_real(device->run->hardware, "cores");
    return used < all ? tl_phrase_of("%.0f of %.0f", used, all) : format_whole(used);
}

void tl_facts_of(const tl_listed_device *device, tl_facts *facts) {
    const tl_device_facts *measured = &device->facts;
    facts->count = 0;
    add_peaks(device, facts);
    add_memory(device, facts);
    add_fact(facts, tl_phrase_of("launch latency"), tl_format_time(measured->launch_seconds));
    add_fact(facts, tl_phrase_of("cores used"), tl_format_cores(device))->on_card = true;
    expect_on_card(add_fact(facts, tl_phrase_of("power"), format_watts(measured->watts)));
    add_fact(facts, tl_phrase_of("power limit"), format_watts(measured->power_limit_watts))
        ->on_card = true;
    add_fact(facts, tl_phrase_of("sustained rate"), tl_format_percent(measured->sustained_share))
        ->on_card = true;
    add_fact(facts, tl_phrase_of("machine's price"), format_whole(measured->price))->on_card = true;
}

bool tl_table_of_devices(const tl_listed_device *devices, const tl_phrase *names, size_t count,
                         tl_table *table, tl_error *err) {
    static const char *const headings[1 + TL_DEVICES_IN_A_TABLE] = {""};
    tl_facts facts[TL_DEVICES_IN_A_TABLE];
    assert(count > 0 && count <= TL_DEVICES_IN_A_TABLE);
    if (!tl_table_begin(table, "lwwwwww", headings, TL_FACTS, err)) return false;
    for (size_t d = 0; d < count; d++) {
        tl_facts_of(&devices[d], &facts[d]);
        table->headings.cells[1 + d] = (tl_cell){.phrase = names[d], .style = TL_BOLD};
    }
    for (size_t i = 0; i < facts->count; i++) {
        tl_row row = {.cells = {{.phrase = facts->at[i].name, .style = TL_DIM}}};
        bool is_known = false;
        for (size_t d = 0; d < count; d++) {
            const tl_fact *fact = &facts[d].at[i];
            row.cells[1 + d].phrase = fact->value;
            if (*fact->aside.text)
                row.cells[1 + d].phrase =
                    tl_phrase_of("%s (%s)", fact->value.text, fact->aside.text);
            if (*fact->value.text) is_known = true;
        }
        if (is_known) tl_table_add(table, row);
    }
    return true;
}

static bool was_sustained(const tl_result *result) {
    return tl_result_is_ranked(result) && tl_result_metric(result, TL_METRIC_SUSTAINED_SECONDS) > 0;
}

static tl_cell time_cell(const tl_result *result, const char *metric) {
    return (tl_cell){.phrase = tl_format_time(tl_result_metric(result, metric))};
}

static tl_row sustained_row(const tl_result *result) {
    const double seconds = tl_result_metric(result, TL_METRIC_SUSTAINED_SECONDS);
    const tl_phrase kept =
        tl_phrase_of("%s%s", tl_format_percent(result->seconds.median / seconds).text,
                     tl_was_throttled_when_sustained(result) ? ", throttled" : "");
    return (tl_row){.cells = {{.text = result->case_name},
                              {.text = tl_format_backend(result->backend)},
                              {.phrase = tl_format_time(seconds), .style = TL_BOLD},
                              {.phrase = kept},
                              time_cell(result, TL_METRIC_CALL_MEDIAN_SECONDS),
                              time_cell(result, TL_METRIC_CALL_P99_SECONDS),
                              time_cell(result, TL_METRIC_CALL_SLOWEST_SECONDS),
                              {.phrase = tl_format_with_prefix(
                                   tl_result_metric(result, TL_METRIC_JOULES), "J")},
                              {.phrase = format_watts(tl_result_metric(result, TL_METRIC_WATTS))}}};
}

bool tl_table_of_sustained(const tl_cases *cases, tl_table *table, tl_error *err) {
    static const char *const headings[] = {
        "case",    "back end", "sustained", "of its first rate", "median call", "99th percentile",
        "slowest", "energy",   "power"};
    if (!tl_table_begin(table, "Lwrrrrrrr", headings, cases->count, err)) return false;
    for (const tl_entry *e = cases->entries; e < cases->entries + cases->count; e++)
        if (was_sustained(e->result)) tl_table_add(table, sustained_row(e->result));
    return true;
}

const char *tl_why_no_energy(const tl_cases *cases) {
    for (const tl_entry *e = cases->entries; e < cases->entries + cases->count; e++)
        for (size_t i = 0; i < e->result->round_count; i++) {
            const char *why = tl_json_string(e->result->rounds[i].metrics, TL_METRIC_NO_ENERGY);
            if (*why) return why;
        }
    return "";
}

tl_phrase tl_format_node_group(const tl_node_group *group) {
    const size_t behind = group->nodes_behind;
    if (!behind) return tl_phrase_of("None of %zu nodes falls behind its like.", group->node_count);
    const char *if_sure = behind == 1 ? "falls" : "fall";
    return tl_phrase_of("%zu of %zu nodes %s behind %s like.", behind, group->node_count,
                        group->lags->is_sure ? if_sure : "may fall", behind == 1 ? "its" : "their");
}

tl_style tl_node_group_style(const tl_node_group *group) {
    if (!group->lag_count) return TL_GOOD;
    return group->lags->is_sure ? TL_BAD : TL_WARNING;
}

static tl_row lag_row(const tl_lag *lag) {
    enum { NODE, DEVICE, SPEED, BOUNDS, WORK, FURTHER, CAUTIONS };
    tl_row row = {
        .cells = {[NODE] = {.text = lag->run->node, .style = TL_BOLD},
                  [DEVICE] = {.text = lag->device},
                  [SPEED] = {.phrase = tl_format_ratio(lag->speed.median)},
                  [BOUNDS] = {tl_format_ratio_bounds(lag->speed), .style = TL_DIM},
                  [WORK] = {.text = lag->work ? lag->work : "any work"},
                  [CAUTIONS] = {tl_format_cautions(lag->cautions, 0), .style = TL_WARNING}}};
    tl_phrase *cautions = &row.cells[CAUTIONS].phrase;
    if (isnan(lag->speed.median))
        row.cells[SPEED] = (tl_cell){.text = "no right result", .style = TL_BAD};
    if (lag->work_count > 1)
        row.cells[FURTHER].phrase = tl_format_count(lag->work_count - 1, "other kind");
    if (!lag->is_sure)
        *cautions = tl_phrase_of("may be noise%s%s", *cautions->text ? "; " : "", cautions->text);
    return row;
}

bool tl_table_of_lags(const tl_node_group *group, tl_table *table, tl_error *err) {
    static const char *const headings[] = {"node",     "device",         "speed", "95% interval",
                                           "worst at", "also behind at", ""};
    if (!tl_table_begin(table, "lwr+wlw", headings, group->lag_count, err)) return false;
    for (size_t i = 0; i < group->lag_count; i++) tl_table_add(table, lag_row(&group->lags[i]));
    return true;
}
