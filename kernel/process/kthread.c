/*
 * Kernel threads that run a function and can be stopped. Each is on the list, which holds a
 * reference to its task, from its creation until kthread_stop() or kthreads_free_in().
 */
#include <kernel/kthread.h>
#include <kernel/mutex.h>
#include <kernel/printk.h>
#include <kernel/process.h>
#include <kernel/string.h>
#include <kernel/task_hooks.h>

struct kthread {
	int (*function)(void *data); /* immutable */
	void *data;		     /* immutable */
	struct task_struct *next;    /* kthreads_lock */
	int result;		     /* valid once `returned` is set */
	bool should_stop;	     /* atomic */
	bool returned;		     /* atomic: the thread has left its function for good */
};

static DEFINE_TASK_LOCAL(struct kthread, kthread);
static DEFINE_WAIT_QUEUE(thread_returned);
static DEFINE_MUTEX(kthreads_lock);
static struct task_struct *kthreads; /* kthreads_lock */

static struct kthread *kthread_of(struct task_struct *task)
{
	return &task_local(task, kthread);
}

static bool has_returned(struct task_struct *task)
{
	return __atomic_load_n(&kthread_of(task)->returned, __ATOMIC_SEQ_CST);
}

bool kthread_should_stop(void)
{
	return __atomic_load_n(&kthread_of(current)->should_stop, __ATOMIC_SEQ_CST);
}

static void kthread_main(void)
{
	struct kthread *self = kthread_of(current);

	self->result = kthread_should_stop() ? -EINTR : self->function(self->data);
	/* A function may return between announcing a sleep and taking it. */
	set_current_state(TASK_RUNNING);
	__atomic_store_n(&self->returned, true, __ATOMIC_SEQ_CST);
	wake_up(&thread_returned);
	do_exit(0);
}

struct task_struct *kthread_create(int (*function)(void *data), void *data, const char *format, ...)
{
	char name[TASK_COMM_LEN];
	struct task_struct *task;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(name, sizeof(name), format, arguments);
	va_end(arguments);
	task = task_create_kernel(kthread_main, name);
	if (IS_ERR(task))
		return task;
	task_hooks_call(renamed, task); /* or it would be taken for a copy of its creator */

	task_get(task);
	mutex_lock(&kthreads_lock);
	*kthread_of(task) =
		(struct kthread){ .function = function, .data = data, .next = kthreads };
	kthreads = task;
	mutex_unlock(&kthreads_lock);
	return task;
}

int kthread_bind(struct task_struct *task, unsigned int cpu)
{
	if (cpu >= cpu_count)
		return -EINVAL;
	spin_lock_irq(&tasks_lock);
	task->flags |= PF_NO_SETAFFINITY;
	spin_unlock_irq(&tasks_lock);
	return sched_set_affinity(task, CPU_BIT(cpu));
}

static void ask_to_stop(struct task_struct *task)
{
	__atomic_store_n(&kthread_of(task)->should_stop, true, __ATOMIC_SEQ_CST);
	spin_lock_irq(&tasks_lock);
	signal_wake_task(task);
	spin_unlock_irq(&tasks_lock);
	wake_up_process(task);
}

/* Context: kthreads_lock. */
static void unlist(struct task_struct **link)
{
	struct task_struct *task = *link;

	*link = kthread_of(task)->next;
	task_put(task);
}

int kthread_stop(struct task_struct *task)
{
	struct task_struct **link = &kthreads;
	int result;

	ask_to_stop(task);
	wait_event(&thread_returned, has_returned(task));
	result = kthread_of(task)->result;

	mutex_lock(&kthreads_lock);
	while (*link != task)
		link = &kthread_of(*link)->next;
	unlist(link);
	mutex_unlock(&kthreads_lock);
	return result;
}

static bool uses_memory(struct task_struct *task, const void *start, size_t size)
{
	return lies_in(kthread_of(task)->function, start, size) ||
	       lies_in(kthread_of(task)->data, start, size);
}

/* Gives a reference, or NULL. The oldest comes first, since it may stop those that it started. */
static struct task_struct *get_running_in(const void *start, size_t size)
{
	struct task_struct *oldest = NULL;

	mutex_lock(&kthreads_lock);
	for (struct task_struct *task = kthreads; task; task = kthread_of(task)->next) {
		if (uses_memory(task, start, size) && !has_returned(task))
			oldest = task;
	}
	if (oldest)
		task_get(oldest);
	mutex_unlock(&kthreads_lock);
	return oldest;
}

int kthreads_stop_in(const void *start, size_t size, const char *owner)
{
	struct task_struct *task;
	int err = 0;

	while (!err && (task = get_running_in(start, size))) {
		pr_warn("%s: stopping thread %s, which it left running", owner, task->comm);
		ask_to_stop(task);
		err = wait_event_interruptible(&thread_returned, has_returned(task));
		task_put(task);
	}
	return err ? -EINTR : 0;
}

void kthreads_free_in(const void *start, size_t size)
{
	mutex_lock(&kthreads_lock);
	for (struct task_struct **link = &kthreads; *link;) {
		if (lies_in(kthread_of(*link)->function, start, size) && has_returned(*link))
			unlist(link);
		else
			link = &kthread_of(*link)->next;
	}
	mutex_unlock(&kthreads_lock);
}
