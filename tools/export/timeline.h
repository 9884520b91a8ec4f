/*
 * Turns records into tracks and slices.
 *
 * A slice claims no more than the records show. One whose start is missing has no length. One whose
 * end is missing stops at the last event of its thread or CPU; if no end of its kind has been seen
 * at all, as when only sys_enter_openat is recorded, it has no length either.
 *
 * Marked spans have a track of their own, because each begins inside one write() and ends in
 * another. So have the kernel's functions, because a system call's events fire inside two of them.
 */
#pragma once

#include "graphs.h"
#include "marker.h"
#include "track.h"
#include "waiting.h"

/* Made-up identifiers lie above every real one, and each further clock has a range of its own. */
#define MARKER_TIDS ((int64_t)PID_LIMIT)
#define CPUS_PID (2 * MARKER_TIDS)
#define DISK_PIDS (CPUS_PID + MARKER_TIDS / 2)
#define GRAPH_TIDS (3 * MARKER_TIDS)
#define CLOCK_PIDS (4 * MARKER_TIDS)

#define NOBODY INT64_MIN
#define NEVER (-1)

struct cpu {
	struct track track;
	int64_t last;	 /* the time of its latest record, or NEVER */
	int64_t running; /* or NOBODY */
	int64_t leaving; /* Whom sched_switch took off. Its records may go on, as that event's
			    stack. */
};

struct thread {
	int pid;
	int id, process; /* from tasks_id() */
	struct track track, spans;
	GSList *graph_tracks;

	/* As of its latest record. */
	int64_t last;
	int cpu;

	int64_t returned_from; /* its last system call */
	unsigned returned_by;  /* the source that ended that, or 0 */
	bool is_64_bit;	       /* as far as its system calls show */
};

/* Of one clock. */
struct timeline {
	int64_t base;	   /* added to its pids */
	const char *label; /* added to the names of its processes */
	int64_t now;
	struct cpu *cpus;
	struct tasks *tasks;
	struct graphs *graphs;
	struct requests *requests;

	GPtrArray *threads; /* oldest first */
	GHashTable *threads_by_pid;
	GTree *processes; /* the ids of those that have something to show */
	int64_t graph_tracks;

	GHashTable *ends_seen;	   /* of struct key */
	unsigned ends_all;	   /* the sources that have been seen to end any system call */
	struct waiting unfinished; /* S and G markers */
};

void write_timeline(void);

/* threads.c */
struct thread *timeline_thread(struct timeline *timeline, int pid);
void timeline_show_process(struct timeline *timeline, int id);
void timeline_set_up_graph(struct graph *graph, void *context);
void timeline_retire(struct timeline *timeline, struct thread *thread);

/* pairs.c. The first two return whether the record is of their kind. */
bool timeline_add_syscall(struct timeline *timeline, const struct record *record,
			  struct thread *thread);
bool timeline_add_interrupt(struct timeline *timeline, const struct record *record,
			    struct cpu *cpu);
GHashTable *key_set_new(void);

/* Closes the slices above the lowest `keep`, whose ends will not come. */
void timeline_abandon(struct timeline *timeline, struct track *track, int64_t last, int keep);

/* marked.c */
void timeline_add_marker(struct timeline *timeline, const char *text, struct thread *thread);
void timeline_finish_markers(struct timeline *timeline);
