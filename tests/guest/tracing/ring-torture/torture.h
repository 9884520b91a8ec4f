/* What the files of ring-torture share. main.c describes the whole. */
#ifndef RING_TORTURE_H
#define RING_TORTURE_H

#define _GNU_SOURCE
#include "../../programs/tracefs.h"
#include "protocol.h"
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define ALL_CPUS (-1)
#define EVENT "events/torture/numbered/"
#define PAGE_KIB_MAX 16

#define for_each_cpu(cpu) for (int cpu = 0; (cpu) < TORTURE_CPUS; (cpu)++)

/* chain.c: judging records. */

/* A record as a reader was given it. */
struct sighting {
	struct torture_record record;
	uint32_t digest;	    /* of its words */
	uint64_t earliest, latest;  /* its time, which text rounds */
	enum torture_context flags; /* the context that its common fields show */
};

/* What is known of the records that are missing since a chain was last settled. */
enum certainty {
	UNRELATED, /* nothing: what came before may have been another ring's */
	AT_LEAST,  /* some may have gone, by design, with no word to the reader */
	EXACT,	   /* the reader was told of each */
};

/* One reader's way through one CPU's records. All but two fields start as 0. */
struct chain {
	int cpu;
	bool only_in_order; /* others take its records, so gaps mean nothing */
	enum certainty certainty;
	unsigned known;	 /* a bit for each stream with a record since the chain began anew */
	unsigned steady; /* a bit for each stream with a record since the last loss or cut */
	uint32_t era;
	uint64_t time;
	uint64_t reported, missing; /* since it was last settled */

	struct {
		uint32_t next;
		uint64_t time;
	} streams[CONTEXTS];

	uint64_t records, lost; /* in all */
	uint64_t lost_exactly;	/* of `lost`, those that were matched with gaps */
};

void chain_add(struct chain *chain, const struct sighting *sighting);
void chain_lose(struct chain *chain, uint64_t count);
void chain_cut(struct chain *chain, enum certainty certainty);

/* Fails if the record has been consumed before. One thread at a time for each CPU. */
void check_unconsumed(const struct torture_record *record, bool consume);

/* readers.c */

enum reading {
	READ_RAW,
	READ_TEXT,
	READ_MERGED, /* text, of all CPUs from one file */
};

struct reader {
	int cpu; /* or ALL_CPUS */
	enum reading reading;
	int runs_on;
	unsigned swaps, discards; /* as they were when the round began */
};

extern struct chain consumed[TORTURE_CPUS];

/* Consumes until the writers have stopped and nothing is left. It takes a struct reader. */
void *consume(void *argument);

/* Lists `trace` and `snapshot` until the writers have stopped. */
void *browse(void *random);

/* Checks a snapshot that nothing is changing, and returns how many records it has. */
uint64_t check_snapshot(int cpu);

/* disturb.c */

/* Each is odd while the thing is being done. */
extern atomic_uint discards, swaps;

struct disturbance {
	const char *name;
	void (*make)(uint64_t *random);
	bool hides_losses; /* it may take records away with no word to their reader */
};

extern const struct disturbance disturbances[];
extern const unsigned disturbance_count;

void set_buffer_size(int cpu, unsigned kib);

/* writers.c */

extern union torture_plan plan; /* the main thread's */
extern atomic_bool stopped;	/* no more events will come in this round */

void writers_open(void);
void publish_plan(void);
void count_events(struct torture_counts counts[TORTURE_CPUS][CONTEXTS]);

/* A task fires at full speed while its reader is less than `lead` events behind. */
void writers_start(unsigned lead);
void writers_stop(void);
void writers_caught_up(int cpu);
void writers_wait(uint64_t events); /* until the tasks have fired that many more */

/* main.c */

/* The path of a file in per_cpu/, or in the top directory for ALL_CPUS. It lasts until the next. */
const char *cpu_path(int cpu, const char *name);

pthread_t start_thread(void *(*run)(void *), void *argument);

/* Adds to a figure of the report. */
void tally(const char *name, uint64_t amount);

#endif
