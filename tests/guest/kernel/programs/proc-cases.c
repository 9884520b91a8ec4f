/* What /proc says of tasks, and to whom. */
#define _GNU_SOURCE
#include "file-check.h"

#include <dirent.h>
#include <limits.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/uio.h>

static const char *proc_path(pid_t pid, const char *file)
{
	static char name[64];

	snprintf(name, sizeof(name), "/proc/%d/%s", pid, file);
	return name;
}

static int count_entries(const char *name)
{
	DIR *dir = opendir(name);
	int count = 0;

	for (struct dirent *entry; (entry = readdir(dir));)
		count += entry->d_name[0] != '.';
	closedir(dir);
	return count;
}

static void links(void)
{
	char cwd[PATH_MAX / 2], expected[PATH_MAX];

	CHECK(getcwd(cwd, sizeof(cwd)) && links_to("/proc/self/cwd", cwd));
	put_file("old", "text");
	CHECK(open("old", O_RDONLY) == 3 && rename("old", "new") == 0);
	snprintf(expected, sizeof(expected), "%s/new", cwd);
	CHECK(links_to("/proc/self/fd/3", expected) && unlink("new") == 0);
	snprintf(expected, sizeof(expected), "%s/new (deleted)", cwd);
	CHECK(links_to("/proc/self/fd/3", expected) && holds("/proc/self/fd/3", "text"));
	CHECK(count_entries("/proc/self/fd") == 5);
	CHECK_FAILS(access("/proc/self/fd/03", F_OK), ENOENT);
	CHECK_FAILS(access("/proc/self/fd/4294967299", F_OK), ENOENT);
}

static bool is_named(int fd, const char *name)
{
	char link[32], cwd[PATH_MAX / 2], expected[PATH_MAX];

	CHECK(getcwd(cwd, sizeof(cwd)));
	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	snprintf(expected, sizeof(expected), "%s/%s", cwd, name);
	return links_to(link, expected);
}

static void hard_links_keep_their_names(void)
{
	int one, two, again;

	put_file("one", "text");
	CHECK(mkdir("dir", 0755) == 0 && link("one", "dir/two") == 0);
	one = open("one", O_RDONLY);
	two = open("dir/two", O_RDONLY);
	CHECK(one == 3 && two == 4 && is_named(one, "one") && is_named(two, "dir/two"));
	again = open("/proc/self/fd/4", O_RDONLY);
	CHECK(close(two) == 0 && rename("dir/two", "dir/three") == 0);
	CHECK(is_named(one, "one") && is_named(again, "dir/three"));
	CHECK(unlink("one") == 0 && holds("dir/three", "text") && is_named(one, "one (deleted)"));
	CHECK(link("dir/three", "one") == 0 && is_named(open("one", O_RDONLY), "one"));
	put_file("other", "");
	CHECK(rename("other", "dir/three") == 0 && is_named(again, "dir/three (deleted)"));
}

static void *inspect_own_thread(void *unused)
{
	put_file("/proc/thread-self/comm", "worker");
	CHECK(holds(proc_path(gettid(), "comm"), "worker\n"));
	CHECK(holds("/proc/self/comm", "proc-cases\n") && count_entries("/proc/self/task") == 2);
	CHECK(strstr(contents("/proc/self/status"), "\nThreads:\t2\n"));
	CHECK_FAILS(access("/proc/self/task/1", F_OK), ENOENT);
	return unused;
}

static void threads(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, inspect_own_thread, NULL));
	CHECK(!pthread_join(thread, NULL));
}

static void renaming(void)
{
	struct iovec pieces[] = { { "one", 3 }, { "-write-that-is-too-long", 23 } };

	CHECK(writev(open("/proc/self/comm", O_WRONLY), pieces, COUNT(pieces)) == 26);
	CHECK(holds("/proc/self/comm", "one-write-that-\n"));
	CHECK_FAILS(write(open("/proc/1/comm", O_WRONLY), "x", 1), EINVAL);
}

static void life_and_death(void)
{
	pid_t child = spawn(sleep_forever);
	int fd = open(proc_path(child, "stat"), O_RDONLY);
	char expected[64];
	siginfo_t info;

	await_state(child, 'S');
	snprintf(expected, sizeof(expected), "%d (proc-cases) S %d %d ", child, getpid(),
		 getpgrp());
	CHECK(!strncmp(contents(proc_path(child, "stat")), expected, strlen(expected)));
	CHECK(kill(child, SIGKILL) == 0 && waitid(P_PID, child, &info, WEXITED | WNOWAIT) == 0);
	CHECK(strstr(contents(proc_path(child, "status")), "\nState:\tZ (zombie)\n"));
	CHECK(holds(proc_path(child, "cmdline"), "") && WIFSIGNALED(status_of(child)));
	CHECK_FAILS(access(proc_path(child, ""), F_OK), ENOENT);
	CHECK_FAILS(read(fd, expected, 1), ESRCH);
}

static void maps(void)
{
	char expected[64], *address;

	put_file("mapped", "x");
	address = mmap(NULL, 4096, PROT_READ, MAP_SHARED, open("mapped", O_RDONLY), 0);
	snprintf(expected, sizeof(expected), "\n%lx-%lx r--s 00000000 ", (unsigned long)address,
		 (unsigned long)address + 4096);
	CHECK(strstr(contents("/proc/self/maps"), expected));
	CHECK(strstr(contents("/proc/self/maps"), "/mapped\n"));
	CHECK(strstr(contents("/proc/self/maps"), " [stack]\n"));
}

static long status_kib(const char *label)
{
	return strtol(strstr(contents("/proc/self/status"), label) + strlen(label), NULL, 10);
}

static void sizes(void)
{
	const long mib = 1 << 20;
	long before = status_kib("VmSize:");
	char *memory = mmap(NULL, 8 * mib, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	CHECK(memory != MAP_FAILED && munmap(memory + mib, 7 * mib) == 0);
	CHECK(mremap(memory, mib, 2 * mib, 0) == memory);
	CHECK(status_kib("VmSize:") == before + 2048 && status_kib("VmPeak:") == before + 8192);
}

static void privacy(void)
{
	char text[64];

	CHECK(strtoul(contents("/proc/kallsyms"), NULL, 16) != 0);
	become_nobody();
	CHECK(strtoul(contents("/proc/kallsyms"), NULL, 16) == 0);
	CHECK(!strncmp(contents("/proc/1/stat"), "1 (", 3));
	CHECK_FAILS(readlink("/proc/1/exe", text, sizeof(text)), EACCES);
	CHECK_FAILS(chdir("/proc/1/cwd"), EACCES);
	CHECK_FAILS(open("/proc/1/fd/0", O_RDONLY), EACCES);
	CHECK_FAILS(open("/proc/1/environ", O_RDONLY), EACCES);
	CHECK(read(open("/proc/1/maps", O_RDONLY), text, sizeof(text)) < 0);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "links", links },
		{ "threads", threads },
		{ "renaming", renaming },
		{ "life-and-death", life_and_death },
		{ "maps", maps },
		{ "privacy", privacy },
		{ "sizes", sizes },
		{ "hard-links-keep-their-names", hard_links_keep_their_names },
	};

	enter_scratch_directory();
	return run_case(argc, argv, cases, COUNT(cases));
}
