/* Reading the files that a filter's operands name, by blocks or by lines. */
#ifndef LIB_INPUT_H
#define LIB_INPUT_H

#include <lib/memory.h>
#include <stdbool.h>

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
