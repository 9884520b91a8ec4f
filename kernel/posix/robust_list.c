/* Robust locks: those that a task holds when it exits or execs are marked, and a waiter woken. */
#include <kernel/futex.h>
#include <kernel/process.h>
#include <kernel/syscall.h>
#include <kernel/task_hooks.h>
#include <kernel/uaccess.h>

/* The word of a robust lock. */
#define FUTEX_WAITERS 0x80000000U
#define FUTEX_OWNER_DIED 0x40000000U
#define FUTEX_TID_MASK 0x3fffffffU
#define ROBUST_LIST_MAX 2048
#define ROBUST_ENTRY_FLAGS 1UL

struct robust_list_head {
	unsigned long first;
	long word_offset;      /* from an entry to its lock word */
	unsigned long pending; /* a lock that is being taken or released */
};

SYSCALL_DEFINE2(set_robust_list, struct robust_list_head __user *, head, size_t, len)
{
	if (len != sizeof(*head))
		return -EINVAL;
	current->robust_list = head;
	return 0;
}

SYSCALL_DEFINE3(get_robust_list, int, pid, struct robust_list_head *__user *, head_ptr,
		size_t __user *, len_ptr)
{
	if (pid && pid != current->pid) {
		syscall_unsupported("get_robust_list: another task's list");
		return -EPERM;
	}
	if (put_user(sizeof(**head_ptr), len_ptr))
		return -EFAULT;
	return put_user(current->robust_list, head_ptr);
}

/*
 * While we own the lock, others can only add FUTEX_WAITERS to its word. Setting that bit whether or
 * not they have makes a plain store enough.
 */
static void abandon_lock(unsigned long entry, long word_offset)
{
	u32 __user *word = (u32 __user *)((entry & ~ROBUST_ENTRY_FLAGS) + word_offset);
	u32 value;

	if (get_user(value, word))
		return;
	if ((value & FUTEX_TID_MASK) == (u32)current->pid)
		put_user(FUTEX_OWNER_DIED | FUTEX_WAITERS, word);
	futex_wake_one(word);
}

static void abandon_robust_locks(const struct robust_list_head __user *user_head)
{
	struct robust_list_head head;
	unsigned long entry, next;

	if (copy_from_user(&head, user_head, sizeof(head)))
		return;
	entry = head.first;
	for (int i = 0; i < ROBUST_LIST_MAX && entry != (unsigned long)user_head; i++) {
		if (get_user(next, (unsigned long __user *)(entry & ~ROBUST_ENTRY_FLAGS)))
			break;
		if (entry != head.pending)
			abandon_lock(entry, head.word_offset);
		entry = next;
	}
	if (head.pending)
		abandon_lock(head.pending, head.word_offset);
}

static void robust_list_exit(void)
{
	if (current->robust_list)
		abandon_robust_locks(current->robust_list);
	current->robust_list = NULL;
}

TABLE_ENTRY(task_hooks) = { .leaving_memory = robust_list_exit };
