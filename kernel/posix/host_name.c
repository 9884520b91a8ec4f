/* The calls that set the system's names, and their files in /proc/sys/kernel. */
#include <kernel/node.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>
#include <kernel/uts.h>

static void copy_name(char to[UTS_LENGTH], const char from[UTS_LENGTH])
{
	mutex_lock(&uts_lock);
	memcpy(to, from, UTS_LENGTH);
	mutex_unlock(&uts_lock);
}

static int set_name(char field[UTS_LENGTH], const char __user *text, int length)
{
	char name[UTS_LENGTH] = { 0 };

	if (!capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (length < 0 || length >= UTS_LENGTH)
		return -EINVAL;
	if (copy_from_user(name, text, length))
		return -EFAULT;
	copy_name(field, name);
	return 0;
}

SYSCALL_DEFINE2(sethostname, char __user *, name, int, len)
{
	return set_name(uts_names.nodename, name, len);
}

SYSCALL_DEFINE2(setdomainname, char __user *, name, int, len)
{
	return set_name(uts_names.domainname, name, len);
}

static int hostname_show(struct file *file __maybe_unused, struct text *text)
{
	char name[UTS_LENGTH];

	copy_name(name, uts_names.nodename);
	text_printf(text, "%s\n", name);
	return 0;
}

static int hostname_store(struct file *file __maybe_unused, const char *value)
{
	char name[UTS_LENGTH] = { 0 };

	strlcpy(name, value, sizeof(name));
	copy_name(uts_names.nodename, name);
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

NODE_ADD(proc_sys_kernel, "hostname", S_IFREG | 0644, .show = hostname_show,
	 .store = hostname_store);
NODE_ADD(proc_sys_kernel, "osrelease", S_IFREG | 0444, .show = osrelease_show);
NODE_ADD(proc_sys_kernel, "ostype", S_IFREG | 0444, .show = ostype_show);
