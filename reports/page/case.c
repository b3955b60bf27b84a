/* What opens under a case's name: its link, the command that runs it alone, and further figures. */
#include "reports/page/page.h"

#include "results/base/json.h"
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

tl_phrase tl_case_anchor(const tl_run *run, const tl_result *result) {
    const char *const parts[] = {run->uuid, result->suite, result->case_name};
    uint64_t hash = 0;
    for (size_t i = 0; i < TL_COUNT(parts); i++) hash = XXH64(parts[i], strlen(parts[i]), hash);
    return tl_phrase_of("case-%012llx", (unsigned long long)(hash >> 16));
}

/* A stored command has single spaces between its words, and quotes as a shell takes them. */
static size_t word_length(const char *word) {
    bool quoted = false;
    const char *at = word;
    for (; *at && (quoted || *at != ' '); at++) {
        if (*at == '\\' && !quoted && at[1])
            at++;
        else if (*at == '\'')
            quoted = !quoted;
    }
    return (size_t)(at - word);
}

static const char *next_word(const char *word) {
    word += word_length(word);
    return word + (*word != '\0');
}

/* How many words an option takes up that would widen the choice or relabel the run; else 0. */
static int words_to_drop(const char *word) {
    static const char *const options[] = {"--filter", "--label"};
    word += *word == '\'';
    for (size_t i = 0; i < TL_COUNT(options); i++) {
        const size_t length = strlen(options[i]);
        if (strncmp(word, options[i], length) != 0) continue;
        if (word[length] == '=') return 1;
        if (word[length] == ' ') return 2;
    }
    return 0;
}

/* Plain text would match longer names too, so the first letter goes in brackets. */
static void put_exact_filter(FILE *out, const char *name) {
    fputs(" --filter '", out);
    bool is_pattern = false;
    for (const char *at = name; *at;) {
        const char *start = at;
        const uint32_t code = tl_utf8_next(&at);
        const bool bracketed = !is_pattern && code < 128 && !strchr("!^]\\'", *start);
        const tl_phrase letter = tl_phrase_start(start, 1);
        if (bracketed)
            tl_html(out, "[%s]", letter.text);
        else if (code == '\'')
            tl_html_text(out, "'\\''");
        else
            tl_html(out, "%s%s", strchr("*?[\\", *start) ? "\\" : "", letter.text);
        is_pattern |= bracketed;
    }
    fputc('\'', out);
}

static void put_command(FILE *out, const tl_run *run, const tl_result *result) {
    const bool takes_filter = !strcmp(run->kind, "run") || !strcmp(run->kind, "verify") ||
                              !strcmp(run->kind, TL_BACKFILL_KIND) || tl_run_is_gate(run);
    if (!*run->command) return;
    fputs("<pre>", out);
    size_t written = 0;
    for (const char *word = run->command; *word;) {
        const int dropped = takes_filter ? words_to_drop(word) : 0;
        char *copy = dropped ? NULL : strndup(word, word_length(word));
        if (copy) tl_html(out, "%s%s", written++ ? " " : "", copy);
        free(copy);
        word = dropped == 2 ? next_word(next_word(word)) : next_word(word);
    }
    if (takes_filter) put_exact_filter(out, result->case_name);
    fputs("</pre>", out);
}

static void put_figure(FILE *out, const char *name, double value) {
    const char *ending = strrchr(name, '_');
    const bool is_time = ending && strcmp(ending, "_seconds") == 0;
    if (isnan(value)) return;
    tl_html(out, " <span class=\"figure\"><span class=\"dim\">%s</span> %s</span>", name,
            (is_time ? tl_format_time(value) : tl_phrase_of("%.4g", value)).text);
}

static void put_figures(FILE *out, const tl_result *result) {
    json_object *metrics = result->round_count ? result->rounds[0].metrics : NULL;
    if (!json_object_object_length(result->numerics) &&
        !(metrics && json_object_object_length(metrics)))
        return;
    fputs("<p>", out);
    if (!tl_is_program_backend(result->backend)) tl_html(out, "<b>%s</b>", result->backend);
    json_object_iter each;
    json_object_object_foreachC(result->numerics, each)
        put_figure(out, each.key, tl_json_number(each.val));
    if (metrics)
        json_object_object_foreachC(metrics, each)
            put_figure(out, each.key, tl_result_metric(result, each.key));
    fputs("</p>", out);
}

void tl_page_put_case_details(tl_page *page, const tl_cases *cases, const tl_entry *first) {
    FILE *out = page->out;
    fputs("<details><summary>", out);
    tl_page_put_case(page, cases, first->first);
    tl_html(out, "</summary><a href=\"#%s\">Link to this case</a>",
            tl_case_anchor(cases->run, first->first).text);
    put_command(out, cases->run, first->first);
    for (const tl_entry *e = first; e < cases->entries + cases->count && e->first == first->first;
         e++)
        put_figures(out, e->result);
    fputs("</details>", out);
}
