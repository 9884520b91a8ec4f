#include "ledger.h"
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define WRITES_MAX 64

static struct write writes[WRITES_MAX];
static unsigned count, events;

#define for_each_write(write) \
	for (const struct write *write = writes; write < writes + count; write++)

struct write *ledger_begin(size_t size)
{
	assert_true(count < WRITES_MAX);
	writes[count] = (struct write){ .serial = count + 1, .size = size, .began = ++events };
	return &writes[count++];
}

void ledger_end(struct write *write, enum fate fate)
{
	write->ended = ++events;
	write->fate = fate;
}

/*
 * All that came before a record has been read or reported lost. A drop that overlaps the record's
 * write may count as either side of it, and so may a write that is still open.
 */
static void check_losses(const struct progress *progress, const struct write *own)
{
	uint64_t least = 0, most = 0;

	for_each_write(write)
	{
		bool overlaps_or_precedes = !own->ended || write->began < own->ended;

		if (write->fate == FATE_STORED) {
			least += write->time < own->time;
			most += write->time < own->time;
		} else if (write->fate == FATE_DROPPED) {
			least += write->ended < own->began;
			most += overlaps_or_precedes;
		} else if (write->fate == FATE_OPEN && write != own) {
			most += overlaps_or_precedes;
		}
	}
	assert_in_range(progress->records + progress->lost, least, most);
}

struct write *ledger_check(struct progress *progress, const struct ring_record *record,
			   uint32_t serial)
{
	assert_in_range(serial, 1, count);

	struct write *write = &writes[serial - 1];

	assert_true(write->fate == FATE_STORED || write->fate == FATE_OPEN);
	assert_false(write->consumed);
	assert_int_equal(record->size, write->size);
	assert_int_equal(record->time, write->time);
	assert_true(record->time > progress->time);
	progress->lost += record->lost;
	check_losses(progress, write);
	progress->time = record->time;
	progress->records++;
	return write;
}

unsigned ledger_audit(struct ring_counts counts, uint64_t held)
{
	uint64_t fates[FATE_FILTERED + 1] = { 0 }, consumed = 0;

	for_each_write(write)
	{
		fates[write->fate]++;
		consumed += write->consumed;
	}
	assert_int_equal(counts.written, count - fates[FATE_FILTERED]);
	assert_int_equal(counts.held, held);
	assert_int_equal(counts.read, consumed);
	assert_int_equal(counts.overwritten, fates[FATE_STORED] - consumed - held);
	assert_int_equal(counts.dropped, fates[FATE_DROPPED]);
	assert_int_equal(counts.discarded, fates[FATE_DISCARDED]);
	return (counts.overwritten ? OVERWROTE : 0) | (counts.dropped ? DROPPED : 0) |
	       (counts.discarded ? DISCARDED : 0);
}
