/* A case's nested steps: cond, while_loop, and the capture of all its steps in a graph. */
#include "runners/case/case.h"

static json_object *last_of(const json_object *array) {
    const size_t length = tl_json_length(array);
    return length ? json_object_array_get_idx(array, length - 1) : NULL;
}

json_object *tl_case_open_steps(const tl_case *c) {
    const json_object *step = last_of(c->open);
    return step ? tl_json_member(last_of(tl_json_member(step, "blocks")), "steps") : c->steps;
}

/* Takes over `steps`. */
static void add_block(json_object *step, json_object *steps) {
    json_object *block = json_object_new_object();
    json_object_object_add(block, "steps", steps);
    json_object_object_add(block, "results", json_object_new_array());
    if (!tl_json_member(step, "blocks"))
        json_object_object_add(step, "blocks", json_object_new_array());
    json_object_array_add(tl_json_member(step, "blocks"), block);
}

static bool begin(tl_case *c, const tl_op *op, tl_error *err) {
    if (!c->open) c->open = json_object_new_array();
    if (!tl_case_step(c, op, err)) return false;
    json_object *step = last_of(tl_case_open_steps(c));
    add_block(step, json_object_new_array());
    json_object_array_add(c->open, json_object_get(step));
    return true;
}

bool tl_case_begin_cond(tl_case *c, tl_tensor *predicate, tl_operands outputs, tl_error *err) {
    return begin(c, &(tl_op){sizeof(tl_op), "cond", .inputs = {&predicate, 1}, .outputs = outputs},
                 err);
}

bool tl_case_begin_while_loop(tl_case *c, tl_operands carried, tl_error *err) {
    return begin(c, &(tl_op){sizeof(tl_op), "while_loop", .in_place = carried}, err);
}

bool tl_case_end_block(tl_case *c, tl_operands results, tl_error *err) {
    json_object *step = last_of(c->open);
    const json_object *blocks = tl_json_member(step, "blocks");
    if (!step)
        return tl_fail(err, TL_E_INPUT, "correct the workload", "it ends a block that is not open");
    if (!tl_case_name_operands(c, last_of(blocks), "results", results, err)) return false;
    if (tl_json_length(blocks) == 1)
        add_block(step, json_object_new_array());
    else
        json_object_array_del_idx(c->open, tl_json_length(c->open) - 1, 1);
    return true;
}

bool tl_case_capture(tl_case *c, const char *stance, tl_error *err) {
    if (last_of(c->open))
        return tl_fail(err, TL_E_INPUT, "correct the workload", "it leaves a block open");
    json_object *captured = c->steps;
    c->steps = json_object_new_array();
    const bool ok = tl_case_step(c, &(tl_op){.size = sizeof(tl_op), .name = "graph"}, err);
    if (!ok) {
        json_object_put(captured);
        return false;
    }
    tl_json_set_text(tl_json_member(last_of(c->steps), "attrs"), "stance", stance);
    add_block(last_of(c->steps), captured);
    return true;
}
