#include "runners/workloads/kernel/kernel.h"
#include "runners/case/later.h"
#include "runners/workloads/kernel/hard.h"
#include "runners/workloads/kernel/judge.h"
#include "runners/workloads/params.h"
#include <stdlib.h>
#include <trueline/tensor_file.h>

/* Hard inputs on which the reference errs more than this in norm are made milder. */
static const double USEFUL_ERROR = 0.05;

static const tl_attr_spec params_spec[] = {
    {"reference", TL_ATTR_TEXT, NULL, "FILE.py:FUNCTION, or a FILE.py with Model", .or_path = true},
    {"inputs", TL_ATTR_TEXT, "auto",
     "FILE.py:FUNCTION, which gets the case's other keys; by default `inputs` beside the reference",
     .choices = "auto", .or_path = true},
    {"backward", TL_ATTR_BOOL, "false", .help = "also computes the gradients"},
    {"hard", TL_ATTR_TEXT, "all",
     .help = "all, none, or some of zeros, large, tiny, offsets, signs, ties, outliers and "
             "strides; -NAME leaves one out"},
    {"vary", TL_ATTR_TEXT, "", .help = "the inputs that hard ones change; by default all"},
    {"input", TL_ATTR_TEXT, "random", "a tensor file with the inputs by name", .choices = "random",
     .or_path = true},
    {"flops", TL_ATTR_TEXT, "0", .help = "those of one call, such as 2*m*n*k"},
    {"python", TL_ATTR_TEXT, "", "the reference's interpreter; by default TRUELINE_PYTHON",
     .or_path = true},
    {0}};

/* What a case remembers from call to call. */
typedef struct memo {
    tl_expected expected;
    tl_hard_choice hard;
    tl_tensor_list *first_inputs; /* While the case holds hard ones. */
    int64_t finite_results;       /* Of the reference, on the first inputs. */
    bool is_left_out;             /* The reference does not cope with this call's kind. */
} memo;

static tl_kernel_listener *listener;
static void *listener_context;

void tl_kernel_listen(tl_kernel_listener *function, void *context) {
    listener = function;
    listener_context = context;
}

static void free_memo(void *memory) {
    memo *m = memory;
    tl_expected_clear(&m->expected);
    tl_tensor_list_free(m->first_inputs);
    free(m);
}

/* The cost is known only once the user's code has run. */
static bool plan(tl_attrs *params, tl_cost *cost, tl_error *err) {
    *cost = (tl_cost){.size = sizeof *cost};
    if (!strstr(tl_attrs_text(params, "reference"), ".py:") &&
        !tl_param_is(params, "inputs", "auto"))
        return tl_fail(err, TL_E_INPUT, "name the reference as FILE.py:FUNCTION",
                       "a file with Model has its own get_inputs");
    tl_hard_choice choice;
    return tl_hard_choose(tl_attrs_text(params, "hard"), &choice, err);
}

static bool copy_input(const tl_tensor_list *from, const char *name, const tl_tensor *to,
                       tl_error *err) {
    const tl_tensor *stored = tl_tensor_list_find(from, name);
    if (!stored && strcmp(name, TL_KERNEL_LAYOUT) == 0) return true;
    if (stored && stored->dtype == to->dtype && tl_tensor_same_shape(stored, to))
        return tl_tensor_copy_host(to, stored, err);
    char wanted[128];
    return tl_fail(err, TL_E_INPUT, "give the KEY=VALUEs with which it was made",
                   "it lacks the input '%s' as %s", name,
                   tl_tensor_format(to, wanted, sizeof wanted));
}

static bool copy_inputs(const tl_tensor_list *from, const tl_case *c, tl_error *err) {
    for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++)
        if (!copy_input(from, tl_tensor_list_name(c->inputs, i), tl_tensor_list_at(c->inputs, i),
                        err))
            return false;
    return true;
}

static bool read_inputs(const tl_case *c, const char *path, tl_error *err) {
    tl_tensor_list *stored;
    if (!tl_tensor_file_read(path, &stored, err)) return false;
    const bool ok = copy_inputs(stored, c, err) || tl_fail_within(err, "%s", path);
    tl_tensor_list_free(stored);
    return ok;
}

static bool setup(tl_case *c, tl_error *err) {
    memo *m = calloc(1, sizeof *m);
    if (!m) return tl_fail_memory(err);
    c->memo = m;
    c->free_memo = free_memo;
    if (!tl_hard_choose(tl_attrs_text(c->params, "hard"), &m->hard, err) ||
        !tl_kernel_declare(c, err) || !tl_hard_check_names(c, err))
        return false;
    tl_case_series(c, 1 + m->hard.count, 0);
    if (!c->is_later && !tl_param_is(c->params, "input", "random"))
        return read_inputs(c, tl_attrs_text(c->params, "input"), err);
    if (!tl_kernel_make_inputs(c, err)) return false;
    /* For a function that has a seed of its own. Integers may be offsets, which have an order. */
    for (size_t i = 0; i < tl_tensor_list_count(c->inputs); i++)
        if (!tl_is_exact(tl_tensor_list_at(c->inputs, i)->dtype))
            tl_case_vary(c, tl_tensor_list_at(c->inputs, i));
    return true;
}

static int64_t count_finite_results(const tl_case *c, const tl_expected *expected) {
    int64_t count = 0;
    for (size_t i = 0; i < tl_kernel_output_count(c); i++) {
        const tl_yardstick results = tl_expected_at(expected, i);
        count += tl_count_finite(results.truth) + tl_count_finite(results.own);
    }
    return count;
}

static bool is_accurate(const tl_case *c, const tl_expected *expected) {
    for (size_t i = 0; i < tl_kernel_output_count(c); i++) {
        const tl_yardstick results = tl_expected_at(expected, i);
        if (!tl_is_exact(results.own->dtype) &&
            tl_errors_of(results.own, results).norm > USEFUL_ERROR)
            return false;
    }
    return true;
}

/* Gives the case the call's hard inputs at one strength, and sets `is_left_out`. */
static bool try_strength(tl_case *c, const tl_hard_kind *kind, double strength, tl_error *err) {
    memo *m = c->memo;
    m->is_left_out = true;
    if (!copy_inputs(m->first_inputs, c, err)) return false;
    if (!tl_hard_apply(kind, strength, c)) return true;
    if (!tl_expected_update(c, &m->expected, err)) return err->code == TL_E_INPUT;
    m->is_left_out = count_finite_results(c, &m->expected) < m->finite_results;
    return true;
}

static bool renew(tl_case *c, tl_error *err) {
    memo *m = c->memo;
    if (c->call == 1) {
        tl_tensor_list_free(m->first_inputs);
        m->first_inputs = tl_kernel_copy_inputs(c, err);
        if (!m->first_inputs) return false;
    }
    const tl_hard_kind *kind = m->hard.at[c->call - 1];
    for (size_t i = 0; i < TL_HARD_STRENGTHS && kind->strengths[i] != 0; i++) {
        if (!try_strength(c, kind, kind->strengths[i], err)) return false;
        if (!m->is_left_out && is_accurate(c, &m->expected)) break;
    }
    return !m->is_left_out || copy_inputs(m->first_inputs, c, err);
}

static bool note_first_results(tl_case *c, tl_error *err) {
    memo *m = c->memo;
    m->finite_results = count_finite_results(c, &m->expected);
    int64_t finite = 0, all = 0;
    for (size_t i = 0; i < tl_kernel_output_count(c); i++) {
        finite += tl_count_finite(tl_expected_at(&m->expected, i).own);
        all += tl_count_reals(tl_expected_at(&m->expected, i).own);
    }
    return finite > 0 || all == 0 ||
           tl_fail(err, TL_E_INPUT, "give it inputs within its domain and its dtype's range",
                   "no result of the reference is finite");
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    memo *m = c->memo;
    const char *title = c->call ? m->hard.at[c->call - 1]->title : NULL;
    if (title && m->is_left_out) {
        tl_verdict_note(verdict, "the reference does not take inputs %s", title);
        return true;
    }
    if (!tl_expected_update(c, &m->expected, err) || (!title && !note_first_results(c, err)))
        return false;
    char inputs[128] = "", report[512];
    if (title) snprintf(inputs, sizeof inputs, "on inputs %s, ", title);
    const char mark = tl_kernel_read_report(outputs, report, sizeof report);
    if (mark == TL_KERNEL_REFUSAL)
        tl_verdict_note(verdict, "%s%s", inputs, report);
    else if (mark)
        tl_verdict_wrong(verdict, "%s%s", inputs, report);
    else if (!tl_kernel_judge(c, outputs, &m->expected, inputs, verdict, err))
        return false;
    if (verdict->wrong && listener && !c->is_later) listener(listener_context, c, verdict);
    return true;
}

const tl_workload tl_workload_kernel = {
    .size = sizeof(tl_workload),
    .abi = TL_WORKLOAD_ABI,
    .name = "kernel",
    .summary = "a Python function of yours, held against your reference",
    .params = params_spec,
    .plan = plan,
    .setup = setup,
    .judge = judge,
    .figures = TL_KERNEL_FIGURES,
    .renew = renew,
    .kind = TL_WORKLOAD_KERNEL};
