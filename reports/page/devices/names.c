/* What devices are called on the page, and the marks beside their figures. */
#include "reports/page/devices/devices.h"

#include <string.h>

const char *tl_page_place_name(const tl_page *page, const tl_place *place) {
    const tl_node_group *group =
        tl_node_group_of(page->node_groups, page->node_group_count, place->run);
    return group ? group->target : place->name;
}

tl_phrase tl_page_device_name(const tl_page *page, const tl_standings *s, size_t device) {
    enum { LONGEST_MACHINE = 40 };
    const tl_listed_device *own = &s->devices.at[device];
    const char *machine = tl_page_place_name(page, &s->ranking->places[own->place]);
    size_t beside = 0, alike = 0;
    for (const tl_listed_device *d = s->devices.at; d < s->devices.at + s->devices.count; d++) {
        if (d == own || d->place != own->place) continue;
        beside++;
        alike += d->is_gpu == own->is_gpu;
    }
    if (!beside) return tl_phrase_start(machine, SIZE_MAX);
    if (s->ranking->place_count < 2) return tl_phrase_start(own->name, SIZE_MAX);
    const char *kind = own->is_gpu ? "GPU" : "CPU";
    return tl_phrase_of("%s %s", tl_phrase_start(machine, LONGEST_MACHINE).text,
                        alike ? own->name : kind);
}

void tl_page_put_device(tl_page *page, const tl_standings *s, size_t device) {
    tl_page_put_machine(page, s->devices.at[device].run, tl_page_device_name(page, s, device).text);
}

void tl_page_put_caution_mark(FILE *out, unsigned cautions) {
    if (!cautions) return;
    const tl_phrase words = tl_format_cautions(cautions & ~(unsigned)TL_CAUTION_FEW_CORES, 0);
    const char *cores = *words.text ? ", not all cores" : "not all cores";
    tl_html(out, "<abbr class=\"mark\" title=\"%s%s\">†</abbr>", words.text,
            cautions & TL_CAUTION_FEW_CORES ? cores : "");
}

void tl_page_put_ratio(FILE *out, const tl_duel *duel) {
    tl_html_text(out, tl_format_ratio(duel->ratio.median).text);
    tl_page_put_caution_mark(out, duel->cautions);
}

void tl_page_put_separator(FILE *out, size_t written, size_t count) {
    if (written) fputs(written + 1 == count ? " and " : ", ", out);
}

tl_phrase tl_page_even_ratio(tl_view view, size_t first, size_t second) {
    const tl_duel even = tl_even_duel_of(view, first, second);
    return tl_phrase_of("%s without %s",
                        even.kinds ? tl_format_ratio(even.ratio.median).text : "no result",
                        tl_duel_of(view, first, second).unmatched);
}

void tl_page_put_unmatched(tl_page *page, tl_view view, size_t first, size_t second) {
    const char *backend = tl_duel_of(view, first, second).unmatched;
    if (backend)
        tl_html(page->out, " %s ran %s, and %s did not (%s).",
                tl_page_device_name(page, view.standings, first).text, backend,
                tl_page_device_name(page, view.standings, second).text,
                tl_page_even_ratio(view, first, second).text);
}

size_t tl_page_reference(const tl_page *page, tl_view view) {
    const tl_standings *s = view.standings;
    const tl_ranking *ranking = s->ranking;
    const size_t backend = (size_t)(ranking->cases.baseline - ranking->merged.backends);
    const size_t wanted =
        page->report->ranking.baseline ? s->devices.of_backend[backend] : TL_NO_DEVICE;
    size_t last = TL_NO_DEVICE, on_its_machine = TL_NO_DEVICE;
    for (size_t d = tl_view_next(view, TL_NO_DEVICE); d != TL_NO_DEVICE;
         d = tl_view_next(view, d)) {
        if (d == wanted) return d;
        if (wanted != TL_NO_DEVICE && s->devices.at[d].place == s->devices.at[wanted].place)
            on_its_machine = d;
        last = d;
    }
    return on_its_machine == TL_NO_DEVICE ? last : on_its_machine;
}
