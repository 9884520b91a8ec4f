/* Writes Trace Event JSON, one event to a line. A slice is written whole, once it has ended. */
#pragma once

#include "arguments.h"

struct slice {
	const char *category, *name, *arguments;
	int64_t start;
};

/* For a slice that waits for its end: one with its own name and arguments. */
struct slice slice_copy(const struct slice *slice);
void slice_free(struct slice *slice);

void json_start(bool timed);
void json_finish(void);

void json_name_process(int64_t pid, const char *name, const char *label);
void json_name_thread(int64_t pid, int64_t tid, const char *name);
void json_counter(int64_t pid, const char *name, int64_t time, const char *number);
void json_process_instant(int64_t pid, const struct slice *instant);
void json_thread_instant(int64_t pid, int64_t tid, const struct slice *instant);

/* `more` has the arguments of the end. A thread's slices must nest; a process's may overlap. */
void json_thread_slice(int64_t pid, int64_t tid, const struct slice *slice, int64_t end,
		       const char *more);
void json_process_slice(int64_t pid, const struct slice *slice, int64_t end, const char *more);
