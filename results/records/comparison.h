/* A comparison of two sides, base and head, as `gate` and `compare` make it. It owns all that it
 * points to. Text is never NULL, and an unknown number is NaN. A ratio is head's over base's. */
#ifndef TL_RESULTS_RECORDS_COMPARISON_H
#define TL_RESULTS_RECORDS_COMPARISON_H

#include "results/base/status.h"
#include "results/base/text.h"
#include "results/records/records.h"
#include <stdio.h>
#include <trueline/error.h>

typedef enum tl_finding {
    TL_FINDING_SAME,
    TL_FINDING_FASTER,
    TL_FINDING_SLOWER, /* Or another figure got worse; `moved` says which. */
    TL_FINDING_WRONG,  /* Or its error grew. */
    TL_FINDING_FAILED,
    TL_FINDING_INCONCLUSIVE,
    TL_FINDING_ADDED, /* Only head has a time. */
    TL_FINDING_REMOVED
} tl_finding;

const char *tl_finding_name(tl_finding finding);

#define TL_NOTE_NO_REFERENCE "it has no reference" /* Reports say it once for all. */

/* The `stopped` of what is written beforehand, for a comparison that is killed outright. */
#define TL_NOT_FINISHED "It has not finished, or was killed before it had."

/* What `moved` may name, besides the figures that a program reports. */
#define TL_MOVED_MEDIAN "median"
#define TL_MOVED_MEAN "mean"
#define TL_MOVED_MEMORY "peak memory"

/* One case on one back end. */
typedef struct tl_change {
    const char *suite, *case_name, *backend;
    tl_finding verdict;
    const char *reason; /* The verdict in words where the ratio does not explain it, or "". */
    const char *note;   /* Anything else worth showing, or "". */

    const char *time_verdict; /* The name of a finding, on time alone; or "". */
    const char *moved;        /* The figures that got worse, with "; " between them. */

    /* Of the median times, or of the figure that a case without a time is. With too few pairs the
     * bounds are NaN. */
    tl_interval ratio;
    double threshold; /* A fraction. */
    double base_seconds, head_seconds;
    int pairs;            /* Of fresh processes. */
    double spread;        /* Between fresh processes of one side, as a fraction. */
    double budget_needed; /* If inconclusive: the seconds of --budget that should settle it. */

    double mean_ratio, base_mean_seconds, head_mean_seconds;
    double missed_stall_rate; /* A stall in a smaller share of processes may have gone unseen, */
    int64_t most_calls;       /* and so may one that comes once in more calls than this. */

    /* By name: verdict, unit, better, threshold, base, head, ratio, low and high. */
    json_object *figures;

    tl_interval memory_ratio;
    double base_bytes, head_bytes; /* Peak memory. */

    bool already;      /* Wrong, or failed, on base too. */
    bool fixed;        /* Wrong or failed on base alone. Its verdict is "added". */
    bool bits_changed; /* The outputs are acceptable but not identical. */
    bool error_grew;   /* Within its tolerance, but well beyond base's. Its verdict is "wrong". */
    bool memory_grew;  /* Past its own threshold. Its verdict is "slower". */
    bool accepted;     /* --accept or known_wrong lets it through. */
    bool few_pairs;    /* Slower by the rule for few pairs, which assumes more than the others. */
    bool leans_slower; /* Inconclusive, but its evidence points that way. */
    bool unproven;     /* Base could not be measured, or something that it has was not judged. */
    bool loosened;     /* Head's suite asks less of it than base's. */
    bool retired;      /* Head's suite no longer has it. */

    /* These explain the verdict. See docs/reference/profile.md. */
    json_object *profile;     /* The functions whose own time grew, the greatest growth first. */
    json_object *stacks;      /* As records/profile.h reads them. */
    const char *profile_note; /* What the profile lacks, or why there is none; or "". */
    const char *next_step;    /* What to run for a case that grew in memory or is wrong; or "". */

    /* These decide the exit status, and are not stored. */
    bool missing;     /* It failed because head lacks its program or back end. */
    bool base_failed; /* Fixed, but from a failure, which may be the set-up's and not the code's. */
} tl_change;

typedef struct tl_side {
    const char *name; /* As the user typed it. */
    const char *commit;
    bool dirty;
    const char *code_hash;
    json_object *variables; /* Flat: what the command line set. */
    int64_t run;            /* The stored run that holds its samples. */
} tl_side;

typedef enum tl_undecided {
    TL_UNDECIDED_STAYS,
    TL_UNDECIDED_PASSES,
    TL_UNDECIDED_FAILS,
    TL_UNDECIDED_FAILS_IF_LEANING /* Toward slower. The others stay. */
} tl_undecided;

/* The names are "", "pass", "fail" and "lean". The second returns false for any other. */
const char *tl_undecided_name(tl_undecided undecided);
bool tl_undecided_find(const char *name, tl_undecided *undecided);

typedef struct tl_comparison {
    tl_side base, head;
    bool interleaved;
    bool is_all_new;        /* Base is known to be older than every case, so none is in common. */
    tl_undecided undecided; /* What --inconclusive asks for. */
    double seconds, budget; /* Spent on measuring, and allowed. */
    tl_change *changes;
    size_t change_count;
    const char **warnings;
    size_t warning_count;
    const char **remarks; /* Sentences that belong with the headline. */
    size_t remark_count;
    const char *stopped; /* Why it did not finish, or "". What was stopped never passes. */
} tl_comparison;

/* These four return NULL or false if memory ran out. A new change is inconclusive, and the pointer
 * holds until the next is added. */
tl_comparison *tl_comparison_new(void);
tl_change *tl_comparison_add(tl_comparison *comparison, const char *suite, const char *case_name,
                             const char *backend);
bool tl_comparison_warn(tl_comparison *comparison, const char *format, ...) TL_PRINTF(2, 3);
bool tl_comparison_remark(tl_comparison *comparison, const char *format, ...) TL_PRINTF(2, 3);
void tl_comparison_free(tl_comparison *comparison); /* Takes NULL. */

/* Adds a figure's name to `moved`. */
void tl_change_add_moved(tl_change *change, const char *figure);

/* Says whether a ratio shows slower, faster or the same, or is inconclusive. */
tl_finding tl_finding_of_ratio(tl_interval ratio, double threshold);

/* Judges all but time and memory: status, error growth and bits. NULL, or a skipped result, is a
 * side without the case; one side must have it. True if both are right, so that their times remain
 * to be compared. */
bool tl_change_judge_results(tl_change *change, const tl_result *base, const tl_result *head);

/* Returns what the case alone would exit with: 0, 1 (regression), 3 (failed on both sides) or 4. */
int tl_change_exit_status(const tl_change *change);

/* The same under the comparison's rule for undecided cases. */
int tl_comparison_status_of(const tl_comparison *comparison, const tl_change *change);

/* Returns the lowest status of a case that is not zero. A comparison that was stopped has 1 or 3.
 */
int tl_comparison_exit_status(const tl_comparison *comparison);
const char *tl_comparison_verdict(const tl_comparison *comparison); /* pass, fail, inconclusive */

/* Fails if no case is on both sides. */
bool tl_comparison_check_overlap(const tl_comparison *comparison, tl_error *err);

/* Returns the change as JSON, which the caller releases, or NULL if memory ran out. */
json_object *tl_change_json(const tl_change *change);

bool tl_comparison_write_json(const tl_comparison *comparison, FILE *out, tl_error *err);

/* The same with only the sides and the changes' profiles. */
bool tl_profiles_write_json(const tl_comparison *profiles, FILE *out, tl_error *err);

/* A run's own JSON, with the comparison's changes as `cases`. */
bool tl_time_write_json(const tl_run *run, const tl_comparison *comparison, FILE *out,
                        tl_error *err);

#endif
