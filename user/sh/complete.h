/* Tab completion of commands, paths and variables. */
#ifndef SH_COMPLETE_H
#define SH_COMPLETE_H

#include <lib/memory.h>

struct completion {
	struct buffer insertion; /* what all the candidates have next, quoted as need be */
	struct strings candidates;
};

/* Completes the word that ends at `cursor`. */
void completion_find(struct completion *completion, const char *line, size_t cursor);
void completion_free(struct completion *completion);

#endif
