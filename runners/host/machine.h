/* The machine and the circumstances of a run. */
#ifndef TL_HOST_MACHINE_H
#define TL_HOST_MACHINE_H

#include <json-c/json.h>
#include <stdbool.h>

/* Bytes that this process and its children may use: the machine's, or their control group's. */
double tl_machine_memory(void);
int tl_machine_threads(void); /* The CPUs that this process may run on. */

/* New flat objects. */
json_object *tl_machine_hardware(void);
json_object *tl_machine_environment(void);

/* The hardware in words. Equal machines get equal names. */
void tl_machine_name(const json_object *hardware, char *name, size_t capacity);

/* A folder's commit, or "" outside a repository. */
void tl_folder_commit(const char *folder, char commit[80], bool *dirty);

#endif
