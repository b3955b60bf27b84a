/* The collective workload. Rank R has the input x.R and the output y.R, and all are judged here. */
#include "engine/ops/collective.h"
#include "engine/base/element.h"
#include "engine/base/random.h"
#include "runners/case/case.h"
#include "runners/ranks/protocol.h"
#include "runners/workloads/params.h"
#include "runners/workloads/step.h"

_Static_assert((int)TL_TEAM_MAX_RANKS <= (int)TL_JOB_RANKS, "a job must hold every rank");

static const tl_attr_spec params[] = {
    TL_COLLECTIVE_ATTRS,
    {"bytes", TL_ATTR_INT, "4096", "of each rank's input", .min = 1, .max = 0x1p31},
    {"dtype", TL_ATTR_TEXT, "f32", "of the elements", .choices = "f32 f64 bf16 f16"},
    TL_COLLECTIVE_DETAIL_ATTRS,
    {"drill", TL_ATTR_TEXT, "none", "a fault of the last rank, to see the flight recorder work",
     .choices = TL_DRILLS},
    {0}};

typedef struct problem {
    int kind, ranks, root;
    tl_tensor x, y; /* Of one rank, without memory. */
} problem;

static bool is_sum(const problem *p) {
    return p->kind == TL_ALL_REDUCE || p->kind == TL_REDUCE_SCATTER;
}

static bool read_problem(const tl_attrs *given, problem *p, tl_error *err) {
    const tl_dtype dtype = tl_param_dtype(given);
    const int64_t bytes = tl_attrs_int(given, "bytes"), width = (int64_t)tl_dtype_size(dtype);
    if (bytes % width != 0)
        return tl_fail(err, TL_E_INPUT, "give a whole number of elements",
                       "bytes is %lld, and an element of %s has %lld", (long long)bytes,
                       tl_dtype_name(dtype), (long long)width);
    p->kind = tl_collective_kind(tl_attrs_text(given, "op"));
    p->ranks = (int)tl_attrs_int(given, "ranks");
    p->root = (int)tl_attrs_int(given, "root");
    const tl_op op = {sizeof op, "collective", given, .inputs = {(tl_tensor *[]){&p->x}, 1}};
    const tl_op_def *def = tl_op_def_find(op.name, err);
    return def && tl_tensor_init(&p->x, dtype, 1, (int64_t[]){bytes / width}, err) &&
           def->describe(&op, &p->y, &(size_t){1}, err);
}

/* Ranks work side by side, so the limit is that of one: it reads an input and writes an output. */
static bool plan(tl_attrs *given, tl_cost *cost, tl_error *err) {
    problem p;
    if (!read_problem(given, &p, err)) return false;
    if (p.ranks == 1 && !tl_param_is(given, "drill", "none"))
        return tl_fail(err, TL_E_INPUT, "raise ranks", "a drill needs two ranks or more");
    cost->bytes = (double)(tl_tensor_span(&p.x) + tl_tensor_span(&p.y));
    cost->tensors = p.ranks * cost->bytes;
    cost->scratch = cost->tensors;
    cost->items = (double)tl_tensor_span(&p.x);
    return true;
}

static const char *name_of(char operand, int rank, char name[16]) {
    snprintf(name, 16, "%c.%d", operand, rank);
    return name;
}

static void fill(const tl_tensor *x, tl_random random) {
    const size_t width = tl_dtype_size(x->dtype);
    for (char *at = x->data, *end = at + tl_tensor_span(x); at < end; at += width)
        tl_element_write(x->dtype, at, 2 * tl_random_unit(&random) - 1);
}

static bool add_step(tl_case *c, tl_operands x, tl_operands y, tl_error *err) {
    const tl_op op = {sizeof op, "collective", .inputs = x, .outputs = y};
    if (!tl_step_add(c, &op, err)) return false;
    /* A drill is the worker's concern, not the operation's. */
    json_object *attrs = tl_json_object(json_object_array_get_idx(c->steps, 0), "attrs");
    tl_json_set_text(attrs, "drill", tl_attrs_text(tl_case_params(c), "drill"));
    return true;
}

static bool setup(tl_case *c, tl_error *err) {
    problem p;
    tl_tensor *x[TL_JOB_RANKS], *y[TL_JOB_RANKS];
    char name[16];
    if (!read_problem(tl_case_params(c), &p, err)) return false;
    for (int rank = 0; rank < p.ranks; rank++) {
        x[rank] = tl_case_input(c, name_of('x', rank, name), &p.x, err);
        if (!x[rank]) return false;
        y[rank] = tl_case_output(c, name_of('y', rank, name), &p.y, err);
        if (!y[rank]) return false;
        fill(x[rank], tl_random_for(tl_case_seed(c), (uint64_t)rank));
    }
    c->has_ranks = true;
    return add_step(c, (tl_operands){x, (size_t)p.ranks}, (tl_operands){y, (size_t)p.ranks}, err);
}

/* The worst error of sums from element `first` on, in units of what any order of additions can
 * cause: those additions in f32 or f64, and one rounding to a narrower dtype. */
static double sum_error(const problem *p, const char *const *x, const char *y, int64_t first) {
    const tl_dtype dtype = p->x.dtype;
    const int64_t width = (int64_t)tl_dtype_size(dtype);
    const double adding = p->ranks * (dtype == TL_F64 ? 0x1p-53 : 0x1p-24);
    const double rounding =
        dtype == TL_BF16 || dtype == TL_F16 ? ldexp(0.5, -tl_fraction_bits(dtype)) : 0;
    const double least = dtype == TL_F16 ? 0x1p-25 : 0x1p-140;
    double worst = 0;
    for (int64_t i = 0; i < p->y.shape[0]; i++) {
        long double sum = 0;
        double size = 0;
        for (int rank = 0; rank < p->ranks; rank++) {
            const double term = tl_element_read(dtype, x[rank] + (first + i) * width);
            sum += term;
            size += fabs(term);
        }
        const double error = fabs((double)(tl_element_read(dtype, y + i * width) - sum)) /
                             (adding * size + rounding * fabs((double)sum) + least);
        if (isnan(error)) return NAN;
        if (error > worst) worst = error;
    }
    return worst;
}

static void judge_copies(const problem *p, const char *const *x, const char *y, int rank,
                         tl_verdict *verdict) {
    const int parts = p->kind == TL_BROADCAST ? 1 : p->ranks;
    const int64_t bytes = tl_tensor_span(&p->y) / parts;
    for (int part = 0; part < parts; part++) {
        const int source = p->kind == TL_BROADCAST ? p->root : part;
        const char *wanted = x[source] + (p->kind == TL_ALL_TO_ALL ? rank * bytes : 0);
        if (memcmp(y + part * bytes, wanted, (size_t)bytes) != 0)
            tl_verdict_wrong(verdict, "rank %d does not hold what rank %d sent", rank, source);
    }
}

static bool judge(tl_case *c, const tl_tensor_list *outputs, tl_verdict *verdict, tl_error *err) {
    problem p;
    const char *x[TL_JOB_RANKS], *first = tl_tensor_list_find(outputs, "y.0")->data;
    char name[16], where[24];
    if (!read_problem(tl_case_params(c), &p, err)) return false;
    for (int rank = 0; rank < p.ranks; rank++)
        x[rank] = tl_case_find(c, name_of('x', rank, name))->data;
    for (int rank = 0; rank < p.ranks; rank++) {
        const char *y = tl_tensor_list_find(outputs, name_of('y', rank, name))->data;
        snprintf(where, sizeof where, "rank %d", rank);
        if (!is_sum(&p))
            judge_copies(&p, x, y, rank, verdict);
        else if (p.kind == TL_REDUCE_SCATTER || rank == 0)
            tl_verdict_measure(verdict, "sum", sum_error(&p, x, y, rank * p.y.shape[0]), 1, where);
        else if (memcmp(y, first, (size_t)tl_tensor_span(&p.y)) != 0)
            tl_verdict_wrong(verdict, "the sums of rank %d have other bits than rank 0's", rank);
    }
    return true;
}

const tl_workload tl_workload_collective = {.size = sizeof(tl_workload),
                                            .abi = TL_WORKLOAD_ABI,
                                            .name = "collective",
                                            .summary =
                                                "exchanges or sums tensors among several processes",
                                            .params = params,
                                            .axis = "bytes",
                                            .item = "byte",
                                            .plan = plan,
                                            .setup = setup,
                                            .judge = judge,
                                            .figures = "sum"};
