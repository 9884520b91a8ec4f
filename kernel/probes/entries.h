/* Probes at a function's entry or return. They use its NOP, so nothing traps. Control. */
#ifndef PROBES_ENTRIES_H
#define PROBES_ENTRIES_H

#include <arch/probes.h>

struct entry_probe {
	/* Fixed while it is attached, except that unloading its function sets `entry` to 0. */
	uintptr_t entry;
	bool at_return;
	void (*handler)(struct entry_probe *probe, uintptr_t entry, const struct pt_regs *regs);

	unsigned long missed;	  /* atomic: inside another's handler, or too deep to wait for */
	struct entry_probe *next; /* write: control; read: probe context */
};

/* These take effect at entry_probes_apply(). Until then a detached probe may still run. */
int entry_probe_attach(struct entry_probe *probe);
void entry_probe_detach(struct entry_probe *probe);
void entry_probes_apply(void);

#endif
