/*
 * Kernel threads: tasks that run a function of the kernel. They have no address space, files or
 * parent, and ignore signals. A layer that uses them lists kernel/process/kthread.c in layers.mk.
 *
 * Context of all these: task; may sleep.
 */
#ifndef KERNEL_KTHREAD_H
#define KERNEL_KTHREAD_H

#include <kernel/task.h>

/*
 * Gives a thread that starts at wake_up_process(), or ERR_PTR(-ENOMEM or -EAGAIN). The pointer is
 * valid until kthread_stop(), even if the function has returned. The format gives its name.
 */
struct task_struct *kthread_create(int (*function)(void *data), void *data, const char *format, ...)
	__printf(3, 4);

/* The same, and starts it. */
#define kthread_run(function, data, ...)                                                   \
	({                                                                                 \
		struct task_struct *thread_ = kthread_create(function, data, __VA_ARGS__); \
		if (!IS_ERR(thread_))                                                      \
			wake_up_process(thread_);                                          \
		thread_;                                                                   \
	})

/* Keeps a thread that has not been started on one CPU. Gives 0, or -EINVAL for no such CPU. */
int kthread_bind(struct task_struct *task, unsigned int cpu);

/*
 * Asks a thread to stop, ends its interruptible sleeps, and waits for its function to return. Gives
 * that function's result, or -EINTR if it was never called.
 */
int kthread_stop(struct task_struct *task);

/* Whether the current thread has been asked to stop. */
bool kthread_should_stop(void);

/*
 * For memory that is about to be freed, and the threads whose function or data lies in it. The
 * first stops them, logging each under the name `owner`; it gives 0, or -EINTR if a signal ends the
 * wait. The second then frees those whose function lies in it.
 */
int kthreads_stop_in(const void *start, size_t size, const char *owner);
void kthreads_free_in(const void *start, size_t size);

#endif
