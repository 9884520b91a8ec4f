/* Reading a structure that grows from one version of a system call to the next. */
#include <kernel/string.h>
#include <kernel/uaccess.h>

int copy_struct_from_user(void *dst, size_t size, const void __user *src, size_t user_size)
{
	if (user_size > PAGE_SIZE)
		return -E2BIG;
	for (size_t at = size; at < user_size; at++) {
		u8 byte;

		if (get_user(byte, (const u8 __user *)src + at))
			return -EFAULT;
		if (byte)
			return -E2BIG;
	}
	memset(dst, 0, size);
	return copy_from_user(dst, src, min(size, user_size));
}
