/* Suites: YAML files that name back ends and cases. See docs/reference/suites.md.
 * A loaded suite owns everything that it points to. Lists of words end with NULL. */
#ifndef TL_SUITE_SUITE_H
#define TL_SUITE_SUITE_H

#include <json-c/json.h>
#include <trueline/workload.h>

typedef struct tl_known_wrong {
    const char *pattern; /* In a back end, on the case; in a case, on the back end's name. */
    const char *reason;
    const char *versions; /* Such as "torch < 2.14", or NULL for all. */
} tl_known_wrong;

typedef enum tl_suite_backend_kind {
    TL_SUITE_BUILT_IN,
    TL_SUITE_PLUGIN,
    TL_SUITE_WORKER,
    TL_SUITE_TORCH,
    TL_SUITE_LIBRARY,
    TL_SUITE_KERNEL
} tl_suite_backend_kind;

/* As a back end's `kernel`, this word stands for each case's own reference. */
#define TL_REFERENCE_KERNEL "reference"

typedef struct tl_suite_backend {
    const char *name; /* Its label in results. */
    tl_suite_backend_kind kind;

    const char *module; /* Built-in or plug-in: what tl_backend_load takes. Otherwise NULL. */
    int device_index;

    const char *const *worker; /* A worker's arguments, to be run in `folder`. Otherwise NULL. */
    const char *folder;        /* Absolute: where its paths to code start. */

    const char *library; /* "mpi" or "openshmem", whose launcher runs in `folder`; or NULL. */

    /* A Python function as written, which starts at `folder`; TL_REFERENCE_KERNEL; or NULL. */
    const char *kernel;

    const char *python; /* Torch or a kernel: the interpreter, or NULL for TRUELINE_PYTHON. */
    const char *device; /* Torch: "cpu" unless given. A worker: as given, or NULL. */
    bool compile;

    const char *const *env; /* "NAME=VALUE"; never NULL. */
    const char *options;    /* A JSON object for a worker or torch; "{}" if there are none. */
    bool required;
    bool baseline; /* At most one in a suite. */
    bool when_gpu; /* Used only if its device is a real GPU. */
    const tl_known_wrong *known_wrong;
    size_t known_wrong_count;

    /* A gate sets these. */
    struct tl_watch *watch; /* It notes the files that its workers load. */
    bool was_on_base;       /* Base's copy of the suite has it, */
    bool is_retired;        /* and head's does not. */
} tl_suite_backend;

typedef struct tl_tolerance {
    const char *figure; /* NULL: every figure that has a finite limit. */
    double limit;
} tl_tolerance;

/* An entry of `thresholds`. */
typedef struct tl_figure_threshold {
    const char *figure; /* A name or a glob. */
    double fraction;
    bool limits_fall; /* It was written with a minus, so higher is better. */
} tl_figure_threshold;

#define TL_USUAL_THRESHOLD 0.03
#define TL_USUAL_MEMORY_THRESHOLD 0.1

typedef struct tl_case_settings {
    int threads;
    bool has_all_threads;     /* `threads` stands for all of this machine's cores. */
    const char *kind_of_work; /* It may be NULL. */
    double sustain;           /* The seconds for which the last round keeps it running, or 0. */
    double skip_after;        /* A first call on the host may take so many seconds; 0 is any. */
    double timeout;           /* Seconds. */
    double threshold;         /* A fraction: 3% is 0.03. */
    double memory_threshold;
    const tl_figure_threshold *thresholds;
    size_t threshold_count;
    int rounds;    /* 0: the runner decides. */
    bool has_seed; /* False: the run's seed. */
    uint64_t seed;
    const tl_tolerance *tolerances;
    size_t tolerance_count;
    const char *const *backends; /* NULL: all. */
    const tl_known_wrong *known_wrong;
    size_t known_wrong_count;
} tl_case_settings;

typedef struct tl_suite_case {
    const char *identity;        /* Unique in its suite, such as "eigh/batch=4096/n=8". */
    const char *const *formerly; /* Its earlier identities, or NULL. */
    const tl_workload *workload;
    tl_attrs *params;  /* Complete and planned; paths are absolute. */
    tl_attrs *written; /* Those paths as the user wrote them, or NULL. */
    tl_cost cost;
    tl_case_settings settings;
    const char *file;
    bool named;

    /* Only for an external workload. A first word with a slash has been made absolute. */
    const char *const *run, *const *prepare; /* `prepare` may be NULL. */
    const char *const *env;                  /* "NAME=VALUE", or NULL. */
    const char *folder;                      /* Absolute: where it runs. */
    const char *member;                      /* Which of the program's cases it is, or NULL. */
    const tl_error *unexpanded;              /* Why its members are unknown, or NULL. */
    struct tl_reported *reported;            /* Shared by the members of a result file, or NULL. */
    const struct tl_launch_manner *manner;   /* Only `time` sets it. */

    int line;

    /* A gate sets these. */
    struct tl_watch *watch;                 /* It notes the files that its untimed runs load. */
    const struct tl_suite_case *as_on_base; /* Its limits hold too. It may be NULL. */
    bool is_loosened, is_retired;           /* By head's copy of the suite. */
} tl_suite_case;

enum { TL_MOST_SHARDS = 1000 };

/* A kind of node. Its lists are never NULL. */
typedef struct tl_suite_target {
    const char *name;
    const char *const *sbatch;            /* Arguments. */
    const char *const *setup;             /* Lines of shell. */
    const char *const *env, *const *vars; /* "NAME=VALUE" */
    const char *trueline;                 /* The command there, or NULL for this one. */
    int split;                            /* Over how many nodes. */
    bool each_node;                       /* Each of its nodes runs the whole suite. */
    const char *node;                     /* Once it stands for one of them, that one; or NULL. */
    const char *price;                    /* Of one node, as written; or NULL. */
} tl_suite_target;

extern const tl_suite_target tl_blank_target;

typedef struct tl_suite {
    const char *name; /* The file's name without its ending, unless it gives one. */
    const char *description;
    const char *path;        /* As given. */
    const char *folder;      /* Absolute: where paths to data start. */
    const char *code_folder; /* Absolute: where paths to code start and build steps run. */
    const char *const *vars; /* The names that it declares. */
    const char *const *const *build;
    size_t build_count;
    const char *const *workload_plugins; /* Absolute paths. */
    const char *const *harness;          /* Globs as written, or NULL. */
    tl_suite_backend *backends;          /* None if the file names none. */
    size_t backend_count;
    tl_suite_target *targets;
    size_t target_count;
    tl_suite_case *cases;
    size_t case_count;
    struct tl_arena *arena;
    struct tl_watch
        *watch; /* A gate sets it, for the build and for back ends that are not listed. */
} tl_suite;

typedef struct tl_suite_options {
    const char *const *set; /* "NAME=VALUE"; the last for a name wins. */
    size_t set_count;
    /* With several suites, each need not declare every `set` name: set this, then check each name
     * with tl_suite_declares. */
    bool ignore_undeclared;
    int threads;           /* Above 0: overrides every case. Cases that become equal are merged. */
    int cores;             /* What `threads: all` stands for; 0 is 1. */
    const char *folder;    /* Where paths to data start. NULL: at the file's folder. */
    const char *code_root; /* NULL: the suite's folder. */
    bool skip_cases;       /* Reads only the rest, as before `build` has made a workload plug-in. */

    /* On failure it fills `err`, with a suggestion. */
    const tl_workload *(*find_workload)(const tl_suite *suite, const char *name, tl_error *err);
    bool (*load_workloads)(const char *path, tl_error *err); /* NULL: `workloads` is refused. */
} tl_suite_options;

/* Reads and checks a suite, which the caller frees. On failure `*suite` is NULL. */
bool tl_suite_load(const char *path, const tl_suite_options *options, tl_suite **suite,
                   tl_error *err);

/* Returns an empty suite, to own back ends, or NULL when out of memory. */
tl_suite *tl_suite_new(void);
void tl_suite_free(tl_suite *suite);

/* Tells whether the suite has the variable of "NAME" or "NAME=VALUE". */
bool tl_suite_declares(const tl_suite *suite, const char *assignment);

/* Replaces case i by one case for each name in the JSON array `members[i]`, unless that is null. A
 * member's identity is its name, after the case's `name` and a slash if it has one. In place of a
 * name there may be an array of it and the member's former name. */
bool tl_suite_split(tl_suite *suite, json_object *members, tl_error *err);

/* Records why a case's members are unknown, so that it fails in that way when it is run. */
bool tl_suite_leave_whole(tl_suite *suite, tl_suite_case *c, const tl_error *why, tl_error *err);

/* Returns the suite's back end of that name, or else one made from a built-in name ("cuda:1"),
 * "torch", "torch:DEVICE" or a plug-in's path, which the suite then owns but does not list. NULL on
 * failure.
 */
const tl_suite_backend *tl_suite_backend_named(tl_suite *suite, const char *word, tl_error *err);

/* Returns the workload's parameter of that name, however it is typed, or NULL. */
const tl_attr_spec *tl_declared_param(const tl_workload *workload, const char *name);

/* Copies the FILE.py of "FILE.py:NAME", or else the whole text. */
void tl_function_file(const char *function, char *file, size_t capacity);

/* Tells whether a glob matches all of `text`, or plain text occurs in it. */
bool tl_pattern_matches(const char *pattern, const char *text);

bool tl_suite_case_runs_on(const tl_suite_case *c, const tl_suite_backend *backend);

/* Returns the first entry of the case's `thresholds` that names the figure, or NULL. */
const tl_figure_threshold *tl_suite_case_threshold(const tl_suite_case *c, const char *figure);

/* Returns the case's limit for an error figure; `usual` is the workload's. */
double tl_suite_case_tolerance(const tl_suite_case *c, const char *figure, double usual);

/* Returns a flat object of every parameter, with paths as written, `threads` and any `formerly`.
 * The caller owns it. */
json_object *tl_suite_case_stored_params(const tl_suite_case *c);

/* The first reads "60s", "500ms", "1h30m" or bare seconds. The second reads "3%" as 0.03. */
bool tl_parse_duration(const char *text, double *seconds, tl_error *err);
bool tl_parse_percent(const char *text, double *fraction, tl_error *err);

/* Reads a number above 0. */
bool tl_parse_price(const char *text, double *price, tl_error *err);

#endif
