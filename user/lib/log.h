/* The kernel's log, through syslog(2). */
#ifndef LIB_LOG_H
#define LIB_LOG_H

enum log_action {
	SYSLOG_READ_ALL = 3,
	SYSLOG_READ_CLEAR = 4,
	SYSLOG_CLEAR = 5,
	SYSLOG_BUFFER_SIZE = 10,
};

/* Returns the lines that the action gives, for the caller to free, or NULL with errno set. */
char *log_read(enum log_action action);
/* Skips the "<6>" that opens a line, and gives its level: LOG_INFO if there is none. */
char *log_skip_priority(char *line, int *level);

#endif
