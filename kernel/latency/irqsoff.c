/* The tracer `irqsoff`: the longest time for which a CPU had interrupts off. */
#include "latency.h"
#include <kernel/init.h>
#include <kernel/irq_tracepoints.h>
#include <kernel/string.h>

/* Each belongs to one CPU. */
static struct {
	struct latency_section section;
} __aligned(64) cpus[MAX_CPUS];

static void went_off(void *data, unsigned long ip, unsigned long parent_ip)
{
	struct latency_tracer *tracer = data;
	struct latency_section *section = &cpus[cpu_id()].section;

	if (latency_begin(tracer, section, ip))
		section->records += ftrace_record_call(tracer->instance, ip, parent_ip);
}

static void comes_on(void *data, unsigned long ip, unsigned long parent_ip)
{
	struct latency_tracer *tracer = data;
	struct latency_section *section = &cpus[cpu_id()].section;
	u64 ns = latency_end(tracer, section);

	if (ns) {
		struct latency_report report = { *section, .ns = ns, .end_ip = ip,
						 .cpus = (int)cpu_id() };

		report.section.records += ftrace_record_call(tracer->instance, ip, parent_ip);
		latency_keep(tracer, &report, current);
	}
}

static __notrace void enter(uintptr_t entry, uintptr_t *slot, struct ftrace_client *client)
{
	latency_record_call(container_of(client, struct latency_tracer, functions),
			    &cpus[cpu_id()].section, entry, slot);
}

static struct latency_tracer irqsoff;

static int prepare(struct trace_instance *instance)
{
	int err = latency_prepare(&irqsoff, instance);

	if (!err)
		memset(cpus, 0, sizeof(cpus));
	return err;
}

static struct latency_tracer irqsoff = {
	.tracer = { .name = "irqsoff", .prepare = prepare },
	.functions.enter = enter,
	.hooks = { LATENCY_HOOK(irq_disable, went_off), LATENCY_HOOK(irq_enable, comes_on) },
};

static int irqsoff_init(void)
{
	trace_port_lock();
	latency_register(&irqsoff);
	trace_port_unlock();
	return 0;
}
initcall(irqsoff_init);
