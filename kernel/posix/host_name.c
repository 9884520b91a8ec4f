/* The calls that set the system's names. */
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>
#include <kernel/uts.h>

static int set_name(void (*set)(const char name[UTS_LENGTH]), const char __user *text, int length)
{
	char name[UTS_LENGTH] = { 0 };

	if (!current_is_root())
		return -EPERM;
	if (length < 0 || length >= UTS_LENGTH)
		return -EINVAL;
	if (copy_from_user(name, text, length))
		return -EFAULT;
	set(name);
	return 0;
}

SYSCALL_DEFINE2(sethostname, char __user *, name, int, len)
{
	return set_name(uts_set_hostname, name, len);
}

SYSCALL_DEFINE2(setdomainname, char __user *, name, int, len)
{
	return set_name(uts_set_domainname, name, len);
}
