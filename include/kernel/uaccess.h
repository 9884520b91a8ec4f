/* Moving data between the kernel and the current task's memory. */
#ifndef KERNEL_UACCESS_H
#define KERNEL_UACCESS_H

#include <kernel/page.h>
#include <uapi/errno.h>

/* Whether the range lies in user space. The functions below check this themselves. */
static inline bool access_ok(const void __user *ptr, size_t len)
{
	return len <= USER_END && (unsigned long)ptr <= USER_END - len;
}

/* Return 0 or -EFAULT. Context: task; may sleep, so no spinlock may be held. */
int copy_from_user(void *dst, const void __user *src, size_t len);
int copy_to_user(void __user *dst, const void *src, size_t len);

/*
 * For a structure that grows from one version to the next: what the program's lacks is zeroed, and
 * what it has beyond `size` must be zero, or the result is -E2BIG.
 */
int copy_struct_from_user(void *dst, size_t size, const void __user *src, size_t user_size);

#define get_user(var, ptr)                                               \
	({                                                               \
		__typeof__((void)0, *(ptr)) got_ = 0;                    \
		int get_err_ = copy_from_user(&got_, ptr, sizeof(got_)); \
		(var) = got_;                                            \
		get_err_;                                                \
	})

#define put_user(value, ptr)                            \
	({                                              \
		__typeof__(*(ptr)) put_ = (value);      \
		copy_to_user(ptr, &put_, sizeof(put_)); \
	})

/*
 * Copies a string with its terminator and returns its length, or -EFAULT. If it does not fit, the
 * result is @size and @dst is not terminated.
 */
long strncpy_from_user(char *dst, const char __user *src, size_t size);

/*
 * Context: any, probes and NMIs too. These take no fault: memory that is not resident, or belongs
 * to a device, gives -EFAULT. Results are as above.
 */
int copy_from_user_nofault(void *dst, const void __user *src, size_t len);
int copy_from_kernel_nofault(void *dst, const void *src, size_t len);
long strncpy_from_user_nofault(char *dst, const char __user *src, size_t size);
long strncpy_from_kernel_nofault(char *dst, const char *src, size_t size);

#endif
