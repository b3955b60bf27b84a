/* Paths, and what can be told of a file from its name and its first bytes. */
#ifndef TL_SIDES_TREES_FILES_H
#define TL_SIDES_TREES_FILES_H

#include <json-c/json.h>
#include <limits.h>
#include <trueline/error.h>

/* Writes a path and returns it. One that is too long becomes "", which names no file. */
char *tl_path_print(char path[PATH_MAX], const char *format, ...) TL_PRINTF(2, 3);

/* Returns what follows `folder` in `path`, which is "" or "/...", or NULL if the path lies
 * elsewhere. No path lies in the folder "". */
const char *tl_path_within(const char *folder, const char *path);

/* Removes the last name from a path, with its slash. Returns false if there is no slash. */
bool tl_path_go_up(char *path);

/* Tells whether the name's last ending, such as "py", is among the space-separated `endings`. */
bool tl_path_has_ending(const char *path, const char *endings);

/* Tells whether a relative path leads through a folder of tests, documents or examples. */
bool tl_path_is_auxiliary(const char *relative);

bool tl_folder_has(const char *folder, const char *name);
void tl_folder_make(const char *path); /* It makes the folders above too. */

/* Tells whether `path`, which lies in `folder`, is part of something that was installed there: a
 * virtual environment, node_modules, or a tool's hidden folder. */
bool tl_file_is_in_environment(const char *folder, const char *path);

/* Tells whether the file lies where a distribution's packages go. */
bool tl_file_is_systems(const char *path);

bool tl_file_is_truelines(const char *path); /* It is part of this installation. */
bool tl_file_is_compiled(const char *path);  /* It is an ELF file, or an archive of them. */
bool tl_file_is_script(const char *path);
bool tl_file_is_source(const char *path); /* Its name is that of text for a compiler. */

/* Tells whether both are files, with the same contents. */
bool tl_files_are_equal(const char *one, const char *other);

/* A file that is changed now bears a time, in seconds, between these two. */
double tl_file_time_earliest(void);
double tl_file_time_latest(void);

/* Returns when the file was last written, moved or replaced, or NaN if there is none. */
double tl_file_change_time(const char *path);

/* A file's bytes, mapped into memory. A file that cannot be read has none. */
typedef struct tl_file_view {
    const char *bytes;
    size_t size;
} tl_file_view;

tl_file_view tl_file_view_open(const char *path);
void tl_file_view_close(tl_file_view view);

/* Replaces `target` by a copy of the file or link `source`, with the same permissions. */
bool tl_file_copy(const char *source, const char *target, tl_error *err);

/* Lists all that lies below `folder`, but for environments and the folder `except`. Each key of
 * the result is a name, and its value is the array of the paths that end in it. They are relative,
 * and start with a slash. The caller releases the result. */
json_object *tl_folder_index(const char *folder, const char *except);

#endif
