/*
 * What the program and its module, tests/guest/tracing/modules/ring-torture.c, agree on.
 *
 * A stream is one context on one CPU. It numbers only the events that must be written: those that
 * reach the probe and that the filter has to keep. So a gap in its numbers is the ring's doing.
 */
#ifndef RING_TORTURE_PROTOCOL_H
#define RING_TORTURE_PROTOCOL_H

#include <stddef.h>
#include <stdint.h>

#define TORTURE_CPUS 4
#define TORTURE_FILE "ring-torture" /* in /proc */

enum torture_context {
	IN_TASK,
	IN_IRQ,
	IN_NMI,
	CONTEXTS,
};

/* The file's ioctl commands. */
enum torture_command {
	TORTURE_PLAN =
		0x7400, /* takes a plan's word; returns once no event follows the last plan */
	TORTURE_FIRE,	/* fires that many events on the caller's CPU */
	TORTURE_COUNT,	/* fills in a struct torture_counts[TORTURE_CPUS][CONTEXTS] */
};

enum torture_site {
	SITE_OFF,
	SITE_ON,
	SITE_CHANGING,
};

/* What the program promises about the settings, for as long as the plan holds. */
union torture_plan {
	uint64_t word;

	struct {
		uint32_t era; /* copied into records; odd while a CPU's rings may trade places */
		/* A tag is one bit. Events get only tags that are in one of these sets, or none. */
		uint8_t kept_tags, rejected_tags;
		uint8_t site;
		uint8_t running : 1;
		uint8_t excessive : 1; /* some records overfill a page, and some bursts a ring */
	};
};

/* fired = written + rejected + unseen */
struct torture_counts {
	uint64_t fired, written, rejected;
	uint64_t unseen;       /* did not reach the probe */
	uint64_t against_plan; /* reached it while the site was off, or did not while it was on */
	uint64_t
		nested[1 << IN_NMI]; /* written, by the set of contexts with a record half filled */
};

/* The event's record, which its words follow. */
struct torture_record {
	uint16_t type;
	uint8_t flags, preempt_count;
	int32_t pid;
	uint64_t fired_at;
	uint32_t number, era, checksum;
	uint8_t cpu, context, tag, rejected;
	uint16_t words_offset, words_size;
} __attribute__((packed, aligned(4), may_alias));

static inline uint32_t torture_mix(uint32_t sum, uint32_t word)
{
	sum = (sum ^ word) * 0x9e3779b1;
	return sum ^ sum >> 15;
}

static inline uint32_t torture_digest(const uint32_t *words, size_t size)
{
	uint32_t sum = (uint32_t)size;

	for (size_t i = 0; i < size / sizeof(*words); i++)
		sum = torture_mix(sum, words[i]);
	return sum;
}

static inline uint32_t torture_checksum(const struct torture_record *record, uint32_t digest)
{
	uint32_t sum = torture_mix(digest, (uint32_t)record->fired_at);

	sum = torture_mix(sum, (uint32_t)(record->fired_at >> 32));
	sum = torture_mix(torture_mix(sum, record->number), record->era);
	return torture_mix(sum, (uint32_t)record->rejected << 24 | record->tag << 16 |
					record->context << 8 | record->cpu);
}

/* A number below `limit`, from a linear congruential generator (Knuth's constants). */
static inline uint32_t torture_random(uint64_t *state, uint32_t limit)
{
	*state = *state * 6364136223846793005 + 1442695040888963407;
	return (uint32_t)((*state >> 32) * limit >> 32);
}

#endif
