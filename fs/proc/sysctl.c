/* The settings in /proc/sys. */
#include "proc.h"

/* kptr_restrict. As on Linux where perf is for root only, 0 shows others no more than 1 does. */
enum {
	ADDRESSES_FOR_ROOT_ONLY = 1,
	ADDRESSES_FOR_NOBODY
};

static int address_policy = ADDRESSES_FOR_ROOT_ONLY; /* atomic */

static int address_policy_show(struct file *file __maybe_unused, struct text *text)
{
	text_printf(text, "%d\n", READ_ONCE(address_policy));
	return 0;
}

static int address_policy_store(struct file *file __maybe_unused, const char *value)
{
	if (value[0] < '0' || value[0] > '0' + ADDRESSES_FOR_NOBODY || value[1])
		return -EINVAL;
	WRITE_ONCE(address_policy, value[0] - '0');
	return 0;
}

bool proc_shows_addresses(void)
{
	return capable(CAP_SYSLOG) && READ_ONCE(address_policy) != ADDRESSES_FOR_NOBODY;
}

const struct node proc_sys_kernel[] = {
	{ "kptr_restrict", S_IFREG | 0644, .show = address_policy_show,
	  .store = address_policy_store },
	{ "pid_max", NUMBER_FILE(PID_MAX) },
	{ 0 },
};

const struct node proc_sys_nodes[] = {
	{ "kernel", S_IFDIR | 0555, .children = proc_sys_kernel },
	{ 0 },
};
