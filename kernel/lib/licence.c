/* The licences under which a module or a BPF program may use what Linux keeps for the GPL. */
#include <kernel/licence.h>
#include <kernel/string.h>

bool licence_is_gpl_compatible(const char *licence)
{
	static const char *const compatible[] = {
		"GPL",		"GPL v2",	"GPL and additional rights",
		"Dual BSD/GPL", "Dual MIT/GPL", "Dual MPL/GPL"
	};

	for (size_t i = 0; licence && i < ARRAY_SIZE(compatible); i++) {
		if (!strcmp(licence, compatible[i]))
			return true;
	}
	return false;
}
