/* /sys/kernel/debug/crash: stops the kernel on request, to show what a crash leaves behind. */
#include <kernel/crash.h>
#include <kernel/debugfs.h>
#include <kernel/printk.h>

static void crash_by_panic(void)
{
	panic("asked for through /sys/kernel/debug/crash");
}

static const struct {
	const char *name;
	void (*crash)(void);
} crashes[] = {
	{ "panic", crash_by_panic },
	{ "triple-fault", crash_by_triple_fault },
	{ "hang", crash_by_hang },
};

static int crash_store(const struct debugfs_entry *entry __maybe_unused, struct trace_span command,
		       struct trace_error *error)
{
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++) {
		if (trace_span_is(trace_trim(command), crashes[i].name))
			crashes[i].crash();
	}
	return trace_refuse(error, NULL, "Expected panic, triple-fault or hang");
}

DEBUGFS_ADD(debugfs_root, "crash", .store = crash_store);
