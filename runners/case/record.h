/* A suite's case across all rounds and back ends: its inputs, and the verdict on each distinct
 * output that has been seen. */
#ifndef TL_CASE_RECORD_H
#define TL_CASE_RECORD_H

#include "runners/case/case.h"
#include "runners/suite/suite.h"

struct tl_verdict {
    const tl_suite_case *spec;
    tl_hash output;                   /* Of all the calls that were judged, */
    tl_hash first;                    /* and of the first alone. */
    const tl_suite_backend *followed; /* The back end that made the later calls; NULL if none. */
    json_object *numerics, *tolerances;
    json_object *usual_tolerances; /* The workload's own, whatever the case sets. */
    char *wrong;                   /* Why; NULL if the output is right. */
    char *note;                    /* For the reader of the result; or NULL. */
    bool out_of_memory;
    tl_verdict *next;
};

typedef struct tl_case_record {
    const tl_suite_case *spec;
    uint64_t seed;
    tl_case *prepared; /* NULL while its tensors are not in memory. */
    tl_hash input;
    tl_verdict *verdicts;
    const tl_suite *suite; /* Names further back ends; may be NULL. */
    bool is_trusted;       /* It measures a limit for the harness, and keeps its inputs. */

    /* See later.h. */
    struct tl_case_record *later; /* The inputs that replace these while it is timed; or NULL. */
    const char *why_no_later;
    bool ignores_seed;
    double setup_seconds; /* Of later inputs. */
    tl_map timed_kernels; /* Its keys name those that have had a thorough trial. */
} tl_case_record;

/* Has the workload set the case up, unless it is prepared already. It fails if the inputs differ
 * from those of an earlier time. */
bool tl_record_prepare(tl_case_record *record, tl_error *err);

/* The first frees the tensors alone, and the second the verdicts too. */
void tl_record_release(tl_case_record *record);
void tl_record_clear(tl_case_record *record);
void tl_record_forget_later(tl_case_record *record);

/* Returns the verdict on a first call's output, or NULL. One that rests on later calls too holds
 * only for the back end that made them. */
const tl_verdict *tl_record_recall(const tl_case_record *record, tl_hash first,
                                   const tl_suite_backend *backend);

typedef bool tl_judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict,
                      tl_error *err);

/* Every judge runs between these two. The second gives the verdict to the record; if it was not
 * reached, it frees it and returns NULL. */
tl_verdict *tl_record_new_verdict(const tl_case_record *record, tl_hash output, tl_error *err);
const tl_verdict *tl_record_keep_verdict(tl_case_record *record, tl_verdict *verdict, bool judged,
                                         tl_error *err);
void tl_verdict_note(tl_verdict *verdict, const char *format, ...) TL_PRINTF(2, 3);

/* Frees a verdict that no record has kept. */
void tl_verdict_free(tl_verdict *verdict);

/* Puts the harness's OpenMP threads to sleep. Idle ones spin for a while, and would take a core
 * from the worker. */
void tl_stop_own_threads(void);

#endif
