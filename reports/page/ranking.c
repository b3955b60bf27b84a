/* Machines and back ends side by side. page.js works the ratios out anew for another baseline. */
#include "reports/page/page.h"

#include "results/base/json.h"
#include "results/base/members.h"
#include <string.h>

static const char *class_of_speed(tl_interval speed) {
    if (speed.low > 1) return " good";
    return speed.high < 1 ? " bad" : "";
}

static void put_speed(FILE *out, tl_interval speed) {
    tl_html(out, "<b class=\"ratio%s\">%s</b> <span class=\"bounds dim\">%s</span>",
            class_of_speed(speed), tl_format_ratio(speed.median).text,
            speed.low == speed.high ? "" : tl_format_ratio_bounds(speed).text);
}

static void put_devices(tl_page *page, const tl_ranking *s) {
    FILE *out = page->out;
    if (s->device_count < 2) return;
    fputs("<h3>Devices</h3>\n", out);
    if (!s->common_cases) {
        fputs("<p>No case has a right result on every device, so they are not ranked.</p>\n", out);
        return;
    }
    bool has_limits = false;
    for (size_t i = 0; i < s->device_count; i++) has_limits |= !isnan(s->devices[i].limit_fraction);
    tl_html(out,
            "<p class=\"dim\">Each by its fastest right result on the %s that all have, against "
            "the device of %s.%s</p>\n",
            tl_format_count(s->common_cases, "case").text, s->cases.baseline->name,
            has_limits
                ? " What its measured limits allow is the hardware's part in that speed, and "
                  "the share of them that it reaches is the software's."
                : "");
    fputs("<div class=\"scroll\" tabindex=\"0\"><table><thead><tr "
          "class=\"dim\"><th>device</th><th>speed</th>",
          out);
    if (has_limits)
        fputs("<th class=\"right\">its limits allow</th><th class=\"right\">share reached</th>",
              out);
    fputs("<th>mostly with</th></tr></thead><tbody>\n", out);
    for (const tl_ranked_device *d = s->devices; d < s->devices + s->device_count; d++) {
        tl_html(out, "<tr><th scope=\"row\">%s <span class=\"dim\">%s</span>", d->device,
                s->place_count > 1 ? s->places[d->place].name : "");
        if (d->portable_only)
            fputs(" <span class=\"label warning\">untuned portable kernels only</span>", out);
        fputs("</th><td>", out);
        put_speed(out, d->speed);
        if (has_limits)
            tl_html(out, "</td><td class=\"right\">%s</td><td class=\"right\">%s",
                    tl_format_ratio(d->allowed_speed).text,
                    tl_format_percent(d->limit_fraction).text);
        fputs("</td><td>", out);
        tl_page_put_backend(page, s->merged.backends[d->mostly].name);
        fputs("</td></tr>\n", out);
    }
    tl_page_end_table(out);
}

static const char *bound_by(const tl_result *result) {
    if (isnan(result->limit_fraction)) return "";
    return result->flops / result->peak > result->bytes / result->bandwidth
               ? " of the arithmetic peak"
               : " of the bandwidth";
}

static void put_cell(FILE *out, const tl_entry *entry) {
    const tl_result *result = entry ? entry->result : NULL;
    if (!result || !tl_result_is_ranked(result)) {
        tl_html(out, "<td class=\"%s\">%s</td>", result ? "bad" : "",
                result ? tl_format_status(result) : "");
        return;
    }
    const tl_interval seconds = result->seconds;
    fprintf(out, "<td data-seconds=\"%.9g %.9g %.9g\"", seconds.median, seconds.low, seconds.high);
    tl_html(out, " title=\"%s\n%s%s\">", result->kernel,
            tl_format_percent(result->limit_fraction).text, bound_by(result));
    put_speed(out, entry->speedup);
    tl_html(out, "<br><span class=\"%s\">%s</span></td>", entry->fastest ? "fastest" : "dim",
            tl_format_time(seconds.median).text);
}

static void put_case_row(tl_page *page, const tl_ranking *s, const tl_entry *entries,
                         size_t count) {
    tl_html(page->out, "<tr><th scope=\"row\"><code>%s</code></th>", entries->result->case_name);
    for (size_t backend = 0; backend < s->merged.backend_count; backend++) {
        const tl_entry *own = NULL;
        for (const tl_entry *e = entries; e < entries + count; e++)
            if (e->backend == backend) own = e;
        put_cell(page->out, own);
    }
    fputs("</tr>\n", page->out);
}

static void put_matrix(tl_page *page, const tl_ranking *s) {
    FILE *out = page->out;
    const tl_run *merged = &s->merged;
    fputs("<h3>Cases</h3>\n<p class=\"dim\">Speed over the baseline with its 95% interval, and the "
          "time "
          "of one call; a green time is clearly the fastest. The mean is over the cases that a "
          "column "
          "and the baseline both passed.</p>\n<div class=\"matrix\"><label>Baseline <select "
          "disabled>",
          out);
    for (size_t i = 0; i < merged->backend_count; i++)
        tl_html(out, "<option%s>%s</option>", merged->backends[i].baseline ? " selected" : "",
                tl_format_backend(merged->backends[i].name));
    fputs("</select></label>\n<div class=\"scroll tall\" tabindex=\"0\"><table><thead><tr><th "
          "class=\"dim\">case</th>",
          out);
    for (size_t i = 0; i < merged->backend_count; i++) {
        fputs("<th>", out);
        tl_page_put_backend(page, merged->backends[i].name);
        fputs("</th>", out);
    }
    fputs("</tr><tr class=\"mean\"><th scope=\"row\">geometric mean</th>", out);
    for (size_t i = 0, cases; i < merged->backend_count; i++) {
        fputs("<td>", out);
        put_speed(out, tl_ranking_speed(s, i, &cases));
        tl_html(out, "<br><span class=\"count dim\">%s</span></td>",
                tl_format_count(cases, "case").text);
    }
    fputs("</tr></thead><tbody>\n", out);
    const tl_entry *entries = s->cases.entries;
    for (size_t start = 0, end = 0; start < s->cases.count; start = end) {
        while (end < s->cases.count && entries[end].first == entries[start].first) end++;
        put_case_row(page, s, entries + start, end - start);
    }
    tl_page_end_table(out);
    fputs("</div>\n", out);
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

static bool put_differences(FILE *out, const tl_ranking *s) {
    json_object *all = json_object_new_array(), *seen = json_object_new_object();
    bool ok = all && seen;
    fputs("<h3>What differs between the machines</h3>\n<div class=\"scroll tall\" "
          "tabindex=\"0\"><table><thead><tr><th></th>",
          out);
    for (size_t i = 0; ok && i < s->place_count; i++) {
        json_object *facts = facts_of(s->places[i].run);
        ok = facts && !json_object_array_add(all, facts);
        tl_html(out, "<th>%s</th>", s->places[i].name);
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
    tl_html(page->out,
            "<details class=\"part\"%s><summary><h2>Side by side: %s</h2></summary>\n<div "
            "id=\"standings-%zu\">\n",
            index ? "" : " open", s->suite, index);
    put_devices(page, s);
    put_matrix(page, s);
    if (s->place_count > 1) {
        if (!put_differences(page->out, s)) return tl_fail_memory(err);
        if (!tl_page_put_plots(page, &s->cases, true, err)) return false;
    }
    fputs("</div></details>\n", page->out);
    return true;
}
