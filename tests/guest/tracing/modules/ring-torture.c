/*
 * Fires numbered, checksummed events from tasks, timer interrupts and NMIs, and counts what should
 * become of each. tests/guest/tracing/ring-torture/ has the program that drives it.
 *
 * No context interrupts itself, so each stream has one writer and needs no atomics.
 */
#include "../ring-torture/protocol.h"
#include <arch/traps.h>
#include <kernel/module.h>
#include <trace/tracepoint.h>

#define TIMER_PERIOD_MAX (400 * NSEC_PER_USEC)
#define BURST_MAX 32
#define EXCESSIVE_BURST 400 /* laps the smallest ring, under the writer that it interrupts */
#define NMI_ODDS 256

struct stream {
	struct torture_counts counts;
	u64 random;
	struct torture_record next; /* the fields of the event that is being fired */
	u32 word_count;
	bool seen;    /* it has reached the probe */
	bool filling; /* its record is half filled */
} __aligned(64);

static unsigned long seed;
module_param(seed, ulong, 0);

static u64 plan_word; /* read with preemption off, so that waiting for probes outwaits a plan */
static struct stream streams[TORTURE_CPUS][CONTEXTS];
static struct timer timers[TORTURE_CPUS];
static bool timer_started[TORTURE_CPUS];

static u32 roll(struct stream *stream, u32 limit)
{
	return torture_random(&stream->random, limit);
}

/* A probe asks for the size before it looks at any gate, filter or ring. */
static size_t size_up(struct stream *stream)
{
	stream->seen = true;
	return stream->word_count;
}

static void fill(struct stream *stream, struct torture_record *record, u32 *words)
{
	const size_t start = offsetof(struct torture_record, fired_at);
	const size_t end = offsetof(struct torture_record, words_offset);
	u32 word = roll(stream, UINT32_MAX);

	stream->filling = true;
	barrier();
	__builtin_memcpy((char *)record + start, (char *)&stream->next + start, end - start);
	/* Those from other CPUs land anywhere. These make sure of nesting, however busy the host.
	 */
	if (stream->next.context != IN_NMI && !roll(stream, NMI_ODDS))
		nmi_send(cpu_id());
	for (u32 i = 0; i < stream->word_count; i++)
		words[i] = word + i;
	record->checksum = torture_checksum(
		&stream->next, torture_digest(words, stream->word_count * sizeof(*words)));
	barrier();
	stream->filling = false;
}

#undef TRACE_SYSTEM
#define TRACE_SYSTEM torture
#define CREATE_TRACE_POINTS

/* clang-format off */
TRACE_EVENT(numbered,
	TP_PROTO(struct stream *stream),
	TP_ARGS(stream),
	TP_STRUCT__entry(
		__field(u64, fired_at)
		__field(u32, number)
		__field(u32, era)
		__field(u32, checksum)
		__field(u8, cpu)
		__field(u8, context)
		__field(u8, tag)
		__field(u8, rejected)
		__dynamic_array(u32, words, size_up(stream))),
	TP_fast_assign(fill(stream, (void *)__entry, __get_dynamic_array(words));),
	TP_printk("%lx %x %x %x %x %x %x %x %x", __entry->fired_at, __entry->number, __entry->era,
		  __entry->checksum, __entry->cpu, __entry->context, __entry->tag, __entry->rejected,
		  torture_digest(__get_dynamic_array(words), __get_dynamic_array_len(words)))
);
/* clang-format on */

_Static_assert(offsetof(trace_record_numbered_t, __data_loc_words) ==
		       offsetof(struct torture_record, words_offset),
	       "the event's layout is the protocol's");

/* Mostly short, some with a long header or in scratch space, and a few around the size of a page.
 */
static u32 choose_word_count(struct stream *stream, union torture_plan plan)
{
	const u32 most = (TRACE_RECORD_MAX - sizeof(trace_record_numbered_t)) / sizeof(u32);
	u32 kind = roll(stream, 1024);

	if (kind == 0 && plan.excessive)
		return most - roll(stream, 64);
	return roll(stream, kind < 64 ? 48 : 4);
}

static unsigned int half_filled_beneath(const struct stream *stream)
{
	const struct stream *own = streams[stream->next.cpu];

	return own[IN_TASK].filling << IN_TASK | own[IN_IRQ].filling << IN_IRQ;
}

static void fire(struct stream *stream, union torture_plan plan)
{
	struct torture_counts *counts = &stream->counts;

	stream->next.number = (u32)counts->written;
	stream->next.era = plan.era;
	stream->next.tag = (1u << roll(stream, 8)) & (plan.kept_tags | plan.rejected_tags);
	stream->next.rejected = !!(stream->next.tag & plan.rejected_tags);
	stream->next.fired_at = clock_ns();
	stream->word_count = choose_word_count(stream, plan);
	stream->seen = false;
	trace_numbered(stream);

	counts->fired++;
	if (plan.site == (stream->seen ? SITE_OFF : SITE_ON))
		counts->against_plan++;
	if (!stream->seen) {
		counts->unseen++;
	} else if (stream->next.rejected) {
		counts->rejected++;
	} else {
		counts->written++;
		counts->nested[half_filled_beneath(stream)]++;
	}
}

static union torture_plan current_plan(void)
{
	return (union torture_plan){ .word = READ_ONCE(plan_word) };
}

static void fire_burst(struct stream *stream, union torture_plan plan)
{
	u32 count =
		plan.excessive && !roll(stream, 64) ? EXCESSIVE_BURST : 1 + roll(stream, BURST_MAX);

	while (count--)
		fire(stream, plan);
}

static void fire_in_nmi(struct pt_regs *regs __maybe_unused)
{
	union torture_plan plan = current_plan();

	if (plan.running)
		fire_burst(&streams[cpu_id()][IN_NMI], plan);
}

static struct nmi_handler nmi_handler = { .handle = fire_in_nmi };

static void fire_in_irq(struct timer *timer)
{
	struct stream *stream = &streams[cpu_id()][IN_IRQ];
	union torture_plan plan = current_plan();

	if (plan.running) {
		if (!roll(stream, 4))
			nmi_send(roll(stream, TORTURE_CPUS));
		fire_burst(stream, plan);
	}
	timer_start(timer, clock_ns() + roll(stream, TIMER_PERIOD_MAX));
}

static void fire_in_task(void)
{
	preempt_disable();

	unsigned int cpu = cpu_id();
	struct stream *stream = &streams[cpu][IN_TASK];
	union torture_plan plan = current_plan();

	if (!timer_started[cpu]) {
		timer_started[cpu] = true;
		timer_start(&timers[cpu], clock_ns());
	}
	if (plan.running) {
		if (!roll(stream, NMI_ODDS))
			nmi_send(roll(stream, TORTURE_CPUS));
		fire(stream, plan);
	}
	preempt_enable();
}

static long copy_counts(struct torture_counts __user *to)
{
	for_each_cpu(cpu) {
		for (int context = 0; context < CONTEXTS; context++) {
			if (copy_to_user(to++, &streams[cpu][context].counts, sizeof(*to)))
				return -EFAULT;
		}
	}
	return 0;
}

static long torture_ioctl(struct file *file __maybe_unused, unsigned command, unsigned long arg)
{
	switch (command) {
	case TORTURE_PLAN:
		WRITE_ONCE(plan_word, arg);
		tracepoint_synchronize_unregister();
		return 0;
	case TORTURE_FIRE:
		while (arg--)
			fire_in_task();
		return 0;
	case TORTURE_COUNT:
		return copy_counts((void __user *)arg);
	default:
		return -ENOTTY;
	}
}

static const struct file_ops torture_ops = { .ioctl = torture_ioctl };

static int torture_init(void)
{
	int err;

	if (cpu_count != TORTURE_CPUS)
		return -ENODEV;
	for_each_cpu(cpu) {
		timer_init(&timers[cpu], fire_in_irq);
		for (int context = 0; context < CONTEXTS; context++) {
			streams[cpu][context] = (struct stream){
				.random = torture_mix((u32)seed, cpu * CONTEXTS + context),
				.next = { .cpu = (u8)cpu, .context = (u8)context },
			};
		}
	}
	err = proc_create(TORTURE_FILE, 0600, &torture_ops);
	if (!err)
		nmi_register(&nmi_handler);
	return err;
}

static void torture_exit(void)
{
	for_each_cpu(cpu)
		timer_cancel(&timers[cpu]);
	nmi_unregister(&nmi_handler);
	proc_remove(TORTURE_FILE);
}

module_init(torture_init);
module_exit(torture_exit);
MODULE_LICENSE("Dual MIT/GPL");
