/* The settings in /proc/sys. */
#include "proc.h"

#include <kernel/string.h>
#include <kernel/uts.h>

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
	return current_is_root() && READ_ONCE(address_policy) != ADDRESSES_FOR_NOBODY;
}

static int hostname_show(struct file *file __maybe_unused, struct text *text)
{
	char name[UTS_LENGTH];

	uts_get_hostname(name);
	text_printf(text, "%s\n", name);
	return 0;
}

static int hostname_store(struct file *file __maybe_unused, const char *value)
{
	char name[UTS_LENGTH] = { 0 };

	strlcpy(name, value, sizeof(name));
	uts_set_hostname(name);
	return 0;
}

static int osrelease_show(struct file *file __maybe_unused, struct text *text)
{
	text_puts(text, UTS_RELEASE "\n");
	return 0;
}

static int ostype_show(struct file *file __maybe_unused, struct text *text)
{
	text_puts(text, UTS_SYSNAME "\n");
	return 0;
}

const struct node proc_sys_kernel[] = {
	{ "hostname", S_IFREG | 0644, .show = hostname_show, .store = hostname_store },
	{ "kptr_restrict", S_IFREG | 0644, .show = address_policy_show,
	  .store = address_policy_store },
	{ "osrelease", S_IFREG | 0444, .show = osrelease_show },
	{ "ostype", S_IFREG | 0444, .show = ostype_show },
	{ "pid_max", NUMBER_FILE(PID_MAX) },
	{ 0 },
};

const struct node proc_sys_nodes[] = {
	{ "kernel", S_IFDIR | 0555, .children = proc_sys_kernel },
	{ 0 },
};
