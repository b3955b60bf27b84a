/* Version 2 of the ABI, frozen as release 06604ce published it: every table, number and function of
 * its public headers. This file compiles only while the headers keep them all. Never edit it to
 * make it compile; what a later release appends goes into a file of its own. */
#include <trueline/attention.h>
#include <trueline/attrs.h>
#include <trueline/backend.h>
#include <trueline/device.h>
#include <trueline/dlpack.h>
#include <trueline/error.h>
#include <trueline/graph.h>
#include <trueline/linear.h>
#include <trueline/model.h>
#include <trueline/mx.h>
#include <trueline/op.h>
#include <trueline/optimizer.h>
#include <trueline/pool.h>
#include <trueline/pt2.h>
#include <trueline/team.h>
#include <trueline/tensor.h>
#include <trueline/tensor_file.h>
#include <trueline/tensor_ops.h>
#include <trueline/trueline.h>
#include <trueline/workload.h>

#define HAS_TYPE(value, ...) __builtin_types_compatible_p(__typeof__(value), __VA_ARGS__)
#define DECLARE(type, member, ...) __typeof__(__VA_ARGS__) member;
#define COMPARE(type, member, ...)                                                                 \
    _Static_assert(offsetof(type, member) == offsetof(struct frozen_##type, member) &&             \
                       HAS_TYPE(((type *)0)->member, __VA_ARGS__),                                 \
                   "ABI break: " #type "." #member);

/* A struct that carries its size may grow at its end; any other may not. */
#define GROWING(type, MEMBERS)                                                                     \
    struct frozen_##type {                                                                         \
        MEMBERS(DECLARE, type)                                                                     \
    };                                                                                             \
    MEMBERS(COMPARE, type)
#define FIXED(type, MEMBERS)                                                                       \
    GROWING(type, MEMBERS)                                                                         \
    _Static_assert(sizeof(type) == sizeof(struct frozen_##type), "ABI break: size of " #type);
#define NUMBER(name, value) _Static_assert((name) == (value), "ABI break: " #name);
#define FUNCTION(name, ...) _Static_assert(HAS_TYPE(name, __VA_ARGS__), "ABI break: " #name);

/* clang-format off */
struct frozen_tl_attr {
    const char *name;
    int kind;
    union { bool boolean; int64_t integer; double real; const char *text; } as;
};
COMPARE(tl_attr, name, const char *) COMPARE(tl_attr, kind, tl_attr_kind)
COMPARE(tl_attr, as.boolean, bool) COMPARE(tl_attr, as.integer, int64_t)
COMPARE(tl_attr, as.real, double) COMPARE(tl_attr, as.text, const char *)
NUMBER(sizeof(tl_attr), sizeof(struct frozen_tl_attr))

#define MEMBERS_OF_ERROR(M, T) \
    M(T, code, tl_code) M(T, cause, char[1024]) M(T, remedy, char[256])
FIXED(tl_error, MEMBERS_OF_ERROR)

#define MEMBERS_OF_ATTR_SPEC(M, T) \
    M(T, name, const char *) M(T, kind, tl_attr_kind) M(T, initial, const char *) \
    M(T, help, const char *) M(T, choices, const char *) M(T, or_path, bool) M(T, min, double) \
    M(T, max, double)
FIXED(tl_attr_spec, MEMBERS_OF_ATTR_SPEC)

#define MEMBERS_OF_TENSOR(M, T) \
    M(T, size, size_t) M(T, device, tl_device *) M(T, data, void *) M(T, offset, int64_t) \
    M(T, dtype, tl_dtype) M(T, rank, int32_t) M(T, shape, int64_t[32]) \
    M(T, strides, int64_t[32])
GROWING(tl_tensor, MEMBERS_OF_TENSOR)

#define MEMBERS_OF_OPERANDS(M, T) \
    M(T, at, tl_tensor *const *) M(T, count, size_t)
FIXED(tl_operands, MEMBERS_OF_OPERANDS)

#define MEMBERS_OF_OP(M, T) \
    M(T, size, size_t) M(T, name, const char *) M(T, attrs, const tl_attrs *) \
    M(T, inputs, tl_operands) M(T, outputs, tl_operands) M(T, in_place, tl_operands)
GROWING(tl_op, MEMBERS_OF_OP)

#define MEMBERS_OF_OP_DEF(M, T) \
    M(T, size, size_t) M(T, name, const char *) M(T, summary, const char *) \
    M(T, attrs, const tl_attr_spec *) M(T, inputs, const char *const *) \
    M(T, outputs, const char *const *) \
    M(T, describe, bool (*)(const tl_op *, tl_tensor *, size_t *, tl_error *)) \
    M(T, status, bool (*)(const tl_op *, tl_error *))
GROWING(tl_op_def, MEMBERS_OF_OP_DEF)

#define MEMBERS_OF_DEVICE_INFO(M, T) \
    M(T, size, size_t) M(T, name, char[128]) M(T, is_gpu, bool) M(T, emulated, bool) \
    M(T, memory, int64_t) M(T, limits_from, char[32]) M(T, properties, tl_attrs *)
GROWING(tl_device_info, MEMBERS_OF_DEVICE_INFO)

#define MEMBERS_OF_CLOCKS(M, T) \
    M(T, size, size_t) M(T, core_mhz, double) M(T, memory_mhz, double) M(T, throttled, char[96])
GROWING(tl_clocks, MEMBERS_OF_CLOCKS)

#define MEMBERS_OF_BLOCK(M, T) \
    M(T, plans, tl_plan *const *) M(T, count, size_t) M(T, results, tl_operands)
FIXED(tl_block, MEMBERS_OF_BLOCK)

#define MEMBERS_OF_GRAPH_INFO(M, T) \
    M(T, size, size_t) M(T, kind, char[96]) M(T, operations, int64_t) M(T, kernels, int64_t) \
    M(T, temporary_bytes, int64_t) M(T, buffer_bytes, int64_t) M(T, breaks, int64_t) \
    M(T, first_break, char[192]) M(T, capture_seconds, double) M(T, peak_bytes, int64_t) \
    M(T, fragmentation, double)
GROWING(tl_graph_info, MEMBERS_OF_GRAPH_INFO)

#define MEMBERS_OF_CALL(M, T) \
    M(T, size, size_t) M(T, op, const tl_op *) M(T, device, tl_device *) M(T, context, void *) \
    M(T, threads, int) M(T, state, void *) M(T, kernel, char[96]) M(T, waits_for_device, bool) \
    M(T, stream, void *) M(T, predicate, const tl_tensor *)
GROWING(tl_call, MEMBERS_OF_CALL)

#define MEMBERS_OF_KERNEL(M, T) \
    M(T, size, size_t) M(T, op, const char *) M(T, prepare, bool (*)(tl_call *, tl_error *)) \
    M(T, launch, bool (*)(const tl_call *, tl_error *)) M(T, release, void (*)(tl_call *))
GROWING(tl_kernel, MEMBERS_OF_KERNEL)

#define MEMBERS_OF_VIRTUAL_MEMORY(M, T) \
    M(T, size, size_t) M(T, granularity, bool (*)(void *, int64_t *, tl_error *)) \
    M(T, reserve, bool (*)(void *, int64_t, int64_t, void **, tl_error *)) \
    M(T, unreserve, void (*)(void *, void *, int64_t)) \
    M(T, map, bool (*)(void *, void *, int64_t, void **, tl_error *)) \
    M(T, unmap, void (*)(void *, void *, int64_t, void *))
GROWING(tl_virtual_memory, MEMBERS_OF_VIRTUAL_MEMORY)

#define MEMBERS_OF_NODE(M, T) \
    M(T, size, size_t) M(T, kind, tl_node_kind) M(T, call, tl_call *) \
    M(T, launch, bool (*)(const tl_call *, tl_error *)) M(T, predicate, const tl_tensor *) \
    M(T, true_bits, uint64_t) M(T, blocks, tl_block[2])
GROWING(tl_node, MEMBERS_OF_NODE)

#define MEMBERS_OF_GRAPH_OPS(M, T) \
    M(T, size, size_t) M(T, rewrites, bool) M(T, kind, const char *(*)(void *)) \
    M(T, decides, bool (*)(void *, tl_node_kind)) \
    M(T, create, bool (*)(void *, const tl_block *, void **, tl_error *)) \
    M(T, replay, bool (*)(void *, void *, void *, tl_error *)) \
    M(T, destroy, void (*)(void *, void *))
GROWING(tl_graph_ops, MEMBERS_OF_GRAPH_OPS)

#define MEMBERS_OF_HEAP_SPAN(M, T) \
    M(T, rank, int32_t) M(T, ranks, int32_t) M(T, offset, int64_t)
FIXED(tl_heap_span, MEMBERS_OF_HEAP_SPAN)

#define MEMBERS_OF_HEAP_MOVE(M, T) \
    M(T, size, size_t) M(T, heaps, void *const *) M(T, from, tl_heap_span) \
    M(T, to, tl_heap_span) M(T, dtype, tl_dtype) M(T, bytes, int64_t)
GROWING(tl_heap_move, MEMBERS_OF_HEAP_MOVE)

#define MEMBERS_OF_HEAP_HANDLE(M, T) \
    M(T, bytes, unsigned char[128])
FIXED(tl_heap_handle, MEMBERS_OF_HEAP_HANDLE)

#define MEMBERS_OF_TEAM_OPS(M, T) \
    M(T, size, size_t) M(T, move, bool (*)(void *, void *, const tl_heap_move *, tl_error *)) \
    M(T, check, bool (*)(void *, int, tl_error *)) \
    M(T, share, bool (*)(void *, void *, tl_heap_handle *, tl_error *)) \
    M(T, open, bool (*)(void *, const tl_heap_handle *, void **, tl_error *)) \
    M(T, close, void (*)(void *, void *))
GROWING(tl_team_ops, MEMBERS_OF_TEAM_OPS)

#define MEMBERS_OF_BACKEND(M, T) \
    M(T, size, size_t) M(T, abi, uint32_t) M(T, name, const char *) M(T, summary, const char *) \
    M(T, kernels, const tl_kernel *const *) M(T, ops, const tl_op_def *const *) \
    M(T, device_count, bool (*)(int *, tl_error *)) \
    M(T, open, bool (*)(int, void **, tl_device_info *, tl_error *)) \
    M(T, close, void (*)(void *)) M(T, allocate, bool (*)(void *, int64_t, void **, tl_error *)) \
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
    M(T, read_clocks, void (*)(void *, tl_clocks *)) \
    M(T, virtual_memory, const tl_virtual_memory *) M(T, graphs, const tl_graph_ops *) \
    M(T, teams, const tl_team_ops *)
GROWING(tl_backend, MEMBERS_OF_BACKEND)

#define MEMBERS_OF_MODEL_OUTLINE(M, T) \
    M(T, size, size_t) M(T, unsupported, tl_error) M(T, flops, double) M(T, read_bytes, double) \
    M(T, weight_bytes, double) M(T, narrowest, tl_dtype) M(T, has_free_signs, bool *)
GROWING(tl_model_outline, MEMBERS_OF_MODEL_OUTLINE)

#define MEMBERS_OF_BINDING_INFO(M, T) \
    M(T, size, size_t) M(T, graph, const tl_graph_info *) M(T, operations, int64_t) \
    M(T, constant_operations, int64_t) M(T, packed_products, int64_t) \
    M(T, tensor_bytes, int64_t) M(T, peak_bytes, int64_t) M(T, weight_bytes, int64_t) \
    M(T, fragmentation, double) M(T, bind_seconds, double)
GROWING(tl_binding_info, MEMBERS_OF_BINDING_INFO)

#define MEMBERS_OF_MX_INFO(M, T) \
    M(T, name, const char *) M(T, bits, int) M(T, block_bytes, int) M(T, fraction_bits, int) \
    M(T, emax, int) M(T, max, double)
FIXED(tl_mx_info, MEMBERS_OF_MX_INFO)

#define MEMBERS_OF_OPTIMIZER_STATE(M, T) \
    M(T, name, const char *) M(T, initial, double) M(T, is_count, bool)
FIXED(tl_optimizer_state, MEMBERS_OF_OPTIMIZER_STATE)

#define MEMBERS_OF_POOL_OPTIONS(M, T) \
    M(T, size, size_t) M(T, segments, tl_segments) M(T, limit, int64_t) M(T, keeps_memory, bool)
GROWING(tl_pool_options, MEMBERS_OF_POOL_OPTIONS)

#define MEMBERS_OF_POOL_STATS(M, T) \
    M(T, size, size_t) M(T, allocated, int64_t) M(T, peak_allocated, int64_t) \
    M(T, reserved, int64_t) M(T, peak_reserved, int64_t) M(T, fragmentation, double) \
    M(T, device_allocations, int64_t) M(T, retries, int64_t)
GROWING(tl_pool_stats, MEMBERS_OF_POOL_STATS)

#define MEMBERS_OF_TEAM_SPEC(M, T) \
    M(T, size, size_t) M(T, fd, int) M(T, rank, int) M(T, heap_bytes, int64_t) \
    M(T, timeout, double)
GROWING(tl_team_spec, MEMBERS_OF_TEAM_SPEC)

#define MEMBERS_OF_COST(M, T) \
    M(T, size, size_t) M(T, bytes, double) M(T, flops, double) M(T, traffic, tl_traffic) \
    M(T, precision, tl_dtype) M(T, tensors, double) M(T, scratch, double) M(T, items, double)
GROWING(tl_cost, MEMBERS_OF_COST)

#define MEMBERS_OF_WORKLOAD(M, T) \
    M(T, size, size_t) M(T, abi, uint32_t) M(T, name, const char *) M(T, summary, const char *) \
    M(T, params, const tl_attr_spec *) M(T, axis, const char *) M(T, item, const char *) \
    M(T, plan, bool (*)(tl_attrs *, tl_cost *, tl_error *)) \
    M(T, setup, bool (*)(tl_case *, tl_error *)) \
    M(T, judge, bool (*)(tl_case *, const tl_tensor_list *, tl_verdict *, tl_error *)) \
    M(T, figures, const char *) M(T, renew, bool (*)(tl_case *, tl_error *)) \
    M(T, drift, bool (*)(tl_case *, const tl_tensor_list *, tl_verdict *, tl_error *))
GROWING(tl_workload, MEMBERS_OF_WORKLOAD)

NUMBER(TL_ATTENTION_OUT, 0) NUMBER(TL_ATTENTION_INFO, 1)
NUMBER(TL_ATTENTION_OK, 0) NUMBER(TL_ATTENTION_BAD_PAGE, 1) NUMBER(TL_ATTENTION_BAD_LENGTH, 2)
NUMBER(TL_OK, 0) NUMBER(TL_E_INPUT, 1) NUMBER(TL_E_UNSUPPORTED, 2) NUMBER(TL_E_ABSENT, 3)
NUMBER(TL_E_VERSION, 4) NUMBER(TL_E_DEVICE, 5) NUMBER(TL_E_IO, 6) NUMBER(TL_E_MEMORY, 7)
NUMBER(TL_ATTR_BOOL, 0) NUMBER(TL_ATTR_INT, 1) NUMBER(TL_ATTR_FLOAT, 2) NUMBER(TL_ATTR_TEXT, 3)
NUMBER(TL_F32, 0) NUMBER(TL_F64, 1) NUMBER(TL_C64, 2) NUMBER(TL_C128, 3) NUMBER(TL_F16, 4)
NUMBER(TL_BF16, 5) NUMBER(TL_I8, 6) NUMBER(TL_I16, 7) NUMBER(TL_I32, 8) NUMBER(TL_I64, 9)
NUMBER(TL_U8, 10) NUMBER(TL_U16, 11) NUMBER(TL_U32, 12) NUMBER(TL_U64, 13) NUMBER(TL_BOOL, 14)
NUMBER(TL_F8_E4M3, 15) NUMBER(TL_F8_E5M2, 16) NUMBER(TL_F8_E4M3FNUZ, 17)
NUMBER(TL_F8_E5M2FNUZ, 18) NUMBER(TL_F8_E8M0, 19) NUMBER(TL_F4X2, 20)
NUMBER(TL_EIGH_W, 0) NUMBER(TL_EIGH_INFO, 1) NUMBER(TL_EIGH_V, 2)
NUMBER(TL_EIGH_OK, 0) NUMBER(TL_EIGH_NOT_FINITE, 1) NUMBER(TL_EIGH_NO_CONVERGENCE, 2)
NUMBER(TL_STANCE_ALLOW_BREAKS, 0) NUMBER(TL_STANCE_FAIL_ON_BREAK, 1)
NUMBER(TL_STANCE_EAGER_ON_RECAPTURE, 2)
NUMBER(TL_NODE_KERNEL, 0) NUMBER(TL_NODE_COND, 1) NUMBER(TL_NODE_WHILE_LOOP, 2)
NUMBER(TL_DLPACK_READ_ONLY, 0) NUMBER(TL_DLPACK_WRITABLE, 1)
NUMBER(TL_LINEAR_X, 0) NUMBER(TL_LINEAR_W, 1)
NUMBER(TL_MODE_GRAPH, 0) NUMBER(TL_MODE_EAGER, 1)
NUMBER(TL_MX_BLOCK, 32) NUMBER(TL_MX_SCALE_NAN, 255)
NUMBER(TL_MX_BLOCKS, 0) NUMBER(TL_MX_SCALES, 1)
NUMBER(TL_MXFP4, 0) NUMBER(TL_MXFP6_E2M3, 1) NUMBER(TL_MXFP6_E3M2, 2) NUMBER(TL_MXFP8_E4M3, 3)
NUMBER(TL_MXFP8_E5M2, 4) NUMBER(TL_MXINT8, 5)
NUMBER(TL_MX_FLOOR, 0) NUMBER(TL_MX_CEIL, 1) NUMBER(TL_MX_RCEIL, 2) NUMBER(TL_MX_EVEN, 3)
NUMBER(TL_OPTIMIZER_GRAD_SCALE, 0) NUMBER(TL_OPTIMIZER_FOUND_INF, 1) NUMBER(TL_OPTIMIZER_LR, 2)
NUMBER(TL_OPTIMIZER_SCALARS, 3)
NUMBER(TL_OPTIMIZER_MOST_STATES, 4)
NUMBER(TL_SEGMENTS_FIXED, 0) NUMBER(TL_SEGMENTS_EXPANDABLE, 1)
NUMBER(TL_TEAM_MAX_RANKS, 64) NUMBER(TL_TEAM_SIGNALS, 16) NUMBER(TL_TEAM_ALIGNMENT, 256)
NUMBER(TL_NORM_Y, 0) NUMBER(TL_NORM_MEAN, 1) NUMBER(TL_NORM_RSTD, 2)
NUMBER(TL_GATHER_Y, 0) NUMBER(TL_GATHER_INFO, 1)
NUMBER(TL_GATHER_OK, 0) NUMBER(TL_GATHER_OUT_OF_RANGE, 1)
NUMBER(TL_TRAFFIC_COPY, 0) NUMBER(TL_TRAFFIC_READ, 1) NUMBER(TL_TRAFFIC_UPDATE, 2)

FUNCTION(tl_error_set, void(tl_error *, tl_code, const char *, const char *, ...))
FUNCTION(tl_error_prefix, void(tl_error *, const char *, ...))
FUNCTION(tl_attrs_new, tl_attrs *(void))
FUNCTION(tl_attrs_free, void(tl_attrs *))
FUNCTION(tl_attrs_set, bool(tl_attrs *, const tl_attr *, tl_error *))
FUNCTION(tl_attrs_set_bool, bool(tl_attrs *, const char *, bool, tl_error *))
FUNCTION(tl_attrs_set_int, bool(tl_attrs *, const char *, int64_t, tl_error *))
FUNCTION(tl_attrs_set_float, bool(tl_attrs *, const char *, double, tl_error *))
FUNCTION(tl_attrs_set_text, bool(tl_attrs *, const char *, const char *, tl_error *))
FUNCTION(tl_attrs_count, size_t(const tl_attrs *))
FUNCTION(tl_attrs_at, const tl_attr *(const tl_attrs *, size_t))
FUNCTION(tl_attrs_find, const tl_attr *(const tl_attrs *, const char *))
FUNCTION(tl_attrs_bool, bool(const tl_attrs *, const char *))
FUNCTION(tl_attrs_int, int64_t(const tl_attrs *, const char *))
FUNCTION(tl_attrs_float, double(const tl_attrs *, const char *))
FUNCTION(tl_attrs_text, const char *(const tl_attrs *, const char *))
FUNCTION(tl_attrs_parse, bool(tl_attrs *, const tl_attr_spec *, const char *, const char *, tl_error *))
FUNCTION(tl_attrs_complete, tl_attrs *(const tl_attrs *, const tl_attr_spec *, tl_error *))
FUNCTION(tl_attr_format, const char *(const tl_attr *, char *))
FUNCTION(tl_dtype_name, const char *(tl_dtype))
FUNCTION(tl_dtype_from_name, bool(const char *, tl_dtype *))
FUNCTION(tl_dtype_size, size_t(tl_dtype))
FUNCTION(tl_dtype_is_complex, bool(tl_dtype))
FUNCTION(tl_dtype_real, tl_dtype(tl_dtype))
FUNCTION(tl_tensor_init, bool(tl_tensor *, tl_dtype, int, const int64_t *, tl_error *))
FUNCTION(tl_tensor_allocate, bool(tl_tensor *, tl_device *, tl_error *))
FUNCTION(tl_tensor_free, void(tl_tensor *))
FUNCTION(tl_tensor_elements, int64_t(const tl_tensor *))
FUNCTION(tl_tensor_span, int64_t(const tl_tensor *))
FUNCTION(tl_tensor_is_contiguous, bool(const tl_tensor *))
FUNCTION(tl_tensor_is_dense, bool(const tl_tensor *))
FUNCTION(tl_tensor_same_shape, bool(const tl_tensor *, const tl_tensor *))
FUNCTION(tl_tensor_transpose, void(tl_tensor *, int, int))
FUNCTION(tl_tensor_batch_count, int64_t(const tl_tensor *, int))
FUNCTION(tl_tensor_batch_offset, int64_t(const tl_tensor *, int, int64_t))
FUNCTION(tl_tensor_format, const char *(const tl_tensor *, char *, size_t))
FUNCTION(tl_tensor_copy_host, bool(const tl_tensor *, const tl_tensor *, tl_error *))
FUNCTION(tl_tensor_list_new, tl_tensor_list *(void))
FUNCTION(tl_tensor_list_free, void(tl_tensor_list *))
FUNCTION(tl_tensor_list_add, tl_tensor *(tl_tensor_list *, const char *, const tl_tensor *, tl_device *, tl_error *))
FUNCTION(tl_tensor_list_count, size_t(const tl_tensor_list *))
FUNCTION(tl_tensor_list_name, const char *(const tl_tensor_list *, size_t))
FUNCTION(tl_tensor_list_at, tl_tensor *(const tl_tensor_list *, size_t))
FUNCTION(tl_tensor_list_find, tl_tensor *(const tl_tensor_list *, const char *))
FUNCTION(tl_tensor_list_add_view, tl_tensor *(tl_tensor_list *, const char *, const tl_tensor *, tl_error *))
FUNCTION(tl_tensor_list_set_metadata, bool(tl_tensor_list *, const char *, const char *, tl_error *))
FUNCTION(tl_tensor_list_metadata, const char *(const tl_tensor_list *, const char *))
FUNCTION(tl_tensor_list_metadata_key, const char *(const tl_tensor_list *, size_t))
FUNCTION(tl_op_def_at, const tl_op_def *(size_t))
FUNCTION(tl_op_def_find, const tl_op_def *(const char *, tl_error *))
FUNCTION(tl_backend_name_at, const char *(size_t))
FUNCTION(tl_backend_load, bool(const char *, const tl_backend **, tl_error *))
FUNCTION(tl_backend_device_count, bool(const tl_backend *, int *, tl_error *))
FUNCTION(tl_device_open, bool(const tl_backend *, int, tl_device **, tl_error *))
FUNCTION(tl_device_open_named, bool(const char *, tl_device **, tl_error *))
FUNCTION(tl_device_close, void(tl_device *))
FUNCTION(tl_device_describe, const tl_device_info *(const tl_device *))
FUNCTION(tl_device_is_host, bool(const tl_device *))
FUNCTION(tl_device_set_threads, void(tl_device *, int))
FUNCTION(tl_stream_create, bool(tl_device *, tl_stream **, tl_error *))
FUNCTION(tl_stream_destroy, void(tl_stream *))
FUNCTION(tl_stream_synchronize, bool(tl_stream *, tl_error *))
FUNCTION(tl_stream_copy, bool(tl_stream *, const tl_tensor *, const tl_tensor *, tl_error *))
FUNCTION(tl_plan_create, bool(tl_device *, const tl_op *, tl_plan **, tl_error *))
FUNCTION(tl_plan_destroy, void(tl_plan *))
FUNCTION(tl_plan_launch, bool(tl_plan *, tl_stream *, tl_error *))
FUNCTION(tl_plan_launch_if, bool(tl_plan *, tl_stream *, const tl_tensor *, tl_error *))
FUNCTION(tl_plan_kernel, const char *(const tl_plan *))
FUNCTION(tl_plan_waits_for_device, bool(const tl_plan *))
FUNCTION(tl_stream_run, bool(tl_stream *, const tl_op *, tl_error *))
FUNCTION(tl_event_create, bool(tl_device *, tl_event **, tl_error *))
FUNCTION(tl_event_destroy, void(tl_event *))
FUNCTION(tl_event_record, bool(tl_event *, tl_stream *, tl_error *))
FUNCTION(tl_event_elapsed, bool(tl_event *, tl_event *, double *, tl_error *))
FUNCTION(tl_device_can_flush_cache, bool(const tl_device *))
FUNCTION(tl_stream_flush_cache, bool(tl_stream *, tl_error *))
FUNCTION(tl_stream_hold, bool(tl_stream *, tl_error *))
FUNCTION(tl_stream_resume, bool(tl_stream *, tl_error *))
FUNCTION(tl_device_read_clocks, void(tl_device *, tl_clocks *))
FUNCTION(tl_plan_create_cond, bool(tl_device *, const tl_tensor *, const tl_block *, const tl_block *, tl_operands, tl_plan **, tl_error *))
FUNCTION(tl_plan_create_while_loop, bool(tl_device *, const tl_block *, const tl_block *, tl_operands, tl_plan **, tl_error *))
FUNCTION(tl_stance_from_name, bool(const char *, tl_stance *, tl_error *))
FUNCTION(tl_graph_create, bool(tl_device *, tl_stance, tl_graph **, tl_error *))
FUNCTION(tl_graph_destroy, void(tl_graph *))
FUNCTION(tl_graph_begin_capture, bool(tl_graph *, tl_stream *, tl_error *))
FUNCTION(tl_graph_end_capture, bool(tl_graph *, tl_error *))
FUNCTION(tl_stream_is_capturing, bool(const tl_stream *))
FUNCTION(tl_graph_mark_temporary, bool(tl_graph *, const tl_tensor *, tl_error *))
FUNCTION(tl_graph_replay, bool(tl_graph *, tl_stream *, tl_error *))
FUNCTION(tl_graph_reset, void(tl_graph *))
FUNCTION(tl_graph_describe, const tl_graph_info *(const tl_graph *))
FUNCTION(tl_plan_node, const tl_node *(const tl_plan *))
FUNCTION(tl_block_issue, bool(const tl_block *, void *, const tl_tensor *, tl_error *))
FUNCTION(tl_backend_entry, const tl_backend *(void))
FUNCTION(tl_dlpack_view, bool(const struct DLManagedTensor *, tl_device *, tl_tensor *, tl_error *))
FUNCTION(tl_dlpack_view_versioned, bool(const struct DLManagedTensorVersioned *, tl_dlpack_access, tl_device *, tl_tensor *, tl_error *))
FUNCTION(tl_dlpack_release, void(struct DLManagedTensor *))
FUNCTION(tl_dlpack_release_versioned, void(struct DLManagedTensorVersioned *))
FUNCTION(tl_dlpack_export, struct DLManagedTensor *(const tl_tensor *, void(*)(void *), void *, tl_error *))
FUNCTION(tl_dlpack_export_versioned, struct DLManagedTensorVersioned *(const tl_tensor *, tl_dlpack_access, void(*)(void *), void *, tl_error *))
FUNCTION(tl_model_load, bool(const char *, tl_model **, tl_error *))
FUNCTION(tl_model_free, void(tl_model *))
FUNCTION(tl_model_unsupported_at, const char *(const tl_model *, size_t))
FUNCTION(tl_model_input_count, size_t(const tl_model *))
FUNCTION(tl_model_output_count, size_t(const tl_model *))
FUNCTION(tl_model_input_name, const char *(const tl_model *, size_t))
FUNCTION(tl_model_output_name, const char *(const tl_model *, size_t))
FUNCTION(tl_model_has_state, bool(const tl_model *))
FUNCTION(tl_model_describe_inputs, bool(const tl_model *, const int64_t *, size_t, tl_tensor *, tl_error *))
FUNCTION(tl_model_describe, bool(tl_model *, tl_operands, tl_tensor *, tl_model_outline *, tl_error *))
FUNCTION(tl_session_create, bool(tl_model *, tl_device *, tl_mode, tl_stance, tl_session **, tl_error *))
FUNCTION(tl_session_destroy, void(tl_session *))
FUNCTION(tl_session_reset, bool(tl_session *, tl_stream *, tl_error *))
FUNCTION(tl_session_bind, bool(tl_session *, tl_stream *, tl_operands, tl_binding **, tl_error *))
FUNCTION(tl_binding_input, const tl_tensor *(const tl_binding *, size_t))
FUNCTION(tl_binding_output, const tl_tensor *(const tl_binding *, size_t))
FUNCTION(tl_binding_launch, bool(tl_binding *, tl_stream *, tl_error *))
FUNCTION(tl_binding_check, bool(tl_binding *, tl_stream *, tl_error *))
FUNCTION(tl_session_run, bool(tl_session *, tl_stream *, tl_operands, tl_binding **, tl_error *))
FUNCTION(tl_binding_describe, const tl_binding_info *(const tl_binding *))
FUNCTION(tl_mx_format_info, const tl_mx_info *(tl_mx_format))
FUNCTION(tl_mx_rule_name, const char *(tl_mx_rule))
FUNCTION(tl_mx_format_from_name, bool(const char *, tl_mx_format *))
FUNCTION(tl_mx_rule_from_name, bool(const char *, tl_mx_rule *))
FUNCTION(tl_mx_code_at, int(tl_mx_format, const uint8_t *, int))
FUNCTION(tl_mx_element_value, float(tl_mx_format, int))
FUNCTION(tl_mx_scale_value, float(uint8_t))
FUNCTION(tl_mx_describe, bool(const tl_tensor *, tl_mx_format, tl_tensor *, tl_tensor *, tl_error *))
FUNCTION(tl_mx_check, bool(const tl_tensor *, const tl_tensor *, tl_mx_format, int64_t, tl_error *))
FUNCTION(tl_optimizer_states, bool(const char *, const tl_attrs *, tl_optimizer_state *, size_t *, tl_error *))
FUNCTION(tl_pool_create, bool(tl_device *, const tl_pool_options *, tl_pool **, tl_error *))
FUNCTION(tl_pool_destroy, void(tl_pool *))
FUNCTION(tl_pool_allocate, bool(tl_pool *, tl_stream *, tl_tensor *, tl_error *))
FUNCTION(tl_pool_free, bool(tl_pool *, tl_tensor *, tl_error *))
FUNCTION(tl_pool_free_after, bool(tl_pool *, tl_tensor *, tl_stream *const *, size_t, tl_error *))
FUNCTION(tl_pool_trim, bool(tl_pool *, tl_error *))
FUNCTION(tl_pool_read_stats, void(tl_pool *, tl_pool_stats *))
FUNCTION(tl_pool_reset_peaks, void(tl_pool *))
FUNCTION(tl_pt2_open, bool(const char *, tl_pt2 **, tl_error *))
FUNCTION(tl_pt2_close, void(tl_pt2 *))
FUNCTION(tl_pt2_model_count, size_t(const tl_pt2 *))
FUNCTION(tl_pt2_model_at, tl_pt2_model *(const tl_pt2 *, size_t))
FUNCTION(tl_pt2_model_name, const char *(const tl_pt2_model *))
FUNCTION(tl_pt2_model_find, tl_pt2_model *(const tl_pt2 *, const char *, tl_error *))
FUNCTION(tl_pt2_graph, struct json_object *(const tl_pt2_model *))
FUNCTION(tl_pt2_tensor_count, size_t(const tl_pt2_model *))
FUNCTION(tl_pt2_tensor_name, const char *(const tl_pt2_model *, size_t))
FUNCTION(tl_pt2_tensor_describe, bool(const tl_pt2_model *, const char *, tl_tensor *, tl_error *))
FUNCTION(tl_pt2_tensor_load, bool(tl_pt2_model *, const char *, tl_tensor *, tl_error *))
FUNCTION(tl_pt2_dtype, bool(int64_t, tl_dtype *, tl_error *))
FUNCTION(tl_pt2_dtype_number, int(tl_dtype))
FUNCTION(tl_team_create, bool(int, int *, tl_error *))
FUNCTION(tl_team_check_device, bool(const tl_device *, int, tl_error *))
FUNCTION(tl_team_join, bool(tl_device *, const tl_team_spec *, tl_team **, tl_error *))
FUNCTION(tl_team_leave, void(tl_team *))
FUNCTION(tl_team_rank, int(const tl_team *))
FUNCTION(tl_team_ranks, int(const tl_team *))
FUNCTION(tl_team_allocate, bool(tl_team *, tl_tensor *, tl_error *))
FUNCTION(tl_team_put, bool(tl_team *, tl_stream *, int, const tl_tensor *, const tl_tensor *, tl_error *))
FUNCTION(tl_team_get, bool(tl_team *, tl_stream *, int, const tl_tensor *, const tl_tensor *, tl_error *))
FUNCTION(tl_team_signal, bool(tl_team *, tl_stream *, int, int, uint64_t, tl_error *))
FUNCTION(tl_team_wait, bool(tl_team *, int, uint64_t, tl_error *))
FUNCTION(tl_team_barrier, bool(tl_team *, tl_stream *, tl_error *))
FUNCTION(tl_team_records, bool(int, int, char *, size_t, tl_error *))
FUNCTION(tl_team_check, bool(int, bool, tl_error *))
FUNCTION(tl_tensor_file_read, bool(const char *, tl_tensor_list **, tl_error *))
FUNCTION(tl_tensor_file_describe, bool(const char *, const char *, tl_tensor *, tl_error *))
FUNCTION(tl_tensor_file_pick, tl_tensor *(const tl_tensor_list *, const char *, const char *, tl_error *))
FUNCTION(tl_tensor_file_check_name, bool(const char *, size_t, tl_error *))
FUNCTION(tl_tensor_file_write, bool(const char *, const tl_tensor_list *, tl_error *))
FUNCTION(tl_version, const char *(void))
FUNCTION(tl_case_params, const tl_attrs *(const tl_case *))
FUNCTION(tl_case_seed, uint64_t(const tl_case *))
FUNCTION(tl_case_input, tl_tensor *(tl_case *, const char *, const tl_tensor *, tl_error *))
FUNCTION(tl_case_output, tl_tensor *(tl_case *, const char *, const tl_tensor *, tl_error *))
FUNCTION(tl_case_private, tl_tensor *(tl_case *, const char *, const tl_tensor *, tl_error *))
FUNCTION(tl_case_state, tl_tensor *(tl_case *, const char *, const tl_tensor *, tl_error *))
FUNCTION(tl_case_find, tl_tensor *(const tl_case *, const char *))
FUNCTION(tl_case_step, bool(tl_case *, const tl_op *, tl_error *))
FUNCTION(tl_case_temporary, tl_tensor *(tl_case *, const char *, const tl_tensor *, tl_error *))
FUNCTION(tl_case_begin_cond, bool(tl_case *, tl_tensor *, tl_operands, tl_error *))
FUNCTION(tl_case_begin_while_loop, bool(tl_case *, tl_operands, tl_error *))
FUNCTION(tl_case_end_block, bool(tl_case *, tl_operands, tl_error *))
FUNCTION(tl_case_capture, bool(tl_case *, const char *, tl_error *))
FUNCTION(tl_case_series, void(tl_case *, int, int64_t))
FUNCTION(tl_case_call, int(const tl_case *))
FUNCTION(tl_verdict_measure, void(tl_verdict *, const char *, double, double, const char *))
FUNCTION(tl_verdict_wrong, void(tl_verdict *, const char *, ...))
FUNCTION(tl_workload_entry, const tl_workload *const *(void))
    /* clang-format on */
