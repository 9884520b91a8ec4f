/* Triggers: what else is done when an event fires, whether or not it is enabled. */
#ifndef TRACE_TRIGGER_H
#define TRACE_TRIGGER_H

#include <trace/filter.h>
TRACE_BEGIN_C

/* One line written to a `trigger` file: [!]NAME[:ARGUMENTS][ if FILTER]. */
struct trace_trigger_command {
	const struct trace_trigger_type *type;
	struct trace_binding *binding;
	bool remove;
	struct trace_span line; /* all of it but the "!" */
	struct trace_span rest; /* what follows NAME */
	struct trace_error *error;
};

struct trace_trigger {
	const struct trace_trigger_type *type; /* immutable */
	struct trace_binding *binding;	       /* immutable */
	struct trace_filter *filter;	       /* immutable; may be NULL */
	struct trace_trigger *next;	       /* write: control; read: probe context */
};

struct trace_trigger_type {
	const char *name;

	/* Adds, changes or removes a trigger. A refused command changes nothing. */
	int (*command)(const struct trace_trigger_command *command);

	/* Called if the filter matches. Context: probe, on any number of CPUs at once. */
	void (*fire)(struct trace_trigger *trigger, const struct trace_hit *hit);
	bool after_record; /* it fires once the event's own record is in the ring */

	/* Its whole line in the `trigger` file. */
	void (*show)(struct trace_text *text, const struct trace_trigger *trigger);

	/*
	 * Frees the trigger and its filter. It is unlinked, and no probe is in it. When an instance
	 * goes, all its triggers are first unlinked, and then destroyed in no particular order.
	 */
	void (*destroy)(struct trace_trigger *trigger);

	/* Optional: the binding's `trigger` file is being opened with O_TRUNC. */
	void (*truncate)(struct trace_binding *binding);

	/* Optional: whether another event's trigger depends on the binding's of this type. */
	bool (*is_needed)(const struct trace_binding *binding);
};

/* The `trigger` file. */
int trace_trigger_write(struct trace_binding *binding, struct trace_span text,
			struct trace_error *error);
void trace_trigger_truncate(struct trace_binding *binding);
void trace_trigger_show(struct trace_text *text, const struct trace_binding *binding);

/* Whether any trigger switches this binding, or depends on its triggers from another. */
bool trace_triggers_need(const struct trace_binding *binding);

/* Removes all the triggers of a binding that is not needed. */
void trace_triggers_remove(struct trace_binding *binding);

/* For the types. */

/*
 * Compiles "if FILTER", with any white space around it, into trigger->filter; blank text gives
 * none.
 */
int trace_trigger_compile_filter(struct trace_trigger *trigger, struct trace_span text,
				 struct trace_error *error);

/* " if FILTER", if it has one. */
void trace_trigger_show_filter(struct trace_text *text, const struct trace_trigger *trigger);

/* Adds it after the binding's others. When this returns, every CPU fires it. */
int trace_trigger_link(struct trace_trigger *trigger);

/* When this returns, no CPU is in it. */
void trace_trigger_unlink(struct trace_trigger *trigger);

TRACE_END_C
#endif
