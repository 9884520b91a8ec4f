/* User and group ids, which are per thread, as on Linux. Effective user 0 may do anything. */
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>

/* Root has every capability. For those that concern files, the user for files counts. */
__linux_name int cap_capable(const struct cred *cred, struct user_namespace *ns __maybe_unused,
			     int cap, unsigned int opts __maybe_unused)
{
	bool for_files = cap <= CAP_FSETID || cap == CAP_MKNOD;

	return (for_files ? cred->fsuid : cred->euid).val ? -EPERM : 0;
}

bool cred_lists_group(const struct cred *cred, u32 gid)
{
	for (u32 i = 0; i < cred->group_count; i++) {
		if (cred->groups[i] == gid)
			return true;
	}
	return false;
}

bool cred_in_group(const struct cred *cred, u32 gid)
{
	return cred->fsgid.val == gid || cred_lists_group(cred, gid);
}

bool cred_may_signal(const struct cred *sender, const struct cred *target)
{
	return sender->euid.val == target->uid.val || sender->euid.val == target->suid.val ||
	       sender->uid.val == target->uid.val || sender->uid.val == target->suid.val ||
	       !cap_capable(sender, NULL, CAP_KILL, 0);
}

bool cred_may_schedule(const struct cred *caller, const struct cred *target)
{
	return caller->euid.val == target->uid.val || caller->euid.val == target->euid.val ||
	       !cap_capable(caller, NULL, CAP_SYS_NICE, 0);
}

SYSCALL_DEFINE0(getuid)
{
	return current->cred->uid.val;
}

SYSCALL_DEFINE0(geteuid)
{
	return current->cred->euid.val;
}

SYSCALL_DEFINE0(getgid)
{
	return current->cred->gid.val;
}

SYSCALL_DEFINE0(getegid)
{
	return current->cred->egid.val;
}

SYSCALL_DEFINE2(getgroups, int, gidsetsize, gid_t __user *, grouplist)
{
	const struct cred *cred = current->cred;

	if (gidsetsize == 0)
		return cred->group_count;
	if (gidsetsize < (int)cred->group_count)
		return -EINVAL;
	if (copy_to_user(grouplist, cred->groups, cred->group_count * sizeof(gid_t)))
		return -EFAULT;
	return cred->group_count;
}
