/* /sys/kernel/debug/patching: what the latest rewriting of sites cost the other CPUs. */
#include <kernel/debugfs.h>
#include <kernel/tracing.h>

static void patching_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	tracing_show_patch_cost(text);
}

DEBUGFS_ADD(debugfs_root, "patching", .show = patching_show);
