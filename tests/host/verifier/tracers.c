/* Ordinary tracing programs, for clang's BPF target. Each has a section of its own. */
#include "maps.h"
#include <uapi/bpf.h>

#define IN(name) __attribute__((section("tracer/" #name)))
#define TRACER(name) IN(name) long name(const struct record *record)
#define MAP(index) ((uint64_t)MAP_MARK << 32 | (index))
#define HELPER(name, type, ...) ((type(*)(__VA_ARGS__))BPF_FUNC_##name)

#define lookup HELPER(map_lookup_elem, void *, uint64_t, const void *)
#define update HELPER(map_update_elem, long, uint64_t, const void *, const void *, uint64_t)
#define read_string HELPER(probe_read_str, long, void *, uint32_t, const void *)
#define get_comm HELPER(get_current_comm, long, void *, uint32_t)
#define output HELPER(ringbuf_output, long, uint64_t, const void *, uint64_t, uint64_t)
#define reserve HELPER(ringbuf_reserve, void *, uint64_t, uint64_t, uint64_t)
#define submit HELPER(ringbuf_submit, void, void *, uint64_t)
#define discard HELPER(ringbuf_discard, void, void *, uint64_t)

struct record {
	uint64_t common, key;
	int number;
	uint32_t name_location, words[64];
};

TRACER(histogram)
{
	uint64_t key = record->key, zeros[VALUE_SIZE / 8] = { 0 },
		 *buckets = lookup(MAP(HASH), &key);
	int bucket = 0;

	if (!buckets) {
		update(MAP(HASH), &key, zeros, BPF_NOEXIST);
		buckets = lookup(MAP(HASH), &key);
	}
	for (uint32_t rest = record->number; rest > 1 && bucket < 7; rest >>= 1)
		bucket++;
	if (buckets)
		__sync_fetch_and_add(&buckets[bucket], 1);
	return 0;
}

TRACER(string_of_variable_length)
{
	char name[128];
	int length = read_string(name, sizeof(name),
				 (const char *)record + (record->name_location & 0xffff));

	return length > 0 ? output(MAP(RING), name, length, 0) : 0;
}

TRACER(reservation)
{
	char *event = reserve(MAP(RING), 48, 0);

	if (!event)
		return 0;
	get_comm(event, 16);
	if (read_string(event + 16, 32, (const void *)record->key) < 0)
		discard(event, 0);
	else
		submit(event, 0);
	return 0;
}

TRACER(string_comparison)
{
	char a[200], b[200];

	read_string(a, sizeof(a), (const void *)record->key);
	get_comm(b, sizeof(b));
	for (int i = 0; i < 200 && a[i]; i++) {
		if (a[i] != b[i])
			return a[i] - b[i];
	}
	return 0;
}

TRACER(branches_in_a_loop)
{
	volatile int small = 0, large = 0;

	for (volatile int i = 0; i < 500; i++) {
		if (HELPER(get_prandom_u32, uint32_t, void)() < record->words[0])
			small++;
		else
			large += i;
	}
	return small + large;
}

TRACER(signed_index)
{
	uint64_t key = 0;
	char *bytes = lookup(MAP(HASH), &key);
	volatile int index = record->number;

	return bytes && index >= 0 && index < VALUE_SIZE ? bytes[index] : 0;
}

IN(functions) __attribute__((noinline)) static void fill(uint32_t *words, int count, int seed)
{
	for (int i = 0; i < count; i++)
		words[i] = seed * i;
}

TRACER(functions)
{
	uint32_t few[4], many[32];

	fill(few, 4, record->number);
	fill(many, 32, record->number);
	return few[record->key & 3] + many[record->key & 31];
}
