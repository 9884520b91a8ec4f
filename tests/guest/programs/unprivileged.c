/* A user who is not root is refused all that reads a trace or attaches anything. */
#define _GNU_SOURCE
#include "bpf-check.h"

#include <ftw.h>
#include <sys/klog.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#define TRACING "/sys/kernel/tracing"
#define SYSLOG_ACTIONS 11
#define BPF_COMMANDS 40

static int files_tried;

/* The saved id stays root's, so that root can go on finding things to try. */
static void act_as(uid_t user)
{
	CHECK(setresuid(user, user, 0) == 0);
}

#define REFUSED(call) check((call) < 0 && (errno == EACCES || errno == EPERM), __LINE__, path)

/* Also through a descriptor that root has left open, which skips the directories on the way. */
static int try_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	char link[32];
	int handle;

	(void)status;
	/* One system stands for the others, which the same tables make. */
	if (strstr(path, "/events/syscalls/"))
		return 0;
	handle = open(path, O_PATH);
	sprintf(link, "/proc/self/fd/%d", handle);
	CHECK(handle >= 0 && access(link, F_OK) == 0);
	act_as(NOBODY);
	REFUSED(open(path, O_RDONLY));
	REFUSED(open(link, O_RDONLY));
	REFUSED(chmod(link, 0777));
	if (type == FTW_D) {
		REFUSED(mkdirat(handle, "mine", 0777));
		REFUSED(unlinkat(handle, "other", AT_REMOVEDIR));
	} else {
		REFUSED(open(link, O_WRONLY | O_TRUNC));
	}
	act_as(0);
	files_tried += place->level > 0;
	return close(handle);
}

static void try_tree(const char *root)
{
	CHECK(mkdir(TRACING "/instances/other", 0777) == 0);
	CHECK(nftw(root, try_entry, 8, FTW_PHYS) == 0 && files_tried > 500);
	CHECK(rmdir(TRACING "/instances/other") == 0);
}

static void tracefs(void)
{
	try_tree(TRACING);
}

static void debugfs(void)
{
	try_tree("/sys/kernel/debug");
}

static void attaching(void)
{
	struct perf_event_attr events[] = { tracepoint(FIRED), software(PERF_COUNT_SW_CPU_CLOCK) };
	int module = open("/bin/true", O_RDONLY); /* root would get ENOEXEC */
	union bpf_attr attr = { 0 };

	CHECK(module >= 0 && setuid(NOBODY) == 0);
	for (size_t i = 0; i < COUNT(events); i++) {
		CHECK_FAILS(try_open(events[i], SELF, ANY, NO_GROUP), EACCES);
		CHECK_FAILS(try_open(events[i], ANY, 0, NO_GROUP), EACCES);
		CHECK_FAILS(try_open(events[i], 1, ANY, NO_GROUP), EACCES);
	}
	for (int command = 0; command < BPF_COMMANDS; command++)
		CHECK_FAILS(bpf(command, &attr, sizeof(attr)), EPERM);
	CHECK_FAILS(syscall(SYS_finit_module, module, "", 0), EPERM);
	CHECK_FAILS(syscall(SYS_init_module, &attr, sizeof(attr), ""), EPERM);
	CHECK_FAILS(syscall(SYS_delete_module, "trace_events_sample", 0), EPERM);
	CHECK_FAILS(open("/proc/trace-events-sample", O_WRONLY), EACCES);
}

static void mounting(void)
{
	CHECK(setuid(NOBODY) == 0);
	CHECK_FAILS(mount("none", "/tmp", "tracefs", 0, NULL), EPERM);
	CHECK_FAILS(mount("none", "/tmp", "debugfs", 0, NULL), EPERM);
	CHECK_FAILS(mount(TRACING, "/tmp", NULL, MS_BIND, NULL), EPERM);
	CHECK_FAILS(umount(TRACING), EPERM);
}

/* The log holds addresses, and whatever modules print from their probes. */
static void log_and_devices(void)
{
	char text[PAGE];

	CHECK(setuid(NOBODY) == 0);
	for (int action = 0; action < SYSLOG_ACTIONS; action++)
		CHECK_FAILS(klogctl(action, text, sizeof(text)), EPERM);
	CHECK_FAILS(open("/dev/kmsg", O_RDONLY), EACCES);
	CHECK_FAILS(mknod("/tmp/kmsg", S_IFCHR | 0666, makedev(1, 11)), EPERM);
	CHECK_FAILS(open("/proc/slabinfo", O_RDONLY), EACCES);
	CHECK_FAILS(open("/proc/sys/kernel/kptr_restrict", O_WRONLY), EACCES);
}

static bool shows_addresses(const char *path)
{
	FILE *file = fopen(path, "r");
	bool found = false;
	char line[256];

	CHECK(file);
	while (fgets(line, sizeof(line), file))
		found |= strstr(line, "ffffffff") != NULL;
	fclose(file);
	return found;
}

static void addresses(void)
{
	CHECK(shows_addresses("/proc/kallsyms") && shows_addresses("/proc/modules"));
	CHECK(setuid(NOBODY) == 0);
	CHECK(!shows_addresses("/proc/kallsyms") && !shows_addresses("/proc/modules"));
}

/* A trace that root is reading cannot be had through root's descriptors. */
static void roots_processes(void)
{
	int trace = open(TRACING "/trace", O_RDONLY), countdown;
	char path[32];
	pid_t root;

	CHECK(trace >= 0);
	root = spawn_stopped(sleep_forever);
	sprintf(path, "/proc/%d/fail-nth", root);
	countdown = open(path, O_WRONLY);
	act_as(NOBODY);
	REFUSED(open(path, O_WRONLY));
	CHECK_FAILS(write(countdown, "1", 1), EPERM);
	sprintf(path, "/proc/%d/fd/%d", root, trace);
	REFUSED(open(path, O_RDONLY));
	act_as(0);
	kill_and_reap(root);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "tracefs", tracefs },
		{ "debugfs", debugfs },
		{ "attaching", attaching },
		{ "mounting", mounting },
		{ "log-and-devices", log_and_devices },
		{ "addresses", addresses },
		{ "roots-processes", roots_processes },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
