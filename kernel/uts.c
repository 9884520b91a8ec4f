/* The system's names, and uname(2). */
#include <kernel/mutex.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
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

void uts_set_domainname(const char name[UTS_LENGTH])
{
	mutex_lock(&names_lock);
	memcpy(names.domainname, name, UTS_LENGTH);
	mutex_unlock(&names_lock);
}
