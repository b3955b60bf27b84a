/* The part of the page that says which device to choose for which work. */
#ifndef TL_REPORTS_PAGE_DEVICES_DEVICES_H
#define TL_REPORTS_PAGE_DEVICES_DEVICES_H

#include "reports/page/page.h"
#include "results/devices/lead.h"

/* Returns a place's name. A target's typical node goes by the target's. */
const char *tl_page_place_name(const tl_page *page, const tl_place *place);

/* Returns the shortest name that tells a device from the others: "gpu07", or "gpu07 GPU". */
tl_phrase tl_page_device_name(const tl_page *page, const tl_standings *standings, size_t device);
void tl_page_put_device(tl_page *page, const tl_standings *standings, size_t device);

/* Writes a mark that opens to the cautions' words, unless there are none. */
void tl_page_put_caution_mark(FILE *out, unsigned cautions);

/* Returns the device that counts as 1x in a view: that of --baseline, or else the last. */
size_t tl_page_reference(const tl_page *page, tl_view view);

void tl_page_put_advice(tl_page *page, const tl_standings *standings);
void tl_page_put_cards(tl_page *page, const tl_standings *standings);
void tl_page_put_bars(tl_page *page, const tl_standings *standings);
bool tl_page_put_matrix(tl_page *page, const tl_ranking *ranking); /* False if memory ran out. */

#endif
