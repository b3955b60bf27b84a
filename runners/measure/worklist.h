/* What a run consists of: the chosen back ends and cases of its suites, and an entry for each case
 * on each back end. */
#ifndef TL_MEASURE_WORKLIST_H
#define TL_MEASURE_WORKLIST_H

#include "runners/case/record.h"

/* Lists end with NULL; an empty one chooses all. */
typedef struct tl_selection {
    const char *const *backends, *const *filters;
    int rounds;     /* 0: as the case says. */
    double sustain; /* Likewise. */
    uint64_t seed;
} tl_selection;

/* This stands in for the back end of a case that is a user's program. */
extern const tl_suite_backend tl_no_backend;

typedef struct tl_listed_backend {
    const tl_suite_backend *spec;
    bool required, only_if_gpu, baseline;
} tl_listed_backend;

typedef struct tl_worklist_entry {
    const tl_suite_backend *spec; /* As the case's own suite describes it. */
    size_t backend_index;
    const char *known_wrong; /* Why a fault is expected, or NULL. The first worker may change it. */
} tl_worklist_entry;

typedef struct tl_listed_case {
    const tl_suite *suite;
    tl_case_record record;
    int rounds;
    double sustain;
    size_t first_entry, entry_count;
} tl_listed_case;

typedef struct tl_worklist {
    tl_listed_backend *backends;
    size_t backend_count;
    tl_listed_case *cases;
    size_t case_count;
    tl_worklist_entry *entries; /* Case by case. An entry's index is its place in the run. */
    size_t entry_count;
    tl_error absence; /* Of a required back end that has no case whose failure would show it. */
} tl_worklist;

/* Lists what the selection chooses from the suites, which must outlive the list. TL_E_ABSENT means
 * that nothing is chosen. The caller clears the list even on failure. */
bool tl_worklist_make(tl_suite *const *suites, size_t count, const tl_selection *selection,
                      tl_worklist *worklist, tl_error *err);

/* Keeps every `stride`th case from `first` on, which may leave none. */
void tl_worklist_keep_shard(tl_worklist *worklist, size_t first, size_t stride);

/* Settles which faults are expected of a back end, given the properties that its worker reported.
 */
void tl_worklist_note_properties(tl_worklist *worklist, size_t backend_index,
                                 const json_object *properties);

void tl_worklist_clear(tl_worklist *worklist);

bool tl_selection_has_case(const tl_selection *selection, const tl_suite_case *c);

#endif
