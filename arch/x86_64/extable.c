/* The table of instructions that may fault. It has a handful of entries, so it is not sorted. */
#include <arch/extable.h>

struct extable_entry {
	unsigned long instruction, fixup;
};

extern const struct extable_entry __start___ex_table[], __stop___ex_table[];

static const struct extable_entry *find_entry(unsigned long ip)
{
	for (const struct extable_entry *entry = __start___ex_table; entry < __stop___ex_table;
	     entry++) {
		if (entry->instruction == ip)
			return entry;
	}
	return NULL;
}

bool extable_covers(unsigned long ip)
{
	return find_entry(ip);
}

bool extable_fixup(struct pt_regs *regs)
{
	const struct extable_entry *entry = find_entry(regs->ip);

	if (entry)
		regs->ip = entry->fixup;
	return entry;
}
