/* The behaviour of mappings, as one thread sees it. */
#define _GNU_SOURCE
#include "memory-check.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define FUTEX_WAIT 0
#define FUTEX_WAKE 1
#define RETURN_INSTRUCTION 0xc3

static void copy_on_write(void)
{
	volatile char *memory = map_anonymous(3 * PAGE, MAP_PRIVATE);
	int gate[2];
	char byte;

	memory[0] = memory[PAGE] = 'o';
	CHECK(memory[2 * PAGE] == 0 && pipe(gate) == 0);

	pid_t child = fork();

	if (!child) {
		CHECK(read(gate[0], &byte, 1) == 1);
		CHECK(memory[0] == 'o' && memory[2 * PAGE] == 0);
		/* The kernel's own writes must copy too. */
		CHECK(read(gate[0], (char *)memory + PAGE, 1) == 1 && memory[PAGE] == 'y');
		_exit(0);
	}
	memory[0] = memory[2 * PAGE] = 'p';
	CHECK(write(gate[1], "xy", 2) == 2 && status_of(child) == 0);
	CHECK(memory[0] == 'p' && memory[PAGE] == 'o');
	CHECK(*map_anonymous(PAGE, MAP_PRIVATE) == 0);
}

static void mprotect_keeps_copy_on_write(void)
{
	char *memory = map_anonymous(PAGE, MAP_PRIVATE);

	*memory = 'o';

	pid_t child = fork();

	if (!child) {
		CHECK(mprotect(memory, PAGE, PROT_READ) == 0);
		CHECK(mprotect(memory, PAGE, READ_WRITE) == 0);
		_exit(touch(memory, WRITE));
	}
	CHECK(status_of(child) == 0 && *memory == 'o');
}

static void shared_anonymous(void)
{
	volatile int *shared = (int *)map_anonymous(2 * PAGE, MAP_SHARED);
	volatile int *untouched = shared + PAGE / sizeof(int);
	pid_t child = fork();

	if (!child) {
		*untouched = 7;
		_exit((int)syscall(SYS_futex, shared, FUTEX_WAIT, 0, NULL));
	}
	while (syscall(SYS_futex, shared, FUTEX_WAKE, 1) != 1)
		sched_yield();
	CHECK(status_of(child) == 0 && *untouched == 7);
}

static void file_mappings(void)
{
	int fd = scratch_file(3);
	volatile char *shared = map_file(fd, 2 * PAGE, READ_WRITE, MAP_SHARED, PAGE);
	volatile char *private = map_file(fd, 3 * PAGE, READ_WRITE, MAP_PRIVATE, 0);
	char byte;

	CHECK(shared[0] == 'b' && private[2 * PAGE] == 'c');
	shared[0] = 's';
	CHECK(pread(fd, &byte, 1, PAGE) == 1 && byte == 's' && private[PAGE] == 's');
	CHECK(pwrite(fd, "f", 1, 2 * PAGE) == 1 && shared[PAGE] == 'f');
	private[PAGE] = 'p';
	CHECK(shared[0] == 's' && msync((char *)shared, PAGE, MS_SYNC) == 0);
	CHECK(close(fd) == 0 && private[0] == 'a');
}

static void file_permissions(void)
{
	int readable = open("/proc/self/exe", O_RDONLY);
	int zero = open("/dev/zero", O_RDWR);
	char *shared = map_file(readable, PAGE, PROT_READ, MAP_SHARED, 0);
	int ends[2];

	CHECK_FAILS(mmap(NULL, PAGE, READ_WRITE, MAP_SHARED, readable, 0), EACCES);
	CHECK_FAILS(mprotect(shared, PAGE, READ_WRITE), EACCES);
	CHECK(touch(map_file(readable, PAGE, READ_WRITE, MAP_PRIVATE, 0), WRITE) == 0);
	CHECK(shared[0] == '\177');
	CHECK(touch(map_file(zero, PAGE, READ_WRITE, MAP_SHARED, 0), WRITE) == 0);
	CHECK(pipe(ends) == 0);
	CHECK_FAILS(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, ends[0], 0), ENODEV);
	CHECK_FAILS(mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE, ends[1], 0), EACCES);
}

static void truncation(void)
{
	int fd = scratch_file(3);
	char *shared = map_file(fd, 4 * PAGE, READ_WRITE, MAP_SHARED, 0);
	char *private = map_file(fd, 3 * PAGE, READ_WRITE, MAP_PRIVATE, 0);

	CHECK(touch(shared + 3 * PAGE, READ) == PAST_END);
	CHECK(touch(shared + PAGE, WRITE) == 0 && touch(private + 2 * PAGE, WRITE) == 0);

	pid_t child = fork();

	if (!child)
		_exit(ftruncate(fd, 10));
	CHECK(status_of(child) == 0);
	CHECK(shared[9] == 'a' && shared[10] == 0);
	CHECK(touch(shared + PAGE, READ) == PAST_END &&
	      touch(private + 2 * PAGE, READ) == PAST_END);
	CHECK_FAILS(write(fd, shared + PAGE, 1), EFAULT);
	CHECK(ftruncate(fd, 3 * PAGE) == 0 && shared[PAGE] == 0 && private[2 * PAGE] == 0);
}

static void io_on_own_mapping(void)
{
	int fd = scratch_file(4);
	char *source = map_file(fd, PAGE, PROT_READ, MAP_SHARED, 0);
	char *target = map_file(fd, PAGE, READ_WRITE, MAP_SHARED, 2 * PAGE);
	char byte;

	CHECK(pwrite(fd, source, PAGE, PAGE) == PAGE);
	CHECK(pread(fd, target, PAGE, PAGE) == PAGE);
	CHECK(pread(fd, &byte, 1, 3 * PAGE - 1) == 1 && byte == 'a');
}

static void protection(void)
{
	char *memory = map_anonymous(3 * PAGE, MAP_PRIVATE);
	char *middle = memory + PAGE;

	memset(memory, RETURN_INSTRUCTION, 3 * PAGE);
	CHECK(touch(middle, RUN) == PROTECTED);
	CHECK(mprotect(middle, PAGE, PROT_NONE) == 0 && touch(middle, READ) == PROTECTED);
	CHECK_FAILS(access(middle, F_OK), EFAULT);
	CHECK(touch(middle - 1, WRITE) == 0 && touch(middle + PAGE, WRITE) == 0);
	CHECK(mprotect(middle, PAGE, PROT_READ | PROT_EXEC) == 0);
	CHECK(touch(middle, RUN) == 0 && touch(middle, WRITE) == PROTECTED);
	CHECK(munmap(middle, PAGE) == 0 && touch(middle, READ) == UNMAPPED);
	CHECK_FAILS(mprotect(memory, 3 * PAGE, READ_WRITE), ENOMEM);
	CHECK(touch((char *)8, READ) == UNMAPPED);
	CHECK(touch((char *)0xffffffff80100000, READ) == UNMAPPED);
	CHECK(touch((char *)0xffff888000100000, WRITE) == UNMAPPED);
}

static void placement(void)
{
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *memory = map_anonymous(3 * PAGE, MAP_PRIVATE);
	char *middle = memory + PAGE;

	memset(memory, 'o', 3 * PAGE);
	CHECK_FAILS(mmap(middle, PAGE, READ_WRITE, flags | MAP_FIXED_NOREPLACE, -1, 0), EEXIST);
	CHECK(mmap(middle, PAGE, READ_WRITE, flags, -1, 0) != middle && *middle == 'o');
	CHECK(mmap(middle, PAGE, READ_WRITE, flags | MAP_FIXED, -1, 0) == middle);
	CHECK(middle[-1] == 'o' && middle[0] == 0 && middle[PAGE] == 'o');
	CHECK(munmap(middle, PAGE) == 0 && mmap(middle, PAGE, READ_WRITE, flags, -1, 0) == middle);
	CHECK((size_t)map_anonymous(PAGE, MAP_PRIVATE | MAP_32BIT) < 1UL << 31);

	CHECK_FAILS(mmap(NULL, 0, READ_WRITE, flags, -1, 0), EINVAL);
	CHECK_FAILS(mmap(NULL, PAGE, READ_WRITE, MAP_ANONYMOUS, -1, 0), EINVAL);
	CHECK_FAILS(mmap(middle + 1, PAGE, READ_WRITE, flags | MAP_FIXED, -1, 0), EINVAL);
	CHECK_FAILS(mmap((void *)-PAGE, PAGE, READ_WRITE, flags | MAP_FIXED, -1, 0), ENOMEM);
	CHECK_FAILS(syscall(SYS_mmap, 0L, -1L, READ_WRITE, flags, -1, 0L), ENOMEM);
	CHECK_FAILS(mmap(NULL, PAGE, READ_WRITE, MAP_PRIVATE, 99, 0), EBADF);
	CHECK_FAILS(munmap(middle + 1, PAGE), EINVAL);
	CHECK_FAILS(munmap(middle, -PAGE), EINVAL);
}

static long resident_pages(void)
{
	char text[2048] = "";
	int fd = open("/proc/self/status", O_RDONLY);

	CHECK(read(fd, text, sizeof(text) - 1) > 0 && close(fd) == 0);

	const char *line = strstr(text, "VmRSS:");

	CHECK(line != NULL);
	return strtol(line + strlen("VmRSS:"), NULL, 10) * 1024 / PAGE;
}

static void demand_paging(void)
{
	const long slack = MIB / PAGE;
	const long huge = 1L << 40;
	long before = resident_pages();
	volatile char *sparse = map_anonymous(huge, MAP_PRIVATE | MAP_NORESERVE);

	CHECK_FAILS(mmap(NULL, huge, READ_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), ENOMEM);
	sparse[huge - 1] = 1;
	for (long offset = 0; offset < 8 * MIB; offset += PAGE)
		CHECK(sparse[offset] == 0);
	CHECK(resident_pages() < before + slack);

	char *populated = map_anonymous(8 * MIB, MAP_PRIVATE | MAP_POPULATE);

	CHECK(resident_pages() > before + 8 * MIB / PAGE - slack);
	CHECK(madvise(populated, 8 * MIB, MADV_DONTNEED) == 0 && resident_pages() < before + slack);
	CHECK(munmap((char *)sparse, huge) == 0);
}

static void dontneed(void)
{
	char *anonymous = map_anonymous(PAGE, MAP_PRIVATE);
	char *shared = map_anonymous(PAGE, MAP_SHARED);
	char *file = map_file(scratch_file(1), PAGE, READ_WRITE, MAP_PRIVATE, 0);

	*anonymous = *shared = *file = 'w';
	CHECK(madvise(anonymous, PAGE, MADV_DONTNEED) == 0 && *anonymous == 0);
	CHECK(madvise(shared, PAGE, MADV_DONTNEED) == 0 && *shared == 'w');
	CHECK(madvise(file, PAGE, MADV_DONTNEED) == 0 && *file == 'a');
	CHECK(munmap(file, PAGE) == 0);
	CHECK_FAILS(madvise(file, PAGE, MADV_DONTNEED), ENOMEM);
	CHECK_FAILS(madvise(shared, PAGE, 999), EINVAL);
}

static void remapping(void)
{
	const long size = 3 * MIB;
	char *memory = map_anonymous(size + 2 * PAGE, MAP_PRIVATE);
	char *target = map_anonymous(2 * PAGE, MAP_PRIVATE);
	char *shared = map_anonymous(PAGE, MAP_SHARED);
	char *moved;

	for (long page = 0; page < size / PAGE; page++)
		memory[page * PAGE] = (char)page;
	CHECK(munmap(memory + size, PAGE) == 0);
	CHECK(mremap(memory, size, size + PAGE, 0) == memory && memory[size] == 0);
	CHECK_FAILS(mremap(memory, size, 2 * size, 0), ENOMEM);
	moved = mremap(memory, size, 2 * size, MREMAP_MAYMOVE);
	CHECK(moved != MAP_FAILED && moved != memory && touch(memory, READ) == UNMAPPED);
	for (long page = 0; page < 2 * size / PAGE; page++)
		CHECK(moved[page * PAGE] == (page < size / PAGE ? (char)page : 0));
	CHECK(mremap(moved, 2 * size, 2 * PAGE, 0) == moved);
	CHECK(touch(moved + 2 * PAGE, READ) == UNMAPPED);
	CHECK(mremap(moved, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, target) == target);
	CHECK(target[PAGE] == 1);
	CHECK_FAILS(mremap(moved, PAGE, 2 * PAGE, MREMAP_MAYMOVE), EFAULT);

	moved = mremap(shared, 0, PAGE, MREMAP_MAYMOVE);
	CHECK(moved != MAP_FAILED && touch(shared, WRITE) == 0 && *moved == 'w');
}

static void program_break(void)
{
	char *start = (char *)((syscall(SYS_brk, 0L) + PAGE - 1) & -PAGE);

	CHECK(syscall(SYS_brk, start + MIB) == (long)(start + MIB));
	CHECK(touch(start + MIB - 1, WRITE) == 0 && touch(start + MIB, READ) == UNMAPPED);
	CHECK(syscall(SYS_brk, -PAGE) == (long)(start + MIB));
	CHECK(syscall(SYS_brk, start) == (long)start && touch(start, READ) == UNMAPPED);
	CHECK(syscall(SYS_brk, start + MIB) == (long)(start + MIB) && start[MIB - 1] == 0);
}

static void stack_growth(void)
{
	const struct rlimit limit = { 4 * MIB, 4 * MIB };
	char *here = __builtin_frame_address(0);

	CHECK(setrlimit(RLIMIT_STACK, &limit) == 0);
	CHECK(touch(here - 2 * MIB, WRITE) == 0);
	CHECK(getcwd(here - 3 * MIB, PAGE) != NULL);
	CHECK(touch(here - 5 * MIB, WRITE) == UNMAPPED);
}

static void address_space_limit(void)
{
	const struct rlimit limit = { 32 * MIB, 32 * MIB };
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *memory;

	CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
	memory = map_anonymous(30 * MIB, MAP_PRIVATE);
	CHECK_FAILS(mmap(NULL, 20 * MIB, PROT_NONE, flags, -1, 0), ENOMEM);
	CHECK(mmap(memory, 20 * MIB, PROT_NONE, flags | MAP_FIXED, -1, 0) == memory);
	CHECK(touch((char *)__builtin_frame_address(0) - 4 * MIB, WRITE) == UNMAPPED);
}

static void data_limit(void)
{
	const struct rlimit limit = { 8 * MIB, 8 * MIB };
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS;
	char *data, *shared, *reserved;

	CHECK(setrlimit(RLIMIT_DATA, &limit) == 0);
	data = map_anonymous(5 * MIB, MAP_PRIVATE);
	shared = map_file(-1, 9 * MIB, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, 0);
	reserved = map_file(-1, 5 * MIB, PROT_NONE, flags, 0);
	CHECK_FAILS(mmap(NULL, 5 * MIB, READ_WRITE, flags, -1, 0), ENOMEM);
	CHECK_FAILS(mremap(data, 5 * MIB, 9 * MIB, MREMAP_MAYMOVE), ENOMEM);
	CHECK_FAILS(mprotect(reserved, 5 * MIB, READ_WRITE), ENOMEM);
	CHECK(mprotect(shared, 9 * MIB, READ_WRITE) == 0);
	CHECK(mremap(data, 5 * MIB, 6 * MIB, MREMAP_MAYMOVE) != MAP_FAILED);
}

static void locked_memory_limit(void)
{
	const struct rlimit limit = { 2 * PAGE, 2 * PAGE };
	const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED;
	char *memory;

	CHECK(setrlimit(RLIMIT_MEMLOCK, &limit) == 0);
	memory = map_anonymous(3 * PAGE, flags);
	CHECK(setuid(1) == 0 && munmap(memory, 2 * PAGE) == 0);
	map_anonymous(PAGE, flags);
	CHECK_FAILS(mmap(NULL, PAGE, READ_WRITE, flags, -1, 0), EAGAIN);
}

static void fail_nth(int fd, int nth)
{
	CHECK(dprintf(fd, "%d", nth) > 0);
}

/* Each allocation fails in turn. The target is alone in its page tables, so it needs new ones. */
static void failed_replacement_keeps_the_target(void)
{
	const int fixed = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
	char *source = map_anonymous(4 * PAGE, MAP_PRIVATE) + PAGE;
	char *target = (char *)(1L << 40) - PAGE;
	int fd = open("/proc/self/fail-nth", O_WRONLY);

	for (int remap = 0; remap < 2; remap++) {
		void *result = MAP_FAILED;
		int nth = 0;

		CHECK(mmap(target - PAGE, 4 * PAGE, READ_WRITE, fixed, -1, 0) == target - PAGE);
		target[0] = 't';
		source[0] = source[PAGE] = 's';
		while (result == MAP_FAILED) {
			CHECK(touch(target, READ) == 0 && target[0] == 't' && source[PAGE] == 's');
			fail_nth(fd, ++nth);
			result = remap ? mremap(source, 2 * PAGE, 2 * PAGE,
						MREMAP_MAYMOVE | MREMAP_FIXED, target)
				       : mmap(target, 2 * PAGE, PROT_READ, fixed, -1, 0);
			fail_nth(fd, 0);
		}
		CHECK(nth > 1 && target[0] == (remap ? 's' : 0) && target[PAGE] == target[0]);
	}
}

/* Each length and alignment takes a different way through the kernel's copy loops. */
static void copies_are_exact(void)
{
	unsigned char out[256], in[256];
	int fd = scratch_file(0);

	for (size_t i = 0; i < sizeof(out); i++)
		out[i] = i + 1;
	for (long len = 0; len < 200; len++) {
		long skew = len % 9 + 1;

		memset(in, 0, sizeof(in));
		CHECK(pwrite(fd, out + skew, len, len % 5) == len);
		CHECK(pread(fd, in + skew, len, len % 5) == len);
		CHECK(!memcmp(in + skew, out + skew, len) && !in[skew - 1] && !in[skew + len]);
	}
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "copy-on-write", copy_on_write },
		{ "mprotect-keeps-copy-on-write", mprotect_keeps_copy_on_write },
		{ "shared-anonymous", shared_anonymous },
		{ "file-mappings", file_mappings },
		{ "file-permissions", file_permissions },
		{ "truncation", truncation },
		{ "io-on-own-mapping", io_on_own_mapping },
		{ "protection", protection },
		{ "placement", placement },
		{ "demand-paging", demand_paging },
		{ "dontneed", dontneed },
		{ "remapping", remapping },
		{ "program-break", program_break },
		{ "stack-growth", stack_growth },
		{ "address-space-limit", address_space_limit },
		{ "data-limit", data_limit },
		{ "locked-memory-limit", locked_memory_limit },
		{ "failed-replacement-keeps-the-target", failed_replacement_keeps_the_target },
		{ "copies-are-exact", copies_are_exact },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
