/* Attaching probes to tracepoints. */
#ifndef TRACE_PROBE_H
#define TRACE_PROBE_H

#include <trace/port.h>

/* Stands for any probe's type; a probe is cast back to its own before it is called. */
typedef void trace_function(void);

struct trace_probe {
	trace_function *function; /* fixed while attached */
	void *data;		  /* fixed while attached */
	struct trace_probe *next; /* write: control; read: probe context */
};

struct tracepoint {
	const char *name;	    /* immutable */
	struct trace_probe *probes; /* write: control; read: probe context */
};

/*
 * Changes take full effect at the next tracepoint_apply(), so that one request patches once and
 * waits once. Until then a detached probe may still run, and must not be freed or attached again.
 */
void tracepoint_attach(struct tracepoint *tracepoint, struct trace_probe *probe);
void tracepoint_detach(struct tracepoint *tracepoint, struct trace_probe *probe);
void tracepoint_apply(void);

/*
 * A whole request for one probe. After unregistering, no CPU is still in the probe.
 * Context: may sleep; takes the lock.
 */
int tracepoint_register(struct tracepoint *tracepoint, trace_function *function, void *data);
int tracepoint_unregister(struct tracepoint *tracepoint, trace_function *function, void *data);

#endif
