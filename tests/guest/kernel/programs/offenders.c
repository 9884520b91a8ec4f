/*
 * offenders CASE: a child misbehaves as a user, until it has all that it can get or is killed.
 * This process is a bystander with a few megabytes. It then stops itself, to give the shell a turn;
 * continued, it must still be able to work, and only then does it end the offender.
 */
#define _GNU_SOURCE
#include "../../programs/task-check.h"
#include "memory-check.h"

#include <limits.h>
#include <netinet/in.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#define BYSTANDER_SIZE (4 * MIB)
#define BOMB_SIZE (MIB / 2)
#define DESCRIPTORS_MAX 4096
#define DIRECTORIES 64

static int sated[2]; /* ends when no process of the offender's has it open */
static char block[1 << 16];

static void rest(void)
{
	close(sated[1]);
	sleep_forever();
}

static void fork_bomb(void)
{
	while (fork() >= 0)
		continue;
}

/* Each kill makes room for another fork, so only a limit on generations lets it come to rest. */
static void fat_fork_bomb(void)
{
	char *memory = map_anonymous(BOMB_SIZE, MAP_PRIVATE);

	for (int generation = 0; generation < 8 && fork() >= 0; generation++)
		memset(memory, generation, BOMB_SIZE);
}

static void pages(void)
{
	for (;;)
		memset(map_anonymous(MIB, MAP_PRIVATE), 1, MIB);
}

/* A program may unmap its view of shared memory's pages, and keep the pages. */
static void unmapped_pages(void)
{
	for (;;) {
		char *memory = map_anonymous(MIB, MAP_SHARED);

		CHECK(madvise(memset(memory, 1, MIB), MIB, MADV_DONTNEED) == 0);
	}
}

static void pipes(void)
{
	int ends[2];

	while (pipe2(ends, O_NONBLOCK) == 0 && write(ends[1], block, sizeof(block)) > 0)
		continue;
}

/* An open file of /proc keeps its whole text. */
static void texts(void)
{
	while (read(open("/proc/kallsyms", O_RDONLY), block, 1) == 1)
		continue;
}

static void file_contents(void)
{
	int fd = creat("/tmp/hoard/file", 0600);

	while (write(fd, block, sizeof(block)) > 0)
		continue;
	CHECK(errno == ENOSPC && close(fd) == 0);
}

/* An empty pipe keeps a page for its next write. */
static void drained_pipes(void)
{
	int ends[2];

	file_contents();
	CHECK(fork() >= 0); /* one process has too few descriptors */
	while (pipe(ends) == 0 && write(ends[1], "", 1) == 1 && read(ends[0], block, 1) == 1)
		CHECK(close(ends[1]) == 0);
}

static void watches(void)
{
	int first = eventfd(0, 0), last = first, set, result = 0;

	file_contents(); /* so that small things use up the rest soon */
	while (last < DESCRIPTORS_MAX / 2)
		last = eventfd(0, 0);
	while (!result && (set = epoll_create1(0)) >= 0) {
		for (int fd = first; !result && fd <= last; fd++)
			result = epoll_ctl(set, EPOLL_CTL_ADD, fd, &(struct epoll_event){ 0 });
	}
}

static void packets(void)
{
	struct sockaddr_in self = { AF_INET, 0, { htonl(INADDR_LOOPBACK) }, { 0 } };

	for (int port = 2000; port < 2400; port++) {
		int fd = socket(AF_INET, SOCK_DGRAM, 0);

		self.sin_port = htons(port);
		CHECK(bind(fd, (void *)&self, sizeof(self)) == 0);
		for (int i = 0; i < 4; i++)
			sendto(fd, block, 50000, 0, (void *)&self, sizeof(self));
	}
}

static void leave_room_for_files(off_t room)
{
	struct stat status;

	file_contents();
	CHECK(stat("/tmp/hoard/file", &status) == 0);
	CHECK(truncate("/tmp/hoard/file", status.st_size - room) == 0);
}

static void file_names(void)
{
	char name[32];
	int number = 0;

	leave_room_for_files(4 * MIB);
	do
		sprintf(name, "/tmp/hoard/%d", number++);
	while (mkdir(name, 0700) == 0);
	CHECK(errno == ENOSPC);
}

static void file_symlinks(void)
{
	char name[32];
	int number = 0;

	memset(block, 'x', PATH_MAX - 1);
	do
		sprintf(name, "/tmp/hoard/%d", number++);
	while (symlink(block, name) == 0);
	CHECK(errno == ENOSPC);
}

/* A page that is cut off leaves behind the tree that led to it. */
static void file_holes(void)
{
	off_t at = 0;
	int fd;

	leave_room_for_files(MIB);
	fd = creat("/tmp/hoard/holes", 0600);
	for (; pwrite(fd, "", 1, at + PAGE) == 1; at += 16 * MIB)
		CHECK(ftruncate(fd, at + PAGE) == 0);
	CHECK(errno == ENOSPC && at < 10000 * 16 * MIB);
}

static void file_mappings(void)
{
	int fd = open("/tmp/hoard/file", O_RDWR | O_CREAT, 0600);
	char *memory = map_file(fd, 1024 * MIB, READ_WRITE, MAP_SHARED, 0);

	CHECK(ftruncate(fd, 1024 * MIB) == 0);
	while (!touch(memory, WRITE))
		memory += PAGE;
}

/* The cheapest names that there are, each then made as long as a name can be. */
static void file_renames(void)
{
	char name[32], longer[NAME_MAX + 1];
	int count = 0, result = 0;

	leave_room_for_files(MIB);
	CHECK(chdir("/tmp/hoard") == 0);
	do
		sprintf(name, "%d", count++);
	while (link("file", name) == 0);
	for (int number = 0; !result; number++) {
		sprintf(name, "%d", number);
		sprintf(longer, "%0*d", NAME_MAX, number);
		result = rename(name, longer);
	}
	CHECK(errno == ENOSPC);
}

/* Spread over directories, because rm holds all the names of one in memory. */
static const char *long_path(int number)
{
	static char path[PATH_MAX];

	sprintf(path, "/tmp/hoard/%d/%0*d", number % DIRECTORIES, NAME_MAX, number);
	return path;
}

/* A file needs a second copy of its name by the time that it is looked up. */
static void make_then_look_up(int (*make)(const char *path, mode_t mode))
{
	int count = 0;

	for (int number = 0; number < DIRECTORIES; number++) {
		sprintf(block, "/tmp/hoard/%d", number);
		CHECK(mkdir(block, 0700) == 0);
	}
	while (make(long_path(count), 0600) == 0)
		count++;
	CHECK(errno == ENOSPC);
	while (count--)
		CHECK(access(long_path(count), F_OK) == 0);
}

static void file_lookups(void)
{
	make_then_look_up(mkfifo);
}

static int make_by_another_name(const char *path, mode_t mode)
{
	const char *first = "/tmp/hoard/first";

	return mkfifo(first, mode) || link(first, path) || unlink(first);
}

static void file_links(void)
{
	make_then_look_up(make_by_another_name);
}

static void run_true(void)
{
	execl("/bin/true", "true", NULL);
	_exit(1);
}

static void stand_by(void (*offend)(void))
{
	const int tasks = count_tasks();
	pid_t offender;
	char *memory;

	CHECK(pipe(sated) == 0);
	offender = fork();
	if (offender == 0) {
		const struct rlimit files = { DESCRIPTORS_MAX, DESCRIPTORS_MAX };

		CHECK(setpgid(0, 0) == 0 && setuid(NOBODY) == 0 && raise(SIGSTOP) == 0);
		CHECK(setrlimit(RLIMIT_NOFILE, &files) == 0 && mkdir("/tmp/hoard", 0700) == 0);
		offend();
		rest();
	}
	CHECK(waitpid(offender, NULL, WUNTRACED) == offender && close(sated[1]) == 0);
	memory = memset(map_anonymous(BYSTANDER_SIZE, MAP_PRIVATE), 'b', BYSTANDER_SIZE);
	CHECK(kill(offender, SIGCONT) == 0 && read(sated[0], block, 1) == 0);

	raise(SIGSTOP);
	memset(map_anonymous(MIB, MAP_PRIVATE), 1, MIB);
	CHECK(exited_with(spawn(run_true), 0));
	CHECK(memory[0] == 'b' && !memcmp(memory, memory + 1, BYSTANDER_SIZE - 1));
	kill(-offender, SIGKILL);
	CHECK(killed_by(offender, SIGKILL));
	await_task_count(tasks);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "fork-bomb", fork_bomb },
		{ "fat-fork-bomb", fat_fork_bomb },
		{ "pages", pages },
		{ "unmapped-pages", unmapped_pages },
		{ "pipes", pipes },
		{ "drained-pipes", drained_pipes },
		{ "texts", texts },
		{ "watches", watches },
		{ "packets", packets },
		{ "file-contents", file_contents },
		{ "file-names", file_names },
		{ "file-renames", file_renames },
		{ "file-lookups", file_lookups },
		{ "file-links", file_links },
		{ "file-symlinks", file_symlinks },
		{ "file-holes", file_holes },
		{ "file-mappings", file_mappings },
	};

	for (size_t i = 0; argc == 2 && i < COUNT(cases); i++) {
		if (!strcmp(argv[1], cases[i].name)) {
			stand_by(cases[i].run);
			puts("ok");
			return 0;
		}
	}
	fputs("no such case\n", stderr);
	return 2;
}
