/* Threads that use files while others rename, remove, close or unmount them. */
#define _GNU_SOURCE
#include "file-check.h"

#include <pthread.h>
#include <sys/mount.h>

#define THREADS 4
#define ROUNDS 500
#define RACED_FD 50

static void (*round_of)(long thread);

static void *repeat(void *thread)
{
	for (int i = 0; i < ROUNDS; i++)
		round_of((long)thread);
	return NULL;
}

static void race(void (*round)(long thread))
{
	pthread_t threads[THREADS];

	round_of = round;
	for (long i = 0; i < THREADS; i++)
		CHECK(pthread_create(&threads[i], NULL, repeat, (void *)i) == 0);
	for (int i = 0; i < THREADS; i++)
		CHECK(pthread_join(threads[i], NULL) == 0);
}

static void replace_or_read(long thread)
{
	const char *name = thread == 0 ? "0" : "1";

	if (thread < 2) {
		put_file(name, "whole");
		CHECK(rename(name, "file") == 0);
	} else {
		CHECK(holds("file", "whole"));
	}
}

static void rename_is_atomic(void)
{
	put_file("file", "whole");
	race(replace_or_read);
}

static void move_into_other(long thread)
{
	const char *outside = thread % 2 ? "a" : "b", *inside = thread % 2 ? "b/a" : "a/b";

	if (rename(outside, inside) == 0)
		CHECK(rename(inside, outside) == 0);
	else
		CHECK(errno == ENOENT || errno == EINVAL);
}

static void renames_make_no_cycle(void)
{
	CHECK(mkdir("a", 0755) == 0 && mkdir("b", 0755) == 0);
	race(move_into_other);
	CHECK(rmdir("a") == 0 && rmdir("b") == 0 && stat_of(".").st_nlink == 2);
}

static void close_or_use(long thread)
{
	char byte = 0;

	if (thread == 0) {
		int fd = open("file", O_RDWR | O_CREAT, 0644);

		CHECK(write(fd, "x", 1) == 1 && unlink("file") == 0);
		CHECK(dup2(fd, RACED_FD) == RACED_FD && close(fd) == 0);
	} else if (thread == 1) {
		CHECK(close(RACED_FD) == 0 || errno == EBADF);
	} else {
		CHECK(pread(RACED_FD, &byte, 1, 0) == 1 ? byte == 'x' : errno == EBADF);
		CHECK(poll_now(RACED_FD, POLLIN) & (POLLIN | POLLNVAL));
	}
}

static void close_against_use(void)
{
	race(close_or_use);
}

static void write_record(long thread)
{
	char record[100];

	memset(record, 'a' + (int)thread, sizeof(record));
	CHECK(write(RACED_FD, record, sizeof(record)) == sizeof(record));
}

static void shared_position(void)
{
	int counts[THREADS] = { 0 };
	char record[100];

	CHECK(dup2(open("file", O_RDWR | O_CREAT, 0644), RACED_FD) == RACED_FD);
	race(write_record);
	CHECK(lseek(RACED_FD, 0, SEEK_SET) == 0 && unlink("file") == 0);
	while (read(RACED_FD, record, sizeof(record)) == sizeof(record)) {
		CHECK(!memcmp(record, record + 1, sizeof(record) - 1));
		counts[record[0] - 'a']++;
	}
	for (int i = 0; i < THREADS; i++)
		CHECK(counts[i] == ROUNDS);
}

static void remount_or_use(long thread)
{
	int fd;

	if (thread == 0) {
		CHECK(mount("none", "point", "tmpfs", 0, NULL) == 0);
		CHECK(umount2("point", MNT_DETACH) == 0);
		return;
	}
	fd = open("point/file", O_WRONLY | O_CREAT, 0644);
	CHECK(fd >= 0 && write(fd, "x", 1) == 1 && close(fd) == 0);
}

static void unmount_against_use(void)
{
	CHECK(mkdir("point", 0755) == 0);
	race(remount_or_use);
	CHECK(unlink("point/file") == 0 || errno == ENOENT);
	CHECK(rmdir("point") == 0);
}

static void do_nothing(void)
{
}

static void exit_or_inspect(long thread)
{
	static const char *const files[] = { "stat", "status", "cmdline", "maps", "fd/1", "exe" };
	static pid_t latest;
	static __thread unsigned turn;
	char name[64], text[256];
	int fd;

	if (thread == 0) {
		if (turn++ % 10)
			return;
		__atomic_store_n(&latest, spawn(do_nothing), __ATOMIC_RELAXED);
		CHECK(status_of(latest) == 0);
		return;
	}
	snprintf(name, sizeof(name), "/proc/%d/%s", __atomic_load_n(&latest, __ATOMIC_RELAXED),
		 files[turn++ % COUNT(files)]);
	if (readlink(name, text, sizeof(text)) > 0)
		return;
	fd = open(name, O_RDONLY | O_NOFOLLOW);
	CHECK((fd >= 0 && read(fd, text, sizeof(text)) >= 0) || errno == ENOENT || errno == ESRCH ||
	      errno == ELOOP);
	close(fd);
}

static void proc_against_exit(void)
{
	race(exit_or_inspect);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "rename-is-atomic", rename_is_atomic },
		{ "renames-make-no-cycle", renames_make_no_cycle },
		{ "close-against-use", close_against_use },
		{ "shared-position", shared_position },
		{ "unmount-against-use", unmount_against_use },
		{ "proc-against-exit", proc_against_exit },
	};

	enter_scratch_directory();
	return run_case(argc, argv, cases, COUNT(cases));
}
