/* Files, directories and paths. A function that returns false leaves the cause in errno. */
#ifndef LIB_IO_H
#define LIB_IO_H

#include <lib/memory.h>
#include <stdbool.h>
#include <sys/stat.h>

#define IO_BLOCK_SIZE 16384
#define PERMISSION_BITS 0777
#define DEFAULT_PATH "/bin:/usr/bin"
#define TRACING "/sys/kernel/tracing"
#define CLEAR_SCREEN "\033[H\033[2J"

/* One write, unless the file takes only a part. A signal that is caught makes it fail. */
bool write_all(int fd, const void *data, size_t length);
/* Adds everything up to the end of the file. */
bool read_all(int fd, struct buffer *contents);
bool read_file(const char *path, struct buffer *contents);

/* Adds a directory's names, "." and ".." left out, and sorts the list. */
bool list_directory(const char *path, struct strings *names);
bool is_dot_or_dot_dot(const char *name);
bool is_directory(const char *path);
bool is_same_inode(const struct stat *a, const struct stat *b);
char *path_join(const char *directory, const char *name);

/* Adds the directories of a list such as PATH, in which an empty name is the working one. */
void path_list_split(const char *list, struct strings *directories);
/* The first file of that name in them that allows `mode` (X_OK, R_OK), or NULL. Free it. */
char *path_list_find(const char *list, const char *name, int mode);

/* These end the program if standard output cannot be written. The first bypasses stdio. */
void write_stdout(const void *data, size_t length);
void flush_output(void);

#endif
