/* The colours and shapes of machines and back ends. */
#include "reports/page/page.h"

#include "results/base/json.h"
#include "results/base/members.h"
#include <string.h>

enum { KINDS_OF_LINE = 5 };

/* Returns the number of `name` among those that `numbers` has seen. */
static size_t number_for(json_object *numbers, const char *name) {
    json_object *known = tl_json_member(numbers, name);
    if (known) return (size_t)json_object_get_int(known);
    const int number = json_object_object_length(numbers);
    tl_json_set_int(numbers, name, number);
    return (size_t)number;
}

/* The nodes of a target are one machine, and runs that the user named are one each. */
static const char *machine_key(const tl_page *page, const tl_run *run) {
    if (tl_node_group_of(page->node_groups, page->node_group_count, run)) return run->target;
    return page->report->ranking.each_run_apart ? run->uuid : run->machine;
}

bool tl_page_choose_colours(tl_page *page) {
    static const char *const same_on_every_page[] = {"cpu", "openblas", "torch"};
    page->shapes = json_object_new_object();
    page->colours = json_object_new_object();
    if (!page->shapes || !page->colours) return false;
    for (size_t i = 0; i < TL_COUNT(same_on_every_page); i++)
        number_for(page->shapes, same_on_every_page[i]);
    for (size_t i = 0; i < page->ranking_count; i++) {
        const tl_ranking *ranking = &page->rankings[i];
        for (size_t k = 0; k < ranking->place_count && ranking->place_count > 1; k++)
            number_for(page->colours, machine_key(page, ranking->places[k].run));
    }
    return true;
}

static bool compares_machines(const tl_page *page) {
    return json_object_object_length(page->colours) > 0;
}

size_t tl_page_colour(const tl_page *page, const tl_run *run) {
    return compares_machines(page) ? number_for(page->colours, machine_key(page, run)) : 0;
}

tl_phrase tl_own_backend_name(const tl_ranking *ranking, size_t backend) {
    return tl_phrase_start(ranking->own_names[backend], SIZE_MAX);
}

/* A variant's suffix sets its shape apart from its back end's. */
static tl_series_look look_of(tl_page *page, const tl_run *run, size_t backend, size_t variant) {
    tl_series_look look = {.name = run->backends[backend].name};
    tl_phrase name = tl_phrase_start(look.name, SIZE_MAX);
    for (size_t i = 0; i < page->ranking_count; i++) {
        const tl_ranking *ranking = &page->rankings[i];
        if (run != &ranking->merged) continue;
        name = tl_own_backend_name(ranking, backend);
        run = ranking->places[ranking->place_of[backend]].run;
    }
    const size_t number = number_for(page->shapes, name.text);
    look.colour = compares_machines(page) ? tl_page_colour(page, run) : number;
    look.shape = number;
    if (variant)
        look.shape = number_for(page->shapes, tl_phrase_of("%zu %s", variant, name.text).text);
    look.dashes = (compares_machines(page) ? look.shape : variant) % KINDS_OF_LINE;
    return look;
}

tl_series_look tl_page_look(tl_page *page, const tl_run *run, size_t backend) {
    return look_of(page, run, backend, 0);
}

tl_series_look tl_page_variant_look(tl_page *page, const tl_run *run, const tl_variant *variant) {
    tl_series_look look = look_of(page, run, variant->backend, variant->number);
    look.name = variant->name;
    return look;
}

void tl_page_put_series(tl_page *page, const tl_series_look *series) {
    tl_html(page->out, "<span class=\"backend\"><i class=\"colour%zu shape%zu\"></i>%s</span>",
            series->colour % TL_COLOURS, series->shape % TL_SHAPES,
            tl_format_backend(series->name));
}

void tl_page_put_backend(tl_page *page, const tl_run *run, size_t backend) {
    const tl_series_look look = tl_page_look(page, run, backend);
    tl_page_put_series(page, &look);
}

void tl_page_put_machine(tl_page *page, const tl_run *run, const char *name) {
    tl_html(page->out, "<b class=\"machine\"><i class=\"colour%zu\"></i>%s</b>",
            tl_page_colour(page, run) % TL_COLOURS, name);
}
