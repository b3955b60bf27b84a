/* A simulated GPU for the stand-ins of vendors' libraries. It is as awkward as the vendors' rules
 * allow, so that code which works here relies on nothing more:
 *
 * 1. Queued work runs only when the host waits for it, or the queue is full.
 * 2. On an unordered stream, the commands between two barriers run backwards.
 * 3. The host cannot touch a device address. New memory holds rubbish.
 * 4. An object is used only with its own context, and is not destroyed under queued work.
 *
 * CUDA's kernels run on the interpreter in ../ptx, and the others' on PoCL, from SPIR-V.
 * Everything here is called between sim_begin and sim_end. */
#ifndef TL_GPU_TESTING_SIM_H
#define TL_GPU_TESTING_SIM_H

#include "engine/backends/gpu/driver.h"
#include "engine/backends/gpu/testing/core/control.h"

/* Each stand-in has a table of the vendor's codes for these. */
typedef enum sim_status {
    SIM_OK,
    SIM_FAULT, /* Asked for by sim_fail_call. */
    SIM_INVALID_VALUE,
    SIM_INVALID_HANDLE,
    SIM_NOT_INITIALIZED,
    SIM_NO_DEVICE,
    SIM_INVALID_DEVICE,
    SIM_NO_CONTEXT,
    SIM_NOT_READY,
    SIM_OUT_OF_MEMORY,
    SIM_BAD_IMAGE,
    SIM_NO_BINARY,
    SIM_NOT_FOUND,
    SIM_BAD_LAUNCH,
    SIM_OCCUPIED,
    SIM_STATUS_COUNT
} sim_status;

enum { SIM_DEVICES = 2, SIM_COMPUTE_UNITS = 2, SIM_GROUP_SIZE = 1024, SIM_CACHE = 1 << 20 };
#define SIM_MEMORY ((size_t)2 << 30)

/* Device 1 is the slower one, and is throttled by its power cap and its temperature. */
#define SIM_WATTS(device) ((device) ? 150 : 300) /* Its energy is that times tl_now(). */
#define SIM_LIMIT_WATTS(device) ((device) ? 200 : 350)
#define SIM_CORE_MHZ(device) ((device) ? 900 : 1500)
#define SIM_MEMORY_MHZ(device) ((device) ? 800 : 1200)
#define SIM_PCI_FORMAT "FFFF:%02X:00.0" /* No real device is there. */

/* Calls. One runs at a time. */

bool sim_begin(const char *function); /* True if this call is to fail. */
sim_status sim_end(sim_status status);
#define SIM_CALL(work) sim_end(sim_begin(__func__) ? SIM_FAULT : (work))
#define SIM_CALL_ANYWAY(work) (sim_begin(__func__), sim_end(work))

#define SIM_TRY(work)                                                                              \
    do {                                                                                           \
        const sim_status tried = (work);                                                           \
        if (tried != SIM_OK) return tried;                                                         \
    } while (0)

void sim_report(const char *format, ...) TL_PRINTF(1, 2);
#define sim_violation(status, ...) (sim_report(__VA_ARGS__), (status))
void sim_die(const char *format, ...) TL_PRINTF(1, 2) __attribute__((noreturn));
void *sim_must_have(void *memory) __attribute__((returns_nonnull)); /* Dies on NULL. */

void sim_wait_for_other_calls(void); /* Lets them in, until one has ended. */
bool sim_device_lost(void);
double sim_seconds(void);

/* Objects. A handle is the address of a struct that begins with a sim_object. */

typedef struct sim_context {
    int device;
} sim_context;

typedef enum sim_kind {
    SIM_ALLOCATION,
    SIM_STREAM,
    SIM_EVENT,
    SIM_EVENT_POOL,
    SIM_MODULE,
    SIM_FUNCTION,
    SIM_BUILD_LOG,
    SIM_RANGE,
    SIM_PHYSICAL_MEMORY,
    SIM_MAPPING,
    SIM_GRAPH,
    SIM_GRAPH_INSTANCE,
    SIM_CONDITIONAL_HANDLE,
    SIM_FENCE,
    SIM_SESSION /* A use of a context or library, which must be ended. */
} sim_kind;

typedef struct sim_object {
    struct sim_object *next;
    sim_kind kind;
    const sim_context *context;
    const struct sim_object *parent; /* Must outlive this one. */
} sim_object;

void *sim_new(sim_kind kind, const sim_context *context, size_t size); /* Zeroed. */
sim_status sim_delete(void *doomed);              /* Refuses one that is in use or has children. */
void *sim_next(sim_kind kind, const void *after); /* NULL gives the first, and follows the last. */

/* That `handle` is a live object of that kind and, unless it is NULL, of `context`. */
sim_status sim_check(const void *handle, sim_kind kind, const sim_context *context);
sim_status sim_destroy(void *handle, sim_kind kind); /* Checks and deletes. */
bool sim_is_live(const void *handle);
sim_status sim_check_no_leaks(const sim_context *context);

/* Memory. */

typedef struct sim_allocation {
    sim_object object;
    char *address; /* What the application holds. */
    char *bytes;   /* Where the content is; the same for host memory. */
    size_t size;
    bool is_shared, is_opened; /* See ipc.h. The content is then in `file`. */
    int file;
} sim_allocation;

enum { SIM_GUARD = 256 }; /* Bytes on each side of the content. */

char *sim_take_addresses(size_t size); /* Which the host cannot touch. */
void sim_give_back_addresses(char *address, size_t size);

sim_status sim_allocate(const sim_context *context, size_t size, bool on_host, void **address);
sim_status sim_release(const sim_context *context, const void *address);
sim_allocation *sim_allocation_at(const void *address); /* Or NULL. */

/* Finds the content of `size` bytes at `address`, which must lie in one allocation of `context`. */
sim_status sim_resolve(const sim_context *context, const void *address, size_t size,
                       const sim_allocation **allocation, void **bytes);

/* Streams. */

enum { SIM_MAX_USES = TL_GPU_MAX_ARGS + 2 };

typedef struct sim_work {
    void (*run)(void *data);
    const void *data; /* Copied when the work is queued. */
    size_t size;
    const void *uses[SIM_MAX_USES]; /* Objects that must stay until it has run. */
    bool is_barrier;
} sim_work;

typedef struct sim_script sim_script; /* See scripts.h. */

typedef struct sim_stream {
    sim_object object;
    bool unordered, running;
    struct sim_command *first, *last;
    int queued;            /* Not counting barriers. */
    sim_script *recording; /* Unless NULL, where its work goes in place of the queue. */
} sim_stream;

void sim_enqueue(sim_stream *stream, const sim_work *work);

/* Each side is an allocation of the stream's context, or any other memory of the host. */
sim_status sim_enqueue_copy(sim_stream *stream, void *to, const void *from, size_t size);

void sim_finish(sim_stream *stream);
void sim_finish_context(const sim_context *context);
void sim_finish_users(const void *object);      /* Runs no further than that needs. */
bool sim_step_another_user(const void *object); /* False if all its users are running. */
bool sim_in_use(const void *object);
void sim_drop_all_work(void);

/* Kernels. */

typedef enum sim_parameter { SIM_32_BITS, SIM_64_BITS, SIM_BUFFER, SIM_LOCAL_MEMORY } sim_parameter;

static inline size_t sim_parameter_size(sim_parameter type) { return type == SIM_32_BITS ? 4 : 8; }

typedef struct sim_signature {
    int count;
    sim_parameter types[TL_GPU_MAX_ARGS + 1];
} sim_signature;

typedef struct sim_program sim_program; /* Built once, and kept until the process ends. */

typedef struct sim_kernel {
    const char *name;
    sim_signature signature;
    size_t fixed_local_bytes;
    void *compiled;
} sim_kernel;

/* The SPIR-V of every unit of the project, by name. */
extern const tl_gpu_image sim_spirv_images[];

bool sim_spirv_is_valid(const void *spirv, size_t size);
bool sim_spirv_needs_f64(const void *spirv, size_t size);
bool sim_spirv_signature(const void *spirv, size_t size, const char *name,
                         sim_signature *signature);

sim_program *sim_program_build(const void *spirv, size_t size);
const sim_kernel *sim_program_kernel(sim_program *program, const char *name); /* Or NULL. */

typedef struct sim_launch {
    const sim_kernel *kernel;
    const void *owner; /* The object that must stay until it has run. */
    size_t groups, group_size, local_bytes;
    uint64_t arguments[TL_GPU_MAX_ARGS + 1]; /* Each in its first bytes. */
} sim_launch;

sim_status sim_enqueue_launch(sim_stream *stream, const sim_launch *launch); /* On PoCL. */

#endif
