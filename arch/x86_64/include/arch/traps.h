/* Exceptions and NMIs. */
#ifndef ARCH_TRAPS_H
#define ARCH_TRAPS_H

#include <arch/regs.h>

/* Panics over a fault that the kernel cannot survive, and shows the registers. */
void trap_panic(const struct regs *regs, const char *format, ...)
	__attribute__((noreturn, format(printf, 2, 3)));

/* Every handler sees every NMI, since two can merge. With none, NMIs are logged. Context: NMI. */
struct nmi_handler {
	void (*handle)(struct regs *regs);
	struct nmi_handler *next;
};

/* A handler stays for good. */
void nmi_register(struct nmi_handler *handler);
void nmi_send(unsigned int cpu);

#endif
