/* What makes reduce, cumsum, softmax and layer_norm valid. See <trueline/tensor_ops.h>. */
#include "engine/ops/tensor/rows.h"
#include "engine/pointwise/expression.h"

#include <inttypes.h>
#include <strings.h>

typedef uint64_t dim_set;

static const char *const job_names[] = {
    "sum", "mean", "prod", "max",    "min",     "argmax",      "argmin",     "any",
    "all", "var",  "std",  "cumsum", "softmax", "log_softmax", "layer_norm", "rms_norm"};

const char *tl_row_job_name(int job) { return job_names[job]; }

static int job_of(const tl_op *op) {
    if (tl_attrs_bool(op->attrs, "log")) return TL_JOB_LOG_SOFTMAX;
    if (tl_attrs_bool(op->attrs, "rms")) return TL_JOB_RMS_NORM;
    const char *name = strcmp(op->name, "reduce") == 0 ? tl_attrs_text(op->attrs, "op") : op->name;
    int job = TL_JOB_RMS_NORM;
    while (job > TL_JOB_SUM && strcasecmp(job_names[job], name) != 0) job--;
    return job;
}

static bool listed_dims(const tl_tensor *x, const char *text, dim_set *dims, tl_error *err) {
    int64_t numbers[TL_MAX_RANK];
    int count = 0, dim;
    if (strcasecmp(text, "all") != 0 && !tl_parse_numbers("dims", text, numbers, &count, err))
        return false;
    *dims = count ? 0 : ~(dim_set)0;
    for (int i = 0; i < count; i++) {
        if (!tl_resolve_dim(x, numbers[i], &dim, err)) return false;
        if (*dims >> dim & 1)
            return tl_fail(err, TL_E_INPUT, "list each once", "'dims' has dimension %d twice", dim);
        *dims |= (dim_set)1 << dim;
    }
    return true;
}

/* The dimensions that make up a row. */
static bool row_dims(const tl_op *op, int job, dim_set *dims, tl_error *err) {
    const tl_tensor *x = op->inputs.at[0];
    if (job < TL_JOB_CUMSUM) return listed_dims(x, tl_attrs_text(op->attrs, "dims"), dims, err);
    const bool is_norm = job >= TL_JOB_LAYER_NORM;
    const tl_attr *given = tl_attrs_find(op->attrs, is_norm ? "dims" : "dim");
    const int64_t first = !given ? -1 : is_norm ? -given->as.integer : given->as.integer;
    int dim;
    if (!tl_resolve_dim(x, first, &dim, err)) return false;
    *dims = (is_norm ? ~(dim_set)0 : 1) << dim;
    return true;
}

static bool check_inputs(const tl_op *op, int job, tl_error *err) {
    const size_t most = job >= TL_JOB_LAYER_NORM ? 3 : 1;
    if (op->inputs.count < 1 || op->inputs.count > most || op->in_place.count != 0)
        return tl_fail(err, TL_E_INPUT, "see <trueline/tensor_ops.h>", "it takes %s",
                       most == 1 ? "exactly one input" : "x, and optionally weight and bias");
    const bool needs_float = job == TL_JOB_MEAN || (job >= TL_JOB_VAR && job != TL_JOB_CUMSUM);
    for (size_t i = 0; i < op->inputs.count; i++) {
        const tl_dtype dtype = op->inputs.at[i]->dtype;
        if (!tl_dtype_is_floating(dtype) &&
            (needs_float || (!tl_dtype_is_integer(dtype) && dtype != TL_BOOL)))
            return tl_fail(err, TL_E_INPUT, "convert it to f32, f64, bf16 or f16",
                           "%s cannot take %s", job_names[job], tl_dtype_name(dtype));
        if ((dtype == TL_F64) != (op->inputs.at[0]->dtype == TL_F64))
            return tl_fail(err, TL_E_INPUT, "convert them", "all inputs must be f64 if one is");
    }
    return true;
}

static bool check_affine(const tl_op *op, dim_set dims, tl_error *err) {
    const tl_tensor *x = op->inputs.at[0];
    const int first = __builtin_ctzll(dims);
    tl_tensor row;
    if (!tl_tensor_init(&row, x->dtype, x->rank - first, x->shape + first, err)) return false;
    for (size_t i = 1; i < op->inputs.count; i++) {
        char wanted[128], given[128];
        if (!tl_tensor_same_shape(op->inputs.at[i], &row))
            return tl_fail(err, TL_E_INPUT, "give it the shape of x's last 'dims' dimensions",
                           "the %s must be shaped like %s, not %s", i == 1 ? "weight" : "bias",
                           tl_tensor_format(&row, wanted, sizeof wanted),
                           tl_tensor_format(op->inputs.at[i], given, sizeof given));
    }
    return true;
}

static tl_dtype result_dtype(int job, tl_dtype x) {
    if (job == TL_JOB_ARGMAX || job == TL_JOB_ARGMIN) return TL_I64;
    if (job == TL_JOB_ANY || job == TL_JOB_ALL) return TL_BOOL;
    return tl_dtype_is_floating(x) || job == TL_JOB_MAX || job == TL_JOB_MIN ? x : TL_I64;
}

static bool one_for_each_row(tl_tensor *out, tl_dtype dtype, const tl_tensor *x, dim_set dims,
                             bool keep, tl_error *err) {
    int64_t shape[TL_MAX_RANK];
    int rank = 0;
    for (int dim = 0; dim < x->rank; dim++)
        if (keep || !(dims >> dim & 1)) shape[rank++] = dims >> dim & 1 ? 1 : x->shape[dim];
    return tl_tensor_init(out, dtype, rank, shape, err);
}

static bool describe(const tl_op *op, tl_tensor *outputs, size_t *count, tl_error *err) {
    const int job = job_of(op);
    dim_set dims;
    if (!check_inputs(op, job, err) || !row_dims(op, job, &dims, err)) return false;
    const tl_tensor *x = op->inputs.at[0];
    for (int dim = 0; job >= TL_JOB_MAX && job <= TL_JOB_ARGMIN && dim < x->rank; dim++)
        if (dims >> dim & 1 && x->shape[dim] == 0)
            return tl_fail(err, TL_E_INPUT, "give it at least one element",
                           "dimension %d is empty, so it has no %s", dim, job_names[job]);
    const tl_dtype dtype = result_dtype(job, x->dtype);
    *count = tl_attrs_bool(op->attrs, "stats") ? 3 : 1;
    if (job < TL_JOB_CUMSUM)
        return one_for_each_row(outputs, dtype, x, dims, tl_attrs_bool(op->attrs, "keepdim"), err);
    for (size_t i = 1; i < *count; i++)
        if (!one_for_each_row(&outputs[i], dtype == TL_F64 ? TL_F64 : TL_F32, x, dims, true, err))
            return false;
    return check_affine(op, dims, err) && tl_tensor_init(outputs, dtype, x->rank, x->shape, err);
}

static void add_dims(tl_rows *rows, const tl_tensor *x, const tl_tensor *y, dim_set dims) {
    for (int dim = 0; dim < x->rank; dim++) {
        tl_walk *walk = dims >> dim & 1 ? &rows->within : &rows->across;
        int64_t *strides = walk->strides[walk->rank];
        for (int i = 0; i < walk->operands; i++)
            if (rows->tensors[i]) strides[i] = tl_broadcast_stride(rows->tensors[i], x->rank, dim);
        if (y->rank < x->rank)
            strides[TL_ROW_Y] = walk == &rows->across ? y->strides[walk->rank] : 0;
        walk->shape[walk->rank++] = x->shape[dim];
    }
}

void tl_rows_bind(const tl_op *op, tl_rows *rows) {
    *rows = (tl_rows){.job = job_of(op),
                      .is_safe = tl_attrs_bool(op->attrs, "safe"),
                      .eps = tl_attrs_float(op->attrs, "eps"),
                      .across.operands = TL_ROW_OPERANDS,
                      .within.operands = TL_ROW_BIAS + 1,
                      .tensors = {op->inputs.at[0], op->outputs.at[0]}};
    for (size_t i = 1; i < op->inputs.count; i++) rows->tensors[TL_ROW_Y + i] = op->inputs.at[i];
    for (size_t i = 1; i < op->outputs.count; i++)
        rows->tensors[TL_ROW_BIAS + i] = op->outputs.at[i];
    dim_set dims = 0;
    row_dims(op, rows->job, &dims, &(tl_error){0});
    add_dims(rows, op->inputs.at[0], op->outputs.at[0], dims);
    tl_walk_sort(&rows->across, TL_ROW_X);
    if (rows->job != TL_JOB_ARGMAX && rows->job != TL_JOB_ARGMIN)
        tl_walk_sort(&rows->within, TL_ROW_X);
    tl_walk_merge(&rows->across);
    tl_walk_merge(&rows->within);
    rows->count = tl_walk_count(&rows->across);
    rows->length = tl_walk_count(&rows->within);
    rows->divisor = (double)rows->length;
    if (rows->job == TL_JOB_VAR || rows->job == TL_JOB_STD)
        rows->divisor -= tl_attrs_float(op->attrs, "correction");
    if (rows->divisor < 0) rows->divisor = 0;
}

static const char *const x_alone[] = {"x", NULL}, *const y_alone[] = {"y", NULL};

static const tl_attr_spec reduce_attrs[] = {
    {"op", TL_ATTR_TEXT, "sum", "the reduction",
     .choices = "sum mean prod max min argmax argmin any all var std"},
    {"dims", TL_ATTR_TEXT, "all", .help = "the dimensions to reduce, such as 0,-1"},
    {"keepdim", TL_ATTR_BOOL, "false", .help = "keep them, with size 1"},
    {"correction", TL_ATTR_FLOAT, "1", .help = "var and std divide by the count less this"},
    {0}};

const tl_op_def tl_op_reduce = {
    sizeof(tl_op_def),   "reduce", "sums, extremes and moments over dimensions",
    reduce_attrs,        x_alone,  y_alone,
    .describe = describe};

static const tl_attr_spec cumsum_attrs[] = {
    {"dim", TL_ATTR_INT, "-1", .help = "the dimension to sum along"}, {0}};

const tl_op_def tl_op_cumsum = {sizeof(tl_op_def),   "cumsum", "running sums along a dimension",
                                cumsum_attrs,        x_alone,  y_alone,
                                .describe = describe};

static const tl_attr_spec softmax_attrs[] = {
    {"dim", TL_ATTR_INT, "-1", .help = "the dimension that sums to one"},
    {"log", TL_ATTR_BOOL, "false", .help = "give the logarithm"},
    {"safe", TL_ATTR_BOOL, "false", .help = "a row that is -inf throughout gives zeros, not NaN"},
    {0}};

const tl_op_def tl_op_softmax = {sizeof(tl_op_def),   "softmax", "softmax or its logarithm",
                                 softmax_attrs,       x_alone,   y_alone,
                                 .describe = describe};

static const tl_attr_spec norm_attrs[] = {
    {"dims", TL_ATTR_INT, "1", "how many of the last dimensions are normalised", .min = 1,
     .max = TL_MAX_RANK},
    {"eps", TL_ATTR_FLOAT, "1e-5", "added to the variance", .min = 0, .max = 1e30},
    {"rms", TL_ATTR_BOOL, "false", .help = "take the mean as zero"},
    {"stats", TL_ATTR_BOOL, "false", .help = "also write mean and rstd"},
    {0}};

static const tl_lookalike norm_lookalikes[] = {
    {"weight", "*weight* gamma w scale"}, {"bias", "*bias* beta b"}, {0}};

const tl_op_def tl_op_layer_norm = {.size = sizeof(tl_op_def),
                                    .name = "layer_norm",
                                    .summary = "layer or RMS normalisation",
                                    .attrs = norm_attrs,
                                    .inputs = (const char *const[]){"x", "weight", "bias", NULL},
                                    .outputs = (const char *const[]){"y", "mean", "rstd", NULL},
                                    .describe = describe,
                                    .optional_inputs = 2,
                                    .lookalikes = norm_lookalikes};
