/* The hooks of <trace/port.h> that only filters and histograms call. */
#include <kernel/symbols.h>
#include <kernel/syscall.h>
#include <kernel/task.h>

bool trace_port_symbol_named(const char *name, struct trace_symbol *symbol)
{
	return symbol_named(name, symbol);
}

const char *trace_port_task_name(void)
{
	return current->comm;
}

const char *trace_port_syscall_name(long number)
{
	return syscall_name(number);
}
