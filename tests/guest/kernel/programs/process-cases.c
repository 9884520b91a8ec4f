/* fork, exit and wait; groups and sessions; ids and limits. */
#define _GNU_SOURCE
#include "../../programs/task-check.h"

#include <grp.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/reboot.h>
#include <sys/resource.h>
#include <sys/utsname.h>

static int channel[2];

static void exit_42(void)
{
	_exit(42);
}

static void wait_reports(void)
{
	pid_t sleeper = spawn(sleep_forever), child = spawn(exit_42);
	siginfo_t info;

	CHECK(waitid(P_PID, child, &info, WEXITED | WNOWAIT) == 0);
	CHECK(info.si_pid == child && info.si_code == CLD_EXITED && info.si_status == 42);
	CHECK(state_of(child) == 'Z' && kill(child, 0) == 0);
	CHECK(waitpid(sleeper, NULL, WNOHANG) == 0);
	CHECK(waitpid(0, NULL, 0) == child);
	CHECK_FAILS(kill(child, 0), ESRCH);
	kill_and_reap(sleeper);
	CHECK_FAILS(wait(NULL), ECHILD);
	CHECK_FAILS(waitpid(-1, NULL, 0x100), EINVAL);
}

static void ignored_children_leave_no_zombies(void)
{
	pid_t child;

	signal(SIGCHLD, SIG_IGN);
	child = spawn(exit_42);
	CHECK_FAILS(wait(NULL), ECHILD);
	CHECK_FAILS(kill(child, 0), ESRCH);
}

static void report_adoption(void)
{
	while (getppid() != 1)
		sched_yield();
	CHECK(write(channel[1], "a", 1) == 1);
}

static void abandon_child(void)
{
	spawn(report_adoption);
}

static void init_adopts_orphans(void)
{
	char byte;

	CHECK(pipe(channel) == 0 && exited_with(spawn(abandon_child), 0));
	CHECK(read(channel[0], &byte, 1) == 1);
}

static int mark_and_exit(void *flag)
{
	usleep(10000);
	*(volatile int *)flag = 1;
	return 7;
}

static void vfork_holds_the_parent(void)
{
	static char stack[16384];
	static int flag;
	pid_t child = clone(mark_and_exit, stack + sizeof(stack), CLONE_VM | CLONE_VFORK | SIGCHLD,
			    &flag);

	CHECK(flag == 1 && exited_with(child, 7));
	CHECK_FAILS(syscall(SYS_clone, CLONE_THREAD, 0, 0, 0, 0), EINVAL);
}

static void lead_a_session(void)
{
	CHECK(setsid() == getpid() && getsid(0) == getpid() && getpgrp() == getpid());
	CHECK_FAILS(setsid(), EPERM);
	CHECK_FAILS(setpgid(0, getpgid(getppid())), EPERM);
}

static void groups_and_sessions(void)
{
	pid_t first = spawn(sleep_forever), second = spawn(sleep_forever);

	CHECK_FAILS(setpgid(second, first), EPERM);
	CHECK(setpgid(first, 0) == 0 && setpgid(second, first) == 0 && getpgid(second) == first);
	CHECK_FAILS(setpgid(getppid(), 0), ESRCH);
	CHECK(kill(-first, SIGTERM) == 0 && killed_by(first, SIGTERM) &&
	      killed_by(second, SIGTERM));
	CHECK_FAILS(kill(-first, SIGTERM), ESRCH);
	CHECK(exited_with(spawn(lead_a_session), 0));
}

static void report_hangup(int sig)
{
	_exit(write(channel[1], &sig, 1) != 1);
}

static void leave_a_stopped_job(void)
{
	pid_t job;

	CHECK(setsid() > 0);
	signal(SIGHUP, report_hangup);
	CHECK(raise(SIGTSTP) == 0); /* our own group is orphaned, so this does nothing */
	job = spawn(sleep_forever);
	CHECK(setpgid(job, 0) == 0 && kill(job, SIGTSTP) == 0);
	CHECK(waitpid(job, NULL, WUNTRACED) == job);
}

static void orphaned_stopped_group_is_hung_up(void)
{
	char sig = 0;

	signal(SIGTSTP, SIG_DFL);
	CHECK(pipe(channel) == 0 && exited_with(spawn(leave_a_stopped_job), 0));
	CHECK(read(channel[0], &sig, 1) == 1 && sig == SIGHUP);
}

static void ids_and_permissions(void)
{
	const struct rlimit low = { 8, 8 }, high = { 9, 9 };
	gid_t groups[2] = { 5, 6 };
	uid_t real, effective, saved;

	CHECK(setgroups(2, groups) == 0 && getgroups(0, NULL) == 2);
	CHECK(seteuid(NOBODY) == 0 && geteuid() == NOBODY && getuid() == 0 && seteuid(0) == 0);
	become_nobody();
	CHECK(getresuid(&real, &effective, &saved) == 0 && saved == NOBODY);
	CHECK_FAILS(setuid(0), EPERM);
	CHECK_FAILS(setreuid(-1, 0), EPERM);
	CHECK_FAILS(setresgid(0, -1, -1), EPERM);
	CHECK_FAILS(setgroups(0, NULL), EPERM);
	CHECK_FAILS(kill(getppid(), 0), EPERM);
	CHECK_FAILS(setpriority(PRIO_PROCESS, getppid(), 5), EPERM);
	CHECK_FAILS(setpriority(PRIO_PROCESS, 0, -1), EACCES);
	CHECK_FAILS(sethostname("x", 1), EPERM);
	CHECK_FAILS(reboot(RB_POWER_OFF), EPERM);
	CHECK(setrlimit(RLIMIT_NOFILE, &low) == 0);
	CHECK_FAILS(setrlimit(RLIMIT_NOFILE, &high), EPERM);
}

static void orphan_gets_the_signal_it_asked_for(void)
{
	int ready[2], ended[2], asked = 0;
	pid_t parent;
	char byte;

	CHECK_FAILS(prctl(PR_SET_PDEATHSIG, 65), EINVAL);
	CHECK(pipe(ready) == 0 && pipe(ended) == 0);
	parent = fork();
	if (!parent && fork())
		_exit(read(ready[0], &byte, 1) != 1);
	if (!parent) {
		CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
		      prctl(PR_GET_PDEATHSIG, &asked) == 0);
		CHECK(asked == SIGKILL && write(ready[1], "", 1) == 1);
		for (;;)
			pause();
	}
	CHECK(close(ended[1]) == 0 && status_of(parent) == 0 && read(ended[0], &byte, 1) == 0);
}

static void names_and_randomness(void)
{
	char name[16], first[64], second[64];
	struct utsname names;

	CHECK(prctl(PR_SET_NAME, "a-name-that-is-too-long") == 0 && prctl(PR_GET_NAME, name) == 0);
	CHECK(!strcmp(name, "a-name-that-is-"));
	CHECK(sethostname("guest", 5) == 0 && uname(&names) == 0 &&
	      !strcmp(names.nodename, "guest"));
	CHECK(getrandom(first, 64, 0) == 64 && getrandom(second, 64, 0) == 64);
	CHECK(memcmp(first, second, 32) != 0 && memcmp(first, first + 32, 32) != 0);
}

static void fork_for_ever(void)
{
	CHECK(setpgid(0, 0) == 0 && setuid(NOBODY) == 0);
	for (bool told = false;;) {
		if (fork() < 0 && !told)
			told = write(channel[1], "f", 1) == 1;
	}
}

/* The bomb runs into its limit, root can still fork, and one signal ends all of it. */
static void fork_bomb(void)
{
	char bytes[256];
	pid_t bomb;

	CHECK(pipe(channel) == 0);
	bomb = spawn(fork_for_ever);
	CHECK(close(channel[1]) == 0 && read(channel[0], bytes, 1) == 1);
	CHECK(exited_with(spawn(exit_42), 42));
	CHECK(kill(-bomb, SIGKILL) == 0 && killed_by(bomb, SIGKILL));
	while (read(channel[0], bytes, sizeof(bytes)) > 0)
		;
}

static void root_runs_out_of_tasks(void)
{
	pid_t group = spawn(sleep_forever), child;

	CHECK(setpgid(group, 0) == 0);
	while ((child = fork()) > 0)
		CHECK(setpgid(child, group) == 0);
	if (child == 0)
		sleep_forever();
	CHECK(errno == EAGAIN && kill(-group, SIGKILL) == 0);
	while (wait(NULL) > 0)
		;
	CHECK(exited_with(spawn(exit_42), 42));
}

static long microseconds(struct timeval time)
{
	return time.tv_sec * 1000000 + time.tv_usec;
}

static void used_time_only_grows(void)
{
	long user = 0, system = 0;
	struct rusage usage;

	while (!user || system < 100000) {
		CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
		CHECK(microseconds(usage.ru_utime) >= user &&
		      microseconds(usage.ru_stime) >= system);
		user = microseconds(usage.ru_utime);
		system = microseconds(usage.ru_stime);
	}
}

static void capabilities_follow_the_user(void)
{
	struct {
		unsigned version;
		int pid;
	} header = { 0 };
	struct {
		unsigned effective, permitted, inheritable;
	} sets[2];

	CHECK_FAILS(syscall(SYS_capget, &header, sets), EINVAL);
	CHECK(header.version == 0x20080522 && syscall(SYS_capget, &header, sets) == 0);
	CHECK(sets[0].effective == ~0U && sets[1].effective == 0x1ff && !sets[0].inheritable);
	CHECK(seteuid(NOBODY) == 0 && syscall(SYS_capget, &header, sets) == 0);
	CHECK(!sets[0].effective && sets[0].permitted == ~0U);
	CHECK(seteuid(0) == 0 && setuid(NOBODY) == 0 && syscall(SYS_capget, &header, sets) == 0);
	CHECK(!sets[0].permitted && !sets[1].permitted);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "capabilities-follow-the-user", capabilities_follow_the_user },
		{ "orphan-signal", orphan_gets_the_signal_it_asked_for },
		{ "wait-reports", wait_reports },
		{ "ignored-children-leave-no-zombies", ignored_children_leave_no_zombies },
		{ "init-adopts-orphans", init_adopts_orphans },
		{ "vfork-holds-the-parent", vfork_holds_the_parent },
		{ "groups-and-sessions", groups_and_sessions },
		{ "orphaned-stopped-group-is-hung-up", orphaned_stopped_group_is_hung_up },
		{ "ids-and-permissions", ids_and_permissions },
		{ "names-and-randomness", names_and_randomness },
		{ "used-time-only-grows", used_time_only_grows },
		{ "fork-bomb", fork_bomb },
		{ "root-runs-out-of-tasks", root_runs_out_of_tasks },
	};

	return run_case(argc, argv, cases, COUNT(cases));
}
