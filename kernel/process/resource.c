/*
 * What processes have used, and may use. Every limit is kept and inherited, and is enforced where
 * its resource is given out. There are no core dumps or message queues to limit, RLIMIT_RTTIME is
 * only kept, and RLIMIT_RSS and RLIMIT_LOCKS have no effect on Linux either.
 */
#include <kernel/process.h>

#define STACK_DEFAULT (8 * MiB)
#define OPEN_FILES_DEFAULT 1024
#define OPEN_FILES_MAX 4096
#define QUEUED_SIGNALS_DEFAULT 256

void limits_init(struct process *init)
{
	struct rlimit *limits = init->limits;

	for (int resource = 0; resource < RLIMIT_COUNT; resource++)
		limits[resource] = (struct rlimit){ RLIM_INFINITY, RLIM_INFINITY };
	limits[RLIMIT_STACK].rlim_cur = STACK_DEFAULT;
	limits[RLIMIT_CORE].rlim_cur = 0;
	limits[RLIMIT_NPROC] = (struct rlimit){ task_limit() / 2, task_limit() / 2 };
	limits[RLIMIT_NOFILE] = (struct rlimit){ OPEN_FILES_DEFAULT, OPEN_FILES_MAX };
	limits[RLIMIT_SIGPENDING] =
		(struct rlimit){ QUEUED_SIGNALS_DEFAULT, QUEUED_SIGNALS_DEFAULT };
	limits[RLIMIT_NICE] = limits[RLIMIT_RTPRIO] = (struct rlimit){ 0, 0 };
}

struct usage task_usage(const struct task_struct *task)
{
	return (struct usage){
		.run_ns = task->se.sum_exec_runtime,
		.user_ns = task->utime,
		.system_ns = task->stime,
		.minor_faults = task->min_flt,
		.voluntary_switches = task->nvcsw,
		.involuntary_switches = task->nivcsw,
	};
}

void usage_add(struct usage *sum, struct usage part)
{
	sum->run_ns += part.run_ns;
	sum->user_ns += part.user_ns;
	sum->system_ns += part.system_ns;
	sum->minor_faults += part.minor_faults;
	sum->voluntary_switches += part.voluntary_switches;
	sum->involuntary_switches += part.involuntary_switches;
}

struct usage process_usage(struct process *process)
{
	struct usage sum = process->dead_threads_usage;
	struct task_struct *task;

	list_for_each_entry(task, &process->threads, thread_node)
		usage_add(&sum, task_usage(task));
	return sum;
}

struct rusage usage_to_rusage(const struct usage *usage)
{
	return (struct rusage){
		.ru_utime = ns_to_timeval(usage->user_ns),
		.ru_stime = ns_to_timeval(usage->system_ns),
		.ru_minflt = (long)usage->minor_faults,
		.ru_nvcsw = (long)usage->voluntary_switches,
		.ru_nivcsw = (long)usage->involuntary_switches,
	};
}
