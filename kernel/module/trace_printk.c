/* Starts trace_printk(), by which a module writes its own lines in the trace. */
#include <kernel/init.h>
#include <trace/port.h>
#include <trace/printk.h>

static int trace_printk_start(void)
{
	int err;

	trace_port_lock();
	err = trace_printk_init();
	trace_port_unlock();
	return err;
}
initcall(trace_printk_start);
