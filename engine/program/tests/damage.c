/* Every operator with arguments at random: each is refused with a cause, or runs. The sanitizers
 * watch the rest. */
#include "engine/base/random.h"
#include "engine/formats/json/parse.h"
#include "engine/program/operators/operators.h"
#include "sample.h"

#define PICK(random, list) (list)[tl_random_below(random, TL_COUNT(list))]

static const char operands[] = UNARY("t", "t.default", "x") UNARY("s", "sum.default", "x")
    BINARY("m", "gt.Scalar", "x", "{'as_int':3}") BINARY("q", "matmul.default", "t", VALUE("x"))
        NODE("e", "slice.Tensor", ARG("self", VALUE("x")) ARG("end", "{'as_int':0}"))
            NODE("w", "expand.default", ARG("self", VALUE("x")) ARG("size", "{'as_ints':[2,3,4]}"));

static const char *const tensors[] = {"x", "x", "i", "b", "t", "s", "m", "q", "e", "w"};
static const long long integers[] = {0, 0, 1,  1,  -1,        -1,        2,        -2,
                                     3, 4, -5, 33, INT64_MAX, INT64_MIN, 1LL << 61};

enum { TENSOR, INTEGER, INTEGERS, TENSORS, OTHER, KINDS };

/* The kind that an argument of this name usually has, so that many nodes get past the first check.
 */
static int usual_kind(const char *name) {
    static const char *const starts[] = {[INTEGER] = " dim sta end ste len off chu kee axi tra n m",
                                         [INTEGERS] = " siz str pad rep shi nor spl",
                                         [TENSORS] = " indic tensors"};
    for (int kind = TENSORS; kind > TENSOR; kind--)
        for (const char *start = starts[kind]; *start++; start += strcspn(start, " "))
            if (strncmp(name, start, strcspn(start, " ")) == 0 &&
                (name[0] != 'm' || name[1] == '='))
                return kind;
    return TENSOR;
}

static void add_value(tl_string_buffer *text, int kind, tl_random *random) {
    static const char *const others[] = {"{'as_none':true}",
                                         "{'as_float':'NaN'}",
                                         "{'as_float':-0.5}",
                                         "{'as_bool':true}",
                                         "{'as_string':'a\\n'}",
                                         "{'as_scalar_type':5}",
                                         "{'as_scalar_type':10}",
                                         "{'as_graph':{}}",
                                         "{'as_ints':[[]]}",
                                         "{'as_sym_int':7}",
                                         "null"};
    if (kind == TENSOR) tl_string_add(text, VALUE("%s"), PICK(random, tensors));
    if (kind == INTEGER) tl_string_add(text, "{'as_int':%lld}", PICK(random, integers));
    if (kind == OTHER) tl_string_add(text, "%s", PICK(random, others));
    if (kind != INTEGERS && kind != TENSORS) return;
    tl_string_add(text, kind == INTEGERS ? "{'as_ints':[" : "{'as_tensors':[");
    for (uint64_t left = tl_random_below(random, 4); left > 0; left--)
        if (kind == INTEGERS)
            tl_string_add(text, "%lld,", PICK(random, integers));
        else
            tl_string_add(text, "{'name':'%s'},", PICK(random, tensors));
    tl_string_add(text, "]}");
}

static void add_node(tl_string_buffer *text, const tl_operator *op, tl_random *random) {
    const int length = (int)strcspn(op->names, " ");
    const bool in_place =
        op->params && !memchr(op->names, '.', (size_t)length) && tl_random_below(random, 8) == 0;
    tl_string_add(text, "{'target':'%s%.*s%s','outputs':[" VALUE("out") "],'inputs':[",
                  op->params ? "aten." : "", length, op->names, in_place ? "_" : "");
    for (const char *param = op->params ? op->params : "dim dim"; *param;) {
        const size_t size = strcspn(param, " ");
        if (*param != '*' && (!memchr(param, '=', size) || tl_random_below(random, 2))) {
            tl_string_add(text, "{'name':'%.*s','arg':", (int)strcspn(param, "|= "), param);
            const bool is_usual = tl_random_below(random, 5);
            add_value(text, is_usual ? usual_kind(param) : (int)tl_random_below(random, KINDS),
                      random);
            tl_string_add(text, "},");
        }
        param += size + (param[size] == ' ');
    }
    tl_string_add(text, "]}");
}

static bool runs(const device_rig *rig, tl_model *model, const tl_operator *op, tl_random *random) {
    tl_string_buffer text = {0};
    tl_string_add(&text, "%s", operands);
    add_node(&text, op, random);
    sample_replace_nodes(model, text.at);
    tl_session *session;
    tl_binding *binding;
    sample_inputs inputs;
    tl_error why = {0};
    MUST(tl_session_create(model, rig->device, TL_MODE_GRAPH, TL_STANCE_ALLOW_BREAKS, &session,
                           &err));
    const bool ok =
        tl_session_run(session, rig->stream, sample_inputs_make(&inputs, 3), &binding, &why);
    if (!ok && why.code != TL_E_INPUT && why.code != TL_E_UNSUPPORTED)
        cr_assert_fail("%s: %s", text.at + strlen(operands), why.cause);
    tl_session_destroy(session);
    tl_string_clear(&text);
    return ok;
}

DEVICE_TEST(damage, any_arguments_are_refused_or_run, "reference cpu") {
    const char *asked = getenv("TRUELINE_TEST_TURNS");
    const long turns = asked ? strtol(asked, NULL, 10) : 25;
    tl_model *model = sample_load(UNARY("out", "relu_.default", "x"));
    tl_random random = {7};
    long tried = 0, ran = 0;
    for (size_t row = 0; tl_operator_at(row); row++)
        for (long turn = 0; turn < turns; turn++, tried++)
            ran += runs(rig, model, tl_operator_at(row), &random);
    cr_assert(ran > tried / 4 && ran < tried * 3 / 4, "%ld of %ld ran", ran, tried);
    tl_model_free(model);
}
