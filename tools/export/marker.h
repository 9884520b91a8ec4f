/* The forms of marker that Android's atrace defined, and that other programs write too. */
#pragma once

#define PID_LIMIT (1 << 22)

struct marker {
	char form; /* its letter, or 'I' for plain text */
	int pid;
	const char *name;
	const char *track; /* or NULL */
	const char *value; /* a counter's, or the cookie that pairs a start with its finish */
};

/* The result lasts as long as `text`, and until the next call. */
struct marker marker_parse(const char *text);
