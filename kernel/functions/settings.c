/* Function tracing on the kernel's command line, and in /proc/sys/kernel. */
#include <kernel/init.h>
#include <kernel/node.h>
#include <kernel/printk.h>
#include <trace/function_tracers.h>
#include <trace/tracer.h>

/* A list between commas. A bad pattern does not stop the rest. */
static void apply_boot_set(const char *option, struct ftrace_set **set,
			   struct trace_instance *commanded)
{
	struct trace_span list = trace_span_of(cmdline_get(option) ?: "");

	while (!trace_span_empty(list)) {
		struct trace_span pattern = trace_take_item(&list, ',');
		struct trace_error error = { .cause = "Not enough memory" };

		if (ftrace_set_write(set, false, commanded, pattern, &error))
			pr_warn("%s=%.*s: %s", option, (int)trace_span_length(pattern), pattern.at,
				error.cause);
	}
}

static void apply_boot_tracer(const char *name)
{
	const struct trace_tracer *tracer = trace_tracer_find(trace_span_of(name));

	if (!tracer)
		pr_warn("ftrace=%s: no such tracer", name);
	else if (trace_set_tracer(trace_instances, tracer))
		pr_warn("ftrace=%s: not enough memory", name);
}

static int apply_command_line(void)
{
	const char *depth = cmdline_get("ftrace_graph_max_depth"), *tracer = cmdline_get("ftrace");
	struct trace_error error = { 0 };

	trace_port_lock();
	apply_boot_set("ftrace_filter", &trace_instances->functions->filter, trace_instances);
	apply_boot_set("ftrace_notrace", &trace_instances->functions->notrace, NULL);
	apply_boot_set("ftrace_graph_filter", &ftrace_settings.graph_functions, NULL);
	apply_boot_set("ftrace_graph_notrace", &ftrace_settings.graph_notrace, NULL);
	if (depth &&
	    trace_parse_number(trace_span_of(depth), 10, &ftrace_settings.max_depth, &error))
		pr_warn("ftrace_graph_max_depth=%s: expected a number", depth);
	if (tracer)
		apply_boot_tracer(tracer);
	trace_port_unlock();
	return 0;
}
initcall(apply_command_line);

static int store_switch(const char *value, int (*set)(bool on))
{
	struct trace_error error = { 0 };
	bool on;
	int err = trace_parse_switch(trace_span_of(value), &on, &error);

	if (err)
		return err;
	trace_port_lock();
	err = set(on);
	trace_port_unlock();
	return err;
}

static int set_enabled(bool on)
{
	WRITE_ONCE(ftrace_enabled, on);
	ftrace_update();
	return 0;
}

static int enabled_show(struct file *file __maybe_unused, struct text *text)
{
	text_printf(text, "%d\n", READ_ONCE(ftrace_enabled));
	return 0;
}

static int enabled_store(struct file *file __maybe_unused, const char *value)
{
	return store_switch(value, set_enabled);
}

NODE_ADD(proc_sys_kernel, "ftrace_enabled", S_IFREG | 0644, .show = enabled_show,
	 .store = enabled_store);

static int stack_tracer_show(struct file *file __maybe_unused, struct text *text)
{
	text_printf(text, "%d\n", ftrace_stack_is_on());
	return 0;
}

static int stack_tracer_store(struct file *file __maybe_unused, const char *value)
{
	return store_switch(value, ftrace_stack_set);
}

NODE_ADD(proc_sys_kernel, "stack_tracer_enabled", S_IFREG | 0644, .show = stack_tracer_show,
	 .store = stack_tracer_store);
