/* The part of the page that says which device to choose for which work. */
#ifndef TL_REPORTS_PAGE_DEVICES_DEVICES_H
#define TL_REPORTS_PAGE_DEVICES_DEVICES_H

#include "reports/page/page.h"
#include "reports/text/devices.h"
#include "results/devices/lead.h"

/* Returns a place's name. A target's typical node goes by the target's. */
const char *tl_page_place_name(const tl_page *page, const tl_place *place);

/* Returns the shortest name that tells a device from the others: "gpu07", or "gpu07 GPU". */
tl_phrase tl_page_device_name(const tl_page *page, const tl_standings *standings, size_t device);
void tl_page_put_device(tl_page *page, const tl_standings *standings, size_t device);

/* Writes a mark that opens to the cautions' words, unless there are none. */
void tl_page_put_caution_mark(FILE *out, unsigned cautions);

void tl_page_put_ratio(FILE *out, const tl_duel *duel);
void tl_page_put_separator(FILE *out, size_t written, size_t count); /* Within "a, b and c". */

/* Returns "0.909x without torch", for a duel with an unmatched back end. */
tl_phrase tl_page_even_ratio(tl_view view, size_t first, size_t second);

/* Writes a sentence if the first device had help from a back end that the second did not run. */
void tl_page_put_unmatched(tl_page *page, tl_view view, size_t first, size_t second);

/* Returns the device that counts as 1x in a view: that of --baseline, or else the last. */
size_t tl_page_reference(const tl_page *page, tl_view view);

void tl_page_put_money(tl_page *page, tl_view view, const tl_lead *lead);
void tl_page_put_energy(tl_page *page, const tl_standings *standings);
void tl_page_put_advice(tl_page *page, const tl_standings *standings);
void tl_page_put_cards(tl_page *page, const tl_standings *standings);
void tl_page_put_bars(tl_page *page, const tl_standings *standings);
bool tl_page_put_matrix(tl_page *page, const tl_ranking *ranking); /* False if memory ran out. */

#endif
