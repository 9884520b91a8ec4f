/* Attaching probes to tracepoints. */
#ifndef TRACE_PROBE_H
#define TRACE_PROBE_H

#include <trace/port.h>
TRACE_BEGIN_C

/* A guarded probe is skipped while this many are running on its CPU, one inside the other. */
#define TRACE_PROBE_DEPTH_MAX 8

/* Stands for any probe's type; a probe is cast back to its own before it is called. */
typedef void trace_function(void);

/* A site may call it directly, so one that takes stacks and has no guard is a TRACE_ENTRANCE. */
struct trace_probe {
	trace_function *function;	    /* fixed while attached */
	void *data;			    /* fixed while attached */
	struct trace_probe *next;	    /* write: control; read: probe context */
	const struct trace_probe *shortcut; /* control: does the same sooner; or NULL */
	bool guarded;	       /* fixed while attached: it may fire tracepoints itself */
	unsigned long skipped; /* atomic: by the guard */
};

struct tracepoint;

/* What makes tracepoints fire: their sites, or something that is set up on demand. Control. */
struct trace_source {
	int (*start)(struct tracepoint
			     *tracepoint); /* for its first user; changes nothing if it fails */
	void (*stop)(struct tracepoint *tracepoint); /* after its last */
	void (*apply)(void); /* once for a request, so that all its code is patched in one batch */
	bool pending;
	struct trace_source *next_pending;
};

struct tracepoint {
	const char *name; /* immutable */

	/* Write: control; read: probe context. */
	struct trace_probe *probes;
	const struct trace_probe
		*single; /* its only probe, if unguarded, or that one's shortcut; or `loop` */

	/* Immutable. */
	const struct trace_probe *loop; /* calls all of `probes`; NULL if it has no sites */
	const char *prototype;		/* NULL if no probe can be registered by name */
	trace_function *raw_probe;	/* a probe for a struct trace_raw_tap, or NULL */
	unsigned argument_count;	/* how many words that passes */

	/* Set at start-up: the part of the image's table that has all its sites there. */
	const struct trace_site *sites, *sites_end;

	struct trace_source *source; /* immutable; NULL for sites, which cannot fail to start */
	unsigned users;		     /* control */
	unsigned pins;		     /* control: consumers that keep its image from being retired */
};

/* A probe that takes any tracepoint's arguments, each zero-extended or cut to a word. */
struct trace_raw_tap {
	struct trace_probe probe;
	struct tracepoint *tracepoint;
	void (*take)(const uint64_t *arguments, void *data);
	void *data;
};

/*
 * Changes take full effect at the next tracepoint_apply(), so that one request patches once and
 * waits once. Until then a detached probe may still run, and must not be freed or attached again.
 */
void tracepoint_attach(struct tracepoint *tracepoint, struct trace_probe *probe);
void tracepoint_detach(struct tracepoint *tracepoint, struct trace_probe *probe);
void tracepoint_apply(void);

/* Chooses `single` afresh, as after a change of shortcut. The old one may run until a wait. */
void tracepoint_update_single(struct tracepoint *tracepoint);

/* Makes the next tracepoint_apply() patch the sites of an image that was just added. */
void trace_sites_added(void);

/*
 * Attaching by name, as <trace/registration.h> describes. Registering gives -TRACE_EEXIST for a
 * function and data that are registered already, and -TRACE_EINVAL if the tracepoint has another
 * prototype. After unregistering, no CPU is still in the probe. Context: may sleep; takes the lock.
 */
int tracepoint_register(const char *name, const char *prototype, trace_function *function,
			void *data);
int tracepoint_unregister(const char *name, trace_function *function, void *data);
void tracepoint_synchronize_unregister(void);

/*
 * Each probe is attached just after a start of its own, and detached just before a stop. A request
 * starts all its tracepoints first, so if one fails it has only to stop the others.
 */
int tracepoint_start(struct tracepoint *tracepoint);
void tracepoint_stop(struct tracepoint *tracepoint);

/*
 * Walking the probes of a tracepoint that is firing. Each gives the next probe to call, or NULL;
 * the caller calls it and then leaves it. Context: probe.
 */
struct trace_probe *trace_probe_enter(const struct tracepoint *tracepoint);
struct trace_probe *trace_probe_leave(const struct trace_probe *probe);

TRACE_END_C
#endif
