/* A folder that stands for the root of the file system in one test. */
#ifndef TL_HOST_TESTS_ROOT_H
#define TL_HOST_TESTS_ROOT_H

extern char root[];

void make_root(void);
void remove_root(void);

/* Writes a file below it, and makes the folders on the way. */
void put(const char *name, const char *text);

#endif
