/* The kernel's services under the names that Linux's modules use. Part of <kernel/module.h>. */
#ifndef KERNEL_MODULE_COMPAT_H
#define KERNEL_MODULE_COMPAT_H

#include <kernel/mutex.h>
#include <kernel/printk.h>
#include <kernel/proc.h>
#include <kernel/random.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/task.h>
#include <kernel/time.h>
#include <kernel/tracing.h>
#include <kernel/uaccess.h>
#include <kernel/vmalloc.h>

/* All of a module stays until it is unloaded. */
#define __init
#define __initdata
#define __initconst
#define __exit __maybe_unused
#define __read_mostly
#define __always_unused __maybe_unused
#define notrace

#define S_IRUSR 0400
#define S_IWUSR 0200
#define S_IRGRP 0040
#define S_IWGRP 0020
#define S_IROTH 0004

#define _RET_IP_ RETURN_ADDRESS()
#define BUG_ON(condition) KASSERT(!(condition))
#define BUILD_BUG_ON(condition) _Static_assert(!(condition), #condition)
#define hweight32(bits) ((unsigned int)__builtin_popcount(bits))
#define hweight64(bits) ((unsigned int)__builtin_popcountl(bits))

#define list_del_init list_del

#define task_pid_nr(task) ((task)->pid)
#define task_tgid_nr(task) ((task)->tgid)
#define task_cpu(task) ((task)->cpu)

#define NR_CPUS MAX_CPUS
#define smp_processor_id() ((int)cpu_id())
#define raw_smp_processor_id() smp_processor_id()
#define num_online_cpus() cpu_count
#define for_each_online_cpu(cpu) for ((cpu) = 0; (unsigned int)(cpu) < cpu_count; (cpu)++)
#define for_each_possible_cpu(cpu) for_each_online_cpu(cpu)
#define in_task() (!in_interrupt())
#define in_atomic() (preempt_count() || in_interrupt())

/* The allocator never sleeps, so only __GFP_ZERO makes a difference. */
typedef unsigned int gfp_t;
#define GFP_KERNEL 0U
#define GFP_ATOMIC 0U
#define GFP_NOWAIT 0U
#define __GFP_ZERO 0x100U

#define kmalloc(size, ...) ((__VA_ARGS__ + 0U) & __GFP_ZERO ? (kzalloc)(size) : (kmalloc)(size))
#define kzalloc(size, ...) ((void)(__VA_ARGS__ + 0U), (kzalloc)(size))
#define kcalloc(count, size, ...) ((void)(__VA_ARGS__ + 0U), (kcalloc)(count, size))
#define kstrdup(string, ...) ((void)(__VA_ARGS__ + 0U), (kstrdup)(string))
#define kstrndup(string, limit, ...) ((void)(__VA_ARGS__ + 0U), (kstrndup)(string, limit))
#define kmalloc_array kcalloc
#define vzalloc vmalloc

typedef struct spinlock spinlock_t;
#define DEFINE_SPINLOCK(name) spinlock_t name

/* Takes both (lock), which gives the flags, and Linux's (lock, flags). */
#define spin_lock_irqsave(lock, ...) __VA_OPT__((__VA_ARGS__) =)(spin_lock_irqsave)(lock)

#define ktime_get_ns() clock_ns()
#define ktime_get_real_ns() realtime_ns()
#define jiffies (clock_ns() / TICK_NS)

#define msecs_to_jiffies(milliseconds) DIV_ROUND_UP((milliseconds)*NSEC_PER_MSEC, TICK_NS)
#define jiffies_to_msecs(ticks) ((unsigned int)((ticks)*TICK_NS / NSEC_PER_MSEC))

/* Unlike a bare timer, it may be changed from several places at once. */
struct timer_list {
	struct timer timer; /* lock */
	struct spinlock lock;
	void (*function)(struct timer_list *timer);
};

#define from_timer(variable, timer, member) container_of(timer, __typeof__(*(variable)), member)

static inline void timer_list_expire(struct timer *timer)
{
	struct timer_list *outer = container_of(timer, struct timer_list, timer);

	outer->function(outer);
}

static inline void timer_setup(struct timer_list *timer, void (*function)(struct timer_list *),
			       unsigned int flags __maybe_unused)
{
	*timer = (struct timer_list){ .function = function };
	timer_init(&timer->timer, timer_list_expire);
}

static inline void mod_timer(struct timer_list *timer, unsigned long expires)
{
	unsigned long flags = spin_lock_irqsave(&timer->lock);

	timer_stop(&timer->timer);
	/* Never before the next tick, or a function that asks for "now" would run for ever. */
	timer_start(&timer->timer, max(expires, jiffies + 1) * TICK_NS);
	spin_unlock_irqrestore(&timer->lock, flags);
}

static inline void timer_delete_sync(struct timer_list *timer)
{
	for (bool running = true; running; cpu_relax()) {
		unsigned long flags = spin_lock_irqsave(&timer->lock);

		timer_stop(&timer->timer);
		running = __atomic_load_n(&timer->timer.running, __ATOMIC_ACQUIRE);
		spin_unlock_irqrestore(&timer->lock, flags);
	}
}

#define del_timer_sync timer_delete_sync

static inline void msleep(unsigned int milliseconds)
{
	u64 deadline = clock_ns() + milliseconds * NSEC_PER_MSEC;

	do
		set_current_state(TASK_UNINTERRUPTIBLE);
	while (!sched_sleep(deadline));
	set_current_state(TASK_RUNNING);
}

static inline void udelay(unsigned long microseconds)
{
	u64 deadline = clock_ns() + microseconds * NSEC_PER_USEC;

	while (clock_ns() < deadline)
		cpu_relax();
}

#define mdelay(milliseconds) udelay((milliseconds)*1000UL)
#define get_random_bytes random_bytes

/* Gives the length, or -E2BIG if the string was cut. */
static inline ssize_t strscpy(char *to, const char *from, size_t size)
{
	size_t length = strnlen(from, size), kept = min(length, size - 1);

	if (size) {
		memcpy(to, from, kept);
		to[kept] = '\0';
	}
	return length < size ? (ssize_t)length : -E2BIG;
}

/* clang-format off */
#define ATOMIC_DEFINE(name, type)						\
	typedef struct { type counter; } name##_t;				\
	static inline type name##_read(const name##_t *atomic)			\
	{ return __atomic_load_n(&atomic->counter, __ATOMIC_RELAXED); }		\
	static inline void name##_set(name##_t *atomic, type value)		\
	{ __atomic_store_n(&atomic->counter, value, __ATOMIC_RELAXED); }	\
	static inline type name##_xchg(name##_t *atomic, type value)		\
	{ return __atomic_exchange_n(&atomic->counter, value, __ATOMIC_SEQ_CST); } \
	static inline type name##_cmpxchg(name##_t *atomic, type old, type value) \
	{ return __sync_val_compare_and_swap(&atomic->counter, old, value); }	\
	static inline type name##_add_return(type amount, name##_t *atomic)	\
	{ return __atomic_add_fetch(&atomic->counter, amount, __ATOMIC_SEQ_CST); } \
	static inline type name##_sub_return(type amount, name##_t *atomic)	\
	{ return __atomic_sub_fetch(&atomic->counter, amount, __ATOMIC_SEQ_CST); } \
	static inline type name##_inc_return(name##_t *atomic) { return name##_add_return(1, atomic); } \
	static inline type name##_dec_return(name##_t *atomic) { return name##_sub_return(1, atomic); } \
	static inline void name##_add(type amount, name##_t *atomic) { name##_add_return(amount, atomic); } \
	static inline void name##_sub(type amount, name##_t *atomic) { name##_sub_return(amount, atomic); } \
	static inline void name##_inc(name##_t *atomic) { name##_add(1, atomic); } \
	static inline void name##_dec(name##_t *atomic) { name##_sub(1, atomic); } \
	static inline bool name##_dec_and_test(name##_t *atomic) { return !name##_dec_return(atomic); }

ATOMIC_DEFINE(atomic, int)
ATOMIC_DEFINE(atomic_long, long)
ATOMIC_DEFINE(atomic64, long long)

#define ATOMIC_INIT(value) { (value) }
#define ATOMIC_LONG_INIT ATOMIC_INIT
#define ATOMIC64_INIT ATOMIC_INIT
/* clang-format on */

#endif
