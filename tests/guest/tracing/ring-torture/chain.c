/*
 * Judges the records of one CPU, in the order in which a reader was given them.
 *
 * A loss count covers all three streams, and a stream shows its share only with its next record.
 * So the chain is settled whenever each stream has had a record since the last loss: the gaps in
 * their numbers must then add up to the counts. Until the next loss, no stream may have a gap.
 */
#include "torture.h"
#include <limits.h>

#define ALL_STREAMS ((1u << CONTEXTS) - 1)

static void require(bool holds, const char *fault, const struct chain *chain,
		    const struct sighting *sighting)
{
	const struct torture_record *record = &sighting->record;

	if (holds)
		return;
	errx(1,
	     "CPU %d: %s: context %u, number %u (next: %u), era %u, fired at %lu, stamped %lu "
	     "(last: %lu); %lu missing, %lu reported",
	     chain->cpu, fault, record->context, record->number,
	     chain->streams[record->context % CONTEXTS].next, record->era, record->fired_at,
	     sighting->earliest, chain->time, chain->missing, chain->reported);
}

#define REQUIRE(holds, fault) require(holds, fault, chain, sighting)

void chain_lose(struct chain *chain, uint64_t count)
{
	chain->steady = 0;
	chain->reported += count;
	chain->lost += count;
}

void chain_cut(struct chain *chain, enum certainty certainty)
{
	chain->steady = 0;
	if (certainty < chain->certainty)
		chain->certainty = certainty;
	if (certainty == UNRELATED) {
		chain->known = 0;
		chain->time = 0;
	}
}

static void check_alone(const struct chain *chain, const struct sighting *sighting)
{
	const struct torture_record *record = &sighting->record;

	REQUIRE(record->checksum == torture_checksum(record, sighting->digest), "torn");
	REQUIRE(record->cpu == chain->cpu, "in another CPU's ring");
	REQUIRE(record->context == sighting->flags, "flags of another context");
	REQUIRE(!record->rejected, "passed a filter that rejects it");
	REQUIRE(record->fired_at <= sighting->latest, "stamped before it was fired");
}

static void follow_stream(struct chain *chain, const struct sighting *sighting)
{
	const struct torture_record *record = &sighting->record;
	uint32_t next = chain->streams[record->context].next;

	REQUIRE(record->number >= next, "repeated or out of order");
	REQUIRE(chain->streams[record->context].time <= record->fired_at,
		"the one before was stamped after this was fired");
	REQUIRE(record->number == next || !(chain->steady & 1u << record->context),
		"a gap where no loss was reported");
	chain->missing += record->number - next;
}

static void settle(struct chain *chain, const struct sighting *sighting)
{
	if (chain->certainty != UNRELATED)
		REQUIRE(chain->missing >= chain->reported, "more reported lost than are missing");
	if (chain->certainty == EXACT) {
		REQUIRE(chain->missing == chain->reported, "more missing than were reported lost");
		chain->lost_exactly += chain->reported;
	}
	chain->certainty = EXACT;
	chain->missing = chain->reported = 0;
}

void chain_add(struct chain *chain, const struct sighting *sighting)
{
	const struct torture_record *record = &sighting->record;
	unsigned stream = 1u << record->context % CONTEXTS;

	check_alone(chain, sighting);
	/* The records between two eras may be in the CPU's other ring. */
	if (record->era != chain->era || record->era % 2)
		chain_cut(chain, AT_LEAST);
	REQUIRE(sighting->latest >= chain->time, "time ran backwards");
	if (chain->known & stream)
		follow_stream(chain, sighting);

	chain->era = record->era;
	chain->time = sighting->latest;
	chain->streams[record->context].next = record->number + 1;
	chain->streams[record->context].time = sighting->earliest;
	chain->known |= stream;
	chain->steady |= stream;
	chain->records++;
	if (chain->only_in_order)
		chain->steady = 0;
	if (chain->steady == ALL_STREAMS)
		settle(chain, sighting);
}

/* Order rules out repeats within a chain. This does across swaps, where chains begin anew. */
void check_unconsumed(const struct torture_record *record, bool consume)
{
	static struct bitmap {
		unsigned char *bytes;
		size_t size;
	} bitmaps[TORTURE_CPUS][CONTEXTS];
	struct bitmap *bitmap = &bitmaps[record->cpu][record->context];
	size_t at = record->number / CHAR_BIT;
	unsigned bit = 1u << record->number % CHAR_BIT;

	if (at >= bitmap->size) {
		size_t size = 2 * at + 1;

		bitmap->bytes = realloc(bitmap->bytes, size);
		if (!bitmap->bytes)
			err(1, "realloc");
		memset(bitmap->bytes + bitmap->size, 0, size - bitmap->size);
		bitmap->size = size;
	}
	if (bitmap->bytes[at] & bit)
		errx(1, "CPU %u: repeated: context %u, number %u", record->cpu, record->context,
		     record->number);
	if (consume)
		bitmap->bytes[at] |= bit;
}
