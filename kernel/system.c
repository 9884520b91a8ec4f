/* The system calls about the machine as a whole: its names, its totals, and turning it off. */
#include <arch/machine.h>
#include <kernel/mm.h>
#include <kernel/mutex.h>
#include <kernel/printk.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/tty.h>
#include <kernel/uaccess.h>
#include <kernel/uts.h>

#define REBOOT_MAGIC1 0xfee1deadU
#define REBOOT_CAD_OFF 0x00000000U
#define REBOOT_CAD_ON 0x89abcdefU
#define REBOOT_RESTART 0x01234567U
#define REBOOT_HALT 0xcdef0123U
#define REBOOT_POWER_OFF 0x4321fedcU

struct new_utsname {
	char sysname[UTS_LENGTH], nodename[UTS_LENGTH], release[UTS_LENGTH];
	char version[UTS_LENGTH], machine[UTS_LENGTH], domainname[UTS_LENGTH];
};

struct sysinfo {
	long uptime;
	unsigned long loads[3];
	unsigned long totalram, freeram, sharedram, bufferram, totalswap, freeswap;
	u16 procs;
	unsigned long totalhigh, freehigh;
	u32 mem_unit;
};

_Static_assert(sizeof(struct sysinfo) == 112, "Linux's layout");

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

SYSCALL_DEFINE1(sysinfo, struct sysinfo __user *, info)
{
	struct task_statistics tasks;
	struct mem_totals memory;
	struct sysinfo totals;

	task_get_statistics(&tasks);
	mem_get_totals(&memory);
	memset(&totals, 0, sizeof(totals)); /* the padding too */
	totals.uptime = (long)DIV_ROUND_UP(clock_ns(), NSEC_PER_SEC);
	sched_get_load(totals.loads);
	totals.totalram = memory.total * PAGE_SIZE;
	totals.freeram = memory.free * PAGE_SIZE;
	totals.sharedram = memory.objects * PAGE_SIZE;
	totals.procs = tasks.tasks;
	totals.mem_unit = 1;
	return copy_to_user(info, &totals, sizeof(totals));
}

static bool is_second_magic(u32 magic)
{
	return magic == 0x28121969 || magic == 0x05121996 || magic == 0x16041998 ||
	       magic == 0x20112000;
}

static void shut_down(const char *message)
{
	static DEFINE_MUTEX(only_once);

	mutex_lock(&only_once);
	tty_drain();
	pr_info("%s", message);
	irq_disable();
	machine_stop_other_cpus();
}

SYSCALL_DEFINE4(reboot, int, magic1, int, magic2, unsigned int, cmd, void __user *, arg)
{
	(void)arg;
	if (!current_is_root())
		return -EPERM;
	if ((u32)magic1 != REBOOT_MAGIC1 || !is_second_magic(magic2))
		return -EINVAL;

	switch (cmd) {
	case REBOOT_CAD_OFF:
	case REBOOT_CAD_ON:
		return 0; /* there is no keyboard to press Ctrl-Alt-Del on */
	case REBOOT_RESTART:
		shut_down("Restarting");
		machine_restart();
	case REBOOT_HALT:
	case REBOOT_POWER_OFF:
		shut_down("Powering off");
		machine_power_off();
	default:
		return -EINVAL;
	}
}
