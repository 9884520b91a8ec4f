/* Probes in the kernel's code. Those at a function's entry or return use its NOP. Control. */
#ifndef PROBES_KPROBE_H
#define PROBES_KPROBE_H

#include <arch/probes.h>

enum probe_moment {
	AT_ENTRY,
	AT_RETURN,
	AT_INSTRUCTION,
};

struct code_probe {
	/* Fixed while it is attached. Its owner detaches it before the code is unloaded. */
	uintptr_t entry;
	enum probe_moment moment;
	void (*handler)(struct code_probe *probe, const struct pt_regs *regs);
	unsigned long *also_missed; /* optional: a count that goes up with `missed` */

	unsigned long missed;	 /* atomic: inside another's handler, or too deep to wait for */
	struct code_probe *next; /* write: control; read: probe context */
};

#define BAD_ADDRESS "Invalid probed address or symbol"
#define NOT_AN_ENTRY "Retprobe address must be an function entry"

/* aim.c. Finds [MODULE:]FUNCTION. Gives -ENOENT, or -EADDRNOTAVAIL if several have the name. */
int function_named(struct trace_span name, uintptr_t *entry);

/* Sets the probe's `entry` and `moment`; or says why it cannot be there. */
int code_probe_aim(struct code_probe *probe, uintptr_t address, bool at_return, const char **cause);

/* lists.c. Whatever else has kprobes adds their lines to kprobes/list through this table. */
struct kprobe_lister {
	void (*list)(struct trace_text *text);
};

void kprobe_list_line(struct trace_text *text, uintptr_t address, bool at_return, bool gone,
		      bool disabled);

/* These take effect at code_probes_apply(). Until then a detached probe may still run. */
int code_probe_attach(struct code_probe *probe);
void code_probe_detach(struct code_probe *probe);
void code_probes_apply(void);

/* The rest is between kprobe.c and breakpoints.c. */

/* Context: probe. */
void code_probes_run(uintptr_t entry, enum probe_moment moment, const struct pt_regs *regs);

/* Whether an address in the function at `entry` can have a breakpoint; if not, also why. */
int breakpoint_check(uintptr_t entry, uintptr_t address, const char **cause);

/* Adds 1 to its users, or -1, which cannot fail. */
int breakpoint_use(uintptr_t address, int change);
void breakpoints_apply(void);

#endif
