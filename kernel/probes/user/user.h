/*
 * Probes in programs. A breakpoint replaces an instruction's first byte, in each process's private
 * copy of the page. After the probes have run, the thread goes on in a slot that holds a copy of
 * the instruction, and jumps back from there. So a hit is one trap, and a thread has no state.
 *
 * Lock order: the trace lock, sites_lock, an address space's lock. A hit takes at most the last,
 * and runs its probes with preemption off.
 */
#ifndef PROBES_USER_H
#define PROBES_USER_H

#include "../../mm/space.h"
#include "../probe.h"

#define INSTRUCTION_ROOM 16

/* Padded with zeros. */
struct user_instruction {
	u64 words[INSTRUCTION_ROOM / sizeof(u64)];
};

/* An instruction of a file, with the probes that are enabled on it. */
struct user_site {
	/* Immutable. */
	struct vm_object *file;
	u64 offset, counter;
	struct user_instruction instruction;
	u8 length;

	/* Write: sites_lock; read: any address space's lock, and `probes` with preemption off. */
	struct user_probe *probes;
	struct user_site *next;

	struct list_head link; /* sites_lock: those of the same file */
};

#define for_each_user_probe(probe, site)                                      \
	for (struct user_probe *probe = trace_acquire((site)->probes); probe; \
	     probe = trace_acquire(probe->next))

/* sites.c. Atomic: it changes whenever an address in a process may have come to mean another site.
 */
extern unsigned long user_generation;

/* Control. A detached probe may run until the next wait for probes. */
int user_probe_attach(struct user_probe *probe);
void user_probe_detach(struct user_probe *probe);

/* The rest. Context: the address space's lock. */

/* `vma` has the address. */
struct user_site *user_site_at(const struct vma *vma, unsigned long address);
void user_site_missed(const struct user_site *site, bool returns_only);

/* Writes one byte of code, which other threads may be running. */
int user_code_write(struct mm_struct *mm, unsigned long address, u8 byte);

/* slots.c. It is in the program's memory, and never changes. */
struct slot {
	u8 code[DISPLACED_MAX - sizeof(u64)];
	u64 self;	       /* a return slot's own address; in any other, more room for code */
	unsigned long address; /* of an instruction, or of the function that returns here */
	union {
		struct user_instruction instruction;
		struct {
			unsigned long caller; /* which may be another slot */
			unsigned long depth;  /* counts the slots that this leads through */
		};
	};
};

/* These find or make one for the current task, and give its address, or 0. */
unsigned long slot_for_instruction(unsigned long address, const struct user_site *site);
unsigned long slot_for_return(unsigned long function, unsigned long caller);

extern bool slots_exist; /* set once any process has had one */

bool vma_has_slots(const struct vma *vma);

/* The current task's return slot at an address, or NULL. */
const struct slot *return_slot_at(unsigned long address);

/* Where a return address really leads. Context: any. */
unsigned long slot_real_caller(unsigned long address);

#endif
