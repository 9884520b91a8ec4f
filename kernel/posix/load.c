/* The load averages, and /proc/loadavg. */
#include "load.h"

#include <kernel/node.h>
#include <kernel/sched.h>
#include <kernel/smp.h>
#include <kernel/task.h>
#include <kernel/time.h>

/* The extra tick keeps the samples out of step with work that comes every few seconds. */
#define LOAD_PERIOD_NS (5 * NSEC_PER_SEC + TICK_NS)

/* Tools read `avenrun` by its address, and know it to be in fractions of this. */
#define AVENRUN_ONE 2048

unsigned long avenrun[3]; /* written by CPU 0's tick */

static unsigned int count_tasks(bool uninterruptible_too)
{
	struct sched_statistics one;
	unsigned int count = 0;

	for_each_cpu(cpu) {
		sched_get_statistics(cpu, &one);
		count += one.runnable + (uninterruptible_too ? one.uninterruptible : 0);
	}
	return count;
}

static void update_load(void)
{
	/* exp(-5 s / 1, 5 and 15 minutes), as fractions of AVENRUN_ONE. */
	static const unsigned long decay[] = { 1884, 2014, 2037 };
	static u64 next_update = LOAD_PERIOD_NS;
	unsigned long target;

	if (cpu_id() != 0 || clock_ns() < next_update)
		return;
	next_update += LOAD_PERIOD_NS;
	target = (unsigned long)count_tasks(true) * AVENRUN_ONE;
	for (size_t i = 0; i < ARRAY_SIZE(decay); i++) {
		unsigned long sum = avenrun[i] * decay[i] + target * (AVENRUN_ONE - decay[i]);

		/* Rounded towards the target, which it would otherwise never reach. */
		WRITE_ONCE(avenrun[i], target > avenrun[i] ? DIV_ROUND_UP(sum, AVENRUN_ONE)
							   : sum / AVENRUN_ONE);
	}
}

TABLE_ENTRY(tick_hook) = { update_load };

void load_get(unsigned long load[3])
{
	for (size_t i = 0; i < ARRAY_SIZE(avenrun); i++)
		load[i] = READ_ONCE(avenrun[i]) * (LOAD_ONE / AVENRUN_ONE);
}

static int loadavg_show(struct file *file __maybe_unused, struct text *text)
{
	struct task_statistics tasks;
	unsigned long load[3];

	load_get(load);
	task_get_statistics(&tasks);
	for (size_t i = 0; i < ARRAY_SIZE(load); i++)
		text_printf(text, "%lu.%02lu ", load[i] / LOAD_ONE,
			    load[i] % LOAD_ONE * 100 / LOAD_ONE);
	text_printf(text, "%u/%u %d\n", count_tasks(false), tasks.tasks, tasks.last_pid);
	return 0;
}

NODE_ADD(proc_root, "loadavg", S_IFREG | 0444, .show = loadavg_show);
