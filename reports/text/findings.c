#include "reports/text/findings.h"

#include "results/base/array.h"
#include <stdlib.h>
#include <string.h>

const char *tl_finding_title(tl_finding_kind kind) {
    static const char *const titles[] = {
        "Wrong", "Failed", "Known fault", "Known fault now fixed", "Absent", "Skipped", "Note"};
    return titles[kind];
}

tl_style tl_finding_style(tl_finding_kind kind) {
    if (kind <= TL_MENTION_FAILED) return TL_BAD;
    if (kind == TL_MENTION_KNOWN) return TL_WARNING;
    return kind == TL_MENTION_FIXED ? TL_GOOD : TL_BOLD;
}

/* These are the words of the engine and of the PyTorch worker for an operation that they lack. */
static bool is_unclaimed(const tl_result *result) {
    return result->status == TL_STATUS_SKIPPED && (strstr(result->reason, " has no kernel for ") ||
                                                   strstr(result->reason, " has no operation '"));
}

static bool was_tried(const tl_entry *entries, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (entries[i].result->status != TL_STATUS_SKIPPED) return true;
    return false;
}

bool tl_cases_to_show(const tl_run *run, tl_cases *cases, tl_error *err) {
    if (!tl_cases_make(run, cases, err)) return false;
    size_t kept = 0;
    for (size_t start = 0, size; start < cases->count; start += size) {
        size = tl_case_size(cases, start);
        const bool has_result = was_tried(cases->entries + start, size);
        for (size_t i = start; i < start + size; i++) {
            const tl_entry entry = cases->entries[i];
            tl_tally *tally = &cases->tallies[entry.backend];
            if (has_result && tally->ok && is_unclaimed(entry.result)) {
                tally->skipped--;
                cases->total.skipped--;
            } else {
                cases->entries[kept++] = entry;
            }
        }
    }
    cases->count = kept;
    return true;
}

static int compare_findings(const tl_mention *a, const tl_mention *b) {
    if (a->kind != b->kind) return TL_ORDER(a->kind, b->kind);
    if (a->backend != b->backend) return TL_ORDER(a->backend, b->backend);
    return strcmp(a->text, b->text);
}

static int by_finding(const void *left, const void *right) {
    const tl_mention *a = left, *b = right;
    const int order = compare_findings(a, b);
    return order ? order : TL_ORDER(a->result, b->result);
}

static void mention(tl_findings *findings, tl_finding_kind kind, const tl_entry *entry,
                    const char *text) {
    findings->mentions[findings->count++] = (tl_mention){kind, entry->backend, text, entry->result};
}

static void mention_status(tl_findings *findings, const tl_run *run, const tl_entry *entry) {
    const tl_result *result = entry->result;
    switch (result->status) {
    case TL_STATUS_OK:
        if (*result->known_wrong) mention(findings, TL_MENTION_FIXED, entry, result->known_wrong);
        break;
    case TL_STATUS_WRONG:
        if (*result->known_wrong)
            mention(findings, TL_MENTION_KNOWN, entry, result->known_wrong);
        else
            mention(findings, TL_MENTION_WRONG, entry, result->reason);
        break;
    case TL_STATUS_FAILED: mention(findings, TL_MENTION_FAILED, entry, result->reason); break;
    case TL_STATUS_SKIPPED:
        if (!*run->backends[entry->backend].absent)
            mention(findings, TL_MENTION_SKIPPED, entry, result->reason);
    }
}

bool tl_findings_make(const tl_cases *cases, tl_findings *findings, tl_error *err) {
    const tl_run *run = cases->run;
    *findings =
        (tl_findings){calloc(2 * cases->count + run->backend_count + 1, sizeof(tl_mention)), 0};
    if (!findings->mentions) return tl_fail_memory(err);
    for (size_t i = 0; i < run->backend_count; i++)
        if (*run->backends[i].absent && !cases->tallies[i].failed) /* Else its failures say it. */
            mention(findings, TL_MENTION_ABSENT, &(tl_entry){.backend = i},
                    run->backends[i].absent);
    for (const tl_entry *entry = cases->entries; entry < cases->entries + cases->count; entry++) {
        mention_status(findings, run, entry);
        if (*entry->result->note) mention(findings, TL_MENTION_NOTE, entry, entry->result->note);
    }
    qsort(findings->mentions, findings->count, sizeof(tl_mention), by_finding);
    return true;
}

void tl_findings_free(tl_findings *findings) { free(findings->mentions); }

size_t tl_finding_size(const tl_findings *findings, size_t start) {
    size_t end = start + 1;
    while (end < findings->count &&
           !compare_findings(&findings->mentions[start], &findings->mentions[end]))
        end++;
    return end - start;
}
