#include <lib/log.h>
#include <lib/memory.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>
#include <syslog.h>

char *log_read(enum log_action action)
{
	/* Levels and times make the text longer than the log that holds it. */
	int size = 2 * klogctl(SYSLOG_BUFFER_SIZE, NULL, 0), length;
	char *text;

	if (size < 0)
		return NULL;
	text = xrealloc(NULL, size + 1);
	length = klogctl(action, text, size);
	if (length < 0) {
		free(text);
		return NULL;
	}
	text[length] = '\0';
	return text;
}

char *log_skip_priority(char *line, int *level)
{
	size_t digits = *line == '<' ? strspn(line + 1, "0123456789") : 0;

	*level = LOG_INFO;
	if (!digits || line[1 + digits] != '>')
		return line;
	*level = (int)LOG_PRI(strtol(line + 1, NULL, 10));
	return line + digits + 2;
}
