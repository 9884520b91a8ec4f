/*
 * Units: what one link gathers of tracepoints, events and sites. The kernel's image is the first,
 * and each loaded module is another.
 *
 * A module's unit is added, then revealed once the module has started; it is retired before the
 * module is stopped, and then removed. Outside of that time its events cannot be found, so nothing
 * comes to depend on them, and removal cannot fail.
 */
#ifndef TRACE_UNIT_H
#define TRACE_UNIT_H

#include <trace/event.h>

struct trace_unit {
	/* Immutable. Each pair is a section's start and end. */
	struct tracepoint *tracepoints, *tracepoints_end;
	struct trace_definition *events, *events_end;
	const struct trace_site *sites, *sites_end;

	bool hidden;		 /* control: it is coming or going */
	struct trace_unit *next; /* control */
};

/* The linker makes these. They are not weak, so a script that loses a section fails to link. */
#define TRACE_SECTION_BOUNDS(type, section) extern type __start_##section[], __stop_##section[]

TRACE_SECTION_BOUNDS(struct tracepoint, __tracepoints);
TRACE_SECTION_BOUNDS(struct trace_definition, __trace_events);

#ifdef TRACE_PORT_SITE
TRACE_SECTION_BOUNDS(const struct trace_site, __jump_table);
#define TRACE_SITES_OF_IMAGE .sites = __start___jump_table, .sites_end = __stop___jump_table
#else
#define TRACE_SITES_OF_IMAGE
#endif

/* The initialiser of the image's own unit. */
#define TRACE_UNIT_OF_IMAGE                                                                    \
	{                                                                                      \
		.tracepoints = __start___tracepoints, .tracepoints_end = __stop___tracepoints, \
		.events = __start___trace_events, .events_end = __stop___trace_events,         \
		TRACE_SITES_OF_IMAGE                                                           \
	}

extern struct trace_unit *trace_units; /* control */

/*
 * Call it once, before anything else. The unit stays for good. Too many CPUs give -TRACE_ERANGE,
 * and too many events -TRACE_ENOSPC.
 */
int trace_init(struct trace_unit *image);

struct tracepoint *tracepoint_find(struct trace_span name);

/*
 * Attaches the probes that were waiting for its tracepoints, and patches its sites. A name that is
 * taken gives -TRACE_EEXIST, and is put in *culprit. On failure nothing changes.
 */
int trace_unit_add(struct trace_unit *unit, const char **culprit);
void trace_unit_reveal(struct trace_unit *unit);

/*
 * Hides its events and removes their triggers. If something else depends on one, such as another
 * event's trigger, it changes nothing, and gives -TRACE_EBUSY with that event's name in *culprit.
 */
int trace_unit_retire(struct trace_unit *unit, const char **culprit);

/* Its events go, and others' probes of its tracepoints wait again. No CPU is in its probes. */
void trace_unit_remove(struct trace_unit *unit);

#endif
