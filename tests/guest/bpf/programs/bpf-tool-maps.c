/* What tools want of maps beyond the plain ones: LRU hashes, the cgroup array and batches. */
#define _GNU_SOURCE
#include "../../programs/bpf-check.h"

#define HASH BPF_MAP_TYPE_HASH
#define LRU BPF_MAP_TYPE_LRU_HASH
#define ENTRIES 300

static int finder_in(int map)
{
	return PROGRAM(RAW, LOAD(DW, R2, R1, 0), STORE_X(DW, FP, KEY, R2), LOOKUP(map),
		       JUMP(JNE, R0, 0, 2), RETURN(0), RETURN(1));
}

static u32 size_of(int map)
{
	u32 count = 0;
	u64 key;

	while (next_key(map, count ? &key : NULL, &key) == 0)
		count++;
	return count;
}

static void an_lru_hash_keeps_what_is_used(void)
{
	static const u32 sizes[] = { 4, 64, ENTRIES };

	for (size_t i = 0; i < COUNT(sizes); i++) {
		int map = create(LRU, 8, 8, sizes[i], 0), finder = finder_in(map);

		for (u64 key = 0; key < 5UL * sizes[i]; key++) {
			CHECK(update(map, key, ~key, BPF_NOEXIST) == 0);
			CHECK(value_of(map, key) == ~key && run(finder, 0, 0));
		}
		CHECK(size_of(map) == sizes[i] && !run(finder, 1, 0));
		CHECK_FAILS(update(map, -1, 0, BPF_EXIST), ENOENT);
		CHECK(size_of(map) == sizes[i]);
	}
	CHECK_FAILS(try_create(LRU, 8, 8, 1, BPF_F_NO_PREALLOC), EINVAL);
}

static int churned;

/* A value is its key twice, so one that is torn, or is another key's, shows. */
static void *churn(void *seed)
{
	unsigned int state = (uintptr_t)seed;

	pin(SELF, (int)state);
	for (int i = 0; i < 3000; i++) {
		u64 key = rand_r(&state) % 64, value[2] = { key, key };

		if (i % 2)
			CHECK(element(BPF_MAP_UPDATE_ELEM, churned, &key, value, BPF_ANY) == 0);
		else if (i % 16 == 0)
			CHECK(erase(churned, key) == 0 || errno == ENOENT);
		else if (lookup(churned, key, value) == 0)
			CHECK(value[0] == key && value[1] == key);
	}
	return NULL;
}

static void an_lru_hash_survives_racing_writers(void)
{
	pthread_t threads[CPUS];

	churned = create(LRU, 8, 16, 16, 0);
	for (uintptr_t cpu = 0; cpu < CPUS; cpu++)
		threads[cpu] = start_thread(churn, (void *)cpu);
	for (int cpu = 0; cpu < CPUS; cpu++)
		pthread_join(threads[cpu], NULL);
	for (u64 key = 100; key < 116; key++)
		CHECK(element(BPF_MAP_UPDATE_ELEM, churned, &key, (u64[2]){ 0 }, BPF_ANY) == 0);
	CHECK(size_of(churned) == 16);
}

static int try_reading_cpus(int map)
{
	return try_load(RAW, CODE(LOAD(DW, R3, R1, 0), STORE(DW, FP, KEY, 1), MAP(R1, map),
				  STACK(R2, KEY), CALL(map_lookup_percpu_elem), JUMP(JNE, R0, 0, 2),
				  RETURN(-1), LOAD(W, R0, R0, 0), EXIT));
}

static void a_program_reads_any_cpus_value(void)
{
	static const u32 types[] = { BPF_MAP_TYPE_PERCPU_ARRAY, BPF_MAP_TYPE_PERCPU_HASH,
				     BPF_MAP_TYPE_LRU_PERCPU_HASH };

	pin(SELF, 2);
	for (size_t i = 0; i < COUNT(types); i++) {
		int map = create(types[i], 4, 4, 2, 0),
		    reader = loaded(try_reading_cpus(map), __LINE__);

		CHECK(element(BPF_MAP_UPDATE_ELEM, map, &(u32){ 1 }, (u64[]){ 10, 11, 12, 13 },
			      0) == 0);
		for (int cpu = 0; cpu < CPUS; cpu++)
			CHECK(run(reader, cpu, 0) == 10 + cpu);
		CHECK(run(reader, CPUS, 0) == -1 && run(reader, -1, 0) == -1);
	}
	CHECK_FAILS(try_reading_cpus(create(HASH, 4, 4, 2, 0)), EINVAL);
}

static void a_cgroup_array_stays_empty(void)
{
	int map = create(BPF_MAP_TYPE_CGROUP_ARRAY, 4, 4, 1, 0);
	int asker = PROGRAM(RAW, LOAD(DW, R2, R1, 0), MAP(R1, map), CALL(current_task_under_cgroup),
			    EXIT);

	CHECK_FAILS(update(map, 0, open("/", O_RDONLY), BPF_ANY), EBADF);
	CHECK_FAILS(erase(map, 0), ENOENT);
	CHECK(run(asker, 0, 0) == -EAGAIN && run(asker, 1, 0) == -E2BIG);
	CHECK_FAILS(try_load(RAW, CODE(STORE(DW, FP, KEY, 0), LOOKUP(map), EXIT)), EINVAL);
}

static u32 keys[ENTRIES + 1], position, count;
static u64 values[ENTRIES + 1];

static int batch(int command, int map, u32 first, u32 room)
{
	struct bpf_batch_attr attr = {
		first ? (u64)&position : 0, (u64)&position, (u64)&keys[first],
		(u64)&values[first],	    room,	    .map_fd = map
	};
	int result = bpf(command, &attr, sizeof(attr));

	count = attr.count;
	return result;
}

static int filled(u32 type)
{
	int map = create(type, 4, 8, ENTRIES, 0);

	for (u32 i = 0; i < ENTRIES; i++) {
		keys[i] = i;
		values[i] = i * 7UL;
	}
	CHECK(batch(BPF_MAP_UPDATE_BATCH, map, 0, ENTRIES) == 0 && count == ENTRIES);
	return map;
}

static void check_walk(int command, int map)
{
	bool seen[ENTRIES] = { false };
	u32 total = 0, room = 1;
	int result;

	memset(values, 0, sizeof(values));
	do {
		result = batch(command, map, total, room);
		CHECK(count <= room && (!result || errno == ENOENT || (errno == ENOSPC && !count)));
		total += count;
		room = room % 23 + 1;
	} while (!result || errno == ENOSPC);
	CHECK(total == ENTRIES);
	for (u32 i = 0; i < ENTRIES; i++) {
		CHECK(keys[i] < ENTRIES && !seen[keys[i]] && values[i] == keys[i] * 7UL);
		seen[keys[i]] = true;
	}
}

static void batches_meet_every_element_once(void)
{
	int hash = filled(HASH);

	check_walk(BPF_MAP_LOOKUP_BATCH, filled(BPF_MAP_TYPE_ARRAY));
	check_walk(BPF_MAP_LOOKUP_BATCH, filled(LRU));
	check_walk(BPF_MAP_LOOKUP_BATCH, hash);
	check_walk(BPF_MAP_LOOKUP_AND_DELETE_BATCH, hash);
	CHECK(size_of(hash) == 0);
	CHECK(batch(BPF_MAP_UPDATE_BATCH, hash, 0, ENTRIES) == 0 && erase(hash, keys[5]) == 0);
	CHECK_FAILS(batch(BPF_MAP_DELETE_BATCH, hash, 0, ENTRIES), ENOENT);
	CHECK(count == 5 && size_of(hash) == ENTRIES - 6);
}

static void bad_batches_are_refused(void)
{
	int hash = filled(HASH), array = filled(BPF_MAP_TYPE_ARRAY);

	CHECK_FAILS(batch(BPF_MAP_LOOKUP_AND_DELETE_BATCH, array, 0, 1), ENOTSUPP);
	CHECK_FAILS(batch(BPF_MAP_LOOKUP_BATCH, create(HASH, 4, 8, 1, BPF_F_WRONLY), 0, 1), EPERM);
	CHECK_FAILS(BPF(BPF_MAP_LOOKUP_BATCH, batch, 0, (u64)&position, 8, 8, 50, hash), EFAULT);
	position = -1U;
	CHECK_FAILS(batch(BPF_MAP_LOOKUP_BATCH, hash, 1, 1), ENOENT);
	CHECK(freeze(hash) == 0);
	CHECK_FAILS(batch(BPF_MAP_LOOKUP_AND_DELETE_BATCH, hash, 0, ENTRIES), EPERM);
	CHECK_FAILS(batch(BPF_MAP_DELETE_BATCH, hash, 0, ENTRIES), EPERM);
	CHECK(size_of(hash) == ENTRIES);
}

static void a_program_holds_a_bound_map(void)
{
	int map = create(HASH, 4, 8, 1, 0), program = PROGRAM(RAW, RETURN(0));
	u32 id = object_id(map);

	CHECK(BPF(BPF_PROG_BIND_MAP, bind, program, map) == 0);
	CHECK_FAILS(BPF(BPF_PROG_BIND_MAP, bind, program, program), EINVAL);
	close(map);
	CHECK(next_id(BPF_MAP_GET_NEXT_ID, 0) == id);
	close(program);
	CHECK(no_objects());
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "an-lru-hash-keeps-what-is-used", an_lru_hash_keeps_what_is_used },
		{ "an-lru-hash-survives-racing-writers", an_lru_hash_survives_racing_writers },
		{ "a-program-reads-any-cpus-value", a_program_reads_any_cpus_value },
		{ "a-cgroup-array-stays-empty", a_cgroup_array_stays_empty },
		{ "batches-meet-every-element-once", batches_meet_every_element_once },
		{ "bad-batches-are-refused", bad_batches_are_refused },
		{ "a-program-holds-a-bound-map", a_program_holds_a_bound_map },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
