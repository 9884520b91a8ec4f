/* The allocator for ports with no heap. */
#include "support.h"
#include <trace/arena.h>

#define ARENA_SIZE 8192
#define UNIT sizeof(struct trace_arena_unit)
#define BLOCKS 48

TRACE_DEFINE_ARENA(arena, ARENA_SIZE);

static void assert_all_is_free(void)
{
	void *whole = trace_arena_alloc(&arena, ARENA_SIZE - UNIT);

	assert_non_null(whole);
	assert_null(trace_arena_alloc(&arena, 0));
	trace_arena_free(whole);
}

static void assert_filled(const unsigned char *bytes, size_t size, size_t value)
{
	for (size_t i = 0; i < size; i++)
		assert_int_equal(bytes[i], value);
}

static void what_cannot_fit_is_refused(void **state)
{
	(void)state;
	assert_null(trace_arena_alloc(&arena, ARENA_SIZE - UNIT + 1));
	assert_null(trace_arena_alloc(&arena, SIZE_MAX));
	assert_all_is_free();
	assert_int_equal(arena.peak, ARENA_SIZE);
}

static void free_neighbours_are_joined_and_split_again(void **state)
{
	char *first = trace_arena_alloc(&arena, 4 * UNIT);
	char *second = trace_arena_alloc(&arena, 4 * UNIT);
	char *third = trace_arena_alloc(&arena, 1);

	(void)state;
	trace_arena_free(first);
	trace_arena_free(second);
	assert_ptr_equal(trace_arena_alloc(&arena, 7 * UNIT), first);
	second = trace_arena_alloc(&arena, UNIT);
	assert_ptr_equal(second, first + 8 * UNIT);
	trace_arena_free(first);
	trace_arena_free(second);
	trace_arena_free(third);
	assert_all_is_free();
}

static void blocks_are_zeroed_aligned_and_never_overlap(void **state)
{
	unsigned char *blocks[BLOCKS] = { NULL };
	size_t sizes[BLOCKS] = { 0 };
	unsigned seed = 1, refused = 0;

	(void)state;
	for (int step = 0; step < 20000; step++) {
		size_t i = (size_t)rand_r(&seed) % BLOCKS;

		assert_filled(blocks[i], sizes[i], i + 1);
		trace_arena_free(blocks[i]);
		sizes[i] = (size_t)rand_r(&seed) % 400;
		blocks[i] = trace_arena_alloc(&arena, sizes[i]);
		if (!blocks[i]) {
			sizes[i] = 0;
			refused++;
			continue;
		}
		assert_int_equal((uintptr_t)blocks[i] % _Alignof(max_align_t), 0);
		assert_filled(blocks[i], sizes[i], 0);
		memset(blocks[i], (int)i + 1, sizes[i]);
	}
	assert_in_range(refused, 1, 10000);
	for (size_t i = 0; i < BLOCKS; i++)
		trace_arena_free(blocks[i]);
	assert_all_is_free();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_cannot_fit_is_refused),
		cmocka_unit_test(free_neighbours_are_joined_and_split_again),
		cmocka_unit_test(blocks_are_zeroed_aligned_and_never_overlap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
