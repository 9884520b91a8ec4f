/* Makes one system call of each kind that test_names.py follows through the kernel. */
#define _GNU_SOURCE
#include "../../programs/check.h"

#include <fcntl.h>
#include <grp.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <time.h>

#define INSTANCE "/sys/kernel/tracing/instances/named"

int main(void)
{
	char byte = 'x';
	struct iovec piece = { &byte, 1 };
	int fd = openat(AT_FDCWD, "/tmp/opened", O_RDWR | O_CREAT | O_EXCL, 0600);
	pid_t child;

	CHECK(write(fd, &byte, 1) == 1 && pwrite(fd, &byte, 1, 4) == 1);
	CHECK(read(fd, &byte, 1) == 1 && pread(fd, &byte, 1, 0) == 1);
	CHECK(readv(fd, &piece, 1) == 1 && writev(fd, &piece, 1) == 1);
	CHECK(!fsync(fd) && !fdatasync(fd));
	CHECK_FAILS(fsync(open("/tmp", O_PATH)), EBADF);
	CHECK(!mknod("/tmp/made", S_IFREG | 0600, 0) && !mkdir("/tmp/folder", 0700));
	CHECK(!unlink("/tmp/made") && !unlinkat(AT_FDCWD, "/tmp/opened", 0));
	CHECK(!rename("/tmp/folder", "/tmp/moved") && !rmdir("/tmp/moved"));
	CHECK(!setgroups(0, NULL));
	CHECK(!symlink("target", "/tmp/link") && !unlink("/tmp/link"));
	CHECK(!mkdir(INSTANCE, 0700) && !rmdir(INSTANCE));
	CHECK(!sched_yield() && !nanosleep(&(struct timespec){ .tv_nsec = 50000000 }, NULL));
	CHECK_FAILS(syscall(SYS_tuxcall), ENOSYS);
	child = fork();
	if (!child)
		execl("/bin/true", "true", NULL);
	return status_of(child);
}
