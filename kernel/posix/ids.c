/* The calls that change user and group ids, and the saved ids that they go by. */
#include <kernel/process.h>
#include <kernel/string.h>
#include <kernel/syscall.h>
#include <kernel/uaccess.h>

/* User ids and group ids follow the same rules. */
enum id_kind {
	USER_IDS,
	GROUP_IDS
};

struct ids {
	u32 real, effective, saved;
};

static struct ids get_ids(enum id_kind kind)
{
	const struct cred *cred = current->cred;

	if (kind == USER_IDS)
		return (struct ids){ cred->uid.val, cred->euid.val, cred->suid.val };
	return (struct ids){ cred->gid.val, cred->egid.val, cred->sgid.val };
}

static bool may_set_any(enum id_kind kind)
{
	return capable(kind == USER_IDS ? CAP_SETUID : CAP_SETGID);
}

static bool may_take(enum id_kind kind, const struct ids *held, u32 id)
{
	return id == held->real || id == held->effective || id == held->saved || may_set_any(kind);
}

static int set_all_ids(enum id_kind kind, u32 real, u32 effective, u32 saved)
{
	struct cred *cred = current->cred;
	struct ids old = get_ids(kind);

	real = real == ID_UNCHANGED ? old.real : real;
	effective = effective == ID_UNCHANGED ? old.effective : effective;
	saved = saved == ID_UNCHANGED ? old.saved : saved;
	if (!may_take(kind, &old, real) || !may_take(kind, &old, effective) ||
	    !may_take(kind, &old, saved))
		return -EPERM;

	spin_lock_irq(&tasks_lock);
	*(kind == USER_IDS ? &cred->uid.val : &cred->gid.val) = real;
	*(kind == USER_IDS ? &cred->euid.val : &cred->egid.val) = effective;
	*(kind == USER_IDS ? &cred->suid.val : &cred->sgid.val) = saved;
	*(kind == USER_IDS ? &cred->fsuid.val : &cred->fsgid.val) = effective;
	spin_unlock_irq(&tasks_lock);
	return 0;
}

static int set_id(enum id_kind kind, u32 id)
{
	struct ids old = get_ids(kind);

	if (id == ID_UNCHANGED)
		return -EINVAL;
	if (may_set_any(kind))
		return set_all_ids(kind, id, id, id);
	if (id != old.real && id != old.saved)
		return -EPERM;
	return set_all_ids(kind, ID_UNCHANGED, id, ID_UNCHANGED);
}

static int set_real_and_effective(enum id_kind kind, u32 real, u32 effective)
{
	struct ids old = get_ids(kind);
	u32 saved = ID_UNCHANGED;

	if (real != ID_UNCHANGED && real != old.real && real != old.effective && !may_set_any(kind))
		return -EPERM;
	if (real != ID_UNCHANGED || (effective != ID_UNCHANGED && effective != old.real))
		saved = effective == ID_UNCHANGED ? old.effective : effective;
	return set_all_ids(kind, real, effective, saved);
}

/* Gives the old id, whether or not the new one is allowed. */
static long set_id_for_files(enum id_kind kind, u32 id)
{
	u32 *held = kind == USER_IDS ? &current->cred->fsuid.val : &current->cred->fsgid.val;
	struct ids ids = get_ids(kind);
	u32 old = *held;

	if (id != ID_UNCHANGED && may_take(kind, &ids, id)) {
		spin_lock_irq(&tasks_lock);
		*held = id;
		spin_unlock_irq(&tasks_lock);
	}
	return old;
}

static int ids_to_user(enum id_kind kind, u32 __user *real, u32 __user *effective,
		       u32 __user *saved)
{
	struct ids ids = get_ids(kind);

	if (put_user(ids.real, real) || put_user(ids.effective, effective))
		return -EFAULT;
	return put_user(ids.saved, saved);
}

SYSCALL_DEFINE3(getresuid, uid_t __user *, ruidp, uid_t __user *, euidp, uid_t __user *, suidp)
{
	return ids_to_user(USER_IDS, ruidp, euidp, suidp);
}

SYSCALL_DEFINE3(getresgid, gid_t __user *, rgidp, gid_t __user *, egidp, gid_t __user *, sgidp)
{
	return ids_to_user(GROUP_IDS, rgidp, egidp, sgidp);
}

SYSCALL_DEFINE1(setuid, uid_t, uid)
{
	return set_id(USER_IDS, uid);
}

SYSCALL_DEFINE1(setgid, gid_t, gid)
{
	return set_id(GROUP_IDS, gid);
}

SYSCALL_DEFINE2(setreuid, uid_t, ruid, uid_t, euid)
{
	return set_real_and_effective(USER_IDS, ruid, euid);
}

SYSCALL_DEFINE2(setregid, gid_t, rgid, gid_t, egid)
{
	return set_real_and_effective(GROUP_IDS, rgid, egid);
}

SYSCALL_DEFINE3(setresuid, uid_t, ruid, uid_t, euid, uid_t, suid)
{
	return set_all_ids(USER_IDS, ruid, euid, suid);
}

SYSCALL_DEFINE3(setresgid, gid_t, rgid, gid_t, egid, gid_t, sgid)
{
	return set_all_ids(GROUP_IDS, rgid, egid, sgid);
}

SYSCALL_DEFINE1(setfsuid, uid_t, uid)
{
	return set_id_for_files(USER_IDS, uid);
}

SYSCALL_DEFINE1(setfsgid, gid_t, gid)
{
	return set_id_for_files(GROUP_IDS, gid);
}

SYSCALL_DEFINE2(setgroups, int, gidsetsize, gid_t __user *, grouplist)
{
	gid_t groups[GROUPS_MAX] = { 0 };

	if (!capable(CAP_SETGID))
		return -EPERM;
	if (gidsetsize < 0 || gidsetsize > GROUPS_MAX)
		return -EINVAL;
	if (copy_from_user(groups, grouplist, gidsetsize * sizeof(gid_t)))
		return -EFAULT;

	spin_lock_irq(&tasks_lock);
	memcpy(current->cred->groups, groups, sizeof(groups));
	current->cred->group_count = gidsetsize;
	spin_unlock_irq(&tasks_lock);
	return 0;
}
