/* What the parts of the suite reader share. */
#ifndef TL_SUITE_READER_H
#define TL_SUITE_READER_H

#include "arena.h"
#include "engine/base/suggest.h"
#include "engine/base/typed.h"
#include "suite.h"

enum {
    TL_MAX_SUITE_BYTES = 4 << 20,
    TL_MAX_CASES = 100000,
    TL_MAX_NESTING = 64,
    /* What aliases, variables and matrices may expand to: 100 values for each possible case. */
    TL_MAX_VALUES = 100 * TL_MAX_CASES,
    TL_BYTES_PER_VALUE = 16 /* Long text counts as several values. */
};

typedef enum tl_node_kind { TL_NODE_TEXT, TL_NODE_LIST, TL_NODE_MAP } tl_node_kind;
typedef struct tl_node tl_node;

typedef struct tl_entry {
    const char *key; /* In a list: NULL. */
    const tl_node *value;
    int line;
} tl_entry;

/* Aliases share a node, so nodes never change once the document is read. */
struct tl_node {
    const char *text;
    tl_entry *entries;
    const tl_entry **by_key;  /* A map's entries, sorted as they are spelled. */
    const tl_entry **by_name; /* The same, sorted by tl_compare_names. */
    size_t count;
    size_t weight; /* Values in it, with aliases expanded. */
    int height;
    int line;
    tl_node_kind kind;
    bool unquoted;
    bool has_dollar; /* Anywhere within. */
};

typedef struct tl_reader {
    tl_suite *suite;
    const tl_suite_options *options;
    tl_arena *scratch; /* Freed once the suite is loaded. */
    tl_error *err;
    tl_map *vars;
    tl_map *backends; /* The names known to be valid. */
    size_t expanded;  /* Counts toward TL_MAX_VALUES. */
} tl_reader;

/* The values of one combination of a matrix, and which of them a ${name} has used. */
typedef struct tl_row {
    const tl_node *values;
    bool *used;
} tl_row;

/* nodes.c */

extern const tl_node tl_empty_map;

/* Puts the file, line and key (may be NULL) before the reader's error. */
void tl_locate_error(tl_reader *r, int line, const char *key);
#define tl_fail_located(r, line, key) (tl_locate_error(r, line, key), tl_false())
#define tl_refuse(r, line, key, remedy, ...)                                                       \
    (tl_error_set((r)->err, TL_E_INPUT, remedy, __VA_ARGS__), tl_fail_located(r, line, key))
#define tl_refuse_value(r, entry, ...) tl_refuse(r, (entry)->value->line, (entry)->key, __VA_ARGS__)
#define tl_refuse_unknown(r, line, key, suggestion, what)                                          \
    (tl_suggest_error(suggestion, what, (r)->err), tl_fail_located(r, line, key))

bool tl_check_size(tl_reader *r, int line, size_t weight, int height);
bool tl_count_expansion(tl_reader *r, int line, size_t values);

tl_node *tl_text_node(tl_reader *r, const char *text, size_t length, int line);
tl_node *tl_collection_node(tl_reader *r, tl_node_kind kind, size_t capacity, int line);
const tl_node *tl_list_of_one(tl_reader *r, const tl_entry *entry);
bool tl_node_measure(tl_reader *r, tl_node *collection); /* Once its entries are in place. */

/* Makes a map searchable. A repeated key is refused, or else only its first entry stays. */
bool tl_node_sort_keys(tl_reader *r, tl_node *map, bool refuse_repeats);

/* These give a map's entry, or NULL. The first is for keys of ours, which may be typed in any way,
 * and prefers the spelling given. The second is for names that the user made up. */
const tl_entry *tl_node_find(const tl_node *map, const char *key);
const tl_entry *tl_node_find_exact(const tl_node *map, const char *key);

/* Refuses `entry` if its map also has `key`, which it stands for, in another spelling. */
bool tl_check_one_spelling(tl_reader *r, const tl_node *map, const tl_entry *entry,
                           const char *key);

bool tl_node_is_null(const tl_node *node);

/* document.c: returns the file's one YAML document, with merge keys applied. */
const tl_node *tl_read_document(tl_reader *r);

/* variables.c */

bool tl_read_vars(tl_reader *r, const tl_entry *vars);

/* Tells whether some text within `node` has a ${name} for this name. */
bool tl_node_mentions(const tl_node *node, const char *name);

/* Gives `entry` with every ${name} replaced, from `row` (may be NULL) or else the variables. */
bool tl_substitute(tl_reader *r, const tl_entry *entry, tl_row *row, tl_entry *result);

/* values.c. Text that these return belongs to the suite. */

/* One key of a map. `read` is NULL where other code looks the key up. Tables end with a NULL name.
 */
typedef struct tl_key {
    const char *name;
    bool (*read)(tl_reader *r, const tl_entry *entry, void *field);
    size_t offset;
} tl_key;

const tl_key *tl_key_find(const tl_key *keys, const char *name);
void tl_keys_offer(const tl_key *keys, tl_suggestion *suggestion);
bool tl_read_keys(tl_reader *r, const tl_node *map, const tl_key *keys, void *target);

bool tl_expect(tl_reader *r, const tl_entry *entry, tl_node_kind kind);
tl_entry tl_list_item(const tl_entry *list, size_t index); /* Under the list's key. */
const char *tl_keep(tl_reader *r, const char *text);
const char *tl_join_path(tl_arena *arena, const char *folder, const char *path, tl_error *err);
bool tl_word_as_bool(const char *text, bool *value);

bool tl_read_text(tl_reader *r, const tl_entry *entry, void *text);
bool tl_read_name(tl_reader *r, const tl_entry *entry, void *text);
bool tl_read_reason(tl_reader *r, const tl_entry *entry, void *text);
bool tl_read_bool(tl_reader *r, const tl_entry *entry, void *value);
bool tl_read_whole(tl_reader *r, const tl_entry *entry, uint64_t min, uint64_t max, uint64_t *out);
bool tl_read_words(tl_reader *r, const tl_entry *entry, const char ***words); /* One, or a list. */
bool tl_read_program(tl_reader *r, const tl_entry *entry, void *text);
bool tl_read_command(tl_reader *r, const tl_entry *entry, void *words);

/* options.c: reads a map as the text of a JSON object. */
bool tl_read_options(tl_reader *r, const tl_entry *entry, void *text);

/* The key tables, which a test holds against the schema. */
extern const tl_key tl_suite_keys[], tl_backend_keys[], tl_case_keys[], tl_target_keys[];
extern const tl_key tl_backend_fault_keys[], tl_case_fault_keys[];

/* suite.c */
const char *tl_real_folder(tl_arena *arena, const char *folder, tl_error *err);

/* backends.c */
/* In a list of back ends, this word stands for each that runs our kernels on a GPU. */
#define TL_EVERY_GPU "gpus"
size_t tl_count_gpu_backends(void);

bool tl_read_backends(tl_reader *r, const tl_entry *entry, void *suite);
bool tl_read_env(tl_reader *r, const tl_entry *entry, void *words);

/* targets.c */
bool tl_read_targets(tl_reader *r, const tl_entry *entry, void *suite);

/* programs.c: these find and read the parameters of an external workload that are lists or maps. */
bool tl_is_external_key(const tl_workload *workload, const char *key);
bool tl_read_external_key(tl_reader *r, tl_suite_case *c, const tl_entry *entry);

/* arguments.c: makes a parameter of each key, of the case or its row, that has no other meaning. */
bool tl_read_arguments(tl_reader *r, tl_suite_case *c, const tl_node *keys, tl_row *row);

/* matrix.c */

typedef struct tl_matrix tl_matrix;

/* Reads a matrix, and adds its number of rows to `*case_count`. If `entry` is NULL, the matrix has
 * one empty row. */
tl_matrix *tl_read_matrix(tl_reader *r, const tl_entry *entry, int line, size_t *case_count);

/* Gives the rows in turn, then sets `row->values` to NULL. */
bool tl_matrix_next(tl_reader *r, tl_matrix *matrix, tl_row *row);

/* identity.c. `initial` holds the workload's defaults. */
bool tl_is_interpreter(const tl_workload *workload, const char *param);
const char *tl_case_identity(tl_reader *r, const tl_suite_case *c, const tl_attrs *initial);
bool tl_check_former_names(tl_suite *suite, tl_error *err); /* Each has one owner. */

/* cases.c */
bool tl_read_cases(tl_reader *r, const tl_entry *cases, const tl_entry *defaults);

/* secrets.c */
void tl_learn_secrets_in(const char *key, const tl_node *node);

/* Returns the name without its secrets, which the suite owns. NULL on failure. */
const char *tl_masked_name(tl_suite *suite, const char *name, tl_error *err);

/* Says whether a name in a suite stands for this back end. */
bool tl_names_backend(const char *name, const tl_suite_backend *backend);

/* known_wrong.c */

bool tl_read_known_wrong(tl_reader *r, const tl_entry *entry, const tl_key *keys,
                         const tl_known_wrong **list, size_t *count);
bool tl_read_versions(tl_reader *r, const tl_entry *entry, void *versions);

#endif
