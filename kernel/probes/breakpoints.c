/*
 * Probes inside a function. A breakpoint replaces the instruction's first byte, and after the
 * handlers a copy of it runs elsewhere and jumps back.
 *
 * A task may be preempted in a copy for any time. So a site and its copy last as long as the code
 * that they belong to, and serve again for the same address. A task in the copy of a module's
 * instruction is still in that module, so none is there once it can be unloaded.
 */
#include "kprobe.h"
#include <arch/extable.h>
#include <arch/paging.h>
#include <arch/site.h>
#include <arch/text_patch.h>
#include <arch/traps.h>
#include <kernel/module_hooks.h>
#include <kernel/preempt.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <kernel/table.h>
#include <kernel/vmalloc.h>
#include <uapi/errno.h>

#define BUCKETS 1024

struct site {
	/* Immutable while it is in a bucket. */
	u8 *address, *copy;
	u8 first_byte;

	struct site *next; /* write: control; read: probe context */

	/* Control. */
	bool copied, changed;
	unsigned users;
	struct site *next_changed; /* or the next spare one */
	u8 code[DISPLACED_MAX];
};

static struct site *buckets[BUCKETS]; /* write: control; read: probe context */
static struct site *changed, *spare;  /* control */

static struct site *site_at(uintptr_t address)
{
	struct site *site = trace_acquire(buckets[address % BUCKETS]);

	while (site && (uintptr_t)site->address != address)
		site = trace_acquire(site->next);
	return site;
}

/* As it was compiled. Only its first byte can be a breakpoint. */
static void read_instruction(uintptr_t address, u8 *bytes)
{
	const struct site *site = site_at(address);

	memcpy(bytes, (const void *)address, DISPLACED_MAX);
	if (site)
		bytes[0] = site->first_byte;
}

int breakpoint_check(uintptr_t entry, uintptr_t address, const char **cause)
{
	u8 bytes[DISPLACED_MAX], code[DISPLACED_MAX];
	size_t length = 1;

	for (; length && entry < address; entry += length) {
		read_instruction(entry, bytes);
		length = instruction_length(bytes);
	}
	*cause = "Probe point is not an instruction boundary";
	if (entry != address)
		return -EILSEQ;
	*cause = "This is a tracepoint's site; probe the tracepoint";
	trace_for_each(image, trace_images) {
		for (const struct trace_site *site = image->sections.sites;
		     site < image->sections.sites_end; site++) {
			if (site->code == address)
				return -EINVAL;
		}
	}
	read_instruction(address, bytes);
	*cause = "This instruction cannot run elsewhere";
	return !extable_covers(address) && instruction_displace(bytes, address, code, address)
		       ? 0
		       : -EINVAL;
}

static u8 *take_room(void)
{
	static u8 *room;

	if (!room || PAGE_OFFSET((uintptr_t)room) + DISPLACED_MAX > PAGE_SIZE) {
		room = vmalloc_code(PAGE_SIZE);
		if (!room)
			return NULL;
		vmalloc_protect(room, PAGE_SIZE, MAPPING_READ | MAPPING_EXEC);
	}
	room += DISPLACED_MAX;
	return room - DISPLACED_MAX;
}

static struct site *take_site(void)
{
	struct site *site = spare;

	if (site) {
		spare = site->next_changed;
		*site = (struct site){ .copy = site->copy };
		return site;
	}
	site = kzalloc(sizeof(*site));
	if (site && (site->copy = take_room()))
		return site;
	kfree(site);
	return NULL;
}

static struct site *site_create(uintptr_t address)
{
	struct site *site = take_site();
	u8 bytes[DISPLACED_MAX];

	if (!site)
		return NULL;
	read_instruction(address, bytes);
	instruction_displace(bytes, address, site->code, (uintptr_t)site->copy);
	site->address = (u8 *)address;
	site->first_byte = bytes[0];
	site->next = buckets[address % BUCKETS];
	trace_publish(buckets[address % BUCKETS], site);
	return site;
}

int breakpoint_use(uintptr_t address, int change)
{
	struct site *site = site_at(address);

	if (!site && change < 0)
		return 0; /* its module is being unloaded */
	if (!site && !(site = site_create(address)))
		return -ENOMEM;
	site->users += change;
	if (!site->changed) {
		site->changed = true;
		site->next_changed = changed;
		changed = site;
	}
	return 0;
}

__notrace void breakpoints_apply(void)
{
	if (!changed)
		return;
	text_patch_begin();
	for (struct site *site = changed; site; site = site->next_changed) {
		if (!site->copied)
			text_patch_write(site->copy, site->code, sizeof(site->code));
		text_patch_write(site->address,
				 site->users ? &(u8){ BREAKPOINT_OPCODE } : &site->first_byte, 1);
		site->copied = true;
		site->changed = false;
	}
	changed = NULL;
	text_patch_end();
}

/* Other code may come to these addresses. A trap elsewhere may still be walking past a site. */
static void module_unloading(const struct module_extent *module)
{
	const struct site *before = spare;

	breakpoints_apply();
	for (size_t i = 0; i < BUCKETS; i++) {
		for (struct site **link = &buckets[i], *site; (site = *link);) {
			if (lies_in(site->address, module->memory, module->size)) {
				trace_publish(*link, site->next);
				site->next_changed = spare;
				spare = site;
			} else {
				link = &site->next;
			}
		}
	}
	if (spare != before)
		trace_port_wait_for_probes();
}

TABLE_ENTRY(module_hooks) = { .unloading = module_unloading };

static __notrace void run(struct pt_regs *regs)
{
	code_probes_run(regs->ip - 1, AT_INSTRUCTION, regs);
}

/*
 * Interrupts are off, so whatever is due waits for the next. A breakpoint in the code behind the
 * two sites finds them off already, so it passes neither, and cannot recurse.
 */
static __notrace bool on_breakpoint(struct pt_regs *regs)
{
	const struct site *site = site_at(regs->ip - 1);
	bool were_on = regs->flags & RFLAGS_IF;

	if (!site)
		return false;
	preempt_disable();
	if (were_on)
		irq_note_off(RFLAGS_IF);
	probe_call_from_trap(regs, run);
	if (were_on)
		irq_note_on(NULL);
	preempt_enable_no_resched();
	regs->ip = (uintptr_t)site->copy;
	return true;
}

TABLE_ENTRY(breakpoint_hook) = { .handle = on_breakpoint };
