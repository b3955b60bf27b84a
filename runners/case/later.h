/* Further inputs for a case, which replace its first while it is timed. The workload's `setup`
 * makes them from another seed, so they are as valid as the first. */
#ifndef TL_CASE_LATER_H
#define TL_CASE_LATER_H

#include "runners/case/record.h"

/* Prepares `record->later`, whose seed follows from the record's own, unless it is prepared
 * already. If the workload gives no other inputs for the same steps, `later` stays NULL and
 * `why_no_later` says so. The record must be prepared. */
bool tl_record_prepare_later(tl_case_record *record, tl_error *err);

/* Returns a case with the inputs of `seed`, for a record that has later inputs. The caller frees
 * it. NULL on failure. */
tl_case *tl_record_make_inputs(const tl_case_record *record, uint64_t seed, tl_error *err);

/* Tells whether two cases have the same steps on tensors of the same names and layouts. */
bool tl_case_is_like(const tl_case *c, const tl_case *other);

/* For a `setup` whose values may not depend on the seed, as a file's do not. If other inputs are
 * wanted and the seed gave none, this scales floats by a factor below 1, and rotates the elements
 * of any other tensor. Otherwise it does nothing. */
void tl_case_vary(const tl_case *c, const tl_tensor *tensor);

#endif
