/*
 * Out of memory: kill the biggest process.
 *
 * The victim may be asleep on a lock that the faulting task holds, so nobody waits for it to exit.
 * Its mappings are taken from it at once; it runs no more of its own code that matters, and a user
 * copy that it has under way fails. For the same reason the killer closes none of its files: that
 * may take a lock that some faulting task holds. The next task to exit does it, usually the victim.
 */
#include "alloc.h"
#include "space.h"

#include <arch/clock.h>
#include <kernel/printk.h>
#include <kernel/sched.h>
#include <kernel/task.h>

/* Enough above the reserve for any one fault: a page, and the tables that lead to it. */
#define FAULT_PAGES_MAX 8

/* How long memory that is on its way back is given to arrive. */
#define SETTLE_NS (10 * 1000 * 1000UL)

static DEFINE_MUTEX(oom_lock);

static struct task *next_task(struct task *task)
{
	int pid = task->pid;

	task_put(task);
	return task_find_next(pid + 1);
}

/* In pages. Page tables and regions count, since sparse mappings can cost little else. */
static unsigned long footprint(struct mm *mm)
{
	struct pte_run run = { 0 };
	unsigned long pages;

	mm_lock(mm);
	pages = mm->resident + mm->vma_count * sizeof(struct vma) / PAGE_SIZE;
	while (paging_next_run(mm->root, &run, USER_END))
		pages++;
	mm_unlock(mm);
	return pages;
}

/* Returns a reference, or NULL. Init is chosen only if it is the last process with any memory. */
static struct mm *choose_victim(void)
{
	unsigned long worst = 0;
	struct mm *victim = NULL;

	for (struct task *task = task_find_next(INIT_PID); task; task = next_task(task)) {
		struct mm *mm = task_get_mm(task);
		unsigned long score;

		if (!mm)
			continue;
		score = task->tgid == INIT_PID ? 1 : footprint(mm);
		if (score > worst) {
			struct mm *previous = victim;

			worst = score;
			victim = mm;
			mm = previous;
		}
		mm_put(mm);
	}
	return victim;
}

static void kill_users_of(struct mm *mm)
{
	int last_killed = 0;

	for (struct task *task = task_find_next(INIT_PID); task; task = next_task(task)) {
		if (READ_ONCE(task->mm) != mm || task->tgid == last_killed)
			continue;
		pr_err("Out of memory: killed process %d (%s), which held %lu KiB", task->tgid,
		       task->comm, READ_ONCE(mm->resident) * (PAGE_SIZE / KiB));
		signal_send_process(task->process, SIGKILL);
		last_killed = task->tgid;
	}
}

static bool memory_is_short(void)
{
	return page_free_count() < page_kernel_reserve() + FAULT_PAGES_MAX;
}

/* A process that is exiting has let go of its address space before it has freed the pages. */
static void wait_for_exits(void)
{
	do {
		set_current_state(TASK_UNINTERRUPTIBLE);
		sched_sleep(clock_ns() + SETTLE_NS);
		set_current_state(TASK_RUNNING);
	} while (mm_teardowns_running() && memory_is_short());
}

bool oom_is_killing(void)
{
	return mutex_is_held(&oom_lock);
}

void oom_kill(void)
{
	struct mm *victim = NULL;

	mutex_lock(&oom_lock);
	if (memory_is_short())
		wait_for_exits();
	if (memory_is_short() && !fatal_signal_pending())
		victim = choose_victim();
	if (victim) {
		kill_users_of(victim);
		mm_lock(victim);
		vma_unmap(victim, 0, USER_END);
		mm_unlock(victim);
		mm_put(victim);
	}
	mutex_unlock(&oom_lock);
}
