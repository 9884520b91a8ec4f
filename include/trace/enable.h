/* Enabling events. A request is all or nothing, and every CPU sees it before it returns. */
#ifndef TRACE_ENABLE_H
#define TRACE_ENABLE_H

#include <trace/instance.h>
TRACE_BEGIN_C

int trace_enable_event(struct trace_binding *binding, bool on);

/*
 * In these, a NULL system stands for all events. Enabling one that has none gives -TRACE_ENOENT.
 * The state is '0', '1' or 'X' for a mix.
 */
int trace_enable_system(struct trace_instance *instance, const char *system, bool on);
char trace_system_state(const struct trace_instance *instance, const char *system);

/*
 * Takes words such as EVENT, SYSTEM or SYSTEM:EVENT, where either side of the colon may be empty or
 * `*`. One that starts with `!` disables.
 */
int trace_enable_patterns(struct trace_instance *instance, struct trace_span patterns,
			  struct trace_error *error);

/* Lists the events that are enabled or held in an instance, or with NULL all that can be. */
void trace_show_events(struct trace_text *text, const struct trace_instance *enabled_in);

/* A batch of enables and disables; it starts as all zeros. A binding's last one counts. */
struct trace_change {
	struct trace_binding *first;
};

void trace_change_add(struct trace_change *change, struct trace_binding *binding, bool on);

/* Applies the change, or drops it if `err` is not 0. Returns the first error. */
int trace_change_finish(struct trace_change *change, int err);

TRACE_END_C
#endif
