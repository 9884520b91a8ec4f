/*
 * timer_create and its relatives. All of it is under tasks_lock.
 *
 * A timer has at most one signal in a queue. A periodic one is started again only when that signal
 * leaves, and the periods that passed meanwhile are its overrun. So a tiny interval costs nobody
 * but the process.
 */
#include <kernel/process.h>
#include <kernel/slab.h>
#include <kernel/syscall.h>
#include <kernel/task_hooks.h>
#include <kernel/uaccess.h>
#include <trace/events/signal.h>

#define SIGEV_SIGNAL 0
#define SIGEV_NONE 1
#define SIGEV_THREAD 2 /* the C library's business: to the kernel it is SIGEV_SIGNAL */
#define SIGEV_THREAD_ID 4

struct sigevent {
	unsigned long sigev_value;
	int sigev_signo, sigev_notify, sigev_tid;
	int padding[11];
};

struct __kernel_itimerspec {
	struct timespec it_interval, it_value;
};

typedef int timer_t;

struct posix_timer {
	struct list_head link;
	struct process *process;
	struct task_struct *thread; /* holds a reference; NULL to signal the whole process */
	u32 uid;		    /* whose limit it counts against */
	struct signal_info info;    /* with the id and the last overrun; signal 0 for SIGEV_NONE */
	u64 expiry, interval;	    /* an expiry of 0 is off */
	bool queued;
	struct timer timer;
};

static LIST_HEAD(timers);

static u64 now_for(const struct posix_timer *timer)
{
	return clock_ns() + timer_offset(timer->timer.kind);
}

static u64 time_left(const struct posix_timer *timer)
{
	u64 now = now_for(timer);

	if (!timer->expiry)
		return 0;
	if (timer->expiry > now)
		return timer->expiry - now;
	if (timer->interval)
		return timer->interval - (now - timer->expiry) % timer->interval;
	return timer->info.si_signo ? 1 : 0; /* until its signal is sent, it has not expired */
}

static struct signal_queue *queue_of(const struct posix_timer *timer)
{
	return timer->thread ? &timer->thread->pending : &timer->process->pending;
}

static void arm(struct posix_timer *timer)
{
	timer_stop(&timer->timer);
	if (timer->expiry && timer->info.si_signo && !timer->queued)
		timer_start(&timer->timer, timer_deadline(timer->timer.kind, timer->expiry));
}

static void send_signal(struct posix_timer *timer)
{
	int result = signal_post(timer->thread ?: process_leader(timer->process), &timer->info,
				 !timer->thread);

	timer->queued = result == TRACE_SIGNAL_DELIVERED;
	if (result != TRACE_SIGNAL_OVERFLOW_FAIL && !timer->interval)
		timer->expiry = 0;
	timer_stop(&timer->timer);
	/* Its signal is ignored or found no room, and nothing tells when that ends. */
	if (timer->expiry && !timer->queued)
		timer_start(&timer->timer, clock_ns() + max(time_left(timer), TICK_NS));
}

static void posix_timer_fn(struct timer *expired)
{
	struct posix_timer *timer = container_of(expired, struct posix_timer, timer);

	spin_lock(&tasks_lock);
	/* The timer or its clock may have been set while this waited for the lock. */
	if (timer->expiry && timer->expiry <= now_for(timer) && !timer->queued)
		send_signal(timer);
	else
		arm(timer);
	spin_unlock(&tasks_lock);
}

static struct posix_timer *find(timer_t id)
{
	struct posix_timer *timer;

	list_for_each_entry(timer, &timers, link) {
		if (timer->info.si_timerid == id)
			return timer;
	}
	return NULL;
}

static struct posix_timer *find_own(timer_t id)
{
	struct posix_timer *timer = find(id);

	return timer && timer->process == current->process ? timer : NULL;
}

static void signal_dequeued(struct signal_queue *queue, struct signal_info *info)
{
	struct posix_timer *timer = info->si_code == SI_TIMER ? find(info->si_timerid) : NULL;
	u64 now, missed = 0;

	if (!timer || !timer->queued || queue != queue_of(timer))
		return;
	now = now_for(timer);
	if (timer->interval && timer->expiry <= now) {
		missed = (now - timer->expiry) / timer->interval;
		timer->expiry += (missed + 1) * timer->interval;
	}
	timer->info.si_overrun = info->si_overrun = (int)min_t(u64, missed, INT_MAX);
	timer->queued = false;
	arm(timer);
}

/* Ids go round, so that a deleted timer's signal is not taken for a new one's. */
static int publish(struct posix_timer *timer, const struct sigevent *event)
{
	static timer_t next_id;
	const struct posix_timer *other;
	unsigned long count = 0;

	list_for_each_entry(other, &timers, link)
		count += other->uid == timer->uid;
	if (count >= timer->process->limits[RLIMIT_SIGPENDING].rlim_cur)
		return -EAGAIN;
	if (event && event->sigev_notify == SIGEV_THREAD_ID) {
		timer->thread = event->sigev_tid > 0 ? task_lookup(event->sigev_tid) : NULL;
		if (!timer->thread || timer->thread->process != timer->process)
			return -EINVAL;
		task_get(timer->thread);
	}
	do {
		timer->info.si_timerid = next_id;
		next_id = next_id == INT_MAX ? 0 : next_id + 1;
	} while (find(timer->info.si_timerid));
	timer->info.si_value = event ? event->sigev_value : (unsigned long)timer->info.si_timerid;
	list_add(&timer->link, &timers);
	return timer->info.si_timerid;
}

static void unpublish(struct posix_timer *timer)
{
	timer->expiry = 0;
	list_del(&timer->link);
}

/* Context: no lock. */
static void destroy(struct posix_timer *timer)
{
	timer_cancel(&timer->timer);
	if (timer->thread)
		task_put(timer->thread);
	kfree(timer);
}

static int delete_timer(timer_t id)
{
	struct posix_timer *timer;

	spin_lock_irq(&tasks_lock);
	timer = find_own(id);
	if (timer)
		unpublish(timer);
	spin_unlock_irq(&tasks_lock);
	if (!timer)
		return -EINVAL;
	destroy(timer);
	return 0;
}

/* The signal to send, 0 for none, or -EINVAL. */
static int signal_of(const struct sigevent *event)
{
	switch (event->sigev_notify) {
	case SIGEV_NONE:
		return 0;
	case SIGEV_SIGNAL:
	case SIGEV_THREAD:
	case SIGEV_THREAD_ID:
		return event->sigev_signo > 0 && event->sigev_signo <= NSIG ? event->sigev_signo
									    : -EINVAL;
	default:
		return -EINVAL;
	}
}

SYSCALL_DEFINE3(timer_create, const clockid_t, which_clock, struct sigevent __user *,
		timer_event_spec, timer_t __user *, created_timer_id)
{
	struct sigevent event = { .sigev_signo = SIGALRM };
	struct posix_timer *timer;
	int sig, id;

	if (timer_event_spec && copy_from_user(&event, timer_event_spec, sizeof(event)))
		return -EFAULT;
	sig = signal_of(&event);
	if (sig < 0 || which_clock > CLOCK_TAI)
		return -EINVAL;
	if (which_clock != CLOCK_REALTIME && which_clock != CLOCK_MONOTONIC &&
	    which_clock != CLOCK_BOOTTIME) {
		syscall_unsupported("timer_create: this clock");
		return -EOPNOTSUPP;
	}
	timer = kzalloc(sizeof(*timer));
	if (!timer)
		return -EAGAIN;
	timer->process = current->process;
	timer->uid = current->cred->uid.val;
	timer->info = (struct signal_info){ .si_signo = sig, .si_code = SI_TIMER };
	timer_init_as(&timer->timer, posix_timer_fn, TIMER_KIND(which_clock, true));

	spin_lock_irq(&tasks_lock);
	id = publish(timer, timer_event_spec ? &event : NULL);
	spin_unlock_irq(&tasks_lock);
	if (id < 0) {
		kfree(timer);
		return id;
	}
	if (!put_user(id, created_timer_id))
		return 0;
	delete_timer(id);
	return -EFAULT;
}

SYSCALL_DEFINE1(timer_delete, timer_t, timer_id)
{
	return delete_timer(timer_id);
}

static struct __kernel_itimerspec setting_of(const struct posix_timer *timer)
{
	return (struct __kernel_itimerspec){ ns_to_timespec(timer->interval),
					     ns_to_timespec(time_left(timer)) };
}

SYSCALL_DEFINE4(timer_settime, timer_t, timer_id, int, flags,
		const struct __kernel_itimerspec __user *, new_setting,
		struct __kernel_itimerspec __user *, old_setting)
{
	bool absolute = flags & TIMER_ABSTIME;
	struct __kernel_itimerspec old;
	struct posix_timer *timer;
	u64 value, interval;
	int err = new_setting ? timespec_from_user(&new_setting->it_value, &value) : -EINVAL;

	if (!err)
		err = timespec_from_user(&new_setting->it_interval, &interval);
	if (err)
		return err;
	spin_lock_irq(&tasks_lock);
	timer = find_own(timer_id);
	if (timer) {
		old = setting_of(timer);
		timer->timer.kind = TIMER_KIND(timer->timer.kind.clock, absolute);
		timer->expiry = value && !absolute ? clock_ns() + value : value;
		timer->interval = value ? interval : 0;
		timer->info.si_overrun = 0;
		arm(timer);
	}
	spin_unlock_irq(&tasks_lock);
	if (!timer)
		return -EINVAL;
	return old_setting ? put_user(old, old_setting) : 0;
}

SYSCALL_DEFINE2(timer_gettime, timer_t, timer_id, struct __kernel_itimerspec __user *, setting)
{
	struct __kernel_itimerspec value;
	struct posix_timer *timer;

	spin_lock_irq(&tasks_lock);
	timer = find_own(timer_id);
	if (timer)
		value = setting_of(timer);
	spin_unlock_irq(&tasks_lock);
	return timer ? put_user(value, setting) : -EINVAL;
}

SYSCALL_DEFINE1(timer_getoverrun, timer_t, timer_id)
{
	struct posix_timer *timer;
	int result;

	spin_lock_irq(&tasks_lock);
	timer = find_own(timer_id);
	result = timer ? timer->info.si_overrun : -EINVAL;
	spin_unlock_irq(&tasks_lock);
	return result;
}

/* Context: no lock. */
static void delete_all(void)
{
	struct posix_timer *timer, *next;
	LIST_HEAD(doomed);

	spin_lock_irq(&tasks_lock);
	list_for_each_entry_safe(timer, next, &timers, link) {
		if (timer->process != current->process)
			continue;
		unpublish(timer);
		list_add(&timer->link, &doomed);
	}
	spin_unlock_irq(&tasks_lock);
	list_for_each_entry_safe(timer, next, &doomed, link)
		destroy(timer);
}

/* A signal of the same number from another sender stays pending. */
static void discard_timer_signals(struct signal_queue *queue)
{
	struct queued_signal *queued, *next;
	sigset_t discarded = 0, kept = 0;

	list_for_each_entry_safe(queued, next, &queue->infos, link) {
		if (queued->info.si_code == SI_TIMER)
			discarded |= SIGNAL_BIT(signal_unqueue(queue, queued).si_signo);
		else
			kept |= SIGNAL_BIT(queued->info.si_signo);
	}
	WRITE_ONCE(queue->set, queue->set & (~discarded | kept));
}

/* A new program has no handlers for timers' signals, so those go too, a deleted timer's also. */
static void delete_all_on_exec(void)
{
	if (current->flags & PF_EXITING)
		return;
	delete_all();
	spin_lock_irq(&tasks_lock);
	discard_timer_signals(&current->pending);
	discard_timer_signals(&current->process->pending);
	spin_unlock_irq(&tasks_lock);
}

TABLE_ENTRY(task_hooks) = {
	.leaving_memory = delete_all_on_exec,
	.process_ending = delete_all,
	.dequeued = signal_dequeued,
};

/* Moves the timers that follow the real time once that is set. Context: each CPU's tick. */
static void follow_realtime(void)
{
	static u64 known_offset;
	u64 offset = timer_offset(TIMER_KIND(CLOCK_REALTIME, true));
	struct posix_timer *timer;

	if (offset == READ_ONCE(known_offset))
		return;
	spin_lock(&tasks_lock);
	WRITE_ONCE(known_offset, offset);
	list_for_each_entry(timer, &timers, link) {
		if (follows_realtime(timer->timer.kind))
			arm(timer);
	}
	spin_unlock(&tasks_lock);
}

TABLE_ENTRY(tick_hook) = { follow_realtime };
