/* The table of cases. A column is a machine, or a back end if there is one machine, and a cell has
 * a line for each of its back ends. page.js works the ratios out anew for another baseline. */
#include "reports/page/devices/devices.h"

#include "results/devices/typical.h"

static size_t column_count(const tl_ranking *s) {
    return s->place_count > 1 ? s->place_count : s->merged.backend_count;
}

static size_t column_of(const tl_ranking *s, size_t backend) {
    return s->place_count > 1 ? s->place_of[backend] : backend;
}

static size_t baseline_of(const tl_ranking *s) {
    return (size_t)(s->cases.baseline - s->merged.backends);
}

static const tl_entry *entry_of(const tl_entry *entries, size_t count, size_t backend) {
    for (size_t i = 0; i < count; i++)
        if (entries[i].backend == backend) return &entries[i];
    return NULL;
}

static void begin_cell(tl_page *page, const tl_ranking *s, size_t column) {
    tl_html(page->out, "<td data-column=\"%s\">",
            s->place_count > 1 ? tl_page_place_name(page, &s->places[column])
                               : tl_format_backend(s->merged.backends[column].name));
}

/* Ends a line's opening tag, and names its back end unless the column does. */
static void put_line_name(tl_page *page, const tl_ranking *s, size_t backend) {
    const tl_phrase name = tl_own_backend_name(s, backend);
    tl_series_look look = tl_page_look(page, &s->merged, backend);
    look.name = name.text;
    tl_html(page->out, " data-backend=\"%zu\">", backend);
    if (s->place_count > 1) tl_page_put_series(page, &look);
}

static void end_line(FILE *out, tl_interval speed, unsigned own, unsigned of_baseline) {
    tl_html(out,
            " <span class=\"ratio\">%s</span> <span class=\"bounds dim\">%s</span> <span "
            "class=\"caution\">%s</span></div>",
            tl_format_ratio(speed.median).text,
            speed.low == speed.high ? "" : tl_format_ratio_bounds(speed).text,
            tl_format_cautions(own, of_baseline).text);
}

static const char *bound_by(const tl_result *result) {
    if (isnan(result->limit_fraction)) return "";
    return result->flops / result->peak > result->bytes / result->bandwidth
               ? " of the arithmetic peak"
               : " of the bandwidth";
}

static void put_line(tl_page *page, const tl_ranking *s, const tl_entry *entry,
                     const tl_entry *baseline) {
    FILE *out = page->out;
    const tl_result *result = entry->result, *base = baseline ? baseline->result : NULL;
    fputs("<div", out);
    if (!tl_result_is_ranked(result)) {
        put_line_name(page, s, entry->backend);
        tl_html(out, " <b class=\"fault\">%s</b></div>", tl_format_status(result));
        return;
    }
    const tl_interval seconds = tl_result_with_launches(result);
    const unsigned cautions = tl_result_cautions(result);
    fprintf(out, " data-seconds=\"%.9g %.9g %.9g\"", seconds.median, seconds.low, seconds.high);
    tl_html(out, " data-cautions=\"%s\" title=\"%s\n%s%s\"", tl_format_cautions(cautions, 0).text,
            result->kernel, tl_format_percent(result->limit_fraction).text, bound_by(result));
    put_line_name(page, s, entry->backend);
    tl_html(out, " <span class=\"time%s\">%s</span>", entry->fastest ? " fastest" : "",
            tl_format_time(seconds.median).text);
    end_line(out, tl_speedup_with_launches(result, base), cautions,
             base != result && tl_result_is_ranked(base) ? tl_result_cautions(base) : 0);
}

static void put_case_row(tl_page *page, const tl_ranking *s, const tl_entry *entries,
                         size_t count) {
    const tl_entry *baseline = entry_of(entries, count, baseline_of(s));
    fputs("<tr><th scope=\"row\"><code>", page->out);
    tl_html_path(page->out, entries->result->case_name);
    tl_html(page->out, "</code> <small>%s</small></th>", entries->result->work);
    for (size_t column = 0; column < column_count(s); column++) {
        begin_cell(page, s, column);
        for (size_t backend = 0; backend < s->merged.backend_count; backend++) {
            if (column_of(s, backend) != column) continue;
            const tl_entry *entry = entry_of(entries, count, backend);
            if (entry) put_line(page, s, entry, baseline);
        }
        fputs("</td>", page->out);
    }
    fputs("</tr>\n", page->out);
}

static bool put_median_line(tl_page *page, const tl_ranking *s, size_t backend) {
    tl_typical_speed typical;
    if (!tl_typical_speed_of(&s->cases, backend, &typical)) return false;
    fputs("<div", page->out);
    put_line_name(page, s, backend);
    tl_html(page->out, " <span class=\"time dim\">%s</span>",
            tl_format_count(typical.case_count, "case").text);
    end_line(page->out, typical.speed, typical.cautions,
             backend == baseline_of(s) ? 0 : typical.baseline_cautions);
    return true;
}

static bool put_head(tl_page *page, const tl_ranking *s) {
    FILE *out = page->out;
    fputs("<thead><tr><th class=\"dim\">case</th>", out);
    for (size_t column = 0; column < column_count(s); column++) {
        fputs("<th>", out);
        if (s->place_count > 1)
            tl_page_put_machine(page, s->places[column].run,
                                tl_page_place_name(page, &s->places[column]));
        else
            tl_page_put_backend(page, &s->merged, column);
        fputs("</th>", out);
    }
    fputs("</tr><tr class=\"median\"><th scope=\"row\">median of the cases</th>", out);
    for (size_t column = 0; column < column_count(s); column++) {
        begin_cell(page, s, column);
        for (size_t backend = 0; backend < s->merged.backend_count; backend++)
            if (column_of(s, backend) == column && !put_median_line(page, s, backend)) return false;
        fputs("</td>", out);
    }
    fputs("</tr></thead>", out);
    return true;
}

bool tl_page_put_matrix(tl_page *page, const tl_ranking *s) {
    FILE *out = page->out;
    const tl_run *merged = &s->merged;
    fputs(
        "<h3>Cases</h3>\n<p class=\"dim\">The time of one call with its launches, and the speed "
        "over the baseline with its 95% interval. A bold time is clearly the fastest. A median is "
        "over the cases that both sides of its ratio passed.</p>\n"
        "<div class=\"matrix\"><label>Baseline <select disabled>",
        out);
    for (size_t i = 0; i < merged->backend_count; i++)
        tl_html(out, "<option%s>%s</option>", merged->backends[i].baseline ? " selected" : "",
                tl_format_backend(merged->backends[i].name));
    fputs("</select></label>\n<div class=\"scroll tall\" tabindex=\"0\"><table>", out);
    if (!put_head(page, s)) return false;
    fputs("<tbody>\n", out);
    for (size_t start = 0, size; start < s->cases.count; start += size) {
        size = tl_case_size(&s->cases, start);
        put_case_row(page, s, s->cases.entries + start, size);
    }
    tl_page_end_table(out);
    fputs("</div>\n", out);
    return true;
}
