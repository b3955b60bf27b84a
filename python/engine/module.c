/* trueline._engine: runs one operation of the cpu back end on arrays that DLPack lends.
 *
 * The arrays' own library allocates the outputs, so this module owns no memory that outlives a
 * call. The GIL is held except while the kernel runs, and guards the one device. */
#include <Python.h>

#include "engine/graph/extent.h"
#include <assert.h>
#include <trueline/dlpack.h>
#include <trueline/trueline.h>

enum { MOST_INPUTS = 2, MOST_OUTPUTS = 3, MOST_OPERANDS = MOST_INPUTS + MOST_OUTPUTS };
enum { MOST_THREADS = 4096 };

/* The members of _arrays.Library. */
enum { LIBRARY_LEND, LIBRARY_LEND_WRITABLE, LIBRARY_EMPTY, LIBRARY_DTYPES };

static const char plain_capsule[] = "dltensor", versioned_capsule[] = "dltensor_versioned";

/* A false result below means that `err` is filled, or else that a Python exception is set. */
typedef struct call {
    PyObject *library;
    const tl_op_def *def;
    tl_op op;
    tl_attrs *attrs;
    size_t count; /* The operands so far. The inputs come first. */
    tl_tensor tensors[MOST_OPERANDS], *operands[MOST_OPERANDS];
    PyObject *capsules[MOST_OPERANDS];
    tl_tensor *info; /* Only the operation's status reads this output, so it is no array. */
    PyObject *results;
    tl_error err;
} call;

static void raise_error(const tl_error *err) {
    PyObject *type = PyExc_RuntimeError;
    if (err->code == TL_E_INPUT || err->code == TL_E_UNSUPPORTED) type = PyExc_ValueError;
    if (err->code == TL_E_MEMORY) type = PyExc_MemoryError;
    PyErr_Format(type, "%s%s%s", err->cause, err->remedy[0] ? "; " : "", err->remedy);
}

/* The capsule is never consumed, so its library gets the memory back when it is dropped. */
static bool borrow(call *c, PyObject *array, tl_dlpack_access access) {
    const int member = access == TL_DLPACK_WRITABLE ? LIBRARY_LEND_WRITABLE : LIBRARY_LEND;
    PyObject *lend = PyTuple_GetItem(c->library, member);
    PyObject *capsule = PyObject_CallFunctionObjArgs(lend, array, NULL);
    if (!capsule) return false;
    tl_tensor *view = &c->tensors[c->count];
    c->capsules[c->count++] = capsule;
    if (PyCapsule_IsValid(capsule, versioned_capsule))
        return tl_dlpack_view_versioned(PyCapsule_GetPointer(capsule, versioned_capsule), access,
                                        NULL, view, &c->err);
    const struct DLManagedTensor *plain = PyCapsule_GetPointer(capsule, plain_capsule);
    return plain && tl_dlpack_view(plain, NULL, view, &c->err);
}

static bool borrow_inputs(call *c, PyObject *inputs) {
    const Py_ssize_t count = PyTuple_Size(inputs);
    if (count > MOST_INPUTS) return tl_fail(&c->err, TL_E_INPUT, "", "too many inputs");
    for (Py_ssize_t i = 0; i < count; i++)
        if (!borrow(c, PyTuple_GetItem(inputs, i), TL_DLPACK_READ_ONLY)) return false;
    c->op.inputs = (tl_operands){c->operands, c->count};
    return true;
}

/* Values pass as text, so that they are read and refused as the command's are. */
static bool read_attrs(call *c, PyObject *given) {
    PyObject *key, *value;
    Py_ssize_t position = 0;
    while (PyDict_Next(given, &position, &key, &value)) {
        const char *name, *text;
        PyObject *shown = PyObject_Str(value);
        if (!shown) return false;
        const bool ok = PyArg_Parse(key, "s", &name) && PyArg_Parse(shown, "s", &text) &&
                        tl_attrs_parse(c->attrs, c->def->attrs, name, text, &c->err);
        Py_DECREF(shown);
        if (!ok) return false;
    }
    return true;
}

static PyObject *shape_of(const tl_tensor *tensor) {
    PyObject *shape = PyTuple_New(tensor->rank);
    for (int dim = 0; shape && dim < tensor->rank; dim++) {
        PyObject *size = PyLong_FromLongLong(tensor->shape[dim]);
        if (!size || PyTuple_SetItem(shape, dim, size) != 0) Py_CLEAR(shape);
    }
    return shape;
}

static bool add_result(call *c, PyObject *array) {
    return PyList_Append(c->results, array) == 0 && borrow(c, array, TL_DLPACK_WRITABLE);
}

static bool add_array(call *c, const tl_tensor *wanted) {
    const char *dtype_name = tl_dtype_name(wanted->dtype);
    PyObject *dtypes = PyTuple_GetItem(c->library, LIBRARY_DTYPES);
    PyObject *dtype = PyDict_GetItemString(dtypes, dtype_name);
    if (!dtype)
        return tl_fail(&c->err, TL_E_INPUT, "ask for another, or pass PyTorch tensors",
                       "NumPy has no dtype %s", dtype_name);
    PyObject *shape = shape_of(wanted);
    if (!shape) return false;
    PyObject *empty = PyTuple_GetItem(c->library, LIBRARY_EMPTY);
    PyObject *array = PyObject_CallFunctionObjArgs(empty, shape, dtype, NULL);
    Py_DECREF(shape);
    if (!array) return false;
    const bool ok = add_result(c, array);
    Py_DECREF(array);
    return ok;
}

static bool add_info(call *c, const tl_tensor *wanted) {
    c->info = &c->tensors[c->count];
    *c->info = *wanted;
    c->capsules[c->count++] = NULL;
    return tl_tensor_allocate(c->info, NULL, &c->err);
}

static bool make_outputs(call *c) {
    size_t count = 0;
    while (c->def->outputs[count]) count++;
    if (count > MOST_OUTPUTS) return tl_fail(&c->err, TL_E_INPUT, "", "too many outputs");
    tl_tensor wanted[MOST_OUTPUTS];
    if (!c->def->describe(&c->op, wanted, &count, &c->err)) return false;
    c->op.outputs = (tl_operands){c->operands + c->count, count};
    for (size_t i = 0; i < count; i++) {
        const bool is_info = strcmp(c->def->outputs[i], "info") == 0;
        if (!(is_info ? add_info(c, &wanted[i]) : add_array(c, &wanted[i]))) return false;
    }
    return true;
}

/* Makes the caller's array the one output. The plan checks its shape and dtype. */
static bool take_output(call *c, PyObject *array) {
    c->op.outputs = (tl_operands){c->operands + c->count, 1};
    if (!add_result(c, array)) return false;
    for (size_t i = 0; i < c->op.inputs.count; i++)
        if (tl_extents_overlap(tl_extent_of(c->op.inputs.at[i]), tl_extent_of(c->op.outputs.at[0])))
            return tl_fail(&c->err, TL_E_INPUT, "give it memory of its own",
                           "'out' overlaps an input");
    return true;
}

static bool check_status(call *c) {
    if (!c->def->status || c->def->status(&c->op, &c->err)) return true;
    c->err.remedy[0] = '\0'; /* It speaks of outputs that the caller does not get. */
    return false;
}

static bool launch(call *c, int threads) {
    static tl_device *device;
    if (threads < 1 || threads > MOST_THREADS)
        return tl_fail(&c->err, TL_E_INPUT, "", "'threads' must be from 1 to %d, not %d",
                       MOST_THREADS, threads);
    if (!device && !tl_device_open_named("cpu", &device, &c->err)) return false;
    tl_device_set_threads(device, threads);
    tl_stream *stream = NULL;
    tl_plan *plan = NULL;
    bool ok = tl_stream_create(device, &stream, &c->err) &&
              tl_plan_create(device, &c->op, &plan, &c->err);
    if (ok) {
        PyThreadState *thread = PyEval_SaveThread();
        ok = tl_plan_launch(plan, stream, &c->err) && tl_stream_synchronize(stream, &c->err) &&
             check_status(c);
        PyEval_RestoreThread(thread);
    }
    tl_plan_destroy(plan);
    tl_stream_destroy(stream);
    return ok;
}

static bool begin_call(call *c, const char *name) {
    for (size_t i = 0; i < MOST_OPERANDS; i++) c->operands[i] = &c->tensors[i];
    c->results = PyList_New(0);
    if (!c->results) return false;
    c->attrs = tl_attrs_new();
    if (!c->attrs) return tl_fail_memory(&c->err);
    c->op = (tl_op){.size = sizeof c->op, .name = name, .attrs = c->attrs};
    c->def = tl_op_def_find(name, &c->err);
    return c->def != NULL;
}

static void end_call(call *c) {
    assert(c->count <= MOST_OPERANDS);
    for (size_t i = 0; i < c->count; i++) Py_XDECREF(c->capsules[i]);
    tl_tensor_free(c->info);
    tl_attrs_free(c->attrs);
}

static PyObject *run(PyObject *module, PyObject *args) {
    (void)module;
    call c = {0};
    const char *name;
    PyObject *inputs, *attrs, *out = Py_None;
    int threads;
    if (!PyArg_ParseTuple(args, "sO!O!O!i|O", &name, &PyTuple_Type, &c.library, &PyTuple_Type,
                          &inputs, &PyDict_Type, &attrs, &threads, &out))
        return NULL;
    const bool ok = begin_call(&c, name) && read_attrs(&c, attrs) && borrow_inputs(&c, inputs) &&
                    (out == Py_None ? make_outputs(&c) : take_output(&c, out)) &&
                    launch(&c, threads);
    end_call(&c);
    if (ok) return c.results;
    Py_XDECREF(c.results);
    if (!PyErr_Occurred()) raise_error(&c.err);
    return NULL;
}

static PyMethodDef functions[] = {
    {"run", run, METH_VARARGS,
     "run($module, operation, library, inputs, attrs, threads, out=None, /)\n--\n\n"
     "Runs an operation, and returns its outputs: new arrays of the library, or else `out`."},
    {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "trueline._engine", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__engine(void) {
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", tl_version()) != 0)
        Py_CLEAR(module);
    return module;
}
