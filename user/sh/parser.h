/* From text to a syntax tree, one top-level command at a time. */
#ifndef SH_PARSER_H
#define SH_PARSER_H

#include "syntax.h"

#include <lib/memory.h>

enum read_result {
	READ_OK,
	READ_END,
	READ_INTERRUPTED,
	READ_INVALID, /* a syntax error, which has been reported */
};

struct source {
	struct buffer text;
	size_t position;
	unsigned line;
	/* Adds a line to `text`. NULL if the text was whole from the start, or has ended. */
	enum read_result (*read_line)(struct buffer *text, bool continued);
};

/* Reads no further than the command's last line. A blank line gives an empty list. */
enum read_result parse_next(struct source *source, struct arena *arena, struct node **tree);

#endif
