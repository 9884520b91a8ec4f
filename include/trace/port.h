/*
 * All that the core needs of a kernel.
 *
 * Two contexts matter. Probe context is whatever runs from a site: it never sleeps, allocates or
 * waits, and may be interrupted by more probe context on the same CPU. Control context holds
 * trace_port_lock() and may sleep. A core function runs in control context unless it says
 * otherwise.
 */
#ifndef TRACE_PORT_H
#define TRACE_PORT_H

#include <trace/base.h>
TRACE_BEGIN_C

/* The start of every record. */
struct trace_entry {
	uint16_t type; /* the event's id */
	uint8_t flags;
	uint8_t preempt_count;
	int32_t pid;
};

#define TRACE_FLAG_IRQS_OFF 0x01
#define TRACE_FLAG_NEED_RESCHED 0x04
#define TRACE_FLAG_HARDIRQ 0x08
#define TRACE_FLAG_NMI 0x40

/* One place in the code where a tracepoint fires. Every site is listed in `__jump_table`. */
struct trace_site {
	uintptr_t code;	  /* the instruction to rewrite */
	uintptr_t target; /* where it jumps while the tracepoint has probes */
	struct tracepoint *tracepoint;
};

/*
 * A port may have this header, for its settings and for any hooks that it wants inline. One that
 * can rewrite its code defines TRACE_PORT_SITE(tracepoint, label) there: a statement that emits a
 * no-op and a struct trace_site whose target is `label`. Otherwise sites test a flag.
 */
#if __has_include(<trace_port_inline.h>)
#include <trace_port_inline.h>
#endif

/* Defaults for the settings that the port has not chosen. */
#include <trace/config.h>

/* Marks the functions through which probe context is entered. */
#if TRACE_WITH_ENTRANCES
#define TRACE_ENTRANCE \
	__attribute__((__section__("__trace_entrances"), __noinline__, __no_instrument_function__))
#else
#define TRACE_ENTRANCE TRACE_UNLISTED __attribute__((__noinline__))
#endif

/* Marks all that a function tracer runs. A port that has one keeps these from being traced. */
#ifndef TRACE_NOTRACE
#define TRACE_NOTRACE
#endif
#ifndef TRACE_UNLISTED /* marks an event's own functions, which need no function entry */
#define TRACE_UNLISTED
#endif

/* The next six are on the write path. Context: any. */

/* They bracket probe context, and nest. In between, the caller stays on its CPU. */
void trace_port_probe_enter(void);
void trace_port_probe_leave(void);

/* This CPU's number, below trace_port_cpu_count(). */
unsigned trace_port_cpu(void);

/* Nanoseconds, below 2^59. Never runs backwards on a CPU. */
uint64_t trace_port_clock(void);

/*
 * Compare and exchange that need only be atomic against interrupts on this CPU, and that the
 * compiler moves no access across. It fails only if the word differs.
 */
bool trace_port_local_swap(uint64_t *word, uint64_t expected, uint64_t desired);

/* Fills in the entry, with the caller's state as it was before trace_port_probe_enter(). */
void trace_port_describe(struct trace_entry *entry, uint16_t type);

/* Fixed before trace_init(), and at most TRACE_CPU_LIMIT. Context: any. */
unsigned trace_port_cpu_count(void);

/* One lock for all control state and all readers. It is never taken in probe context. */
void trace_port_lock(void);
void trace_port_unlock(void);

/*
 * Returns when every CPU has left the probe context that it was in at the call. The caller then
 * sees all that those probes wrote, and any other probe sees all that the caller wrote before.
 */
void trace_port_wait_for_probes(void);

/* Zeroed memory, aligned for any type, or NULL, which may be freed. See <trace/arena.h>. */
void *trace_port_alloc(size_t size);
void trace_port_free(void *memory);

struct trace_symbol {
	const char *name;
	const char *module; /* NULL for the kernel's own */
	uintptr_t start;
	size_t size;
};

/*
 * Finds the symbol that holds `address`. A port without symbols returns false.
 * Context: probe or control; the strings last until that ends.
 */
bool trace_port_symbol_at(uintptr_t address, struct trace_symbol *symbol);

/*
 * The return addresses on the stack, innermost first, and how many. With TRACE_WITH_ENTRANCES they
 * can start at the caller of the innermost TRACE_ENTRANCE functions, which is where the event was
 * fired. Context: probe.
 */
unsigned trace_port_stack(uintptr_t *frames, unsigned capacity);

/* Only filters and histograms need the next four. */

bool trace_port_symbol_named(const char *name, struct trace_symbol *symbol);

/*
 * Copies a string from the kernel's memory or the current task's, cutting it to fit and terminating
 * it. Returns false, and never faults, if it cannot be read. Context: probe.
 */
bool trace_port_read_string(char *buffer, size_t size, uintptr_t address, bool user);

/* Context: probe. */
const char *trace_port_task_name(void);

/* Such as "openat", or NULL. Context: any. */
const char *trace_port_syscall_name(long number);

#ifdef TRACE_PORT_SITE
/*
 * In one batch, makes each site of trace_images a jump if its tracepoint has probes, and a no-op if
 * it has none. Of the kernel's own, only those from `first` to `end` may be wrong; both may be
 * NULL. No CPU may run a half-written site, and all run the new code when this returns.
 */
void trace_port_patch(const struct trace_site *first, const struct trace_site *end);
#endif

TRACE_END_C
#endif
