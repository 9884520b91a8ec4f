/*
 * Pairs one thread's records of function_graph into calls.
 *
 * Any record may be missing, and not always with a loss to say so: tracing can be paused, and under
 * tracing_thresh only slow returns are written. Depth alone proves nothing either, since an
 * interrupt that comes while a call is being recorded gets the depth of that call. So an entry
 * closes nothing. A return finds its entry, and what lies between the two is inside the call; or it
 * has no entry, and says by its duration when it began. The calls that come out always nest.
 */
#pragma once

#include "paths.h"
#include "record.h"

struct call {
	const char *name; /* interned */
	int64_t start, end;
	const char *arguments;
	const char *missing; /* a further argument, or "" */
};

struct graph {
	/* Each instance has a graph of its own, and each CPU an idle task. */
	const struct instance *instance;
	int pid;
	bool timed;

	/* Its user sets either. The paths are weighted by nanoseconds, and are only lent. */
	void (*on_call)(const struct graph *graph, const struct call *call);
	void (*on_times)(const struct graph *graph, const struct path *times);
	void *context;

	int64_t last;		 /* the time of the thread's latest record */
	int cpu;		 /* and its CPU */
	struct pending *pending; /* in order of time */
	int count, room;
	int64_t settled; /* when what came before those ended */
};

void graph_enter(struct graph *graph, const char *name, int64_t depth, int64_t now);

/* The call has no start yet. `loss` is when the CPU last lost records. */
void graph_leave(struct graph *graph, struct call call, int64_t depth, int64_t duration,
		 int64_t loss);

/* Some CPU is losing records, and the thread may have gone there. */
void graph_doubt(struct graph *graph);

/* The thread may have done anything meanwhile. */
void graph_lose(struct graph *graph, int64_t start, int64_t end);

/* Closes all calls. */
void graph_finish(struct graph *graph);
