/* Dynamic events: those that users define, with a line of text each. */
#ifndef TRACE_DYNAMIC_H
#define TRACE_DYNAMIC_H

#include <trace/instance.h>
TRACE_BEGIN_C

/* The first member of what a kind keeps for an event. Control. */
struct trace_dynamic {
	struct trace_event event;
	struct tracepoint tracepoint;
	const struct trace_dynamic_kind *kind;
	unsigned holds; /* by whatever else needs it; it cannot be removed while there are any */

	struct trace_dynamic *next, **link; /* in the order of their creation */
	bool leaving;			    /* the request under way removes it */
	struct trace_dynamic *next_leaving;
};

/* Carries out one line of a request, with the two functions below. */
typedef int trace_dynamic_line(struct trace_span line, struct trace_error *error);

struct trace_dynamic_kind {
	const char *letters;	    /* with one of which its lines in `dynamic_events` start */
	trace_dynamic_line *create; /* for such a line */
	void (*show)(struct trace_text *text, const struct trace_dynamic *dynamic); /* that line */
	void (*free)(struct trace_dynamic *dynamic);

	/*
	 * Optional, if an event has parts: marks those that the rest of a removal's line describes.
	 * Gives how many stay, and with 0 marks none, since the event goes; or -TRACE_ENOENT for no
	 * match.
	 */
	int (*remove_parts)(struct trace_dynamic *dynamic, struct trace_span text,
			    struct trace_error *error);
	void (*finish)(bool applied); /* optional: at the end of each request */

	/* Optional: before each request, when the lock may still be let go. */
	void (*prepare)(struct trace_span text);
	struct trace_dynamic_kind *next;
};

extern struct trace_dynamic *trace_dynamics;

/* Gives an event that a request adds its id and its bindings. */
int trace_dynamic_make(struct trace_event *event, struct trace_error *error);

/* A kernel that shows events as directories sets this, to first refuse a name that cannot be one.
 */
typedef int trace_event_maker(const char *name, struct trace_event *event,
			      struct trace_error *error);
extern trace_event_maker *trace_dynamic_maker;

/* Gives the next id to an event that is never listed and has no records, so that no other gets it.
 */
int trace_event_reserve_id(struct trace_event *placeholder);

void trace_dynamic_register(struct trace_dynamic_kind *kind);

/* Takes an event whose system, name and class are set. It is freed if this or the request fails. */
int trace_dynamic_add(struct trace_dynamic *dynamic, const struct trace_dynamic_kind *kind,
		      struct trace_error *error);

/* As the request under way will leave things. */
struct trace_dynamic *trace_dynamic_find(const char *system, const char *name);

/* An empty system is any, and so is a NULL kind; or an empty name, in a system. */
int trace_dynamic_remove(const struct trace_dynamic_kind *kind, struct trace_span system,
			 struct trace_span name, struct trace_span parts,
			 struct trace_error *error);

/* A line as `dynamic_events` takes it, but only of this kind, unless that is NULL. */
int trace_dynamic_run(const struct trace_dynamic_kind *only, struct trace_span line,
		      struct trace_error *error);

/* Takes a line, and gives it without its comment. */
struct trace_span trace_dynamic_next_line(struct trace_span *text);

/* Carries out all the lines, or none. */
int trace_dynamic_request(struct trace_span text, trace_dynamic_line *run,
			  struct trace_error *error);

/* Removes all of a kind, or with NULL of every kind; or none, if any is in use. */
int trace_dynamic_remove_all(const struct trace_dynamic_kind *kind, struct trace_error *error);

/* The file `dynamic_events`. */
int trace_dynamic_write(struct trace_span text, struct trace_error *error);
void trace_dynamic_show(struct trace_text *text);

/* NULL for an event that is not dynamic, or for NULL. */
static inline struct trace_dynamic *trace_dynamic_of(struct trace_event *event)
{
	return event && (event->flags & TRACE_EVENT_DYNAMIC) ? (struct trace_dynamic *)event : NULL;
}

TRACE_END_C
#endif
