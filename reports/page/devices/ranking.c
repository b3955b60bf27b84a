/* Machines and back ends side by side, and the tables of devices and of nodes. */
#include "reports/page/devices/devices.h"

#include "results/base/json.h"
#include "results/base/members.h"
#include <string.h>

void tl_page_put_standings(tl_page *page, const tl_standings *standings) {
    if (standings->devices.count < 2 && !tl_run_names_work(&standings->ranking->merged)) return;
    tl_page_put_advice(page, standings);
    tl_page_put_cards(page, standings);
    tl_page_put_bars(page, standings);
}

bool tl_page_put_nodes(tl_page *page, tl_error *err) {
    for (size_t i = 0; i < page->node_group_count; i++) {
        const tl_node_group *group = &page->node_groups[i];
        tl_table table;
        if (!tl_table_of_lags(group, &table, err)) return false;
        tl_html(page->out,
                "<div class=\"finding nodes %s\"><p><b>%s</b> The target is %s, and the suite %s.",
                tl_style_class(tl_node_group_style(group)), tl_format_node_group(group).text,
                group->target, group->suite);
        if (table.count) fputs(" A speed is over the median of the other nodes.", page->out);
        fputs("</p>", page->out);
        tl_page_put_rows(page->out, &table);
        fputs("</div>\n", page->out);
        tl_table_free(&table);
    }
    return true;
}

/* Without standings, the devices are those of one run. */
static bool put_device_tables(tl_page *page, const tl_device_list *list, const tl_standings *s,
                              tl_error *err) {
    fputs("<h3>Devices in detail</h3>\n<div class=\"facts\">", page->out);
    for (size_t start = 0; start < list->count; start += TL_DEVICES_IN_A_TABLE) {
        tl_phrase names[TL_DEVICES_IN_A_TABLE];
        size_t count = 0;
        for (size_t d = start; d < list->count && count < TL_DEVICES_IN_A_TABLE; d++)
            names[count++] =
                s ? tl_page_device_name(page, s, d) : tl_phrase_start(list->at[d].name, SIZE_MAX);
        tl_table table;
        if (!tl_table_of_devices(list->at + start, names, count, &table, err)) return false;
        tl_page_put_rows(page->out, &table);
        tl_table_free(&table);
    }
    fputs("</div>\n", page->out);
    return true;
}

static bool put_sustained(tl_page *page, const tl_cases *cases, tl_error *err) {
    const char *why = tl_why_no_energy(cases);
    tl_table table;
    if (!tl_table_of_sustained(cases, &table, err)) return false;
    if (table.count)
        tl_html(page->out,
                "<h3>Under sustained load</h3>\n<p class=\"dim\">The time and energy of one call "
                "once the device has warmed up, and the spread of single calls.%s%s%s</p>\n",
                *why ? " Where there is no energy, it was not measured: " : "", why,
                *why ? "." : "");
    tl_page_put_rows(page->out, &table);
    tl_table_free(&table);
    return true;
}

bool tl_page_put_devices_of_run(tl_page *page, const tl_cases *cases, tl_error *err) {
    tl_device_list list = {0};
    bool ok = true;
    if (cases->timed && tl_run_names_work(cases->run))
        ok = (tl_list_devices_of_run(cases, &list) || tl_fail_memory(err)) &&
             put_device_tables(page, &list, NULL, err);
    tl_device_list_free(&list);
    return ok && put_sustained(page, cases, err);
}

static void add_facts(json_object *facts, const char *owner, json_object *from) {
    if (!json_object_is_type(from, json_type_object)) return;
    json_object_object_foreach(from, key, value) {
        char name[256];
        snprintf(name, sizeof name, "%s%s%s", owner, *owner ? ": " : "", key);
        if (value) json_object_object_add(facts, name, json_object_get(value));
    }
}

static json_object *facts_of(const tl_run *run) {
    json_object *facts = json_object_new_object();
    if (!facts) return NULL;
    tl_json_set_text(facts, "machine", run->machine);
    add_facts(facts, "", run->hardware);
    add_facts(facts, "", run->environment);
    tl_json_set_text(facts, "Trueline", run->version);
    tl_json_set_text(facts, "commit", run->commit);
    for (size_t i = 0; i < run->backend_count; i++)
        add_facts(facts, tl_format_backend(run->backends[i].name), run->backends[i].properties);
    return facts;
}

static void put_fact_row(FILE *out, json_object *all, const char *key) {
    const size_t count = json_object_array_length(all);
    bool differs = false;
    for (size_t i = 1; i < count; i++)
        differs |= !json_object_equal(tl_json_member(json_object_array_get_idx(all, 0), key),
                                      tl_json_member(json_object_array_get_idx(all, i), key));
    if (!differs) return;
    tl_html(out, "<tr><th scope=\"row\">%s</th>", key);
    for (size_t i = 0; i < count; i++) {
        json_object *value = tl_json_member(json_object_array_get_idx(all, i), key);
        tl_html(out, "<td class=\"wrap\">%s</td>", value ? json_object_get_string(value) : "");
    }
    fputs("</tr>\n", out);
}

static bool put_differences(const tl_page *page, const tl_ranking *s) {
    FILE *out = page->out;
    json_object *all = json_object_new_array(), *seen = json_object_new_object();
    bool ok = all && seen;
    fputs("<h3>What differs between the machines</h3>\n<div class=\"scroll tall\" "
          "tabindex=\"0\"><table><thead><tr><th></th>",
          out);
    for (size_t i = 0; ok && i < s->place_count; i++) {
        json_object *facts = facts_of(s->places[i].run);
        ok = facts && !json_object_array_add(all, facts);
        tl_html(out, "<th>%s</th>", tl_page_place_name(page, &s->places[i]));
    }
    fputs("</tr></thead><tbody>\n<tr><th scope=\"row\">measured</th>", out);
    for (size_t i = 0; i < s->place_count; i++)
        tl_html(out, "<td>%s</td>", s->places[i].run->started);
    fputs("</tr>\n", out);
    for (size_t i = 0; ok && i < s->place_count; i++) {
        json_object_object_foreach(json_object_array_get_idx(all, i), key, value) {
            if (value && tl_first_sight(seen, (const char *[]){key, NULL}))
                put_fact_row(out, all, key);
        }
    }
    tl_page_end_table(out);
    json_object_put(all);
    json_object_put(seen);
    return ok;
}

bool tl_page_put_ranking(tl_page *page, size_t index, tl_error *err) {
    const tl_ranking *s = &page->rankings[index];
    const tl_standings *standings = &page->standings[index];
    tl_html(page->out,
            "<details class=\"part\"%s><summary><h2>Side by side: %s</h2></summary>\n<div "
            "id=\"standings-%zu\">\n",
            index ? "" : " open", s->suite, index);
    if (standings != page->opening) tl_page_put_standings(page, standings);
    if (s->place_count > 1 && tl_run_names_work(&s->merged) &&
        !put_device_tables(page, &standings->devices, standings, err))
        return false;
    if (s->place_count > 1 && !put_sustained(page, &s->cases, err)) return false;
    if (!tl_page_put_matrix(page, s)) return tl_fail_memory(err);
    if (s->place_count > 1) {
        if (!put_differences(page, s)) return tl_fail_memory(err);
        if (!tl_page_put_plots(page, &s->cases, true, err)) return false;
    }
    fputs("</div></details>\n", page->out);
    return true;
}
