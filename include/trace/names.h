/* The names of tasks, which records show in place of bare pids. Context: any. */
#ifndef TRACE_NAMES_H
#define TRACE_NAMES_H

#include <trace/text.h>
TRACE_BEGIN_C

#define TRACE_NAME_SIZE 16
#define TRACE_NAME_UNKNOWN "<...>"

struct trace_name {
	int32_t pid;
	int32_t process; /* the pid of its first thread, or 0 if that is not known */
	char name[TRACE_NAME_SIZE];
};

/* The kernel points this at zeroed memory at start-up. Pids `count` apart share an entry. */
extern struct trace_names {
	struct trace_name *entries;
	size_t count;
} trace_names;

void trace_name_save(int32_t pid, const char *name);
/* Says which process a thread belongs to, once its name is saved. */
void trace_name_save_process(int32_t pid, int32_t process);
const char *trace_name_of(int32_t pid);
int32_t trace_process_of(int32_t pid); /* or 0 */

/* The text of `saved_cmdlines`. */
void trace_names_show(struct trace_text *text);

TRACE_END_C
#endif
