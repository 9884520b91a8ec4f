/* Draws the prompt and the line being edited, over as many rows as they need. */
#ifndef SH_DISPLAY_H
#define SH_DISPLAY_H

#include <lib/memory.h>
#include <stdbool.h>

struct display {
	const char *prompt;
	size_t columns;
	struct buffer shown; /* the line as it is on the screen */
	size_t cursor;	     /* an offset in `shown` */
	size_t row;	     /* of the terminal's cursor, below the prompt's first */
};

/* Prints the prompt, at the start of a row. */
void display_begin(struct display *display, const char *prompt);
void display_update(struct display *display, const char *line, size_t cursor);
/* Prints `suffix` after the line, and moves to a fresh row. */
void display_end(struct display *display, const char *suffix);
void display_write(const char *text);

/* The offset of the next or previous character; one takes its combining marks with it. */
size_t character_after(const char *text, size_t offset);
size_t character_before(const char *text, size_t offset);

#endif
