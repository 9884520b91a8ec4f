/* Putting members into their events' slots and taking them out, and the clocks that run there. */
#include "perf.h"

/* Context of these five: the slot's CPU, with interrupts off. */

static bool samples_by_timer(const struct perf_slot *slot)
{
	return slot->counting && perf_is_clock(slot->event) && READ_ONCE(slot->event->period);
}

static void account(struct perf_slot *slot)
{
	u64 now = clock_ns();

	WRITE_ONCE(slot->time, slot->time + (now - slot->since));
	if (samples_by_timer(slot))
		slot->member->unsampled += now - slot->since;
	slot->since = now;
}

static void start_timer(struct perf_slot *slot)
{
	u64 period = READ_ONCE(slot->event->period);

	timer_start(&slot->timer, slot->since + period - min(slot->member->unsampled, period));
}

static void occupy(struct perf_member *member)
{
	struct perf_slot *slot = &member->event->slots[cpu_id()];

	slot->since = clock_ns();
	WRITE_ONCE(slot->member, member);
	barrier(); /* for a hit in an NMI */
	slot->counting = perf_accepts_cpu(member->event, cpu_id());
	if (samples_by_timer(slot))
		start_timer(slot);
}

static void vacate(struct perf_event *event)
{
	struct perf_slot *slot = &event->slots[cpu_id()];

	if (!slot->member)
		return;
	account(slot);
	if (samples_by_timer(slot))
		timer_stop(&slot->timer);
	slot->counting = false;
	barrier();
	__atomic_store_n(&slot->member, NULL, __ATOMIC_RELEASE);
}

/* A sample that comes late stands for all the whole periods that it missed. */
static void sample_clock(struct timer *timer)
{
	struct perf_slot *slot = container_of(timer, struct perf_slot, timer);
	struct perf_hit hit = { .regs = timer_interrupted_regs() };
	u64 period = READ_ONCE(slot->event->period), whole;

	account(slot);
	whole = slot->member->unsampled / period * period;
	slot->member->unsampled -= whole;
	if (whole && !perf_is_excluded(slot->event, &hit))
		perf_take_sample(slot->event, &hit, whole);
	start_timer(slot);
}

void perf_slots_init(struct perf_event *event)
{
	for_each_cpu(cpu) {
		event->slots[cpu].event = event;
		timer_init(&event->slots[cpu].timer, sample_clock);
	}
}

#define for_each_own_member(member)                                                              \
	for (struct perf_member *member = trace_acquire(task_local(current, perf_task).members); \
	     member; member = trace_acquire(member->next))

static void vacate_own(void)
{
	for_each_own_member(member)
		vacate(member->event);
}

static void occupy_own(void)
{
	for_each_own_member(member) {
		if (perf_member_is_on(member))
			occupy(member);
	}
}

TRACE_ENTRANCE void perf_switch_out(void)
{
	perf_software_hit(PERF_COUNT_SW_CONTEXT_SWITCHES, &(struct perf_hit){ 0 });
	perf_note_switch_out();
	vacate_own();
	task_local(current, perf_task).left_cpu = cpu_id();
	task_local(current, perf_task).left_epoch = READ_ONCE(perf_epoch);
}

TRACE_ENTRANCE void perf_switch_in(void)
{
	occupy_own();
	perf_note_switch_in();
	if (task_local(current, perf_task).left_epoch == READ_ONCE(perf_epoch) &&
	    task_local(current, perf_task).left_cpu != cpu_id())
		perf_software_hit(PERF_COUNT_SW_CPU_MIGRATIONS, &(struct perf_hit){ 0 });
}

void perf_slots_refresh(void)
{
	unsigned long flags = irq_save();

	vacate_own();
	occupy_own();
	irq_restore(flags);
}

static void refresh_event(void *argument)
{
	struct perf_event *event = argument;
	struct perf_member *member = perf_member_of(event, current);

	vacate(event);
	if (member && perf_member_is_on(member))
		occupy(member);
}

/*
 * A task that is not on task->cpu has left that CPU's slot, and will see the change when it next
 * runs: it takes a run queue's lock first, which pairs with the fence.
 */
void perf_event_sync(struct perf_event *event)
{
	const struct perf_member *member;
	cpumask_t cpus = 0;

	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	list_for_each_entry(member, &event->members, link)
		cpus |= CPU_BIT(member->task ? READ_ONCE(member->task->cpu) : (unsigned)event->cpu);
	preempt_disable();
	if (cpus & CPU_BIT(cpu_id())) {
		irq_disable();
		refresh_event(event);
		irq_enable();
	}
	smp_call_others(cpus, refresh_event, event);
	preempt_enable();
}

struct perf_totals perf_event_totals(struct perf_event *event)
{
	struct perf_totals totals = { 0 };

	perf_event_sync(event);
	for_each_cpu(cpu) {
		u64 time = READ_ONCE(event->slots[cpu].time);

		totals.count += READ_ONCE(event->slots[cpu].hits);
		totals.enabled_ns += time;
		if (perf_accepts_cpu(event, cpu))
			totals.running_ns += time;
	}
	if (perf_is_clock(event))
		totals.count = totals.running_ns;
	return totals;
}
