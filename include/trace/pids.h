/* Limiting an instance to some tasks, as `set_event_pid` and `set_event_notrace_pid` do. */
#ifndef TRACE_PIDS_H
#define TRACE_PIDS_H

#include <trace/instance.h>
TRACE_BEGIN_C

#define TRACE_PID_LIMIT 32768

int trace_pids_add(struct trace_instance *instance, enum trace_pid_list list,
		   struct trace_span text, struct trace_error *error);
void trace_pids_clear(struct trace_instance *instance, enum trace_pid_list list);
void trace_pids_show(struct trace_text *text, const struct trace_instance *instance,
		     enum trace_pid_list list);

/* Applies an ONLY list, and the NEVER list after it. Context: probe. */
bool trace_pid_passes(const struct trace_instance *instance, enum trace_pid_list first,
		      int32_t pid);

/* These keep up the lists that have the option event-fork or function-fork. Context: any. */
void trace_pids_forked(int32_t parent, int32_t child);
void trace_pids_freed(int32_t pid);

TRACE_END_C
#endif
