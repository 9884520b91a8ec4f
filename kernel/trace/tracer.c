#include <trace/tracer.h>

struct trace_tracer trace_nop_tracer = { .name = "nop" };

void trace_tracer_register(struct trace_tracer *tracer)
{
	tracer->next = trace_nop_tracer.next;
	trace_nop_tracer.next = tracer;
}

const struct trace_tracer *trace_tracer_find(struct trace_span name)
{
	const struct trace_tracer *tracer = &trace_nop_tracer;

	while (tracer && !trace_span_is(name, tracer->name))
		tracer = tracer->next;
	return tracer;
}

int trace_set_tracer(struct trace_instance *instance, const struct trace_tracer *tracer)
{
	int err = tracer != instance->tracer && tracer->prepare ? tracer->prepare(instance) : 0;

	if (err || tracer == instance->tracer)
		return err;
	if (instance->tracer->stop)
		instance->tracer->stop(instance);
	trace_clear(instance, TRACE_ALL_CPUS);
	instance->tracer = tracer;
	if (tracer->start)
		tracer->start(instance);
	return 0;
}
