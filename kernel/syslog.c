/* syslog(2): reading and clearing the kernel log, and choosing what the console shows. */
#include <kernel/log.h>
#include <kernel/syscall.h>
#include <kernel/task.h>
#include <kernel/uaccess.h>

enum syslog_action {
	SYSLOG_CLOSE,
	SYSLOG_OPEN,
	SYSLOG_READ_ALL = 3,
	SYSLOG_READ_CLEAR,
	SYSLOG_CLEAR,
	SYSLOG_CONSOLE_OFF,
	SYSLOG_CONSOLE_ON,
	SYSLOG_CONSOLE_LEVEL,
	SYSLOG_SIZE_BUFFER = 10,
};

static u64 cleared_sequence; /* atomic: where a read starts */

/* Gives the newest lines that fit. */
static long syslog_read_all(char __user *buffer, int size, bool clear)
{
	u64 oldest = max(READ_ONCE(cleared_sequence), log_first_sequence());
	u64 end = log_next_sequence(), sequence = end;
	char line[LOG_PREFIXED_MAX];
	size_t needed = 0, done = 0;

	if (!buffer || size < 0)
		return -EINVAL;
	while (sequence > oldest) {
		needed += log_syslog_line(sequence - 1, line);
		if (needed > (size_t)size)
			break;
		sequence--;
	}
	for (; sequence < end; sequence++) {
		size_t length = log_syslog_line(sequence, line);

		if (done + length > (size_t)size)
			break;
		if (copy_to_user(buffer + done, line, length))
			return -EFAULT;
		done += length;
	}
	if (clear)
		WRITE_ONCE(cleared_sequence, end);
	return (long)done;
}

SYSCALL_DEFINE3(syslog, int, type, char __user *, buf, int, len)
{
	if (!capable(CAP_SYSLOG))
		return -EPERM;

	switch (type) {
	case SYSLOG_CLOSE:
	case SYSLOG_OPEN:
		return 0;
	case SYSLOG_READ_ALL:
	case SYSLOG_READ_CLEAR:
		return syslog_read_all(buf, len, type == SYSLOG_READ_CLEAR);
	case SYSLOG_CLEAR:
		WRITE_ONCE(cleared_sequence, log_next_sequence());
		return 0;
	case SYSLOG_CONSOLE_OFF:
		console_set_quiet();
		return 0;
	case SYSLOG_CONSOLE_ON:
		console_set_level(CONSOLE_DEFAULT);
		return 0;
	case SYSLOG_CONSOLE_LEVEL:
		if (len < CONSOLE_PANICS_ONLY || len > CONSOLE_ALL)
			return -EINVAL;
		console_set_level(len);
		return 0;
	case SYSLOG_SIZE_BUFFER:
		return (long)LOG_RECORDS * LOG_PREFIXED_MAX;
	default:
		syscall_unsupported("syslog: consuming reads");
		return -EINVAL;
	}
}
