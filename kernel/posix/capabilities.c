/* capget: the capabilities that follow from user ids. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>
#include <uapi/capability.h>

#define CAPABILITY_VERSION_1 0x19980330 /* has only the first 32 capabilities */
#define CAPABILITY_VERSION_2 0x20071026
#define CAPABILITY_VERSION_3 0x20080522

struct cap_user_header {
	uint32_t version;
	int32_t pid;
};

/* One of these for each 32 capabilities. */
struct cap_user_data {
	uint32_t effective, permitted, inheritable;
};

#define ALL_CAPABILITIES ((2UL << CAP_LAST_CAP) - 1)

/* Root has every capability, and whoever can become root again is permitted them. */
static int capabilities_of(int pid, struct cap_user_data sets[2])
{
	struct task_struct *task = task_find(pid ?: current->pid);
	u64 effective, permitted;

	if (!task)
		return -ESRCH;
	spin_lock_irq(&tasks_lock);
	effective = task->cred->euid.val ? 0 : ALL_CAPABILITIES;
	permitted = task->cred->uid.val && task->cred->suid.val ? effective : ALL_CAPABILITIES;
	spin_unlock_irq(&tasks_lock);
	task_put(task);
	sets[0] = (struct cap_user_data){ (u32)effective, (u32)permitted, 0 };
	sets[1] = (struct cap_user_data){ effective >> 32, permitted >> 32, 0 };
	return 0;
}

SYSCALL_DEFINE2(capget, struct cap_user_header __user *, header, struct cap_user_data __user *,
		dataptr)
{
	struct cap_user_header request;
	struct cap_user_data sets[2];

	if (copy_from_user(&request, header, sizeof(request)))
		return -EFAULT;
	if (request.version != CAPABILITY_VERSION_1 && request.version != CAPABILITY_VERSION_2 &&
	    request.version != CAPABILITY_VERSION_3) {
		/* This is how a program asks which version to use. */
		if (put_user((u32)CAPABILITY_VERSION_3, &header->version))
			return -EFAULT;
		return dataptr ? -EINVAL : 0;
	}
	if (!dataptr)
		return 0;
	if (request.pid < 0)
		return -EINVAL;
	return capabilities_of(request.pid, sets)
		       ?: copy_to_user(dataptr, sets,
				       request.version == CAPABILITY_VERSION_1 ? sizeof(sets[0])
									       : sizeof(sets));
}
