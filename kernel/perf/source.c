/*
 * Where hits come from. All the events of one tracepoint share a tap, and so one record. An event
 * on a PMU's probe has a tap to itself, so that a kprobe's program can run before any record is
 * made.
 */
#include "perf.h"
#include <kernel/slab.h>
#include <kernel/syscall.h>
#include <trace/tap.h>

static struct perf_source software_sources[PERF_COUNT_SW_MAX];
static struct perf_source *tracepoint_sources; /* perf_lock */

/* How many hits the sample of this one stands for, or 0 if it is not to be sampled. */
static u64 hits_to_report(const struct perf_event *event, struct perf_member *member, u64 period,
			  u64 weight)
{
	u64 hits = __atomic_add_fetch(&member->unsampled, weight, __ATOMIC_RELAXED);

	if (event->attr.freq) {
		u64 now = clock_ns();

		if (member->sampled_at && now - member->sampled_at < period)
			return 0;
		member->sampled_at = now;
	} else if (hits < period && !(event->attr.sample_type & PERF_SAMPLE_PERIOD)) {
		/* As on Linux, samples that carry their own period are taken at every hit. */
		return 0;
	}
	return __atomic_exchange_n(&member->unsampled, 0, __ATOMIC_RELAXED);
}

static bool is_wanted(const struct perf_event *event, const struct perf_hit *hit)
{
	const struct trace_filter *filter = trace_acquire(event->filter);

	return !perf_is_excluded(event, hit) &&
	       (!filter || trace_filter_match(filter, hit->raw, hit->raw_size));
}

static u64 weight_of(const struct perf_event *event, const struct perf_hit *hit)
{
	size_t offset = hit->raw ? event->source->weight_offset : 0;

	return offset ? *(const u64 *)((const char *)hit->raw + offset) : 1;
}

/* With interrupts off, so that the member stays in its slot. */
static void hit_event(struct perf_event *event, const struct perf_hit *hit)
{
	struct perf_slot *slot = &event->slots[cpu_id()];
	u64 period = READ_ONCE(event->period), weight, hits;

	if (!slot->counting || !is_wanted(event, hit))
		return;
	weight = weight_of(event, hit);
	__atomic_add_fetch(&slot->hits, weight, __ATOMIC_RELAXED);
	hits = period ? hits_to_report(event, slot->member, period, weight) : 0;
	if (hits)
		perf_take_sample(event, hit, hits);
}

static void hit_events(const struct perf_source *source, const struct perf_hit *hit)
{
	unsigned long flags = irq_save();

	for (struct perf_event *event = trace_acquire(source->events); event;
	     event = trace_acquire(event->next_of_source))
		hit_event(event, hit);
	irq_restore(flags);
}

void perf_software_hit(enum perf_software_id id, const struct perf_hit *hit)
{
	if (READ_ONCE(software_sources[id].events))
		hit_events(&software_sources[id], hit);
}

/* Nothing is read from a disk, so every fault is minor. */
void perf_page_fault(const struct pt_regs *regs, unsigned long address)
{
	const struct perf_hit hit = { .regs = regs, .address = address };

	perf_software_hit(PERF_COUNT_SW_PAGE_FAULTS, &hit);
	perf_software_hit(PERF_COUNT_SW_PAGE_FAULTS_MIN, &hit);
}

static __noinline void hit_with_record(struct perf_event *event, const void *record, size_t size)
{
	unsigned long flags = irq_save();

	hit_event(event, &(struct perf_hit){ .raw = record, .raw_size = size });
	irq_restore(flags);
}

/* A program runs for every hit on every CPU. Its result filters its own event, and no other. */
TRACE_INLINE bool passes(const struct perf_event *event, const void *context)
{
	return !trace_acquire(event->program) || perf_run(&event->attachment, context);
}

static bool is_counting(const struct perf_event *event)
{
	return READ_ONCE(event->slots[cpu_id()].counting);
}

static void take_record(const struct trace_binding *tap, const void *record, size_t size)
{
	const struct perf_source *source = container_of(tap, struct perf_source, tap);

	for (struct perf_event *event = trace_acquire(source->events); event;
	     event = trace_acquire(event->next_of_source)) {
		if (passes(event, record) && is_counting(event))
			hit_with_record(event, record, size);
	}
}

static void take_probe_record(const struct trace_binding *tap, const void *record, size_t size)
{
	hit_with_record(container_of(tap, struct perf_source, tap)->events, record, size);
}

struct firing {
	struct perf_source *source;
	const void *cause, *regs;
};

static __notrace __noinline void make_record(const struct firing *firing)
{
	struct trace_binding *tap = &firing->source->tap;

	if (is_counting(firing->source->events))
		((probe_consumer *)tap->event->class->probe)(tap, firing->cause, firing->regs);
}

static __notrace void take_registers(void *tap, const void *cause, const void *regs)
{
	const struct firing firing = { container_of(tap, struct perf_source, tap), cause, regs };

	if (passes(firing.source->events, regs))
		make_record(&firing);
}

/* A uprobe's sample is of the program. An event on a task runs its BPF only in that process. */
static void take_from_program(const struct trace_binding *tap, const void *record, size_t size)
{
	const struct perf_hit hit = { .regs = task_regs(current), .raw = record, .raw_size = size };
	struct perf_event *event = container_of(tap, struct perf_source, tap)->events;
	bool watches = !event->owner || event->tgid == current->tgid || is_counting(event);
	struct perf_runner *program = trace_acquire(event->program);
	struct perf_attachment here = { .runner = program, .cookie = event->attachment.cookie };

	/* The probed address differs between processes, and is the first field of the record. */
	__builtin_memcpy(&here.function, (const struct trace_entry *)record + 1,
			 sizeof(here.function));
	if (watches && (!program || perf_run(&here, hit.regs))) {
		unsigned long flags = irq_save();

		hit_event(event, &hit);
		irq_restore(flags);
	}
}

static void join(struct perf_source *source, struct perf_event *event)
{
	event->source = source;
	event->next_of_source = source->events;
	trace_publish(source->events, event);
}

/* As on Linux, these events count nanoseconds, not hits, and a sample's period is that time. */
static const struct {
	const char *event, *field;
} sched_weights[] = {
	{ "sched_stat_runtime", "runtime" }, { "sched_stat_wait", "delay" },
	{ "sched_stat_sleep", "delay" },     { "sched_stat_blocked", "delay" },
	{ "sched_stat_iowait", "delay" },
};

static size_t find_weight(const struct trace_event *traced)
{
	for (size_t i = 0; i < ARRAY_SIZE(sched_weights); i++) {
		if (traced == trace_event_named("sched", sched_weights[i].event))
			return trace_event_field(traced, trace_span_of(sched_weights[i].field))
				->offset;
	}
	return 0;
}

/* Context: the trace lock. */
static int open_source(struct perf_event *event, struct trace_event *traced)
{
	struct perf_source *source = kzalloc(sizeof(*source));
	int err;

	if (!source)
		return -ENOMEM;
	table_for_each(pmu, probe_pmu) {
		if (pmu->owns(traced))
			source->pmu = pmu;
	}
	if (source->pmu && source->pmu->function_of)
		event->attachment.function = source->pmu->function_of(traced);
	source->weight_offset = find_weight(traced);
	trace_tap_init(&source->tap, traced, take_record);
	if (source->pmu && source->pmu->in_programs) {
		source->tap.handler = take_from_program;
	} else if (source->pmu) {
		source->tap.probe.function = (trace_function *)take_registers;
		source->tap.handler = take_probe_record;
	}
	join(source, event);
	err = trace_tap_attach(&source->tap);
	if (err) {
		event->source = NULL;
		kfree(source);
		return err;
	}
	source->next = tracepoint_sources;
	tracepoint_sources = source;
	return 0;
}

/* Context: the trace lock. */
static int join_traced(struct perf_event *event, struct trace_event *traced)
{
	if (!traced) {
		syscall_unsupported("perf_event_open: an event that no tracepoint fires");
		return -EINVAL;
	}
	for (struct perf_source *source = tracepoint_sources; source; source = source->next) {
		if (source->tap.event == traced && !source->pmu) {
			join(source, event);
			return 0;
		}
	}
	return open_source(event, traced);
}

int perf_source_join(struct perf_event *event)
{
	const struct probe_pmu *pmu = perf_pmu_of(event->attr.type);
	struct trace_event *created;
	int err;

	if (!perf_has_records(event)) {
		join(&software_sources[event->attr.config], event);
		return 0;
	}
	created = pmu ? pmu->create(&event->attr) : NULL;
	if (IS_ERR(created))
		return (int)PTR_ERR(created);
	trace_port_lock();
	err = join_traced(event, created ?: trace_tappable_event(event->attr.config));
	trace_port_unlock();
	if (pmu && err)
		pmu->destroy(created);
	return err;
}

static void close_source(struct perf_source *source, const struct probe_pmu *creator)
{
	struct perf_source **link = &tracepoint_sources;

	while (*link != source)
		link = &(*link)->next;
	*link = source->next;
	trace_port_lock();
	trace_tap_close(&source->tap);
	trace_port_unlock();
	if (creator)
		creator->destroy(source->tap.event);
	kfree(source);
}

void perf_source_leave(struct perf_event *event)
{
	struct perf_source *source = event->source;
	struct perf_event **link;

	if (!source)
		return;
	if (source->tap.event && source->events == event && !event->next_of_source) {
		close_source(source, perf_pmu_of(event->attr.type));
		return;
	}
	for (link = &source->events; *link != event; link = &(*link)->next_of_source)
		continue;
	trace_publish(*link, event->next_of_source);
	synchronize_rcu();
}
