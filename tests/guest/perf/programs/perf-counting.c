/* perf_event_open(2): what an event counts, and how it is switched and read. Needs two CPUs. */
#define _GNU_SOURCE
#include "../../programs/perf-check.h"

#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static void fire_ten(void)
{
	fire_times(10);
}

static void *fire_ten_in_thread(void *unused)
{
	fire_ten();
	return unused;
}

/* Fires 30 times: in a thread, a child and a grandchild. */
static void raise_family(void)
{
	pid_t child;

	CHECK(pthread_join(start_thread(fire_ten_in_thread, NULL), NULL) == 0);
	child = fork();
	if (child == 0) {
		fire_ten();
		_exit(!exited_with(spawn(fire_ten), 0));
	}
	CHECK(exited_with(child, 0));
}

static void task_event_counts_only_its_task(void)
{
	int own = OPEN(tracepoint(FIRED), SELF, ANY, NO_GROUP);
	pid_t child = spawn_stopped(fire_ten);
	int other = OPEN(tracepoint(FIRED), child, ANY, NO_GROUP);

	fire_times(3);
	finish(child);
	raise_family();
	CHECK(count_of(own) == 3 && count_of(other) == 10);
}

static void cpu_event_counts_only_its_cpu(void)
{
	int everyone = OPEN(tracepoint(FIRED), ANY, 1, NO_GROUP);
	int own = OPEN(tracepoint(FIRED), SELF, 1, NO_GROUP);

	pin(0, 0);
	fire_times(5);
	pin(0, 1);
	fire_times(3);
	CHECK(exited_with(spawn(fire_ten), 0));
	CHECK(count_of(everyone) == 13 && count_of(own) == 3);
}

static void descendants_inherit(void)
{
	struct perf_event_attr attr = tracepoint(FIRED);
	pid_t elder = spawn_stopped(fire_ten), child;
	int fd;

	attr.inherit = 1;
	fd = OPEN(attr, SELF, ANY, NO_GROUP);
	finish(elder);
	raise_family();
	CHECK(count_of(fd) == 30);

	child = spawn_stopped(fire_ten);
	CHECK(control(fd, PERF_EVENT_IOC_DISABLE, 0) == 0);
	finish(child);
	child = spawn_stopped(fire_ten);
	CHECK(count_of(fd) == 30 && control(fd, PERF_EVENT_IOC_ENABLE, 0) == 0);
	finish(child);
	CHECK(count_of(fd) == 40);
}

static void fire_and_stay(void)
{
	fire_ten();
	sleep_forever();
}

static void living_children_are_counted(void)
{
	struct perf_event_attr attr = tracepoint(FIRED);
	pid_t child;
	int fd;

	attr.inherit = 1;
	fd = OPEN(attr, SELF, ANY, NO_GROUP);
	child = spawn(fire_and_stay);
	while (count_of(fd) < 10)
		sched_yield();
	kill_and_reap(child);
	CHECK(count_of(fd) == 10);
}

static void fire_and_exec(void)
{
	fire_times(3);
	execl("/proc/self/exe", "perf-counting", "--fire", NULL);
	_exit(1);
}

static void exec_enables(void)
{
	struct perf_event_attr attr = tracepoint(FIRED);
	pid_t child = spawn_stopped(fire_and_exec);
	int off, on_exec;

	attr.disabled = 1;
	off = OPEN(attr, child, ANY, NO_GROUP);
	attr.enable_on_exec = 1;
	on_exec = OPEN(attr, child, ANY, NO_GROUP);
	finish(child);
	CHECK(count_of(off) == 0 && count_of(on_exec) == 10);
}

static void enable_disable_and_reset(void)
{
	struct perf_event_attr attr = tracepoint(FIRED);
	int fd;

	attr.disabled = 1;
	fd = OPEN(attr, SELF, ANY, NO_GROUP);
	fire_times(1);
	CHECK(control(fd, PERF_EVENT_IOC_ENABLE, 0) == 0);
	CHECK(control(fd, PERF_EVENT_IOC_ENABLE, 0) == 0);
	fire_times(2);
	CHECK(control(fd, PERF_EVENT_IOC_DISABLE, 0) == 0);
	fire_times(4);
	CHECK(count_of(fd) == 2);
	CHECK(control(fd, PERF_EVENT_IOC_RESET, 0) == 0 && count_of(fd) == 0);
	CHECK(control(fd, PERF_EVENT_IOC_ENABLE, 0) == 0);
	fire_times(8);
	CHECK(count_of(fd) == 8);
}

static void read_gives_the_chosen_format(void)
{
	struct perf_event_attr attr = tracepoint(FIRED);
	struct {
		u64 count, enabled, running, id, lost;
	} first, second;
	int fd;

	attr.read_format = TIMES | PERF_FORMAT_ID | PERF_FORMAT_LOST;
	fd = OPEN(attr, SELF, ANY, NO_GROUP);
	fire_times(7);
	CHECK(control(fd, PERF_EVENT_IOC_DISABLE, 0) == 0);
	CHECK_FAILS(read(fd, &first, sizeof(first) - 1), ENOSPC);
	CHECK(read(fd, &first, sizeof(first)) == sizeof(first));
	CHECK(first.count == 7 && first.id == id_of(fd) && first.lost == 0);
	CHECK(first.enabled > 0 && first.running == first.enabled);
	compute_for(MILLISECOND);
	CHECK(read(fd, &second, sizeof(second)) == sizeof(second));
	CHECK(!memcmp(&first, &second, sizeof(first)));
}

static void group_follows_its_leader(void)
{
	struct perf_event_attr attr = tracepoint(FIRED);
	struct {
		u64 size, enabled, running;
		struct {
			u64 count, id;
		} events[2];
	} group;
	int leader, member;

	attr.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID | TIMES;
	attr.disabled = attr.inherit = 1;
	leader = OPEN(attr, SELF, ANY, NO_GROUP);
	attr.read_format = attr.disabled = 0;
	member = OPEN(attr, SELF, ANY, leader);
	CHECK(set_filter(member, "pid < 4") == 0);
	CHECK_FAILS(try_open(attr, SELF, ANY, member), EINVAL);
	CHECK_FAILS(try_open(attr, getppid(), ANY, leader), EINVAL);
	fire_ten();
	CHECK(count_of(member) == 0 && control(leader, PERF_EVENT_IOC_ENABLE, 0) == 0);
	CHECK(exited_with(spawn(fire_ten), 0));
	CHECK(read(leader, &group, sizeof(group)) == sizeof(group) && group.size == 2);
	CHECK(group.events[0].count == 10 && group.events[0].id == id_of(leader));
	CHECK(group.events[1].count == 4 && group.events[1].id == id_of(member));
	CHECK(id_of(leader) != id_of(member));
}

static void group_flag_reaches_every_member(void)
{
	int leader = OPEN(tracepoint(FIRED), SELF, ANY, NO_GROUP);
	int member = OPEN(tracepoint(FIRED), SELF, ANY, leader);

	fire_ten();
	CHECK(control(member, PERF_EVENT_IOC_DISABLE, PERF_IOC_FLAG_GROUP) == 0);
	CHECK(control(member, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP) == 0);
	fire_ten();
	CHECK(control(leader, PERF_EVENT_IOC_ENABLE, PERF_IOC_FLAG_GROUP) == 0);
	fire_times(2);
	CHECK(count_of(leader) == 2 && count_of(member) == 2);
	CHECK(close(leader) == 0);
	fire_times(3);
	CHECK(count_of(member) == 5);
}

static void filter_belongs_to_one_event(void)
{
	struct perf_event_attr attr = tracepoint(FIRED);
	int all, some;

	attr.inherit = 1;
	all = OPEN(attr, SELF, ANY, NO_GROUP);
	some = OPEN(attr, SELF, ANY, NO_GROUP);
	CHECK_FAILS(set_filter(some, "no_such_field == 1"), EINVAL);
	CHECK_FAILS(set_filter(some, (char *)1), EFAULT);
	CHECK(set_filter(some, "pid >= 7 || pid == 1") == 0);
	fire_ten();
	raise_family();
	CHECK(count_of(all) == 40 && count_of(some) == 16);
	CHECK_FAILS(set_filter(OPEN(software(PERF_COUNT_SW_DUMMY), SELF, ANY, NO_GROUP), "pid"),
		    EINVAL);
}

/* The bounds hold however slow the machine is. */
static void clock_of_a_task_stops_while_it_sleeps(void)
{
	u64 start = now(CLOCK_MONOTONIC), sleep = 50 * MILLISECOND, work = 20 * MILLISECOND;
	int cpu = OPEN(software(PERF_COUNT_SW_CPU_CLOCK), ANY, 1, NO_GROUP);
	int task = OPEN(software(PERF_COUNT_SW_CPU_CLOCK), SELF, ANY, NO_GROUP);
	u64 on_cpu, in_task;

	compute_for(work);
	CHECK(usleep(sleep / 1000) == 0);
	in_task = count_of(task);
	on_cpu = count_of(cpu);
	CHECK(in_task >= work / 2 && in_task < on_cpu);
	CHECK(on_cpu >= sleep && on_cpu <= (now(CLOCK_MONOTONIC) - start) * 101 / 100);
}

int main(int argc, char **argv)
{
	static const struct test_case cases[] = {
		{ "task-event-counts-only-its-task", task_event_counts_only_its_task },
		{ "cpu-event-counts-only-its-cpu", cpu_event_counts_only_its_cpu },
		{ "descendants-inherit", descendants_inherit },
		{ "living-children-are-counted", living_children_are_counted },
		{ "exec-enables", exec_enables },
		{ "enable-disable-and-reset", enable_disable_and_reset },
		{ "read-gives-the-chosen-format", read_gives_the_chosen_format },
		{ "group-follows-its-leader", group_follows_its_leader },
		{ "group-flag-reaches-every-member", group_flag_reaches_every_member },
		{ "filter-belongs-to-one-event", filter_belongs_to_one_event },
		{ "task-clock-stops-in-sleep", clock_of_a_task_stops_while_it_sleeps },
	};

	if (argc > 1 && !strcmp(argv[1], "--fire")) {
		fire_ten();
		return 0;
	}
	return run_case(argc, argv, cases, COUNT(cases));
}
