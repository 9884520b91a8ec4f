/*
 * Tasks and processes as objects: their memory, their pids and their names.
 *
 * A task has one reference for its entry in the pid table, until it is reaped, and one that the
 * scheduler drops after its last switch. Its process lives as long as any of its tasks.
 */
#include <kernel/init.h>
#include <kernel/mm.h>
#include <kernel/nsproxy.h>
#include <kernel/process.h>
#include <kernel/refs.h>
#include <kernel/string.h>
#include <kernel/task_hooks.h>
#include <kernel/tracing.h>
#include <trace/events/sched.h>
#include <trace/events/task.h>

/* A small process takes about half of this, so even at the limit there is memory left. */
#define PAGES_PER_TASK 64
#define TASKS_MAX (PID_MAX / 4) /* each can pin three pids: its own, its group's, its session's */

struct spinlock tasks_lock;
LIST_HEAD(processes);

static DEFINE_KMEM_CACHE(task_cache, "task", struct task_struct);

/* tasks_lock */
static struct task_struct *tasks_by_pid[PID_MAX];
static struct task_statistics totals;

unsigned int task_limit(void)
{
	static unsigned int limit; /* set for the first task */

	if (!limit) {
		struct mem_totals memory;

		mem_get_totals(&memory);
		limit = min_t(unsigned long, memory.total / PAGES_PER_TASK, TASKS_MAX);
	}
	return limit;
}

struct task_struct *task_alloc(void)
{
	struct task_struct *task = kmem_cache_alloc(&task_cache, ALLOC_ZERO);

	if (!task)
		return NULL;
	task->stack = vmalloc(KERNEL_STACK_SIZE);
	if (!task->stack) {
		kmem_cache_free(&task_cache, task);
		return NULL;
	}
	task->usage = 1;
	task->cred = &task->own_cred;
	task->nsproxy = &init_nsproxy;
	task->start_time = clock_ns();
	INIT_LIST_HEAD(&task->se.group_node);
	INIT_LIST_HEAD(&task->thread_node);
	INIT_LIST_HEAD(&task->pending.infos);
	return task;
}

struct process *process_alloc(void)
{
	struct process *process = kzalloc(sizeof(*process));

	if (!process)
		return NULL;
	process->references = 1;
	INIT_LIST_HEAD(&process->threads);
	INIT_LIST_HEAD(&process->children);
	INIT_LIST_HEAD(&process->sibling);
	INIT_LIST_HEAD(&process->pending.infos);
	wait_queue_init(&process->child_changed);
	wait_queue_init(&process->ended);
	alarm_init(process);
	return process;
}

void process_put(struct process *process)
{
	if (refs_put(&process->references))
		kfree(process);
}

void process_set_parent(struct process *child, struct process *parent)
{
	struct task_struct *task;

	list_for_each_entry(task, &child->threads, thread_node)
		task->real_parent = process_leader(parent);
}

void task_get(struct task_struct *task)
{
	refs_get(&task->usage);
}

void task_put(struct task_struct *task)
{
	struct process *process = task->process;

	if (!refs_put(&task->usage))
		return;
	if (task->pid) {
		trace_sched_process_free(task);
		/* That was its last event. Skip this if its pid has been reused already. */
		if (!READ_ONCE(tasks_by_pid[task->pid]))
			tracing_task_freed(task->pid);
	}
	task_hooks_call(freed, task);
	if (process)
		process_put(process);
	if (task->stack)
		vfree_atomic(task->stack);
	kmem_cache_free(&task_cache, task);
}

/* A group or a session outlives the process that it is named after. */
static bool pid_is_free(int pid)
{
	struct process *process;

	if (tasks_by_pid[pid])
		return false;
	if (totals.forks < PID_MAX - 1)
		return true;
	list_for_each_entry(process, &processes, link) {
		if (process->pgid == pid || process->sid == pid)
			return false;
	}
	return true;
}

int task_publish(struct task_struct *task)
{
	if (totals.tasks >= task_limit())
		return -EAGAIN;
	do
		totals.last_pid = totals.last_pid % (PID_MAX - 1) + 1;
	while (!pid_is_free(totals.last_pid));

	task->pid = totals.last_pid;
	task_get(task);
	tasks_by_pid[task->pid] = task;
	list_add_tail(&task->thread_node, &task->process->threads);
	totals.tasks++;
	totals.forks++;
	tracing_task_named(task->pid, task->comm);
	return 0;
}

void task_unpublish(struct task_struct *task)
{
	usage_add(&task->process->dead_threads_usage, task_usage(task));
	signal_queue_discard(&task->pending, ~0UL);
	list_del(&task->thread_node);
	tasks_by_pid[task->pid] = NULL;
	totals.tasks--;
	task_put(task);
}

void task_take_pid_of(struct task_struct *other)
{
	int pid = other->pid;

	other->pid = current->pid;
	current->pid = pid;
	cpu_locals[cpu_id()].pid = pid;
	tasks_by_pid[other->pid] = other;
	tasks_by_pid[pid] = current;
}

struct task_struct *task_lookup(int pid)
{
	if (pid == 0)
		return current;
	return pid > 0 && pid < PID_MAX ? tasks_by_pid[pid] : NULL;
}

struct process *process_lookup(int pid)
{
	struct task_struct *task = task_lookup(pid);

	return task ? task->process : NULL;
}

static struct task_struct *get_first_task(int first, int last)
{
	unsigned long flags = spin_lock_irqsave(&tasks_lock);
	struct task_struct *task = NULL;

	if (totals.forks < PID_MAX)
		last = min(last, totals.last_pid);
	for (int pid = max(first, 1); pid <= last && pid < PID_MAX && !task; pid++)
		task = tasks_by_pid[pid];
	if (task)
		task_get(task);
	spin_unlock_irqrestore(&tasks_lock, flags);
	return task;
}

struct task_struct *task_find(int pid)
{
	return get_first_task(pid, pid);
}

struct task_struct *task_find_next(int pid)
{
	return get_first_task(pid, PID_MAX);
}

struct mm_struct *task_get_mm(struct task_struct *task)
{
	struct mm_struct *mm;

	spin_lock(&task->alloc_lock);
	mm = task->mm;
	if (mm)
		mm_get(mm);
	spin_unlock(&task->alloc_lock);
	return mm;
}

void task_set_comm(struct task_struct *task, const char *name)
{
	char comm[TASK_COMM_LEN] = { 0 };
	unsigned long flags;

	memcpy(comm, name, strnlen(name, sizeof(comm) - 1));
	flags = spin_lock_irqsave(&tasks_lock);
	trace_task_rename(task, comm);
	memcpy(task->comm, comm, sizeof(comm));
	if (tasks_by_pid[task->pid] == task)
		tracing_task_named(task->pid, comm);
	spin_unlock_irqrestore(&tasks_lock, flags);
}

void task_get_statistics(struct task_statistics *statistics)
{
	unsigned long flags = spin_lock_irqsave(&tasks_lock);

	*statistics = totals;
	spin_unlock_irqrestore(&tasks_lock, flags);
}

unsigned int task_watchers;

static int check_task_locals(void)
{
	return (size_t)__task_locals_size > TASK_LOCALS_SIZE ? -ENOSPC : 0;
}
initcall(check_task_locals);
