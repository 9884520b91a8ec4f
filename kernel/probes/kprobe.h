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
	/* Fixed while it is attached, except that unloading its function sets `entry` to 0. */
	uintptr_t entry;
	enum probe_moment moment;
	void (*handler)(struct code_probe *probe, uintptr_t entry, const struct pt_regs *regs);

	unsigned long missed;	 /* atomic: inside another's handler, or too deep to wait for */
	struct code_probe *next; /* write: control; read: probe context */
};

/* These take effect at code_probes_apply(). Until then a detached probe may still run. */
int code_probe_attach(struct code_probe *probe);
void code_probe_detach(struct code_probe *probe);
void code_probes_apply(void);

/* Those that the running handler was given. Context: a handler. */
const struct pt_regs *code_probe_registers(void);

/* The rest is between kprobe.c and breakpoints.c. */

/* Context: probe. */
void code_probes_run(uintptr_t entry, enum probe_moment moment, const struct pt_regs *regs);

/* Why an address in the kernel's function at `entry` cannot have a breakpoint, or NULL. */
const char *breakpoint_objection(uintptr_t entry, uintptr_t address);

/* Adds 1 to its users, or -1, which cannot fail. */
int breakpoint_use(uintptr_t address, int change);
void breakpoints_apply(void);

#endif
