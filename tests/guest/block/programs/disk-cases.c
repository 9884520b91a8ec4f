/* /dev/vda, of 8 MiB, as a file. */
#define _GNU_SOURCE
#include "../../programs/check.h"

#include <fcntl.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

#define SIZE (8 << 20)
#define SECTOR 512

static char model[3 << 20] __attribute__((aligned(4096)));
static char back[sizeof(model)] __attribute__((aligned(4096)));

static int open_disk(int flags)
{
	int fd = open("/dev/vda", O_RDWR | flags);

	CHECK(fd >= 0);
	return fd;
}

static void scramble(char *bytes, size_t size)
{
	for (unsigned state = rand(); size--; state = state * 69069 + 1)
		*bytes++ = (char)(state >> 24);
}

static void any_range(void)
{
	static const size_t edges[] = { 0, 1, 511, 512, 513, 1024, 4095, 4096, 5000 };
	int fd = open_disk(0);

	scramble(model, sizeof(model));
	CHECK(write(fd, model, sizeof(model)) == sizeof(model));
	for (size_t from = 0; from < COUNT(edges); from++) {
		for (size_t to = from; to < COUNT(edges); to++) {
			ssize_t at = edges[from], size = edges[to] - at;

			scramble(model + at, size);
			CHECK(pwrite(fd, model + at, size, at) == size);
			CHECK(pread(fd, back, size, at) == size && !memcmp(back, model + at, size));
			CHECK(pread(fd, back, 8192, 0) == 8192 && !memcmp(back, model, 8192));
		}
	}
	scramble(model + 77, 2 << 20);
	CHECK(pwrite(fd, model + 77, 2 << 20, 77) == 2 << 20);
	CHECK(read(open_disk(O_DIRECT), back, sizeof(back)) == sizeof(back));
	CHECK(!memcmp(back, model, sizeof(model)));
}

static void alignment(void)
{
	struct iovec whole[] = { { back, SECTOR }, { back + 1, 0 }, { back + 4096, SECTOR } };
	struct iovec halves[] = { { back, SECTOR / 2 }, { back + 4096, SECTOR / 2 } };
	int fd = open_disk(O_DIRECT);

	CHECK(pwrite(fd, back + SECTOR, SECTOR, SECTOR) == SECTOR);
	CHECK(readv(fd, whole, COUNT(whole)) == 2 * SECTOR);
	CHECK_FAILS(readv(fd, halves, COUNT(halves)), EINVAL);
	CHECK_FAILS(pwrite(fd, back + 1, SECTOR, 0), EINVAL);
	CHECK_FAILS(pwrite(fd, back, SECTOR + 1, 0), EINVAL);
	CHECK_FAILS(pread(fd, back, SECTOR, 1), EINVAL);
	CHECK_FAILS(pread(fd, NULL, SECTOR, 0), EFAULT);
	CHECK_FAILS(pwrite(fd, (void *)4096, SECTOR, 0), EFAULT);
	CHECK(!fcntl(fd, F_SETFL, 0) && pread(fd, back + 1, 3, 5) == 3);
}

static void the_end(void)
{
	int fd = open_disk(0);

	CHECK(lseek(fd, 0, SEEK_END) == SIZE && read(fd, back, 1) == 0);
	CHECK_FAILS(write(fd, back, 1), ENOSPC);
	CHECK_FAILS(pwrite(fd, back, 1, 1L << 62), ENOSPC);
	CHECK_FAILS(lseek(fd, 1, SEEK_CUR), EINVAL);
	CHECK_FAILS(lseek(fd, -SIZE - 1, SEEK_END), EINVAL);
	CHECK(lseek(fd, -10, SEEK_CUR) == SIZE - 10 && write(fd, back, 100) == 10);
	CHECK(lseek(fd, 0, SEEK_CUR) == SIZE && pread(fd, back, 100, SIZE - 7) == 7);
}

static void identity(void)
{
	int fd = open_disk(0), value;
	struct stat status;
	uint64_t size;

	CHECK(!fstat(fd, &status) && status.st_mode == (S_IFBLK | 0600));
	CHECK(!ioctl(fd, BLKGETSIZE64, &size) && size == SIZE);
	CHECK(!ioctl(fd, BLKGETSIZE, &size) && size == SIZE / SECTOR);
	CHECK(!ioctl(fd, BLKSSZGET, &value) && value == SECTOR);
	CHECK(!ioctl(fd, BLKROGET, &value) && value == 0);
	CHECK_FAILS(ioctl(fd, BLKGETSIZE64, NULL), EFAULT);
	CHECK(!mknod("/dev/same", S_IFBLK | 0600, status.st_rdev));
	CHECK(lseek(open("/dev/same", O_RDONLY), 0, SEEK_END) == SIZE);
	CHECK(!mknod("/dev/other", S_IFCHR | 0600, status.st_rdev));
	CHECK_FAILS(open("/dev/other", O_RDONLY), ENXIO);
	CHECK(!mknod("/dev/no-disk", S_IFBLK | 0600, makedev(1, 3)));
	CHECK_FAILS(open("/dev/no-disk", O_RDONLY), ENXIO);
}

/* Each process counts in a byte of its own, and would see a neighbour put an old value back. */
static void shared_sector(void)
{
	int fd = open_disk(0);
	pid_t children[4];

	for (size_t i = 0; i < COUNT(children); i++) {
		if ((children[i] = fork()))
			continue;
		for (char count = 0, found; count < 40; count++) {
			CHECK(pwrite(fd, &count, 1, i) == 1);
			CHECK(pread(fd, &found, 1, i) == 1 && found == count);
		}
		_exit(0);
	}
	for (size_t i = 0; i < COUNT(children); i++)
		CHECK(status_of(children[i]) == 0);
}

/* Sector 8 cannot be read or written, and nothing can be flushed. */
static void with_errors(void)
{
	int fd = open_disk(0);

	CHECK_FAILS(pread(fd, back, SECTOR, 8 * SECTOR), EIO);
	CHECK_FAILS(pwrite(fd, back, SECTOR, 8 * SECTOR), EIO);
	CHECK_FAILS(pwrite(fd, back, 1, 8 * SECTOR), EIO);
	CHECK(pwrite(fd, back, SECTOR, 0) == SECTOR);
	CHECK_FAILS(fsync(fd), EIO);
	CHECK_FAILS(fdatasync(fd), EIO);
	CHECK_FAILS(write(open_disk(O_DSYNC), back, SECTOR), EIO);
}

static void with_read_only(void)
{
	int fd = open_disk(0), value;

	CHECK(!ioctl(fd, BLKROGET, &value) && value == 1);
	CHECK_FAILS(write(fd, back, SECTOR), EPERM);
	CHECK(read(fd, back, SECTOR) == SECTOR && !fsync(fd));
}

/* Writes 40 sectors at once, each full of its number. */
static void with_crowd(void)
{
	int fd = open_disk(O_DIRECT), status;

	for (int i = 0; i < 40; i++) {
		if (!fork())
			_exit(pwrite(fd, memset(back, i, SECTOR), SECTOR, i * SECTOR) != SECTOR);
	}
	while (wait(&status) > 0)
		CHECK(status == 0);
}

static const struct test_case cases[] = {
	{ "any-range", any_range },
	{ "alignment", alignment },
	{ "the-end", the_end },
	{ "identity", identity },
	{ "shared-sector", shared_sector },
	{ "with-errors", with_errors },
	{ "with-read-only", with_read_only },
	{ "with-crowd", with_crowd },
};

int main(int argc, char **argv)
{
	return run_case(argc, argv, cases, COUNT(cases));
}
