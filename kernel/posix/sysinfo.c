/* sysinfo(2): the machine's totals. */
#include "load.h"

#include <kernel/mm.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>

struct sysinfo {
	long uptime;
	unsigned long loads[3];
	unsigned long totalram, freeram, sharedram, bufferram, totalswap, freeswap;
	u16 procs;
	unsigned long totalhigh, freehigh;
	u32 mem_unit;
};

_Static_assert(sizeof(struct sysinfo) == 112, "Linux's layout");

SYSCALL_DEFINE1(sysinfo, struct sysinfo __user *, info)
{
	struct task_statistics tasks;
	struct mem_totals memory;
	struct sysinfo totals;

	task_get_statistics(&tasks);
	mem_get_totals(&memory);
	memset(&totals, 0, sizeof(totals)); /* the padding too */
	totals.uptime = (long)DIV_ROUND_UP(clock_ns(), NSEC_PER_SEC);
	load_get(totals.loads);
	totals.totalram = memory.total * PAGE_SIZE;
	totals.freeram = memory.free * PAGE_SIZE;
	totals.sharedram = memory.objects * PAGE_SIZE;
	totals.procs = tasks.tasks;
	totals.mem_unit = 1;
	return copy_to_user(info, &totals, sizeof(totals));
}
