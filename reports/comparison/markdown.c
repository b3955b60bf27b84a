/* Users' text goes in code spans, where a forge sees no markup, link, mention or issue number. */
#include "reports/comparison/changes.h"
#include "reports/comparison/comparison.h"
#include "reports/comparison/profile.h"
#include "results/base/json.h"
#include <string.h>

/* A comment on GitHub holds 65,536 characters. Rows stop at FULL; the rest of the room is for the
 * last of them and the ending. */
enum { FULL = 55000, FULL_OF_PREAMBLE = 10000, LONGEST_TEXT = 300 };

typedef struct page {
    FILE *out;
    size_t size;
    tl_table columns;
    bool with_suite, with_remarks;
} page;

static void put_part(page *p, const char *text, size_t size) {
    fwrite(text, 1, size, p->out);
    p->size += size;
}

static void put(page *p, const char *text) { put_part(p, text, strlen(text)); }

static void put_fence(page *p, size_t length) {
    while (length--) put(p, "`");
}

static void put_code(page *p, const char *text, bool in_table) {
    if (!*text) return;
    const char *end = text;
    size_t ticks = 0, most_ticks = 0;
    for (size_t count = 0; *end && count < LONGEST_TEXT; count++) {
        ticks = tl_utf8_next(&end) == '`' ? ticks + 1 : 0;
        if (ticks > most_ticks) most_ticks = ticks;
    }
    /* A renderer drops one space from each end. */
    const char *padding = most_ticks || *text == ' ' ? " " : "";
    put_fence(p, most_ticks + 1);
    put(p, padding);
    while (text < end) {
        const char *start = text;
        const uint32_t code = tl_utf8_next(&text);
        if (code == '|' && in_table) put(p, "\\");
        if (code == '\n' || code == '\t')
            put(p, " ");
        else if (code == TL_REPLACEMENT || tl_is_control(code))
            put(p, TL_REPLACEMENT_UTF8);
        else
            put_part(p, start, (size_t)(text - start));
    }
    if (*end) put(p, "…");
    put(p, padding);
    put_fence(p, most_ticks + 1);
}

static void put_side(page *p, const char *role, const tl_side *side) {
    put(p, role);
    put_code(p, side->name, false);
    const tl_phrase details = tl_format_side(side);
    if (*details.text) put(p, tl_phrase_of(" (%s)", details.text).text);
    json_object_object_foreach(side->variables, name, value) {
        if (p->size > FULL_OF_PREAMBLE) break;
        put(p, ", ");
        put_code(p, name, false);
        put(p, " = ");
        put_code(p, value ? json_object_get_string(value) : "", false);
    }
    put(p, "\n");
}

static void put_warnings(page *p, const tl_comparison *comparison) {
    for (size_t i = 0; i < comparison->warning_count; i++) {
        if (p->size > FULL_OF_PREAMBLE) {
            put(p, tl_phrase_of("- Warnings left out: %zu\n", comparison->warning_count - i).text);
            return;
        }
        put(p, "- **Warning:** ");
        put_code(p, comparison->warnings[i], false);
        put(p, "\n");
    }
}

static void put_headings(page *p) {
    put(p, "\n|");
    for (size_t i = 0; i <= TL_CHANGE_CASE; i++)
        if (p->columns.used[i])
            put(p, tl_phrase_of(" %s |", p->columns.headings.cells[i].text).text);
    put(p, p->with_remarks ? " remarks |\n|" : "\n|");
    for (size_t i = 0; i <= TL_CHANGE_CASE; i++)
        if (p->columns.used[i]) put(p, p->columns.alignment[i] == 'r' ? "--:|" : "---|");
    put(p, p->with_remarks ? "---|\n" : "\n");
}

static bool has_remarks(const tl_change *change) {
    const tl_remarks remarks = tl_change_remarks(change);
    for (size_t i = 0; i < TL_REMARKS; i++)
        if (*tl_cell_text(&remarks.at[i])) return true;
    return false;
}

static void put_remarks(page *p, const tl_change *change) {
    const tl_remarks remarks = tl_change_remarks(change);
    const char *separator = " ";
    for (size_t i = 0; i < TL_REMARKS; i++) {
        const char *text = tl_cell_text(&remarks.at[i]);
        if (!*text) continue;
        put(p, separator);
        if (i < TL_USERS_REMARKS)
            put_code(p, text, true);
        else
            put(p, text);
        separator = "; ";
    }
    put(p, " |");
}

static void put_row(page *p, const tl_change *change) {
    const tl_row row = tl_change_row(change);
    put(p, "|");
    for (size_t i = 0; i <= TL_CHANGE_CASE; i++) {
        if (!p->columns.used[i]) continue;
        const char *text = tl_cell_text(&row.cells[i]);
        put(p, " ");
        if (i == TL_CHANGE_CASE && p->with_suite) {
            put_code(p, change->suite, true);
            put(p, ": ");
        }
        if (i >= TL_CHANGE_BACKEND)
            put_code(p, text, true);
        else
            put(p, row.cells[i].style == TL_BAD ? tl_phrase_of("**%s**", text).text : text);
        put(p, " |");
    }
    if (p->with_remarks) put_remarks(p, change);
    put(p, "\n");
}

/* Of the `count` changes from `first` on. Returns the one after them. */
static const tl_change *put_table(page *p, const tl_comparison *comparison, const tl_change *first,
                                  size_t count) {
    const tl_change *after = first;
    p->with_remarks = false;
    for (size_t i = 0; i < count; i++, after = tl_next_change(comparison, after))
        p->with_remarks |= has_remarks(after);
    if (p->size < FULL) put_headings(p);
    for (; count && p->size < FULL; count--, first = tl_next_change(comparison, first))
        put_row(p, first);
    if (count)
        put(p, tl_phrase_of("\nLeft out for room: %s. JSON and JUnit have them all.\n",
                            tl_format_count(count, "case").text)
                   .text);
    return after;
}

static void put_function(page *p, const tl_change *change, size_t index) {
    const tl_function_words words = tl_function_words_of(change, index);
    for (size_t i = 0; i < TL_FUNCTION; i++)
        put(p, tl_phrase_of("| %s ", tl_cell_text(&words.row.cells[i])).text);
    const char *const texts[] = {words.row.cells[TL_FUNCTION].text, words.where, words.callers};
    for (size_t i = 0; i < TL_COUNT(texts); i++) {
        put(p, "| ");
        put_code(p, texts[i], true);
        put(p, " ");
    }
    put(p, "|\n");
}

static void put_profiles(page *p, const tl_comparison *comparison) {
    for (const tl_change *c = tl_next_change(comparison, NULL); c;
         c = tl_next_change(comparison, c)) {
        if (!tl_is_profiled(c) || p->size >= FULL) continue;
        put(p, "\n**Why it is slower:** ");
        put_code(p, c->case_name, false);
        if (strcmp(c->backend, TL_NO_BACKEND) != 0) {
            put(p, " on ");
            put_code(p, c->backend, false);
        }
        put(p, "\n");
        const size_t count = tl_count_functions(c, TL_TOP_FUNCTIONS);
        if (count)
            put(p, "\n| own time | interval | base | head | function | where | called from |\n"
                   "|--:|---|--:|--:|---|---|---|\n");
        for (size_t i = 0; i < count && p->size < FULL; i++) put_function(p, c, i);
        if (!*c->profile_note) continue;
        put(p, "\n");
        put_code(p, c->profile_note, false);
        put(p, "\n");
    }
}

void tl_report_comparison_markdown(const tl_comparison *comparison, FILE *out) {
    page p = {out, .columns = tl_change_columns(comparison),
              .with_suite = tl_has_several_suites(comparison)};
    put(&p, "### Trueline. ");
    put(&p, tl_comparison_headline(comparison).text);
    put(&p, "\n\n");
    for (size_t i = 0; tl_headline_remark(comparison, i) && p.size < FULL_OF_PREAMBLE; i++) {
        put_code(&p, tl_headline_remark(comparison, i), false);
        put(&p, "\n\n");
    }
    if (!comparison->change_count) return;
    put_side(&p, "- Base: ", &comparison->base);
    put_side(&p, "- Head: ", &comparison->head);
    put_warnings(&p, comparison);
    const size_t folded =
        tl_count_changes(comparison, TL_WEIGHT_NEWS) + tl_count_changes(comparison, TL_WEIGHT_NONE);
    const size_t shown = comparison->change_count - folded;
    const tl_change *next = tl_next_change(comparison, NULL);
    if (shown) next = put_table(&p, comparison, next, shown);
    put_profiles(&p, comparison);
    if (folded) {
        put(&p, tl_phrase_of("\n<details><summary>%s</summary>\n",
                             tl_format_count(folded, shown ? "other case" : "case").text)
                    .text);
        put_table(&p, comparison, next, folded);
        put(&p, "\n</details>\n");
    }
    put(&p, "\n");
    put(&p, tl_comparison_legend(comparison).text);
    put(&p, "\n");
}
