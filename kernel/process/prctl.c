/* prctl: a task's name, the signal for its parent's death, and the bounding set. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/task_hooks.h>
#include <kernel/uaccess.h>
#include <uapi/capability.h>

#define PR_SET_PDEATHSIG 1
#define PR_GET_PDEATHSIG 2
#define PR_SET_NAME 15
#define PR_GET_NAME 16
#define PR_CAPBSET_READ 23

SYSCALL_DEFINE5(prctl, int, option, unsigned long, arg2, unsigned long, arg3, unsigned long, arg4,
		unsigned long, arg5)
{
	char comm[TASK_COMM_LEN] = { 0 };

	(void)arg3, (void)arg4, (void)arg5;
	switch (option) {
	case PR_SET_PDEATHSIG:
		if (arg2 > NSIG)
			return -EINVAL;
		spin_lock_irq(&tasks_lock);
		current->process->orphan_signal = (int)arg2;
		spin_unlock_irq(&tasks_lock);
		return 0;
	case PR_GET_PDEATHSIG:
		return put_user(READ_ONCE(current->process->orphan_signal), (int __user *)arg2);
	case PR_SET_NAME:
		if (strncpy_from_user(comm, (const char __user *)arg2, sizeof(comm) - 1) < 0)
			return -EFAULT;
		task_set_comm(current, comm);
		task_hooks_call(renamed, current);
		return 0;
	case PR_GET_NAME:
		task_copy_comm(comm, current);
		return copy_to_user((void __user *)arg2, comm, sizeof(comm));
	case PR_CAPBSET_READ: /* Root may do everything, and nothing can take that away. */
		return arg2 <= CAP_LAST_CAP ? 1 : -EINVAL;
	default:
		syscall_unsupported(
			"prctl: options other than PR_{SET,GET}_{NAME,PDEATHSIG} and PR_CAPBSET_READ");
		return -EINVAL;
	}
}
