/* The ring alone. Every record carries its number and a pattern, so tears and gaps show. */
#include "support.h"
#include <pthread.h>
#include <trace/ring_span.h>

#define PAGE 4096
#define SMALL 16
#define LARGE 2000

static struct ring ring;
static uint32_t attempts;

/* What a reader has seen so far. */
static struct seen {
	uint32_t next;
	uint64_t time, records, lost;
} seen;

static void give_memory(uint32_t slots, uint32_t page_size)
{
	free(ring_move(&ring, malloc(ring_memory_size(slots, page_size)), slots, page_size));
}

static void start_ring(uint32_t slots, bool overwrite)
{
	free(ring.data);
	ring = (struct ring){ .overwrite = overwrite };
	give_memory(slots, PAGE);
	attempts = 0;
	seen = (struct seen){ 0 };
	port_clock_step = 1000;
}

static void emit_numbered(uint32_t number, size_t size)
{
	uint32_t *words = ring_reserve(&ring, size);

	if (!words)
		return;
	for (size_t i = 0; i < size / 4; i++)
		words[i] = number + (uint32_t)(i * size);
	ring_commit(&ring);
}

static void emit(size_t size)
{
	emit_numbered(attempts++, size);
}

static void emit_many(unsigned count, size_t size)
{
	while (count--)
		emit(size);
}

/* The record must be whole, and the next in order but for exactly those that it says were lost. */
static void check(const struct ring_record *record, struct seen *so_far)
{
	const uint32_t *words = record->data;

	for (size_t i = 0; i < record->size / 4; i++)
		assert_int_equal(words[i], words[0] + (uint32_t)(i * record->size));
	assert_true(record->time > so_far->time);
	so_far->time = record->time;
	so_far->records++;
	so_far->lost += record->lost;
	assert_int_equal(words[0], so_far->next + record->lost);
	so_far->next += (uint32_t)record->lost + 1;
}

static unsigned consume(unsigned limit)
{
	struct ring_record record;
	unsigned count = 0;

	for (; count < limit && ring_peek(&ring, &record); count++) {
		check(&record, &seen);
		ring_consume(&ring, &record);
	}
	return count;
}

/* Decodes a page as a tool would, from what header_page and header_event say. */
static bool consume_page(void)
{
	struct ring_span span;

	if (!ring_peek_span(&ring, &span))
		return false;

	const uint32_t *word = span.data, *end = word + (span.header.length & 0xfffff) / 4;
	struct ring_record record = { .time = span.header.time };

	assert_int_equal(span.header.length >> 30, span.lost ? 3 : 0);
	assert_true(16 + span.length + (span.lost ? 8 : 0) <= ring.page_size);
	if (span.page) {
		assert_memory_equal(span.page, &span.header, 16);
		assert_ptr_equal(span.data, (const char *)span.page + 16);
		for (size_t at = 16 + span.length; at < ring.page_size; at++)
			assert_int_equal(((const char *)span.page)[at], 0);
	}
	seen.next += (uint32_t)span.lost;
	seen.lost += span.lost;
	while (word < end) {
		uint32_t type = *word & 31, delta = *word >> 5;

		word++;
		if (type == 31) {
			record.time = (uint64_t)*word++ << 27 | delta;
			continue;
		}
		record.size = type ? type * 4 : *word++ - 4;
		record.time += delta;
		record.data = word;
		check(&record, &seen);
		word += record.size / 4;
	}
	ring_consume_span(&ring, &span);
	return true;
}

static unsigned iterate(void)
{
	static uint32_t copy[2 * PAGE / 4];
	struct ring_iterator iterator;
	struct ring_record record;
	struct seen so_far = seen;

	ring_iterator_open(&iterator, &ring, UINT64_MAX);
	while (ring_iterator_peek(&iterator, &record, copy, sizeof(copy))) {
		check(&record, &so_far);
		ring_iterator_advance(&iterator, &record);
	}
	return (unsigned)(so_far.records - seen.records);
}

static void assert_accounted_for(void)
{
	struct ring_counts counts = ring_count(&ring);

	assert_int_equal(counts.written, attempts);
	assert_int_equal(counts.held, iterate());
	assert_int_equal(counts.read, seen.records);
}

static void records_come_back_in_order_with_their_times(void **state)
{
	static const uint64_t steps[] = { 1, (1 << 27) - 1, 1 << 27, 1ull << 40, 5 };
	uint64_t times[TRACE_COUNT(steps)];
	struct ring_record record;

	(void)state;
	start_ring(4, true);
	for (size_t i = 0; i < TRACE_COUNT(steps); i++) {
		port_clock_step = 0;
		times[i] = port_now += steps[i];
		emit(108 + 4 * i);
	}
	for (size_t i = 0; i < TRACE_COUNT(steps); i++) {
		assert_true(ring_peek(&ring, &record));
		assert_int_equal(record.time, times[i]);
		assert_int_equal(record.size, 108 + 4 * i);
		assert_int_equal(consume(1), 1);
	}
	assert_false(ring_has_records(&ring));
}

static void a_full_ring_overwrites_its_oldest_and_says_how_many(void **state)
{
	(void)state;
	start_ring(2, true);
	emit_many(5000, SMALL);
	assert_accounted_for();
	consume(UINT32_MAX);
	assert_int_equal(seen.next, 5000);
	assert_int_equal(seen.lost, ring_count(&ring).overwritten);
	assert_in_range(seen.records, 204, 2 * 204);
}

static void a_drop_ends_its_page_and_the_next_carries_the_count(void **state)
{
	(void)state;
	start_ring(2, false);
	emit_many(5, LARGE);
	emit_many(3, SMALL); /* would fit the last page, but must not hide the gap */
	assert_int_equal(consume(UINT32_MAX), 4);
	emit(SMALL);
	assert_int_equal(consume(UINT32_MAX), 1);
	assert_int_equal(seen.lost, 4);
	assert_int_equal(ring_count(&ring).dropped, 4);
}

static void a_record_larger_than_a_page_is_a_counted_drop(void **state)
{
	(void)state;
	start_ring(4, true);
	emit(PAGE - 16 - 8);
	emit(PAGE - 16 - 4);
	emit(PAGE - 16 - 8);
	while (consume_page())
		;
	assert_int_equal(seen.records, 2);
	assert_int_equal(seen.lost, 1);
}

static void an_iterator_stops_at_what_was_there_and_reports_being_overtaken(void **state)
{
	struct ring_iterator iterator;
	struct ring_record record;
	uint32_t copy[LARGE / 4];

	(void)state;
	start_ring(4, true);
	emit_many(8, LARGE);
	ring_iterator_open(&iterator, &ring, UINT64_MAX);
	while (ring_iterator_peek(&iterator, &record, copy, sizeof(copy))) {
		check(&record, &seen);
		ring_iterator_advance(&iterator, &record);
		if (seen.records == 1)
			emit_many(4, LARGE);
	}
	assert_int_equal(seen.next, 8);
	assert_int_equal(seen.lost, 3);
}

static void shrinking_keeps_the_newest_and_counts_the_rest(void **state)
{
	(void)state;
	start_ring(8, true);
	emit_many(16, LARGE);
	give_memory(2, PAGE);
	assert_int_equal(ring_count(&ring).discarded, 10);
	seen.next = 10;
	assert_int_equal(consume(UINT32_MAX), 6);
}

/* Discarded records are no loss to a reader, so it simply starts from whatever is left. */
static void skip_discarded(void)
{
	seen.next = (uint32_t)(ring.reader.number - ring.reader.lost);
}

static void any_mix_of_operations_accounts_for_every_record(void **state)
{
	(void)state;
	for (uint64_t seed = 1; seed <= 40; seed++) {
		random_seed(seed);
		start_ring(2 + random_below(4), seed % 2);
		for (int step = 0; step < 400; step++) {
			uint32_t choice = random_below(20);

			if (choice < 10) {
				emit_many(random_below(choice < 5 ? 8 : 90),
					  4 + 4 * random_below(choice < 5 ? 1030 : 40));
			} else if (choice < 14) {
				consume(random_below(50));
			} else if (choice < 17) {
				consume_page();
			} else if (choice < 19) {
				give_memory(2 + random_below(6), random_below(8) ? PAGE : 2 * PAGE);
				skip_discarded();
			} else {
				ring_clear(&ring);
				skip_discarded();
			}
			assert_accounted_for();
		}
	}
}

#define RACING_RECORDS 2000000

static bool writer_done;

static void *write_in_a_thread(void *unused)
{
	for (uint32_t number = 0; number < RACING_RECORDS; number++)
		emit_numbered(number, 8 + 4 * (number % 37));
	trace_publish(writer_done, true);
	return unused;
}

static void readers_on_another_cpu_see_no_torn_or_unexplained_record(void **state)
{
	pthread_t writer;

	(void)state;
	for (int overwrite = 0; overwrite < 2; overwrite++) {
		start_ring(3, overwrite);
		writer_done = false;
		assert_int_equal(pthread_create(&writer, NULL, write_in_a_thread, NULL), 0);
		while (!trace_acquire(writer_done)) {
			consume(random_below(200));
			consume_page();
			iterate();
		}
		pthread_join(writer, NULL);
		attempts = RACING_RECORDS;
		assert_accounted_for();
	}
}

static struct {
	uint32_t next;
	uint64_t records;
} copied;

/* Each page must be whole, and its counts must give the number that its first record carries. */
static void follow(struct ring *followed, uint64_t until)
{
	static uint32_t words[2 * PAGE / 4];
	struct ring_copy copy;

	while (followed->followed < until &&
	       ring_follow(followed, until == RING_FOLLOW_ALL, &copy, words)) {
		uint32_t number = (uint32_t)(copy.records_before + copy.dropped_before), at = 0;

		if (!copy.records)
			continue;
		assert_true(number >= copied.next);
		for (copied.next = number; at < copy.length / 4; copied.next++) {
			uint32_t type;

			while ((type = words[at++] & 31) == RING_TYPE_TIME)
				at++;
			type = type ? type : words[at++] / 4 - 1;
			assert_int_equal(words[at], copied.next);
			at += type;
			assert_int_equal(words[at - 1], copied.next + (type - 1) * type * 4);
		}
		assert_int_equal(copied.next - number, copy.records);
		copied.records += copy.records;
	}
}

static pthread_mutex_t follower_lock = PTHREAD_MUTEX_INITIALIZER;

static void follow_until(struct ring *followed, uint64_t until, bool may_wait)
{
	(void)may_wait;
	pthread_mutex_lock(&follower_lock);
	follow(followed, until);
	pthread_mutex_unlock(&follower_lock);
}

static void start_following(uint32_t slots, bool overwrite)
{
	start_ring(slots, overwrite);
	copied.next = copied.records = 0;
	ring_follower = follow_until;
}

static void nothing_takes_a_record_from_the_follower(void **state)
{
	(void)state;
	for (int overwrite = 0; overwrite < 2; overwrite++) {
		start_following(4, overwrite);
		for (int step = 0; step < 1000; step++) {
			struct ring_record record;

			emit_many(random_below(900), SMALL);
			if (!random_below(9))
				ring_clear(&ring);
			if (!random_below(9))
				give_memory(3 + random_below(9), PAGE << !random_below(4));
			for (int i = (int)random_below(99); i && ring_peek(&ring, &record); i--)
				ring_consume(&ring, &record);
		}
		ring_clear(&ring);
		ring_follower = NULL;
		assert_int_equal(copied.records, attempts);
	}
}

static void a_follower_on_another_cpu_copies_no_torn_page(void **state)
{
	struct ring_record record;
	pthread_t writer;

	(void)state;
	start_following(3, true);
	writer_done = false;
	assert_int_equal(pthread_create(&writer, NULL, write_in_a_thread, NULL), 0);
	for (unsigned step = 0; !trace_acquire(writer_done); step++) {
		if (step % 2)
			follow_until(&ring, trace_load(ring.commit_sequence), true);
		for (int i = 0; i < 50 && ring_peek(&ring, &record); i++)
			ring_consume(&ring, &record);
	}
	pthread_join(writer, NULL);
	ring_clear(&ring);
	ring_follower = NULL;
	assert_int_equal(copied.next, RACING_RECORDS);
}

static uint64_t finished_page;

static void peek_into_the_next_page(void)
{
	struct ring_record record;

	ring_peek(&ring, &record);
}

static void check_that_the_offset_is_of_the_readers_page(void)
{
	assert_true(ring.reader.sequence == finished_page || ring.reader.offset == 0);
}

/* An image of RAM may be taken at any instruction, and is read from the reader's cursor on. */
static void a_reader_that_is_stopped_between_pages_leaves_a_valid_cursor(void **state)
{
	(void)state;
	start_ring(4, true);
	emit_many(3, LARGE);
	assert_int_equal(consume(2), 2);
	finished_page = ring.reader.sequence;
	assert_true(port_interrupt_everywhere(peek_into_the_next_page,
					      check_that_the_offset_is_of_the_readers_page,
					      check_that_the_offset_is_of_the_readers_page) > 0);
	assert_int_equal(ring.reader.sequence, finished_page + 1);
}

/* As in the kernel, no interrupt comes while the follower runs. */
static void go_round_the_ring(void)
{
	if (pthread_mutex_trylock(&follower_lock))
		return;
	pthread_mutex_unlock(&follower_lock);
	emit_many(12, LARGE);
}

static void follow_finished_pages(void)
{
	follow(&ring, ring.commit_sequence);
}

/* It offered the page while that was unfinished, so it does not wait for the follower now. */
static void peek_after_a_delay(void)
{
	ring_follower = NULL;
	peek_into_the_next_page();
	ring_follower = follow_until;
}

static void check_that_all_was_copied(void)
{
	ring_clear(&ring);
	assert_int_equal(copied.records, attempts);
}

static void the_follower_finds_a_page_on_its_way_to_the_reader(void **state)
{
	(void)state;
	start_following(3, true);
	emit_many(3, LARGE);
	assert_int_equal(consume(2), 2);
	assert_true(port_interrupt_everywhere(peek_into_the_next_page, go_round_the_ring,
					      check_that_all_was_copied) > 0);
	ring_follower = NULL;
}

static void the_follower_keeps_a_page_that_the_reader_takes_meanwhile(void **state)
{
	(void)state;
	start_following(3, true);
	emit_many(3, SMALL);
	follow_finished_pages();
	ring_end_page(&ring);
	emit(SMALL);
	assert_true(port_interrupt_everywhere(follow_finished_pages, peek_after_a_delay,
					      check_that_all_was_copied) > 0);
	ring_follower = NULL;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		/* These fork at each instruction, which is cheap while the heap is small. */
		cmocka_unit_test(a_reader_that_is_stopped_between_pages_leaves_a_valid_cursor),
		cmocka_unit_test(the_follower_finds_a_page_on_its_way_to_the_reader),
		cmocka_unit_test(the_follower_keeps_a_page_that_the_reader_takes_meanwhile),
		cmocka_unit_test(records_come_back_in_order_with_their_times),
		cmocka_unit_test(a_full_ring_overwrites_its_oldest_and_says_how_many),
		cmocka_unit_test(a_drop_ends_its_page_and_the_next_carries_the_count),
		cmocka_unit_test(a_record_larger_than_a_page_is_a_counted_drop),
		cmocka_unit_test(an_iterator_stops_at_what_was_there_and_reports_being_overtaken),
		cmocka_unit_test(shrinking_keeps_the_newest_and_counts_the_rest),
		cmocka_unit_test(any_mix_of_operations_accounts_for_every_record),
		cmocka_unit_test(readers_on_another_cpu_see_no_torn_or_unexplained_record),
		cmocka_unit_test(nothing_takes_a_record_from_the_follower),
		cmocka_unit_test(a_follower_on_another_cpu_copies_no_torn_page),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
