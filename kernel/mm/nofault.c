/*
 * Reading memory from probe context.
 *
 * These walk the page tables and read through the direct map rather than catch a fault. A fault
 * would fire tracepoints of its own, overwrite the address of one that is being handled, and
 * unblock NMIs on its way back.
 */
#include <arch/paging.h>
#include <kernel/string.h>
#include <kernel/uaccess.h>

/* Returns how many bytes it copied, not counting a terminator that it stopped at, or -EFAULT. */
static __always_inline long peek(char *dst, unsigned long src, size_t size, bool string)
{
	size_t done = 0;

	while (done < size) {
		size_t len = min(size - done, PAGE_SIZE - PAGE_OFFSET(src + done));
		unsigned long flags = irq_save();
		const char *from = paging_translate(src + done);
		size_t taken = len;

		if (from) {
			if (string)
				taken = strnlen(from, len);
			memcpy(dst + done, from, taken);
		}
		irq_restore(flags);
		if (!from)
			return -EFAULT;
		done += taken;
		if (taken < len) {
			dst[done] = '\0';
			break;
		}
	}
	return (long)done;
}

static bool is_kernel_range(const void *ptr, size_t len)
{
	return (unsigned long)ptr >= DIRECT_MAP_BASE && len <= ULONG_MAX - (unsigned long)ptr;
}

int copy_from_user_nofault(void *dst, const void __user *src, size_t len)
{
	return access_ok(src, len) && peek(dst, (unsigned long)src, len, false) >= 0 ? 0 : -EFAULT;
}

int copy_from_kernel_nofault(void *dst, const void *src, size_t len)
{
	if (!is_kernel_range(src, len))
		return -EFAULT;
	return peek(dst, (unsigned long)src, len, false) >= 0 ? 0 : -EFAULT;
}

long strncpy_from_user_nofault(char *dst, const char __user *src, size_t size)
{
	return access_ok(src, 1) ? peek(dst, (unsigned long)src, size, true) : -EFAULT;
}

long strncpy_from_kernel_nofault(char *dst, const char *src, size_t size)
{
	return is_kernel_range(src, 1) ? peek(dst, (unsigned long)src, size, true) : -EFAULT;
}
