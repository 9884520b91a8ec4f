/*
 * Slots: small pieces of code that the kernel puts into a process. One holds a displaced
 * instruction, or a breakpoint that stands in for one return address of one function.
 *
 * A slot is made once and never freed, so nothing needs to follow a thread through signals, fork,
 * longjmp or the removal of a probe. Slots are a hash table in areas of anonymous memory, each near
 * enough to its code for operands that are relative to %rip. The program cannot write there.
 */
#include "user.h"
#include <arch/site.h>
#include <kernel/task.h>

#define AREA_SIZE MiB
#define AREA_PROT (PROT_READ | PROT_EXEC)
#define REACH GiB
#define TRIES 16     /* slots of one area */
#define DEPTH_MAX 64 /* functions that end with a jump to the next, all awaited */

_Static_assert(sizeof(struct slot) == 64, "no slot crosses a page");

bool slots_exist;

/* No other anonymous memory is for ever closed to writing. */
bool vma_has_slots(const struct vma *vma)
{
	return !vma->object && vma->max_prot == AREA_PROT;
}

const struct slot *return_slot_at(unsigned long address)
{
	const struct slot *slot =
		address % sizeof(*slot) || address >= USER_END ? NULL : paging_translate(address);

	return slot && slot->self == address ? slot : NULL;
}

unsigned long slot_real_caller(unsigned long address)
{
	unsigned long flags = irq_save();
	const struct slot *slot;

	for (int depth = 0; depth < DEPTH_MAX && (slot = return_slot_at(address)); depth++)
		address = slot->caller;
	irq_restore(flags);
	return address;
}

static unsigned long fill(unsigned long at, struct slot slot, bool is_return)
{
	struct slot *to;

	if (is_return) {
		slot.code[0] = BREAKPOINT_OPCODE;
		slot.self = at;
	} else if (!instruction_displace((u8 *)&slot.instruction, slot.address, (u8 *)&slot, at)) {
		return 0;
	}
	to = mm_resolve(current->mm, at, true);
	if (IS_ERR(to))
		return 0;
	*to = slot;
	return at;
}

/* The slot with this key, or else an empty one, or else 0. */
static unsigned long seek(unsigned long area, unsigned long address, struct user_instruction key,
			  bool *found)
{
	unsigned long index = address / 4 + (key.words[0] & 0x3ff);

	for (unsigned i = 0; i < TRIES; i++) {
		unsigned long at = area + (index + i * i) * sizeof(struct slot) % AREA_SIZE;
		const struct slot *slot = paging_translate(at);

		*found = slot && slot->address;
		if (!*found ||
		    (slot->address == address && slot->instruction.words[0] == key.words[0] &&
		     slot->instruction.words[1] == key.words[1]))
			return at;
	}
	return 0;
}

static bool is_near(unsigned long area, unsigned long address)
{
	return area - address + REACH <= 2 * REACH;
}

/* Below the code if there is room, since a heap grows above it. */
static unsigned long add_area(struct mm_struct *mm, unsigned long address)
{
	struct vma area = { .prot = AREA_PROT, .max_prot = AREA_PROT };

	WRITE_ONCE(slots_exist, true);
	for (unsigned long top = address; top <= address + REACH; top += REACH) {
		unsigned long gap = vma_find_gap(mm, 2 * AREA_SIZE, min(top, USER_END));

		area.start = ALIGN_UP(gap, AREA_SIZE);
		area.end = area.start + AREA_SIZE;
		if (gap && is_near(area.start, address))
			return vma_map(mm, &area) ? 0 : area.start;
	}
	return 0;
}

static unsigned long slot_for(unsigned long address, struct user_instruction key, bool is_return)
{
	struct mm_struct *mm = current->mm;
	const struct vma *vma;
	unsigned long area, at = 0;
	bool found = false;

	list_for_each_entry(vma, &mm->vmas, link) {
		if (!vma_has_slots(vma) || vma->prot != AREA_PROT)
			continue;
		for (area = ALIGN_UP(vma->start, AREA_SIZE); !at && area + AREA_SIZE <= vma->end;
		     area += AREA_SIZE)
			at = is_near(area, address) ? seek(area, address, key, &found) : 0;
		if (at)
			break;
	}
	if (!at && (area = add_area(mm, address)))
		at = seek(area, address, key, &found);
	if (!at || found)
		return at;
	return fill(at, (struct slot){ .address = address, .instruction = key }, is_return);
}

unsigned long slot_for_instruction(unsigned long address, const struct user_site *site)
{
	return slot_for(address, site->instruction, false);
}

/* No instruction has such a key, since the last byte of its room is 0. */
#define RETURN_KEY (1UL << 63)

unsigned long slot_for_return(unsigned long function, unsigned long caller)
{
	const struct slot *next = return_slot_at(caller);
	unsigned long depth = next ? next->depth + 1 : RETURN_KEY;

	if (depth - RETURN_KEY >= DEPTH_MAX)
		return 0;
	return slot_for(function, (struct user_instruction){ { caller, depth } }, true);
}
