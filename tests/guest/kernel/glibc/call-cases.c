/* System calls that glibc and coreutils lean on. */
#define _GNU_SOURCE
#include "../../programs/check.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <poll.h>
#include <pthread.h>
#include <sys/file.h>
#include <sys/fsuid.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

static void statx_agrees_with_stat(void)
{
	const struct timespec times[] = { { 1, 2 }, { 3, 4 } };
	int fd = open("/tmp/statx", O_CREAT | O_WRONLY, 0640);
	struct statx x;
	struct stat s;

	CHECK(write(fd, "hello", 5) == 5 && !futimens(fd, times) && !fstat(fd, &s));
	CHECK(!syscall(SYS_statx, fd, "", AT_EMPTY_PATH, STATX_ALL, &x));
	CHECK((x.stx_mask & STATX_BASIC_STATS) == STATX_BASIC_STATS);
	CHECK(x.stx_size == 5 && x.stx_mode == s.st_mode && x.stx_ino == s.st_ino);
	CHECK(x.stx_atime.tv_nsec == 2 && x.stx_mtime.tv_sec == 3 && x.stx_nlink == 1);
	CHECK(makedev(x.stx_dev_major, x.stx_dev_minor) == s.st_dev);
	CHECK(!statx(AT_FDCWD, "/dev/null", 0, 0, &x));
	CHECK(x.stx_rdev_major == 1 && x.stx_rdev_minor == 3);
	CHECK(!statx(AT_FDCWD, "/proc/self", AT_SYMLINK_NOFOLLOW, 0, &x) && S_ISLNK(x.stx_mode));
	CHECK_FAILS(statx(AT_FDCWD, "/", AT_STATX_SYNC_TYPE, 0, &x), EINVAL);
	CHECK_FAILS(statx(AT_FDCWD, "/", 0, STATX__RESERVED, &x), EINVAL);
}

static void flock_conflicts(void)
{
	int a = open("/proc/version", O_RDONLY), b = open("/proc/version", O_RDONLY), copy = dup(a);

	CHECK(!flock(a, LOCK_SH) && !flock(b, LOCK_SH));
	CHECK_FAILS(flock(b, LOCK_EX | LOCK_NB), EAGAIN);
	CHECK(!flock(a, LOCK_EX | LOCK_NB) && !flock(copy, LOCK_EX | LOCK_NB));
	CHECK(!flock(open("/proc/uptime", O_RDONLY), LOCK_EX | LOCK_NB));
	close(a);
	CHECK_FAILS(flock(b, LOCK_SH | LOCK_NB), EAGAIN);
	close(copy);
	CHECK(!flock(b, LOCK_EX | LOCK_NB));
	CHECK_FAILS(flock(b, LOCK_SH | LOCK_EX), EINVAL);
	CHECK_FAILS(flock(a, LOCK_SH), EBADF);
}

static void add_under_lock(int rounds)
{
	int fd = open("/tmp/count", O_CREAT | O_RDWR, 0600);

	while (rounds--) {
		int count = 0;

		CHECK(!flock(fd, LOCK_EX) && pread(fd, &count, sizeof(count), 0) >= 0);
		count++;
		usleep(1);
		CHECK(pwrite(fd, &count, sizeof(count), 0) > 0 && !flock(fd, LOCK_UN));
	}
}

static void flock_excludes(void)
{
	pid_t child = fork();
	int count;

	add_under_lock(200);
	if (!child)
		_exit(0);
	CHECK(status_of(child) == 0);
	CHECK(read(open("/tmp/count", O_RDONLY), &count, sizeof(count)) > 0 && count == 400);
}

static void clone3_arguments(void)
{
	struct {
		struct clone_args args;
		char future[8];
	} call = { .args = { .flags = CLONE_CLEAR_SIGHAND, .exit_signal = SIGCHLD } };
	pid_t child;

	signal(SIGUSR1, _exit);
	signal(SIGUSR2, SIG_IGN);
	child = (pid_t)syscall(SYS_clone3, &call, sizeof(call));
	if (!child)
		_exit(signal(SIGUSR1, SIG_DFL) != SIG_DFL || signal(SIGUSR2, SIG_DFL) != SIG_IGN);
	CHECK(status_of(child) == 0);
	CHECK_FAILS(syscall(SYS_clone3, &call, CLONE_ARGS_SIZE_VER0 - 1), EINVAL);
	CHECK_FAILS(syscall(SYS_clone3, NULL, sizeof(call)), EFAULT);
	call.args.stack_size = 4096;
	CHECK_FAILS(syscall(SYS_clone3, &call, sizeof(call)), EINVAL);
	call.future[7] = 1;
	CHECK_FAILS(syscall(SYS_clone3, &call, sizeof(call)), E2BIG);
}

static void attributes_and_advice(void)
{
	int fd = open("/proc/version", O_RDONLY), ends[2];
	char value[8];

	CHECK(flistxattr(fd, value, sizeof(value)) == 0);
	CHECK_FAILS(getxattr("/proc/version", "user.a", value, sizeof(value)), EOPNOTSUPP);
	CHECK_FAILS(fsetxattr(fd, "user.a", "b", 1, 0), EOPNOTSUPP);
	CHECK_FAILS(llistxattr("/nowhere", value, sizeof(value)), ENOENT);
	CHECK(posix_fadvise(fd, 0, 0, POSIX_FADV_SEQUENTIAL) == 0);
	CHECK(posix_fadvise(fd, 0, 0, 6) == EINVAL);
	CHECK(!pipe(ends) && posix_fadvise(ends[0], 0, 0, POSIX_FADV_NORMAL) == ESPIPE);
}

static void *change_everything(void *unused)
{
	CHECK(!unshare(CLONE_FS | CLONE_FILES) && !chdir("/proc") && !close(STDIN_FILENO));
	return unused;
}

static void unsharing(void)
{
	pthread_t thread;
	char folder[8];

	CHECK(!chdir("/tmp") && !pthread_create(&thread, NULL, change_everything, NULL));
	CHECK(!pthread_join(thread, NULL) && fcntl(STDIN_FILENO, F_GETFD) == 0);
	CHECK(getcwd(folder, sizeof(folder)) && !strcmp(folder, "/tmp"));
}

static bool links_to(const char *path, const char *expected)
{
	char text[64] = "";

	return readlink(path, text, sizeof(text) - 1) > 0 && !strcmp(text, expected);
}

static void memfd(void)
{
	int fd = memfd_create("notes", MFD_CLOEXEC);
	char name[251] = "", *mapped;
	struct stat s;

	CHECK(fcntl(fd, F_GETFD) == FD_CLOEXEC && write(fd, "hello", 5) == 5);
	CHECK(!fstat(fd, &s) && S_ISREG(s.st_mode) && s.st_size == 5 && !s.st_nlink);
	mapped = mmap(NULL, 5, PROT_READ, MAP_SHARED, fd, 0);
	CHECK(mapped != MAP_FAILED && pwrite(fd, "j", 1, 0) == 1 && !strcmp(mapped, "jello"));
	CHECK(dup2(fd, 20) == 20 && links_to("/proc/self/fd/20", "/memfd:notes (deleted)"));
	CHECK(read(open("/proc/self/fd/20", O_RDONLY), name, 9) == 5 && !ftruncate(fd, 0));
	memset(name, 'n', 249);
	CHECK(memfd_create(name, 0) >= 0);
	name[249] = 'n';
	CHECK_FAILS(memfd_create(name, 0), EINVAL);
	CHECK_FAILS(syscall(SYS_memfd_create, NULL, 0), EFAULT);
}

static void pidfd(void)
{
	struct pollfd ended = { .events = POLLIN };
	pid_t child = fork();

	if (!child)
		_exit(pause());
	ended.fd = (int)syscall(SYS_pidfd_open, child, 0);
	CHECK(fcntl(ended.fd, F_GETFD) == FD_CLOEXEC && poll(&ended, 1, 0) == 0);
	CHECK(!kill(child, SIGKILL) && poll(&ended, 1, -1) == 1 && ended.revents == POLLIN);
	CHECK(waitpid(child, NULL, WNOHANG) == child && poll(&ended, 1, 0) == 1);
	CHECK_FAILS(syscall(SYS_pidfd_open, child, 0), ESRCH);
	CHECK_FAILS(syscall(SYS_pidfd_open, 0, 0), EINVAL);
	CHECK_FAILS(syscall(SYS_pidfd_open, 1, 1), EINVAL);
}

static void ids_for_files(void)
{
	struct stat s;

	CHECK(creat("/tmp/roots", 0600) >= 0 && setfsgid(8) == 0 && setfsuid(7) == 0 && !geteuid());
	CHECK_FAILS(open("/tmp/roots", O_RDONLY), EACCES);
	CHECK(!fstat(creat("/tmp/sevens", 0600), &s) && s.st_uid == 7 && s.st_gid == 8);
	CHECK(setfsuid(0) == 7 && open("/tmp/sevens", O_RDONLY) >= 0);
	CHECK(!setuid(9) && setfsuid(0) == 9 && setfsuid(-1) == 9);
}

static void namespaces(void)
{
	struct stat s;

	CHECK(!stat("/proc/self/ns/pid", &s) && s.st_ino == 4026531836);
	CHECK(!fstat(open("/proc/thread-self/ns/mnt", O_RDONLY), &s) && s.st_ino == 4026531841);
	CHECK(links_to("/proc/1/ns/pid", "pid:[4026531836]"));
}

static void syncing_a_range(void)
{
	int fd = creat("/tmp/synced", 0600), ends[2];

	CHECK(!sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE) && !pipe(ends));
	CHECK_FAILS(sync_file_range(fd, -1, 0, 0), EINVAL);
	CHECK_FAILS(sync_file_range(fd, 0, 0, 8), EINVAL);
	CHECK_FAILS(sync_file_range(ends[0], 0, 0, 0), ESPIPE);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "statx-agrees-with-stat", statx_agrees_with_stat },
		{ "flock-conflicts", flock_conflicts },
		{ "flock-excludes", flock_excludes },
		{ "unsharing", unsharing },
		{ "clone3-arguments", clone3_arguments },
		{ "attributes-and-advice", attributes_and_advice },
		{ "memfd", memfd },
		{ "pidfd", pidfd },
		{ "ids-for-files", ids_for_files },
		{ "namespaces", namespaces },
		{ "syncing-a-range", syncing_a_range },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
