/* /sys/kernel/debug/patching: what the latest rewriting of sites cost the other CPUs. */
#include "debugfs.h"
#include <arch/text_patch.h>

static void patching_show(const struct debugfs_entry *entry __maybe_unused, struct trace_text *text)
{
	trace_printf(text, "sites: %lu\ngathering_ns: %lu\nholding_ns: %lu\n",
		     text_patch_cost.writes, text_patch_cost.gathering_ns,
		     text_patch_cost.holding_ns);
}

const struct debugfs_node debugfs_patching_node = { .show = patching_show };
