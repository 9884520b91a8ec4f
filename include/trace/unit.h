/* Starting the core, from the sections in which the linker gathered the kernel's events. */
#ifndef TRACE_UNIT_H
#define TRACE_UNIT_H

#include <trace/event.h>
TRACE_BEGIN_C

/* The sections of one link. Each pair is a start and an end. */
struct trace_unit {
	struct tracepoint *tracepoints, *tracepoints_end;
	struct trace_definition *events, *events_end;
	const struct trace_site *sites, *sites_end;
	const char *entries, *entries_end; /* of functions: their addresses, perhaps not aligned */
};

/* The linker makes these. They are not weak, so a script that loses a section fails to link. */
#define TRACE_SECTION_BOUNDS(type, section) extern type __start_##section[], __stop_##section[]

TRACE_SECTION_BOUNDS(struct tracepoint, __tracepoints);
TRACE_SECTION_BOUNDS(struct trace_definition, __trace_events);

#ifdef TRACE_PORT_SITE
TRACE_SECTION_BOUNDS(const struct trace_site, __jump_table);
#define TRACE_SITES_OF_IMAGE .sites = __start___jump_table, .sites_end = __stop___jump_table
#else
#define TRACE_SITES_OF_IMAGE .sites = NULL, .sites_end = NULL
#endif

/* The initialiser for the kernel's own sections. */
#define TRACE_UNIT_OF_IMAGE                                                                    \
	{                                                                                      \
		.tracepoints = __start___tracepoints, .tracepoints_end = __stop___tracepoints, \
		.events = __start___trace_events, .events_end = __stop___trace_events,         \
		TRACE_SITES_OF_IMAGE, .entries = NULL, .entries_end = NULL                     \
	}

/* Call it once, and first. Too many CPUs give -TRACE_ERANGE; too many events, -TRACE_ENOSPC. */
int trace_init(const struct trace_unit *kernel);

TRACE_END_C
#endif
