/* Starting the tracer, and keeping it up to date with tasks. */
#include <arch/text_patch.h>
#include <kernel/init.h>
#include <kernel/mm.h>
#include <kernel/printk.h>
#include <kernel/process.h>
#include <kernel/recovery.h>
#include <kernel/smp.h>
#include <kernel/symbols.h>
#include <kernel/time.h>
#include <kernel/tracing.h>
#include <trace/enable.h>
#include <trace/names.h>
#include <trace/pids.h>
#include <trace/unit.h>

#define RING_DEFAULT_KIB 1408
#define RINGS_SHARE_OF_RAM 8 /* by default, all rings together take at most 1/8 */

static struct trace_unit unit = TRACE_UNIT_OF_IMAGE;
static struct trace_name task_names[TRACE_PID_LIMIT];

static __notrace uint64_t read_tsc(void)
{
	return rdtsc();
}

static __notrace uint64_t read_uptime(void)
{
	return clock_ns() / (NSEC_PER_SEC / USER_HZ);
}

#define CLOCK(name, read, in_ns) (&(const struct trace_clock){ name, read, in_ns })

/* Nothing slews or suspends the port's clock, and perf uses it too, so it has four more names. */
/* clang-format off */
static const struct trace_clock *const clocks[] = {
	&trace_clock_local, &trace_clock_global, &trace_clock_counter,
	CLOCK("uptime", read_uptime, false),
	CLOCK("perf", NULL, true), CLOCK("mono", NULL, true),
	CLOCK("mono_raw", NULL, true), CLOCK("boot", NULL, true),
	CLOCK("tai", realtime_ns, true), /* no leap seconds are ever set */
	CLOCK("x86-tsc", read_tsc, false),
	NULL,
};
/* clang-format on */

/* Events that are about a second task, which a pid list lets through as well. */
static const struct {
	const char *event, *field;
} other_pids[] = {
	{ "sched_switch", "next_pid" },
	{ "sched_waking", "pid" },
	{ "sched_wakeup", "pid" },
	{ "sched_wakeup_new", "pid" },
};

static void mark_other_pids(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(other_pids); i++) {
		struct trace_event *event = trace_event_find(trace_span_of("sched"),
							     trace_span_of(other_pids[i].event));

		event->other_pid =
			trace_event_field(event, trace_span_of(other_pids[i].field))->offset;
	}
}

unsigned long tracing_default_kib(void)
{
	struct mem_totals memory;
	unsigned long share, slots;

	mem_get_totals(&memory);
	share = memory.total * PAGE_SIZE / RINGS_SHARE_OF_RAM / cpu_count;
	slots = RING_DEFAULT_KIB * KiB / RING_PAGE_MIN;
	while (slots > RING_SLOTS_MIN && PAGE_ALIGN(ring_memory_size(slots, RING_PAGE_MIN)) > share)
		slots--;
	return slots * RING_PAGE_MIN / KiB;
}

/* trace_buf_size=N is each CPU's size in bytes, with an optional K, M or G. */
static void apply_boot_size(struct trace_instance *instance, const char *value)
{
	struct trace_span number = trace_span_of(value);
	struct trace_error error = { 0 };
	unsigned shift = 0;
	uint64_t bytes;

	for (unsigned i = 0; i < 3 && !shift && !trace_span_empty(number); i++) {
		if (number.end[-1] == "KMG"[i] || number.end[-1] == "kmg"[i])
			shift = 10 * (i + 1);
	}
	number.end -= shift != 0;
	if (trace_parse_number(number, 0, &bytes, &error) || !bytes || bytes > UINT64_MAX >> shift)
		pr_warn("trace_buf_size=%s: expected a size such as 4096K or 8M", value);
	else if (trace_resize(instance, TRACE_ALL_CPUS, ((bytes << shift) - 1) / KiB + 1))
		pr_warn("trace_buf_size=%s: not enough memory", value);
}

/* trace_event=LIST has what set_event takes, between commas. A bad name does not stop the rest. */
static void apply_boot_events(struct trace_instance *instance, const char *value)
{
	struct trace_span list = trace_span_of(value);

	while (!trace_span_empty(list)) {
		struct trace_span pattern = trace_take_item(&list, ',');
		struct trace_error error = { .cause = "Not enough memory" };

		if (trace_enable_patterns(instance, pattern, &error))
			pr_warn("trace_event=%.*s: %s", (int)trace_span_length(pattern), pattern.at,
				error.cause);
	}
}

void tracing_init(void)
{
	const char *size = cmdline_get("trace_buf_size");
	const char *events = cmdline_get("trace_event");
	struct trace_instance *instance;
	int err;

	trace_clocks = clocks;
	trace_names = (struct trace_names){ task_names, ARRAY_SIZE(task_names) };
	trace_port_lock();
	err = trace_init(&unit);
	if (!err)
		err = trace_instance_create("", tracing_default_kib(), &instance);
	if (err)
		panic("cannot start the tracer: error %d", err);
	mark_other_pids();
	recovery_init();
	if (size)
		apply_boot_size(instance, size);
	if (events)
		apply_boot_events(instance, events);
	trace_port_unlock();
}

void tracing_task_named(int pid, const char *comm)
{
	bool wanted =
		!trace_instances || trace_has_option(trace_instances, TRACE_OPTION_RECORD_CMD);

	trace_name_save(pid, wanted ? comm : TRACE_NAME_UNKNOWN);
}

void tracing_name_all_tasks(void)
{
	for (int pid = 1; pid < TRACE_PID_LIMIT; pid++) {
		struct task_struct *task;

		spin_lock_irq(&tasks_lock);
		task = task_lookup(pid);
		if (task)
			tracing_task_named(pid, task->comm);
		spin_unlock_irq(&tasks_lock);
	}
}

void tracing_task_forked(int parent_pid, int child_pid, int child_tgid)
{
	trace_name_save_process(child_pid, child_tgid);
	trace_pids_forked(parent_pid, child_pid);
}

void tracing_task_freed(int pid)
{
	trace_pids_freed(pid);
}

void tracing_show_patch_cost(struct trace_text *text)
{
	trace_printf(text, "sites: %lu\ngathering_ns: %lu\nholding_ns: %lu\n",
		     text_patch_cost.writes, text_patch_cost.gathering_ns,
		     text_patch_cost.holding_ns);
}
