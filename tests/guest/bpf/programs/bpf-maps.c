/* BPF's arrays and hashes, through the commands and from programs. */
#define _GNU_SOURCE
#include "../../programs/bpf-check.h"

#define ARRAY BPF_MAP_TYPE_ARRAY
#define HASH BPF_MAP_TYPE_HASH
#define PERCPU_ARRAY BPF_MAP_TYPE_PERCPU_ARRAY
#define PERCPU_HASH BPF_MAP_TYPE_PERCPU_HASH
#define READ_WRITE (PROT_READ | PROT_WRITE)

static void bad_maps_are_refused(void)
{
	static const u32 types[] = { ARRAY, PERCPU_ARRAY, HASH, PERCPU_HASH };

	for (size_t i = 0; i < COUNT(types); i++) {
		CHECK_FAILS(try_create(types[i], 0, 8, 1, 0), EINVAL);
		CHECK_FAILS(try_create(types[i], 4, 0, 1, 0), EINVAL);
		CHECK_FAILS(try_create(types[i], 4, 8, 0, 0), EINVAL);
		CHECK_FAILS(try_create(types[i], 4, 8, 1, 1U << 30), EINVAL);
		CHECK_FAILS(try_create(types[i], 4, 8, 1, BPF_F_RDONLY | BPF_F_WRONLY), EINVAL);
		CHECK_FAILS(try_create(types[i], 4, 8, 1, BPF_F_RDONLY_PROG | BPF_F_WRONLY_PROG),
			    EINVAL);
		CHECK_FAILS(try_create(types[i], 4, 8, 1,
				       types[i] == ARRAY ? BPF_F_NO_PREALLOC : BPF_F_MMAPABLE),
			    EINVAL);
	}
	CHECK_FAILS(try_create(ARRAY, 8, 8, 1, 0), EINVAL);
	CHECK_FAILS(try_create(0, 4, 8, 1, 0), EINVAL);
	CHECK_FAILS(try_create(-1U, 4, 8, 1, 0), EINVAL);
	CHECK_FAILS(BPF(BPF_MAP_CREATE, map, ARRAY, 4, 8, 1, .map_name = "a b"), EINVAL);
	CHECK_FAILS(BPF(BPF_MAP_CREATE, map, ARRAY, 4, 8, 1, .map_name = "sixteen_letters_"),
		    EINVAL);
	CHECK(no_objects());
}

static void oversized_maps_are_refused(void)
{
	CHECK_FAILS(try_create(ARRAY, 4, -1U, 1, 0), E2BIG);
	CHECK_FAILS(try_create(ARRAY, 4, 0x7fffffff, -1U, 0), ENOMEM);
	CHECK_FAILS(try_create(ARRAY, 4, 0x7fffffff, -1U, BPF_F_MMAPABLE), ENOMEM);
	CHECK_FAILS(try_create(ARRAY, 4, 8, 1 << 29, 0), ENOMEM);
	CHECK_FAILS(try_create(PERCPU_ARRAY, 4, 1 << 16, 1, 0), E2BIG);
	CHECK_FAILS(try_create(PERCPU_ARRAY, 4, 1 << 15, -1U, 0), ENOMEM);
	CHECK_FAILS(try_create(HASH, -1U, 8, 1, 0), E2BIG);
	CHECK_FAILS(try_create(HASH, 8, 8, -1U, 0), E2BIG);
	CHECK_FAILS(try_create(HASH, 8, 8, 1 << 27, 0), ENOMEM);
	CHECK_FAILS(try_create(PERCPU_HASH, 8, 1 << 16, 1, 0), E2BIG);
}

static void bad_element_commands_are_refused(void)
{
	static const int commands[] = { BPF_MAP_LOOKUP_ELEM, BPF_MAP_UPDATE_ELEM,
					BPF_MAP_GET_NEXT_KEY, BPF_MAP_LOOKUP_AND_DELETE_ELEM };
	int map = create(HASH, 8, 8, 2, 0);
	u64 key = 1, value = 0;

	for (size_t i = 0; i < COUNT(commands); i++) {
		CHECK(update(map, key, 5, BPF_ANY) == 0);
		CHECK_FAILS(element(commands[i], 99, &key, &value, 0), EBADF);
		CHECK_FAILS(element(commands[i], STDIN_FILENO, &key, &value, 0), EINVAL);
		CHECK_FAILS(element(commands[i], map, &key, &value, 8), EINVAL);
		CHECK_FAILS(element(commands[i], map, BAD_POINTER, &value, 0), EFAULT);
		CHECK_FAILS(element(commands[i], map,
				    commands[i] == BPF_MAP_GET_NEXT_KEY ? NULL : &key, BAD_POINTER,
				    0),
			    EFAULT);
	}
	CHECK_FAILS(element(BPF_MAP_DELETE_ELEM, map, NULL, NULL, 0), EFAULT);
	CHECK_FAILS(element(BPF_MAP_DELETE_ELEM, map, &key, &value, 0), EINVAL);
	CHECK_FAILS(freeze(99), EBADF);
	CHECK_FAILS(freeze(STDIN_FILENO), EINVAL);
	CHECK_FAILS(read(map, &value, sizeof(value)), EINVAL);
	CHECK_FAILS(try_map(map, 1), ENOTSUPP);
	CHECK(poll_for(map, 0) == POLLERR);
}

static void descriptors_have_access_modes(void)
{
	int writer = create(HASH, 8, 8, 2, BPF_F_WRONLY);
	int reader = BPF(BPF_MAP_GET_FD_BY_ID, id, object_id(writer), .open_flags = BPF_F_RDONLY);
	u64 key = 1, value;

	CHECK(update(writer, key, 5, BPF_ANY) == 0 && value_of(reader, key) == 5);
	CHECK_FAILS(lookup(writer, key, &value), EPERM);
	CHECK_FAILS(next_key(writer, NULL, &value), EPERM);
	CHECK_FAILS(update(reader, key, 6, BPF_ANY), EPERM);
	CHECK_FAILS(erase(reader, key), EPERM);
	CHECK_FAILS(freeze(reader), EPERM);
	CHECK_FAILS(element(BPF_MAP_LOOKUP_AND_DELETE_ELEM, reader, &key, &value, 0), EPERM);
	CHECK_FAILS(element(BPF_MAP_LOOKUP_AND_DELETE_ELEM, writer, &key, &value, 0), EPERM);
	CHECK(fcntl(writer, F_GETFD) == FD_CLOEXEC);
	CHECK_FAILS(try_map(create(ARRAY, 4, 8, 1, BPF_F_MMAPABLE | BPF_F_RDONLY), 1), EACCES);
}

static void arrays_hold_every_index(void)
{
	int map = create(ARRAY, 4, 3, 2, 0);
	u64 value = -1UL;
	u32 key = 7;

	CHECK(value_of(map, 1) == 0 && update(map, 1, 0x11223344, BPF_EXIST) == 0);
	CHECK(lookup(map, 1, &value) == 0 && value == 0xffffffffff223344 && value_of(map, 0) == 0);
	CHECK_FAILS(lookup(map, 2, &value), ENOENT);
	CHECK_FAILS(update(map, 2, 0, BPF_ANY), E2BIG);
	CHECK_FAILS(update(map, 0, 0, BPF_NOEXIST), EEXIST);
	CHECK_FAILS(update(map, 0, 0, 3), EINVAL);
	CHECK_FAILS(erase(map, 0), EINVAL);
	CHECK_FAILS(element(BPF_MAP_LOOKUP_AND_DELETE_ELEM, map, &key, &value, 0), ENOTSUPP);
	CHECK(next_key(map, &key, &key) == 0 && key == 0);
	CHECK(next_key(map, &key, &key) == 0 && key == 1);
	CHECK_FAILS(next_key(map, &key, &key), ENOENT);
	CHECK(next_key(map, NULL, &key) == 0 && key == 0);
}

static void hashes_fill_up_and_still_replace(void)
{
	for (u32 size = 4; size <= 8; size += 4) {
		int map = create(HASH, 8, size, 100, size == 4 ? BPF_F_NO_PREALLOC : 0);
		u64 key = 7, value = 0;

		CHECK_FAILS(update(map, 0, 0, BPF_EXIST), ENOENT);
		for (u64 i = 0; i < 100; i++)
			CHECK(update(map, i, 0, BPF_NOEXIST) == 0);
		CHECK_FAILS(update(map, 0, 0, BPF_NOEXIST), EEXIST);
		CHECK_FAILS(update(map, 100, 0, BPF_ANY), E2BIG);
		for (u64 i = 0; i < 300; i++)
			CHECK(update(map, i % 100, i, BPF_EXIST) == 0);
		for (u64 i = 0; i < 100; i++)
			CHECK(value_of(map, i) == 200 + i);
		CHECK(element(BPF_MAP_LOOKUP_AND_DELETE_ELEM, map, &key, &value, 0) == 0 &&
		      value == 207);
		CHECK_FAILS(erase(map, key), ENOENT);
		CHECK(update(map, 100, 1, BPF_ANY) == 0);
	}
}

/* A map of two entries has so few buckets that some of these pairs share one. */
static void every_byte_of_a_key_counts(void)
{
	for (u32 size = 1; size <= 25; size++) {
		int map = create(HASH, size, 8, 2, 0);
		char key[32] = "";
		u64 value = 0;

		CHECK(element(BPF_MAP_UPDATE_ELEM, map, key, &value, BPF_ANY) == 0);
		for (u32 at = 0; at < size; at++) {
			for (key[at] = 8; key[at]; key[at]--)
				CHECK_FAILS(element(BPF_MAP_LOOKUP_ELEM, map, key, &value, 0),
					    ENOENT);
		}
		key[size] = 1;
		CHECK(element(BPF_MAP_LOOKUP_ELEM, map, key, &value, 0) == 0 && close(map) == 0);
	}
}

static void a_walk_survives_deletion(void)
{
	int map = create(HASH, 8, 8, 64, 0);
	u64 key = 1000, seen = 0;

	CHECK_FAILS(next_key(map, NULL, &key), ENOENT);
	for (u64 i = 0; i < 64; i++)
		CHECK(update(map, i, i, BPF_ANY) == 0);
	while (next_key(map, &key, &key) == 0) {
		CHECK(key < 64 && !(seen & 1UL << key));
		seen |= 1UL << key;
	}
	CHECK(errno == ENOENT && seen == -1UL);
	for (key = 1000, seen = 0; next_key(map, &key, &key) == 0; seen |= 1UL << key)
		CHECK(key % 2 || erase(map, key) == 0);
	CHECK(errno == ENOENT && seen == -1UL);
}

/* Each takes a key, and the second also a value. */
#define FROM_ARGUMENTS                                                      \
	LOAD(DW, R2, R1, 0), STORE_X(DW, FP, KEY, R2), LOAD(DW, R2, R1, 8), \
		STORE_X(DW, FP, DATA, R2)

static int reader_of(int map)
{
	return PROGRAM(RAW, FROM_ARGUMENTS, LOOKUP(map), JUMP(JNE, R0, 0, 2), RETURN(-1),
		       LOAD(W, R0, R0, 0), EXIT);
}

static int writer_of(int map, int flags)
{
	return PROGRAM(RAW, FROM_ARGUMENTS, UPDATE(map, flags), EXIT);
}

static int eraser_of(int map)
{
	return PROGRAM(RAW, FROM_ARGUMENTS, DELETE(map), EXIT);
}

static void programs_use_arrays(void)
{
	int map = create(ARRAY, 4, 8, 3, 0), reader = reader_of(map),
	    writer = writer_of(map, BPF_ANY);

	CHECK(run(writer, 2, 42) == 0 && value_of(map, 2) == 42);
	CHECK(update(map, 1, 43, BPF_ANY) == 0 && run(reader, 1, 0) == 43);
	CHECK(run(reader, 3, 0) == -1 && run(reader, -1UL, 0) == -1 && run(writer, 3, 0) == -E2BIG);
	CHECK(run(writer_of(map, BPF_NOEXIST), 0, 0) == -EEXIST &&
	      run(eraser_of(map), 0, 0) == -EINVAL);
}

static void programs_use_hashes(void)
{
	for (u32 key_size = 4; key_size <= 8; key_size += 2) {
		int map = create(HASH, key_size, 8, 2, 0), reader = reader_of(map);
		int writer = writer_of(map, BPF_ANY), eraser = eraser_of(map);

		CHECK(run(reader, 9, 0) == -1 && run(writer_of(map, BPF_EXIST), 9, 0) == -ENOENT);
		CHECK(run(writer, 9, 42) == 0 && value_of(map, 9) == 42);
		CHECK(update(map, 1 << 30, 43, BPF_ANY) == 0 && run(reader, 1 << 30, 0) == 43);
		CHECK(run(writer, 3, 0) == -E2BIG &&
		      run(writer_of(map, BPF_NOEXIST), 9, 0) == -EEXIST);
		CHECK(run(eraser, 9, 0) == 0);
		CHECK(run(eraser, 9, 0) == -ENOENT);
		CHECK(run(writer_of(map, 3), 9, 0) == -EINVAL);
	}
}

static void a_deleted_value_can_still_be_used(void)
{
	int map = create(HASH, 8, 8, 1, 0);
	int program = PROGRAM(RAW, FROM_ARGUMENTS, LOOKUP(map), JUMP(JNE, R0, 0, 1), EXIT,
			      ALU_X(MOV, R6, R0), DELETE(map), LOAD(DW, R0, R6, 0),
			      STORE(DW, R6, 0, -1), EXIT);

	for (int i = 1; i < 50; i++)
		CHECK(update(map, i, i, BPF_NOEXIST) == 0 && run(program, i, 0) == i);
}

static void each_cpu_has_its_own_value(void)
{
	static const u32 types[] = { PERCPU_ARRAY, PERCPU_HASH };

	for (size_t i = 0; i < COUNT(types); i++) {
		int map = create(types[i], 4, 4, 2, 0), reader = reader_of(map);
		int writer = writer_of(map, BPF_ANY);
		u64 values[CPUS + 1] = { 10, 11, 12, 13, 14 };
		u32 key = 1;

		CHECK(element(BPF_MAP_UPDATE_ELEM, map, &key, values, BPF_ANY) == 0);
		for (int cpu = 0; cpu < CPUS; cpu++) {
			pin(SELF, cpu);
			CHECK(run(reader, key, 0) == 10 + cpu && run(writer, key, 20 + cpu) == 0);
		}
		CHECK(lookup(map, key, values) == 0);
		CHECK(!memcmp(values, (u64[]){ 20, 21, 22, 23, 14 }, sizeof(values)));
	}
}

static void a_new_key_is_zero_on_other_cpus(void)
{
	int map = create(PERCPU_HASH, 8, 8, 1, 0), writer = writer_of(map, BPF_ANY);
	u64 values[CPUS];

	for (int i = 0; i < 50; i++) {
		pin(SELF, i % CPUS);
		CHECK(run(writer, i, 7) == 0 && lookup(map, i, values) == 0 && erase(map, i) == 0);
		for (int cpu = 0; cpu < CPUS; cpu++)
			CHECK(values[cpu] == (cpu == i % CPUS ? 7 : 0));
	}
}

static void a_mapping_shows_the_values(void)
{
	int map = create(ARRAY, 4, 8, PAGE / 8 + 1, BPF_F_MMAPABLE),
	    writer = writer_of(map, BPF_ANY);
	volatile u64 *values = try_map(map, 2);
	u64 *second = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, map, PAGE);

	CHECK(values != MAP_FAILED && second != MAP_FAILED);
	values[3] = 5;
	CHECK(value_of(map, 3) == 5 && run(writer, PAGE / 8, 6) == 0 && *second == 6);
	CHECK_FAILS(try_map(map, 3), EINVAL);
	CHECK_FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, map, 2 * PAGE), EINVAL);
	CHECK_FAILS(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, map, 0), EINVAL);
	CHECK_FAILS(mremap(second, PAGE, 2 * PAGE, MREMAP_MAYMOVE), EFAULT);
	CHECK_FAILS(try_map(create(ARRAY, 4, 8, 1, 0), 1), EINVAL);
	CHECK(close(map) == 0 && close(writer) == 0 && values[PAGE / 8] == 6);
}

static void wait_to_be_killed(void)
{
	pause();
}

static void freezing_shuts_out_every_writer(void)
{
	int map = create(ARRAY, 4, 8, 1024, BPF_F_MMAPABLE);
	char *writable = try_map(map, 2);
	u64 *readable = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, map, 0);
	pid_t heir;

	CHECK_FAILS(freeze(map), EBUSY);
	CHECK(mprotect(writable, 2 * PAGE, PROT_READ) == 0 && munmap(writable, PAGE) == 0);
	CHECK_FAILS(freeze(map), EBUSY);
	heir = spawn_stopped(wait_to_be_killed);
	CHECK(munmap(writable + PAGE, PAGE) == 0);
	CHECK_FAILS(freeze(map), EBUSY);
	CHECK(kill(heir, SIGKILL) == 0 && WIFSIGNALED(status_of(heir)) && freeze(map) == 0);
	CHECK_FAILS(freeze(map), EPERM);
	CHECK_FAILS(update(map, 0, 1, BPF_ANY), EPERM);
	CHECK_FAILS(try_map(map, 1), EPERM);
	CHECK_FAILS(mprotect(readable, PAGE, READ_WRITE), EACCES);
	CHECK(run(writer_of(map, BPF_ANY), 0, 9) == 0 && *readable == 9); /* but for programs */
}

/* It is safe only if the verifier knows that the map's value is 1. */
static int try_relying_on(int map)
{
	return try_load(RAW, CODE(VALUE(R1, map), LOAD(DW, R0, R1, 0), JUMP(JEQ, R0, 1, 1),
				  LOAD(DW, R0, R0, 0), EXIT));
}

static void only_a_frozen_read_only_map_is_constant(void)
{
	int rodata = create(ARRAY, 4, 8, 1, BPF_F_MMAPABLE | BPF_F_RDONLY_PROG);
	int data = create(ARRAY, 4, 8, 1, 0);
	u64 *image = mmap(NULL, PAGE, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	CHECK(update(data, 0, 1, BPF_ANY) == 0 && freeze(data) == 0);
	CHECK_FAILS(try_relying_on(data), EACCES);
	CHECK_FAILS(try_map(rodata, 1), EACCES);
	CHECK(update(rodata, 0, 1, BPF_ANY) == 0);
	CHECK_FAILS(try_relying_on(rodata), EACCES);
	CHECK(freeze(rodata) == 0);
	CHECK(mmap(image, PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, rodata, 0) == image &&
	      *image == 1);
	CHECK(run(loaded(try_relying_on(rodata), __LINE__), 0, 0) == 1);
	CHECK_FAILS(try_load(RAW, CODE(VALUE(R1, rodata), STORE(B, R1, 0, 0), RETURN(0))), EACCES);
	CHECK_FAILS(try_load(RAW, CODE(FROM_ARGUMENTS, UPDATE(rodata, BPF_ANY), EXIT)), EACCES);
}

static int try_comparing(int map, int offset)
{
	return try_load(RAW, CODE(STORE(DW, FP, KEY, 0), STACK(R1, KEY), ALU(MOV, R2, 8),
				  VALUE(R3, map), ALU(ADD, R3, offset), CALL(strncmp), EXIT));
}

static void a_helpers_string_is_constant_and_ends(void)
{
	int rodata = create(ARRAY, 4, 8, 1, BPF_F_RDONLY_PROG);

	CHECK(element(BPF_MAP_UPDATE_ELEM, rodata, &(u32){ 0 }, "abc\0defg", BPF_ANY) == 0);
	CHECK_FAILS(try_comparing(rodata, 0), EACCES);
	CHECK(freeze(rodata) == 0 && try_comparing(rodata, 0) >= 0);
	CHECK_FAILS(try_comparing(rodata, 4), EINVAL);
	CHECK_FAILS(try_comparing(rodata, -1), EINVAL);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "bad-maps-are-refused", bad_maps_are_refused },
		{ "oversized-maps-are-refused", oversized_maps_are_refused },
		{ "bad-element-commands-are-refused", bad_element_commands_are_refused },
		{ "descriptors-have-access-modes", descriptors_have_access_modes },
		{ "arrays-hold-every-index", arrays_hold_every_index },
		{ "hashes-fill-up-and-still-replace", hashes_fill_up_and_still_replace },
		{ "every-byte-of-a-key-counts", every_byte_of_a_key_counts },
		{ "a-walk-survives-deletion", a_walk_survives_deletion },
		{ "programs-use-arrays", programs_use_arrays },
		{ "programs-use-hashes", programs_use_hashes },
		{ "a-deleted-value-can-still-be-used", a_deleted_value_can_still_be_used },
		{ "each-cpu-has-its-own-value", each_cpu_has_its_own_value },
		{ "a-new-key-is-zero-on-other-cpus", a_new_key_is_zero_on_other_cpus },
		{ "a-mapping-shows-the-values", a_mapping_shows_the_values },
		{ "a-helpers-string-is-constant-and-ends", a_helpers_string_is_constant_and_ends },
		{ "freezing-shuts-out-every-writer", freezing_shuts_out_every_writer },
		{ "only-a-frozen-read-only-map-is-constant",
		  only_a_frozen_read_only_map_is_constant },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
