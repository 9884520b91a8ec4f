/* Names, files, descriptors and mounts. Linux passes every case too. */
#define _GNU_SOURCE
#include "file-check.h"

#include <dirent.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static void walk_errors(void)
{
	char name[PATH_MAX + 1] = { 0 };

	put_file("file", "x");
	CHECK_FAILS(open("", O_RDONLY), ENOENT);
	CHECK_FAILS(open("missing/file", O_RDONLY | O_CREAT, 0644), ENOENT);
	CHECK_FAILS(open("file/", O_RDONLY), ENOTDIR);
	CHECK_FAILS(open("file/.", O_RDONLY), ENOTDIR);
	CHECK_FAILS(open("file", O_RDONLY | O_DIRECTORY), ENOTDIR);
	CHECK_FAILS(open("new/", O_WRONLY | O_CREAT, 0644), EISDIR);
	CHECK_FAILS(open(".", O_WRONLY), EISDIR);
	CHECK_FAILS(open("file", O_WRONLY | O_CREAT | O_EXCL, 0644), EEXIST);
	CHECK_FAILS(openat(99, "file", O_RDONLY), EBADF);
	CHECK_FAILS(openat(open("file", O_RDONLY), "x", O_RDONLY), ENOTDIR);
	CHECK_FAILS(syscall(SYS_open, NULL, O_RDONLY), EFAULT);
	CHECK(stat_of("/../..//.").st_ino == stat_of("/").st_ino);

	memset(name, 'n', NAME_MAX);
	CHECK(mkdir(name, 0755) == 0);
	name[NAME_MAX] = 'n';
	CHECK_FAILS(mkdir(name, 0755), ENAMETOOLONG);
	memset(name, '/', PATH_MAX);
	CHECK_FAILS(access(name, F_OK), ENAMETOOLONG);
	CHECK(access(name + 1, F_OK) == 0);
}

static void symbolic_links(void)
{
	char name[16], target[16], cut[2];

	CHECK(mkdir("a", 0755) == 0 && mkdir("a/b", 0755) == 0);
	put_file("a/file", "inner");
	CHECK(symlink("a/b", "down") == 0 && symlink("../file", "a/b/up") == 0);
	CHECK(holds("down/up", "inner") && holds("down/../file", "inner"));
	CHECK(S_ISLNK(stat_of("down").st_mode) && S_ISDIR(stat_of("down/").st_mode));
	CHECK(stat_of("down").st_size == 3 && readlink("down", cut, sizeof(cut)) == sizeof(cut));
	CHECK_FAILS(open("down", O_RDONLY | O_NOFOLLOW), ELOOP);
	CHECK_FAILS(rmdir("down/"), ENOTDIR);
	CHECK_FAILS(readlink("a", cut, sizeof(cut)), EINVAL);

	CHECK(symlink("made", "dangling") == 0);
	CHECK_FAILS(open("dangling", O_WRONLY | O_CREAT | O_EXCL, 0644), EEXIST);
	put_file("dangling", "through");
	CHECK(holds("made", "through"));

	put_file("0", "end");
	for (int i = 1; i <= 41; i++) {
		snprintf(name, sizeof(name), "%d", i);
		snprintf(target, sizeof(target), "%d", i - 1);
		CHECK(symlink(target, name) == 0);
	}
	CHECK(holds("40", "end"));
	CHECK_FAILS(open("41", O_RDONLY), ELOOP);
}

static void hard_links(void)
{
	struct stat status;
	char byte;
	int fd;

	put_file("one", "x");
	CHECK(link("one", "two") == 0 && stat_of("one").st_nlink == 2);
	CHECK(rename("one", "two") == 0 && access("one", F_OK) == 0);
	CHECK(mkdir("dir", 0755) == 0 && stat_of(".").st_nlink == 3);
	CHECK_FAILS(link("dir", "three"), EPERM);
	CHECK_FAILS(link("one", "two"), EEXIST);
	fd = open("one", O_RDONLY);
	CHECK(unlink("one") == 0 && holds("two", "x") && unlink("two") == 0);
	CHECK(fstat(fd, &status) == 0 && status.st_nlink == 0 && read(fd, &byte, 1) == 1);
}

static void removal(void)
{
	char cwd[PATH_MAX];

	CHECK(mkdir("dir/", 0755) == 0);
	put_file("dir/file", "");
	CHECK_FAILS(rmdir("dir"), ENOTEMPTY);
	CHECK_FAILS(rmdir("dir/."), EINVAL);
	CHECK_FAILS(rmdir("dir/file"), ENOTDIR);
	CHECK_FAILS(rmdir("/"), EBUSY);
	CHECK_FAILS(unlink("dir"), EISDIR);
	CHECK_FAILS(unlink("dir/file/"), ENOTDIR);
	CHECK(chdir("dir") == 0 && unlink("file") == 0 && rmdir("../dir") == 0);
	CHECK(!getcwd(cwd, sizeof(cwd)) && errno == ENOENT);
	CHECK_FAILS(mkdir("new", 0755), ENOENT);
	CHECK(chdir("..") == 0 && stat_of(".").st_nlink == 2);
}

static void renaming(void)
{
	const int no_replace = 1;
	char cwd[PATH_MAX];

	CHECK(mkdir("a", 0755) == 0 && mkdir("a/b", 0755) == 0 && mkdir("empty", 0755) == 0);
	put_file("old", "old");
	put_file("new", "new");
	CHECK_FAILS(rename("a", "a/b/c"), EINVAL);
	CHECK_FAILS(rename("a/b", "a"), ENOTEMPTY);
	CHECK_FAILS(rename("empty", "a"), ENOTEMPTY);
	CHECK_FAILS(rename("old", "empty"), EISDIR);
	CHECK_FAILS(rename("empty", "old"), ENOTDIR);
	CHECK_FAILS(rename("missing", "old"), ENOENT);
	CHECK_FAILS(rename("old", "/proc/old"), EXDEV);
	CHECK_FAILS(syscall(SYS_renameat2, AT_FDCWD, "new", AT_FDCWD, "old", no_replace), EEXIST);
	CHECK(rename("new", "old") == 0 && holds("old", "new") && access("new", F_OK) < 0);

	CHECK(chdir("a/b") == 0 && rename("../b", "../../empty") == 0 && holds("../old", "new"));
	CHECK(getcwd(cwd, sizeof(cwd)) && !strcmp(strrchr(cwd, '/'), "/empty"));
	CHECK(stat_of("../a").st_nlink == 2 && stat_of("..").st_nlink == 4);
}

static void listing_while_removing(void)
{
	enum {
		FILES = 3000
	};
	static bool seen[FILES];
	struct dirent *entry;
	char name[16];
	int count = 0;
	DIR *dir;

	for (int i = 0; i < FILES; i++) {
		snprintf(name, sizeof(name), "%d", i);
		put_file(name, "");
	}
	dir = opendir(".");
	CHECK_FAILS(syscall(SYS_getdents64, dirfd(dir), name, sizeof(name)), EINVAL);
	while ((entry = readdir(dir))) {
		if (entry->d_type == DT_DIR)
			continue;
		CHECK(entry->d_ino == stat_of(entry->d_name).st_ino && !seen[atoi(entry->d_name)]);
		seen[atoi(entry->d_name)] = true;
		CHECK(unlink(entry->d_name) == 0);
		count++;
	}
	CHECK(count == FILES);
}

static void deep_tree(void)
{
	char cwd[PATH_MAX];

	CHECK(mkdir("top", 0755) == 0 && mount("none", "top", "tmpfs", 0, NULL) == 0);
	CHECK(chdir("top") == 0 && umount2(".", MNT_DETACH) == 0);
	for (int i = 0; i < 5000; i++)
		CHECK(mkdir("d", 0755) == 0 && chdir("d") == 0);
	CHECK_FAILS(syscall(SYS_getcwd, cwd, sizeof(cwd)), ENAMETOOLONG);
	CHECK(chdir("/") == 0);
}

static void sparse_files(void)
{
	const off_t far = 1L << 40;
	int fd = open("file", O_RDWR | O_CREAT, 0644);
	char data[8];

	CHECK(pwrite(fd, "end", 3, far) == 3 && lseek(fd, 0, SEEK_CUR) == 0);
	CHECK(stat_of("file").st_size == far + 3 && stat_of("file").st_blocks == 8);
	CHECK(pread(fd, data, sizeof(data), far - 2) == 5 && !memcmp(data, "\0\0end", 5));
	CHECK(ftruncate(fd, far + 1) == 0 && ftruncate(fd, far + 3) == 0);
	CHECK(pread(fd, data, sizeof(data), far) == 3 && !memcmp(data, "e\0\0", 3));
	CHECK(lseek(fd, -1, SEEK_END) == far + 2);
	CHECK_FAILS(lseek(fd, -1, SEEK_SET), EINVAL);
	CHECK_FAILS(pread(fd, data, 1, -1), EINVAL);
	CHECK_FAILS(ftruncate(fd, -1), EINVAL);
	CHECK(pwrite(fd, data, 2, LONG_MAX - 1) < 0);
	CHECK(truncate("file", 0) == 0 && stat_of("file").st_blocks == 0);
}

static void vectors(void)
{
	char first[2], second[8];
	struct iovec out[] = { { "", 0 }, { "abc", 3 }, { NULL, 0 }, { "de", 2 } };
	struct iovec in[] = { { first, sizeof(first) }, { second, sizeof(second) } };
	int fd = open("file", O_RDWR | O_CREAT | O_APPEND, 0644);

	CHECK(writev(fd, out, COUNT(out)) == 5 && lseek(fd, 0, SEEK_SET) == 0);
	CHECK(write(fd, "f", 1) == 1 && preadv(fd, in, COUNT(in), 0) == 6);
	CHECK(!memcmp(first, "ab", 2) && !memcmp(second, "cdef", 4));
	CHECK(writev(fd, out, 0) == 0);
	CHECK_FAILS(syscall(SYS_writev, fd, out, IOV_MAX + 1), EINVAL);
	CHECK_FAILS(syscall(SYS_write, fd, 1, 1), EFAULT);
	CHECK(holds("file", "abcdef"));
}

static void own_mapping_as_buffer(void)
{
	int fd = open("file", O_RDWR | O_CREAT, 0644);
	char *map;

	CHECK(write(fd, "abcd", 4) == 4 && ftruncate(fd, 8192) == 0);
	map = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	CHECK(map != MAP_FAILED && pread(fd, map + 4096, 4, 0) == 4);
	CHECK(pwrite(fd, map + 4096, 4, 4) == 4 && holds("file", "abcdabcd"));
}

static void descriptors(void)
{
	struct rlimit limit = { 20, 20 };
	int fd = open("file", O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
	char byte;

	CHECK(fd == 3 && fcntl(fd, F_GETFD) == FD_CLOEXEC && dup(fd) == 4 && !fcntl(4, F_GETFD));
	CHECK(write(4, "ab", 2) == 2 && lseek(fd, 0, SEEK_CUR) == 2);
	CHECK(fcntl(4, F_SETFL, O_APPEND | O_RDWR) == 0);
	CHECK((fcntl(fd, F_GETFL) & (O_APPEND | O_ACCMODE | O_CREAT)) == (O_APPEND | O_WRONLY));
	CHECK_FAILS(read(fd, &byte, 1), EBADF);
	CHECK(fcntl(fd, F_DUPFD, 500) == 500 && dup3(fd, 501, O_CLOEXEC) == 501);
	CHECK(dup2(fd, fd) == fd && fcntl(501, F_GETFD) == FD_CLOEXEC);
	CHECK(syscall(SYS_close_range, 4, ~0U, 0) == 0);
	CHECK_FAILS(close(500), EBADF);

	CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
	CHECK_FAILS(dup2(fd, 20), EBADF);
	for (int i = 4; i < 20; i++)
		CHECK(dup(fd) == i);
	CHECK_FAILS(open("never", O_WRONLY | O_CREAT, 0644), EMFILE);
	CHECK_FAILS(access("never", F_OK), ENOENT);
}

static void attributes(void)
{
	struct timespec times[] = { { 1000, 1 }, { -2000, 2 } };
	struct stat status;

	umask(027);
	CHECK(close(creat("file", 04777)) == 0 && stat_of("file").st_mode == (S_IFREG | 04750));
	CHECK(chown("file", 5, -1) == 0 && utimensat(AT_FDCWD, "file", times, 0) == 0);
	status = stat_of("file");
	CHECK(status.st_uid == 5 && status.st_gid == 0 && status.st_mode == (S_IFREG | 0750));
	CHECK(status.st_atim.tv_sec == 1000 && status.st_atim.tv_nsec == 1);
	CHECK(status.st_mtim.tv_sec == -2000 && status.st_mtim.tv_nsec == 2);
	put_file("file", "x");
	CHECK(stat_of("file").st_mtim.tv_sec > 1000);

	CHECK(chown(".", 0, 7) == 0 && chmod(".", 02755) == 0 && mkdir("dir", 0700) == 0);
	CHECK(stat_of("dir").st_gid == 7 && stat_of("dir").st_mode & S_ISGID);
}

static void permissions(void)
{
	CHECK(mkdir("private", 0700) == 0 && mkdir("shared", 0) == 0 && !chmod("shared", 01777));
	put_file("private/file", "");
	put_file("shared/roots", "text");
	put_file("group", "text");
	CHECK(chown("group", 0, NOBODY) == 0 && chmod("group", 0620) == 0);
	CHECK_FAILS(access("group", X_OK), EACCES);
	become_nobody();

	CHECK(holds("shared/roots", "text") && access("group", W_OK) == 0);
	CHECK_FAILS(open("group", O_RDONLY), EACCES);
	CHECK_FAILS(open("private/file", O_RDONLY), EACCES);
	CHECK_FAILS(chdir("private"), EACCES);
	CHECK_FAILS(open("shared/roots", O_RDONLY | O_TRUNC), EACCES);
	CHECK_FAILS(truncate("shared/roots", 0), EACCES);
	CHECK_FAILS(creat("new", 0644), EACCES);
	CHECK_FAILS(unlink("group"), EACCES);
	CHECK_FAILS(unlink("shared/roots"), EPERM);
	CHECK_FAILS(chmod("shared/roots", 0777), EPERM);
	CHECK_FAILS(utimensat(AT_FDCWD, "shared/roots", NULL, 0), EACCES);
	CHECK_FAILS(mknod("shared/device", S_IFCHR | 0666, 0x103), EPERM);
	CHECK_FAILS(mount("none", "shared", "tmpfs", 0, NULL), EPERM);

	CHECK(write(open("shared/own", O_WRONLY | O_CREAT, 0), "x", 1) == 1);
	CHECK(stat_of("shared/own").st_uid == NOBODY);
	CHECK_FAILS(chown("shared/own", 0, -1), EPERM);
	CHECK_FAILS(rename("shared/own", "shared/roots"), EPERM);
	CHECK(unlink("shared/own") == 0);
}

static void mounts(void)
{
	int fd;

	CHECK(mkdir("point", 0755) == 0);
	put_file("point/hidden", "");
	CHECK_FAILS(mount("none", "point", "no-such-type", 0, NULL), ENODEV);
	CHECK_FAILS(mount("none", "point/hidden", "tmpfs", 0, NULL), ENOTDIR);
	CHECK_FAILS(umount("point"), EINVAL);
	CHECK(mount("none", "point", "tmpfs", 0, NULL) == 0 && access("point/hidden", F_OK) < 0);
	CHECK(stat_of("point").st_dev != stat_of(".").st_dev);
	CHECK(stat_of("point/..").st_ino == stat_of(".").st_ino);
	CHECK_FAILS(rmdir("point"), EBUSY);

	put_file("point/file", "text");
	CHECK_FAILS(link("point/file", "file"), EXDEV);
	CHECK(mount(NULL, "point", NULL, MS_REMOUNT | MS_RDONLY, NULL) == 0);
	CHECK_FAILS(open("point/file", O_WRONLY), EROFS);
	CHECK_FAILS(unlink("point/file"), EROFS);
	fd = open("point/file", O_RDONLY);
	CHECK_FAILS(umount("point"), EBUSY);
	CHECK(close(fd) == 0 && umount("point") == 0 && access("point/hidden", F_OK) == 0);
}

static void one_filesystem_in_two_places(void)
{
	CHECK(mkdir("dev", 0755) == 0 && mount("none", "dev", "devtmpfs", 0, NULL) == 0);
	put_file("dev/shared", "both");
	CHECK(holds("/dev/shared", "both") && stat_of("dev/..").st_ino == stat_of(".").st_ino);
	CHECK(umount("dev") == 0 && unlink("/dev/shared") == 0);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "walk-errors", walk_errors },
		{ "symbolic-links", symbolic_links },
		{ "hard-links", hard_links },
		{ "removal", removal },
		{ "renaming", renaming },
		{ "listing-while-removing", listing_while_removing },
		{ "deep-tree", deep_tree },
		{ "sparse-files", sparse_files },
		{ "vectors", vectors },
		{ "own-mapping-as-buffer", own_mapping_as_buffer },
		{ "descriptors", descriptors },
		{ "attributes", attributes },
		{ "permissions", permissions },
		{ "mounts", mounts },
		{ "one-filesystem-in-two-places", one_filesystem_in_two_places },
	};

	enter_scratch_directory();
	return run_case(argc, argv, cases, COUNT(cases));
}
