/*
 * Out of memory: kill the biggest process of the user who holds the most.
 *
 * The victim may be asleep on a lock that the faulting task holds, so nobody relies on its exit.
 * Its mappings are taken from it at once; it runs no more of its own code that matters, and a user
 * copy that it has under way fails. For the same reason the killer closes none of its files: that
 * may take a lock that some faulting task holds. The next task to exit does it, usually the victim.
 * What its descriptors hold comes back only at its exit, so for a while no other is killed.
 */
#include "alloc.h"
#include "space.h"

#include <arch/clock.h>
#include <kernel/file.h>
#include <kernel/printk.h>
#include <kernel/sched.h>
#include <kernel/task.h>

/* Enough above the reserve for any one fault, to start a small program or to fill a pipe. */
#define MARGIN_PAGES 64

#define EXIT_PATIENCE_NS (5 * NSEC_PER_SEC)

/* How long to wait for exiting processes to free their memory. */
#define SETTLE_NS (10 * 1000 * 1000UL)

static DEFINE_MUTEX(oom_lock);

/* oom_lock */
static struct {
	int tgid;
	u64 deadline;
} last_victim;

static struct task_struct *next_task(struct task_struct *task)
{
	int pid = task->pid;

	task_put(task);
	return task_find_next(pid + 1);
}

/* Shared anonymous memory keeps its pages whether or not they are mapped. Context: mm's lock. */
static unsigned long shared_pages(struct mm_struct *mm)
{
	const struct vm_object *counted = NULL;
	const struct vma *vma;
	unsigned long pages = 0;

	list_for_each_entry(vma, &mm->vmas, link) {
		if (!vma->object || vma->file || vma->object == counted)
			continue;
		counted = vma->object;
		pages += vm_object_resident_pages(counted);
	}
	return pages;
}

/* In pages. Page tables and regions count, since sparse mappings can cost little else. */
static unsigned long footprint(struct mm_struct *mm)
{
	struct pte_run run = { 0 };
	unsigned long pages;

	mm_lock(mm);
	pages = max(mm->resident, shared_pages(mm)) +
		mm->vma_count * sizeof(struct vma) / PAGE_SIZE;
	while (paging_next_run(mm->root, &run, USER_END))
		pages++;
	mm_unlock(mm);
	return pages;
}

/* All who use a victim's address space die with it, so a child of vfork stands for its parent. */
static bool would_kill_init(const struct task_struct *task)
{
	struct task_struct *init = task_find(INIT_PID);
	bool shares = READ_ONCE(init->mm) == READ_ONCE(task->mm);

	task_put(init);
	return shares || task->tgid == INIT_PID;
}

/* In pages. Init counts for so little that it is chosen only when no other has any memory. */
static unsigned long score_of(struct task_struct *task)
{
	struct mm_struct *mm = task_get_mm(task);
	unsigned long score;

	if (!mm)
		return 0;
	score = footprint(mm);
	mm_put(mm);
	if (!READ_ONCE(task->process->exiting))
		score += fd_table_footprint(task) / PAGE_SIZE;
	return would_kill_init(task) ? 1 : score;
}

struct user_score {
	unsigned long total, worst;
	int worst_pid;
};

/* Scores the tasks of @uid. Returns the next higher uid that has any, or 0. */
static u32 score_user(u32 uid, struct user_score *user)
{
	u32 next_uid = 0;

	for (struct task_struct *task = task_find_next(INIT_PID); task; task = next_task(task)) {
		u32 owner = READ_ONCE(task->cred->uid.val);
		unsigned long score = owner == uid ? score_of(task) : 0;

		if (owner > uid && (!next_uid || owner < next_uid))
			next_uid = owner;
		user->total += DIV_ROUND_UP(score, READ_ONCE(task->process->live_threads) ?: 1);
		if (score > user->worst) {
			user->worst = score;
			user->worst_pid = task->pid;
		}
	}
	return next_uid;
}

/* The user is chosen first, so one user's many small processes cannot get another's killed. */
static struct user_score heaviest_user(void)
{
	struct user_score heaviest = { 0 };
	u32 uid = 0;

	do {
		struct user_score user = { 0 };

		uid = score_user(uid, &user);
		if (user.total > heaviest.total)
			heaviest = user;
	} while (uid);
	return heaviest;
}

struct oom_control {
	unsigned long totalpages; /* of RAM */
	struct task_struct *chosen;
	long chosen_points;   /* the pages that it holds */
	struct mm_struct *mm; /* its address space */
};

/* Kills all who use the chosen address space, and empties it. */
static __linux_name void oom_kill_process(struct oom_control *oc)
{
	int last_killed = 0;

	for (struct task_struct *task = task_find_next(INIT_PID); task; task = next_task(task)) {
		if (READ_ONCE(task->mm) != oc->mm || task->tgid == last_killed)
			continue;
		pr_err("Out of memory: killed process %d (%s), which held %lu KiB of %lu",
		       task->tgid, task->comm, oc->chosen_points * (PAGE_SIZE / KiB),
		       oc->totalpages * (PAGE_SIZE / KiB));
		signal_send_process(task->process, SIGKILL);
		last_killed = task->tgid;
	}
	mm_lock(oc->mm);
	vma_unmap(oc->mm, 0, USER_END);
	mm_unlock(oc->mm);
}

static bool memory_is_short(void)
{
	return page_free_count() < page_kernel_reserve() + MARGIN_PAGES;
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

static bool last_victim_is_leaving(void)
{
	struct task_struct *task =
		clock_ns() < last_victim.deadline ? task_find(last_victim.tgid) : NULL;
	bool leaving;

	if (!task)
		return false;
	leaving = READ_ONCE(task->process->exiting) && !READ_ONCE(task->process->zombie);
	task_put(task);
	return leaving;
}

static void kill_biggest(void)
{
	struct user_score user = heaviest_user();
	struct task_struct *task = user.worst ? task_find(user.worst_pid) : NULL;
	struct mm_struct *mm = task ? task_get_mm(task) : NULL;

	if (mm && memory_is_short()) {
		last_victim.tgid = task->tgid;
		last_victim.deadline = clock_ns() + EXIT_PATIENCE_NS;
		oom_kill_process(
			&(struct oom_control){ page_total_count(), task, (long)user.worst, mm });
	}
	if (mm)
		mm_put(mm);
	if (task)
		task_put(task);
}

void oom_kill(void)
{
	mutex_lock(&oom_lock);
	if (memory_is_short() && !fatal_signal_pending())
		wait_for_exits();
	if (memory_is_short() && !fatal_signal_pending() && !last_victim_is_leaving())
		kill_biggest();
	mutex_unlock(&oom_lock);
}

void oom_make_room(void)
{
	while (unlikely(memory_is_short()) && current->mm && !fatal_signal_pending())
		oom_kill();
}
