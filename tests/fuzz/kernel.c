/* The little of the kernel that several targets need. */
#include "fuzz.h"
#include <kernel/mutex.h>
#include <kernel/printk.h>
#include <kernel/slab.h>
#include <kernel/string.h>
#include <trace/port.h>

void mutex_lock(struct mutex *lock)
{
	PROMISE(!lock->owner);
	lock->owner = 1;
}

void mutex_unlock(struct mutex *lock)
{
	PROMISE(lock->owner);
	lock->owner = 0;
}

/* Messages are formatted, since their arguments point into the input. */
void log_printf(enum log_level level, const char *format, ...)
{
	char line[LOG_TEXT_MAX];
	va_list arguments;

	(void)level;
	va_start(arguments, format);
	vsnprintf(line, sizeof(line), format, arguments);
	va_end(arguments);
}

size_t strlcpy(char *dst, const char *src, size_t size)
{
	return size ? (size_t)snprintf(dst, size, "%s", src) : strlen(src);
}

char *kstrndup(const char *str, size_t limit)
{
	size_t length = strnlen(str, limit);
	char *copy = kzalloc(length + 1);

	return copy ? memcpy(copy, str, length) : NULL;
}

char *kstrdup(const char *str)
{
	return kstrndup(str, strlen(str));
}
