/* The system's names, and uname(2). */
#include <kernel/mutex.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>
#include <kernel/uts.h>

DEFINE_MUTEX(uts_lock);
struct new_utsname uts_names = {
	UTS_SYSNAME, "(none)", UTS_RELEASE, UTS_VERSION, UTS_MACHINE, "(none)",
};

SYSCALL_DEFINE1(newuname, struct new_utsname __user *, name)
{
	int err;

	mutex_lock(&uts_lock);
	err = copy_to_user(name, &uts_names, sizeof(uts_names));
	mutex_unlock(&uts_lock);
	return err;
}
