/*
 * Probes that are bound by name and prototype, as register_trace_NAME() binds them. One whose
 * tracepoint is not there waits for it, and waits again if it goes.
 */
#ifndef TRACE_REGISTRATION_H
#define TRACE_REGISTRATION_H

#include <trace/probe.h>
TRACE_BEGIN_C

struct trace_registration {
	struct trace_probe probe;
	const char *name, *prototype;	 /* immutable; the caller's strings */
	struct tracepoint *tracepoint;	 /* control; NULL while it waits */
	struct trace_registration *next; /* control: in the order of registering */
};

extern struct trace_registration *trace_registrations; /* control */

/* For a tracepoint that is added or removed. tracepoint_apply() must follow. */
void trace_registrations_attach(struct tracepoint *tracepoint);
void trace_registrations_detach(const struct tracepoint *tracepoint);

/* Unregisters and frees it. */
void trace_registration_remove(struct trace_registration *registration);

/* Whether two of what TRACE_PROTOTYPE() makes differ only in white space and parameters' names. */
bool trace_prototypes_agree(const char *a, const char *b);

TRACE_END_C
#endif
