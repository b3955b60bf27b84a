/* Shrinking a faulty case along its batch, then along its workload's axis. A smaller case is set up
 * by the workload and then given parts of the original inputs, so a fault that lies in the data
 * survives. */
#ifndef TL_MINIFY_SHRINK_H
#define TL_MINIFY_SHRINK_H

#include "runners/trial/trial.h"

enum { TL_SHRINK_AXES = 8 };

/* A case with its own parameters and inputs. Its record points to its spec, so it never moves. */
typedef struct tl_specimen {
    tl_suite_case spec;
    tl_case_record record;
    tl_status status;
    tl_error why;
    bool is_excerpt; /* Its inputs are parts of the original's, rather than made anew. */
} tl_specimen;

typedef struct tl_shrinking {
    const tl_suite_backend *backend;
    double deadline; /* By tl_now. */
    tl_specimen *smallest;
    size_t trials;
    bool cut_short;
    tl_worker *worker; /* Has shown no fault so far. */
} tl_shrinking;

/* Names the integer parameters that are shrunk, in order, or gives NULL where there is none. */
const char *tl_shrink_axis(const tl_suite_case *c, size_t index);

/* Shrinks a case that has shown a fault. It fails if that does not recur in a fresh process. Clear
 * the shrinking either way. */
bool tl_shrink(tl_shrinking *shrinking, const tl_case_record *record, tl_error *err);
void tl_shrinking_clear(tl_shrinking *shrinking);

/* Copies to each input of `to` the part of its namesake in `from` that `kept` lists, along every
 * dimension that went from `before` to `count`. False, with `to` as it was, if the inputs differ in
 * any other way or a judge holds values that were derived from them. */
bool tl_excerpt(const tl_case *from, const tl_case *to, int64_t before, const int64_t *kept,
                int64_t count);

#endif
