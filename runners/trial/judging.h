/* Judging a trial's calls, on whichever inputs the worker holds. Each function that fails has put
 * the reason in the trial, and for a wrong result its status too. */
#ifndef TL_TRIAL_JUDGING_H
#define TL_TRIAL_JUDGING_H

#include "runners/trial/trial.h"

/* Makes one call on the first inputs, and judges it with the whole series that the case asks for.
 */
bool tl_judge_first_call(tl_trial *trial);

/* Judges the last call of a timed request. State has moved on by an unknown number of calls, so a
 * case that has any is left to the single calls. */
bool tl_judge_timed_call(tl_trial *trial);

/* Judges a call that has been downloaded, and was the first since the inputs changed. */
bool tl_judge_changed_call(tl_trial *trial);

/* The same for inputs that no record keeps, which the worker holds. */
bool tl_judge_unseen_call(tl_trial *trial, tl_case *unseen);

/* Makes and judges calls, one to a request, for `seconds`. If `is_thorough`, it goes on until
 * twelve in a row have been judged. */
bool tl_judge_single_calls(tl_trial *trial, bool is_thorough, double seconds);

/* Gives the worker the case's other inputs, or with none poisons its outputs. */
bool tl_swap_inputs(tl_trial *trial);

/* Gives the worker the inputs of `c`, and runs its prelude if it has one. */
bool tl_give_inputs(tl_trial *trial, const tl_case *c);

#endif
