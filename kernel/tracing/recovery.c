/* What this kernel adds to the recovery header; docs/recovery.md specifies it. */
#include <arch/clock.h>
#include <arch/machine.h>
#include <kernel/init.h>
#include <kernel/mm.h>
#include <kernel/recovery.h>
#include <kernel/symbols.h>
#include <kernel/uts.h>
#include <trace/recovery.h>

#define HIGH_RAM_START (1ull << 32)

static struct heartbeat {
	u64 ticks; /* write: its own CPU; read: the host */
} __aligned(64) heartbeats[MAX_CPUS];

static bool shut_down;
static const char uname[] = UTS_SYSNAME " (none) " UTS_RELEASE " " UTS_MACHINE;

/* With these, recovery can tell an image that omits the PCI hole from a truncated one. */
static void describe_ram(void)
{
	u64 hole = 0, end = 0;

	for (unsigned int i = 0; i < boot_info.memory_count; i++) {
		u64 range_end = boot_info.memory[i].end;

		end = max(end, range_end);
		if (range_end <= HIGH_RAM_START)
			hole = max(hole, range_end);
	}
	trace_recovery_add("ram.hole", hole);
	trace_recovery_add("ram.end", end);
}

void recovery_init(void)
{
	describe_ram();
	trace_recovery_add("x86_64.page_table", mm_kernel_root());
	trace_recovery_add("x86_64.tsc_hz", tsc_clock.hz);
	trace_recovery_add("uname", (uintptr_t)uname);
	trace_recovery_add("symbols", (uintptr_t)kernel_symbols.symbols);
	trace_recovery_add("symbols.count", kernel_symbols.count);
	trace_recovery_add("symbols.names", (uintptr_t)kernel_symbols.names);
	trace_recovery_add("symbols.modules", (uintptr_t)&kernel_symbols.next);
	trace_recovery_add("symbol_set.symbols", offsetof(struct symbol_set, symbols));
	trace_recovery_add("symbol_set.count", offsetof(struct symbol_set, count));
	trace_recovery_add("symbol_set.names", offsetof(struct symbol_set, names));
	trace_recovery_add("symbol_set.module", offsetof(struct symbol_set, module));
	trace_recovery_add("symbol_set.next", offsetof(struct symbol_set, next));
	trace_recovery_add("heartbeats", (uintptr_t)heartbeats);
	trace_recovery_add("heartbeat.size", sizeof(heartbeats[0]));
	trace_recovery_add("shut_down", (uintptr_t)&shut_down);
	trace_recovery_init();
}

_Static_assert(sizeof(struct symbol) == 16, "docs/recovery.md gives this layout");

void recovery_heartbeat(void)
{
	struct heartbeat *own = &heartbeats[cpu_id()];

	WRITE_ONCE(own->ticks, own->ticks + 1);
}

void recovery_note_shutdown(void)
{
	WRITE_ONCE(shut_down, true);
}
