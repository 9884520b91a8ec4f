/* reboot(2): restarting the machine, and turning it off. */
#include <arch/machine.h>
#include <kernel/mutex.h>
#include <kernel/printk.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/tty.h>

#define REBOOT_MAGIC1 0xfee1deadU
#define REBOOT_CAD_OFF 0x00000000U
#define REBOOT_CAD_ON 0x89abcdefU
#define REBOOT_RESTART 0x01234567U
#define REBOOT_HALT 0xcdef0123U
#define REBOOT_POWER_OFF 0x4321fedcU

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
	if (!capable(CAP_SYS_BOOT))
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
