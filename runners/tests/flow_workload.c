/* A workload plug-in whose control flow is wrong in the way that `fault` names, or right. */
#include <string.h>
#include <trueline/workload.h>

static const tl_attr_spec params[] = {
    {"fault", TL_ATTR_TEXT, "none", "", .choices = "none endless branches predicate"},
    {"captured", TL_ATTR_BOOL, "true", "", .choices = NULL},
    {0}};

static bool has_fault(const tl_case *c, const char *fault) {
    return strcmp(tl_attrs_text(tl_case_params(c), "fault"), fault) == 0;
}

static bool plan(tl_attrs *given, tl_cost *cost, tl_error *err) {
    (void)given, (void)cost, (void)err;
    return true;
}

static tl_tensor *add_input(tl_case *c, const char *name, int64_t length, float value,
                            tl_error *err) {
    tl_tensor like;
    tl_tensor *made =
        tl_tensor_init(&like, TL_F32, 1, &length, err) ? tl_case_input(c, name, &like, err) : NULL;
    for (int64_t i = 0; made && i < length; i++) ((float *)made->data)[i] = value;
    return made;
}

/* while (zero) {}; out = cond(one, one, zero) */
static bool setup(tl_case *c, tl_error *err) {
    tl_tensor *one = add_input(c, "one", 1, 1, err), *zero = add_input(c, "zero", 1, 0, err);
    tl_tensor *pair = add_input(c, "pair", 2, 1, err);
    tl_tensor *out = one && zero && pair ? tl_case_output(c, "out", one, err) : NULL;
    const tl_operands none = {0};
    return out && tl_case_begin_while_loop(c, none, err) &&
           tl_case_end_block(c, (tl_operands){has_fault(c, "endless") ? &one : &zero, 1}, err) &&
           tl_case_end_block(c, none, err) &&
           tl_case_begin_cond(c, has_fault(c, "predicate") ? pair : one, (tl_operands){&out, 1},
                              err) &&
           tl_case_end_block(c, (tl_operands){&one, 1}, err) &&
           tl_case_end_block(c, (tl_operands){has_fault(c, "branches") ? &pair : &zero, 1}, err) &&
           (!tl_attrs_bool(tl_case_params(c), "captured") ||
            tl_case_capture(c, "allow_breaks", err));
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    (void)c, (void)err;
    if (*(float *)tl_tensor_list_find(outputs, "out")->data != 1)
        tl_verdict_wrong(verdict, "it is not the true branch's result");
    return true;
}

const tl_workload *const *tl_workload_entry(void) {
    static const tl_workload workload = {.size = sizeof workload,
                                         .abi = TL_WORKLOAD_ABI,
                                         .name = "flow",
                                         .params = params,
                                         .plan = plan,
                                         .setup = setup,
                                         .judge = judge};
    static const tl_workload *const all[] = {&workload, NULL};
    return all;
}
