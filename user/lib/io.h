/* Files, directories and lines. A function that returns false leaves the cause in errno. */
#ifndef LIB_IO_H
#define LIB_IO_H

#include <lib/memory.h>
#include <stdbool.h>
#include <sys/types.h>

#define IO_BLOCK_SIZE 16384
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
char *path_join(const char *directory, const char *name);

/* Ends the program if anything printed to stdout could not be written. */
void flush_output(void);

/* The columns of the terminal at `fd`, or a common width if it does not know. */
size_t terminal_columns(int fd);
/* Lays names out in columns, top to bottom. */
void format_columns(struct buffer *out, const struct strings *names, size_t width);

/*
 * A file named by an operand, where "-" is standard input. Before it waits for more, it flushes
 * stdout, so a filter shows each line of a slow source at once and still batches a fast one.
 */
struct input {
	const char *name;
	int fd;
	bool at_end;
	bool failed;
	struct buffer pending;
	size_t consumed; /* of pending */
};

struct line {
	char *text; /* with a NUL in place of the newline; valid until the next read */
	size_t length;
	bool has_newline;
};

/* These report a failure themselves. input_close() tells whether every read succeeded. */
bool input_open(struct input *input, const char *path);
size_t input_read(struct input *input, char *data, size_t size);
bool input_line(struct input *input, struct line *line);
bool input_close(struct input *input);
/* Visits each of `paths`, or standard input if there are none. Returns an exit status. */
int for_each_input(char **paths, void (*visit)(struct input *input));

/* "==> NAME <==", as head and tail put above each of several files. */
void input_print_heading(const struct input *input);
void line_print(const struct line *line);

#endif
