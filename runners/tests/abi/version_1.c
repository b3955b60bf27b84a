/* Version 1 of the plug-in ABI, frozen. This file compiles only while the headers keep every
 * layout, number and signature that a module built against version 1 relies on. Never edit it to
 * make it compile; what a later version appends goes into a file of its own. */
#include <trueline/backend.h>
#include <trueline/workload.h>

#define HAS_TYPE(value, ...) __builtin_types_compatible_p(__typeof__(value), __VA_ARGS__)
#define DECLARE(type, member, ...) __typeof__(__VA_ARGS__) member;
#define COMPARE(type, member, ...)                                                                 \
    _Static_assert(offsetof(type, member) == offsetof(struct v1_##type, member) &&                 \
                       HAS_TYPE(((type *)0)->member, __VA_ARGS__),                                 \
                   "ABI break: " #type "." #member);

/* A struct that carries its size may grow at its end; any other may not. */
#define GROWING(type, MEMBERS)                                                                     \
    struct v1_##type {                                                                             \
        MEMBERS(DECLARE, type)                                                                     \
    };                                                                                             \
    MEMBERS(COMPARE, type)
#define FIXED(type, MEMBERS)                                                                       \
    GROWING(type, MEMBERS)                                                                         \
    _Static_assert(sizeof(type) == sizeof(struct v1_##type), "ABI break: size of " #type);
#define NUMBER(name, value) _Static_assert((name) == (value), "ABI break: " #name);
#define FUNCTION(name, ...) _Static_assert(HAS_TYPE(name, __VA_ARGS__), "ABI break: " #name);

/* clang-format off */
#define ERROR(M, T) M(T, code, tl_code) M(T, cause, char[1024]) M(T, remedy, char[256])
FIXED(tl_error, ERROR)

#define TENSOR(M, T) \
    M(T, size, size_t) M(T, device, tl_device *) M(T, data, void *) M(T, offset, int64_t) \
    M(T, dtype, tl_dtype) M(T, rank, int32_t) M(T, shape, int64_t[32]) M(T, strides, int64_t[32])
GROWING(tl_tensor, TENSOR)

#define ATTR_SPEC(M, T) \
    M(T, name, const char *) M(T, kind, tl_attr_kind) M(T, initial, const char *) \
    M(T, help, const char *) M(T, choices, const char *) M(T, or_path, bool) \
    M(T, min, double) M(T, max, double)
FIXED(tl_attr_spec, ATTR_SPEC)

struct v1_tl_attr {
    const char *name;
    int kind;
    union { bool boolean; int64_t integer; double real; const char *text; } as;
};
COMPARE(tl_attr, name, const char *) COMPARE(tl_attr, kind, tl_attr_kind)
COMPARE(tl_attr, as.boolean, bool) COMPARE(tl_attr, as.integer, int64_t)
COMPARE(tl_attr, as.real, double) COMPARE(tl_attr, as.text, const char *)
NUMBER(sizeof(tl_attr), sizeof(struct v1_tl_attr))

#define OPERANDS(M, T) M(T, at, tl_tensor *const *) M(T, count, size_t)
FIXED(tl_operands, OPERANDS)

#define OP(M, T) \
    M(T, size, size_t) M(T, name, const char *) M(T, attrs, const tl_attrs *) \
    M(T, inputs, tl_operands) M(T, outputs, tl_operands) M(T, in_place, tl_operands)
GROWING(tl_op, OP)

#define OP_DEF(M, T) \
    M(T, size, size_t) M(T, name, const char *) M(T, summary, const char *) \
    M(T, attrs, const tl_attr_spec *) \
    M(T, inputs, const char *const *) M(T, outputs, const char *const *) \
    M(T, describe, bool (*)(const tl_op *, tl_tensor *, size_t *, tl_error *)) \
    M(T, status, bool (*)(const tl_op *, tl_error *))
GROWING(tl_op_def, OP_DEF)

#define DEVICE_INFO(M, T) \
    M(T, size, size_t) M(T, name, char[128]) M(T, is_gpu, bool) M(T, emulated, bool) \
    M(T, memory, int64_t) M(T, limits_from, char[32]) M(T, properties, tl_attrs *)
GROWING(tl_device_info, DEVICE_INFO)

#define CLOCKS(M, T) \
    M(T, size, size_t) M(T, core_mhz, double) M(T, memory_mhz, double) M(T, throttled, char[96])
GROWING(tl_clocks, CLOCKS)

#define CALL(M, T) \
    M(T, size, size_t) M(T, op, const tl_op *) M(T, device, tl_device *) M(T, context, void *) \
    M(T, threads, int) M(T, state, void *) M(T, kernel, char[96]) M(T, waits_for_device, bool) \
    M(T, stream, void *) M(T, predicate, const tl_tensor *)
GROWING(tl_call, CALL)

#define KERNEL(M, T) \
    M(T, size, size_t) M(T, op, const char *) M(T, prepare, bool (*)(tl_call *, tl_error *)) \
    M(T, launch, bool (*)(const tl_call *, tl_error *)) M(T, release, void (*)(tl_call *))
GROWING(tl_kernel, KERNEL)

#define BACKEND(M, T) \
    M(T, size, size_t) M(T, abi, uint32_t) M(T, name, const char *) M(T, summary, const char *) \
    M(T, kernels, const tl_kernel *const *) M(T, ops, const tl_op_def *const *) \
    M(T, device_count, bool (*)(int *, tl_error *)) \
    M(T, open, bool (*)(int, void **, tl_device_info *, tl_error *)) \
    M(T, close, void (*)(void *)) \
    M(T, allocate, bool (*)(void *, int64_t, void **, tl_error *)) \
    M(T, release, void (*)(void *, void *)) \
    M(T, upload, bool (*)(void *, void *, void *, int64_t, const void *, int64_t, tl_error *)) \
    M(T, download, bool (*)(void *, void *, void *, void *, int64_t, int64_t, tl_error *)) \
    M(T, stream_create, bool (*)(void *, void **, tl_error *)) \
    M(T, stream_destroy, void (*)(void *, void *)) \
    M(T, stream_synchronize, bool (*)(void *, void *, tl_error *)) \
    M(T, event_create, bool (*)(void *, void **, tl_error *)) \
    M(T, event_destroy, void (*)(void *, void *)) \
    M(T, event_record, bool (*)(void *, void *, void *, tl_error *)) \
    M(T, event_elapsed, bool (*)(void *, void *, void *, double *, tl_error *)) \
    M(T, flush_cache, bool (*)(void *, void *, tl_error *)) \
    M(T, hold, bool (*)(void *, void *, tl_error *)) \
    M(T, resume, bool (*)(void *, void *, tl_error *)) \
    M(T, read_clocks, void (*)(void *, tl_clocks *))
GROWING(tl_backend, BACKEND)

#define COST(M, T) \
    M(T, size, size_t) M(T, bytes, double) M(T, flops, double) M(T, traffic, tl_traffic) \
    M(T, precision, tl_dtype) M(T, tensors, double) M(T, scratch, double) M(T, items, double)
GROWING(tl_cost, COST)

#define WORKLOAD(M, T) \
    M(T, size, size_t) M(T, abi, uint32_t) M(T, name, const char *) M(T, summary, const char *) \
    M(T, params, const tl_attr_spec *) M(T, axis, const char *) M(T, item, const char *) \
    M(T, plan, bool (*)(tl_attrs *, tl_cost *, tl_error *)) \
    M(T, setup, bool (*)(tl_case *, tl_error *)) \
    M(T, judge, bool (*)(tl_case *, const tl_tensor_list *, tl_verdict *, tl_error *)) \
    M(T, figures, const char *)
GROWING(tl_workload, WORKLOAD)

NUMBER(TL_OK, 0) NUMBER(TL_E_INPUT, 1) NUMBER(TL_E_UNSUPPORTED, 2) NUMBER(TL_E_ABSENT, 3)
NUMBER(TL_E_VERSION, 4) NUMBER(TL_E_DEVICE, 5) NUMBER(TL_E_IO, 6) NUMBER(TL_E_MEMORY, 7)
NUMBER(TL_F32, 0) NUMBER(TL_F64, 1) NUMBER(TL_C64, 2) NUMBER(TL_C128, 3) NUMBER(TL_F16, 4)
NUMBER(TL_BF16, 5) NUMBER(TL_I8, 6) NUMBER(TL_I16, 7) NUMBER(TL_I32, 8) NUMBER(TL_I64, 9)
NUMBER(TL_U8, 10) NUMBER(TL_U16, 11) NUMBER(TL_U32, 12) NUMBER(TL_U64, 13) NUMBER(TL_BOOL, 14)
NUMBER(TL_ATTR_BOOL, 0) NUMBER(TL_ATTR_INT, 1) NUMBER(TL_ATTR_FLOAT, 2) NUMBER(TL_ATTR_TEXT, 3)
NUMBER(TL_TRAFFIC_COPY, 0) NUMBER(TL_TRAFFIC_READ, 1) NUMBER(TL_TRAFFIC_UPDATE, 2)
NUMBER(TL_EIGH_W, 0) NUMBER(TL_EIGH_INFO, 1) NUMBER(TL_EIGH_V, 2)
NUMBER(TL_EIGH_OK, 0) NUMBER(TL_EIGH_NOT_FINITE, 1) NUMBER(TL_EIGH_NO_CONVERGENCE, 2)

FUNCTION(tl_backend_entry, const tl_backend *(void))
FUNCTION(tl_workload_entry, const tl_workload *const *(void))
FUNCTION(tl_error_set, void(tl_error *, tl_code, const char *, const char *, ...))
FUNCTION(tl_error_prefix, void(tl_error *, const char *, ...))
FUNCTION(tl_attrs_new, tl_attrs *(void))
FUNCTION(tl_attrs_free, void(tl_attrs *))
FUNCTION(tl_attrs_set, bool(tl_attrs *, const tl_attr *, tl_error *))
FUNCTION(tl_attrs_set_bool, bool(tl_attrs *, const char *, bool, tl_error *))
FUNCTION(tl_attrs_set_int, bool(tl_attrs *, const char *, int64_t, tl_error *))
FUNCTION(tl_attrs_set_float, bool(tl_attrs *, const char *, double, tl_error *))
FUNCTION(tl_attrs_set_text, bool(tl_attrs *, const char *, const char *, tl_error *))
FUNCTION(tl_attrs_find, const tl_attr *(const tl_attrs *, const char *))
FUNCTION(tl_attrs_bool, bool(const tl_attrs *, const char *))
FUNCTION(tl_attrs_int, int64_t(const tl_attrs *, const char *))
FUNCTION(tl_attrs_float, double(const tl_attrs *, const char *))
FUNCTION(tl_attrs_text, const char *(const tl_attrs *, const char *))
FUNCTION(tl_dtype_size, size_t(tl_dtype))
FUNCTION(tl_tensor_init, bool(tl_tensor *, tl_dtype, int, const int64_t *, tl_error *))
FUNCTION(tl_tensor_allocate, bool(tl_tensor *, tl_device *, tl_error *))
FUNCTION(tl_tensor_free, void(tl_tensor *))
FUNCTION(tl_tensor_elements, int64_t(const tl_tensor *))
FUNCTION(tl_tensor_is_contiguous, bool(const tl_tensor *))
FUNCTION(tl_tensor_batch_count, int64_t(const tl_tensor *, int))
FUNCTION(tl_tensor_batch_offset, int64_t(const tl_tensor *, int, int64_t))
FUNCTION(tl_tensor_list_find, tl_tensor *(const tl_tensor_list *, const char *))
FUNCTION(tl_op_def_find, const tl_op_def *(const char *, tl_error *))
FUNCTION(tl_case_params, const tl_attrs *(const tl_case *))
FUNCTION(tl_case_seed, uint64_t(const tl_case *))
FUNCTION(tl_case_input, tl_tensor *(tl_case *, const char *, const tl_tensor *, tl_error *))
FUNCTION(tl_case_output, tl_tensor *(tl_case *, const char *, const tl_tensor *, tl_error *))
FUNCTION(tl_case_private, tl_tensor *(tl_case *, const char *, const tl_tensor *, tl_error *))
FUNCTION(tl_case_state, tl_tensor *(tl_case *, const char *, const tl_tensor *, tl_error *))
FUNCTION(tl_case_find, tl_tensor *(const tl_case *, const char *))
FUNCTION(tl_case_step, bool(tl_case *, const tl_op *, tl_error *))
FUNCTION(tl_verdict_measure, void(tl_verdict *, const char *, double, double, const char *))
FUNCTION(tl_verdict_wrong, void(tl_verdict *, const char *, ...))
    /* clang-format on */
