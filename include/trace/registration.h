/*
 * Probes that are bound by name and prototype, as register_trace_NAME() binds them. One whose
 * tracepoint is not there waits for it, and waits again if it goes.
 */
#ifndef TRACE_REGISTRATION_H
#define TRACE_REGISTRATION_H

#include <trace/probe.h>

struct trace_registration {
	struct trace_probe probe;
	const char *name, *prototype;	 /* immutable; the caller's strings */
	struct tracepoint *tracepoint;	 /* control; NULL while it waits */
	struct trace_registration *next; /* control: in the order of registering */
};

extern struct trace_registration *trace_registrations; /* control */

/*
 * Registering gives -TRACE_EEXIST for a function and data that are registered already, and
 * -TRACE_EINVAL if the tracepoint has another prototype. After unregistering, no CPU is still in
 * the probe. Context: may sleep; these three take the lock.
 */
int tracepoint_register(const char *name, const char *prototype, trace_function *function,
			void *data);
int tracepoint_unregister(const char *name, trace_function *function, void *data);
void tracepoint_synchronize_unregister(void);

/* Unregisters and frees it. */
void trace_registration_remove(struct trace_registration *registration);

/* Whether two of what TRACE_PROTOTYPE() makes differ only in white space and parameters' names. */
bool trace_prototypes_agree(const char *a, const char *b);

#endif
