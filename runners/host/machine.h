/* The machine and the circumstances of a run. */
#ifndef TL_HOST_MACHINE_H
#define TL_HOST_MACHINE_H

#include <json-c/json.h>
#include <stdbool.h>

/* Returns the bytes that this process and its children may use: the machine's, or their control
 * group's. */
double tl_machine_memory(void);

/* Returns how many CPUs this process may run on. */
int tl_machine_usable_cpus(void);

/* Returns how many CPUs' worth of time its control group may use, or infinity. */
double tl_machine_cpu_quota(void);

/* Returns how many whole cores it can keep busy, given both of those. It is at least 1. */
int tl_machine_usable_cores(void);

/* Tells whether /proc/cpuinfo gives the processor this flag or feature. */
bool tl_machine_cpu_has(const char *flag);

/* Each returns a new flat object, which the caller releases. */
json_object *tl_machine_hardware(void);
json_object *tl_machine_environment(void);

/* Writes the hardware in words. Equal machines get equal names. */
void tl_machine_name(const json_object *hardware, char *name, size_t capacity);

/* Writes a folder's commit, or "" outside a repository. It warns if git distrusts the folder. */
void tl_folder_commit(const char *folder, char commit[80], bool *dirty);

#endif
