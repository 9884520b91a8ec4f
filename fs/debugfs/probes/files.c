/* The files of kprobes and uprobes. The other kinds of probe have only `dynamic_events`. */
#include <kernel/debugfs.h>
#include <kernel/probes.h>
#include <kernel/task.h>

static const struct trace_dynamic_kind *kind_of(const struct debugfs_entry *entry)
{
	return entry->index ? &uprobe_kind : &kprobe_kind;
}

static void events_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	trace_for_each(dynamic, trace_dynamics) {
		if (dynamic->kind == kind_of(entry))
			dynamic->kind->show(text, dynamic);
	}
}

/* A probe can read any memory, so the right to write these files is not enough. */
static int check_root(struct trace_error *error)
{
	return capable(CAP_SYS_ADMIN) ? 0
				      : trace_fail(error, EPERM, NULL, "Only root defines probes");
}

static int events_store(const struct debugfs_entry *entry, struct trace_span command,
			struct trace_error *error)
{
	return check_root(error)
		       ?: (entry->index ? uprobe_events_write : kprobe_events_write)(command,
										     error);
}

static int events_truncate(const struct debugfs_entry *entry, struct trace_error *error)
{
	return check_root(error) ?: trace_dynamic_remove_all(kind_of(entry), error);
}

static void profile_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	(entry->index ? uprobe_profile_show : kprobe_profile_show)(text);
}

#define EVENTS .show = events_show, .store = events_store, .try_truncate = events_truncate

DEBUGFS_ADD(tracefs_root, "kprobe_events", 0, EVENTS, .exists = tracefs_is_top);
DEBUGFS_ADD(tracefs_root, "uprobe_events", 1, EVENTS, .exists = tracefs_is_top);
DEBUGFS_ADD(tracefs_root, "kprobe_profile", 0, .show = profile_show, .exists = tracefs_is_top);
DEBUGFS_ADD(tracefs_root, "uprobe_profile", 1, .show = profile_show, .exists = tracefs_is_top);

static void list_show(const struct debugfs_entry *entry, struct trace_text *text)
{
	(entry->index ? kprobe_blacklist_show : kprobe_list_show)(text);
}

static const struct debugfs_node lists[] = {
	{ "list", 0, .show = list_show },
	{ "blacklist", 1, .show = list_show },
	{ 0 },
};

DEBUGFS_ADD(debugfs_root, "kprobes", .children = lists);

/* Tools search for these forms letter by letter. */
static const char help[] =
	"\n"
	"  kprobe_events\t\t- Create/append/remove probes of the kinds p and r; dynamic_events takes all\n"
	"  uprobe_events\t\t- The same, for places in programs and libraries\n"
	"\t    p[:[<group>/][<event>]] <place> [<args>]\n"
	"\t    r[maxactive][:[<group>/][<event>]] <place> [<args>]\n"
	"\t    f[:[<group>/][<event>]] <func-name>[%return] [<args>]\n"
	"\t    t[:[<group>/][<event>]] <tracepoint> [<args>]\n"
	"\t    e[:[<group>/][<event>]] <attached-group>.<attached-event> [<args>] [if <filter>]\n"
	"\t    -:[<group>/][<event>]\n"
	"\t    place: [<module>:]<symbol>[+<offset>]|<memaddr>\n"
	"\t    place (kretprobe): [<module>:]<symbol>%return|<memaddr>\n"
	"\t    place (uprobe): <path>:<offset>[%return][(ref_ctr_offset)]\n"
	"\t    args: <name>=fetcharg[:type]\n"
	"\t    fetcharg: %<register>, $<efield>, @<address>, @<symbol>[+|-<offset>],\n"
	"\t      $stack<index>, $stack, $retval, $comm, $arg<N>,\n"
	"\t      +|-[u]<offset>(<fetcharg>), \\imm-value, \\\"imm-string\"\n"
	"\t    kernel return probes support: $retval, $arg<N>, $comm\n"
	"\t    type: s8/16/32/64, u8/16/32/64, x8/16/32/64, char, string, ustring, symbol, symstr,\n"
	"\t      b<bit-width>@<bit-offset>/<container-size>, <type>\\[<array-size>\\], %pd/%pD\n"
	"  kprobe_profile\t- Each one's hits, and how many it missed; uprobe_profile likewise\n";

TABLE_ENTRY(tracefs_help) = { help, NULL };
