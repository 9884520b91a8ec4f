/* The system's names: uname(2), and the calls that set them. */
#include <kernel/mutex.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>
#include <kernel/uts.h>

struct new_utsname {
	char sysname[UTS_LENGTH], nodename[UTS_LENGTH], release[UTS_LENGTH];
	char version[UTS_LENGTH], machine[UTS_LENGTH], domainname[UTS_LENGTH];
};

static DEFINE_MUTEX(names_lock);
static struct new_utsname names = {
	UTS_SYSNAME, "(none)", UTS_RELEASE, UTS_VERSION, UTS_MACHINE, "(none)",
};

SYSCALL_DEFINE1(newuname, struct new_utsname __user *, name)
{
	int err;

	mutex_lock(&names_lock);
	err = copy_to_user(name, &names, sizeof(names));
	mutex_unlock(&names_lock);
	return err;
}

void uts_get_hostname(char name[UTS_LENGTH])
{
	mutex_lock(&names_lock);
	memcpy(name, names.nodename, UTS_LENGTH);
	mutex_unlock(&names_lock);
}

void uts_set_hostname(const char name[UTS_LENGTH])
{
	mutex_lock(&names_lock);
	memcpy(names.nodename, name, UTS_LENGTH);
	mutex_unlock(&names_lock);
}

static int set_name(char field[UTS_LENGTH], const char __user *text, int length)
{
	char name[UTS_LENGTH] = { 0 };

	if (!current_is_root())
		return -EPERM;
	if (length < 0 || length >= UTS_LENGTH)
		return -EINVAL;
	if (copy_from_user(name, text, length))
		return -EFAULT;
	mutex_lock(&names_lock);
	memcpy(field, name, sizeof(name));
	mutex_unlock(&names_lock);
	return 0;
}

SYSCALL_DEFINE2(sethostname, char __user *, name, int, len)
{
	return set_name(names.nodename, name, len);
}

SYSCALL_DEFINE2(setdomainname, char __user *, name, int, len)
{
	return set_name(names.domainname, name, len);
}
